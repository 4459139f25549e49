"""Fixtures and settings for all tests."""

import signal
import time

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
