"""Ask and tell, and pickles."""

import copy
import json
import pickle
import re
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds, NonlinearConstraint, rosen, rosen_der

import euclidean_gas as eg
from support import FIXTURES
from support.minimizing import answer, assert_same, valley, valley_gradient

BOX = [(-4.0, 5.0)] * 2
DISC = NonlinearConstraint(lambda x: x @ x, 0, 1)


def released(version):
    """The pickles that a release wrote while it minimized `rosen` in 2,000 evaluations.

    Each comes with what its optimizer showed at that moment.
    """
    with ZipFile(FIXTURES / f"optimizers-{version}.zip") as archive:
        return {
            f"{version} {moment}": (archive.read(f"{moment}.pickle"), expected)
            for moment, expected in json.loads(archive.read("expected.json")).items()
        }


RELEASED = released("0.1.0") | released("0.2.0")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"jac": True},
        {"jac": True, "batch_size": 7},
        {"constraints": DISC},
        {"constraints": NonlinearConstraint(np.prod, 2, 2), "integrality": [True, False]},
        {"init": np.eye(2), "tol": 0.01},
        {"integrality": [False, True], "batch_size": 16},
    ],
)
def test_ask_and_tell_is_minimize_however_often_it_is_pickled(options):
    options = {"x0": [3, 3], "maxfev": 1500, "rng": 1, **options}
    optimizer = eg.Optimizer(BOX, **options)
    while not optimizer.done:
        optimizer.ask()[:] = np.nan
        optimizer = pickle.loads(pickle.dumps(optimizer))
        answer(optimizer)
    options["jac"] = "jac" in options and valley_gradient
    assert_same(copy.deepcopy(optimizer).result, eg.minimize(valley, BOX, **options))
    assert optimizer.ask().shape == (0, 2)
    with pytest.raises(ValueError, match="has ended"):
        optimizer.tell([])


def test_a_refused_tell_changes_nothing():
    optimizer = eg.Optimizer(BOX, x0=[3, 3], jac=True, rng=0)
    assert (optimizer.result.nfev, optimizer.result.success) == (0, False)
    answer(optimizer)
    before = pickle.dumps(optimizer)
    with pytest.raises(ValueError, match=r"values must have shape \(1,\)"):
        optimizer.tell([1, 2])
    with pytest.raises(ValueError, match="gradients must hold the 2 derivatives"):
        optimizer.tell([1])
    assert pickle.dumps(optimizer) == before


@pytest.mark.parametrize("moment", RELEASED)
def test_a_pickle_of_a_release_keeps_its_best_point_counts_and_questions(moment):
    saved, expected = RELEASED[moment]
    optimizer = pickle.loads(pickle.dumps(pickle.loads(saved)))
    result = optimizer.result
    assert (optimizer.ask().tolist(), optimizer.done) == (expected["points"], expected["done"])
    assert all(result[count] == expected[count] for count in ("nit", "nfev", "njev"))
    if result.nfev:
        assert (result.x.tolist(), result.fun) == (expected["x"], expected["fun"])

    # The caller may have worked out a gradient for the old question.
    with_gradient = expected["needs_gradient"]
    while not optimizer.done:
        columns = optimizer.ask().T
        optimizer.tell(rosen(columns), gradients=rosen_der(columns).T if with_gradient else None)
    assert (optimizer.result.nfev, optimizer.result.success) == (2000, True)
    assert (optimizer.result.njev > expected["njev"]) == with_gradient
    assert_allclose(optimizer.result.x, 1, atol=1e-3)


def test_a_later_search_keeps_the_constraints_and_the_best_feasible_point():
    optimizer = eg.Optimizer(BOX, constraints=DISC, maxfev=1000, rng=0)
    while optimizer.result.nfev < 30:
        answer(optimizer)
    later = eg.Optimizer.__new__(eg.Optimizer)
    later.__setstate__(optimizer.__getstate__() | {"version": 0, "search": b"unreadable"})
    assert later.ask().tolist() == optimizer.ask().tolist()
    assert (later.result.fun, later.result.maxcv) == (optimizer.result.fun, optimizer.result.maxcv)
    while not later.done:
        answer(later)
    assert_allclose(later.result.x, [0.7864, 0.6177], atol=1e-4)


def test_a_released_pickle_keeps_its_constraints():
    optimizer = pickle.loads(RELEASED["0.2.0 constraints"][0])
    while not optimizer.done:
        optimizer.tell(-optimizer.ask()[:, 0])
    x = optimizer.result.x
    assert x[0] == 5
    assert x.prod() == pytest.approx(1, abs=1e-9)
    assert x.sum() <= 4


def test_a_pickle_names_nothing_private():
    saved = pickle.dumps(eg.Optimizer(BOX, constraints=[DISC, Bounds(0, 1)], rng=0))
    assert set(re.findall(rb"euclidean_gas[.a-z_]*", saved)) == {b"euclidean_gas"}


def test_a_noisy_search_goes_on_bit_for_bit():
    def result(renew):
        optimizer, noise = eg.Optimizer(BOX, maxfev=1500, rng=0), np.random.default_rng(0)
        while len(points := optimizer.ask()):
            optimizer.tell(valley(points.T) + noise.normal(size=len(points)))
            optimizer = renew(optimizer)
        return optimizer.result

    assert_same(result(copy.deepcopy), result(lambda optimizer: optimizer))
