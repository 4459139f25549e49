//! Where the stages report what they computed. Without a recording, reporting does nothing.

use std::ops::Range;

use crate::blocks::Rows;

/// The moments of a step at which the walkers are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Before the step.
    Input,
    /// After cloning and collisions.
    Clone,
    /// After the first kick.
    B1,
    /// After the first drift.
    A1,
    /// After the thermostat.
    O,
    /// After the second drift.
    A2,
    /// After the second kick.
    B2,
    /// After the position diffusion.
    Diffusion,
    /// After the velocity cap.
    Cap,
    /// After the domain is tested: the step's output.
    Terminal,
}

impl Stage {
    /// Every stage in order, with its name.
    pub const ALL: [(Self, &str); 10] = [
        (Self::Input, "input"),
        (Self::Clone, "clone"),
        (Self::B1, "B1"),
        (Self::A1, "A1"),
        (Self::O, "O"),
        (Self::A2, "A2"),
        (Self::B2, "B2"),
        (Self::Diffusion, "diffusion"),
        (Self::Cap, "cap"),
        (Self::Terminal, "terminal"),
    ];
}

/// A recorded array with `d` numbers a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plane {
    /// Positions after cloning.
    CloneX,
    /// Velocities after the collisions.
    CloneV,
    /// Velocities after the first kick.
    B1V,
    /// Positions after the first drift.
    A1X,
    /// Velocities after the thermostat.
    OV,
    /// Positions after the second drift.
    A2X,
    /// Velocities after the second kick.
    B2V,
    /// The acceleration of the first kick.
    FirstForce,
    /// The acceleration of the second kick.
    SecondForce,
    /// ζ, the unscaled jitter. It is 0 for a row that did not clone.
    Jitter,
    /// ξ_v, the thermostat's unscaled noise.
    Thermostat,
    /// ξ_x, the diffusion's unscaled noise.
    Diffusion,
}

/// A recorded array with one number a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Column {
    /// The standardized reward.
    RewardScore,
    /// The standardized separation.
    DiversityScore,
    /// The chance of cloning, given the fitnesses and the donor.
    AcceptProbability,
    /// U, the uniform that is held against that chance.
    Gate,
}

/// Arrays of equal length in one allocation, or none.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    values: Vec<f64>,
    len: usize,
}

impl Arrays {
    pub fn get(&self, index: usize) -> &[f64] {
        &self.values[index * self.len..][..self.len]
    }

    /// The part `range` of each array.
    fn part(&self, range: Range<usize>) -> Self {
        let parts = self.values.chunks(self.len).map(|array| &array[range.clone()]);
        Self { values: parts.collect::<Vec<_>>().concat(), len: range.len() }
    }

    /// A sink for all rows.
    #[inline]
    pub fn sink(&mut self) -> Sink<'_> {
        if self.values.is_empty() {
            return Sink::default();
        }
        Sink(self.values.chunks_mut(self.len).collect())
    }
}

/// All that a step reports beyond its working arrays. The default records nothing.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub planes: Arrays,
    pub columns: Arrays,
}

impl Record {
    pub const PLANES: usize = Plane::Diffusion as usize + 1;
    pub const COLUMNS: usize = Column::Gate as usize + 1;

    pub fn new(n: usize, d: usize) -> Self {
        let zeros = |count, len| Arrays { values: vec![0.0; count * len], len };
        Self { planes: zeros(Self::PLANES, n * d), columns: zeros(Self::COLUMNS, n) }
    }

    /// The record of some rows. That of all rows is moved out, and not copied.
    pub fn take_rows(&mut self, rows: &Range<usize>, d: usize) -> Self {
        if rows.len() == self.columns.len {
            return std::mem::take(self);
        }
        let planes = self.planes.part(rows.start * d..rows.end * d);
        Self { planes, columns: self.columns.part(rows.clone()) }
    }
}

/// Some rows' part of some [`Arrays`].
#[derive(Default)]
pub struct Sink<'a>(Vec<&'a mut [f64]>);

impl Rows for Sink<'_> {
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self {
        Self(self.0.iter_mut().map(|array| array.take_rows(len, remaining)).collect())
    }
}

impl Sink<'_> {
    pub fn plane(&mut self, plane: Plane) -> Option<&mut [f64]> {
        self.0.get_mut(plane as usize).map(|part| &mut **part)
    }

    pub fn put_plane(&mut self, plane: Plane, values: &[f64]) {
        self.put(plane as usize, values);
    }

    pub fn put_column(&mut self, column: Column, values: &[f64]) {
        self.put(column as usize, values);
    }

    fn put(&mut self, index: usize, values: &[f64]) {
        if let Some(part) = self.0.get_mut(index) {
            part.copy_from_slice(values);
        }
    }
}
