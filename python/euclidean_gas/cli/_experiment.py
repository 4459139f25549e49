"""An experiment file, read and checked."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._model.config import DEFAULTS, GasConfig
from .._model.functions import ROLES
from .._run.plan import Plan
from .._run.swarm import Swarm
from .._util.arrays import Floats, integer, real_array
from .._util.paths import expanded
from ..objectives import Native
from ..regions import Region
from ._functions import FUNCTION_KEYS, Code, names_code
from ._parameters import Gas, Sweep, read_schedule, read_sweep, set_noises
from ._tables import SETTINGS, Mistake, Table, blaming, check_keys, lowered, read, whole

_TABLES = ("gas", "objective", "potential", "valid", "schedule", "observe", "sweep")


@dataclass(frozen=True)
class Experiment:
    """An ensemble, or one swarm with one seed and no sweep."""

    config: GasConfig
    code: Code
    plan: Plan
    #: The arguments of the start: `n`, `x`, `v` and `alive`.
    start: dict[str, Any]
    seeds: Sequence[int]
    sweep: Sweep
    is_ensemble: bool

    @property
    def functions(self) -> dict[str, Any]:
        """The swarm's functions, by role."""
        return {role: self.code.arguments.get(role) for role in ROLES}

    def swarm(self, threads: int | None) -> Swarm:
        (seed,) = self.seeds
        return Swarm(self.config, seed=seed, threads=threads, **self.functions, **self.start)

    def try_out(self) -> None:
        """Makes the swarms once, so that what they refuse is reported as the file's mistake."""
        if not self.is_ensemble:
            self.swarm(threads=1)
            return
        from ..ensembles._design import Design

        starts = dict(self.start)
        settings = {"n": starts.pop("n", None), **self.functions}
        Design.checked(self.config, settings, starts, self.sweep, self.seeds, self.plan, {})


def read_experiment(path: Path) -> Experiment:
    """Every mistake is raised before anything runs, and names the file."""
    with blaming(f"{path}:"):
        return _experiment(read(path), path.absolute().parent)


def _experiment(file: Table, folder: Path) -> Experiment:
    for key in file:
        if key in DEFAULTS or key == "temperature":
            raise Mistake(f"{key} belongs in the table [gas]")
    check_keys(file, SETTINGS + _TABLES)
    with blaming("[gas]"):
        gas = Gas.read(file.get("gas", {}))
    with blaming("[sweep]"):
        sweep = read_sweep(file.get("sweep", {}), gas)
    swept: Table = {}
    for axis in sweep.values():
        swept |= next(iter(axis.values()))
    with blaming("[gas]"):
        config = gas.config(swept)
    if gas.is_fleming_viot:
        with blaming("[sweep]"):
            set_noises(sweep, gas)
    code = _code(file, folder)
    for role, function in code.arguments.items():
        # A call shows whether a ready-made function fits the dimension, and the periodic axes.
        with blaming(f"[{role}]"):
            if isinstance(function, Native) and not sweep:
                function(np.zeros(config.d), config)
            elif isinstance(function, Native | Region) and "d" not in swept:
                function(np.zeros(config.d))
    plan = _plan(file, gas, code)
    if not sweep:
        with blaming("[schedule]"):
            plan.require_valid(config)
    seeds = _seeds(file)
    start = _start(file, folder, code, seeds, has_number="walkers" in file or "n" in swept)
    is_ensemble = bool(sweep) or "seeds" in file
    experiment = Experiment(config, code, plan, start, seeds, sweep, is_ensemble)

    suspects = ["[sweep]"] if sweep else []
    if "start" in file:
        suspects.append(f"start = {file['start']!r}:")
    with blaming(" with ".join(suspects) or "walkers:"):
        experiment.try_out()
    return experiment


def _code(file: Table, folder: Path) -> Code:
    source: Table = {"objective": {}, "folders": list(dict.fromkeys([str(folder), os.getcwd()]))}
    source |= {key: file[key] for key in [*FUNCTION_KEYS, "together"] if key in file}
    if not names_code(source.get("start")):
        source.pop("start", None)
    return Code.of(source)


def _plan(file: Table, gas: Gas, code: Code) -> Plan:
    if "steps" not in file:
        raise Mistake("steps is missing; give an integer of at least 0, such as steps = 200")
    steps = integer("steps", whole(file["steps"]), 0)
    with blaming("[schedule]"):
        schedule = read_schedule(file.get("schedule", {}), steps, gas)
    record = file.get("record", "summary")
    if isinstance(record, str):
        record = record.lower()
    every = integer("every", whole(file.get("every", 1)), 1)
    return Plan.checked(0, steps, record, every, schedule, code.arguments.get("observe"))


def _seeds(file: Table) -> Sequence[int]:
    if "seed" in file and "seeds" in file:
        raise Mistake("seed and seeds are both given; keep seed for one run, or seeds for many")
    if "seed" in file:
        return [integer("seed", whole(file["seed"]), 0, bits=128)]
    if "seeds" in file:
        from ..ensembles._design import checked_seeds

        return checked_seeds(whole(file["seeds"]))
    # A drawn seed is short enough to survive JSON readers that hold numbers as floats.
    return [int.from_bytes(os.urandom(6))]


def _start(
    file: Table, folder: Path, code: Code, seeds: Sequence[int], *, has_number: bool
) -> dict[str, Any]:
    """`has_number` tells whether the file or its sweep gives the number of walkers."""
    number = {"n": integer("walkers", whole(file["walkers"]), 1)} if "walkers" in file else {}
    if law := code.arguments.get("x"):
        if not has_number:
            raise Mistake("walkers is missing; start names a law, which needs their number")
        return {**number, "x": law}
    if ("start" in file) == has_number:
        found = "both are given" if has_number else "neither is given"
        raise Mistake(f'give either walkers = a number or start = "a file of positions"; {found}')
    if has_number:
        return number
    with blaming(f"start = {file['start']!r}:"):
        return _read_start(file["start"], folder, seeds)


def _read_start(name: object, folder: Path, seeds: Sequence[int]) -> dict[str, Floats]:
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
    named = {"x": arrays["arr_0"]} if list(arrays) == ["arr_0"] else lowered(arrays)
    if "x" not in named or not named.keys() <= {"x", "v", "alive"}:
        raise Mistake(f"its arrays must be x, and perhaps v and alive; got {', '.join(arrays)}")
    return {key: real_array(key, array) for key, array in named.items()}


def _stored_start(path: Path, seeds: Sequence[int]) -> dict[str, Floats]:
    from .._resuming import last_snapshot

    run, now = last_snapshot(path)
    if run.seed in seeds:
        raise Mistake(f"the stored run had seed {run.seed}, whose noise would repeat; use another")
    return dict(vars(now.state))
