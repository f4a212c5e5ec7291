# The digits under each order: snakemake --configfile config/orders.yaml
sweeps:
  orders:
    law: examples/digits/digits.csv
    vary: {order: [random, shuffled, cyclic, greedy]}
    horizons: [10, 40, 160, 640, 2560]  # whole passes over the ten tasks
    trajectories: 200
