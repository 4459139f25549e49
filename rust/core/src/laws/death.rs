//! Death probabilities. The companions, donors, gates and rotations are drawn, and what follows
//! them is integrated by [`Exit`].
//!
//! To condition on the fate of one row, its edge is taken out of a sample. The other edges do not
//! depend on it, given the map. Each donor in turn is then attached to it, and the outcome counts
//! with the probability of accepting that donor, however unlikely the row is to draw it.

use itertools::{Itertools, izip};
use rand::RngExt;

use super::WalkerLaws;
use super::cloning::Candidates;
use super::exit::Exit;
use super::jitter::{Method, Starts, gathered};
use super::sampler::{Maps, Pass, Sample, Tally};
use super::ways::{cost_of_search, search};
use crate::config::Collision;
use crate::error::Result;
use crate::memory::require_memory;
use crate::numerics::lanes::{add_scaled, careful_norm};
use crate::numerics::rows::row;
use crate::random::Role;
use crate::stages::groups::NONE;
use crate::stages::{Context, haar};
use crate::step::Stages;
use crate::threads::{Interrupt, Workers};

/// Sampled probabilities of death.
#[derive(Clone, Debug)]
pub struct Deaths {
    /// The sums that the method describes.
    pub tally: Tally,
    /// How unlikely and how likely death may be in samples that were not drawn.
    pub range: [Vec<f64>; 2],
}

impl WalkerLaws {
    /// Each row's probability of death, and then that of extinction. The one range is that of the
    /// donors' clones.
    pub fn deaths(&self, interrupt: Interrupt) -> Result<Deaths> {
        self.require_terminal("the death probability")?;
        let (exit, n, d) = (Exit::new(&self.config), self.n(), self.config.d);
        let starts =
            self.coupling().is_none().then(|| self.starts(&exit, interrupt)).transpose()?;
        let tally = self.tally(self.moving(Maps::Drawn, interrupt), n + 1, |sample, out| {
            self.collide(sample)?;
            let chances = match starts {
                Some(starts) => self.exits(sample, &exit, starts)?,
                None => exit.probabilities(&self.head_out(sample, &exit, 0..n)?.1),
            };
            out[..n].copy_from_slice(&chances);
            // Given the collisions, the rows' remaining noises are independent.
            out[n] = chances.iter().product();
            Ok(())
        })?;
        let range = starts.map_or([0.0, 1.0], |starts| {
            let donors = self.candidates().points();
            let centres = starts.centres(&exit, &donors, &gathered(&starts.v, d, &donors));
            let [low, high] =
                starts.range(&exit, &donors, [(); 2].map(|()| exit.gaps([&centres; 2])));
            [low.into_iter().fold(1.0, f64::min), high.into_iter().fold(0.0, f64::max)]
        });
        Ok(Deaths { tally, range: range.map(|end| vec![end]) })
    }

    /// The *fates* of row `i` are to clone from each donor, and then to persist. The tally holds a
    /// weight for each fate, and then that weight times the probability of death, so their ratio is
    /// conditional on the fate. If maps are drawn, the weight is the probability of accepting the
    /// donor, or of persisting. A fate's range covers any collision with one other row.
    pub fn deaths_by_fate(&self, i: usize, interrupt: Interrupt) -> Result<Deaths> {
        self.check_row(i)?;
        self.require_terminal("the death probability")?;
        self.require_uncoupled("the death probability given a donor or persistence")?;
        let (exit, fates) = (Exit::new(&self.config), self.donors() + 1);
        let starts = self.starts(&exit, interrupt)?;
        let (candidates, drawn) = (self.candidates(), self.donor_probabilities(i)?);
        let weigh = |sample: &Sample, out: &mut [f64]| {
            self.weigh_fates(sample, i, &candidates, &drawn, out);
        };
        let (picked, totals) = self.pick_maps(&weigh, interrupt)?;
        let maps = if self.maps.is_some() { Maps::Picked(&picked) } else { Maps::Drawn };
        let pass = Pass { extra_work: 4 * starts.x.len(), ..self.moving(maps, interrupt) };
        let tally = self.tally(pass, 2 * fates, |sample, out| {
            let (weights, deaths) = out.split_at_mut(fates);
            weigh(sample, weights);
            // A map that was picked for a rare fate has a tiny weight, which this makes up for.
            izip!(&mut *weights, &totals).for_each(|(weight, total)| *weight /= total);
            let donors = (0..fates - 1).filter(|&j| weights[j] > 0.0).map(|j| j as u32);
            let donors = donors.collect_vec();
            let mut v = self.velocities_by_fate(sample, i, &donors, starts)?;
            if weights[fates - 1] > 0.0 {
                let (d, own) = (self.config.d, &v[donors.len() * self.config.d..]);
                let centre = exit.centres(row(&starts.x, d, i), own, row(&starts.forces, d, i));
                deaths[fates - 1] = weights[fates - 1] * exit.probabilities(&centre)[0];
            }
            v.truncate(donors.len() * self.config.d);
            let chances = self.exits_of_clones(sample.context, &exit, starts, &donors, &v)?;
            for (j, chance) in izip!(donors, chances) {
                deaths[j as usize] = weights[j as usize] * chance;
            }
            Ok(())
        })?;
        Ok(Deaths { tally, range: self.range(i, &exit, starts) })
    }

