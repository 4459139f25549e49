"""The one way in which users' functions reach other processes: ours, or their executor's."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from . import generators
from .arrays import integer
from .errors import Advised
from .fingerprint import Fingerprint

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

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


class Findings(NamedTuple):
    """What a worker found when it tried its new copy of the functions."""

    fingerprint: Fingerprint
    results: list[bytes]
    #: The names of the modules' generators that it drew on in later calls.
    noise: list[str]
    #: Whether it drew on one in its first call alone, to build its landscape.
    drew_once: bool


class Reply(NamedTuple):
    """A task's `value`. The first task of each copy of the functions also has its `findings`."""

    value: Any
    findings: Findings | None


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
        self._payload = _Payload(contents, trial, functions or {"function": contents})
        self._sent: _Payload[_Contents] | _Pickled = self._payload
        #: The result of the trial in this process, once it is known.
        self._expected: bytes | None = None
        self._is_noisy = False
        self._noisy_results: list[list[bytes]] = []

    def task(self, function: Callable[..., object]) -> Callable[..., Reply]:
        """A task that calls ``function(contents, *arguments)``. Give its reply to `accept`."""
        return _Task(self._sent, function, os.urandom(16))

    def accept(self, reply: Reply) -> Any:
        """The value of a reply, unless the copy that made it cannot be trusted."""
        if reply.findings is not None:
            self._check(reply.findings)
        return reply.value

    def _check(self, findings: Findings) -> None:
        for change in findings.fingerprint.changes(self._payload.fingerprint).values():
            raise WorkerError(
                "the functions are not what another process gets when it imports your modules: "
                f"{change}. Put such a change into the module's file, or pass the value along "
                "with the function, as functools.partial does",
                _ADVICE,
            )
        if len(set(findings.results)) > 1:
            self._check_noise(findings)
        elif self._expected is not None or findings.drew_once:
            self._check_result(findings.results[0])

    def _check_result(self, result: bytes) -> None:
        """Refuses a steady result that is not the caller's, unless the caller's is not steady."""
        if self._expected is None:
            self._expected = self._payload.attempt()
        if self._is_noisy or result == self._expected:
            return
        self._is_noisy = any(self._payload.attempt() != self._expected for _ in range(_MOST_TRIALS))
        if not self._is_noisy:
            raise WorkerError(
                "the functions give other results in a fresh process, although their code and "
                "values are the same. They read something from outside that differs there, or "
                "build on random numbers without a fixed seed",
                _ADVICE,
            )

    def _check_noise(self, findings: Findings) -> None:
        """Refuses noise that repeats. If one copy repeats another then all do, so two suffice."""
        if len(self._noisy_results) == 2:
            return
        is_repeated = findings.results in self._noisy_results
        self._noisy_results.append(findings.results)
        if is_repeated:
            source = " and ".join(findings.noise) or "a generator or a key inside them"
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
        payload = self._payload
        self._count, self._pickled = count, payload.pickled
        # The processes get the contents once, at their start, so tasks carry only the key.
        self._sent = _Pickled(payload.key, None)
        # They run on this machine, so they owe the very bits that the caller gets.
        self._expected = payload.attempt()
        payload.fingerprint = payload.fingerprint.settled(Fingerprint.of(payload.functions))
        self._resources = ExitStack()
        self._pool: Executor | None = None

    def submit(self, task: Callable[..., Reply], *arguments: object) -> Future[Reply]:
        """Starts a task, and the processes if they are not running."""
        self._pool = self._pool or self._start()
        return self._pool.submit(task, *arguments)

    def stop(self, *, kill: bool) -> None:
        """Ends the processes. A later task starts new ones."""
        with self._resources:
            pool, self._pool = self._pool, None
            if pool is not None:
                pool.shutdown(kill_workers=kill)  # type: ignore[call-arg]

    def _start(self) -> Executor:
        from multiprocessing import current_process

        from loky import ProcessPoolExecutor
        from loky.backend import get_context

        # A daemon is denied children lest it leave orphans, which these cannot become.
        process = current_process()
        self._resources.callback(setattr, process, "daemon", process.daemon)
        process.daemon = False
        context = get_context("loky")
        reader, writer = context.Pipe(duplex=False)
        self._resources.enter_context(reader)
        self._resources.enter_context(writer)
        pool: Executor = ProcessPoolExecutor(
            self._count, context=context, initializer=_serve, initargs=(reader, self._pickled)
        )
        return pool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.stop(kill=kind is not None)


