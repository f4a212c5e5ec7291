"""Monte Carlo estimates of a law's curves."""

from numpy.typing import ArrayLike

from spectral_forgetting.checks import Seed, checked_seed, whole_number
from spectral_forgetting.curve import Estimate, Progress, checked_horizons, no_progress
from spectral_forgetting.laws.base import Law
from spectral_forgetting.learning.orders import OrderLike
from spectral_forgetting.learning.quantities import (
    FORGETTING,
    QuantityLike,
    checked_quantity,
)
from spectral_forgetting.simulation.blocks import PART_PATHS, run_blocks
from spectral_forgetting.tally import Tally

MAX_TRAJECTORIES = 10_000_000


def simulate(
    law: Law,
    horizons: ArrayLike,
    trajectories: int = 400,
    seed: Seed = 0,
    method: str | None = None,
    *,
    order: OrderLike = "random",
    quantity: QuantityLike = "forgetting",
    progress: Progress | None = None,
) -> Estimate:
    """Estimate F(k), or another quantity, from sampled task sequences.

    "literal" is Algorithm 1, and "reduced" draws the same distribution much faster; the default
    is reduced where the law has it. Both take a plain mean, which is typically far too low at
    long horizons. "resampled" is the one to use there. The result's `few_paths` tells where a few
    paths carry the mean, and a mean that no path supports is unresolved.

    For a finite law, order="shuffled" draws a fresh permutation for each pass. F is then resampled
    by default, unless the labels disagree: a floor keeps plain means from running low.

    `quantity` is forgetting, mean_loss, squared_error, test_loss, loss_increase, accuracy, or a
    function quantity(w, path). `order` may be a function order(w, path) too. A path that draws
    nothing is run once, and has no error bar.
    """
    paths = range(whole_number("trajectories", trajectories, 1, MAX_TRAJECTORIES))
    return tally_paths(
        law, horizons, paths, seed, method, order=order, quantity=quantity, progress=progress
    ).estimate()


def tally_paths(
    law: Law,
    horizons: ArrayLike,
    paths: range,
    seed: Seed = 0,
    method: str | None = None,
    *,
    order: OrderLike = "random",
    quantity: QuantityLike = "forgetting",
    progress: Progress | None = None,
) -> Tally:
    """Simulate some of the paths of `simulate`, so that several jobs can share them.

    `Tally.joined(parts).estimate()` is then that function's estimate. A part starts at a multiple
    of 8 paths for the literal method, of 200 for the reduced one, and of 4,000 for resampling.
    """
    checked, seeds = checked_horizons(horizons), checked_seed(seed)
    measured, progress = checked_quantity(quantity), progress or no_progress
    offered = law.simulators(quantity, order)
    is_plain = law._takes_the_plain_loop(order, measured, method)
    method = offered[0] if method is None else method
    _require_among(offered, method, f"{measured.name} of this law and order")
    if not paths or paths.step != 1 or paths.start < 0 or paths.start % PART_PATHS[method]:
        raise ValueError(f"paths must be a range from a multiple of {PART_PATHS[method]:,}")
    if is_plain:
        plain = law._plain_simulator(order, (measured,))
        return plain.tally(measured, checked, seeds, paths, progress)

    simulator = law._simulators(order, seeds[0], measured)[method]()
    [tally] = run_blocks(simulator, method, checked, seeds, paths, progress)
    if measured is FORGETTING and not (tally.size > 1e4 * tally.round_off).all():
        is_zero = law._is_zero(checked)  # only the law can vouch for a zero
        for array in tally.mean, tally.spread, tally.size, tally.round_off:
            array[:, is_zero] = 0
        tally.may_be_zero[:] = is_zero
    return tally


def _require_among(offered: list[str], method: str, what: str) -> None:
    if method not in offered:
        raise ValueError(
            f"method must be {' or '.join(map(repr, offered))} for {what}, got {method!r}"
        )
