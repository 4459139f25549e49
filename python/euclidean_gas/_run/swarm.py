"""A population of walkers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model import upward
from .._model.callbacks import require_callable
from .._model.config import GasConfig, checked_config
from .._model.functions import ROLES, Fitness, Force, Functions, Valid
from .._model.objective import Objective
from .._model.state import Best, Snapshot, State, best_of, state_of
from .._model.step_trace import Innovations, StepTrace
from .._model.trace import Level, Trace
from .._util.arrays import Floats, Marks, integer, seed_or_random
from .._util.pickling import pickled_as
from .._util.progress import Show
from .loop import Run
from .plan import Observable, Plan, checked_metadata
from .recorders import MemoryRecorder, Recorder
from .start import Law, Start, positions

#: What becomes of alive walkers outside the domain: they are refused, die, or stay as they were.
_Placement: TypeAlias = Literal["at", "confined", "paused"]
_Result = TypeVar("_Result")


class _Unchanged:
    def __repr__(self) -> str:
        return "<unchanged>"


#: The default of the arguments of `Swarm.replace`, for which None has a meaning of its own.
_UNCHANGED: Any = _Unchanged()


@pickled_as("Swarm")
class Swarm:
    """A population of walkers. A step that fails leaves it exactly as it was.

    Parameters
    ----------
    config
        The parameters of the gas.
    objective
        The function to minimize, which gives the reward.
    n
        The number of walkers, placed uniformly on the middle half of the box, within the region.
        Give `n` or `x`.
    x, v : (N, d)
        Positions and velocities. The velocities are zero by default. With `n`, either may be a
        function ``law(rng, n)`` that draws them, from ``numpy.random.default_rng(seed)``.
    alive : (N,)
        The marks, all true by default. A row outside the box or the region must be marked dead,
        unless a law drew it: then it begins dead.
    seed
        An integer of up to 128 bits. By default one is drawn, and kept in `seed`.
    potential
        The function whose gradient gives the force. It is the objective by default.
    extra_force
        An acceleration ``f(x, v)`` on (N, d) arrays, which both kicks add.
    valid
        The part of the box in which walkers live: one of `eg.regions`, or a function from an
        (N, d) array to N booleans.
    fitness
        A function from the (N,) arrays ``reward_score`` and ``diversity_score`` to N positive
        numbers, in place of the product of the two channels.
    threads
        The most threads to use. The default is one a core. Results do not depend on it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=1000, seed=7)
    >>> trace = swarm.run(200)
    >>> swarm.steps_taken, swarm.best.value < 1e-4
    (200, True)
    """

    #: What the last run had recorded, if an exception or Ctrl-C ended it.
    partial_trace: Trace | None = None

    def __init__(
        self,
        config: GasConfig,
        objective: Objective,
        *,
        n: int | None = None,
        x: ArrayLike | Law | None = None,
        v: ArrayLike | Law | None = None,
        alive: ArrayLike | Law | None = None,
        seed: int | None = None,
        potential: Objective | None = None,
        extra_force: Force | None = None,
        valid: Valid | None = None,
        fitness: Fitness | None = None,
        threads: int | None = None,
    ) -> None:
        config, start = checked_config(config), Start(n, x, v, alive)
        functions = Functions(objective, potential, extra_force, valid, fitness)
        functions.require_periods(config)
        self._configure(config, functions, seed, threads)
        if start.n is not None and start.is_uniform:
            self._place(start.n)
        else:
            state = start.state(config.d, self._seed, self._uniform_positions)
            self._place(Snapshot(state), "confined" if start.is_confined else "at")

    @classmethod
    def from_snapshot(
        cls,
        config: GasConfig,
        objective: Objective,
        snapshot: Snapshot,
        *,
        seed: int,
        potential: Objective | None = None,
        extra_force: Force | None = None,
        valid: Valid | None = None,
        fitness: Fitness | None = None,
        threads: int | None = None,
    ) -> Self:
        """A swarm that goes on from a `snapshot`. The other arguments are those of `Swarm`."""
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"snapshot must be an eg.Snapshot, got {snapshot!r}")
        swarm, config = cls.__new__(cls), checked_config(config)
        functions = Functions(objective, potential, extra_force, valid, fitness)
        swarm._configure(config, functions, seed, threads)
        state = Start(None, **vars(snapshot.state)).state(config.d, 0, swarm._uniform_positions)
        steps_taken = integer("steps_taken", snapshot.steps_taken, 0)
        swarm._place(replace(snapshot, state=state, steps_taken=steps_taken))
        return swarm

    def replace(
        self,
        *,
        config: GasConfig = _UNCHANGED,
        objective: Objective = _UNCHANGED,
        n: int = _UNCHANGED,
        x: ArrayLike | Law = _UNCHANGED,
        v: ArrayLike | Law | None = _UNCHANGED,
        alive: ArrayLike | Law | None = _UNCHANGED,
        seed: int | None = _UNCHANGED,
        potential: Objective | None = _UNCHANGED,
        extra_force: Force | None = _UNCHANGED,
        valid: Valid | None = _UNCHANGED,
        fitness: Fitness | None = _UNCHANGED,
        threads: int | None = _UNCHANGED,
    ) -> Self:
        """A swarm that goes on from this one, with some arguments of `Swarm` changed.

        It keeps the step count, the random streams and the donor history, and this swarm stays as
        it is. Walkers outside a new box or region die, and that all do is an error. With another
        objective it forgets the best point. With `n`, or an `x` of another shape, the walkers are
        new ones: at rest, alive and without a history.

        Examples
        --------
        >>> import euclidean_gas as eg
        >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=100, seed=7)
        >>> _ = swarm.run(50)
        >>> swarm.replace(config=swarm.config.replace(jitter=0.01)).step().step
        51
        """
        roles = _given(objective=objective, potential=potential, extra_force=extra_force)
        roles |= _given(valid=valid, fitness=fitness)
        functions = replace(self._functions, **roles) if roles else self._functions
        own_config, now = self._present()
        config = own_config if config is _UNCHANGED else checked_config(config)
        seed = self.seed if seed is _UNCHANGED else seed
        threads = self.threads if threads is _UNCHANGED else threads
        swarm = type(self).__new__(type(self))
        swarm._configure(config, functions, seed, threads)

        walkers = _given(n=n, x=x, v=v, alive=alive)
        state, history = now.state, now.history[: config.donor_history]
        if _are_new(walkers, state, config.d):
            start = Start(**{"n": None} | walkers)
            state, history = start.state(config.d, swarm.seed, swarm._uniform_positions), ()
        elif walkers:
            start = Start(self.n if callable(x) else None, **vars(state) | walkers)
            state = start.state(config.d, swarm.seed, swarm._uniform_positions)
        if state.x.shape[1] != config.d:
            raise ValueError(f"config has d = {config.d}, so give n or x for walkers of that kind")

        same_values = functions.objective == self.objective and config.d == own_config.d
        snapshot = Snapshot(state, now.steps_taken, now.best if same_values else None, history)
        # Walkers that the caller places or marks are taken as they are. Others die if outside.
        is_placed = "x" in walkers or "alive" in walkers
        swarm._place(snapshot, "at" if is_placed and not callable(x) else "confined")
        if swarm.extinct and state.alive.any() and not is_placed:
            lost = state.alive.sum()
            raise ValueError(f"all {lost} alive walkers are outside the box or the valid region")
        return swarm

    def _configure(
        self, config: GasConfig, functions: Functions, seed: int | None, threads: int | None
    ) -> None:
        #: The parameters, and the plan of any run that is under way. They change as one.
        self._config_and_plan: tuple[GasConfig, Plan | None] = config, None
        self._functions = functions
        self._seed = seed_or_random(seed)
        self._threads = None if threads is None else integer("threads", threads, 1)
        self._is_stepping = False

    def _place(self, start: int | Snapshot, placement: _Placement = "at") -> None:
        """Makes the engine, from a number of walkers or from a snapshot."""
        config, _ = self._config_and_plan
        walkers = start.for_engine() if isinstance(start, Snapshot) else start
        self._engine = _core.Swarm(
            config.engine, self._functions.engine(), walkers, placement, self._seed, self._threads
        )

    def _present(self) -> tuple[GasConfig, Snapshot]:
        """The parameters and the walkers of one step, even while another thread takes more."""
        while True:
            before, now = self._config_and_plan, self.snapshot
            if before is self._config_and_plan:
                break
        config, plan = before
        if plan is not None:
            config = plan.config_at(config, now.steps_taken)
        return config, now

    def _uniform_positions(self, n: int) -> Floats:
        self._place(n)
        return self.x

    @property
    def config(self) -> GasConfig:
        """The parameters. After a schedule they are those of its last step."""
        config, plan = self._config_and_plan
        if plan is not None and plan.schedule:
            config, _ = self._present()
        return config

    @property
    def objective(self) -> Objective:
        """The source of the reward."""
        return self._functions.objective

    @property
    def potential(self) -> Objective:
        """The source of the force."""
        return self._functions.potential or self.objective

    @property
    def extra_force(self) -> Force | None:
        """The further acceleration, if there is one."""
        return self._functions.extra_force

    @property
    def valid(self) -> Valid | None:
        """The valid region, if there is one besides the box."""
        return self._functions.valid

    @property
    def fitness(self) -> Fitness | None:
        """The function that takes the place of the usual fitness, if there is one."""
        return self._functions.fitness

    @property
    def seed(self) -> int:
        """The seed of all draws."""
        return self._seed

    @property
    def threads(self) -> int | None:
        """The most threads to use, if they were limited."""
        return self._threads

    @property
    def snapshot(self) -> Snapshot:
        """The walkers, the step count, the best point and the history, without a copy."""
        return Snapshot.from_engine(self._engine.snapshot())

    @property
    def state(self) -> State:
        """The walkers now. Its arrays are read-only, and later steps do not change them."""
        return state_of(self._engine.state())

    @property
    def x(self) -> Floats:
        """(N, d) The positions."""
        return self.state.x

    @property
    def v(self) -> Floats:
        """(N, d) The velocities."""
        return self.state.v

    @property
    def alive(self) -> Marks:
        """(N,) Which rows are alive."""
        return self.state.alive

    @property
    def n(self) -> int:
        """The number of rows, alive or dead."""
        return self._engine.n

    @property
    def steps_taken(self) -> int:
        """The number of whole steps so far."""
        return self._engine.steps_taken

    @property
    def extinct(self) -> bool:
        """Whether no row is alive. An extinct swarm takes no more steps."""
        return self._engine.extinct

    @property
    def best(self) -> Best | None:
        """The best point measured so far. Steps measure their input, so at first there is none."""
        return best_of(self._engine.snapshot().best)

    @property
    def is_canonical(self) -> bool:
        """Whether the transition is canonical: no variant, potential, extra force or fitness."""
        return self._engine.is_canonical(self.config.engine)

    def step(self, innovations: Innovations | None = None) -> StepTrace:
        """Takes one step, and returns all that it drew and computed.

        Parameters
        ----------
        innovations
            Draws to use in place of the seed's, such as those of a recorded step.
        """
        if not (innovations is None or isinstance(innovations, Innovations)):
            raise TypeError(f"innovations must be an eg.Innovations, got {innovations!r}")
        d = self.config.d
        given = None if innovations is None else innovations.for_engine(self.n, d)
        return StepTrace.from_engine(self._exclusively(partial(self._engine.step, given)), d)

    def run(
        self,
        steps: int,
        *,
        record: Level = "summary",
        every: int = 1,
        schedule: Mapping[str, ArrayLike] | None = None,
        observe: Mapping[str, Observable] | None = None,
        store: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        metadata: Mapping[str, Any] | None = None,
        progress: Show = None,
        callback: Callable[[Swarm], object] | None = None,
    ) -> Trace:
        """Takes `steps` steps, or fewer if the swarm dies out.

        Ctrl-C or an exception leaves the swarm at its last whole step, and what was recorded
        until then in `partial_trace`.

        Parameters
        ----------
        record
            ``"summary"`` keeps a few numbers a step, ``"states"`` also the walkers, and
            ``"full"`` also the `StepTrace` of each step whose state is kept.
        every
            States and observables are kept for the start, every `every`-th step and the last.
        schedule
            For some fields of the configuration, an array with the value for each step. The run
            equals a loop of `replace` and `step`, and the swarm keeps the last values.
        observe
            By name, functions of a `State` or any of `eg.observables`. Their results go to
            `Trace.observed`.
        store
            A directory to write the run to as it goes, in place of memory. `eg.load` opens it,
            and `eg.resume` finishes it if the process dies.
        overwrite
            Whether to replace a run that is already in `store`.
        metadata
            Notes of your own for `Trace.metadata`: anything that JSON can hold.
        progress
            Whether to show a bar. By default a long run in a terminal or a notebook does.
            A function takes the bar's place, and is told the steps done.
        callback
            Called with the swarm after each step. Returning True stops the run.
        """
        if callback is not None:
            require_callable("callback", callback)

        def take_steps() -> Trace:
            config = self.config
            plan = Plan.checked(self.steps_taken, steps, record, every, schedule, observe)
            plan.require_valid(config)
            run = Trace(
                config=config,
                seed=self._seed,
                version=_core.__version__,
                status="interrupted",
                record=plan.record,
                every=plan.every,
                n=self.n,
                planned=range(plan.first, plan.last),
                best=None,
                functions=self._functions.describe(),
                metadata=checked_metadata(metadata),
            )
            if store is None:
                is_mortal = plan.is_mortal(config, self.valid) or self.extinct
                recorder = MemoryRecorder(run, plan, mortal=is_mortal)
                return self._follow(plan, recorder, progress, callback)
            with upward.storage().new_run_store(store, overwrite) as opened:
                recorder = upward.resuming().new_recorder(opened, run, plan, self._functions)
                return self._follow(plan, recorder, progress, callback)

        return self._exclusively(take_steps)

    def _follow(
        self,
        plan: Plan,
        recorder: Recorder,
        progress: Show,
        callback: Callable[[Swarm], object] | None,
        last_step: StepTrace | None = None,
    ) -> Trace:
        config, engine = self.config, self._engine
        run = Run(engine, config.d, plan, recorder, last_step)
        stops = None if callback is None else partial(_stops, callback, self)
        self.partial_trace = None
        try:
            self._config_and_plan = config, plan
            engine.prepare(
                plan.engine_schedule, recorder.wants_evidence, recorder.has_present_state
            )
            return run.to_end(progress, stops)
        except BaseException:
            self.partial_trace = run.abandon()
            raise
        finally:
            engine.prepare(None, False, False)
            self._config_and_plan = plan.config_at(config, engine.steps_taken), None

    def _exclusively(self, work: Callable[[], _Result]) -> _Result:
        """Does some work that steps the swarm, unless other such work is under way."""
        # Ctrl-C and other threads cut in only at calls and loops, so none may stand around the
        # flag. Entering a lock is a call, and on Python 3.14 Ctrl-C could leave it held.
        if self._is_stepping:
            raise RuntimeError(
                "the swarm is already stepping: a callback or another thread may read it, "
                "but not step it"
            )
        try:
            self._is_stepping = True
            return work()
        finally:
            self._is_stepping = False

    def __getstate__(self) -> dict[str, Any]:
        config, now = self._present()
        settings = {"config": config, "seed": self._seed, "threads": self._threads}
        return settings | self._functions.by_role() | {"snapshot": now}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not isinstance(state["snapshot"], Snapshot):
            state = upward.old_pickles().swarm_state(state)
        functions = Functions(*(state[role] for role in ROLES))
        self._configure(state["config"], functions, state["seed"], state["threads"])
        self._place(state["snapshot"], "paused")

    def __repr__(self) -> str:
        return (
            f"<Swarm of {self.n} walkers in d={self.config.d} on {self.objective!r}: "
            f"{self.alive.sum()} alive after {self.steps_taken} steps, seed={self.seed}>"
        )


def engine_of(swarm: Swarm) -> _core.Swarm:
    """The engine's form of a swarm. It works only as long as the swarm lives."""
    return swarm._engine


def go_on(
    swarm: Swarm,
    plan: Plan,
    recorder: Recorder,
    progress: Show,
    callback: Callable[[Swarm], object] | None,
    last_step: StepTrace | None = None,
) -> Trace:
    """Takes a new swarm to the end of a run that was begun elsewhere.

    If the recorder lacks the present state, its `Step` observables are taken of `last_step`.
    """
    return swarm._exclusively(partial(swarm._follow, plan, recorder, progress, callback, last_step))


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not _UNCHANGED}


def _are_new(walkers: Mapping[str, Any], state: State, d: int) -> bool:
    """Whether these arguments of `Swarm.replace` describe other walkers than those of `state`."""
    if "n" in walkers:
        return True
    has_positions = "x" in walkers and not callable(walkers["x"])
    return has_positions and positions(walkers["x"], d).shape != state.x.shape


def _stops(callback: Callable[[Swarm], object], swarm: Swarm) -> bool:
    """Only True stops a run, not whatever else a callback happens to return."""
    answer = callback(swarm)
    return answer is True or answer is np.True_
