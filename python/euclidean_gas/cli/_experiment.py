"""An experiment file, read and checked."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._model.config import GasConfig
from .._model.functions import ROLES
from .._run.plan import Plan
from .._run.swarm import Swarm
from .._util.arrays import Floats, integer, real_array
from .._util.paths import expanded
from ..objectives import Native
from ..regions import Region
from ._functions import CODE_KEYS, Code, names_code
from ._parameters import FIELDS, SETTINGS, THERMAL, make_config, read_gas, read_sweep
from ._tables import Mistake, blaming, check_keys, read, whole

_TABLES = ("gas", "objective", "potential", "valid", "schedule", "observe", "sweep")
#: The ways from a first value to a last one that a schedule may name.
_RAMPS = {"linear": np.linspace, "geometric": np.geomspace}


@dataclass(frozen=True)
class Experiment:
    """One swarm, or with `ensemble` the arguments that make it many."""

    config: GasConfig
    code: Code
    plan: Plan
    #: The arguments of the start: `n`, `x`, `v` and `alive`.
    start: dict[str, Any]
    seed: int
    ensemble: dict[str, Any] | None

    @property
    def functions(self) -> dict[str, Any]:
        """The swarm's functions, by role."""
        return {role: self.code.arguments.get(role) for role in ROLES}

    def swarm(self, threads: int | None) -> Swarm:
        return Swarm(self.config, seed=self.seed, threads=threads, **self.functions, **self.start)


def read_experiment(path: Path) -> Experiment:
    """Every mistake is raised before anything runs, and names the file."""
    with blaming(f"{path}:"):
        return _experiment(read(path), path.absolute().parent)


def _experiment(file: dict[str, Any], folder: Path) -> Experiment:
    if stray := [key for key in file if key in (*FIELDS, "temperature")]:
        raise Mistake(f"{stray[0]} belongs in the table [gas]")
    check_keys(file, SETTINGS + _TABLES)
    with blaming("[gas]"):
        gas, is_thermal = read_gas(file.get("gas", {}))
    with blaming("[sweep]"):
        sweep, swept = read_sweep(file.get("sweep", {}), gas if is_thermal else None)
    with blaming("[gas]"):
        config = make_config(gas, is_thermal, swept)
    code = _code(file, folder)
    for role, function in code.arguments.items():
        if isinstance(function, Native | Region) and "d" not in swept:
            with blaming(f"[{role}]"):
                function(np.zeros(config.d))
                if isinstance(function, Native) and not sweep:
                    function(np.zeros(config.d), config)
    plan = _plan(file, code)
    if is_thermal and plan.schedule.keys() & THERMAL and "velocity_noise" not in plan.schedule:
        raise Mistake("[schedule] the temperature would drift; schedule velocity_noise too")
    if not sweep:
        with blaming("[schedule]"):
            plan.require_valid(config)

    if "seed" in file and "seeds" in file:
        raise Mistake("seed and seeds are both given; keep seed for one run, or seeds for many")
    # A drawn seed is short enough to survive JSON readers that hold numbers as floats.
    seed = integer("seed", whole(file.get("seed", int.from_bytes(os.urandom(6)))), 0, bits=128)
    seeds: Sequence[int] = (seed,)
    if "seeds" in file:
        from ..ensembles._design import checked_seeds

        seeds = checked_seeds(whole(file["seeds"]))
    ensemble = None
    if sweep or "seeds" in file:
        ensemble = {"seeds": seeds, "sweep": sweep, "together": code.together}

    start: dict[str, Any] = {}
    if "walkers" in file:
        start["n"] = integer("walkers", whole(file["walkers"]), 1)
    has_number = "walkers" in file or "n" in swept
    if "x" in code.arguments:
        if not has_number:
            raise Mistake("walkers is missing; start names a law, which needs their number")
        start["x"] = code.arguments["x"]
    elif ("start" in file) == has_number:
        found = "both are given" if "start" in file else "neither is given"
        raise Mistake(f'give either walkers = a number or start = "a file of positions"; {found}')
    elif "start" in file:
        with blaming(f"start = {file['start']!r}:"):
            start = _start(file["start"], folder, seeds)
    experiment = Experiment(config, code, plan, start, seed, ensemble)
    places = ["[sweep]"] if sweep else []
    if "start" in file:
        places.append(f"start = {file['start']!r}:")
    with blaming(" with ".join(places) or "walkers:"):
        _try_out(experiment)
    return experiment


