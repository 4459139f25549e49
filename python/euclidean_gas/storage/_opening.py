"""Opens the last commit of a store, in any format."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ._chunks import METADATA
from ._commits import FORMAT, FORMAT_VERSION, HEADER, MANIFEST, Header, read_group, readable_version
from ._errors import StoreError, damaged, rechunked
from ._files import LOCK
from ._reader import Reader

_Read = TypeVar("_Read")


def read(path: Path, use: Callable[[Reader], _Read]) -> _Read:
    """``use(reader)``, tried again if a writer has replaced the commit's files meanwhile."""
    reader = open_reader(path)
    while True:
        try:
            return use(reader)
        except StoreError:
            latest = open_reader(path)
            if latest.header == reader.header:
                raise
            reader = latest


def open_reader(path: Path) -> Reader:
    if not path.exists():
        raise FileNotFoundError(f"there is no store at {path}")
    has_header = os.path.exists(path / HEADER)
    if not has_header and (path / MANIFEST).is_file():
        from . import legacy

        return legacy.FirstEnsemble(path)
    try:
        root = read_group(path, METADATA)
        shown = root.get("attributes", {})
        if shown.get("format") == FORMAT or not has_header:
            readable_version(path, root)
        if not (has_header or "checksum" in shown):
            if (path / LOCK).exists():
                raise damaged(path, f"it has no {HEADER}")
            raise rechunked(path, "the arrays")
        trusted = read_group(path, HEADER) if has_header else root
        version = readable_version(path, trusted)
        # If xarray has kept our attributes they must be whole, but they may be out of date.
        if version > 1 and "checksum" in shown and shown["format_version"] == version:
            Header.parse(path, root)
        if version == FORMAT_VERSION:
            return Reader(Header.parse(path, trusted))
        from . import legacy

        return legacy.open_reader(path, root, trusted)
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(path, f"{METADATA} has a missing or wrong entry ({error})") from None
