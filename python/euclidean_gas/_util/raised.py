"""Brings an exception back from another process, even one that pickle cannot rebuild."""

from __future__ import annotations

import pickle
import re
import traceback
from contextlib import suppress
from dataclasses import dataclass

#: A message may hold the address of an object, which its copy does not share.
_ADDRESS = re.compile(r" at 0x\w+")


class WorkerTraceback(Exception):
    """The cause of an exception from a worker. Its text is the traceback there."""


@dataclass(frozen=True)
class Raised:
    """An exception as the result of a task. Within one process it stays the very object."""

    error: BaseException

    def __reduce__(self) -> tuple[object, ...]:
        error, kind = self.error, type(self.error)
        held = {name: value for name, value in vars(error).items() if _travels(value)}
        # From the most faithful copy to the plainest. The first that works is used.
        forms = [_packed(error), _packed((kind, error.args, held))]
        with suppress(Exception):
            forms.append(_packed((kind, (str(error),), held)))
        lines = "".join(traceback.format_exception(error))
        return _arrive, (forms, _text(error), lines)


def _unpacked(form: bytes) -> BaseException:
    """An exception, or one from its class, arguments and attributes."""
    content = pickle.loads(form)
    if isinstance(content, BaseException):
        return content
    kind, args, held = content
    # Its `__init__` may want other arguments than those that it passed on.
    error: BaseException = kind.__new__(kind)
    error.args = args
    vars(error).update(held)
    return error


def _packed(value: object) -> bytes:
    """The pickle of a value, which is empty if there is none."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:
        return b""


def _travels(value: object) -> bool:
    with suppress(Exception):
        pickle.loads(_packed(value))
        return True
    return False


def _text(error: BaseException) -> str:
    """Its class and message. The module is left out, since a script has another name there."""
    with suppress(Exception):
        return f"{type(error).__name__}: {error}"
    return type(error).__name__


def _arrive(forms: list[bytes], text: str, lines: str) -> Raised:
    """The first copy that still says the same, or else the text in a `RuntimeError`."""
    error: BaseException = RuntimeError(text)
    for form in forms:
        with suppress(Exception):
            copy = _unpacked(form)
            if _ADDRESS.sub("", _text(copy)) == _ADDRESS.sub("", text):
                error = copy
                break
    error.__cause__ = WorkerTraceback(f"\n{lines}")
    return Raised(error)
