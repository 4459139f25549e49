//! All that one step drew and computed.

use std::sync::{Arc, OnceLock};

use itertools::izip;

use crate::config::{Collision, GasConfig};
use crate::innovations::Innovations;
use crate::numerics::rows::{row, within};
use crate::random::{Role, Stream};
use crate::record::{Column, Plane, Record, Stage};
use crate::stages::Context;
use crate::stages::collision::{
    component_matrix, recipient_matrix, relative_velocities, rotation_count,
};
use crate::stages::groups::Groups;
use crate::stages::reward::Reward;
use crate::state::State;
use crate::step::Stages;
use crate::summary::Summary;

#[derive(Clone, Debug)]
enum Rotations {
    Drawn(Stream),
    Given(Vec<f64>),
}

/// All that one step drew and computed. Measurements of dead rows are 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepTrace {
    /// The step in a few numbers. An extinct swarm takes no step, and has none.
    pub summary: Option<Summary>,
    /// The walkers before the step.
    pub input: Arc<State>,
    /// The walkers after it.
    pub output: Arc<State>,
    /// Each row's companion: -1 for a dead row, and itself for a row that has no other.
    pub companion: Vec<i64>,
    /// Each row's donor.
    pub donor: Vec<i64>,
    /// How many steps old each donor's frame is.
    pub donor_frame: Vec<i64>,
    /// Each row's reward.
    pub reward: Vec<f64>,
    /// Each row's regularized distance to its companion.
    pub separation: Vec<f64>,
    /// Each row's fitness.
    pub fitness: Vec<f64>,
    /// The rows that cloned, in increasing order.
    pub recipients: Vec<u32>,
    /// The [`Stage`] at which each row died, or -1.
    pub death_stage: Vec<i8>,
    collision: Collision,
    groups: Groups,
    rotations: Rotations,
    /// Each recipient's velocity relative to its donor group, once a rotation is asked for.
    relative: OnceLock<Vec<f64>>,
    record: Record,
}

impl StepTrace {
    /// The trace of a swarm that is extinct.
    pub(crate) fn without_step(config: &GasConfig, state: &Arc<State>) -> Self {
        let n = state.n();
        Self {
            summary: None,
            input: state.clone(),
            output: state.clone(),
            companion: vec![-1; n],
            donor: vec![-1; n],
            donor_frame: vec![0; n],
            reward: vec![0.0; n],
            separation: vec![0.0; n],
            fitness: vec![0.0; n],
            recipients: Vec::new(),
            death_stage: vec![-1; n],
            collision: config.collision,
            groups: Groups::default(),
            rotations: Rotations::Given(Vec::new()),
            relative: OnceLock::new(),
            record: Record::new(n, config.d),
        }
    }

    /// The trace of one swarm in the step that `stages` just took to `output`.
    pub(crate) fn new(
        context: &Context,
        swarm: usize,
        (reward, stages): (&Reward, &Stages),
        output: &Arc<State>,
        record: &mut Record,
        summary: Summary,
    ) -> Self {
        let Stages { companions, donors, fitness, .. } = stages;
        let Context { config, draws, .. } = context;
        let (rows, d) = (context.layout.rows_of(swarm), config.d);
        let own_row = |&i: &u32| i - rows.start as u32;
        let input = context.input.state.part(rows.clone(), d);
        let drawn = Rotations::Drawn(draws.stream_of(swarm, Role::Rotation));
        Self {
            summary: Some(summary),
            companion: izip!(&companions.rows[rows.clone()], &input.alive)
                .map(|(j, &alive)| if alive { own_row(j).into() } else { -1 })
                .collect(),
            donor: donors.rows[rows.clone()].iter().map(|j| own_row(j).into()).collect(),
            donor_frame: rows.clone().map(|i| donors.age(i) as i64).collect(),
            reward: reward.values[rows.clone()].to_vec(),
            separation: companions.separation[rows.clone()].to_vec(),
            fitness: izip!(&fitness.values[rows.clone()], &input.alive)
                .map(|(&kept, &alive)| if alive { fitness.map.value(kept) } else { 0.0 })
                .collect(),
            recipients: within(&stages.gates.recipients, &rows).iter().map(own_row).collect(),
            death_stage: stages.kinetics.deaths[rows.clone()].to_vec(),
            collision: config.collision,
            groups: stages.grouping.groups.of_swarm(&rows),
            rotations: draws.given.rotations.clone().map_or(drawn, Rotations::Given),
            input,
            output: output.part(rows.clone(), d),
            relative: OnceLock::new(),
            record: record.take_rows(&rows, d),
        }
    }

