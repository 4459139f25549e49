"""Under a limit on its address space, a process gets MemoryError and is never aborted."""

import re
import subprocess
import sys

import pytest

PROGRAM = """
import re, resource
import numpy as np
import euclidean_gas as eg

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
eg.Swarm(config, bowl, n=10).run(1)


def leave(room):
    size = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1])
    resource.setrlimit(resource.RLIMIT_AS, (size + room, size + room))


try:
    {}
except MemoryError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("leave(10**8); eg.Swarm(config, bowl, n=10**7)", "n = 10000000 .* ulimit -v"),
        ("x = np.zeros((10**8, 2)); leave(10**7); bowl.gradient(x)", "100000000 points"),
        (
            "swarm = eg.Swarm(config, bowl, n=10**7); leave(10**7); swarm.run(1)",
            "n = 10000000 .* ulimit -v",
        ),
        ("leave(10**9); print(eg.Swarm(config, bowl, n=10**5).run(2).status)", "completed"),
    ],
    ids=["new swarm", "objective", "first step", "a swarm that fits"],
)
def test_a_job_beyond_the_address_space_is_refused(job, message):
    command = [sys.executable, "-c", PROGRAM.format(job)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.search(message, done.stdout)
