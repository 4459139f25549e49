"""Kills a job that writes a store: before each change to the directory, or at random moments.

The job runs in forked children of one fresh process, so that each starts in a millisecond.
"""

import os
import subprocess
import sys

import pytest

from support import ROOT

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

#: The kills at random moments for each kind of store. ``KILLS=100`` makes a longer trial.
KILLS = int(os.environ.get("KILLS", "5"))

_PRELUDE = f"""
import itertools, os, random, shutil, signal, sys, time, warnings, zipfile
sys.path.insert(0, {str(ROOT / "tests")!r})
import google_crc32c, numcodecs, numpy as np, euclidean_gas as eg
from euclidean_gas.ensembles import _dispatch
from euclidean_gas.storage import _chunks, _run_writer, _writer
from support.storing import bowl, make_swarm
warnings.simplefilter("ignore")
sys.stderr = open(os.devnull, "w")
_chunks._CHUNK_BYTES = 4000

def in_child(fatal, *arguments):
    if not (child := os.fork()):
        fatal(*arguments)
        job(f"{{arguments[0]}}.zarr")
        os._exit(0)
    return child

def prepare(path):
    pass
"""
_AT_EACH_CHANGE = """
def at_change(number):
    changes = itertools.count()
    def audit(event, _):
        if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(changes) == number:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(audit)

_writer.SECONDS_BETWEEN_COMMITS = 60
for number in itertools.count(0, {stride}):
    prepare(f"{{number}}.zarr")
    in_child(at_change, number)
    if (ending := os.wait()[1]) != signal.SIGKILL:
        sys.exit(bool(ending))
"""
_AT_RANDOM = """
_writer.SECONDS_BETWEEN_COMMITS, _writer._CHECKPOINT_BYTES_A_SECOND = 0, 1e30
_run_writer._NUMBERS_WORTH_A_THREAD, _dispatch._SECONDS_HERE = 500, 0.002
began = time.monotonic()
in_child(str, "whole")
assert os.wait()[1] == 0
seconds, kills, rng = time.monotonic() - began, 0, random.Random(0)
while kills < {kills}:
    shutil.rmtree(f"{{kills}}.zarr", ignore_errors=True)
    child = in_child(str, kills)
    time.sleep(rng.uniform(0, seconds))
    os.kill(child, signal.SIGKILL)
    kills += os.wait()[1] == signal.SIGKILL and os.path.exists(f"{{kills}}.zarr")
    seconds *= 0.995
"""


def killed_at_each_change(folder, code, stride=1):
    """The stores that are left. `code` defines ``job(path)``, and perhaps ``prepare(path)``."""
    return _stores(folder, code + _AT_EACH_CHANGE.format(stride=stride))


def killed_at_random(folder, code):
    stores = _stores(folder, code + _AT_RANDOM.format(kills=KILLS))
    assert len(stores) == KILLS
    return stores


def _stores(folder, code):
    subprocess.run([sys.executable, "-c", _PRELUDE + code], cwd=folder, check=True)
    return sorted(folder.glob("[0-9]*.zarr"), key=lambda path: int(path.stem))
