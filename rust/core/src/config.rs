//! The parameters of the gas: declared, defaulted and validated here alone.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};

/// The largest dimension.
pub const MAX_DIMENSION: usize = 256;

/// One value for all axes, or one for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or one number for each axis")]
#[non_exhaustive]
pub enum PerAxis<T = f64> {
    /// The same on every axis.
    All(T),
    /// One for each axis.
    Each(Vec<T>),
}

impl<T: Copy> PerAxis<T> {
    /// The values on `d` axes.
    pub fn expand(&self, d: usize) -> Vec<T> {
        match self {
            Self::All(value) => vec![*value; d],
            Self::Each(values) => values.clone(),
        }
    }

    /// The value on one axis.
    pub fn on(&self, axis: usize) -> T {
        match self {
            Self::All(value) => *value,
            Self::Each(values) => values[axis],
        }
    }

    pub(crate) fn check(&self, name: &str, d: usize) -> Result<()> {
        if let Self::Each(values) = self {
            let len = values.len();
            require!(
                len == d,
                "{name} has {len} entries; give one value, or one for each of the d = {d} axes"
            );
        }
        Ok(())
    }
}

/// How measurement companions are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pairing {
    /// Each alive row draws its own.
    Independent,
    /// The lowest unmatched row draws a partner among the unmatched, until none is left.
    Greedy,
}

/// What cloning does to velocities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Collision {
    /// Each connected component turns about its mean velocity by one orthogonal matrix.
    Component,
    /// A recipient takes its donor's velocity.
    Copy,
    /// Each recipient turns by its own rotation about the mean of its donor's group.
    DonorGroup,
}

/// When the box and the region are tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Absorption {
    /// Once, at the end of the step.
    Terminal,
    /// After every stage.
    Substep,
}

/// The parameters of the gas. Start from [`GasConfig::euclidean`], and set what differs.
///
/// ```
/// use euclidean_gas::GasConfig;
///
/// let mut config = GasConfig::euclidean(2, 0.04);
/// config.restitution = 1.0;
/// assert!(config.validate().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default = "GasConfig::without_dimension")]
#[non_exhaustive]
pub struct GasConfig {
    /// The dimension, from 1 to 256.
    pub d: usize,
    /// The time step.
    pub h: f64,
    /// ε_D, the kernel width for companions. Infinite for uniform draws.
    pub companion_width: f64,
    /// ε_C, the kernel width for donors. Infinite for uniform draws.
    pub donor_width: f64,
    /// R_x, the radius of the squashed positions. Infinite for no squashing.
    pub position_radius: f64,
    /// R_v, the radius of the squashed velocities. Infinite for no squashing.
    pub velocity_radius: f64,
    /// λ_v, the weight of velocities in squared distances.
    pub velocity_weight: f64,
    /// λ_vel: the reward is -U - λ_vel·|v|².
    pub velocity_penalty: f64,
    /// δ_D, the least separation.
    pub separation_floor: f64,
    /// σ_min of the reward.
    pub reward_std_floor: f64,
    /// σ_min of the separation.
    pub diversity_std_floor: f64,
    /// A of the reward's logistic map.
    pub reward_amplitude: f64,
    /// A of the separation's logistic map.
    pub diversity_amplitude: f64,
    /// η of the reward's logistic map.
    pub reward_offset: f64,
    /// η of the separation's logistic map.
    pub diversity_offset: f64,
    /// α, the reward's exponent in the fitness.
    pub reward_exponent: f64,
    /// β, the separation's exponent in the fitness.
    pub diversity_exponent: f64,
    /// p_max, the relative gain in fitness at which cloning is certain. Infinite if only the dead
    /// clone.
    pub clone_saturation: f64,
    /// ε_clone, added to the fitness that a gain is relative to.
    pub clone_epsilon: f64,
    /// σ_clone, the deviation of a clone from its donor.
    pub jitter: f64,
    /// α_restitution, the factor on relative velocities in a collision.
    pub restitution: f64,
    /// m: the acceleration is -∇U/m.
    pub mass: f64,
    /// γ, the rate at which the thermostat damps velocities.
    pub friction: f64,
    /// σ_v, the thermostat's noise.
    pub velocity_noise: f64,
    /// σ_x, the final diffusion's noise.
    pub position_noise: f64,
    /// V_alg, the bound on speed after a step. Infinite for no cap.
    pub velocity_cap: f64,
    /// The lower walls of the closed box. They may be infinite.
    pub low: PerAxis,
    /// The upper walls of the closed box. They may be infinite.
    pub high: PerAxis,
    /// The axes whose walls are joined, and so kill no walker.
    pub periodic: PerAxis<bool>,
    /// How companions are drawn.
    pub pairing: Pairing,
    /// ρ, the kernel width of local statistics. Infinite for global ones.
    pub locality: f64,
    /// What cloning does to velocities.
    pub collision: Collision,
    /// When the box is tested.
    pub absorption: Absorption,
    /// W, the number of past frames that donors also come from.
    pub donor_history: usize,
    /// ν, the strength of the viscous force.
    pub viscosity: f64,
    /// ℓ, the kernel width of the viscous force.
    pub viscosity_width: f64,
}

