"""How a step's time and memory grow with the swarm. Give a path to also draw the figure."""

import subprocess
import sys
from typing import Any

import numpy as np

import euclidean_gas as eg
from timing import Job, duration, enough_steps, race, stepping, table, warm_swarm

PEAK_MEMORY = """
import re, pathlib, euclidean_gas as eg
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
before = peak()
eg.Swarm(eg.GasConfig.euclidean(2), eg.objectives.Quadratic(), n=10**7, seed=1).run(5)
print(1024 * (peak() - before))
"""


def ten_million() -> None:
    row = table("Threads", "Walker-step, N = 20,000", "N = 10,000,000", "Growth")
    for threads in (1, 2):
        small, large = (warm_swarm(n, 2, threads=threads) for n in (20_000, 10**7))
        few, many = race(stepping(small, 500), stepping(large), rounds=4)
        row(threads, duration(few / 10**7), duration(many / 10**7), f"{many / few:.2f}")
    used = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
    print(f"\nPeak memory at N = 10,000,000: {used / 1e9:.2f} GB, {used / 1e7:.0f} bytes a walker.")


def hard_step(n: int, shape: str, **fields: Any) -> Job:
    """The first step from a start that is hard on the samplers, the same one every call."""
    warm = warm_swarm(n, 2)
    x, alive = np.array(warm.x), np.array(warm.alive)
    if shape == "one survivor":
        alive[1:] = False
    if shape == "64 clusters":
        x = 0.02 * x + np.random.default_rng(0).integers(-4, 4, (n, 2)) / 2.5
    config, start = warm.config.replace(**fields), {"x": x, "v": warm.v, "alive": alive}
    return lambda: eg.Swarm(config, warm.objective, **start, seed=3, threads=1).run(1)


def hard_cases() -> None:
    row = table("Start", "Setting", "Walker-step, N = 20,000", "Time at N = 200,000")
    cases: list[tuple[str, str, dict[str, Any]]] = [
        (shape, f"widths {width}", {"companion_width": width, "donor_width": width})
        for shape, widths in [
            ("one cloud", [2, 0.3, 0.1, 0.03, 0.01, 0.001]),
            ("one survivor", [2, 0.001]),
            ("64 clusters", [0.1, 0.01]),
        ]
        for width in widths
    ]
    cases.append(("one cloud", "greedy", {"pairing": "greedy"}))
    cases.append(
        ("one cloud", "greedy, width 0.01", {"pairing": "greedy", "companion_width": 0.01})
    )
    for shape, setting, fields in cases:
        small, large = race(*(hard_step(n, shape, **fields) for n in (20_000, 200_000)), rounds=3)
        row(shape, setting, duration(small / 20_000), f"{large / small:.1f}×")


def figure(path: str) -> None:
    import matplotlib.pyplot as plt

    import peers

    _, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    sizes = [4**k for k in range(3, 12)]
    for threads, label in [(1, "euclidean-gas, 1 thread"), (2, "euclidean-gas, 2 threads")]:
        runs = ((n, enough_steps(n, 2), warm_swarm(n, 2, threads=threads)) for n in sizes)
        times = [race(stepping(swarm, k), rounds=3)[0] / k / n for n, k, swarm in runs]
        axes.loglog(sizes, 1e9 * np.array(times), "o-", label=label)
    for peer, label in [(peers.numpy_gas, "dense NumPy"), (peers.jax_gas, "dense JAX")]:
        times = [race(peer(warm_swarm(n, 2)), rounds=3)[0] / n for n in sizes[:4]]
        axes.loglog(sizes[:4], 1e9 * np.array(times), "s--", label=label)
    axes.set(xlabel="walkers, at d = 2", ylabel="nanoseconds a walker-step")
    axes.grid(alpha=0.3)
    axes.legend()
    plt.savefig(path, dpi=110)


def main() -> None:
    ten_million()
    hard_cases()


if __name__ == "__main__":
    figure(sys.argv[1]) if sys.argv[1:] else main()
