"""Theorem 3.1, one step at a time: any span, at a cost that grows with k.

Every step divides by the rate, so the matrices keep their size however far the curve falls.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from spectral_forgetting.curve import Floats, Ints, Progress
from spectral_forgetting.tasks.factorised import Batch
from spectral_forgetting.tasks.request import CALL, Request
from spectral_forgetting.theory.finite.solver import ROUND_OFF, Solver
from spectral_forgetting.theory.values import Trace, Values

# F keeps one n × n matrix per task.
MAX_KEPT_ENTRIES = 100_000_000


class Recursion(Solver):
    name = "operator recursion (Theorem 3.1)"

    @staticmethod
    def work(request: Request) -> float:
        if not request.forgetting:
            return (request.last + request.count) * request.application
        if request.tasks * request.span**2 > MAX_KEPT_ENTRIES:
            return math.inf
        each_task = request.application + 200 * request.span**2 + 20 * CALL
        return request.last * (request.tasks * each_task + 3 * request.application)

    def forgetting(self, progress: Progress) -> Trace:
        problem, operator = self.problem, self.problem.operator
        tasks, ones = list(problem.tasks.each()), np.ones_like(operator.probabilities)

        def trace(horizons: Ints) -> Values:
            last = int(horizons[-1])
            # For each task: the error's second moment now, summed over the steps where it came up.
            since = np.zeros((len(tasks), problem.tasks.size, problem.tasks.size))
            totals = np.zeros(last)
            for step, moment in enumerate(islice(self._moments(), last)):
                for task, summed in zip(tasks, since, strict=True):
                    if step:
                        summed[:] = operator.apply(summed) / self._rate
                    summed += operator.kept([task], ones, moment)
                    totals[step] += operator.probabilities[task.numbers] @ task.moment_losses(
                        summed
                    )
                progress(step + 1, last)
            values = totals[horizons - 1] / horizons
            return self._with_round_off(values, problem.mean_loss_norm, horizons - 1)

        return trace

    def losses(self, batches: list[Batch], progress: Progress) -> Trace:
        norms = np.concatenate([batch.loss_norms for batch in batches])[:, None]

        def trace(horizons: Ints) -> Values:
            last, wanted, columns = int(horizons[-1]), set(horizons.tolist()), []
            for step, moment in enumerate(islice(self._moments(), last + 1)):
                if step in wanted:
                    columns.append(
                        np.concatenate([batch.moment_losses(moment) for batch in batches])
                    )
                progress(step, last)
            return self._with_round_off(np.transpose(columns), norms, horizons)

        return trace

    @property
    def _rate(self) -> float:
        return math.exp(self.problem.log_rate)

    def _moments(self) -> Iterator[Floats]:
        """E[eₖeₖᵀ]/ρᵏ for k = 0, 1, …"""
        moment = self.problem.start.moment
        while True:
            yield moment
            moment = self.problem.operator.apply(moment) / self._rate

    def _with_round_off(self, scaled: Floats, norms: Floats | float, steps: Ints) -> Values:
        """Each step leaves its round-off in the moments, where it fades no faster than they do."""
        error = ROUND_OFF * norms * self.problem.start_norm * (1 + steps * self.problem.step_error)
        return Values.of(scaled, error, steps * math.log10(self._rate))
