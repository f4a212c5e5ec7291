dimension: 12
rank: 3
sweeps:
  grid:
    law: laws.py:drawn
    with: {order: cyclic}
    vary: {dimension: [3, 8], noise: [0.5, 1]}
    repeats: 5
    quantities: [forgetting, loss_increase, "laws.py:first_weight"]
    horizons: [2, 6]
    figure: {x: dimension, scale: {y: linear}, labels: {dimension: "features $d$"}}
  updates:
    law: classes.csv
    with: {classes: true}
    vary: {update: [exact, {ridge: 2}, {replay: 1}]}
    quantities: [mean_loss, accuracy]
    horizons: [1, 4]
    trajectories: 16
