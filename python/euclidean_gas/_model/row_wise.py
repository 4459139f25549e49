"""Calls a function that treats each row by itself, with the rows of any number of swarms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core import CoupledRowsError
from .._util.arrays import Floats, Ints

_Result: TypeAlias = NDArray[Any]

#: JAX compiles anew for each shape, so there are few. Each is a quarter of the one before.
_SHAPES = 5
#: Rows are padded to a shape if they fill this share of it, and else are cut into smaller ones.
_FULL_ENOUGH = 0.75
#: The fewest rows of a probe, and the most among which they are chosen.
_PROBE_ROWS, _SAMPLE_ROWS = 16, 256
#: A row may round otherwise in another place and shape, even in half precision. In the same place
#: it may differ only as an iteration does that runs until all rows have converged.
_ROUNDING, _CONVERGENCE = 1e-2, 1e-9
#: A result that cancels to 0 is nothing but rounding.
_RESIDUE = 1e-12
#: How many times the largest change between two equal calls a dependence must be.
_BEYOND_NOISE = 10


class RowWise:
    """A function of arrays with equally many rows, which gets at most `most_rows` at a time.

    Its first four calls are checked, and ever fewer of the later ones, since a dependence between
    rows may show only once the walkers have spread.
    """

    def __init__(
        self, name: str, function: Callable[..., _Result], most_rows: int, advice: str
    ) -> None:
        self._name, self._function, self._advice = name, function, advice
        self._shapes: list[int] = sorted({math.ceil(most_rows / 4**k) for k in range(_SHAPES)})
        self._calls, self._next_check = 0, 1

    def __call__(self, *arrays: Floats) -> _Result:
        self._calls += 1
        if self._calls < self._next_check:
            return self._in_shapes(arrays)
        self._next_check = self._calls + 1 if self._calls < 4 else 4 * self._calls
        result = self._on_copies(arrays)
        self._check(arrays, result)
        return result

    def _in_shapes(self, arrays: Sequence[Floats]) -> _Result:
        rows = len(arrays[0])
        if rows in self._shapes:
            return self._function(*arrays)
        parts, done = [], 0
        while done < rows:
            shape = self._shape_for(rows - done)
            part = self._function(*(_padded(array[done : done + shape], shape) for array in arrays))
            # The function may reuse its buffer.
            parts.append(part[: rows - done].copy())
            done += shape
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _shape_for(self, rows: int) -> int:
        filled = [shape for shape in self._shapes if rows >= _FULL_ENOUGH * shape]
        return filled[-1] if filled else self._shapes[0]

    def _on_copies(self, arrays: Sequence[Floats], rows: Ints | None = None) -> _Result:
        """The function may change its arguments, and reuse its buffer."""
        copies = [array.copy() if rows is None else array[rows] for array in arrays]
        return self._in_shapes(copies).copy()

    def _check(self, arrays: Sequence[Floats], result: _Result) -> None:
        """Refuses a function whose `result` for some rows changes with the rows beside them."""
        probes = self._probes(arrays[0])
        try:
            answers = [self._on_copies(arrays, rows) for rows in probes]
        except Exception:
            self._refuse_if_only_probes_fail(arrays, probes)
            raise
        first_round = [result[probes[0]], *answers]
        if len({answer.shape for answer in first_round}) > 1:
            raise self._refusal("the shape of its result for a row changes with their number")
        excess = _excess(first_round)
        if not (excess > 0).any():
            return
        # Noise differs from call to call too. A dependence stands out from it in a second round.
        second_round = [self._on_copies(arrays)[probes[0]]]
        second_round += [self._on_copies(arrays, rows) for rows in probes]
        noise = np.max([_gaps(a, b) for a, b in zip(first_round, second_round, strict=True)])
        if (np.minimum(excess, _excess(second_round)) > _BEYOND_NOISE * noise).any():
            raise self._refusal("its result for a row changes with the other rows, or their number")

    def _refuse_if_only_probes_fail(self, arrays: Sequence[Floats], probes: list[Ints]) -> None:
        self._on_copies(arrays)
        try:
            for rows in probes:
                self._on_copies(arrays, rows)
        except Exception as error:
            raise self._refusal(f"on some of the same rows alone it raises {error!r}") from error

    def _probes(self, first_argument: Floats) -> list[Ints]:
        """Rows from one end of the walkers to the other. Then the first few of those, among copies
        of either end. All are rows that the function has been given, so it is defined there."""
        count = len(first_argument)
        # Another shape than the call had shows a dependence on the number of rows.
        shapes = [
            shape for shape in self._shapes if shape != self._shape_for(count)
        ] or self._shapes
        size = next((shape for shape in shapes if shape >= _PROBE_ROWS), shapes[-1])
        sample = np.arange(count - 1, -1, -max(1, count // _SAMPLE_ROWS))
        leading = first_argument[sample].reshape(len(sample), -1)[:, 0]
        ordered = sample[np.argsort(leading, kind="stable")]
        spread = ordered[np.arange(size) * (len(ordered) - 1) // max(size - 1, 1)]
        is_kept = np.arange(size) < _kept_rows(size)
        return [spread, np.where(is_kept, spread, spread[0]), np.where(is_kept, spread, spread[-1])]

    def _refusal(self, proof: str) -> CoupledRowsError:
        return CoupledRowsError(
            f"{self._name} must treat each row by itself, but {proof}. {self._advice}"
        )


def _kept_rows(size: int) -> int:
    return math.ceil(size / 4)


def _padded(array: Floats, rows: int) -> Floats:
    if len(array) == rows:
        return array
    return np.concatenate([array, np.repeat(array[:1], rows - len(array), axis=0)])


def _excess(results: Sequence[_Result]) -> Floats:
    """By how much more than rounding the results for some rows differ: as the call gave them, as
    the first probe did, and as the other two probes did."""
    given, alone, *beside_others = results
    kept = _kept_rows(len(alone))
    finite = np.nan_to_num(alone.astype(np.float64), nan=0, posinf=0, neginf=0)
    scale = np.abs(finite).max(axis=0)
    excesses = [_gaps(given, alone) - _ROUNDING * scale - _RESIDUE]
    excesses += [_gaps(alone, other)[:kept] - _CONVERGENCE * scale for other in beside_others]
    return np.concatenate(excesses)


def _gaps(a: _Result, b: _Result) -> Floats:
    """The distance between two results. That from a number to NaN is infinite."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    is_same = (a == b) | (np.isnan(a) & np.isnan(b))
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.abs(a - b)
    return np.where(is_same, 0.0, np.where(np.isnan(gaps), np.inf, gaps))
