from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "SEARCH_VERSION",
    "STAGES",
    "STATUSES",
    "STREAM_VERSION",
    "Config",
    "CoupledRowsError",
    "Function",
    "Landscape",
    "Plan",
    "Region",
    "Schedule",
    "Search",
    "SearchEnding",
    "SearchMinimum",
    "SearchPopulation",
    "SearchProgress",
    "Snapshot",
    "StepTrace",
    "Swarm",
    "WalkerLaws",
    "__version__",
    "instruction_set",
    "require_memory",
    "run_replicas",
    "trace_bytes_per_row",
]

__version__: str
STREAM_VERSION: int
STAGES: tuple[str, ...]
STATUSES: tuple[str, ...]

class CoupledRowsError(ValueError): ...

def run_replicas(
    jobs: object, plan: Plan, limits: object, threads: int | None, batches: list[Batch]
) -> int: ...
def require_memory(needed: float, job: str) -> None: ...
def trace_bytes_per_row(d: int) -> float: ...
def instruction_set() -> str: ...

@final
class Config:
    def __new__(cls, fields: Mapping[str, object]) -> Self: ...
    def fields(self) -> dict[str, Any]: ...
    def keeps_bits_of_streams_1(self, n: int) -> bool: ...

@final
class Region:
    def __new__(cls, predicate: Callable[..., Any]) -> Self: ...
    @staticmethod
    def ball(center: float | list[float], radius: float) -> Region: ...
    @staticmethod
    def polytope(a: list[list[float]], b: list[float]) -> Region: ...
    def contains(self, x: NDArray[np.float64]) -> NDArray[np.bool_]: ...

@final
class Landscape:
    def __new__(
        cls,
        objective: Function,
        potential: Function,
        extra_force: Callable[..., Any] | None,
        valid: Region | None,
        fitness: Callable[..., Any] | None,
    ) -> Self: ...

@final
class Schedule:
    def __new__(cls, first: int, steps: int, columns: dict[str, NDArray[np.float64]]) -> Self: ...
    def validate(self, config: Config) -> None: ...

@final
class Function:
    def __new__(cls, value: object, gradient: object | None, batched: bool) -> Self: ...
    @staticmethod
    def native(description: Mapping[str, Mapping[str, object]]) -> Function: ...
    def with_numeric_gradient(self) -> Function: ...
    def check(self, d: int) -> None: ...
    def evaluate(
        self, x: NDArray[np.float64], gradient: bool, periods: list[float] | None = None
    ) -> NDArray[np.float64]: ...

@final
class StepTrace:
    @property
    def step(self) -> int: ...
    @property
    def rotation_count(self) -> int: ...
    def field(self, name: str) -> NDArray[Any]: ...
    def rotations(self, start: int, stop: int) -> NDArray[np.float64]: ...

@final
class Swarm:
    def __new__(
        cls,
        config: Config,
        landscape: Landscape,
        start: object,
        placement: str,
        seed: int,
        threads: int | None,
    ) -> Self: ...
    @property
    def steps_taken(self) -> int: ...
    @property
    def extinct(self) -> bool: ...
    @property
    def n(self) -> int: ...
    def is_canonical(self, config: Config) -> bool: ...
    def state(self) -> State: ...
    def snapshot(self) -> Snapshot: ...
    def step(self, innovations: dict[str, NDArray[Any]] | None) -> StepTrace: ...
    def prepare(self, schedule: Schedule | None, wants_evidence: bool, is_kept: bool) -> None: ...
    def run_leg(
        self,
        plan: Plan,
        limits: object | None,
        until: int,
        stops: Callable[[], bool] | None,
        batches: list[Batch],
    ) -> None: ...

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Counts: TypeAlias = NDArray[np.int32]

@type_check_only
class State:
    x: _Floats
    v: _Floats
    alive: NDArray[np.bool_]

@type_check_only
class Frame:
    state: State
    reward: _Floats
    separation: _Floats

@type_check_only
class Best:
    x: _Floats
    value: float
    step: int

@final
class Snapshot:
    def __new__(
        cls, state: object, steps_taken: int, best: object | None, history: Sequence[object]
    ) -> Self: ...
    @classmethod
    def from_bytes(cls, bytes: bytes) -> Self: ...
    @property
    def state(self) -> State: ...
    @property
    def steps_taken(self) -> int: ...
    @property
    def best(self) -> Best | None: ...
    @property
    def history(self) -> list[Frame]: ...

@final
class Plan:
    def __new__(
        cls,
        first: int,
        last: int,
        record: str,
        every: int,
        observer: Callable[[Sight], object] | None,
        needs_traces: bool,
    ) -> Self: ...

@type_check_only
class Sight:
    walkers: State
    extinct: list[int]
    size: tuple[int, int, int]
    traces: list[StepTrace]
    def rows(self, start: int, stop: int) -> list[_Floats] | None: ...
    def means(self, start: int, stop: int, values: _Floats) -> _Floats: ...

