"""The figures that the algorithm's authors published (see data/README.md)."""

import csv
import itertools

import numpy as np
import pytest

import euclidean_gas as eg
from support import ROOT, stats
from support.oracle import features, gaussian_law, inside, make_swarm
from support.stats import assert_law

with (ROOT / "tests" / "data" / "published-trajectories.csv").open() as file:
    PUBLISHED = list(csv.DictReader(file))
COLUMNS = ("cos", "shared", "largest", "alive")
STUDIES = {"canonical": {}, "boundary": {"low": -0.6, "high": 0.6, "position_noise": 0.7}}


def trajectory(config, n, seed, steps):
    x = np.random.default_rng(seed).uniform(-1, 1, (n, 2))
    swarm = eg.Swarm(config, eg.objectives.Quadratic(), x=x, alive=inside(config, x), seed=seed)
    for number in steps:
        swarm.run(number - 1 - swarm.steps_taken)
        sizes = np.bincount(swarm.step().component + 1)[1:]
        shared = np.sum(sizes * (sizes - 1)) / (n * (n - 1))
        yield np.cos(swarm.x[:, 0]).mean(), shared, sizes.max(initial=1) / n, swarm.alive.mean()


@pytest.mark.parametrize(("study", "n"), sorted({(r["study"], int(r["N"])) for r in PUBLISHED}))
def test_trajectories(study, n):
    lines = [line for line in PUBLISHED if (line["study"], int(line["N"])) == (study, n)]
    steps = [int(line["step"]) for line in lines]
    expected, stderr = (
        [[float(line[column + suffix]) for column in COLUMNS] for line in lines]
        for suffix in ("", "_se")
    )

    def p_value(config):
        samples = [list(trajectory(config, n, seed, steps)) for seed in range(128)]
        # The figures are printed to six decimals.
        return stats.means(samples, expected, np.hypot(stderr, 1e-6))

    config = eg.GasConfig.euclidean(d=2, **STUDIES[study])
    assert_law(p_value, config, config.replace(clone_saturation=2))


def enumerated(positions):
    """The expected variance after cloning and accepted share, from the engine's probabilities."""
    x = np.array(positions)[:, None]
    n, rows = len(x), np.arange(len(x))
    config = eg.GasConfig.euclidean(d=1)
    y = features(config, x, np.zeros_like(x))[:, 0]
    law = gaussian_law(np.subtract.outer(y, y) ** 2, 2.0, ~np.eye(n, dtype=bool))
    variance = accepted = 0.0
    for companion in itertools.product(*(np.delete(rows, i) for i in rows)):
        moves = np.zeros((n, n))
        for shift in range(1, n):
            draws = eg.Innovations(companion=np.array(companion), donor=(rows + shift) % n)
            step = make_swarm(d=1, state={"x": x}).step(innovations=draws)
            moves[rows, step.donor] = law[rows, step.donor] * step.accept_probability
        clones = moves.sum(axis=1)
        moves += np.diag(1 - clones)
        # Given the companions, rows move independently.
        mean = moves @ x[:, 0]
        spread = moves @ x[:, 0] ** 2 + clones * config.jitter**2 - mean**2
        weight = law[rows, companion].prod()
        variance += weight * (mean.var() + (1 - 1 / n) * spread.mean())
        accepted += weight * clones.mean()
    return variance, accepted


def test_exact_expectations_by_enumeration():
    assert enumerated([0, 0, 0, 0.1])[0] == pytest.approx(0.00297011744615149, abs=1e-14)
    expected = 1 / 6 - 0.05008750132662994, 0.25817844312421484
    assert enumerated([-0.5, 0, 0.5]) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("positions", "expected", "repeats"),
    [
        ([0, 0, 0, 0.1], [0.00297011744615149], 3000),
        ([-0.5, 0, 0.5], [1 / 6 - 0.05008750132662994, 0.25817844312421484], 3000),
        ([-1.5] * 192 + [1] * 64, [1.4873808066348393, 0.2539319679889615], 1000),
    ],
    ids=["four", "three", "two clusters"],
)
def test_exact_expectations_by_sampling(positions, expected, repeats):
    x, quadratic = np.array(positions)[:, None], eg.objectives.Quadratic()

    def p_value(config):
        steps = (eg.Swarm(config, quadratic, x=x, seed=seed).step() for seed in range(repeats))
        samples = np.array([(s.stages["clone"].x.var(), s.accepted.mean()) for s in steps])
        return stats.means(samples[:, : len(expected)], expected)

    config = eg.GasConfig.euclidean(d=1)
    assert_law(p_value, config, config.replace(clone_saturation=2))
