"""Fixtures and settings for all tests."""

import os
import signal
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

pytest.register_assert_rewrite("support")

# A job in the background starts with Ctrl-C ignored, and would pass that on to every child.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def interrupt():
    """Interrupts a call wherever it is after some seconds, and returns the exception."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("needs an interval timer")

    def interrupt(call, seconds):
        try:
            deadline = time.monotonic() + 10
            signal.setitimer(signal.ITIMER_REAL, seconds)
            while time.monotonic() < deadline:
                call()
        except KeyboardInterrupt as error:
            return error
        pytest.fail("the interrupt was lost")

    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield interrupt
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@pytest.fixture
def quick_path(tmp_path):
    """A folder in memory, if possible: a disk takes milliseconds to replace each file."""
    with TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else tmp_path) as name:
        yield Path(name)
