"""What an ensemble runs, and how it averages."""

import pickle
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import euclidean_gas as eg
from euclidean_gas.ensembles import EnsembleError, ReplicaWarning
from support.ensembles import DEADLY, spread
from support.storing import assert_same_run

CONFIG = eg.GasConfig.euclidean(d=2)
BOWL = eg.objectives.Quadratic()
TIGHT = eg.GasConfig.euclidean(d=1, low=-0.06, high=0.06)


def test_each_replica_of_a_sweep_is_the_single_run_with_its_seed():
    options = {"record": "states", "every": 4}
    sweep = {"h": [0.02, 0.04], "n": [3, 40, 9]}
    runs = eg.ensemble(CONFIG, BOWL, steps=10, seeds=[5, 2**100], sweep=sweep, **options)
    assert runs.shape == (2, 3, 2)
    for i, j, k in np.ndindex(runs.shape):
        h, n, seed = sweep["h"][i], sweep["n"][j], runs.seeds[k]
        single = eg.Swarm(CONFIG.replace(h=h), BOWL, n=n, seed=seed).run(10, **options)
        assert_same_run(runs.trace(seed, n=n, h=h), single)
        assert_same_run(runs.sel(n=n).sel(h=h).trace(seed), single)
        assert_array_equal(runs.summary["cloned"][i, j, k], single.summary["cloned"])


def test_starts_are_independent_common_or_given_for_each_seed():
    def starts(**given):
        runs = eg.ensemble(CONFIG, BOWL, steps=1, seeds=3, record="states", **given)
        return [runs.collect(lambda t, f=f: getattr(t, f)[0]) for f in ("x", "v", "alive")]

    x = np.random.default_rng(0).uniform(-1, 1, (3, 5, 2))
    alive = np.eye(3, 5) == 0
    assert len(np.unique(starts(n=5)[0])) == x.size
    assert_array_equal(starts(x=x[0])[0], [x[0]] * 3)
    for found, given in zip(starts(x=x, v=-x, alive=alive), (x, -x, alive), strict=True):
        assert_array_equal(found, given)


def test_an_axis_may_move_several_settings_or_name_its_values():
    boxes = [{"low": -1, "high": 1}, {"low": -3, "high": [3, 4]}]
    forces = {"none": eg.objectives.Flat(), "bowl": BOWL}
    runs = eg.ensemble(
        CONFIG, BOWL, n=8, steps=5, seeds=1, sweep={"box": boxes, "potential": forces}
    )
    assert runs.sweep == {
        "box": ("low=-1, high=1", "low=-3, high=[3, 4]"),
        "potential": ("none", "bowl"),
    }
    config = CONFIG.replace(**boxes[1])
    single = eg.Swarm(config, BOWL, n=8, seed=0, potential=forces["none"]).run(5)
    assert_same_run(runs.trace(0, box=boxes[1], potential="none"), single)
    assert runs.sel(box=boxes[1]).config == config
    assert [group.shape for _, group in runs.groups()] == [(1,)] * 4


def test_a_sweep_over_dimensions_pads_the_positions():
    runs = eg.ensemble(CONFIG, BOWL, n=8, steps=3, seeds=2, sweep={"d": np.array([1, 3])})
    assert_array_equal(runs.mean("output_position_mean").count[:, -1], [[2, 0, 0], [2, 2, 2]])


def test_means_and_standard_errors_are_those_of_the_single_runs():
    runs = eg.ensemble(CONFIG, BOWL, n=16, steps=12, seeds=7)
    singles = [eg.Swarm(CONFIG, BOWL, n=16, seed=seed).run(12) for seed in range(7)]
    values = np.array([trace.summary["output_position_mean"] for trace in singles])
    for of in ("output_position_mean", lambda trace: trace.summary["output_position_mean"]):
        average = runs.mean(of)
        assert_allclose(average.value, values.mean(axis=0))
        assert_allclose(average.stderr, values.std(axis=0, ddof=1) / np.sqrt(7))
        assert_array_equal(average.count, np.full((12, 2), 7))
        assert_array_equal(average.extinct, np.zeros((12, 2)))


