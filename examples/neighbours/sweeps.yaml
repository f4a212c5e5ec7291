# snakemake --configfile examples/neighbours/sweeps.yaml
sweeps:
  two_tasks:
    law: examples/neighbours/laws.py:two_rows
    with: {order: cyclic}
    vary: {degrees: [0, 3, 7, 11, 15, 20, 25, 30, 37, 45, 55, 70, 90]}
    horizons: [4, 16, 64]
    figure:
      x: degrees
      series: horizon
      join: false
      lines: {forgetting: [examples/neighbours/laws.py:two_rows_formula]}
      labels:
        degrees: 'angle $\theta$ (degrees)'
        two_rows_formula: '½ cos$^{2k-2}\theta$ sin$^2\theta$'

  worst:
    law: examples/neighbours/laws.py:fan
    with: {order: cyclic}
    vary: {count: [2, 4, 8]}
    quantities: [worst_forgetting]
    horizons: [8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]
    figure:
      lines: {worst_forgetting: [examples/neighbours/laws.py:bound]}
      labels: {count: '$T$', bound: '$T^2/k$'}

  teachers:
    law: examples/neighbours/laws.py:teachers
    with: {tasks: 8, rows: 20, spread: 0.3, order: cyclic}
    vary: {dimension: [4, 6, 9, 12, 15, 25, 32, 45, 70, 110, 200], noise: [0.1, 0.5]}
    repeats: 100
    quantities: [test_loss]
    horizons: [8]
    figure:
      join: false
      lines: {test_loss: [examples/neighbours/laws.py:expected_loss]}
      limits: {y: [0.1, 10]}
      labels: {dimension: 'features $d$', noise: '$\sigma$'}

  replay:
    law: examples/neighbours/laws.py:three_rows
    with: {order: cyclic}
    vary: {slope: [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4], replay: [0, 1]}
    horizons: [2]
    figure:
      join: false
      lines: {forgetting: [examples/neighbours/laws.py:three_rows_formula]}
      labels:
        slope: '$s$, in the second task (1, $s$, 1)'
        replay: rows replayed
        three_rows_formula: closed form

  penalty:
    law: examples/neighbours/laws.py:random_labels
    with: {tasks: 5, rows: 3, dimension: 6, seed: 0}
    vary: {update: [exact, {ridge: 1}, {ridge: 10}, {ridge: "examples/neighbours/laws.py:growing"}]}
    quantities: [mean_loss]
    horizons: [1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000]
    figure:
      lines: {mean_loss: [examples/neighbours/laws.py:least_loss]}

  one_pass:
    law: examples/neighbours/laws.py:one_solution
    with: {tasks: 20, rows: 4, dimension: 30}
    vary:
      order: [shuffled, "examples/neighbours/laws.py:furthest_move",
              "examples/neighbours/laws.py:largest_residual", "examples/neighbours/laws.py:least_move"]
    repeats: 40
    quantities: [mean_loss]
    horizons: [1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20]
    figure: {scale: {y: log}}

  remedies:
    law: examples/digits/train.csv
    with: {classes: true, test: examples/digits/test.csv, order: cyclic}
    vary:
      update: [exact, {ridge: 1e5}, {replay: 20}, "examples/updates.py:project_away",
               "examples/updates.py:running_sums"]
    quantities: [accuracy, test_loss]
    horizons: [1, 2, 3, 4, 5]
    trajectories: 100
    figure: {limits: {test_loss: [0, 2]}}
