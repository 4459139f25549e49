"""What the engine is timed against: the same law written densely for NumPy and JAX, and CBXpy."""

from typing import Any

import numpy as np

import euclidean_gas as eg
from timing import Job


def dense_step(xp: Any, c: eg.GasConfig, state: Any, draws: Any, segment_sum: Any) -> Any:
    """One canonical step on U = |x|²/2, with N × N weights and a rotation for every row."""
    (x, v, alive), (uniforms, normals, rotation) = state, draws
    rows = xp.arange(len(x))

    def squash(z: Any, radius: float) -> Any:
        return radius * z / (radius + xp.linalg.norm(z, axis=1, keepdims=True))

    def choose(width: float, u: Any) -> Any:
        totals = xp.cumsum(eligible * xp.exp(-squared / (2 * width**2)), axis=1)
        return (totals <= u[:, None] * totals[:, -1:]).sum(axis=1)

    def channel(y: Any, floor: float, amplitude: float, offset: float) -> Any:
        deviation = xp.sqrt(xp.var(y, where=alive) + floor**2)
        return amplitude / (1 + xp.exp((xp.mean(y, where=alive) - y) / deviation)) + offset

    features = xp.hstack([squash(x, c.position_radius), squash(v, c.velocity_radius)])
    lengths = (features**2).sum(axis=1)
    squared = xp.maximum(lengths[:, None] + lengths - 2 * features @ features.T, 0)
    eligible = alive & (rows[:, None] != rows)
    companion, donor = choose(c.companion_width, uniforms[0]), choose(c.donor_width, uniforms[1])
    separation = xp.sqrt(squared[rows, companion] + c.separation_floor**2)
    fitness = channel(-0.5 * (x**2).sum(1), c.reward_std_floor, c.reward_amplitude, c.reward_offset)
    fitness *= channel(separation, c.diversity_std_floor, c.diversity_amplitude, c.diversity_offset)
    gain = (fitness[donor] - fitness) / (c.clone_saturation * (fitness + c.clone_epsilon))
    accepted = (uniforms[2] < gain) | ~alive

    root = xp.where(accepted, donor, rows)
    for _ in range(len(x).bit_length()):
        root = root[root]
    mean = segment_sum(v, root)[root] / segment_sum(xp.ones((len(x), 1)), root)[root]
    v = mean + c.restitution * xp.einsum("nij,nj->ni", rotation[root], v - mean)
    x = xp.where(accepted[:, None], x[donor] + c.jitter * normals[0], x)

    damping = np.exp(-c.friction * c.h)
    v = v - c.h / 2 * x
    x = x + c.h / 2 * v
    v = damping * v + c.velocity_noise * np.sqrt((1 - damping**2) / (2 * c.friction)) * normals[1]
    x = x + c.h / 2 * v
    v = v - c.h / 2 * x
    x = x + c.position_noise * np.sqrt(c.h) * normals[2]
    return x, squash(v, c.velocity_cap), ((x >= c.low) & (x <= c.high)).all(axis=1)


def haar_by_qr(xp: Any, normals: Any) -> Any:
    q, r = xp.linalg.qr(normals)
    return q * xp.sign(xp.diagonal(r, axis1=1, axis2=2))[:, None, :]


def haar_in_the_plane(xp: Any, uniforms: Any) -> Any:
    """The quicker way at d = 2: an angle, and a reflection for every other matrix."""
    angle, sign = 2 * np.pi * uniforms[0], xp.where(uniforms[1] < 0.5, 1.0, -1.0)
    cos, sin = xp.cos(angle), xp.sin(angle)
    return xp.stack([cos, -sign * sin, sin, sign * cos], axis=1).reshape(-1, 2, 2)


def numpy_gas(swarm: eg.Swarm) -> Job:
    """Each call takes a step from where the last one ended, and returns the state."""
    (n, d), rng = swarm.x.shape, np.random.default_rng(0)
    state = swarm.x, swarm.v, swarm.alive

    def segment_sum(values: Any, segments: Any) -> Any:
        sums = np.zeros_like(values)
        np.add.at(sums, segments, values)
        return sums

    def step() -> Any:
        nonlocal state
        rotation = haar_by_qr(np, rng.standard_normal((n, d, d)))
        draws = rng.random((3, n)), rng.standard_normal((3, n, d)), rotation
        state = dense_step(np, swarm.config, state, draws, segment_sum)
        return state

    return step