@pytest.mark.filterwarnings("error")
def test_extinct_replicas_are_counted():
    runs = eg.ensemble(TIGHT, BOWL, n=4, steps=30, seeds=40)
    alive = np.zeros((40, 30))
    for seed in range(40):
        column = eg.Swarm(TIGHT, BOWL, n=4, seed=seed).run(30).summary["output_alive"]
        alive[seed, : len(column)] = column
    dead = (alive == 0).sum(axis=0)
    assert 0 < dead[-1] == runs.counts["extinct"] < 40

    walkers, energy = runs.mean("output_alive"), runs.mean("output_kinetic_energy")
    assert_allclose(walkers.value, alive.mean(axis=0))
    assert_array_equal(walkers.count, 40)
    assert_array_equal(energy.count, 40 - dead)
    assert_array_equal(energy.extinct, dead)
    assert_allclose(runs.survival.value, 1 - dead / 40)
    assert runs.mean(len).extinct == dead[-1]
    series = runs.mean(lambda trace: trace.summary["output_kinetic_energy"])
    assert_array_equal(series[:3], energy[:3])
    with pytest.raises(ValueError, match="one shape for all replicas"):
        runs.mean(lambda trace: np.zeros(1 + trace.seed % 2))


@pytest.mark.filterwarnings("error")
def test_no_steps_one_seed_and_a_dead_start():
    assert eg.ensemble(CONFIG, BOWL, n=4, steps=0, seeds=2).mean("cloned").value.shape == (0,)
    assert np.isnan(eg.ensemble(CONFIG, BOWL, n=4, steps=2, seeds=1).mean("cloned").stderr).all()
    dead = eg.ensemble(CONFIG, BOWL, n=2, alive=[0, 0], steps=2, seeds=2)
    assert_array_equal(dead.survival.value, [0, 0])
    assert_array_equal(dead.mean("output_alive").value, [0, 0])
    assert np.isnan(dead.mean("input_mean_objective").value).all()


def picky(x):
    if x[0, 0] > 0.9:
        raise ZeroDivisionError("too far")
    return (x**2).sum(axis=1)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_loses_no_other_replica(workers):
    objective = eg.Objective(picky, lambda x: 2 * x, batched=True)
    x, v = np.zeros((3, 1, 2)), np.zeros((3, 1, 2))
    x[1, 0, 0], v[1, 0, 0] = 0.8, 2.0
    with pytest.warns(ReplicaWarning, match="1 of 3 .* seed=1: ZeroDivisionError: too far"):
        runs = eg.ensemble(CONFIG, objective, x=x, v=v, steps=6, seeds=3, workers=workers)
    assert runs.status.tolist() == ["completed", "failed", "completed"]
    failed = runs.replicas[1]
    assert "in picky" in failed.traceback
    assert 0 < len(failed.trace) < 6
    assert_array_equal(runs.mean("cloned").count, 2 + (np.arange(6) < len(failed.trace)))
    assert_array_equal(runs.survival.value, 1)
    assert runs.mean(len)[::2] == (6, 2)


def test_failure_of_all_is_an_error():
    with pytest.raises(EnsembleError, match=r"2 of 2 replicas failed.*too far") as caught:
        eg.ensemble(CONFIG, eg.Objective(picky, "numeric", True), x=[[1, 1]], steps=3, seeds=2)
    assert caught.value.partial_ensemble.counts["failed"] == 2


