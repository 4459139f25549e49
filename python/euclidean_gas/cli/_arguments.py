"""The command's arguments and its help."""

from __future__ import annotations

import argparse
from pathlib import Path

from .._core import __version__
from .._util.paths import expanded
from ..objectives import BY_NAME

_EXIT_CODES = """\
exit codes:
  0    done, also if a swarm died out
  1    a run or a replica failed
  2    refused: a mistake in the arguments or the file, or a store that does not fit
  130  interrupted by Ctrl-C (143 by SIGTERM); a stored run can be resumed"""

_EXPERIMENT = f"""\
an experiment file:
  seed = 7              # or seeds = 100, or seeds = [1, 2, 3], for an ensemble
  walkers = 1000        # or start = "start.npy", or an .npz with x, v and alive
  steps = 200
  record = "states"     # what --store keeps: "summary", "states" or "full"
  every = 10

  [gas]                 # d, and any other field of GasConfig
  d = 2
  h = 0.04              # name = "fleming_viot" and a temperature give that system

  [objective]           # and [potential], if the force has another source
  name = "quadratic"    # or "module:name", with gradient = "module:name"

  [valid]               # optional: "ball", "polytope" or "module:name"
  name = "ball"
  radius = 1.5

  [schedule]            # optional: a ramp, or a list with a value for each step
  jitter = {{ geometric = [0.1, 0.001] }}

  [sweep]               # optional: run every combination
  friction = [0.5, 1, 2]

built-in objectives:
  {", ".join(list(BY_NAME)[:4])},
  {", ".join(list(BY_NAME)[4:])}"""


class Arguments(argparse.Namespace):
    """What `parser` reads. A command has only the options that it takes."""

    command: str
    file: Path
    store: Path | None
    overwrite: bool
    experiment: Path | None
    output: Path | None
    workers: int | None
    executor: str | None
    verify: bool
    progress: bool | None
    burn_in: int | None
    json: bool


def _workers(text: str) -> int:
    if not (text == "-1" or (text.isdecimal() and int(text) > 0)):
        raise argparse.ArgumentTypeError(f"must be an integer of at least 1, or -1, got {text!r}")
    return int(text)


def _burn_in(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be an integer of at least 0, got {text!r}")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="euclidean-gas",
        description="Run, resume and look at experiments with the Euclidean Gas.",
        epilog=f"'euclidean-gas run --help' shows an experiment file.\n\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, short: str, long: str, epilog: str = "") -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=short, description=long, epilog=epilog, formatter_class=top.formatter_class
        )

    run = command(
        "run",
        "run an experiment file",
        "Run the swarm or the ensemble that a TOML file describes, and print a summary.",
        _EXPERIMENT,
    )
    run.add_argument("file", metavar="FILE", type=expanded, help="the experiment, in TOML")
    run.add_argument(
        "--store",
        metavar="DIR",
        type=expanded,
        help="write the run here as it goes; a stored ensemble skips its finished replicas",
    )
    run.add_argument("--overwrite", action="store_true", help="replace the store that is at DIR")

    resume = command(
        "resume",
        "go on with a stored run",
        "Go on from a store's last checkpoint, to the same bits as an unbroken run.\n"
        "A module:name function is imported again, from where the run found it.",
    )
    report = command(
        "report",
        "write a stored run as an HTML page",
        "Write a stored run or ensemble as one HTML page that works offline.",
    )
    for each in (resume, report):
        each.add_argument("store", metavar="DIR", type=expanded, help="the store")
    resume.add_argument(
        "--experiment",
        metavar="FILE",
        type=expanded,
        help="take the functions from this file, as when the code has moved",
    )
    report.add_argument(
        "-o", "--output", metavar="FILE", type=expanded, help="the page (default: DIR-report.html)"
    )
    for each in (run, resume):
        each.add_argument(
            "--workers",
            metavar="N",
            type=_workers,
            help="the processes for an ensemble's Python functions, or -1 for one a core (default: "
            "none); otherwise the most threads (default: one a core)",
        )
        each.add_argument(
            "--executor",
            metavar="MODULE:NAME",
            help="run an ensemble on this concurrent.futures.Executor, or on the one it returns",
        )
        each.add_argument(
            "--no-verify",
            dest="verify",
            action="store_false",
            help="go on from a store without checking your functions, as noisy ones need",
        )
        each.add_argument(
            "--progress",
            action=argparse.BooleanOptionalAction,
            help="show a bar on stderr (default: for a long run in a terminal)",
        )
    for each in (run, resume, report):
        each.add_argument(
            "--burn-in",
            metavar="STEPS",
            type=_burn_in,
            help="also show each figure's time average after so many steps, with its error",
        )
        each.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return top
