"""Work for the disk, done while the swarm steps on."""

from __future__ import annotations

from _thread import start_new_thread
from collections.abc import Callable
from threading import RLock


class Background:
    """Does one job at a time in another thread. After a failure it does no more.

    It uses a bare thread and a lock. Ctrl-C can leave a `Thread`, a queue or a future in a wrong
    state, and is lost if it lands in the clean-up of one.
    """

    def __init__(self) -> None:
        self._job: Callable[[], None] | None = None
        # On Python 3.14 Ctrl-C can leave the calling thread holding it, which then does the jobs.
        self._lock = RLock()
        self._failure: Exception | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, job: Callable[[], None]) -> None:
        self.finish()
        self._job = job
        start_new_thread(self.wait, ())

    def wait(self) -> None:
        """Returns once the job has ended. Whichever thread comes first does it."""
        with self._lock:
            if self._job is not None:
                try:
                    self._job()
                except Exception as error:
                    self._failure = error
                self._job = None

    def finish(self) -> None:
        """Waits, and raises what any job has raised."""
        self.wait()
        if self._failure is not None:
            raise self._failure