def jax_step(config: eg.GasConfig, key: Any, state: Any) -> Any:
    """A dense step with its draws, for JAX to trace."""
    import jax

    (n, d), (a, b, c) = state[0].shape, jax.random.split(key, 3)
    if d == 2:
        rotation = haar_in_the_plane(jax.numpy, jax.random.uniform(c, (2, n)))
    else:
        rotation = haar_by_qr(jax.numpy, jax.random.normal(c, (n, d, d)))
    draws = jax.random.uniform(a, (3, n)), jax.random.normal(b, (3, n, d)), rotation
    return dense_step(jax.numpy, config, state, draws, lambda y, s: jax.ops.segment_sum(y, s, n))


def jax_gas(swarm: eg.Swarm) -> Job:
    """As `numpy_gas`, compiled by JAX in double precision."""
    import jax

    jax.config.update("jax_enable_x64", True)
    key, state = jax.random.key(0), (swarm.x, swarm.v, swarm.alive)

    @jax.jit
    def compiled(key: Any, state: Any) -> Any:
        key, own = jax.random.split(key)
        return key, jax_step(swarm.config, own, state)

    def step() -> Any:
        nonlocal key, state
        key, state = jax.block_until_ready(compiled(key, state))
        return state

    step()
    return step


def jax_ensemble(config: eg.GasConfig, replicas: int, n: int, steps: int) -> Job:
    """The share of walkers with x₀ > 0 after each step, over seeds. It is compiled already."""
    import jax

    jax.config.update("jax_enable_x64", True)
    jnp = jax.numpy

    def step(state: Any, key: Any) -> Any:
        x, _, alive = state = jax_step(config, key, state)
        return state, jnp.mean(x[:, 0] > 0, where=alive)

    def run(key: Any) -> Any:
        keys = jax.random.split(key, steps + 1)
        x = jax.random.uniform(keys[0], (n, config.d), minval=-1, maxval=1)
        return jax.lax.scan(step, (x, jnp.zeros_like(x), jnp.ones(n, bool)), keys[1:])[1]

    compiled = jax.jit(lambda keys: jax.vmap(run)(keys).mean(axis=0))
    keys = jax.random.split(jax.random.key(0), replicas)

    def job() -> Any:
        return np.asarray(compiled(keys))

    job()
    return job


def consensus(swarm: eg.Swarm) -> Job:
    """A step of CBXpy's consensus-based optimizer, with as many particles. Its law is another."""
    from cbx.dynamics import CBO

    dynamics = CBO(
        lambda x: 0.5 * (x**2).sum(axis=-1), x=np.array(swarm.x), f_dim="3D", verbosity=0
    )
    return dynamics.step


def blocked_kernel_sums(points: Any, values: Any, width: float, block: int = 128) -> Any:
    """Σⱼ exp(-|pᵢ - pⱼ|²/2·width²)·valuesⱼ over blocks of rows, as it is usually written."""
    lengths, sums = (points**2).sum(axis=1), np.empty_like(values)
    for start in range(0, len(points), block):
        rows = slice(start, start + block)
        squared = lengths[rows, None] + lengths - 2 * points[rows] @ points.T
        sums[rows] = np.exp(squared * (-0.5 / width**2)) @ values
    return sums


def tuned_kernel_sums(points: Any, values: Any, width: float, block: int = 128) -> Any:
    """The same in the fewest passes: one product gives the exponents, and exp works in place."""
    scaled = points / width
    halves = -0.5 * (scaled**2).sum(axis=1, keepdims=True)
    ones = np.ones_like(halves)
    left, right = np.hstack([scaled, halves, ones]), np.hstack([scaled, ones, halves]).T.copy()
    sums = np.empty_like(values)
    for start in range(0, len(points), block):
        weights = left[start : start + block] @ right
        sums[start : start + block] = np.exp(weights, out=weights) @ values
    return sums
