"""All that one step drew and computed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._util.arrays import Floats, Ints, Marks, indices, read_only, real_array, shaped
from .._util.pickling import pickled_as
from .schema import WALKERS
from .state import State

_T = TypeVar("_T")


class Rotations(Sequence[Floats]):
    """A step's (d, d) matrices, each built when it is asked for.

    ``np.asarray(rotations)`` builds them all, as an array of shape (C, d, d).
    """

    def __init__(self, trace: _core.StepTrace, d: int) -> None:
        self._trace = trace
        self.shape = (trace.rotation_count, d, d)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            first, *rest = index if isinstance(index, tuple) else (index,)
            chosen = np.arange(len(self))[first]
            matrices = np.array([self[c] for c in chosen.flat])
            matrices = matrices.reshape(chosen.shape + self.shape[1:])
            all_chosen = [slice(None)] * chosen.ndim
            return matrices[(*all_chosen, *rest)]
        if not -len(self) <= index < len(self):
            raise IndexError(f"rotation {index} is out of range: the step has {len(self)}")
        start = int(index) % len(self)
        return self._trace.rotations(start, start + 1)[0]

    def __iter__(self) -> Iterator[Floats]:
        return (self[c] for c in range(len(self)))

    def between(self, start: int, stop: int) -> Floats:
        """The matrices from `start` up to `stop`, as one array."""
        return self._trace.rotations(start, stop)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._trace.rotations(0, len(self)), dtype)

    def __reduce__(self) -> tuple[object, ...]:
        # What is stored must not need the generator in order to be read.
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"<{len(self)} rotations of shape {self.shape[1:]}>"


class RecordedJitter(np.ndarray[Any, np.dtype[np.float64]]):
    """An array of ζ in which a row of zeros was never drawn. In any other array, 0 means 0."""

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return array[()] if scalar else np.asarray(array)


@pickled_as("Innovations")
@dataclass(frozen=True, eq=False, kw_only=True)
class Innovations:
    """The draws of a step. Pass them to `Swarm.step` to replay it.

    Those of a `StepTrace` are complete. In your own, what you leave out is drawn from the seed.

    Attributes
    ----------
    companion, donor, donor_frame : (N,) integers
        As in `StepTrace`.
    gate : (N,)
        The uniforms, in [0, 1), that are held against the probabilities of cloning.
    jitter, thermostat, diffusion : (N, d)
        The unscaled normals ζ, ξ_v and ξ_x. A recorded ζ is 0 for a row that did not clone.
        If such a row clones in the replay, its ζ is drawn from the seed.
    rotations : (C, d, d)
        As in `StepTrace`.
    """

    companion: Any = None
    donor: Any = None
    donor_frame: Any = None
    gate: Any = None
    jitter: Any = None
    rotations: Any = None
    thermostat: Any = None
    diffusion: Any = None

    def for_engine(self, n: int, d: int) -> dict[str, NDArray[Any]]:
        """The given draws as the engine takes them. It checks their values."""

        def convert(name: str, value: ArrayLike) -> NDArray[Any]:
            if name in ("companion", "donor", "donor_frame"):
                return indices(name, value, n)
            if name != "rotations":
                return shaped(name, value, (n,) if name == "gate" else (n, d))
            matrices = real_array(name, value)
            if matrices.size and matrices.shape[1:] != (d, d):
                raise ValueError(f"rotations must have shape (C, {d}, {d}), got {matrices.shape}")
            return matrices

        arrays = {name: convert(name, value) for name, value in self._given().items()}
        if isinstance(self.jitter, RecordedJitter):
            arrays["jitter_drawn"] = np.asarray(arrays["jitter"].any(axis=1))
        return arrays

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self.jitter, RecordedJitter):
            return vars(self)
        return vars(self) | {"jitter": np.asarray(self.jitter), "is_recorded": True}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("is_recorded", False):
            vars(self)["jitter"] = self.jitter.view(RecordedJitter)

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __repr__(self) -> str:
        return f"<Innovations: {', '.join(self._given()) or 'none given'}>"


class _Field(Generic[_T]):
    """An attribute of a StepTrace that is fetched under its own name."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, trace: None, owner: type) -> Self: ...
    @overload
    def __get__(self, trace: StepTrace, owner: type) -> _T: ...
    def __get__(self, trace: StepTrace | None, owner: type) -> Any:
        return self if trace is None else trace.field(self._name)

    def __set__(self, trace: StepTrace, value: object) -> None:
        raise AttributeError(f"{self._name} is read-only")


