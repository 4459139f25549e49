"""Paths as users type them."""

from __future__ import annotations

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with "~" for home, which a shell leaves alone in quotes, after "=" and on Windows.

    Unlike `Path.expanduser`, it takes a name such as "~draft" as it is if there is no such user.
    """
    first, *_ = Path(path).parts or ("",)
    # Windows does not look a user up. It guesses a folder beside this user's home.
    if first != "~" and not os.path.isdir(os.path.expanduser(first)):
        return Path(path)
    return Path(os.path.expanduser(path))
