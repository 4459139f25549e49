"""Writes to a terminal or a pipe."""

from __future__ import annotations

import errno
import os
import re
import sys

#: What a terminal obeys: control codes, line breaks, and changes of the writing direction.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
#: The error of a write to a pipe whose reader has left.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


def literal(text: str) -> str:
    """`text` on one line, with its control codes written as in a Python string."""
    return _CONTROLS.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def print_result(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except OSError as error:
        if error.errno not in _CLOSED_PIPE:
            raise
        # The reader has seen enough. Python would flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_error(text: str) -> None:
    """Keeps the line breaks of `text`, and no other control code."""
    for line in text.splitlines():
        print(literal(line), file=sys.stderr)