@pickled_as("StepTrace")
class StepTrace:
    """All that one step drew and computed. Its arrays are read-only.

    Examples
    --------
    >>> import numpy as np
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=100, seed=7)
    >>> step = swarm.step()
    >>> before, after = step.stages["input"].v, step.stages["clone"].v
    >>> np.allclose(before.sum(axis=0), after.sum(axis=0))
    True
    """

    companion = _Field[Ints]("(N,) Each row's companion: -1 if it is dead, itself if alone.")
    donor = _Field[Ints]("(N,) Each row's donor, as a row of the frame `donor_frame`.")
    donor_frame = _Field[Ints]("(N,) How many steps old each donor's frame is.")
    reward = _Field[Floats]("(N,) -U - velocity_penalty·|v|², or 0 for a dead row.")
    separation = _Field[Floats]("(N,) The regularized distance to the companion.")
    reward_score = _Field[Floats]("(N,) The standardized reward.")
    diversity_score = _Field[Floats]("(N,) The standardized separation.")
    fitness = _Field[Floats]("(N,) The sampled fitness, or 0 for a dead row.")
    accept_probability = _Field[Floats]("(N,) The chance of cloning from the donor that was drawn.")
    accepted = _Field[Marks]("(N,) Whether each row cloned.")
    component = _Field[Ints]("(N,) Each row's index into `rotations`, or -1.")
    rotations = _Field[Rotations | Floats]("(C, d, d) One matrix a component, or one an edge.")
    forces = _Field[Floats]("(2, N, d) The accelerations of the two kicks.")
    death_stage = _Field[NDArray[np.int8]]("(N,) The index in `eg.STAGES` of a row's death, or -1.")

    def __init__(self, step: int, source: Callable[[str], Any]) -> None:
        """`source` gives each of `FIELDS` by name, and is asked once at most."""
        #: The step's number. The first is 1.
        self.step = step
        self._source = source
        self._fetched: dict[str, Any] = {}

    @classmethod
    def from_engine(cls, trace: _core.StepTrace, d: int) -> Self:
        """Wraps the engine's form of it, for the package's own use."""

        def source(name: str) -> Any:
            return Rotations(trace, d) if name == "rotations" else trace.field(name)

        return cls(trace.step, source)

    def field(self, name: str) -> Any:
        """An array by its name, such as ``"fitness"``, ``"gate"`` or ``"B1.v"``, and no other."""
        if name not in self._fetched:
            value = self._source(name)
            self._fetched[name] = read_only(value) if isinstance(value, np.ndarray) else value
        return self._fetched[name]

    @cached_property
    def stages(self) -> dict[str, State]:
        """The walkers after each of `eg.STAGES`, by name."""
        return {
            stage: State(*(self.field(f"{stage}.{part}") for part in WALKERS))
            for stage in _core.STAGES
        }

    @cached_property
    def edges(self) -> Ints:
        """(E, 2) Recipient and donor of each accepted edge, in the order of the recipients."""
        recipients = np.flatnonzero(self.accepted)
        return read_only(np.column_stack([recipients, self.donor[recipients]]))

    @cached_property
    def parent(self) -> Ints:
        """(N,) The row that each row descends from: its donor if it cloned, or else itself."""
        return read_only(np.where(self.accepted, self.donor, np.arange(len(self.donor))))

    @cached_property
    def innovations(self) -> Innovations:
        """Everything that the step drew."""
        draws = {name: self.field(name) for name in _DRAWS}
        return Innovations(**draws | {"jitter": draws["jitter"].view(RecordedJitter)})

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return self.step, {name: self.field(name) for name in FIELDS}

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        StepTrace.__init__(self, state[0], state[1].__getitem__)

    def __copy__(self) -> Self:
        return type(self)(self.step, self._source)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        return (
            f"<StepTrace of step {self.step}: {len(self.accepted)} walkers, "
            f"{self.accepted.sum()} cloned, {self.field('terminal.alive').sum()} alive after it>"
        )


_WALKERS = tuple(f"{stage}.{part}" for stage in _core.STAGES for part in WALKERS)
_ATTRIBUTES = tuple(name for name, value in vars(StepTrace).items() if isinstance(value, _Field))
_DRAWS = tuple(field.name for field in fields(Innovations))

#: The names of everything that makes up a StepTrace.
FIELDS = (*_WALKERS, *_ATTRIBUTES, *(name for name in _DRAWS if name not in _ATTRIBUTES))
