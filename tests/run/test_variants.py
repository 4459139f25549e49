"""What each variant promises beyond agreeing with the oracle."""

import numpy as np
import pytest

import euclidean_gas as eg
from support.oracle import (
    RIPPLE,
    STAGES,
    VARIANTS,
    assert_close,
    check_steps,
    fields_of,
    inside,
    make_swarm,
    random_state,
    ripple,
    ripple_gradient,
)

FLAT = eg.objectives.Flat()


@pytest.mark.parametrize("variant", VARIANTS)
def test_is_canonical(variant):
    # Finite widths and the choice of domain are parameters of the canonical transition.
    expected = variant in ("canonical", "narrow")
    assert make_swarm(**VARIANTS[variant]).is_canonical is expected


@pytest.mark.parametrize("field", ["companion_width", "donor_width", "velocity_radius", "high"])
def test_one_infinite_field_is_not_canonical(field):
    assert not make_swarm(**{field: np.inf}).is_canonical


def test_an_extra_force_is_not_canonical():
    config = eg.GasConfig.euclidean(d=2, h=0.1, viscosity_width=3)
    assert eg.Swarm(config, FLAT, n=3).is_canonical
    assert not eg.Swarm(config, FLAT, n=3, extra_force=np.add).is_canonical


def test_a_separate_potential_is_not_canonical():
    config = eg.GasConfig.euclidean(d=2)
    assert eg.Swarm(config, RIPPLE, n=3, potential=RIPPLE).is_canonical
    assert not eg.Swarm(config, RIPPLE, n=3, potential=FLAT).is_canonical


def test_a_half_bounded_domain_absorbs_at_its_wall_only():
    swarm = make_swarm(500, state={"n": 500}, low=[0, -np.inf], high=np.inf, position_noise=50)
    swarm.step()
    np.testing.assert_array_equal(swarm.alive, swarm.x[:, 0] >= 0)
    assert 100 < swarm.alive.sum() < 400


def test_substep_deaths_freeze_a_row_at_the_stage_that_moved_it_out():
    swarm = make_swarm(800, absorption="substep", h=0.5, jitter=0.5, position_noise=0.5)
    step = swarm.step()
    stages = {STAGES[k] for k in step.death_stage[step.death_stage >= 0]}
    assert stages == {"clone", "A1", "A2", "diffusion"}
    np.testing.assert_array_equal(step.death_stage < 0, swarm.alive)
    for name in stages:
        rows, stage = step.death_stage == STAGES.index(name), step.stages[name]
        assert not inside(swarm.config, stage.x[rows]).any()
        np.testing.assert_array_equal(swarm.x[rows], stage.x[rows])
        np.testing.assert_array_equal(swarm.v[rows], stage.v[rows])
    assert np.linalg.norm(swarm.v[~swarm.alive], axis=1).max() > swarm.config.velocity_cap


@pytest.mark.parametrize(("absorption", "survives"), [("terminal", True), ("substep", False)])
def test_only_substep_absorption_kills_a_row_that_leaves_and_returns(absorption, survives):
    swarm = make_swarm(d=1, state={"x": [[1.99]], "v": [[1.0]]}, absorption=absorption)
    swarm.step(innovations=eg.Innovations(thermostat=[[-20.0]], diffusion=[[0.0]]))
    assert swarm.alive[0] == survives


@pytest.mark.parametrize("batched", [False, True])
def test_under_substep_absorption_forces_never_see_a_dead_row(batched):
    seen = []

    def gradient(x):
        seen.append(np.abs(x).max())
        return ripple_gradient(x)

    def extra_force(x, v):
        assert x.shape == v.shape == (200, 2)
        return gradient(x)

    config = eg.GasConfig.euclidean(d=2, absorption="substep", h=0.5, jitter=1)
    objective = eg.Objective(ripple, gradient, batched=batched)
    swarm = eg.Swarm(config, objective, **random_state(200, 2), seed=0, extra_force=extra_force)
    assert swarm.run(3).summary["output_alive"].max() < 190
    assert max(seen) <= 2


def test_every_row_can_die_before_the_second_kick():
    state = {"x": np.full((4, 2), 1.99), "v": np.full((4, 2), 9.0)}
    swarm = make_swarm(state=state, objective=RIPPLE, absorption="substep", viscosity=1)
    (step,) = check_steps(swarm, ripple, ripple_gradient, steps=2)
    assert (step.death_stage == STAGES.index("A1")).all()


@pytest.mark.parametrize("collision", ["copy", "donor_group"])
def test_without_components_only_recipients_change(collision):
    step = make_swarm(200, collision=collision).step()
    changed = (step.stages["clone"].v != step.stages["input"].v).any(axis=1)
    np.testing.assert_array_equal(changed, step.accepted)
    assert (step.component == -1).all()
    assert len(step.rotations) == (len(step.edges) if collision == "donor_group" else 0)


