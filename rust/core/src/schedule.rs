//! Parameters that change from step to step.

use std::sync::Arc;

use crate::config::{GasConfig, PerAxis};
use crate::error::{Error, Result, require};

/// Gives one field of a configuration its value for a step. A wall may have one for each axis.
type Setter = fn(&mut GasConfig, &[f64]);

/// The values of some fields, for each step after `first`. Cloning it copies none.
#[derive(Clone)]
pub struct Schedule {
    first: u64,
    steps: u64,
    columns: Arc<[(Setter, Vec<f64>)]>,
    moves_walls: bool,
}

impl Schedule {
    /// The schedule of `steps` steps, for a swarm that has taken `first`. Each column is a field's
    /// name and its values: one a step, or for a wall perhaps one an axis.
    pub fn new(first: u64, steps: u64, columns: Vec<(String, Vec<f64>)>) -> Result<Self> {
        let moves_walls = columns.iter().any(|(name, _)| name == "low" || name == "high");
        let resolved = columns.into_iter().map(|(name, values)| {
            let (len, is_wall) = (values.len() as u64, name == "low" || name == "high");
            require!(
                len == steps || (is_wall && len > 0 && len.is_multiple_of(steps)),
                "the schedule of {name} must have a value for each of the {steps} steps, got {len}"
            );
            Ok((setter(&name)?, values))
        });
        Ok(Self { first, steps, columns: resolved.collect::<Result<_>>()?, moves_walls })
    }

    /// Checks the configuration of every step.
    pub fn validate(&self, config: &GasConfig) -> Result<()> {
        let mut config = config.clone();
        for (index, step) in (self.first + 1..=self.first + self.steps).enumerate() {
            self.apply(step, &mut config);
            config.validate().map_err(|error| {
                Error::Invalid(format!("at index {index} of the schedule, {error}"))
            })?;
        }
        Ok(())
    }

    /// Gives a configuration the values of step number `step`, if the schedule covers it.
    pub fn apply(&self, step: u64, config: &mut GasConfig) {
        if step <= self.first || step > self.first + self.steps {
            return;
        }
        for (set, values) in self.columns.iter() {
            let width = values.len() / self.steps as usize;
            set(config, &values[(step - self.first - 1) as usize * width..][..width]);
        }
    }

    pub(crate) fn moves_walls(&self) -> bool {
        self.moves_walls
    }
}

fn wall(values: &[f64]) -> PerAxis {
    if let [all] = values { PerAxis::All(*all) } else { PerAxis::Each(values.to_vec()) }
}

fn setter(name: &str) -> Result<Setter> {
    macro_rules! fields {
        ($($field:ident)*) => {
            match name {
                $(stringify!($field) => Ok(|config, values| config.$field = values[0]),)*
                "low" => Ok(|config, values| config.low = wall(values)),
                "high" => Ok(|config, values| config.high = wall(values)),
                _ => Err(Error::Invalid(format!("{name} is not a real number, so it has no schedule"))),
            }
        };
    }
    fields!(
        h companion_width donor_width position_radius velocity_radius velocity_weight
        velocity_penalty separation_floor reward_std_floor diversity_std_floor reward_amplitude
        diversity_amplitude reward_offset diversity_offset reward_exponent diversity_exponent
        clone_saturation clone_epsilon jitter restitution mass friction velocity_noise
        position_noise velocity_cap locality viscosity viscosity_width
    )
}
