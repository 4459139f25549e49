"""The distances, balances, constants and continuity bounds of the Euclidean Gas, as numbers.

Each function states its hypotheses, and refuses a configuration that breaks them. A bound that
the hypotheses leave unlimited is ``inf``.
"""

from __future__ import annotations

from ._balances import Balance, Balances, balances
from ._collisions import collision_covariance
from ._companions import (
    ExpectedDistanceBound,
    expected_distance_bound,
    expected_distances,
    positional_distance_bound,
    structural_distance_bound,
)
from ._counts import AliveCounts
from ._geometry import (
    algorithmic_distance,
    dispersion_distance,
    displacements,
    feature_diameter,
    physical_distance,
    squash,
    unsquash,
    unsquash_lipschitz,
)
from ._kinetics import (
    KineticConstants,
    KineticMomentBound,
    death_lipschitz,
    flow_lipschitz,
    is_nondegenerate,
    kinetic_constants,
    kinetic_moment_bound,
    mean_position,
)
from ._landscape import NonDeceptionEstimate, estimate_non_deception
from ._moments import MomentLipschitz, structural_moment_lipschitz, value_moment_lipschitz
from ._reward import reward_bound, reward_lipschitz, richness_lower_bound
from ._standardization import (
    CompositeCoefficients,
    StructuralCoefficients,
    ValueCoefficients,
    composite_coefficients,
    standardize,
    structural_coefficients,
    value_coefficients,
)
from ._transport import TransportDistance, lyapunov, transport_distance

__all__ = [
    "AliveCounts",
    "Balance",
    "Balances",
    "CompositeCoefficients",
    "ExpectedDistanceBound",
    "KineticConstants",
    "KineticMomentBound",
    "MomentLipschitz",
    "NonDeceptionEstimate",
    "StructuralCoefficients",
    "TransportDistance",
    "ValueCoefficients",
    "algorithmic_distance",
    "balances",
    "collision_covariance",
    "composite_coefficients",
    "death_lipschitz",
    "dispersion_distance",
    "displacements",
    "estimate_non_deception",
    "expected_distance_bound",
    "expected_distances",
    "feature_diameter",
    "flow_lipschitz",
    "is_nondegenerate",
    "kinetic_constants",
    "kinetic_moment_bound",
    "lyapunov",
    "mean_position",
    "physical_distance",
    "positional_distance_bound",
    "reward_bound",
    "reward_lipschitz",
    "richness_lower_bound",
    "squash",
    "standardize",
    "structural_coefficients",
    "structural_distance_bound",
    "structural_moment_lipschitz",
    "transport_distance",
    "unsquash",
    "unsquash_lipschitz",
    "value_coefficients",
    "value_moment_lipschitz",
]
