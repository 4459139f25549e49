"""The enumerated laws against the oracle and the published figures, and how WalkerLaws behaves."""

import gc
import itertools
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import euclidean_gas as eg
from support.oracle import (
    RIPPLE,
    VARIANTS,
    assert_same,
    features,
    fields_of,
    gaussian_law,
    make_swarm,
    measure,
    random_state,
    ripple,
    ripple_gradient,
)
from support.signals import interrupted
from support.stats import assert_law, means

ALIVE = np.array([True, True, False, True, True, False, True])


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


def line(x, **options):
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic(), x=x)
    return eg.WalkerLaws(swarm, seed=1, **options)


def test_the_published_figures_that_can_be_enumerated():
    """The figures in this test and the next are the authors' (see data/README.md)."""
    assert abs(line([0, 0, 0, 0.1]).cloned_variance.value - 0.00297011744615149) < 1e-12
    laws = line([-0.5, 0, 0.5])
    assert abs(laws.cloned_variance.value - (1 / 6 - 0.05008750132662994)) < 1e-12
    assert abs(laws.cloned_fraction.value - 0.25817844312421484) < 1e-12
    assert abs(laws.clone_probability.value.mean() - 0.25817844312421484) < 1e-12
    assert laws.exact
    assert laws.clone_probability.method == "exact"
    assert not laws.clone_probability.stderr.any()


def test_the_published_figures_of_two_clusters():
    laws = line([-1.5] * 192 + [1] * 64)
    figures = laws.cloned_variance, laws.cloned_fraction
    values, errors = np.array([[figure.value, figure.stderr] for figure in figures]).T
    published = np.array([1.4873808066348393, 0.2539319679889615])
    assert_law(lambda law: means([values] * 2, law, errors), published, published * 1.01)
    assert not laws.exact
    assert laws.cloned_fraction.method == "Monte Carlo"


def all_maps(config, squared, alive):
    """Every companion map with its probability."""

    def law(i, among):
        eligible = np.isin(np.arange(len(alive)), among)
        return gaussian_law(squared[i], config.companion_width, eligible)

    def matchings(free):
        if len(free) < 2:
            yield {i: i for i in free}, 1.0
        for j in free[1:]:
            for rest, chance in matchings([k for k in free[1:] if k != j]):
                yield {free[0]: j, j: free[0]} | rest, chance * law(free[0], free[1:])[j]

    rows = list(np.flatnonzero(alive))
    if config.pairing == "greedy":
        maps = matchings(rows)
    else:
        others = [[j for j in rows if j != i] for i in rows]
        laws = np.array([law(i, among) for i, among in zip(rows, others, strict=True)])
        maps = (
            (dict(zip(rows, chosen, strict=True)), laws[range(len(rows)), chosen].prod())
            for chosen in itertools.product(*others)
        )
    return [(np.array([m.get(i, -1) for i in range(len(alive))]), chance) for m, chance in maps]


@pytest.mark.parametrize(
    ("n", "fields"),
    [
        (6, {}),
        (6, {"locality": 0.7, "companion_width": 0.5, "donor_width": 0.3}),
        (6, {"pairing": "greedy", "reward_exponent": 0.5, "diversity_exponent": 2}),
        (7, {"pairing": "greedy", "locality": 1, "velocity_penalty": 0.3, "clone_saturation": 3}),
    ],
)
def test_enumerated_laws_equal_a_sum_over_the_oracle(n, fields):
    state = random_state(n, 2, dead=0) | {"alive": ALIVE[:n]}
    (x, v, alive), swarm = state.values(), make_swarm(state=state, objective=RIPPLE, **fields)
    config, laws = swarm.config, eg.WalkerLaws(swarm)
    y = features(config, x, v)
    squared = cdist(y, y, "sqeuclidean")
    companions, chances = map(np.array, zip(*all_maps(config, squared, alive), strict=True))
    close([laws.map_probability(companion).value for companion in companions], chances)
    close(laws.map_probability(companions[1], log=True), np.log(chances[1]))

    fitness = np.array([measure(config, ripple, x, v, alive, c)[0]["fitness"] for c in companions])
    gains = (fitness[:, None] - fitness[..., None]) / (fitness[..., None] + config.clone_epsilon)
    accepted = np.where(alive[:, None], (gains / config.clone_saturation).clip(0, 1), alive)
    field = np.tensordot(chances, accepted, 1)
    drawn = gaussian_law(squared, config.donor_width, alive & ~np.eye(n, dtype=bool))
    close(laws.cloning_field(), field)
    close(laws.joint_weights(), drawn * field)
    close(laws.clone_probability, (drawn * field).sum(axis=1))

    for i in range(n):
        close(laws.donor_probabilities(i), drawn[i])
        close(laws.joint_weights(i), drawn[i] * field[i])
        position, weights = laws.cloned_position(i), drawn[i] * field[i]
        parts, shares = np.vstack([x, x[i]]), np.r_[weights, max(0, 1 - weights.sum())]
        spread = np.cov(parts.T, aweights=shares, ddof=0) + weights.sum() * 0.01 * np.eye(2)
        close(position.persistence, shares[-1])
        close(position.mean, shares @ parts)
        close(position.covariance, spread)
        densities = [multivariate_normal(center, 0.01).pdf(x + 0.05) for center in x]
        close(position.density(x + 0.05), weights @ densities)
        assert position.exact
        assert not position.covariance_stderr.any()

    for i in np.flatnonzero(alive):
        close(laws.companion_probabilities(i), np.bincount(companions[:, i], chances, n))
        diversity = fitness[:, i] / laws.reward_channel.value[i]
        for law, values in [
            (laws.fitness(i), fitness[:, i]),
            (laws.diversity(i), diversity),
            (laws.acceptance(i, 3), accepted[:, i, 3]),
        ]:
            close(law.mean, chances @ values)
            close(law.weights, np.isclose(law.atoms[:, None], values, 1e-11, 0) @ chances)
            close(law.cdf(values + 1e-9), (values <= values[:, None] + 1e-9) @ chances)