def test_xarray_has_the_labels():
    sweep = {"collision": ["copy", "component"], "velocity_cap": [1, np.inf]}
    runs = eg.ensemble(CONFIG, BOWL, n=8, steps=4, seeds=[3, 9], sweep=sweep)
    data = pickle.loads(pickle.dumps(runs)).to_xarray()
    assert data.output_position_mean.dims == ("collision", "velocity_cap", "seed", "step", "dim")
    labels = {"collision": "copy", "velocity_cap": np.inf}
    assert_array_equal(data.cloned.sel(seed=9, **labels), runs.trace(9, **labels).summary["cloned"])
    assert (data.status == "completed").all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seeds": None, "seed": 3}, "give seeds, and not seed"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": []}, "seeds must have from 1"),
        ({"seeds": 10**15}, "seeds must have from 1 to 1,000,000"),
        ({"seeds": [1, 2, 1]}, "got 1 twice"),
        ({"seeds": [0.5]}, "each of seeds must be an integer"),
        ({"seeds": 1001, "sweep": {"n": range(1, 1001)}}, "at most 1,000,000 replicas"),
        ({"sweep": [1]}, "sweep must be a dictionary"),
        ({"sweep": {"h": 0.1}}, r"sweep\['h'\] must be a list"),
        ({"sweep": {"h": [0.1, 0.1]}}, "0.1 twice"),
        ({"sweep": {"h": [0.1, -1]}}, "at h=-1: h must be positive"),
        ({"sweep": {"jiter": [1]}}, "did you mean 'jitter'"),
        ({"sweep": {"seed": [1]}}, "give the seeds as seeds"),
        ({"sweep": {"h": [1], "pace": [{"h": 2}]}}, "set h on one axis"),
        ({"n": None}, "give either n"),
        ({"n": None, "x": np.zeros((3, 4, 2))}, "one start for each of the 2 seeds"),
        ({"n": None, "x": [[[0, 0]], [[0, 9]]]}, "at seed=1: .*box"),
        ({"executor": "dask"}, "executor must be a concurrent.futures.Executor"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"record": "all"}, "record must be"),
        ({"seeds": 10**4, "n": 10**5, "steps": 100, "record": "states"}, "10000 replicas.*store="),
    ],
)
def test_mistakes_are_refused_before_anything_runs(given, message):
    objective = eg.Objective(lambda x: time.sleep(60), "numeric")
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        eg.ensemble(CONFIG, objective, **{"n": 4, "steps": 1, "seeds": 2} | given)


def test_wrong_labels_are_answered_with_the_right_ones():
    runs = eg.ensemble(CONFIG, BOWL, n=4, steps=1, seeds=2, sweep={"h": [0.1, 0.2]})
    with pytest.raises(ValueError, match=r"one of \(0.1, 0.2\), got 0.3"):
        runs.sel(h=0.3)
    assert runs.sel(h=0.3 - 0.1).config.h == 0.2
    with pytest.raises(ValueError, match="its axes are h"):
        runs.sel(n=4)
    with pytest.raises(TypeError, match="give h="):
        runs.trace(0)
    with pytest.raises(ValueError, match="output_alive"):
        runs.mean("alive")


@pytest.mark.parametrize("seconds", [0.0, 1.0], ids=["paused at every step", "unbroken"])
@pytest.mark.parametrize("record", ["summary", "states", "full"])
def test_every_setting_gives_the_single_runs(record, seconds, monkeypatch):
    monkeypatch.setattr("euclidean_gas.ensembles._dispatch._SECONDS_HERE", seconds)
    config = DEADLY.replace(collision="copy", donor_history=2, periodic=[True, False])
    start = {"x": lambda rng, n: rng.normal(0, 0.1, (n, 2)), "valid": eg.regions.Ball(0, 0.3)}
    schedule = {"high": np.linspace(0.5, 0.4, 20), "position_radius": np.linspace(1, 3, 20)}
    options = {"record": record, "every": 3, "schedule": schedule, "observe": {"spread": spread}}
    sweep = {"n": [3, 90], "h": [0.04, 0.1]}
    runs = eg.ensemble(config, BOWL, steps=20, seeds=8, sweep=sweep, **start, **options)
    assert 0 < runs.counts["extinct"] < 32
    for replica in runs:
        swarm = eg.Swarm(replica.config, BOWL, n=replica.n, seed=replica.seed, **start)
        assert_same_run(replica.trace, swarm.run(20, **options))


