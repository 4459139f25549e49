"""What the ready-made objectives and regions have in common."""

from __future__ import annotations

from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .._util.arrays import Floats, real_array


class ReadyMade:
    """A function of the engine's, which its name and its arguments determine."""

    #: The name by which experiment files and stores know it.
    name: ClassVar[str]
    #: The arguments that make it, as plain numbers and lists.
    parameters: dict[str, Any]

    def __getstate__(self) -> tuple[Any, ...]:
        return (self.parameters,)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        type(self).__init__(self, **state[0])

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({shown})"


def by_axis(name: str, value: ArrayLike) -> Floats:
    """An argument that is given once for all axes, or once for each."""
    array = real_array(name, value)
    if array.ndim > 1:
        raise ValueError(f"{name} must be a number, or one for each axis, got shape {array.shape}")
    return array