class _Payload(Generic[_Contents]):
    """What a courier carries. It turns into bytes only if an executor pickles it."""

    def __init__(
        self, contents: _Contents, trial: Trial[_Contents], functions: Mapping[str, object]
    ) -> None:
        self.contents, self.trial, self.functions = contents, trial, functions
        self.key = os.urandom(16)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.functions)

    @cached_property
    def pickled(self) -> bytes:
        like = self.fingerprint.without_functions()
        try:
            return generators.dumps((self.contents, self.trial, self.functions, like))
        except Exception as error:
            reason = f"the functions cannot be sent to another process ({error})"
            raise WorkerError(reason, _ADVICE) from error

    def attempt(self) -> bytes:
        """The trial. A function that fails is for the real work to report."""
        try:
            return self.trial(self.contents)
        except Exception as error:
            return type(error).__name__.encode()

    def __reduce__(self) -> tuple[object, ...]:
        return _Pickled, (self.key, self.pickled)


@dataclass(frozen=True)
class _Pickled:
    """A payload in another process. It has no `data` if the process was started with them."""

    key: bytes
    data: bytes | None


#: In a worker, the `copy` that this thread used last.
_thread = threading.local()
#: In one of our own processes, the payload that it was started with.
_initial_data = b""


@dataclass(frozen=True)
class _Task(Generic[_Contents]):
    payload: _Payload[_Contents] | _Pickled
    function: Callable[..., object]
    #: It differs each time, or Dask would answer with an earlier task's result.
    nonce: bytes

    def __call__(self, *arguments: object) -> Reply:
        if isinstance(self.payload, _Payload):
            return Reply(self.function(self.payload.contents, *arguments), None)
        # A task that raises loses its findings, so the copy is kept only after a success.
        copy = vars(_thread).pop("copy", None)
        is_new = copy is None or copy.key != self.payload.key
        if is_new:
            copy = _Copy(self.payload)
        value = copy.watch.call(partial(self.function, copy.contents, *arguments))
        _thread.copy = copy
        return Reply(value, copy.findings if is_new else None)


class _Copy:
    """The functions on a worker, after their trials."""

    def __init__(self, pickled: _Pickled) -> None:
        try:
            loaded, own_generators = generators.loads(pickled.data or _initial_data)
        except Exception as error:
            reason = f"the functions cannot be loaded in another process ({error!r})"
            raise WorkerError(reason, _ADVICE) from error
        contents, trial, functions, like = loaded
        self.key, self.contents = pickled.key, contents
        attempt = _Payload(contents, trial, functions).attempt
        before = Fingerprint.of(functions, like)

        # The first call may build the landscape, and does so from the streams that it came with.
        at_first = generators.states()
        first = attempt()
        after_first = generators.states()
        # Only in a process of ours may we change the generators that its imports made.
        is_ours = pickled.data is None
        self.watch = generators.Watch(generators.in_this_process() if is_ours else own_generators)
        second = self.watch.call(attempt)
        results = [second, attempt()] if self.watch.has_renewed else [first, second]
        while 1 < len(set(results)) < _DISTINCT_RESULTS and len(results) < _MOST_TRIALS:
            results.append(attempt())

        noise = _changed(after_first, generators.states())
        # An executor's own threads may draw from Python's global generator at any time.
        drawn_once = _changed(at_first, after_first) - noise - {"random._inst"}
        fingerprint = before.settled(Fingerprint.of(functions, like))
        self.findings = Findings(fingerprint, results, sorted(noise), bool(drawn_once))


def _changed(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> set[str]:
    return {name for name, state in before.items() if after.get(name) != state}


def _serve(pipe: Connection, data: bytes) -> None:
    """Starts a worker. The system closes the other end of the pipe when the parent dies."""
    global _initial_data
    _initial_data = data

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    # Ctrl-C in a terminal reaches the workers too, but it is for the parent to stop them.
    signal.signal(signal.SIGINT, lambda number, frame: None)
