"""Valid regions and periodic axes."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import euclidean_gas as eg
from euclidean_gas.regions import Ball, Polytope
from support import stats
from support.oracle import (
    RIPPLE,
    VARIANTS,
    assert_same,
    check_steps,
    ripple,
    ripple_gradient,
    state_of,
    unrolled,
)
from support.stats import assert_law

CONFIG, FLAT = eg.GasConfig.euclidean(d=2), eg.objectives.Flat()
ROUGH = {"h": 0.2, "position_noise": 0.8, "jitter": 0.3}


def regions(d):
    """Each ready-made region, beside the same set in NumPy."""
    center, a = np.linspace(0.1, -0.2, d), np.random.default_rng(d).normal(size=(11, d))
    radius = 0.7 * np.sqrt(d)
    return {
        "ball": (Ball(center, radius), lambda x: ((x - center) ** 2).sum(axis=1) <= radius**2),
        "polytope": (Polytope(a, 1.5 * radius), lambda x: (x @ a.T <= 1.5 * radius).all(axis=1)),
    }


@pytest.mark.parametrize("absorption", ["terminal", "substep"])
@pytest.mark.parametrize("d", [1, 2, 5, 19])
@pytest.mark.parametrize("kind", ["ball", "polytope"])
def test_a_region_follows_the_oracle_and_its_predicate(kind, d, absorption):
    (region, predicate), config = regions(d)[kind], eg.GasConfig(d, absorption=absorption, **ROUGH)
    native, python = (eg.Swarm(config, RIPPLE, n=150, seed=3, valid=f) for f in (region, predicate))
    steps = check_steps(native, ripple, ripple_gradient, 4, valid=predicate)
    assert any((step.death_stage >= 0).any() for step in steps)
    python.run(4)
    assert_same(state_of(python), state_of(native))
    assert_array_equal(region(native.x), predicate(native.x))


def test_a_region_gives_the_same_bits_on_blocks_threads_and_copies():
    region, predicate = regions(2)["ball"]
    config = CONFIG.replace(absorption="substep", **ROUGH)
    native = eg.Swarm(config, eg.objectives.DoubleWell(), n=9000, seed=1, valid=region, threads=2)
    twins = native.replace(valid=predicate, threads=1), pickle.loads(pickle.dumps(native))
    for swarm in (native, *twins):
        swarm.run(3)
        assert_same(state_of(swarm), state_of(native))
    assert native.is_canonical is False
    assert native.replace(config=CONFIG).is_canonical


def test_a_function_that_exists_only_inside_runs_under_substep_absorption():
    def entropy(x):
        shares = np.c_[x, 1 - x.sum(axis=1)]
        assert (shares > 0).all()
        return shares

    objective = eg.Objective(
        lambda x: (entropy(x) * np.log(entropy(x))).sum(axis=1),
        lambda x: np.log(entropy(x)[:, :2] / entropy(x)[:, 2:]),
        batched=True,
    )
    config = CONFIG.replace(low=0, high=1, absorption="substep")
    swarm = eg.Swarm(config, objective, n=200, seed=1, valid=Polytope([1, 1], 1))
    assert swarm.run(200).summary["revived"].sum() > 100
    assert_allclose(swarm.best.x, 1 / 3, atol=0.02)


def test_the_start_is_the_usual_one_conditioned_on_the_region():
    x = eg.Swarm(CONFIG, FLAT, n=20_000, seed=1, valid=Ball([1, 1], 1)).x
    assert (x <= 1).all()
    squared = ((x - 1) ** 2).sum(axis=1)
    assert_law(lambda power: stats.uniform(squared**power), 1, 0.95)
    whole = eg.Swarm(CONFIG, FLAT, n=9, seed=1, valid=Ball(0, 9))
    assert_array_equal(whole.x, eg.Swarm(CONFIG, FLAT, n=9, seed=1).x)


@pytest.mark.parametrize(
    ("valid", "message"),
    [
        (Ball(9, 1), "start cannot be drawn"),
        (Polytope([[1, 0], [-1, 0]], [0, -1]), "start cannot be drawn"),
        (lambda x: np.zeros(len(x), bool), "start cannot be drawn"),
        (Ball([0, 0, 0]), "3 entries"),
        (Polytope([1, 1, 1], 1), "3 columns, but d = 2"),
        (lambda x: x > 0, r"valid must have shape \(50,\)"),
        (lambda x: 1 - x[:, 0] ** 2, "valid must hold True or False"),
        ("disc", "valid must be callable"),
    ],
)
def test_a_bad_region_is_refused(valid, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eg.Swarm(CONFIG, FLAT, n=50, valid=valid)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ball(0, 0), "radius must be positive"),
        (lambda: Ball(np.nan), "center must be finite"),
        (lambda: Ball([[0]]), "center must be a number"),
        (lambda: Polytope([[1, 1]], [1, 2]), r"b must have shape \(1,\)"),
        (lambda: Polytope([[np.inf]], 1), "must be finite"),
        (lambda: Polytope([[]], 1), "a must have a row"),
        (lambda: eg.Swarm(CONFIG, FLAT, x=[[0, 0], [1, 1]], valid=Ball()), "row 1 .* valid region"),
        (lambda: CONFIG.replace(periodic=True, high=np.inf), "periodic axis needs finite walls"),
        (lambda: CONFIG.replace(periodic=[True]), "periodic has 1 entries"),
        (lambda: CONFIG.replace(periodic=0.5), "periodic must hold True or False"),
        (lambda: CONFIG.replace(periodic=[0, 1]), r"as in \[True, False\]; got \[0, 1\]"),
        (lambda: CONFIG.replace(periodic=np.arange(2)), "periodic must hold True or False"),
        (lambda: CONFIG.replace(periodic=1), "periodic must hold True or False"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_predicate_that_fails_leaves_the_swarm_as_it_was():
    answers = iter([True, True, None, True])
    swarm = eg.Swarm(CONFIG, FLAT, n=5, seed=1, valid=lambda x: [next(answers)] * len(x))
    with pytest.raises(TypeError, match="result of valid"):
        swarm.run(3)
    twin = eg.Swarm(CONFIG, FLAT, n=5, seed=1)
    swarm.step(), twin.run(2)
    assert_same(state_of(swarm), state_of(twin))


@pytest.mark.parametrize("variant", sorted(VARIANTS.keys() - {"unbounded", "periodic"}))
@pytest.mark.parametrize("periodic", [[True], [False, True], [True, False, True], [True] * 9])
def test_periodic_axes_follow_the_oracle(periodic, variant):
    fields = {"low": -0.7, "high": 0.8, "periodic": periodic} | ROUGH | VARIANTS[variant]
    swarm = eg.Swarm(eg.GasConfig(len(periodic), **fields), RIPPLE, n=40, seed=2)
    for step in check_steps(swarm, ripple, ripple_gradient, 3):
        for stage in step.stages.values():
            assert ((stage.x[:, periodic] >= -0.7) & (stage.x[:, periodic] < 0.8)).all()


def test_nothing_depends_on_where_the_seam_lies():
    x = np.random.default_rng(0).normal(0, 0.4, (300, 2))
    waves = eg.Objective(
        lambda x: np.cos(np.pi * x).sum(1), lambda x: -np.pi * np.sin(np.pi * x), True
    )

    def run(low):
        config = CONFIG.replace(low=low, high=low + 2, periodic=True, viscosity=1, locality=1)
        alive = np.hypot(*x.T) < 0.9
        swarm = eg.Swarm(config, waves, x=x, alive=alive, seed=1, valid=Ball(0, 0.9))
        return swarm.run(10, record="states")

    first, second = run(-1), run(0.1)
    assert first.summary["revived"][1:].any()
    assert_allclose(np.exp(1j * np.pi * first.x), np.exp(1j * np.pi * second.x), atol=1e-9)
    for name, values in first.summary.items():
        gap = values - second.summary[name]
        assert_allclose((gap + 1) % 2 - 1 if name == "output_position_mean" else gap, 0, atol=1e-9)


def test_the_summary_has_the_circular_mean_and_the_variance_of_the_pairs():
    config = CONFIG.replace(low=0, high=[1, 4], periodic=[True, False])
    x = np.random.default_rng(0).normal([0, 2], 0.1, (3000, 2))
    swarm = eg.Swarm(config, FLAT, x=x, seed=1)
    summary = swarm.run(1).summary
    angle = np.angle(np.exp(2j * np.pi * swarm.x[:, 0]).mean())
    assert_allclose(
        summary["output_position_mean"], [[angle / (2 * np.pi) % 1, swarm.x[:, 1].mean()]]
    )
    assert_allclose(
        summary["output_position_variance"], unrolled(config, swarm.x).var(axis=0).sum()
    )
    assert not swarm.is_canonical


@pytest.mark.parametrize("scheduled", [False, True])
def test_averages_of_the_mean_position_do_not_depend_on_the_seam(scheduled):
    def force(x):
        return np.column_stack([np.sin(np.pi * x[:, 0]), x[:, 1]])

    well = eg.Objective(lambda x: x[:, 1] ** 2 - np.cos(np.pi * x[:, 0]), force, batched=True)

    def averages(low):
        walls = {"low": [low, -2], "high": [low + 2, 2]}
        schedule = {name: [wall] * 2000 for name, wall in walls.items()} if scheduled else None
        config = CONFIG.replace(periodic=[True, False], **{} if scheduled else walls)
        options = {"x": np.zeros((8, 2)), "steps": 2000, "seeds": 4, "schedule": schedule}
        runs = eg.ensemble(config, well, **options)
        return runs.mean("output_position_mean"), runs.trace(0).time_average("output_position_mean")

    for far, at_seam in zip(averages(-1), averages(0), strict=True):
        assert_allclose(at_seam.value[..., 0], far.value[..., 0] % 2, atol=1e-6)
        assert_allclose(at_seam.value[..., 1], far.value[..., 1], atol=1e-6)
        assert_allclose(at_seam.stderr, far.stderr, atol=1e-6)


def test_positions_are_wrapped_from_afar_and_the_start_covers_the_circle():
    config = eg.GasConfig(1, low=0, high=1, periodic=True)
    swarm = eg.Swarm(config, FLAT, x=[0.25, 1, -1e-20, 7.5, -3.25])
    assert swarm.x.ravel().tolist() == [0.25, 0, 0, 0.5, 0.75]
    x = eg.Swarm(config, FLAT, n=5000, seed=1).x
    assert_law(stats.uniform, x, 0.25 + x / 2)
    assert copy.copy(config).periodic_axes.tolist() == [True]


@pytest.mark.parametrize("d", [1, 2])
def test_a_brownian_fleming_viot_system_has_the_first_dirichlet_mode(d):
    h, n, steps, burn_in = 4e-3, 4000, 9000, 300
    config = eg.GasConfig(
        d,
        h=h,
        clone_saturation=np.inf,
        donor_width=np.inf,
        companion_width=np.inf,
        jitter=0,
        velocity_noise=0,
        position_noise=1,
    )
    swarm = eg.Swarm(config, FLAT, n=n, seed=1, valid=Ball(0, 1))
    swarm.run(burn_in)
    trace = swarm.run(steps, record="states", every=1500)
    assert not trace.summary["cloned"].any()

    # Steps of finite length miss some exits, as if the wall stood a little further out.
    radius, root = 1 + 0.5826 * np.sqrt(h), [np.pi / 2, special.jn_zeros(0, 1)[0]][d - 1]
    rate = -np.log1p(-trace.summary["revived"].mean() / n) / h
    assert rate == pytest.approx((root / radius) ** 2 / 2, rel=0.01)
    assert rate != pytest.approx(root**2 / 2, rel=0.02)

    r = np.linalg.norm(trace.x[trace.alive], axis=1)[::4] * root / radius
    mode = np.sin(r) if d == 1 else r * special.j1(r) / (root * special.j1(root))
    assert_law(lambda u: stats.stats.kstest(u, "uniform").pvalue, mode, (r / root) ** d, mode**1.1)
