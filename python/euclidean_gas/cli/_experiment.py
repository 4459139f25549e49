"""An experiment file, read and checked."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._model.config import GasConfig
from .._run.loop import Plan
from .._run.swarm import Swarm
from .._util.arrays import integer, real_array
from ..objectives import Flat, Native
from ._functions import Functions
from ._tables import Mistake, blaming, check_keys, read, whole

_SETTINGS = ("seed", "seeds", "walkers", "start", "steps", "record", "every")
_TABLES = ("gas", "objective", "potential", "sweep")
_FIELDS = tuple(GasConfig(1).to_dict())
_COUNTS = ("d", "donor_history", "walkers")


@dataclass(frozen=True)
class Experiment:
    """One swarm, or with `ensemble` the arguments that make it many."""

    config: GasConfig
    functions: Functions
    plan: Plan
    #: `n`, or else `x` and perhaps `v` and `alive`.
    start: dict[str, Any]
    seed: int
    ensemble: dict[str, Any] | None

    def swarm(self, threads: int | None) -> Swarm:
        objective, potential = self.functions.objective, self.functions.potential
        return Swarm(
            self.config,
            objective,
            seed=self.seed,
            potential=potential,
            threads=threads,
            **self.start,
        )


def read_experiment(path: Path) -> Experiment:
    """Every mistake is raised before anything runs, and names the file."""
    with blaming(f"{path}:"):
        return _experiment(read(path), path.absolute().parent)


def _experiment(file: dict[str, Any], folder: Path) -> Experiment:
    if stray := [key for key in file if key in _FIELDS]:
        raise Mistake(f"{stray[0]} belongs in the table [gas]")
    check_keys(file, _SETTINGS + _TABLES)
    with blaming("[sweep]"):
        sweep, swept = _sweep(file.get("sweep", {}))
    with blaming("[gas]"):
        config = _config(file.get("gas", {}), swept)
    source = {"objective": {}, "folders": list(dict.fromkeys((str(folder), os.getcwd())))}
    source |= {role: file[role] for role in ("objective", "potential") if role in file}
    functions = Functions.of(source, _SETTINGS)
    for role in ("objective", "potential"):
        if isinstance(function := getattr(functions, role), Native) and "d" not in swept:
            with blaming(f"[{role}]"):
                function(np.zeros(config.d))

    if "steps" not in file:
        raise Mistake("steps is missing; give an integer of at least 0, such as steps = 200")
    record = file.get("record", "summary")
    record = record.lower() if isinstance(record, str) else record
    plan = Plan.checked(0, whole(file["steps"]), record, whole(file.get("every", 1)))

    if "seed" in file and "seeds" in file:
        raise Mistake("seed and seeds are both given; keep seed for one run, or seeds for many")
    # A drawn seed is short enough to survive JSON readers that hold numbers as floats.
    seed = integer("seed", whole(file.get("seed", int.from_bytes(os.urandom(6)))), 0, bits=128)
    seeds: tuple[int, ...] = (seed,)
    if "seeds" in file:
        from ..ensembles._design import checked_seeds

        seeds = checked_seeds(whole(file["seeds"]))
    ensemble = {"seeds": seeds, "sweep": sweep} if sweep or "seeds" in file else None

    if ("start" in file) == ("walkers" in file or "n" in swept):
        found = "both are given" if "start" in file else "neither is given"
        raise Mistake(f'give either walkers = a number or start = "a file of positions"; {found}')
    start = {}
    if "walkers" in file:
        start = {"n": integer("walkers", whole(file["walkers"]), 1)}
    elif "start" in file:
        with blaming(f"start = {file['start']!r}:"):
            start = _start(file["start"], folder, seeds)
    experiment = Experiment(config, functions, plan, start, seed, ensemble)
    places = ["[sweep]"] * bool(sweep) + [f"start = {file.get('start')!r}:"] * ("start" in file)
    with blaming(" with ".join(places) or "walkers:"):
        _try_out(experiment)
    return experiment


def _config(table: Any, swept: dict[str, Any]) -> GasConfig:
    check_keys(table, _FIELDS, _SETTINGS)
    fields = {key: whole(value) if key in _COUNTS else value for key, value in table.items()}
    if "d" not in fields | swept:
        raise Mistake("d is missing; give the dimension, an integer from 1 to 256")
    try:
        return GasConfig(**fields)
    except (TypeError, ValueError):
        # The table may make sense only together with the sweep's values.
        return GasConfig(**{key: v for key, v in swept.items() if key != "n"} | fields)


def _sweep(table: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The sweep as `ensemble` takes it, and the settings of its first point."""
    if table == {}:
        return {}, {}
    if not isinstance(table, dict):
        check_keys(table, ())
    from ..ensembles._design import label

    sweep: dict[str, Any] = {}
    first: dict[str, Any] = {}
    for name, values in table.items():
        if not (isinstance(values, list) and values):
            check_keys({name: values}, {*table} - {*_SETTINGS} | {"walkers"}, _SETTINGS)
            raise Mistake(f"{name} must be a list of values, such as [1, 2], got {values!r}")
        sweep[name] = {}
        for value in values:
            value = whole(value) if name in _COUNTS else value
            settings = value if isinstance(value, dict) else {name: value}
            check_keys(settings, ("walkers", *_FIELDS), _SETTINGS)
            settings = {key: whole(v) if key in _COUNTS else v for key, v in settings.items()}
            if "walkers" in settings:
                settings["n"] = integer("walkers", settings.pop("walkers"), 1)
            if label(value) in sweep[name]:
                raise Mistake(f"{name} must have distinct values, got {value!r} twice")
            sweep[name][label(value)] = settings
        first |= next(iter(sweep[name].values()))
    return sweep, first


def _start(name: Any, folder: Path, seeds: tuple[int, ...]) -> dict[str, Any]:
    allowed = "give an .npy file of positions, an .npz file with x, v and alive, or a store"
    if not isinstance(name, str):
        raise Mistake(allowed)
    if not name.isprintable():
        raise Mistake("TOML took a backslash for an escape; write the path with /")
    path = folder / Path(name.replace("\\", "/")).expanduser()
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


def _stored_start(path: Path, seeds: tuple[int, ...]) -> dict[str, Any]:
    from ..storage import restore

    swarm = restore(path, Flat(), potential=Flat())
    if swarm.seed in seeds:
        raise Mistake(
            f"the stored run had seed {swarm.seed}, whose noise would repeat; use another"
        )
    return dict(vars(swarm.state))


def _try_out(experiment: Experiment) -> None:
    """Makes the swarms once, so that what they refuse is reported as the file's mistake."""
    if experiment.ensemble is None:
        experiment.swarm(1)
        return
    from ..ensembles._design import Design

    functions, start = experiment.functions, dict(experiment.start)
    base = {"config": experiment.config, "n": start.pop("n", None), "extra_force": None}
    base |= {"objective": functions.objective, "potential": functions.potential}
    Design.checked(base, starts=start, plan=experiment.plan, **experiment.ensemble)
