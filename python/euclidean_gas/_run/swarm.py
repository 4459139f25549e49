"""A population of walkers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model.callbacks import Callback
from .._model.config import GasConfig
from .._model.objective import GRADIENT_CHOICES, Objective, as_objective
from .._model.state import Best, State
from .._model.step_trace import Innovations, StepTrace
from .._model.trace import Level, Trace
from .._util.arrays import Floats, Marks, integer, marks, real_array, seed_or_random, shaped
from .._util.progress import Show
from .loop import MemoryRecorder, Plan, check_callback, checked_metadata, drive


class Swarm:
    """A population of walkers. A step that fails leaves it exactly as it was.

    Parameters
    ----------
    config
        The parameters of the gas.
    objective
        The function to minimize, which gives the reward.
    n
        The number of walkers, placed uniformly on the middle half of the box. Give `n` or `x`.
    x, v : (N, d)
        Positions and velocities. The velocities are zero by default.
    alive : (N,)
        The marks, all true by default. A row outside the box must be marked dead.
    seed
        An integer of up to 128 bits. By default one is drawn, and kept in `seed`.
    potential
        The function whose gradient gives the force. It is the objective by default.
    extra_force
        An acceleration ``f(x, v)`` on (N, d) arrays, which both kicks add.
    threads
        The most threads to use. The default is one a core. Results do not depend on it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=1000, seed=7)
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
        x: ArrayLike | None = None,
        v: ArrayLike | None = None,
        alive: ArrayLike | None = None,
        seed: int | None = None,
        potential: Objective | None = None,
        extra_force: Callable[[Floats, Floats], ArrayLike] | None = None,
        threads: int | None = None,
    ) -> None:
        if not isinstance(config, GasConfig):
            raise TypeError(f"config must be an eg.GasConfig, got {config!r}")
        if (n is None) == (x is None):
            raise TypeError("give either n, the number of walkers, or their positions x")
        objective = as_objective("objective", objective)
        self._settings: dict[str, Any] = {
            "config": config,
            "objective": objective,
            "potential": objective if potential is None else as_objective("potential", potential),
            "extra_force": extra_force,
            "seed": seed_or_random(seed),
            "threads": None if threads is None else integer("threads", threads, 1),
        }
        if n is not None:
            self._start(integer("n", n, 1))
            if v is None and alive is None:
                return
            x = self.x
        self._start(_first_snapshot(config.d, x, v, alive))

    def _start(self, start: int | dict[str, Any]) -> None:
        """Makes the engine, from a number of walkers or from a snapshot."""
        if not self.potential.has_gradient:
            raise ValueError(f"the force needs a gradient: {GRADIENT_CHOICES}")
        force = self.extra_force
        # The engine refers to the callback weakly.
        self._force = (
            None if force is None else Callback("extra_force", force, vector=True, batched=True)
        )
        potential = self.potential._function_for(self.config)
        objective = potential if self.objective == self.potential else self.objective._function
        functions = objective, potential, self._force
        threads = self._settings["threads"]
        self._engine = _core.Swarm(self.config.to_dict(), *functions, start, self.seed, threads)
        self._lock = Lock()

    @property
    def config(self) -> GasConfig:
        """The parameters."""
        config: GasConfig = self._settings["config"]
        return config

    @property
    def objective(self) -> Objective:
        """The source of the reward."""
        objective: Objective = self._settings["objective"]
        return objective

    @property
    def potential(self) -> Objective:
        """The source of the force."""
        potential: Objective = self._settings["potential"]
        return potential

    @property
    def extra_force(self) -> Callable[[Floats, Floats], ArrayLike] | None:
        """The further acceleration, if there is one."""
        force: Callable[[Floats, Floats], ArrayLike] | None = self._settings["extra_force"]
        return force

    @property
    def seed(self) -> int:
        """The seed of all draws."""
        seed: int = self._settings["seed"]
        return seed

    @property
    def state(self) -> State:
        """The walkers now. Its arrays are read-only, and later steps do not change them."""
        return State(**self._engine.state())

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
        return len(self.alive)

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
        best = self._engine.snapshot()["best"]
        return None if best is None else Best(*best)

    @property
    def is_canonical(self) -> bool:
        """Whether the transition is canonical: no variant, separate potential or extra force."""
        return self._engine.is_canonical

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
        given = None if innovations is None else innovations._arrays(self.n, d)
        with self._stepping():
            return StepTrace._from_engine(self._engine.step(given, False), d)

    def run(
        self,
        steps: int,
        *,
        record: Level = "summary",
        every: int = 1,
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
            States are kept for the start, every `every`-th step and the last.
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
        check_callback(callback)
        notes = checked_metadata(metadata)
        with self._stepping():
            plan = Plan.checked(self.steps_taken, steps, record, every)
            self.partial_trace = None
            if store is None:
                return drive(self, plan, MemoryRecorder(self, plan, notes), progress, callback)
            from ..storage._recorder import StoreRecorder

            with closing(StoreRecorder.create(self, plan, notes, store, overwrite)) as recorder:
                recorder.begin()
                return drive(self, plan, recorder, progress, callback)

    def _stepping(self) -> Lock:
        """The lock itself: Ctrl-C could leave a context manager written in Python half entered."""
        if self._lock.locked():
            raise RuntimeError(
                "the swarm is already stepping: a callback or another thread may read it, "
                "but not step it"
            )
        return self._lock

    def __getstate__(self) -> dict[str, Any]:
        return self._settings | {"snapshot": self._engine.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings = {name: value for name, value in state.items() if name != "snapshot"}
        self._start(state["snapshot"])

    def __repr__(self) -> str:
        return (
            f"<Swarm of {self.n} walkers in d={self.config.d} on {self.objective!r}: "
            f"{self.alive.sum()} alive after {self.steps_taken} steps, seed={self.seed}>"
        )


def _first_snapshot(d: int, x: Any, v: Any, alive: Any) -> dict[str, Any]:
    x = real_array("x", x)
    if not (x.ndim == 2 and x.shape[1] == d) and not (x.ndim == d == 1):
        raise ValueError(f"x must have shape (N, {d}), got {x.shape}")
    n = len(x)
    return {
        "x": x,
        "v": np.zeros((n, d)) if v is None else shaped("v", v, (n, d)),
        "alive": np.ones(n, np.bool_) if alive is None else marks("alive", alive, n),
        "steps_taken": 0,
        "best": None,
        "history": [],
    }