    /// Every donor. Dead rows' accelerations are 0.
    fn starts(&self, exit: &Exit, interrupt: Interrupt) -> Result<&Starts> {
        if let Some(starts) = self.starts.get() {
            return Ok(starts);
        }
        let mut workers = Workers::new(self.sampling.threads, self.work() / 100_000);
        let context = self.context(workers.threads(interrupt));
        let [mut x, mut v, mut forces] = <[Vec<f64>; 3]>::default();
        for frame in (0..=self.now.history.len()).map(|age| self.now.frame(age)) {
            x.extend(&frame.x);
            v.extend(&frame.v);
            forces.extend(self.forces(&context, &frame.x, &frame.v, &frame.alive)?);
        }
        let mut starts = Starts { x, v, forces, method: Method::Plain };
        let (rows, rng) = (&self.candidates().points()[..], &mut self.stream().generator(1));
        let force =
            |x: &[f64]| context.threads.poll().and_then(|()| self.accelerations(&context, x));
        // Neither the probes nor the search may cost much more than the samples.
        let rounds = (self.samples() / 8).clamp(25, 1250);
        if let Some(linear) = starts.linear(exit, (rows, rounds), rng, force)? {
            starts.method = linear;
        } else if cost_of_search(exit.d) / 4 <= self.samples() {
            starts.method = Method::Aimed(search(exit, &starts, (rows, self.n()), rng, force)?);
        }
        Ok(self.starts.get_or_init(|| starts))
    }

    /// Each row's probability of leaving, in a sample that has collided.
    fn exits(&self, sample: &Sample, exit: &Exit, starts: &Starts) -> Result<Vec<f64>> {
        let (n, d, Stages { donors, recipients, .. }) = (self.n(), self.config.d, &*sample.stages);
        let mut v = vec![0.0; n * d];
        sample.cloning().velocities(&(0..n), &mut v);
        let centres = exit.centres(&starts.x[..n * d], &v, &starts.forces);
        let mut chances = exit.probabilities(&centres);
        let number = |&i: &u32| (donors.age(i as usize) * n) as u32 + donors.rows[i as usize];
        let (donors, v) =
            (recipients.iter().map(number).collect_vec(), gathered(&v, d, recipients));
        let of_clones = self.exits_of_clones(sample.context, exit, starts, &donors, &v)?;
        izip!(recipients, of_clones).for_each(|(&i, chance)| chances[i as usize] = chance);
        Ok(chances)
    }

    /// The probability of leaving of a clone of each donor, with the velocity beside it.
    fn exits_of_clones(
        &self,
        context: &Context,
        exit: &Exit,
        starts: &Starts,
        donors: &[u32],
        v: &[f64],
    ) -> Result<Vec<f64>> {
        let draw = || {
            let rows = 0..donors.len();
            let noise = context.draws.source(Role::Jitter).normals(&rows, exit.d).into_owned();
            // The diffusion is integrated out, which leaves its stream free.
            (noise, context.draws.source(Role::Diffusion).uniforms(&rows).into_owned())
        };
        starts.sampled(exit, (donors, v), draw, |x| self.accelerations(context, x))
    }

    /// Writes the probability that row `i` accepts each donor, and then that it persists.
    fn weigh_fates(
        &self,
        sample: &Sample,
        i: usize,
        candidates: &Candidates,
        drawn: &[f64],
        out: &mut [f64],
    ) {
        let chances = self.chances_of_row(sample, i, &candidates.donors);
        for (&j, chance) in izip!(&candidates.numbers, chances) {
            out[j] = chance;
            out[drawn.len()] += drawn[j] * (1.0 - chance);
        }
    }

    /// If maps are enumerated, draws them from an even mixture of their laws given each fate, so
    /// that no fate is missed. Returns them with their likelihood ratios, and the fates' weights.
    #[expect(clippy::type_complexity)]
    fn pick_maps(
        &self,
        weigh: &(impl Fn(&Sample, &mut [f64]) + Sync),
        interrupt: Interrupt,
    ) -> Result<(Vec<(usize, f64)>, Vec<f64>)> {
        let Some(maps) = &self.maps else { return Ok(Default::default()) };
        let (pass, fates) = (Pass::new(Maps::Best, interrupt), self.donors() + 1);
        let tally = self.tally(pass, fates, |sample, out| {
            weigh(sample, out);
            Ok(())
        })?;
        let totals = tally.sums.into_iter().map(|total| total.max(f64::MIN_POSITIVE)).collect_vec();
        let shares = self.collect(pass, 1, |sample, out| {
            let mut weights = vec![0.0; fates];
            weigh(sample, &mut weights);
            out.push(izip!(weights, &totals).map(|(w, total)| sample.weight * w / total).sum());
            Ok(())
        })?;
        let running = shares.iter().scan(0.0, |sum, share| {
            *sum += share;
            Some(*sum)
        });
        let (running, rng) = (running.collect_vec(), &mut self.stream().generator(0));
        require_memory(16.0 * self.samples() as f64, || {
            format!("keeping {} samples", self.samples())
        })?;
        let picked = (0..self.samples()).map(|_| {
            let threshold = rng.random::<f64>() * running[maps.len() - 1];
            let index = running.partition_point(|&sum| sum <= threshold);
            (index, maps[index] / shares[index])
        });
        Ok((picked.collect(), totals))
    }

