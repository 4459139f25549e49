"""The JAX and PyTorch examples of the docs, where those libraries are installed."""

import importlib.util
import re
import subprocess
import sys

import pytest

from support import ROOT

PAGE = ROOT / "docs" / "objectives.md"
EXAMPLES = re.findall(r"^```py\n(import (\w+).*?)^```", PAGE.read_text("utf-8"), re.M | re.S)
CHECK = """
import numpy as np

config = eg.GasConfig.euclidean(d=3)
single, double = (
    eg.Swarm(config, function, n=200, seed=1).step()
    for function in (objective, eg.objectives.DoubleWell())
)
np.testing.assert_allclose(single.reward, double.reward, rtol=1e-5, atol=1e-5)
np.testing.assert_allclose(single.forces, double.forces, rtol=1e-5, atol=1e-5)
assert (single.reward == single.reward.astype(np.float32)).all()
"""


@pytest.mark.parametrize(("code", "library"), EXAMPLES, ids=[name for _, name in EXAMPLES])
def test_a_float32_objective_follows_the_native_one(code, library):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    # In a process of its own, since these libraries make later forks unsafe.
    done = subprocess.run([sys.executable, "-c", code + CHECK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
