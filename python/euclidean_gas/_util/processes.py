"""The one way in which users' functions reach other processes: ours, or their executor's."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from . import generators
from .arrays import integer
from .errors import Advised

_Contents = TypeVar("_Contents")
#: Calls the user's functions on a fixed input, and returns their results as bytes.
Trial: TypeAlias = Callable[[_Contents], bytes]

#: Noise that takes few values needs many calls to be told from no noise, or from a repetition.
_MOST_TRIALS = 32
_DISTINCT_RESULTS = 4
_ADVICE = "Leave out workers= and executor= to call them in this process"


class WorkerError(Advised, RuntimeError):
    """Functions cannot be sent to another process, or do not work there as they do here."""


def worker_count(workers: object) -> int:
    """The argument `workers` as a positive number. -1 is one a core, within any CPU quota."""
    count = integer("workers", workers, -1)
    if count == 0:
        raise ValueError("workers must be at least 1, or -1 for all cores, got 0")
    if count == -1:
        from loky import cpu_count

        return int(cpu_count())
    return count


def check_executor(executor: object) -> None:
    if not (executor is None or isinstance(executor, Executor)):
        advice = "; use its get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(f"executor must be a concurrent.futures.Executor, got {executor!r}{advice}")


class Arrival(NamedTuple):
    """What a new copy of the functions gave in its trials, and the generators that they drew on."""

    results: list[bytes]
    generators: list[str]


class Reply(NamedTuple):
    """A task's `value`. The first task of each copy of the functions also has its `arrival`."""

    value: Any
    arrival: Arrival | None


class Courier(Generic[_Contents]):
    """Carries `contents`, which hold users' functions, along with tasks to any executor or map.

    A thread gets the very objects. Another process gets a copy whose generators have new streams.
    """

    def __init__(self, contents: _Contents, trial: Trial[_Contents]) -> None:
        self._parcel = _Parcel(os.urandom(16), (contents, trial), None)
        self._expected: bytes | None = None
        self._noise: list[list[bytes]] = []

    def task(self, function: Callable[..., Any]) -> Callable[..., Reply]:
        """A task that calls ``function(contents, *arguments)``. Give its reply to `accept`."""
        return _Task(self._parcel, function, self._expected, os.urandom(16))

    def accept(self, reply: Reply) -> Any:
        """The value of a reply, unless the copy that made it cannot be trusted."""
        if reply.arrival is not None:
            self.check(reply.arrival)
        return reply.value

    def check(self, arrival: Arrival) -> None:
        """Refuses noise that repeats. If one copy repeats another, then all do."""
        if len(set(arrival.results)) == 1 or len(self._noise) == 2:
            return
        self._noise.append(arrival.results)
        if self._noise == [arrival.results] * 2:
            source = " and ".join(arrival.generators) or "a generator or a key inside them"
            raise WorkerError(
                f"the functions draw the same noise in every worker, from {source}. Make the "
                f"generator inside the function, with numpy.random.default_rng()",
                _ADVICE,
            )


