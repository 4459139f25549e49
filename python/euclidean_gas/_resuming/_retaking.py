"""Takes a run's stored steps again, and compares with what they had computed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._model.config import GasConfig
from .._model.functions import Functions, is_built_in
from .._model.state import Snapshot
from .._model.step_trace import StepTrace
from .._run.batch import Batch, Evidence
from .._run.plan import Observable, Plan
from .._run.recorders import MemoryRecorder
from .._run.swarm import Swarm, go_on
from .._util.arrays import Floats
from ..objectives import Flat
from ..observables import Step
from ..storage import Comparison, Reader, StoredStep, digest
from ._sameness import Difference


class _Sample(NamedTuple):
    """A state of the run, and the step that led to it if that is at hand."""

    now: Snapshot
    step: StepTrace | None = None


class _EvidenceRecorder(MemoryRecorder):
    """Keeps the evidence of a step too."""

    wants_evidence = True
    evidence: Evidence | None = None

    def add(self, batch: Batch) -> None:
        super().add(batch)
        self.evidence = batch.evidence or self.evidence


class Retake:
    """The differences that some functions make to the steps and states that a store has kept."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._run = reader, reader.trace
        self._plan = Plan.of(self._run)
        #: By their step numbers.
        self._samples: dict[int, _Sample] = {}

    def of_values(self, functions: Functions) -> Iterator[Difference]:
        """Only the objective's values count."""
        return self._of_steps(Functions(functions.objective, Flat()), values_only=True)

    def of_all(
        self, functions: Functions, observe: Mapping[str, Observable]
    ) -> Iterator[Difference]:
        yield from self._of_steps(functions, values_only=False)
        yield from self.of_observables(observe)

    def of_observables(self, observe: Mapping[str, Observable]) -> Iterator[Difference]:
        if not observe:
            return
        run, reader = self._run, self._reader
        states = [*(step.evidence.before for step in reader.stored_steps), *reader.sampled_states()]
        samples = {now.steps_taken: _Sample(now) for now in states} | self._samples
        for row in np.flatnonzero(np.isin(run.steps, list(samples))):
            step = int(run.steps[row])
            stored = {name: run.recorded.observed[name][row] for name in observe}
            # It is NaN where it failed, or where it has no value.
            known = {name: f for name, f in observe.items() if not np.isnan(stored[name]).all()}
            if not (known and samples[step].now.state.alive.any()):
                continue
            for name, (now,) in self._observed(samples[step], known).items():
                is_missing = samples[step].step is None and isinstance(known[name], Step)
                if not (is_missing or np.array_equal(stored[name], now, equal_nan=True)):
                    proof = f"at step {step} it was {brief(stored[name])}, and is {brief(now)}"
                    yield Difference(f"observable {name!r}", proof)

    def last_step(self, functions: Functions) -> StepTrace | None:
        """The step that led to the checkpoint, taken again unless that has been done."""
        taken = self._reader.snapshot.steps_taken
        for stored in self._reader.stored_steps:
            if stored.evidence.before.steps_taken + 1 == taken and taken not in self._samples:
                self._take(stored.evidence.before, functions)
        return self._samples[taken].step if taken in self._samples else None

    def _of_steps(self, functions: Functions, *, values_only: bool) -> Iterator[Difference]:
        steps = self._reader.stored_steps
        for step in steps:
            yield from self._of_step(step, functions, values_only)
        if not (steps or is_built_in(functions.objective)):
            yield from self._at_best(functions)
        for comparison in self._reader.probes(functions, values_only):
            yield from _first_change(comparison)

    def _of_step(
        self, stored: StoredStep, functions: Functions, values_only: bool
    ) -> Iterator[Difference]:
        was, x = stored.evidence, stored.evidence.before.state.x
        try:
            self._swarm(was.before, functions)
        except ValueError as error:
            yield Difference("valid", f"it leaves out walkers that were inside ({error})")
            return
        sample, now = self._take(was.before, functions)
        # A step in which a moving wall takes the last walkers measures nothing.
        if now is not None and len(now.reward):
            yield from _first_change(Comparison("objective", "reward", x, was.reward, now.reward))
            if functions.fitness is not None:
                fitness = Comparison("fitness", "value", x, was.fitness, now.fitness)
                yield from _first_change(fitness)
        if values_only:
            self._samples.clear()
        elif digest(sample.now.state) != stored.after:
            movers = ["objective" if functions.potential is None else "potential"]
            movers += [role for role in ("extra_force", "valid") if functions.by_role()[role]]
            step = sample.now.steps_taken
            proof = f"step {step} now ends on other walkers, so the force or the region differs"
            yield Difference(" or the ".join(movers), proof)

    def _swarm(self, now: Snapshot, functions: Functions) -> Swarm:
        config = self._plan.config_at(self._run.config, now.steps_taken)
        return Swarm.from_snapshot(config, snapshot=now, seed=self._run.seed, **functions.by_role())

    def _take(self, before: Snapshot, functions: Functions) -> tuple[_Sample, Evidence | None]:
        """One step, through the driver and under the schedule, as the run took it."""
        run, taken = self._run, before.steps_taken
        own = slice(taken - self._plan.first, taken - self._plan.first + 1)
        schedule = {name: values[own] for name, values in self._plan.schedule.items()}
        plan = Plan(taken, taken + 1, "full" if run.recorded.observed else "summary", 1, schedule)
        recorder = _EvidenceRecorder(
            replace(run, planned=range(taken, taken + 1)), plan, mortal=False
        )
        swarm = self._swarm(before, functions)
        steps = go_on(swarm, plan, recorder, False, None).recorded.step_traces
        sample = self._samples[taken + 1] = _Sample(swarm.snapshot, steps.get(0))
        return sample, recorder.evidence

    def _at_best(self, functions: Functions) -> Iterator[Difference]:
        """A saved trace, or a run of format 1, has no step to take again."""
        if (best := self._run.best) is None:
            return
        objective = functions.objective
        # As in a step, a batched function gets N rows, so that a JIT compiler does not retrace.
        count = self._run.n if objective.given and objective.given.batched else 1
        x = np.tile(best.x, (count, 1))
        values = objective(x)
        # A batched function's rounding may depend on the row.
        if not np.isclose(values[0], best.value, rtol=1e-5, atol=1e-12):
            was = np.array([best.value])
            yield from _first_change(Comparison("objective", "value", x, was, values))

    def _observed(self, sample: _Sample, observe: Mapping[str, Observable]) -> dict[str, Floats]:
        """The driver takes them, in a run of no steps."""
        state = sample.now.state
        config = GasConfig(state.x.shape[1], low=-np.inf, high=np.inf)
        swarm = Swarm(config, Flat(), x=state.x, v=state.v, alive=state.alive)
        plan = Plan(0, 0, "summary", 1, observe=observe)
        recorder = MemoryRecorder(replace(self._run, planned=range(0)), plan, mortal=False)
        return go_on(swarm, plan, recorder, False, None, sample.step).observed


def _first_change(comparison: Comparison) -> Iterator[Difference]:
    role, what, x, was, now = comparison
    was = np.asarray(was)
    now = now[: len(was)]
    same = (was == now) | (np.isnan(was) & np.isnan(now))
    for row in np.argwhere(~same)[:1, 0]:
        change = f"its {what} was {brief(was[row])}, and is {brief(now[row])}"
        yield Difference(role, f"at x = {brief(x[row])} {change}")


def brief(values: ArrayLike) -> str:
    return np.array2string(
        np.asarray(values),
        10**6,
        threshold=4,
        edgeitems=2,
        formatter={"float_kind": float.__repr__},
    )