    /// The memory that a trace takes for each walker, with its output and without its input.
    pub fn bytes_per_row(d: usize) -> f64 {
        8.0 * ((Record::PLANES + 2) * d + Record::COLUMNS + 8) as f64
    }

    /// The dimension.
    pub fn d(&self) -> usize {
        self.input.x.len() / self.input.n()
    }

    /// A recorded array with `d` numbers a row.
    pub fn plane(&self, plane: Plane) -> &[f64] {
        self.record.planes.get(plane as usize)
    }

    /// A recorded array with one number a row.
    pub fn column(&self, column: Column) -> &[f64] {
        self.record.columns.get(column as usize)
    }

    /// The positions at a stage.
    pub fn x(&self, stage: Stage) -> &[f64] {
        match self.reached(stage) {
            Stage::Input => &self.input.x,
            Stage::Clone | Stage::B1 => self.plane(Plane::CloneX),
            Stage::A1 | Stage::O => self.plane(Plane::A1X),
            Stage::A2 | Stage::B2 => self.plane(Plane::A2X),
            Stage::Diffusion | Stage::Cap | Stage::Terminal => &self.output.x,
        }
    }

    /// The velocities at a stage.
    pub fn v(&self, stage: Stage) -> &[f64] {
        match self.reached(stage) {
            Stage::Input => &self.input.v,
            Stage::Clone => self.plane(Plane::CloneV),
            Stage::B1 | Stage::A1 => self.plane(Plane::B1V),
            Stage::O | Stage::A2 => self.plane(Plane::OV),
            Stage::B2 | Stage::Diffusion => self.plane(Plane::B2V),
            Stage::Cap | Stage::Terminal => &self.output.v,
        }
    }

    /// The marks at a stage.
    pub fn alive(&self, stage: Stage) -> Vec<bool> {
        match self.reached(stage) {
            Stage::Input => self.input.alive.clone(),
            _ => self.death_stage.iter().map(|&death| death < 0 || death > stage as i8).collect(),
        }
    }

    fn reached(&self, stage: Stage) -> Stage {
        if self.summary.is_some() { stage } else { Stage::Input }
    }

    /// Whether each row cloned.
    pub fn accepted(&self) -> Vec<bool> {
        let mut accepted = vec![false; self.input.n()];
        self.recipients.iter().for_each(|&i| accepted[i as usize] = true);
        accepted
    }

    /// Each row's component, or -1. Components are numbered in the order of their lowest recipients.
    pub fn component(&self) -> Vec<i64> {
        let mut component = vec![-1; self.input.n()];
        if self.collision == Collision::Component {
            for group in 0..self.groups.count() {
                self.groups.get(group).iter().for_each(|&i| component[i as usize] = group as i64);
            }
        }
        component
    }

    /// How many matrices the step applied.
    pub fn rotation_count(&self) -> usize {
        rotation_count(self.collision, &self.groups)
    }

    /// The row-major matrix of a component, or under donor groups that of a recipient, counted in
    /// the order of `recipients`. It is built on each call.
    pub fn rotation(&self, index: usize) -> Option<Vec<f64>> {
        let (d, v) = (self.d(), &self.input.v);
        (index < self.rotation_count()).then(|| match (&self.rotations, self.collision) {
            (Rotations::Given(matrices), _) => row(matrices, d * d, index).to_vec(),
            (&Rotations::Drawn(stream), Collision::Component) => {
                component_matrix(stream, v, d, self.groups.get(index))
            }
            (&Rotations::Drawn(stream), _) => {
                let relative =
                    self.relative.get_or_init(|| relative_velocities(&self.groups, v, d));
                let recipient = self.recipients[index];
                recipient_matrix(stream, recipient, row(relative, d, recipient as usize))
            }
        })
    }

    /// Everything that the step drew, for [`crate::Swarm::replay`].
    pub fn innovations(&self) -> Innovations {
        Innovations {
            companion: Some(self.companion.clone()),
            donor: Some(self.donor.clone()),
            donor_frame: Some(self.donor_frame.clone()),
            gate: Some(self.column(Column::Gate).to_vec()),
            jitter: Some(self.plane(Plane::Jitter).to_vec()),
            jitter_drawn: Some(self.accepted()),
            rotations: Some((0..).map_while(|index| self.rotation(index)).flatten().collect()),
            thermostat: Some(self.plane(Plane::Thermostat).to_vec()),
            diffusion: Some(self.plane(Plane::Diffusion).to_vec()),
        }
    }
}
