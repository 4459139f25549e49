"""Swarms share one pool of threads, and large ones find their groups on all of them."""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import euclidean_gas as eg
from support.oracle import assert_same, make_swarm, random_state

HOLD_SWARMS = """
import os
from support.oracle import make_swarm

before = len(os.listdir("/proc/self/task"))
swarms = [make_swarm(12_000, threads=64) for _ in range(20)]
for swarm in swarms:
    swarm.run(1)
print(len(os.listdir("/proc/self/task")) - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_held_swarms_keep_no_more_threads_than_there_are_cores():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    started = subprocess.check_output([sys.executable, "-c", HOLD_SWARMS], env=environment)
    assert int(started) < len(os.sched_getaffinity(0))


@pytest.mark.parametrize("collision", ["component", "donor_group"])
@pytest.mark.parametrize("dead", [0, 0.6, 0.9999])
def test_the_groups_of_a_large_swarm_are_the_same_on_any_threads(collision, dead):
    options = {"d": 1, "state": random_state(50_001, 1, dead=dead), "collision": collision}
    one, two = (make_swarm(threads=k, **options).run(1, record="full") for k in (1, 2))
    assert_same(dict(two.summary), dict(one.summary))
    np.testing.assert_array_equal(two[0].component, one[0].component)
    np.testing.assert_array_equal(two[0].stages["clone"].v, one[0].stages["clone"].v)


def test_python_threads_may_each_run_a_swarm():
    def run(seed):
        bowl = eg.Objective(lambda x: (x * x).sum(axis=1), lambda x: 2 * x, batched=True)
        swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), bowl, n=500, seed=seed)
        return swarm.run(50, record="states").x

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(run, range(16)))
    np.testing.assert_array_equal(together, [run(seed) for seed in range(16)])


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_the_import_turns_the_gil_on():
    program = "import sys, euclidean_gas; print(sys._is_gil_enabled())"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "True\n"
    assert "euclidean_gas._core" in done.stderr