impl GasConfig {
    /// The canonical gas in `d` dimensions with time step `h`.
    pub fn euclidean(d: usize, h: f64) -> Self {
        Self {
            d,
            h,
            companion_width: 2.0,
            donor_width: 2.0,
            position_radius: 2.0,
            velocity_radius: 2.0,
            velocity_weight: 1.0,
            velocity_penalty: 0.0,
            separation_floor: 1e-3,
            reward_std_floor: 0.1,
            diversity_std_floor: 0.1,
            reward_amplitude: 2.0,
            diversity_amplitude: 2.0,
            reward_offset: 0.1,
            diversity_offset: 0.1,
            reward_exponent: 1.0,
            diversity_exponent: 1.0,
            clone_saturation: 1.0,
            clone_epsilon: 1e-6,
            jitter: 0.1,
            restitution: 0.5,
            mass: 1.0,
            friction: 1.0,
            velocity_noise: 1.0,
            position_noise: 0.1,
            velocity_cap: 2.0,
            low: PerAxis::All(-2.0),
            high: PerAxis::All(2.0),
            periodic: PerAxis::All(false),
            pairing: Pairing::Independent,
            locality: f64::INFINITY,
            collision: Collision::Component,
            absorption: Absorption::Terminal,
            donor_history: 0,
            viscosity: 0.0,
            viscosity_width: 1.0,
        }
    }

    fn without_dimension() -> Self {
        Self::euclidean(0, 0.04)
    }

    /// Checks every field's range, and that the variants have a meaning together.
    pub fn validate(&self) -> Result<()> {
        macro_rules! check {
            ($allowed:literal, $test:expr, [$($field:ident),*]) => {$(
                let value = self.$field;
                require!($test(value), "{} must be {}, got {value:?}", stringify!($field), $allowed);
            )*};
        }
        check!("an integer from 1 to 256", |d| (1..=MAX_DIMENSION).contains(&d), [d]);
        check!("between 0 and 1", |x| (0.0..=1.0).contains(&x), [restitution]);
        check!(
            "positive and finite",
            |x: f64| x > 0.0 && x.is_finite(),
            [
                h,
                separation_floor,
                reward_std_floor,
                diversity_std_floor,
                reward_amplitude,
                diversity_amplitude,
                reward_offset,
                diversity_offset,
                clone_epsilon,
                mass
            ]
        );
        check!(
            "positive or inf",
            |x| x > 0.0,
            [
                companion_width,
                donor_width,
                position_radius,
                velocity_radius,
                clone_saturation,
                velocity_cap,
                locality,
                viscosity_width
            ]
        );
        check!(
            "finite and at least 0",
            |x: f64| x >= 0.0 && x.is_finite(),
            [
                velocity_weight,
                velocity_penalty,
                reward_exponent,
                diversity_exponent,
                jitter,
                friction,
                velocity_noise,
                position_noise,
                viscosity
            ]
        );
        require!(
            self.reward_exponent + self.diversity_exponent > 0.0,
            "reward_exponent and diversity_exponent are both 0; at least one must be positive"
        );
        self.low.check("low", self.d)?;
        self.high.check("high", self.d)?;
        self.periodic.check("periodic", self.d)?;
        for axis in 0..self.d {
            let (low, high) = (self.low.on(axis), self.high.on(axis));
            require!(
                !self.periodic.on(axis) || (high - low).is_finite(),
                "a periodic axis needs finite walls, got low = {low:?} and high = {high:?} on axis {axis}"
            );
            require!(
                low < high,
                "low must be below high, got low = {low:?} and high = {high:?} on axis {axis}"
            );
        }
        let history = self.donor_history;
        require!(
            history == 0 || self.collision == Collision::Copy,
            "donor_history = {history} needs collision = \"copy\": a past donor cannot collide"
        );
        require!(
            history == 0 || self.locality.is_infinite(),
            "donor_history = {history} needs locality = inf, got {:?}: a past donor has no local statistics",
            self.locality
        );
        Ok(())
    }

    /// The lower and upper walls on each axis.
    pub fn bounds(&self) -> (Vec<f64>, Vec<f64>) {
        (self.low.expand(self.d), self.high.expand(self.d))
    }

    /// The walls that kill: the bounds, but infinite on a periodic axis.
    pub fn walls(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut low, mut high) = self.bounds();
        for axis in (0..self.d).filter(|&axis| self.periodic.on(axis)) {
            (low[axis], high[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        (low, high)
    }

    /// Whether this is the canonical transition, at any values of its parameters, and no variant.
    pub fn is_canonical(&self) -> bool {
        let (low, high) = self.walls();
        let scales = [
            self.clone_saturation,
            self.companion_width,
            self.donor_width,
            self.position_radius,
            self.velocity_radius,
            self.velocity_cap,
        ];
        scales.iter().chain(&low).chain(&high).all(|scale| scale.is_finite())
            && self.pairing == Pairing::Independent
            && self.locality.is_infinite()
            && self.collision == Collision::Component
            && self.absorption == Absorption::Terminal
            && self.viscosity == 0.0
    }
}
