//! The source of a step's random numbers: the seed, unless the caller supplies them.

use std::ops::Range;

use itertools::izip;
use nalgebra::DMatrix;

use crate::config::{Collision, GasConfig, Pairing};
use crate::error::{Result, require};
use crate::memory::at_least;
use crate::numerics::lanes::dot;
use crate::numerics::rows::{count, first_non_finite, row, rows};
use crate::numerics::simd::vectorized;
use crate::random::{DRAWS_A_VECTOR, KeyedNormals, Role, Stream, Streams};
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
        let lone = count(&now.state.alive) == 1 && now.history.is_empty();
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

/// One kind of draw, for all rows of a step.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub given: Option<&'a [f64]>,
    pub stream: Stream,
}

impl<'a> Source<'a> {
    /// One uniform for each row in `range`, which starts at an even row.
    #[inline]
    pub fn uniforms(self, range: &Range<usize>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        if let Some(given) = self.given {
            return &given[range.clone()];
        }
        let drawn = at_least(buffer, range.len().next_multiple_of(DRAWS_A_VECTOR));
        self.stream.uniforms(range.start, drawn);
        &drawn[..range.len()]
    }

    /// `d` normals for each row of a block. A row's draws depend on where its block starts.
    #[inline]
    pub fn normals(self, range: &Range<usize>, d: usize, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        if let Some(given) = self.given {
            return rows(given, d, range);
        }
        let len = range.len() * d;
        let drawn = at_least(buffer, len.next_multiple_of(DRAWS_A_VECTOR));
        self.stream.normals(range.start * d, drawn);
        &drawn[..len]
    }
}

/// The draws of one step.
pub struct Draws<'a> {
    /// The step's number. The first is 1.
    pub step: u64,
    pub given: &'a Innovations,
    streams: Streams,
}

impl<'a> Draws<'a> {
    #[inline]
    pub fn new(seed: u128, step: u64, given: &'a Innovations) -> Self {
        Self { step, given, streams: Streams::new(seed, step) }
    }

    #[inline]
    pub fn stream(&self, role: Role) -> Stream {
        self.streams.get(role)
    }

    #[inline]
    pub fn source(&self, role: Role) -> Source<'a> {
        let given = match role {
            Role::Gate => &self.given.gate,
            Role::Jitter => &self.given.jitter,
            Role::Rotation => &self.given.rotations,
            Role::Thermostat => &self.given.thermostat,
            Role::Diffusion => &self.given.diffusion,
            Role::Start | Role::Companion | Role::Donor => &None,
        };
        Source { given: given.as_deref(), stream: self.stream(role) }
    }

    /// ζ for each recipient, padded to an even length.
    pub fn jitter<'n>(
        &self,
        recipients: &[u32],
        d: usize,
        normals: &'n mut KeyedNormals,
    ) -> &'n [f64] {
        let Source { given, stream } = self.source(Role::Jitter);
        let jitter = normals.draw(stream, recipients.iter().map(|&i| i.into()), d);
        if let Some(given) = given {
            for (&i, out) in izip!(recipients, jitter.chunks_exact_mut(d.next_multiple_of(2))) {
                if self.given.jitter_drawn.as_ref().is_none_or(|drawn| drawn[i as usize]) {
                    out[..d].copy_from_slice(row(given, d, i as usize));
                }
            }
        }
        jitter
    }
}
