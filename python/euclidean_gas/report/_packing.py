"""Turns arrays into text for the page."""

from __future__ import annotations

from base64 import b64encode
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

#: An object of the page's data, as page.js reads it.
Json: TypeAlias = dict[str, object]


def pack(array: NDArray[np.generic]) -> str:
    """An array as a letter for its type, then its bytes. Unlike JSON, this keeps NaN and inf."""
    if array.dtype == np.bool_:
        letter, kind = "b", "u1"
    elif array.dtype.kind == "i" and np.abs(array).max(initial=0) < 2**31:
        letter, kind = "i", "<i4"
    else:
        letter, kind = "f", "<f8"
    return letter + b64encode(array.astype(kind).tobytes()).decode()


class Pool:
    """Packed arrays, each held once. Most stages leave the positions or the velocities alone."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def add(self, array: NDArray[np.generic]) -> int:
        """The array's place in `numbers`."""
        return self.numbers.setdefault(pack(array), len(self.numbers))