class Processes(Courier[_Contents]):
    """Fresh processes that hold `contents`. They end with this process, however it ends."""

    def __init__(self, contents: _Contents, trial: Trial[_Contents], count: int) -> None:
        super().__init__(contents, trial)
        self._packed, self._count = self._parcel.packed(), count
        # The processes get the contents once, at their start, so tasks carry only the name.
        self._parcel = _Parcel(self._parcel.name, None, b"")
        self._here = partial(_attempt, trial, contents)
        first = self._here()
        self._expected = first if self._here() == first else None
        self._resources = ExitStack()
        self._pool: Any = None

    def submit(self, task: Callable[..., Reply], *arguments: Any) -> Future[Reply]:
        """Starts a task, and the processes if they are not running."""
        if self._pool is None:
            self._start()
        future: Future[Reply] = self._pool.submit(task, *arguments)
        return future

    def check(self, arrival: Arrival) -> None:
        super().check(arrival)
        if self._expected is None or set(arrival.results) == {self._expected}:
            return
        if all(self._here() == self._expected for _ in range(_MOST_TRIALS)):
            raise WorkerError(
                "the functions give other results in a fresh process, which imports your modules "
                "anew and lacks what you changed in them at run time",
                _ADVICE,
            )
        self._expected = None

    def stop(self, *, kill: bool) -> None:
        """Ends the processes. A later task starts new ones."""
        with self._resources:
            pool, self._pool = self._pool, None
            if pool is not None:
                pool.shutdown(kill_workers=kill)

    def _start(self) -> None:
        from multiprocessing import current_process

        from loky import ProcessPoolExecutor
        from loky.backend import get_context

        # A daemon is denied children lest it leave orphans, which these cannot become.
        process = current_process()
        self._resources.callback(setattr, process, "daemon", process.daemon)
        process.daemon = False
        context = get_context("loky")
        lifeline, _ = map(self._resources.enter_context, context.Pipe(duplex=False))
        self._pool = ProcessPoolExecutor(
            self._count, context=context, initializer=_serve, initargs=(lifeline, self._packed)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.stop(kill=kind is not None)


class _Parcel:
    """Contents that turn into bytes only if an executor pickles them."""

    def __init__(self, name: bytes, original: Any, packed: bytes | None) -> None:
        self.name, self.original, self._packed = name, original, packed

    def packed(self) -> bytes:
        if self._packed is None:
            try:
                self._packed = generators.dumps(self.original)
            except Exception as error:
                raise WorkerError(
                    f"the functions cannot be sent to another process ({error})", _ADVICE
                ) from error
        return self._packed

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.name, None, self.packed())


#: In a worker, the `name` and the `contents` of the parcel that this thread opened last.
_opened = threading.local()
#: In one of our own processes, the parcel that it was started with.
_delivered = b""


@dataclass(frozen=True)
class _Task:
    parcel: _Parcel
    function: Callable[..., Any]
    #: What the trial gives in the caller, if that is known and always the same.
    expected: bytes | None
    #: It differs each time, or Dask would answer with an earlier task's result.
    nonce: bytes

    def __call__(self, *arguments: Any) -> Reply:
        if self.parcel.original is not None:
            return Reply(self.function(self.parcel.original[0], *arguments), None)
        arrival = None if getattr(_opened, "name", None) == self.parcel.name else self._open()
        name, _opened.name = self.parcel.name, None
        value = self.function(_opened.contents, *arguments)
        # After an exception the arrival is lost, so the next task opens the parcel again.
        _opened.name = name
        return Reply(value, arrival)

    def _open(self) -> Arrival:
        try:
            contents, trial = generators.loads(self.parcel.packed() or _delivered)
        except Exception as error:
            raise WorkerError(
                f"the functions cannot be loaded in another process ({error!r})", _ADVICE
            ) from error
        if not self.parcel.packed():
            # The process is ours, so the generators that its imports made are ours to change.
            generators.renew_all()
        _opened.contents = contents
        results = [_attempt(trial, contents)]
        if results != [self.expected]:
            results.append(_attempt(trial, contents))
        if len(set(results)) == 1:
            return Arrival(results, [])
        before = generators.states()
        results.append(_attempt(trial, contents))
        while len(set(results)) < _DISTINCT_RESULTS and len(results) < _MOST_TRIALS:
            results.append(_attempt(trial, contents))
        used = [name for name, state in generators.states().items() if before.get(name) != state]
        return Arrival(results, used)


def _attempt(trial: Trial[_Contents], contents: _Contents) -> bytes:
    """A function that fails is for the real work to report."""
    try:
        return trial(contents)
    except Exception as error:
        return type(error).__name__.encode()


def _serve(lifeline: Any, packed: bytes) -> None:
    """Starts a worker. The system closes the other end of the pipe when the parent dies."""
    global _delivered
    _delivered = packed

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    # Ctrl-C in a terminal reaches the workers too, but it is for the parent to stop them.
    signal.signal(signal.SIGINT, lambda number, frame: None)
