//! Draws that the caller supplies to a step, and their checks.

use itertools::izip;
use nalgebra::DMatrix;

use crate::config::{Collision, GasConfig, Pairing};
use crate::error::{Result, require};
use crate::numerics::lanes::dot;
use crate::numerics::rows::{count, first_non_finite, row};
use crate::numerics::simd::vectorized;
use crate::snapshot::Snapshot;

/// How far from orthogonal a supplied matrix may be. Single precision passes.
const ORTHOGONALITY: f64 = 1e-6;

/// Draws that take the place of a step's own. What is `None` is drawn from the seed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Innovations {
    /// Each row's companion. Those of dead rows are ignored.
    pub companion: Option<Vec<i64>>,
    /// Each row's donor.
    pub donor: Option<Vec<i64>>,
    /// How many steps old each donor's frame is. Without it, donors come from the present.
    pub donor_frame: Option<Vec<i64>>,
    /// The gates' uniforms, in [0, 1).
    pub gate: Option<Vec<f64>>,
    /// ζ, `d` numbers a row.
    pub jitter: Option<Vec<f64>>,
    /// The rows that `jitter` speaks for, if not all. The others' ζ is drawn from the seed.
    pub jitter_drawn: Option<Vec<bool>>,
    /// The row-major `d` × `d` matrices, in the order of [`crate::StepTrace::rotation`].
    pub rotations: Option<Vec<f64>>,
    /// ξ_v, `d` numbers a row.
    pub thermostat: Option<Vec<f64>>,
    /// ξ_x, `d` numbers a row.
    pub diffusion: Option<Vec<f64>>,
}

impl Innovations {
    /// Everything is drawn from the seed.
    pub const NONE: &Self = &Self {
        companion: None,
        donor: None,
        donor_frame: None,
        gate: None,
        jitter: None,
        jitter_drawn: None,
        rotations: None,
        thermostat: None,
        diffusion: None,
    };

    /// Checks that the step could have drawn these. The collision stage counts the rotations.
    pub(crate) fn validate(&self, config: &GasConfig, now: &Snapshot) -> Result<()> {
        let (n, d) = (now.state.n(), config.d);
        for (name, rows) in [
            ("companion", &self.companion),
            ("donor", &self.donor),
            ("donor_frame", &self.donor_frame),
        ] {
            let len = rows.as_ref().map_or(n, Vec::len);
            require!(len == n, "{name} must have {n} entries, got {len}");
        }
        for (name, noise) in [
            ("jitter", &self.jitter),
            ("thermostat", &self.thermostat),
            ("diffusion", &self.diffusion),
        ] {
            require!(
                noise.as_ref().is_none_or(|z| z.len() == n * d && first_non_finite(z, d).is_none()),
                "{name} must hold {n} rows of {d} finite numbers"
            );
        }
        require!(
            self.jitter_drawn.as_ref().is_none_or(|drawn| drawn.len() == n),
            "jitter_drawn must have {n} entries"
        );
        if let Some(gate) = &self.gate {
            require!(gate.len() == n, "gate must have {n} entries, got {}", gate.len());
            for (i, u) in gate.iter().enumerate() {
                require!((0.0..1.0).contains(u), "gate[{i}] must be in [0, 1), got {u}");
            }
        }
        require!(
            self.donor.is_some() || self.donor_frame.is_none(),
            "donor_frame was given without donor"
        );
        self.validate_companions(config.pairing, &now.state.alive)?;
        self.validate_donors(now)?;
        self.validate_rotations(config)
    }

    fn validate_companions(&self, pairing: Pairing, alive: &[bool]) -> Result<()> {
        let Some(companion) = &self.companion else { return Ok(()) };
        let mut unmatched = count(alive);
        for (i, &j) in companion.iter().enumerate().filter(|&(i, _)| alive[i]) {
            require!(is_alive(alive, j), "companion[{i}] must be an alive row, got {j}");
            require!(
                j != i as i64 || unmatched == 1,
                "companion[{i}] is the row itself, although it has others to choose from"
            );
            if pairing == Pairing::Greedy {
                require!(
                    companion[j as usize] == i as i64,
                    "greedy companions come in pairs, but companion[{i}] is {j} and companion[{j}] is not {i}"
                );
                unmatched -= if j > i as i64 { 2 } else { 0 };
            }
        }
        Ok(())
    }

    fn validate_donors(&self, now: &Snapshot) -> Result<()> {
        let Some(donor) = &self.donor else { return Ok(()) };
        let candidates: usize =
            (0..=now.history.len()).map(|age| count(&now.frame(age).alive)).sum();
        let lone = candidates == 1;
        for (i, (&j, &alive)) in izip!(donor, &now.state.alive).enumerate() {
            let age = self.donor_frame.as_ref().map_or(0, |ages| ages[i]);
            let oldest = if alive { now.history.len() as i64 } else { 0 };
            require!(
                (0..=oldest).contains(&age),
                "donor_frame[{i}] must be from 0 to {oldest}, got {age}"
            );
            require!(
                is_alive(&now.frame(age as usize).alive, j),
                "donor[{i}] must be an alive row, got {j}"
            );
            require!(
                j != i as i64 || age > 0 || lone,
                "donor[{i}] is the row itself, although it has others to choose from"
            );
        }
        Ok(())
    }

    fn validate_rotations(&self, config: &GasConfig) -> Result<()> {
        let (Some(rotations), d) = (&self.rotations, config.d) else { return Ok(()) };
        require!(
            rotations.len().is_multiple_of(d * d),
            "rotations must hold whole {d} × {d} matrices"
        );
        for (c, entries) in rotations.chunks(d * d).enumerate() {
            require!(is_orthogonal(entries, d), "rotations[{c}] must be an orthogonal matrix");
            require!(
                config.collision != Collision::DonorGroup
                    || DMatrix::from_row_slice(d, d, entries).determinant() > 0.0,
                "rotations[{c}] is a reflection; collision = \"donor_group\" needs determinant +1"
            );
        }
        Ok(())
    }
}

fn is_alive(alive: &[bool], row: i64) -> bool {
    usize::try_from(row).is_ok_and(|row| alive.get(row) == Some(&true))
}

fn is_orthogonal(matrix: &[f64], d: usize) -> bool {
    vectorized!({
        let mut orthogonal = true;
        for i in 0..d {
            for j in 0..=i {
                let product = dot(row(matrix, d, i), row(matrix, d, j));
                orthogonal &= (product - f64::from(i == j)).abs() <= ORTHOGONALITY;
            }
        }
        orthogonal
    })
}
