"""Bad input is refused by name and changes nothing; unusual input gives right results."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import euclidean_gas as eg
from support.oracle import (
    RIPPLE,
    VARIANTS,
    assert_close,
    assert_same,
    check_steps,
    fields_of,
    make_swarm,
    random_state,
    ripple,
    ripple_gradient,
    state_of,
)

CONFIG, QUADRATIC = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
X = np.zeros((3, 2))


def with_row(value):
    return np.array([[0, 0], [0, 0], [0, value]])


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ({}, r"\bn\b.*\bx\b"),
        ({"n": 4, "x": X}, r"\bn\b.*\bx\b"),
        ({"n": 0}, r"\bn\b.*0"),
        ({"n": -1}, r"\bn\b.*-1"),
        ({"n": 2.5}, r"\bn\b.*2.5"),
        ({"x": np.zeros((3, 3))}, r"\bx\b.*\(3, 3\)"),
        ({"x": np.zeros((2, 3))}, r"\bx\b.*\(2, 3\)"),
        ({"x": np.zeros(6)}, r"\bx\b.*\(6,\)"),
        ({"x": np.zeros((0, 2))}, r"at least 1"),
        ({"x": [[0, 0], [0]]}, r"\bx\b"),
        ({"x": [["a", "b"]]}, r"\bx\b"),
        ({"x": X + 1j}, r"\bx\b.*complex"),
        ({"x": with_row(np.nan)}, r"row 2"),
        ({"x": with_row(np.inf), "alive": [True, True, False]}, r"row 2"),
        ({"x": with_row(2.5)}, r"row 2.*-2.*2"),
        ({"x": X, "v": with_row(np.nan)}, r"row 2"),
        ({"x": X, "v": np.zeros((2, 3))}, r"\bv\b.*\(2, 3\)"),
        ({"n": 4, "v": X}, r"\bv\b.*\(3, 2\)"),
        ({"x": X, "alive": [True, False]}, r"alive.*\(2,\)"),
        ({"x": X, "alive": [0, 1, 2]}, r"alive"),
        ({"x": X, "alive": [0.5, 1, np.nan]}, r"alive"),
        ({"n": 3, "seed": -1}, r"seed.*-1"),
        ({"n": 3, "seed": 2**128}, r"seed.*128"),
        ({"n": 3, "seed": 1.5}, r"seed.*1.5"),
        ({"n": 3, "threads": 0}, r"threads.*0"),
        ({"n": 3, "threads": -2}, r"threads.*-2"),
        ({"n": 3, "extra_force": 1}, r"extra_force"),
        ({"n": 3, "potential": "quadratic"}, r"potential"),
        ({"n": 3, "config": {"d": 2}}, r"config.*GasConfig"),
        ({"n": 3, "objective": "quadratic"}, r"objective.*Objective"),
        ({"n": 3, "objective": eg.objectives.Quadratic}, r"Quadratic\(\)"),
        ({"n": 3, "objective": ripple}, r"(?s)gradient.*numeric"),
        ({"n": 3, "objective": eg.Objective(ripple)}, r"(?s)gradient.*numeric"),
        ({"n": 3, "potential": eg.Objective(ripple)}, r"(?s)gradient.*numeric"),
        ({"n": 3, "objective": eg.objectives.Quadratic(center=[0, 0, 0])}, r"3.*2|2.*3"),
    ],
)
def test_a_bad_swarm_is_refused(arguments, pattern):
    with pytest.raises((ValueError, TypeError), match=pattern):
        eg.Swarm(**{"config": CONFIG, "objective": QUADRATIC} | arguments)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("steps", -1),
        ("steps", 2.5),
        ("record", "everything"),
        ("every", 0),
        ("every", 1.5),
        ("callback", 3),
    ],
)
def test_a_bad_run_is_refused_before_any_step(name, value):
    swarm = make_swarm()
    with pytest.raises((ValueError, TypeError), match=rf"{name}.*{value}"):
        swarm.run(**{"steps": 2, "record": "states", name: value})
    assert swarm.steps_taken == 0


@pytest.mark.parametrize(("n", "d"), [(4 * 10**9, 256), (10**9, 256), (10**13, 2), (2**62, 2)])
def test_a_swarm_beyond_memory_is_refused(n, d):
    with pytest.raises(MemoryError):
        eg.Swarm(CONFIG.replace(d=d), QUADRATIC, n=n)


def test_a_history_beyond_memory_is_refused():
    with pytest.raises(MemoryError):
        make_swarm(10_000, collision="copy", donor_history=10**9)


@pytest.mark.parametrize(("record", "steps"), [("states", 10**7), ("full", 10**6), ("full", 2**62)])
def test_a_trace_beyond_memory_is_refused_with_the_ways_to_shrink_it(record, steps):
    swarm = make_swarm(50_000)
    with pytest.raises(MemoryError) as error:
        swarm.run(steps, record=record)
    assert all(option in str(error.value) for option in ("record", "every", "store"))
    assert swarm.steps_taken == 0


class Faulty:
    """A swarm whose callbacks are sound, except for one call whose result goes through `spoil`."""

    def __init__(self, role=None, call=None, spoil=None, **fields):
        calls = itertools.count()

        def wrap(name, function):
            def wrapped(*arguments):
                result = function(*arguments)
                return spoil(result) if name == role and next(calls) == call else result

            return wrapped

        objective = eg.Objective(wrap("value", ripple), wrap("gradient", ripple_gradient), True)
        force = wrap("extra_force", lambda x, v: -0.1 * v)
        config = CONFIG.replace(low=-9, high=9, **fields)
        state = random_state(12, 2, dead=0)
        self.swarm = eg.Swarm(config, objective, **state, seed=4, extra_force=force)

    def assert_two_steps_kept(self):
        """Assert that the swarm is as it was after step 2, and goes on as a sound one does."""
        fields = {name: getattr(self.swarm.config, name) for name in VARIANTS["history"]}
        sound, swarm = Faulty(**fields).swarm, self.swarm
        sound.run(2)
        assert swarm.steps_taken == 2
        assert (swarm.best.value, swarm.best.step) == (sound.best.value, sound.best.step)
        assert_same(state_of(swarm), state_of(sound))
        for _ in range(3):
            assert_same(fields_of(swarm.step()), fields_of(sound.step()))


in_step_three = pytest.mark.parametrize(
    ("role", "call"),
    [("value", 2), ("gradient", 4), ("gradient", 5), ("extra_force", 4), ("extra_force", 5)],
)


@in_step_three
@pytest.mark.parametrize("variant", ["canonical", "history"])
@pytest.mark.parametrize("kind", [ZeroDivisionError, StopIteration, KeyboardInterrupt, MemoryError])
def test_a_callbacks_exception_arrives_unchanged(role, call, variant, kind):
    raised = kind("from the callback")

    def spoil(_):
        raise raised

    faulty = Faulty(role, call, spoil, **VARIANTS[variant])
    with pytest.raises(kind) as error:
        faulty.swarm.run(5)
    assert error.value is raised
    faulty.assert_two_steps_kept()


@in_step_three
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_non_finite_result_names_the_step_and_the_row(role, call, bad):
    def spoil(result):
        result[7] = bad
        return result

    faulty = Faulty(role, call, spoil)
    with pytest.raises(ValueError, match="step 3") as error:
        faulty.swarm.run(5)
    assert error.match("row 7")
    faulty.assert_two_steps_kept()


@in_step_three
@pytest.mark.parametrize(
    "spoil",
    [lambda r: r[1:], lambda r: r[None], np.sum, lambda r: None, lambda r: r + 1j, lambda r: "1"],
    ids=["short", "nested", "scalar", "none", "complex", "text"],
)
def test_a_result_of_the_wrong_shape_or_type_names_the_callback(role, call, spoil):
    faulty = Faulty(role, call, spoil)
    with pytest.raises((ValueError, TypeError), match=role):
        faulty.swarm.run(5)
    faulty.assert_two_steps_kept()


@pytest.mark.parametrize(
    ("value", "gradient", "name"),
    [(lambda x: x, ripple_gradient, "value"), (ripple, np.sum, "gradient")],
)
def test_a_wrong_shape_for_one_point_names_the_callback(value, gradient, name):
    with pytest.raises((ValueError, TypeError), match=name):
        make_swarm(objective=eg.Objective(value, gradient)).step()


@pytest.mark.parametrize("absorption", ["terminal", "substep"])
def test_a_coordinate_that_overflows_names_the_step_and_the_row(absorption):
    state = {"x": X, "v": with_row(1e308)}
    fields = {"h": 8, "friction": 0, "clone_saturation": 1e300, "absorption": absorption}
    swarm = make_swarm(state=state, objective=eg.objectives.Flat(), **fields)
    with pytest.raises(ValueError, match="step 1") as error:
        swarm.step()
    assert error.match("row 2")
    assert (swarm.steps_taken, swarm.best) == (0, None)
    np.testing.assert_array_equal(swarm.v, state["v"])


def test_the_row_named_does_not_depend_on_the_threads():
    state = random_state(9000, 2, dead=0)
    state["x"][[8000, 2500, 5000]] = 1e200
    for threads in (1, 4):
        with pytest.raises(ValueError, match="row 2500"):
            make_swarm(state=state, threads=threads, **VARIANTS["unbounded"]).step()


@pytest.mark.parametrize("batched", [False, True])
def test_a_callback_may_keep_and_modify_its_argument(batched):
    kept = []

    def rude(function):
        def wrapped(*arguments):
            result = function(*arguments)
            for argument in arguments:
                argument[...] = len(kept)
                kept.append(argument)
            return result

        return wrapped

    def final_state(wrap):
        objective = eg.Objective(wrap(ripple), wrap(ripple_gradient), batched=batched)
        swarm = eg.Swarm(CONFIG, objective, n=8, seed=0, extra_force=wrap(np.subtract))
        swarm.run(3)
        return state_of(swarm) | {"best": swarm.best.x}

    assert_same(final_state(rude), final_state(lambda function: function))
    assert all((argument == k).all() for k, argument in enumerate(kept))


@in_step_three
def test_a_callback_may_read_the_swarm(role, call):
    seen = []

    def look(result):
        swarm = faulty.swarm
        seen.append((swarm.steps_taken, swarm.extinct, swarm.best.step <= 2, state_of(swarm)))
        assert "Swarm" in repr(swarm)
        return result

    faulty = Faulty(role, call, look)
    trace = faulty.swarm.run(4, record="states")
    assert seen[0][:3] == (2, False, True)
    assert_same(seen[0][3], {name: array[2] for name, array in state_of(trace).items()})


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result(timeout=60)


@pytest.mark.parametrize(
    "advance",
    [lambda s: s.step(), lambda s: s.run(1), lambda s: on_another_thread(s.step)],
    ids=["step", "run", "thread"],
)
def test_stepping_a_swarm_that_is_running_is_an_error(advance):
    faulty = Faulty("gradient", 4, lambda _: advance(faulty.swarm))
    with pytest.raises(RuntimeError, match="already"):
        faulty.swarm.run(5)
    faulty.assert_two_steps_kept()

    faulty = Faulty()
    with pytest.raises(RuntimeError, match="already"):
        faulty.swarm.run(5, callback=lambda swarm: swarm.steps_taken == 2 and advance(swarm))
    faulty.assert_two_steps_kept()


def test_a_callback_may_step_another_swarm():
    inner = make_swarm(6000, threads=2)
    faulty = Faulty("value", 1, lambda result: inner.step() and result)
    faulty.swarm.run(2)
    faulty.assert_two_steps_kept()
    assert inner.steps_taken == 1


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "list": np.ndarray.tolist,
    "integers": lambda a: a.astype(np.int32),
    "float32": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_of_states_and_results_gives_the_same_bits(layout):
    def first_step(layout):
        state = random_state(20, 3)
        # Whole numbers with no negative zero are exact in every type.
        state |= {name: layout(state[name].round() + 0.0) for name in ("x", "v")}
        objective = eg.Objective(
            lambda x: layout(ripple(x).round() + 0.0),
            lambda x: layout(ripple_gradient(x).round() + 0.0),
            batched=True,
        )
        return fields_of(make_swarm(d=3, state=state, objective=objective).step())

    assert_same(first_step(layout), first_step(np.asarray))


@pytest.mark.parametrize("alive", [[1, 0, 1], np.uint8([1, 0, 1]), np.bool_([1, 1, 0, 1, 1])[::2]])
def test_marks_come_as_booleans_or_as_zeros_and_ones(alive):
    assert eg.Swarm(CONFIG, QUADRATIC, x=X, alive=alive).alive.tolist() == [True, False, True]


@pytest.mark.parametrize("variant", ["canonical", "local", "history"])
@pytest.mark.parametrize(
    ("offset", "scale"), [(1e9, 1), (-1e15, 1), (0, 1e200), (0, 1e306), (0, 1e-200), (1e300, 0)]
)
def test_offset_and_scaled_rewards(variant, offset, scale):
    def value(x):
        return offset + scale * ripple(x)

    objective = eg.Objective(value, ripple_gradient, batched=True)
    swarm = make_swarm(600, objective=objective, **VARIANTS[variant])
    assert len(check_steps(swarm, value, ripple_gradient, steps=2)) == 2


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_dead_row_at_1e200(variant):
    state = random_state(30, 2)
    state["x"][~state["alive"]] *= 1e200
    swarm = make_swarm(state=state, objective=RIPPLE, **VARIANTS[variant])
    assert len(check_steps(swarm, ripple, ripple_gradient, steps=2)) == 2


@pytest.mark.parametrize("d", [1, 2, 5])
def test_a_dead_row_with_a_velocity_of_1e200(d):
    state = random_state(30, d)
    state["v"][~state["alive"]] *= 1e200
    # At restitution 1/2, a reflection of three rows can cancel 1e200 down to its rounding error.
    swarm = make_swarm(d=d, state=state, restitution=0.3)
    (step,) = check_steps(swarm, lambda x: np.sum(x**2, axis=1) / 2, lambda x: x)
    np.testing.assert_allclose(np.linalg.norm(swarm.v[~state["alive"]], axis=1), 2)
    assert np.abs(step.stages["clone"].v).max() > 1e199


def test_a_tiny_friction_is_as_good_as_none():
    tiny, none = (make_swarm(friction=friction).step() for friction in (1e-12, 0))
    assert_close(fields_of(tiny), fields_of(none), tolerance=1e-12)
