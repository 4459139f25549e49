"""The cost of the laws, in steps of the same swarm, and their memory. All on one thread."""

import resource
import subprocess
import sys
from functools import partial

import euclidean_gas as eg
from timing import duration, race, table


def swarm(
    n: int,
    d: int,
    threads: int = 1,
    objective: str = "Quadratic",
    ball: float = 0,
    **fields: object,
) -> eg.Swarm:
    config = eg.GasConfig.euclidean(d=d, **fields)
    valid = eg.regions.Ball(0, ball) if ball else None
    function = getattr(eg.objectives, objective)()
    made = eg.Swarm(config, function, n=n, seed=1, threads=threads, valid=valid)
    made.run(20)
    return made


def all_walkers(laws: eg.WalkerLaws) -> object:
    return laws.clone_probability, laws.death_probability


def ask(query, frozen: eg.Swarm, samples: int | None) -> object:
    return query(eg.WalkerLaws(frozen, samples=samples, seed=1))


def against_steps() -> None:
    row = table("N", "d", "Variant", "Samples", "Time", "Steps", "Steps a sample")
    for n, d, samples, fields in [
        (1000, 2, 10_000, {}),
        (1000, 2, 10_000, {"objective": "Rastrigin"}),
        (1000, 2, 10_000, {"objective": "Rosenbrock"}),
        (1000, 2, 2000, {"ball": 1.5}),
        (1000, 2, 2000, {"ball": 0.5}),
        (1000, 16, 2000, {}),
        (1000, 256, 200, {}),
        (1000, 2, 2000, {"pairing": "greedy"}),
        (1000, 2, 500, {"companion_width": 0.05, "donor_width": 0.05}),
        (1000, 2, 200, {"locality": 1}),
        (50, 2, 10_000, {}),
        (100_000, 2, 200, {}),
    ]:
        frozen, moving, steps = swarm(n, d, **fields), swarm(n, d, **fields), samples // 4
        jobs = partial(ask, all_walkers, frozen, samples), partial(moving.run, steps)
        laws, run = race(*jobs, rounds=3)
        cost, variant = laws / run * steps, ", ".join(f"{k}={v}" for k, v in fields.items())
        row(n, d, variant, samples, duration(laws), f"{cost:,.0f}", f"{cost / samples:.2f}")


def one_walker() -> None:
    queries = {
        "fitness(i)": lambda laws: laws.fitness(0),
        "cloned_position(i)": lambda laws: laws.cloned_position(0).covariance,
        "next_position(i)": lambda laws: laws.next_position(0).covariance,
        "death(i)": lambda laws: laws.death(0),
        "all walkers": all_walkers,
    }
    row = table("N", "Samples", *(f"`{name}`" for name in queries))
    for n in (6, 16, 1000, 100_000):
        frozen = swarm(n, 2)
        times = race(*(partial(ask, query, frozen, None) for query in queries.values()), rounds=2)
        row(n, eg.WalkerLaws(frozen).samples, *map(duration, times))


def threads() -> None:
    jobs = (partial(ask, all_walkers, swarm(1000, 2, count), 10_000) for count in (1, 2))
    one, two = race(*jobs, rounds=3)
    print(f"\nTwo threads are {one / two:.2f} times as fast as one at N = 1000.")


def peak_growth(n: int) -> int:
    """The bytes by which the laws of all walkers raise this process's peak memory, on Linux."""
    ask(all_walkers, swarm(20, 2), 200)
    frozen = swarm(n, 2)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ask(all_walkers, frozen, 200)
    return 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


def memory() -> None:
    row = table("N", "Peak memory", "Bytes a walker")
    for n in (1000, 10_000, 100_000):
        peak = int(subprocess.check_output([sys.executable, __file__, str(n)]))
        row(n, f"{peak / 1e6:.1f} MB", round(peak / n))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(peak_growth(int(sys.argv[1])))
    else:
        # First, since a child process starts with its parent's peak.
        memory()
        against_steps()
        one_walker()
        threads()