def test_a_very_wide_locality_tends_to_global_statistics():
    expected = make_swarm(300).step()
    gaps = [
        np.abs(make_swarm(300, locality=width).step().fitness - expected.fitness).max()
        for width in (1e1, 1e2, 1e3)
    ]
    np.testing.assert_allclose(np.divide(gaps[:-1], gaps[1:]), 100, rtol=0.05)
    assert_close(fields_of(make_swarm(300, locality=1e200).step()), fields_of(expected))


@pytest.mark.parametrize("locality", [1e-6, 1e-200])
def test_a_vanishing_locality_compares_a_row_with_itself(locality):
    step = make_swarm(100, locality=locality).step()
    np.testing.assert_allclose([step.reward_score, step.diversity_score], 0, atol=1e-12)


@pytest.mark.parametrize("gap", [1e9, 1e100])
def test_local_statistics_are_accurate_when_clusters_differ_by_a_large_offset(gap):
    x = (
        np.random.default_rng(0).normal(scale=0.01, size=(200, 2))
        + np.repeat([-1, 1], 100)[:, None]
    )

    def scores(gap):
        def value(x):
            return np.where(x[:, 0] < 0, np.round(2**10 * x[:, 1]), gap)

        objective = eg.Objective(value, np.zeros_like, batched=True)
        swarm = make_swarm(state={"x": x}, objective=objective, locality=0.02)
        return swarm.step().reward_score

    np.testing.assert_allclose(scores(gap), scores(0), atol=1e-10)


@pytest.mark.parametrize("fields", [{"locality": 0.7}, {"viscosity": 2}], ids=str)
def test_all_pairs_sums_are_accurate_when_coordinates_share_a_large_offset(fields):
    state = random_state(300, 3)
    state |= {"x": state["x"] + 1e9, "v": state["v"] + 1e7}
    fields = fields | VARIANTS["unsquashed"] | VARIANTS["unbounded"] | {"collision": "copy"}
    swarm = make_swarm(d=3, state=state, objective=FLAT, **fields)
    step = swarm.step()
    # Taking the offsets off again is exact.
    near = {name: getattr(step.stages["input"], name) for name in ("x", "v", "alive")}
    near |= {"x": near["x"] - 1e9, "v": near["v"] - 1e7}
    twin = make_swarm(d=3, state=near, objective=FLAT, **fields)
    expected = twin.step(innovations=step.innovations)
    np.testing.assert_allclose(step.fitness, expected.fitness, atol=1e-11)
    # Jittered positions are rounded to 1e-7.
    np.testing.assert_allclose(step.forces[0], expected.forces[0], atol=1e-6)


@pytest.mark.parametrize("absorption", ["terminal", "substep"])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (90, 3), (1300, 2), (200, 40)])
def test_viscosity_conserves_momentum_and_dissipates_energy(absorption, n, d):
    fields = {"viscosity": 3, "viscosity_width": d, "absorption": absorption}
    step = make_swarm(n, d, objective=FLAT, **fields).step()
    for force, stage in zip(step.forces, ("clone", "A2"), strict=True):
        np.testing.assert_allclose(force.sum(axis=0), 0, atol=1e-13 * n)
        assert np.sum(force * step.stages[stage].v) < 0


@pytest.mark.parametrize("width", [1e-200, 1e200])
def test_extreme_viscosity_widths(width):
    step = make_swarm(objective=FLAT, viscosity=3, viscosity_width=width).step()
    v = step.stages["clone"].v
    np.testing.assert_allclose(step.forces[0], 3 * (v.mean(axis=0) - v) * (width > 1), atol=1e-13)


def test_history_fills_up_to_its_length():
    trace = make_swarm(400, collision="copy", donor_history=3).run(6, record="full")
    assert [step.donor_frame.max() for step in trace] == [0, 1, 2, 3, 3, 3]


def test_a_lone_walker_can_clone_from_its_own_past():
    fields = {"collision": "copy", "donor_history": 2, "objective": RIPPLE}
    steps = check_steps(make_swarm(1, state={"n": 1}, **fields), ripple, ripple_gradient, 200)
    assert {step.donor_frame[0] for step in steps[1:]} == {1, 2}
    assert any(step.accepted[0] for step in steps)


def test_an_extra_force_is_an_acceleration_whatever_the_mass():
    config = eg.GasConfig.euclidean(d=2, mass=4)
    swarm = eg.Swarm(config, FLAT, **random_state(9, 2), seed=0, extra_force=np.subtract)
    step = swarm.step()
    for force, name in zip(step.forces, ("clone", "A2"), strict=True):
        np.testing.assert_array_equal(force, step.stages[name].x - step.stages[name].v)


def test_a_huge_reward_far_away_leaves_local_scores_alone():
    config = eg.GasConfig.euclidean(d=1, locality=0.01)

    def scores(far):
        objective = eg.Objective(lambda x: far if x[0] > 1 else 100 * x[0], np.zeros_like)
        x = [0.0, 0.005, 0.01, 1.5, 1.501]
        return eg.Swarm(config, objective, x=x, seed=1).step().reward_score

    assert scores(1.0)[0] > 0.5
    np.testing.assert_array_equal(scores(1.7e308), scores(1.0))