def test_replicas_that_follow_one_another_on_a_thread_share_nothing():
    config = CONFIG.replace(collision="copy", donor_history=3)
    options = {"schedule": {"jitter": np.linspace(1, 0, 9)}}
    for replica in eg.ensemble(config, BOWL, n=5, steps=9, seeds=6, workers=1, **options):
        assert_same_run(
            replica.trace, eg.Swarm(config, BOWL, n=5, seed=replica.seed).run(9, **options)
        )


def test_observables_are_averaged_over_the_survivors():
    runs = eg.ensemble(DEADLY, BOWL, n=3, steps=22, every=5, seeds=50, observe={"spread": spread})
    assert runs.kept_steps.tolist() == [0, 5, 10, 15, 20, 22]
    values, mean = runs.observed["spread"], runs.mean("spread")
    alive = runs.lifetimes[:, None] > runs.kept_steps
    assert_array_equal(~np.isnan(values[..., 0]), alive)
    assert_array_equal(mean.count[:, 0], alive.sum(axis=0))
    assert_array_equal(mean.count + mean.extinct, 50)
    assert_allclose(mean.value, np.nanmean(values, axis=0))
    assert_allclose(mean.stderr, np.nanstd(values, axis=0, ddof=1) / np.sqrt(mean.count))
    frame = runs.to_dataframe()
    assert len(frame) == np.minimum(runs.lifetimes, 22).sum()
    for seed in (0, 7):
        own = frame.loc[seed].drop(columns="status")
        assert_array_equal(own, runs.trace(seed).to_dataframe())


def test_a_mean_does_not_depend_on_how_the_work_was_shared(monkeypatch):
    def mean(**options):
        return eg.ensemble(DEADLY, BOWL, n=4, steps=40, seeds=300, **options).mean(
            "output_position_mean"
        )

    expected = mean(workers=1)
    monkeypatch.setattr("euclidean_gas.ensembles._dispatch._SECONDS_HERE", 0.0)
    monkeypatch.setattr("euclidean_gas.ensembles._table._ROWS_A_BLOCK", 100)
    assert_array_equal(mean(workers=2), expected)


def test_the_extinction_rate_matches_the_mean_lifetime_and_counts_survivors_rightly():
    until_death = eg.ensemble(DEADLY, BOWL, n=2, steps=10**9, seeds=20_000)
    assert until_death.counts["extinct"] == 20_000
    assert len(until_death.survival.value) == until_death.lifetimes.max()
    later = until_death.lifetimes[until_death.lifetimes > 5] - 5
    assert until_death.extinction_rate(burn_in=5).value == pytest.approx(1 / later.mean())

    cut = eg.ensemble(DEADLY, BOWL, n=2, steps=12, seeds=range(10**6, 10**6 + 20_000))
    rate, lives = cut.extinction_rate(burn_in=5), cut.lifetimes
    assert np.isinf(lives).sum() == cut.counts["completed"] > 1000
    assert abs(rate.value - 1 / later.mean()) < 4 * rate.stderr
    of_the_dead = 1 / (lives[(lives > 5) & (lives <= 12)] - 5).mean()
    assert abs(of_the_dead - 1 / later.mean()) > 20 * rate.stderr


def test_the_error_of_the_extinction_rate_matches_its_scatter():
    rates = [
        eg.ensemble(DEADLY, BOWL, n=2, steps=12, seeds=range(k, k + 100)).extinction_rate(burn_in=3)
        for k in range(0, 15_000, 100)
    ]
    value, stderr = np.array(rates).T[:2]
    assert value.std() == pytest.approx(stderr.mean(), rel=0.17)
    assert eg.ensemble(CONFIG, BOWL, n=9, steps=10, seeds=5).extinction_rate() == (0, 0.02, 5, 0)


def test_a_start_that_is_drawn_outside_the_box_is_extinct():
    def law(rng, n):
        return np.zeros((n, 2)) + 9 * (rng.random() < 0.3)

    runs = eg.ensemble(CONFIG, BOWL, n=3, x=law, steps=2, seeds=8)
    outside = [np.random.default_rng(seed).random() < 0.3 for seed in range(8)]
    assert_array_equal(runs.lifetimes, np.where(outside, 0, np.inf))
    assert runs.survival.value.tolist() == [1 - np.mean(outside)] * 2