@pytest.mark.parametrize(
    ("pairing", "most"), [("independent", 6), ("greedy", 13)], ids=["independent", "greedy"]
)
def test_the_limit_of_enumeration(pairing, most):
    def laws(n, **options):
        return eg.WalkerLaws(
            make_swarm(state=random_state(n, 2, dead=0), pairing=pairing), **options
        )

    assert laws(most, samples=10).exact
    assert not laws(most + 1).exact
    assert not laws(3, max_maps=0).exact


def test_a_lone_survivor_keeps_its_place_and_revives_the_others():
    swarm = make_swarm(state={"x": [[1.99, 0], [3, 3]], "alive": [True, False]})
    laws = eg.WalkerLaws(swarm, samples=100)
    assert list(laws.clone_probability.value) == [0, 1]
    assert list(laws.companion_probabilities(0).value) == [1, 0]
    assert laws.joint_weights().value.tolist() == [[0, 0], [1, 0]]
    assert laws.next_position(0).exact
    assert laws.death(0).total.exact
    assert laws.death_probability.value[0] == laws.death_field([1.99, 0]).value
    assert np.isnan(laws.death(0).given_donor.value).all()
    assert np.isnan(laws.death(1).given_persistence.value)


def figures(laws):
    death, position = laws.death(1), laws.next_position(0)
    estimates = [laws.clone_probability, laws.death_probability, laws.extinction_probability]
    estimates += [laws.cloning_field(1), death.total, death.given_donor]
    parts = [part for estimate in estimates for part in (estimate.value, estimate.stderr)]
    parts += [position.centers, position.covariance, laws.cloned_velocity(0).radii]
    return dict(enumerate(map(np.asarray, parts)))


@pytest.mark.parametrize(("n", "samples"), [(5, 2000), (200, 500), (30_000, 2)])
def test_figures_depend_on_the_seed_alone(n, samples):
    def laws(seed, **options):
        swarm = make_swarm(n, 14 if n > 200 else 2, **options)
        return eg.WalkerLaws(swarm, samples=samples, seed=seed)

    expected = figures(laws(5, threads=1))
    assert_same(figures(laws(5, threads=2)), expected)
    assert not np.array_equal(laws(6).death_probability.value, expected[2])


def test_the_laws_and_their_swarm_leave_each_other_alone():
    swarm, twin = (make_swarm(20, seed=3, **VARIANTS["history"]) for _ in range(2))
    swarm.run(2)
    twin.run(2)
    early, late = (eg.WalkerLaws(swarm, samples=50, seed=3) for _ in range(2))
    expected = figures(early)
    assert_same(fields_of(swarm.step()), fields_of(twin.step()))
    assert_same(figures(late), expected)
    assert_same(
        figures(eg.WalkerLaws(twin, samples=50, seed=3)),
        figures(eg.WalkerLaws(swarm, samples=50, seed=3)),
    )


