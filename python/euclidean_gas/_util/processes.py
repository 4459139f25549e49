"""The one way in which users' functions reach other processes: ours, or their executor's."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from . import generators
from .arrays import integer
from .errors import Advised
from .fingerprint import Fingerprint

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
    """What became known of a new copy of the functions."""

    fingerprint: Fingerprint
    #: What it gave in its trials.
    results: list[bytes]
    #: The modules' generators that it drew on: again and again, and in its first call alone.
    noise: list[str]
    drawn_once: list[str]


class Reply(NamedTuple):
    """A task's `value`. The first task of each copy of the functions also has its `arrival`."""

    value: Any
    arrival: Arrival | None


class Courier(Generic[_Contents]):
    """Carries `contents`, which hold users' functions, along with tasks to any executor or map.

    A thread gets the very objects. Another process gets a copy, which must be the same function
    and have noise of its own. `functions` names the parts to compare, if not all of `contents`.
    """

    def __init__(
        self,
        contents: _Contents,
        trial: Trial[_Contents],
        functions: Mapping[str, object] | None = None,
    ) -> None:
        self._cargo = _Cargo(contents, trial, functions or {"function": contents})
        self._parcel = _Parcel(os.urandom(16), self._cargo, None)
        self._expected: bytes | None = None
        self._is_noisy = False
        self._noise: list[list[bytes]] = []

    def task(self, function: Callable[..., Any]) -> Callable[..., Reply]:
        """A task that calls ``function(contents, *arguments)``. Give its reply to `accept`."""
        return _Task(self._parcel, function, os.urandom(16))

    def accept(self, reply: Reply) -> Any:
        """The value of a reply, unless the copy that made it cannot be trusted."""
        if reply.arrival is not None:
            self._check(reply.arrival)
        return reply.value

    def _check(self, arrival: Arrival) -> None:
        changes = arrival.fingerprint.changes(self._cargo.fingerprint)
        if changes:
            raise WorkerError(
                "the functions are not what another process gets when it imports your modules: "
                f"{next(iter(changes.values()))}. Put such a change into the module's file, or "
                "pass the value along with the function, as functools.partial does",
                _ADVICE,
            )
        if len(set(arrival.results)) > 1:
            self._check_noise(arrival)
        elif self._expected is not None or arrival.drawn_once:
            self._check_result(arrival.results[0])

    def _check_result(self, result: bytes) -> None:
        """Refuses a steady result that is not the caller's, unless the caller's is not steady."""
        if self._expected is None:
            self._expected = self._cargo.attempt()
        if self._is_noisy or result == self._expected:
            return
        self._is_noisy = any(self._cargo.attempt() != self._expected for _ in range(_MOST_TRIALS))
        if not self._is_noisy:
            raise WorkerError(
                "the functions give other results in a fresh process, although their code and "
                "values are the same. They read something from outside that differs there, or "
                "build on random numbers without a fixed seed",
                _ADVICE,
            )

    def _check_noise(self, arrival: Arrival) -> None:
        """Refuses noise that repeats. If one copy repeats another, then all do."""
        if len(self._noise) == 2:
            return
        self._noise.append(arrival.results)
        if self._noise == [arrival.results] * 2:
            source = " and ".join(arrival.noise) or "a generator or a key inside them"
            raise WorkerError(
                f"the functions draw the same noise in every worker, from {source}. Make the "
                f"generator inside the function, with numpy.random.default_rng()",
                _ADVICE,
            )


