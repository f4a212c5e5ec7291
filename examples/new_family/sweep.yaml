# snakemake --configfile examples/new_family/sweep.yaml
sweeps:
  windows:
    law: examples/new_family/family.py:windows
    with: {dimension: 12, rows: 2}
    vary: {width: [3, 4, 12]}
    horizons: [2, 4, 8, 16, 32]