@pytest.mark.parametrize("record", ["summary", "full"])
def test_a_wall_that_takes_the_last_walkers_is_an_extinction(tmp_path, record):
    objective = eg.Objective(lambda x: x @ x, lambda x: 2 * x)
    options = {"schedule": {"high": np.linspace(1, -0.3, 20)}, "record": record}
    eg.ensemble(CONFIG, objective, n=4, steps=20, seeds=30, store=tmp_path / "all", **options)
    runs = eg.load(tmp_path / "all")
    assert runs.finished
    assert_allclose(runs.survival.value, (runs.summary["output_alive"] > 0).mean(axis=0))
    crushed = [r for r in runs if np.isnan(r.trace.summary["input_mean_objective"][-1])]
    assert len(crushed) > 5
    swarm = eg.Swarm(CONFIG, objective, n=4, seed=crushed[0].seed)
    assert swarm.run(20, store=tmp_path / "one", **options).status == "extinct"
    assert_same_run(eg.resume(tmp_path / "one", objective), crushed[0].trace)


def test_a_start_that_cannot_be_drawn_fails_its_replica_alone():
    def law(rng, n):
        return np.zeros((n, 2 + (rng.random() < 0.3)))

    with pytest.warns(ReplicaWarning, match="shape"):
        runs = eg.ensemble(CONFIG, BOWL, n=3, x=law, steps=2, seeds=8)
    failed = [np.random.default_rng(seed).random() < 0.3 for seed in range(8)]
    assert_array_equal(runs.status == "failed", failed)
    assert_array_equal(np.isnan(runs.lifetimes), failed)


def test_an_axis_gives_each_number_that_it_sets_a_coordinate_and_a_column():
    bath = [{"friction": g, "velocity_noise": g**0.5, "collision": "copy", "n": 5} for g in (1, 4)]
    bowls = {"soft": {"objective.curvature": 0.5}, "hard": {"objective.curvature": 8}}
    sweep = {"h": [0.02, 0.04, 0.08], "bath": bath, "bowl": bowls}
    runs = eg.ensemble(CONFIG, BOWL, steps=2, seeds=2, sweep=sweep)
    config, bowl = (
        CONFIG.replace(friction=4, velocity_noise=2),
        eg.objectives.Quadratic(curvature=8),
    )
    single = eg.Swarm(config.replace(collision="copy"), bowl, n=5, seed=1).run(2)
    assert_same_run(runs.trace(1, h=0.04, bath=bath[1], bowl="hard"), single)
    for part in (runs, runs.sel(h=0.04)):
        data, frame = part.to_xarray(), part.to_dataframe().reset_index()
        assert (data.friction.dims, data.objective_curvature.dims) == (("bath",), ("bowl",))
        assert_array_equal([data.friction, data.velocity_noise, data.n], [[1, 4], [1, 2], [5, 5]])
        assert_array_equal(
            frame.velocity_noise, np.where(frame.bath == runs.sweep["bath"][0], 1, 2)
        )
        assert_array_equal(frame.objective_curvature, np.where(frame.bowl == "soft", 0.5, 8))
        assert "collision" not in data.coords
    with pytest.raises(TypeError, match="quadratic has no argument 'centre'; it has center"):
        eg.ensemble(CONFIG, BOWL, n=2, steps=1, seeds=1, sweep={"a": [{"objective.centre": 1}]})


def test_a_frame_keeps_an_observable_and_a_schedule_of_one_name():
    options = {"schedule": {"jitter": [0.1, 0.2]}, "observe": {"jitter": lambda state: 7.0}}
    runs = eg.ensemble(CONFIG, BOWL, n=4, steps=2, seeds=1, **options)
    assert runs.to_dataframe()["jitter"].to_numpy().tolist() == [[0.1, 7], [0.2, 7]]