def _code(file: dict[str, Any], folder: Path) -> Code:
    source = {"objective": {}, "folders": list(dict.fromkeys((str(folder), os.getcwd())))}
    source |= {key: file[key] for key in CODE_KEYS if key in file}
    if not names_code(source.get("start")):
        source.pop("start", None)
    return Code.of(source, SETTINGS)


def _plan(file: dict[str, Any], code: Code) -> Plan:
    if "steps" not in file:
        raise Mistake("steps is missing; give an integer of at least 0, such as steps = 200")
    steps = integer("steps", whole(file["steps"]), 0)
    record = file.get("record", "summary")
    with blaming("[schedule]"):
        check_keys(table := file.get("schedule", {}), FIELDS, SETTINGS)
        schedule = {name: _scheduled(name, values, steps) for name, values in table.items()}
    record = record.lower() if isinstance(record, str) else record
    every, observe = whole(file.get("every", 1)), code.arguments.get("observe")
    return Plan.checked(0, steps, record, every, schedule, observe)


def _scheduled(name: str, values: Any, steps: int) -> Floats:
    """A field's value in each step, from a list of them or from a ramp."""
    if not isinstance(values, dict):
        return real_array(name, values)
    check_keys(values, _RAMPS)
    ends = real_array(name, next(iter(values.values()), []))
    if len(values) != 1 or ends.shape[:1] != (2,):
        raise Mistake(f"{name} must have a first and a last value, as in {{ linear = [1, 0.1] }}")
    if "geometric" in values and not (ends[0] * ends[1] > 0).all():
        raise Mistake(f"{name} cannot be geometric from {ends[0]} to {ends[1]}, through zero")
    ramp: Floats = _RAMPS[next(iter(values))](ends[0], ends[1], steps)  # type: ignore[operator]
    return ramp


def _start(name: Any, folder: Path, seeds: Sequence[int]) -> dict[str, Any]:
    allowed = "give an .npy file of positions, an .npz file with x, v and alive, or a store"
    if not isinstance(name, str):
        raise Mistake(allowed)
    if not name.isprintable():
        raise Mistake("TOML took a backslash for an escape; write the path with /")
    path = folder / expanded(name.replace("\\", "/"))
    if path.is_dir():
        return _stored_start(path, seeds)
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"x": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as error:
        raise Mistake(f"{path} cannot be read: {error.strerror or error}") from None
    except Exception:
        raise Mistake(f"it does not hold NumPy arrays of numbers; {allowed}") from None
    # np.savez calls an array that it was given without a name arr_0.
    named = {"x" if [*arrays] == ["arr_0"] else key.lower(): a for key, a in arrays.items()}
    if "x" not in named or len(named) < len(arrays) or not {*named} <= {"x", "v", "alive"}:
        raise Mistake(f"its arrays must be x, and perhaps v and alive; got {', '.join(arrays)}")
    return {key: real_array(key, array) for key, array in named.items()}


def _stored_start(path: Path, seeds: Sequence[int]) -> dict[str, Any]:
    from .._resuming import last_snapshot

    run, now = last_snapshot(path)
    if run.seed in seeds:
        raise Mistake(f"the stored run had seed {run.seed}, whose noise would repeat; use another")
    return dict(vars(now.state))


def _try_out(experiment: Experiment) -> None:
    """Makes the swarms once, so that what they refuse is reported as the file's mistake."""
    if experiment.ensemble is None:
        experiment.swarm(1)
        return
    from ..ensembles._design import Design

    starts = dict(experiment.start)
    settings = {"n": starts.pop("n", None), **experiment.functions}
    Design.checked(
        experiment.config,
        settings,
        starts,
        **experiment.ensemble,
        plan=experiment.plan,
        metadata={},
    )
