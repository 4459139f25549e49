"""The command as a process: what it imports, and what signals do to it."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import xarray as xr

import euclidean_gas as eg
from support.experiments import CONFIG, EXAMPLES, PYTHON, PYTHON_BOWL
from support.signals import is_running, wait_until
from support.storing import assert_same_run

COMMAND = [sys.executable, "-m", "euclidean_gas"]
WITHOUT_EXTRAS = """
import sys
extras = "xarray zarr google_crc32c matplotlib plotly scipy loky tqdm".split()
sys.modules.update(dict.fromkeys(extras))
from euclidean_gas.cli import main
sys.exit(main())
"""
#: An objective that gets stuck at a given call in each process.
STALLING = """
import os, pathlib, time
calls = 0
def value(x):
    global calls
    calls += 1
    if calls == int(os.environ.get("STALL", 0)):
        pathlib.Path(f"stalled-{os.getpid()}").touch()
        time.sleep(600)
    return x @ x
def slope(x):
    return 2 * x
"""


def call(command, *arguments, **options):
    return subprocess.run([*command, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("example", ["quadratic.toml", "sweep.toml"])
def test_only_a_store_needs_an_extra(example, tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, "run", EXAMPLES / example]
    done = call(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    refused = call(command, "--store", tmp_path / "s")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "pip install" in refused.stderr


def test_a_reader_may_leave_early():
    command = [*COMMAND, "run", EXAMPLES / "quadratic.toml", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("seeds", "name", "code"),
    [
        ("seed = 7", "SIGINT", 130),
        ("seed = 7", "SIGTERM", 143),
        ("seeds = 8", "SIGINT", 130),
        ("seeds = 8", "SIGTERM", 143),
        ("seeds = 8", "SIGKILL", -9),
    ],
)
def test_a_signalled_run_resumes_to_the_same_bits(tmp_path, seeds, name, code):
    many = seeds != "seed = 7"
    (tmp_path / "physics.py").write_text(STALLING)
    (tmp_path / "e.toml").write_text('record = "states"\n' + PYTHON.replace("seed = 7", seeds))
    with subprocess.Popen(
        [*COMMAND, "run", "e.toml", "--store", "s", "--workers", "2"],
        cwd=tmp_path,
        env=os.environ | {"STALL": "500" if many else "150"},
        stderr=subprocess.PIPE,
        text=True,
        # A shell that ran the tests in the background has left SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("stalled-*"))) == 1 + many)
            process.send_signal(getattr(signal, name))
            assert process.wait(60) == code
        finally:
            process.kill()
        pids = [path.name.partition("-")[2] for path in tmp_path.glob("stalled-*")]
        wait_until(lambda: not any(map(is_running, pids)))
        advice = "euclidean-gas: interrupted; to go on: euclidean-gas resume s\n"
        assert process.stderr.read() == advice or code < 0
    assert not eg.load(tmp_path / "s").finished
    assert xr.open_zarr(tmp_path / "s").sizes["seed" if many else "walker"] == (8 if many else 20)

    resumed = call(COMMAND, "resume", tmp_path / "s", "--json")
    assert json.loads(resumed.stdout)["status"] == "completed"
    stored = eg.load(tmp_path / "s")
    for trace in [replica.trace for replica in stored] if many else [stored]:
        single = eg.Swarm(CONFIG, PYTHON_BOWL, n=20, seed=trace.seed).run(10, record="states")
        assert_same_run(trace, replace(single, functions=trace.functions, metadata=trace.metadata))