    /// The velocity of row `i` after cloning from each of some donors, and then after persisting.
    /// It is uniform on a sphere about the mean of the group that the row's edge would complete.
    fn velocities_by_fate(
        &self,
        sample: &mut Sample,
        i: usize,
        donors: &[u32],
        starts: &Starts,
    ) -> Result<Vec<f64>> {
        let (n, d, collision) = (self.n(), self.config.d, self.config.collision);
        if collision == Collision::Copy {
            return Ok([&gathered(&starts.v, d, donors), row(&starts.v, d, i)].concat());
        }
        self.decide(sample)?;
        let Stages { donors: edges, recipients, grouping, .. } = &mut *sample.stages;
        recipients.retain(|&other| other as usize != i);
        grouping.find(collision, recipients, &edges.rows, &sample.context.threads)?;

        // The size and the total velocity of what each row brings along, kept at its group's head.
        let (mut heads, mut sizes, mut sums) = (vec![NONE; n], vec![1.0; n], starts.v.clone());
        for members in (0..grouping.groups.count()).map(|group| grouping.groups.get(group)) {
            let head = members[0] as usize;
            sizes[head] = members.len() as f64;
            for &member in &members[1..] {
                add_scaled(&mut sums[head * d..][..d], 1.0, row(&starts.v, d, member as usize));
                if collision == Collision::Component {
                    heads[member as usize] = members[0];
                }
            }
        }
        let own = row(&starts.v, d, i);
        let (own_size, own_sum) = match collision {
            Collision::Component => (sizes[i], row(&sums, d, i)),
            _ => (1.0, own),
        };
        let gaussians =
            sample.context.draws.source(Role::Rotation).normals(&(0..donors.len() + 1), d);
        let (mut v, mut relative) = (vec![0.0; gaussians.len()], vec![0.0; d]);
        for (k, (v, gaussian)) in izip!(v.chunks_mut(d), gaussians.chunks(d)).enumerate() {
            let mut size = own_size;
            v.copy_from_slice(own_sum);
            if let Some(&j) = donors.get(k) {
                let head = if heads[j as usize] == NONE { j } else { heads[j as usize] } as usize;
                size += sizes[head];
                add_scaled(v, 1.0, row(&sums, d, head));
            }
            for (mean, relative, own) in izip!(&mut *v, &mut relative, own) {
                *mean /= size;
                *relative = own - *mean;
            }
            // SO(1) holds the identity alone.
            if collision == Collision::Component || d > 1 {
                haar::rotate_one(&mut relative, gaussian);
            }
            add_scaled(v, self.config.restitution, &relative);
        }
        Ok(v)
    }

    /// For each fate, the probability of leaving if row `i` meets each wall at the lowest and at the
    /// highest speed that it has now, or can get from colliding with one other row.
    fn range(&self, i: usize, exit: &Exit, starts: &Starts) -> [Vec<f64>; 2] {
        let (d, collision) = (self.config.d, self.config.collision);
        let own = row(&starts.v, d, i);
        let (mut lowest, mut highest) = (own.to_vec(), own.to_vec());
        for other in self.now.state.v.chunks(d) {
            let half = careful_norm(izip!(own, other).map(|(a, b)| 0.5 * a - 0.5 * b));
            let radius = self.config.restitution * half;
            for (lowest, highest, a, b) in izip!(&mut lowest, &mut highest, own, other) {
                *lowest = lowest.min(0.5 * a + 0.5 * b - radius);
                *highest = highest.max(0.5 * a + 0.5 * b + radius);
            }
        }
        let gaps = |x: &[f64], forces: &[f64], v: [&[f64]; 2]| {
            let [lower, upper] = v.map(|v| exit.centres(x, &v.repeat(x.len() / v.len()), forces));
            [exit.gaps([&upper, &lower]), exit.gaps([&lower, &upper])]
        };
        let collided = [&lowest[..], &highest];
        let v = if collision == Collision::Copy { [&starts.v[..]; 2] } else { collided };
        let donors = (0..self.donors() as u32).collect_vec();
        let mut range = starts.range(exit, &donors, gaps(&starts.x, &starts.forces, v));
        let v = if collision == Collision::Component { collided } else { [own; 2] };
        let persisting = gaps(row(&starts.x, d, i), row(&starts.forces, d, i), v);
        izip!(&mut range, persisting).for_each(|(end, gaps)| end.extend(exit.crossing(gaps)));
        range
    }
}