def test_the_laws_keep_python_functions_alive_and_call_them_as_a_step_does():
    shapes = {"value": [], "gradient": []}

    def logged(name, function):
        return lambda x: (shapes[name].append(x.shape), function(x))[1]

    objective = eg.Objective(logged("value", ripple), logged("gradient", ripple_gradient), True)
    laws = eg.WalkerLaws(make_swarm(20, objective=objective), samples=20, seed=1)
    pointwise = make_swarm(20, objective=eg.Objective(ripple, ripple_gradient))
    del objective
    gc.collect()
    assert laws.clone_probability.value.any()
    assert not shapes["gradient"]
    assert_same(figures(laws), figures(eg.WalkerLaws(pointwise, samples=20, seed=1)))
    laws.death_field(np.zeros((45, 2)))
    assert shapes["value"] == [(20, 2)]
    assert set(shapes["gradient"]) == {(20, 2)}


def test_a_predicate_and_a_fitness_get_all_rows_on_the_calling_thread():
    calls = set()

    def disc(x):
        calls.add((len(x), threading.get_ident()))
        return (x**2).sum(axis=1) <= 1

    def fitness(reward_score, diversity_score):
        calls.add((len(reward_score), threading.get_ident()))
        return np.exp(reward_score)

    config, bowl = eg.GasConfig.euclidean(d=2, jitter=0.4), eg.objectives.Quadratic()
    for roles in {"valid": disc}, {"fitness": fitness}:
        swarm = eg.Swarm(config, bowl, n=300, seed=1, threads=2, **roles)
        figures(eg.WalkerLaws(swarm, samples=200, seed=1))
    assert calls == {(300, threading.get_ident())}


def test_where_only_the_dead_clone_the_cloning_laws_are_exact_at_any_size():
    swarm = make_swarm(50, clone_saturation=np.inf)
    laws, i = eg.WalkerLaws(swarm, samples=10), swarm.alive.argmax()
    assert list(laws.clone_probability.value) == list(~swarm.alive)
    assert laws.clone_probability.exact
    assert laws.cloning_field().exact
    assert laws.cloned_position(i).persistence == pytest.approx(1)


def test_on_a_torus_nobody_dies():
    laws = eg.WalkerLaws(make_swarm(30, objective=RIPPLE, periodic=True, jitter=3), samples=10)
    for figure in laws.death_probability, laws.extinction_probability, laws.death(0).total:
        assert figure.exact
        assert not figure.value.any()


def test_a_query_about_one_walker_builds_no_square_array():
    n = 20_000
    laws = eg.WalkerLaws(make_swarm(n), samples=8)
    tracemalloc.start()
    try:
        figures(laws)
        assert tracemalloc.get_traced_memory()[1] < 2000 * n
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("options", [{"n": 5}, {"n": 500}, {"n": 100_000, "locality": 1}])
def test_sampling_stops_on_ctrl_c(options, threads):
    laws = eg.WalkerLaws(make_swarm(threads=threads, **options), samples=10**10, max_maps=0)
    with interrupted(0.05):
        laws.death_probability  # noqa: B018


@pytest.mark.parametrize("threads", [1, 2])
def test_a_slow_sample_is_open_to_ctrl_c(threads):
    """Narrow kernels in many dimensions make a sample far slower than its size suggests."""
    config = eg.GasConfig.euclidean(d=32, companion_width=0.05, donor_width=0.05)
    swarm = eg.Swarm(config, eg.objectives.Quadratic(), n=5000, seed=1, threads=threads)
    laws, checks, done = eg.WalkerLaws(swarm, samples=2, seed=1), [], threading.Event()

    def press():
        while not done.wait(0.005):
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, lambda *_: checks.append(time.thread_time()))
    presser, start = threading.Thread(target=press), time.thread_time()
    presser.start()
    try:
        laws.clone_probability  # noqa: B018
    finally:
        done.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)
    times = np.r_[start, checks, time.thread_time()]
    assert np.diff(times).max() < max(0.25 * np.ptp(times), 0.1)


def test_the_logarithm_of_a_map_outlasts_its_probability():
    """Only the first row's choice is unlikely, and its cost goes as 1/width²."""
    configs = [eg.GasConfig.euclidean(d=1, companion_width=width) for width in (0.002, 0.02)]
    laws = [eg.WalkerLaws(eg.Swarm(config, RIPPLE, x=[0, 0.2, 1])) for config in configs]
    logs = [each.map_probability([2, 0, 1], log=True).value for each in laws]
    assert -700 < logs[1] < -50
    assert logs[0] == pytest.approx(100 * logs[1], rel=1e-6)


