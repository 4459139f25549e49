"""Runs a command, prints its result, and turns what went wrong into an exit code."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from .._core import CoupledRowsError
from .._run.batch import users_traceback
from .._run.plan import TooLargeError
from . import _commands as commands
from ._arguments import Arguments, parser
from ._closing import as_json
from ._tables import Mistake
from ._terminal import print_error, print_result

_FAILED, _REFUSED = 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    """The ``euclidean-gas`` command. Returns its exit code."""
    arguments = parser().parse_args(argv, Arguments())
    with _stopping() as signals:
        try:
            # What an objective prints must not spoil the JSON.
            with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
                result: commands.Result = getattr(commands, arguments.command)(arguments)
        except KeyboardInterrupt:
            return _fail(arguments, f"interrupted{_how_to_go_on(arguments)}", 128 + signals[-1])
        except Exception as error:
            return _fail(arguments, *_explained(error, arguments))
    print_result(result.text)
    return _FAILED if result.has_failed else 0


@contextmanager
def _stopping() -> Iterator[list[int]]:
    """Lets a job scheduler's SIGTERM act as Ctrl-C. The list ends with the signal that came."""
    signals: list[int] = [signal.SIGINT]

    def stop(number: int, frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield signals
        return
    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield signals
    finally:
        signal.signal(signal.SIGTERM, previous)


def _explained(error: Exception, arguments: Arguments) -> tuple[str, int]:
    """The message and the exit code. An error that the command does not know is raised again."""
    if isinstance(error, Mistake | CoupledRowsError):
        return str(error), _REFUSED
    from .._util.processes import WorkerError
    from ..storage import MismatchError, MissingFunctionError, StoreError, StoreExistsError

    if lines := users_traceback(error):
        print_error(lines)
        return f"the run failed: {type(error).__name__}: {error}{_how_to_go_on(arguments)}", _FAILED
    store = arguments.store
    if isinstance(error, TooLargeError):
        less = "Record less" if store else "Write to disk with --store DIR"
        return f"{error.reason}. {less}, or run fewer replicas or steps", _REFUSED
    if isinstance(error, WorkerError):
        return f"{error.reason}. Leave out --workers and --executor", _REFUSED
    if isinstance(error, StoreExistsError) and store:
        ways = "choose another --store, replace it with --overwrite, or go on with it"
        return f"{store} already holds a store; {ways}: {commands.resume_command(store)}", _REFUSED
    if isinstance(error, MismatchError):
        unless = f"{error.unless}, give --no-verify. " if error.unless else ""
        if arguments.command == "resume":
            return f"{error.reason}. {unless}{commands.OTHER_SETTINGS}", _REFUSED
        return f"{error.reason}. {unless}Choose another --store, or --overwrite it", _REFUSED
    if isinstance(error, MissingFunctionError):
        lost = f"{store} was run with the {error.role} {error.text}, which a store cannot hold"
        return f"{lost}; name it in a file, and give --experiment FILE", _REFUSED
    if isinstance(
        error, StoreError | ImportError | FileExistsError | FileNotFoundError | MemoryError
    ):
        return str(error), _REFUSED
    if isinstance(error, ValueError | TypeError | ArithmeticError | OSError):
        return f"the run failed: {error}{_how_to_go_on(arguments)}", _FAILED
    raise error


def _how_to_go_on(arguments: Arguments) -> str:
    if arguments.command == "report" or arguments.store is None or not arguments.store.exists():
        return ""
    return f"; to go on: {commands.resume_command(arguments.store)}"


def _fail(arguments: Arguments, message: str, code: int) -> int:
    message = " ".join(message.splitlines())
    print_error(f"euclidean-gas: {message}")
    if arguments.json:
        status = {_FAILED: "failed", _REFUSED: "refused"}.get(code, "interrupted")
        print_result(as_json({"status": status, "error": message}))
    return code
