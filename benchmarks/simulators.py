"""Both of the paper's sweeps, by a plain QR loop and by our two simulators."""

import numpy as np
from measure import Row, isolated, seconds

from spectral_forgetting import AngleRichness, SharedNullSpike, simulate
from spectral_forgetting.sweeps.config.settings import Config

PAPER = Config()
D, R = PAPER.dimension, PAPER.rank


def spike_basis(law, rng):
    gaussian = rng.standard_normal((D, R))
    gaussian[0] *= rng.random() >= law.alpha
    return np.linalg.qr(gaussian).Q


def richness_basis(law, rng):
    """As Appendix D describes it: v and H first, and the visible side as what they leave."""
    q, r = np.linalg.qr(rng.standard_normal((law.reservoir, D - R)), mode="complete")
    return _tilted(law, np.c_[q[:, 0] * np.sign(r[0, 0]), q[:, D - R :]])


def tuned_richness_basis(law, rng):
    """The same law from a far smaller QR, which never draws H."""
    q, r = np.linalg.qr(rng.standard_normal((law.reservoir, law.reservoir - (D - R) + 1)))
    return _tilted(law, q * np.sign(r.diagonal()))


def _tilted(law, columns):
    """The task's basis, from v and the other directions of the reservoir that it sees."""
    inside, angle = columns.shape[1], np.radians(law.angle_degrees)
    basis = np.zeros((D, R))
    basis[1 : law.reservoir + 1, :inside] = columns
    basis[:, 0] *= np.cos(angle)
    basis[0, 0] = -np.sin(angle)
    basis[law.reservoir + 1 :, inside:] = np.eye(R - inside)
    return basis


def plain_qr_loop(draw, law, horizons, paths):
    """Algorithm 1 as one would first write it, with one rollout for all horizons."""
    rng, losses = np.random.default_rng(0), []
    for _ in range(paths):
        error, kept = -np.eye(D)[0], []
        for step in range(1, horizons[-1] + 1):
            basis = draw(law, rng)
            kept.append(basis)
            error = error - basis @ (basis.T @ error)
            if step in horizons:
                losses.append(sum(np.sum((q.T @ error) ** 2) for q in kept) / (step * R))
    return losses


def _totals():
    """Seconds for both sweeps. The slow ways are timed on a sample, and scaled."""
    angle = PAPER.richness.angle_degrees
    points = [
        (SharedNullSpike(D, R, a), PAPER.spike, spike_basis, 8, 1) for a in PAPER.spike.alphas
    ]
    points += [
        (AngleRichness(D, R, size, angle), PAPER.richness, richness_basis, 1, 5)
        for size in PAPER.reservoirs[2::5]
    ]
    plain = tuned = literal = reduced = 0
    for law, sweep, draw, sample, stands_for in points:
        horizons, scale = sweep.horizons, stands_for * sweep.trajectories / sample
        faster = tuned_richness_basis if draw is richness_basis else draw
        plain += scale * seconds(plain_qr_loop, draw, law, horizons, sample)
        tuned += scale * seconds(plain_qr_loop, faster, law, horizons, sample, repeats=2)
        literal += scale * seconds(simulate, law, horizons, sample, method="literal", repeats=2)
        reduced += stands_for * seconds(
            simulate, law, horizons, sweep.trajectories, method="reduced", repeats=2
        )
    return plain, tuned, literal, reduced


def _slowdowns():
    def took(size=1, horizon=256, paths=2000):
        law = SharedNullSpike(size * D, size * R, 0.6)
        return seconds(simulate, law, [horizon], paths, method="reduced", repeats=5)

    return np.array([took(paths=20_000), took(horizon=2560), took(size=10)]) / took()


def rows():
    (plain, tuned, literal, reduced), _ = isolated(_totals)
    yield Row("Appendix D's loop ÷ the reduced simulator", plain / reduced, "×", at_least=300)
    yield Row("a tuned loop ÷ the reduced simulator", tuned / reduced, "×")
    yield Row("the literal simulator ÷ Appendix D's loop", literal / plain, "×", at_most=1)
    changes = {"paths": 13, "horizon": 13, "dimension and rank": 1.3}
    for (name, most), ratio in zip(changes.items(), isolated(_slowdowns)[0], strict=True):
        yield Row(f"ten times the {name}: reduced simulator's time", ratio, "×", at_most=most)
