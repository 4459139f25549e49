"""Pickles of every release open whole, and today's name nothing private."""

import copy
import io
import pickle
import shutil
from pathlib import PurePosixPath

import numpy as np
import pytest

import euclidean_gas as eg
from support import FIXTURES
from support.ensembles import assert_same_ensemble
from support.storing import assert_same_bits, assert_same_run, stop_at

CONFIG = eg.GasConfig.euclidean(d=2, collision="copy", donor_history=2)
BOWL = eg.objectives.Quadratic(center=0.3)
FULL = {"record": "full", "every": 2}
OPTIONS = {"n": 4, "steps": 3, "seeds": [5, 2], "sweep": {"h": [0.02, 0.04]}, **FULL}
OBSERVE = {"mean": lambda state: state.x.mean(axis=0)}


def make_swarm(objective=BOWL):
    return eg.Swarm(CONFIG, objective, n=4, seed=7)


class Release:
    """The pickles of a release, whose stores have moved into `folder`."""

    def __init__(self, version, folder):
        shutil.unpack_archive(FIXTURES / f"pickles-{version}.zip", folder)
        self.folder = folder

    def load(self, name):
        def moved(*parts):
            """The stores were written three folders below the root."""
            return self.folder.joinpath(*PurePosixPath(*parts).parts[4:])

        class Unpickler(pickle.Unpickler):
            def find_class(self, module, name):
                return moved if name == "PosixPath" else super().find_class(module, name)

        return Unpickler(io.BytesIO((self.folder / f"{name}.pickle").read_bytes())).load()


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, quick_path, monkeypatch):
    """Results keep their version, so the ones that they are compared with get the same."""
    monkeypatch.setattr("euclidean_gas._core.__version__", request.param)
    return Release(request.param, quick_path)


def test_an_old_swarm_goes_on_with_the_same_bits(release):
    swarm = make_swarm()
    swarm.run(3)
    assert_same_run(release.load("swarm").run(4, **FULL), swarm.run(4, **FULL))
    own = make_swarm(eg.Objective(np.linalg.norm, np.sign))
    assert_same_run(release.load("own").run(2), own.run(2))


def test_an_old_trace_opens_whole_and_can_be_saved(release, tmp_path):
    swarm = make_swarm()
    expected = swarm.run(3, metadata={"by": "test"}, **FULL)
    assert_same_run(release.load("trace"), expected)
    release.load("trace").save(tmp_path)
    assert_same_run(eg.load(tmp_path), expected)
    state, best, innovations, config = release.load("parts")
    assert (config, best.value) == (CONFIG, swarm.best.value)
    assert_same_bits(state.x, swarm.x)
    assert_same_bits(swarm.replace().step(innovations).donor, swarm.step().donor)


def test_an_old_ensemble_opens_whole(release):
    expected = eg.ensemble(CONFIG, BOWL, **OPTIONS)
    assert_same_ensemble(release.load("ensemble"), expected)
    assert_same_run(release.load("replica").trace, expected.replicas[1].trace)
    assert repr(release.load("replica")) == repr(expected.replicas[1])
    # These replicas agree, for which the old releases gave an error of 0.
    average = expected.mean("cloned")._replace(stderr=np.zeros((2, 3)))
    np.testing.assert_equal(release.load("average"), average)


def test_old_pickles_of_stored_results_read_from_their_stores(release):
    expected = make_swarm().run(6, callback=stop_at(3), **FULL)
    assert_same_run(release.load("stored-trace"), expected)
    eg.resume(release.folder / "run")
    assert_same_run(release.load("stored-trace"), expected)
    runs = eg.ensemble(CONFIG, BOWL, **OPTIONS | {"record": "states"})
    assert_same_ensemble(release.load("stored-ensemble"), runs)


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_what_the_second_release_added_opens_too(release):
    observed = make_swarm().run(3, observe=OBSERVE, schedule={"jitter": [0.1, 0.2, 0.3]})
    assert_same_run(release.load("observed"), observed)
    selection = eg.ensemble(CONFIG, BOWL, observe=OBSERVE, **OPTIONS).sel(h=0.04)
    assert_same_ensemble(release.load("selection"), selection)


def names_in(data):
    names = set()

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Unpickler(io.BytesIO(data)).load()
    return {name for name in names if name.startswith("euclidean_gas")}


def test_a_pickle_names_nothing_private_and_needs_no_store(tmp_path):
    swarm = make_swarm()
    trace = swarm.run(3, store=tmp_path / "run", observe=OBSERVE, **FULL)
    runs = eg.ensemble(CONFIG, BOWL, store=tmp_path / "runs", observe=OBSERVE, **OPTIONS)
    parts = swarm, swarm.step().innovations, runs.replicas[1], runs.points, runs.mean("cloned")
    others = eg.Optimizer([(-1, 1)]), eg.Objective(np.sum), eg.Estimate(0.5, 0.1, exact=False)
    data = pickle.dumps((trace, runs.sel(h=0.04), parts, others))
    assert names_in(data) == {"euclidean_gas.unpickle", "euclidean_gas.objectives.Quadratic"}
    shutil.rmtree(tmp_path)
    trace, runs, *_ = pickle.loads(data)
    assert_same_run(trace, make_swarm().run(3, observe=OBSERVE, **FULL))
    expected = eg.ensemble(CONFIG, BOWL, observe=OBSERVE, **OPTIONS).sel(h=0.04)
    assert_same_ensemble(copy.deepcopy(runs), expected)


class Subclass(eg.Swarm):
    pass


def test_a_subclass_stays_one_and_a_later_format_is_refused():
    assert type(copy.deepcopy(Subclass(CONFIG, BOWL, n=2))) is Subclass
    with pytest.raises(ValueError, match=r"format 4.*upgrade"):
        eg.unpickle("Swarm", 4)