class Processes(Courier[_Contents]):
    """Fresh processes that hold `contents`. They end with this process, however it ends."""

    def __init__(
        self,
        contents: _Contents,
        trial: Trial[_Contents],
        count: int,
        functions: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(contents, trial, functions)
        self._packed, self._count = self._parcel.packed(), count
        # The processes get the contents once, at their start, so tasks carry only the name.
        self._parcel = _Parcel(self._parcel.name, None, b"")
        # They run on this machine, so they owe the very bits that the caller gets.
        before = self._cargo.fingerprint
        self._expected = self._cargo.attempt()
        self._cargo.fingerprint = before.settled(Fingerprint.of(self._cargo.functions))
        self._resources = ExitStack()
        self._pool: Any = None

    def submit(self, task: Callable[..., Reply], *arguments: Any) -> Future[Reply]:
        """Starts a task, and the processes if they are not running."""
        if self._pool is None:
            self._start()
        future: Future[Reply] = self._pool.submit(task, *arguments)
        return future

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


@dataclass(eq=False)
class _Cargo:
    """What a courier carries."""

    contents: Any
    trial: Trial[Any]
    functions: Mapping[str, object]

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.functions)

    def attempt(self) -> bytes:
        """The trial. A function that fails is for the real work to report."""
        try:
            return self.trial(self.contents)
        except Exception as error:
            return type(error).__name__.encode()


class _Parcel:
    """A cargo that turns into bytes only if an executor pickles it."""

    def __init__(self, name: bytes, original: _Cargo | None, packed: bytes | None) -> None:
        self.name, self.original, self._packed = name, original, packed

    def packed(self) -> bytes:
        if self._packed is None:
            cargo = self.original
            assert cargo is not None
            like = cargo.fingerprint.without_functions()
            try:
                # The new cargo leaves the fingerprint behind.
                self._packed = generators.dumps((replace(cargo), like))
            except Exception as error:
                raise WorkerError(
                    f"the functions cannot be sent to another process ({error})", _ADVICE
                ) from error
        return self._packed

    def __reduce__(self) -> tuple[object, ...]:
        return _Parcel, (self.name, None, self.packed())


#: In a worker, the `name` of the parcel that this thread opened last, and its `copy`.
_opened = threading.local()
#: In one of our own processes, the parcel that it was started with.
_delivered = b""


@dataclass(frozen=True)
class _Task:
    parcel: _Parcel
    function: Callable[..., Any]
    #: It differs each time, or Dask would answer with an earlier task's result.
    nonce: bytes

    def __call__(self, *arguments: Any) -> Reply:
        if self.parcel.original is not None:
            return Reply(self.function(self.parcel.original.contents, *arguments), None)
        is_new = getattr(_opened, "name", None) != self.parcel.name
        # After an exception the arrival is lost, so the next task opens the parcel again.
        _opened.name = None
        if is_new:
            _opened.copy = _Copy(self.parcel)
        copy: _Copy = _opened.copy
        value = copy.watch.call(partial(self.function, copy.cargo.contents, *arguments))
        _opened.name = self.parcel.name
        return Reply(value, copy.arrival if is_new else None)


class _Copy:
    """The functions on a worker, after their trials."""

    def __init__(self, parcel: _Parcel) -> None:
        try:
            (cargo, like), travelled = generators.loads(parcel.packed() or _delivered)
        except Exception as error:
            raise WorkerError(
                f"the functions cannot be loaded in another process ({error!r})", _ADVICE
            ) from error
        self.cargo: _Cargo = cargo
        before = Fingerprint.of(cargo.functions, like)

        # The first call may build the landscape, and does so from the streams that it came with.
        at_first = generators.states()
        first = cargo.attempt()
        after_first = generators.states()
        # Only in a process of ours may we change the generators that its imports made.
        is_ours = not parcel.packed()
        self.watch = generators.Watch(generators.in_this_process() if is_ours else travelled)
        second = self.watch.call(cargo.attempt)
        results = [second, cargo.attempt()] if self.watch.has_renewed else [first, second]
        while 1 < len(set(results)) < _DISTINCT_RESULTS and len(results) < _MOST_TRIALS:
            results.append(cargo.attempt())

        noise = _changed(after_first, generators.states())
        # An executor's own threads may draw from Python's global generator at any time.
        drawn_once = _changed(at_first, after_first) - noise - {"random._inst"}
        fingerprint = before.settled(Fingerprint.of(cargo.functions, like))
        self.arrival = Arrival(fingerprint, results, sorted(noise), sorted(drawn_once))


def _changed(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> set[str]:
    return {name for name, state in before.items() if after.get(name) != state}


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
