"""Statistical checks. Each returns a p-value, and `assert_law` pairs it with its controls."""

import numpy as np
from scipy import stats

# Low enough that a change of the random streams rarely trips one of several hundred checks.
LEVEL = 1e-5

# Fine bins at both ends show a truncated tail, which a Kolmogorov-Smirnov test would miss.
_EDGES = np.concatenate([[0, 0.002, 0.02], np.linspace(0.1, 0.9, 9), [0.98, 0.998, 1]])


def assert_law(p_value, right, *wrong):
    """Assert that the test `p_value` accepts `right` and rejects every one of `wrong`."""
    assert wrong, "a statistical test needs a control"
    p = p_value(right)
    assert p > LEVEL, f"the specified law is rejected: p = {p:.3g}"
    for k, control in enumerate(wrong):
        p = p_value(control)
        assert p < LEVEL, f"control {k} is not rejected: p = {p:.3g}"


def all_of(p_values):
    """Bonferroni's p-value for several hypotheses together."""
    p_values = np.ravel(p_values)
    return np.minimum(1.0, p_values.min() * p_values.size)


def frequencies(counts, probabilities):
    """Chi-square test of counts, pooling the cells that expect fewer than ten."""
    counts, probabilities = np.ravel(counts), np.ravel(probabilities)
    if counts[probabilities == 0].any():
        return 0.0
    expected = probabilities * (counts.sum() / probabilities.sum())
    order = np.argsort(expected)
    counts, expected = counts[order], expected[order]
    pooled = max(np.sum(expected < 10), np.searchsorted(np.cumsum(expected), 10) + 1)
    starts = np.r_[0, pooled : len(counts)]
    if len(starts) == 1:
        return 1.0
    return stats.chisquare(
        np.add.reduceat(counts, starts), np.add.reduceat(expected, starts)
    ).pvalue


def uniform(u):
    """Test that independent values are uniform on [0, 1]."""
    u = np.ravel(u)
    binned = frequencies(np.histogram(np.clip(u, 0, 1), _EDGES)[0], np.diff(_EDGES))
    return all_of([binned, stats.kstest(u, "uniform", method="asymp").pvalue])


def normal(z):
    """Test that independent values are standard normal."""
    return uniform(stats.norm.cdf(z))


def categorical(chosen, probabilities, order):
    """Test draws `chosen[repeat, row]` against one law a row, `probabilities[row]`.

    A draw's place in its row's cumulative distribution, spread over its own atom, is uniform
    whatever the law, so rows pool. `order[row]` lists the outcomes: the test sees a bias along it.
    """
    rows = np.arange(len(probabilities))
    order = np.broadcast_to(order, probabilities.shape)
    cumulative = np.empty_like(probabilities)
    cumulative[rows[:, None], order] = np.cumsum(probabilities[rows[:, None], order], axis=1)
    atoms = probabilities[rows, chosen]
    if (atoms == 0).any():
        return 0.0
    return uniform(cumulative[rows, chosen] - atoms * np.random.default_rng(0).random(atoms.shape))


def means(samples, expected, stderr=0.0):
    """Test the means along the first axis against figures with standard errors `stderr`."""
    samples = np.asarray(samples, dtype=float)
    # The floor lets a constant sample match to rounding.
    error = np.sqrt(samples.var(axis=0, ddof=1) / len(samples) + np.square(stderr) + 1e-24)
    return all_of(2 * stats.norm.sf(np.abs(samples.mean(axis=0) - expected) / error))


def same_law(first, second):
    """Test that each column of two samples has one distribution."""
    first, second = (np.reshape(sample, (len(sample), -1)) for sample in (first, second))
    return all_of(stats.ks_2samp(first, second, method="asymp").pvalue)


def uncorrelated(columns):
    """Test that no two columns of a sample are correlated."""
    correlation = np.corrcoef(columns, rowvar=False)
    pairs = correlation[np.triu_indices_from(correlation, 1)]
    return all_of(2 * stats.norm.sf(np.abs(pairs) * np.sqrt(len(columns))))