@type_check_only
class Summaries:
    cloned: _Counts
    revived: _Counts
    components: _Counts
    largest_component: _Counts
    input_best_objective: _Floats
    input_mean_objective: _Floats
    output_alive: _Counts
    output_position_mean: _Floats
    output_position_variance: _Floats
    output_kinetic_energy: _Floats

@type_check_only
class Evidence:
    before: Snapshot
    reward: _Floats
    fitness: _Floats

@type_check_only
class Batch:
    job: _Ints
    first: _Ints
    last: _Ints
    status: NDArray[np.int8]
    unobserved: NDArray[np.bool_]
    best_step: _Ints
    best_value: _Floats
    best_x: _Floats
    state_count: _Ints
    trace_count: _Ints
    summary: Summaries
    kept_steps: _Ints
    walkers: State | None
    observed: list[_Floats | None]
    traces: list[StepTrace]
    snapshots: dict[int, Snapshot]
    errors: dict[int, BaseException]
    stopped: bool
    evidence: Evidence | None

@type_check_only
class Tally:
    sums: _Floats
    weights: _Floats

@type_check_only
class Range:
    low: _Floats
    high: _Floats

@type_check_only
class Measurements:
    weight: _Floats
    companion: NDArray[np.int64]
    diversity: _Floats
    fitness: _Floats

@type_check_only
class Acceptances:
    weight: _Floats
    chance: _Floats

@type_check_only
class Spheres:
    centres: _Floats
    radii: _Floats

@type_check_only
class Positions:
    cloned: _Floats
    centres: _Floats
    spread: float

@type_check_only
class Deaths:
    rows: Tally
    extinction: Tally

@type_check_only
class ConditionalDeaths:
    outcomes: Tally
    deaths: Tally

@type_check_only
class DeathRanges:
    clones: Range
    persisting: Range

@final
class WalkerLaws:
    def __new__(
        cls, swarm: Swarm, samples: int | None, seed: int, max_maps: int, threads: int | None
    ) -> Self: ...
    @property
    def samples(self) -> int: ...
    @property
    def batch_bounds(self) -> list[int]: ...
    @property
    def integrated(self) -> str: ...
    @property
    def maps(self) -> int | None: ...
    def companion_probabilities(self, i: int) -> _Floats: ...
    def donor_probabilities(self, i: int) -> _Floats: ...
    def log_map_probability(self, companion: NDArray[np.int64]) -> float: ...
    def reward_channel(self) -> _Floats: ...
    def measurements(self, i: int) -> Measurements: ...
    def acceptance_law(self, i: int, j: int) -> Acceptances: ...
    def acceptance(self, rows: list[int]) -> Tally: ...
    def clone_probabilities(self) -> Tally: ...
    def cloned_variance(self) -> Tally: ...
    def velocity_spheres(self, i: int) -> Spheres: ...
    def positions(self, i: int) -> Positions: ...
    def deaths(self) -> Deaths: ...
    def conditional_deaths(self, i: int) -> ConditionalDeaths: ...
    def death_ranges(self) -> DeathRanges: ...
    def death_field(self, x: _Floats, v: _Floats) -> _Floats: ...

SEARCH_VERSION: int

@final
class SearchEnding:
    Budget: SearchEnding
    Settled: SearchEnding
    Fixed: SearchEnding
    Unbounded: SearchEnding

@final
class SearchMinimum:
    x: NDArray[np.float64]
    value: float

@final
class SearchPopulation:
    x: NDArray[np.float64]
    values: NDArray[np.float64]

@final
class SearchProgress:
    x: NDArray[np.float64]
    value: float
    stderr: float
    violations: list[float]
    infeasibility: float
    nit: int
    nfev: int
    njev: int

@final
class Search:
    def __new__(cls, settings: Mapping[str, object]) -> Self: ...
    @staticmethod
    def resume(
        settings: Mapping[str, object], progress: Mapping[str, object], points: list[float]
    ) -> Search: ...
    @staticmethod
    def from_bytes(state: bytes) -> Search: ...
    def to_bytes(self) -> bytes: ...
    def saved_progress(self) -> dict[str, object]: ...
    def ask(self) -> NDArray[np.float64]: ...
    def tell(
        self,
        values: list[float],
        constraints: NDArray[np.float64] | None = None,
        gradients: NDArray[np.float64] | None = None,
    ) -> None: ...
    def progress(
        self, values: list[float] = ..., constraints: NDArray[np.float64] | None = None
    ) -> SearchProgress: ...
    def minima(self) -> list[SearchMinimum]: ...
    def keep_population(self, size: int) -> None: ...
    def population(self) -> SearchPopulation: ...
    @property
    def needs_gradient(self) -> bool: ...
    @property
    def ending(self) -> SearchEnding | None: ...
    @property
    def nit(self) -> int: ...
    @property
    def nfev(self) -> int: ...
    @property
    def budget(self) -> int: ...
