# snakemake --configfile examples/digits/sweeps.yaml -- digits
sweeps:
  digits:
    law: examples/digits/all_digits.csv
    vary: {ridge: [0, 1e3, 1e5], order: [random, cyclic]}
    quantities: [forgetting]
    horizons: [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 1e5]
    figure:
      lines: {forgetting: [examples/digits/floor.py:floor]}
      labels: {ridge: penalty, floor: floor in random order}
