"""Calls that the last release has too. Run as a script, it prints the CPU seconds of one."""

import sys
import time

import numpy as np

from spectral_forgetting import FiniteLaw, simulate

RNG = np.random.default_rng(0)
FAR = 10 ** np.arange(10)


def far_curve(rows, dimension):
    FiniteLaw(RNG.standard_normal((10, rows, dimension)), np.ones(dimension)).forgetting(FAR)


def labels():
    tasks = RNG.standard_normal((10, 16, 128))
    FiniteLaw(tasks, labels=RNG.standard_normal((10, 16))).forgetting(FAR)


def rate():
    FiniteLaw(RNG.standard_normal((2000, 1000))).rate()


def single_rows():
    law = FiniteLaw(RNG.standard_normal((2000, 100)), np.ones(100))
    simulate(law, [16, 256, 1024], 4000, method="resampled")


def one_tall_task():
    law = FiniteLaw([RNG.standard_normal((5000, 100)), *RNG.standard_normal((500, 100))])
    law.rate()
    law.mean_loss([4, 64, 1024])
    simulate(law, [4, 64], 4000, method="resampled")


def tiny_laws():
    for _ in range(1000):
        law = FiniteLaw(RNG.standard_normal((6, 10, 20)), labels=RNG.standard_normal((6, 10)))
        law.forgetting([6], "cyclic")


# Each with the most that it may take, as a multiple of the release's time.
WORKLOADS = {
    "F to 1e9, ten tasks of 32 × 256": (lambda: far_curve(32, 256), 1.5),
    "F to 1e9, ten tasks of 50 × 512": (lambda: far_curve(50, 512), 1.5),
    "F to 1e9 with labels, ten tasks of 16 × 128": (labels, 1.5),
    "the rate of a 2,000 × 1,000 matrix": (rate, 1.5),
    "resampling on 2,000 single rows": (single_rows, 1.5),
    "a task of 5,000 rows among 500 single rows": (one_tall_task, 1.5),
    "a thousand laws of six tasks of 10 × 20": (tiny_laws, 3),
}

if __name__ == "__main__":
    start = time.process_time()
    WORKLOADS[sys.argv[1]][0]()
    print(time.process_time() - start)