def test_a_walker_that_must_clone_has_no_figure_for_persisting():
    config = eg.GasConfig.euclidean(d=1, clone_saturation=0.001)
    laws = eg.WalkerLaws(eg.Swarm(config, eg.objectives.Quadratic(), x=[0, 1.9]), seed=1)
    death = laws.death(1)
    assert laws.clone_probability.value[1] == 1
    assert np.isnan(death.given_persistence.value)
    assert death.total.value == pytest.approx(death.given_donor.value[0], abs=0)


@pytest.mark.parametrize(
    ("name", "ask"),
    [
        ("jitter", lambda laws: laws.cloned_variance),
        ("jitter", lambda laws: laws.cloned_position(0).covariance),
        ("position_noise", lambda laws: laws.next_position(0).covariance),
    ],
)
def test_a_variance_that_overflows_names_its_cause(name, ask):
    with pytest.raises(ValueError, match=f"{name}.* at most 1e140"):
        ask(eg.WalkerLaws(make_swarm(3, 1, **{name: 1e160}), samples=10))


def pull(x, v):
    return -v


@pytest.mark.parametrize(
    ("variant", "refused"),
    [
        ("absorption", {"death", "field", "position"}),
        ("valid", {"field"}),
        ("fitness", {"reward", "diversity"}),
        ("viscosity", {"death", "field"}),
        ("extra_force", {"death", "field"}),
    ],
)
def test_a_law_that_a_variant_lacks_is_refused_by_name(variant, refused):
    fields = {"absorption": {"absorption": "substep"}, "viscosity": {"viscosity": 1}}
    config = eg.GasConfig.euclidean(d=2, **fields.get(variant, {}))
    functions = {"extra_force": pull, "valid": eg.regions.Ball(0, 2.1), "fitness": np.hypot}
    role = {variant: functions[variant]} if variant in functions else {}
    laws = eg.WalkerLaws(eg.Swarm(config, RIPPLE, n=4, seed=1, **role), samples=10)
    queries = {
        "death": lambda: laws.death(0),
        "field": lambda: laws.death_field([0, 0]),
        "total": lambda: laws.death_probability,
        "extinction": lambda: laws.extinction_probability,
        "position": lambda: laws.next_position(0),
        "velocity": lambda: laws.cloned_velocity(0),
        "reward": lambda: laws.reward_channel,
        "diversity": lambda: laws.diversity(0),
    }
    for name, query in queries.items():
        if name in refused:
            with pytest.raises(ValueError, match=f"not available with {variant}"):
                query()
        else:
            query()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda laws: laws.death(7), "i must be a row from 0 to 6, got 7"),
        (lambda laws: laws.cloned_position(-1), "i must be at least 0, got -1"),
        (lambda laws: laws.cloning_field(1.0), "i must be an integer"),
        (lambda laws: laws.fitness(2), "i must be an alive row, got 2"),
        (lambda laws: laws.companion_probabilities(2), "i must be an alive row, got 2"),
        (lambda laws: laws.acceptance(0, 2), "j must be an alive row, got 2"),
        (lambda laws: laws.acceptance(0, 1, frame=1), "frame must be from 0 to 0, got 1"),
        (lambda laws: laws.map_probability([1, 0]), r"companion must have shape \(7,\)"),
        (lambda laws: laws.map_probability([2] * 7), r"companion\[0\] must be an alive row"),
        (lambda laws: laws.death_field([0, 0, 0]), r"x must have shape \(..., 2\)"),
        (lambda laws: laws.death_field([0, np.nan]), "x must be finite"),
        (lambda laws: laws.death_field(np.ones((3, 2)), np.ones((4, 2))), "must broadcast"),
        (lambda laws: laws.cloned_position(0).density([0, 0]), "jitter = 0"),
        (lambda laws: laws.cloned_position(0).sample(-1), "size must be at least 0"),
        (lambda _: eg.WalkerLaws(make_swarm(), samples=1), "samples must be at least 2, got 1"),
        (lambda _: eg.WalkerLaws(None), "swarm must be an eg.Swarm"),
        (lambda _: eg.WalkerLaws(make_swarm(state={"n": 2, "alive": [0, 0]})), "extinct"),
    ],
)
def test_bad_input_is_named(query, message):
    swarm = make_swarm(state=random_state(7, 2, dead=0) | {"alive": ALIVE}, jitter=0)
    with pytest.raises((TypeError, ValueError), match=message):
        query(eg.WalkerLaws(swarm, samples=10))


def test_what_cannot_fit_in_memory_is_refused():
    with pytest.raises(MemoryError, match="cloning field of 300000 walkers"):
        eg.WalkerLaws(make_swarm(300_000, 1)).cloning_field()
    with pytest.raises(MemoryError, match="samples"):
        eg.WalkerLaws(make_swarm(), samples=10**14).fitness(0)
