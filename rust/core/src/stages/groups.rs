//! The rows that collide together.
//!
//! A row has at most one accepted edge, fitness rises strictly along the edges of alive rows, and
//! no edge leads to a dead row. So the edges form a forest, and a connected component is a root
//! with all the rows that reach it.
//!
//! Each recipient first finds its *head*: its root, or under donor groups its donor. Then the
//! recipients are sorted by head. To share that work, the rows are cut into sections. A section
//! forms the groups whose heads it holds, and then lists those whose lowest recipients it holds.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::izip;

use crate::blocks::{BySwarm, Layout, blocks, take_front};
use crate::config::Collision;
use crate::error::Result;
use crate::memory::fit;
use crate::numerics::rows::{select, within};
use crate::raw::{as_atomic, prefetch};
use crate::threads::Threads;

/// No row, group or place.
pub const NONE: u32 = u32::MAX;

/// A shorter section is not worth a task.
const LEAST_SECTION: usize = 1 << 14;
/// Every section looks into every other, so they must stay few.
const MOST_SECTIONS: usize = 256;
/// The edges that a recipient follows one by one, before pointer jumping takes over.
const PLAIN_ROUNDS: usize = 6;
/// How many turns early a loop asks for an entry that lies anywhere in memory.
const AHEAD: usize = 32;

/// Groups, numbered in the order of their lowest recipients. A group lists its head, and then its
/// recipients in increasing order.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    pub members: Vec<u32>,
    /// Where each group starts in `members`, and where the last one ends.
    starts: Vec<u32>,
    largest: u32,
}

impl Groups {
    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    fn clear(&mut self) {
        self.members.clear();
        self.starts.clear();
        self.starts.push(0);
        self.largest = 0;
    }

    /// The places in `members` of some consecutive groups.
    #[inline(always)]
    pub fn span(&self, groups: Range<usize>) -> Range<usize> {
        self.starts[groups.start] as usize..self.starts[groups.end] as usize
    }

    #[inline(always)]
    pub fn get(&self, group: usize) -> &[u32] {
        &self.members[self.span(group..group + 1)]
    }

    /// For each swarm the number of its groups, and of the members of its largest.
    #[inline]
    pub fn count_by_swarm(&self, layout: Layout) -> BySwarm<(u32, u32)> {
        if layout.swarms == 1 {
            return BySwarm::from_buf([(self.count() as u32, self.largest)]);
        }
        let mut counts = vec![(0, 0); layout.swarms];
        for members in (0..self.count()).map(|group| self.get(group)) {
            let (count, largest) = &mut counts[layout.swarm_of(members[0] as usize)];
            *count += 1;
            *largest = (members.len() as u32).max(*largest);
        }
        counts.into()
    }

    /// The groups of the swarm that has these rows, as it would number them alone.
    pub fn of_swarm(&self, rows: &Range<usize>) -> Self {
        let own = self.founded_in(rows);
        let starts = &self.starts[own.start..=own.end];
        Self {
            members: self.members[self.span(own)].iter().map(|i| i - rows.start as u32).collect(),
            starts: starts.iter().map(|start| start - starts[0]).collect(),
            largest: starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0),
        }
    }

    /// The groups whose lowest recipients are among some rows.
    fn founded_in(&self, rows: &Range<usize>) -> Range<usize> {
        let starts = &self.starts[..self.count()];
        let lowest = |start: u32| self.members[start as usize + 1] as usize;
        let before = |row: usize| starts.partition_point(|&start| lowest(start) < row);
        before(rows.start)..before(rows.end)
    }
}

#[derive(Default)]
pub struct Grouping {
    pub groups: Groups,
    /// Each row's index in `groups.members` if a collision changes its velocity, and else `NONE`.
    pub places: Vec<u32>,
    /// A row that each row's edges lead to, or the row itself if it is a root.
    ancestors: Vec<u32>,
    sections: Vec<Section>,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    recipient: u32,
    /// Starts as the donor. Under component collisions it then moves up to the root.
    head: u32,
}

/// Consecutive rows, with the working arrays of their tasks.
#[derive(Default)]
struct Section {
    rows: Range<usize>,
    /// The edges of its recipients, in increasing order.
    edges: Vec<Edge>,
    /// The indices of those edges whose heads may not be roots yet.
    climbing: Vec<u32>,
    sorter: Sorter,
}

impl Grouping {
    pub fn find(
        &mut self,
        collision: Collision,
        recipients: &[u32],
        donors: &[u32],
        threads: &Threads,
    ) -> Result<()> {
        let recipients = if collision == Collision::Copy { &[] } else { recipients };
        let n = donors.len();
        // The smallest swarms often take a step in which no row clones.
        if recipients.is_empty() && n < LEAST_SECTION {
            self.groups.clear();
            self.places.clear();
            self.places.resize(n, NONE);
            return Ok(());
        }
        let count =
            if threads.has_helpers() { (n / LEAST_SECTION).clamp(1, MOST_SECTIONS) } else { 1 };
        let size = n.div_ceil(count);
        self.sections.resize_with(n.div_ceil(size), Section::default);
        fit(&mut self.places, n);
        let tasks = izip!(&mut self.sections, blocks(n, size), self.places.chunks_mut(size));
        threads.for_each(tasks, |(section, rows, places)| {
            let own = within(recipients, &rows);
            section.edges.clear();
            section
                .edges
                .extend(own.iter().map(|&i| Edge { recipient: i, head: donors[i as usize] }));
            section.rows = rows;
            places.fill(NONE);
            Ok(())
        })?;
        if collision == Collision::Component {
            self.climb_to_roots(size, threads)?;
        }
        match &mut self.sections[..] {
            [all] => all.sorter.sort(&all.edges, 0..n, &mut self.groups),
            _ => self.sort_in_sections(size, threads)?,
        }
        self.note_places(collision, threads)
    }

    /// Pointer jumping: every round at least halves the longest path to a root. Whichever value a
    /// task reads while another replaces it is an ancestor, so the roots do not depend on timing.
    fn climb_to_roots(&mut self, size: usize, threads: &Threads) -> Result<()> {
        fit(&mut self.ancestors, self.places.len());
        let tasks = izip!(&mut self.sections, self.ancestors.chunks_mut(size));
        threads.for_each(tasks, |(Section { rows, edges, climbing, .. }, ancestors)| {
            izip!(&mut *ancestors, rows.clone()).for_each(|(ancestor, i)| *ancestor = i as u32);
            edges
                .iter()
                .for_each(|edge| ancestors[edge.recipient as usize - rows.start] = edge.head);
            climbing.clear();
            climbing.extend(0..edges.len() as u32);
            Ok(())
        })?;
        let ancestors = as_atomic(&mut self.ancestors);
        // Most paths are short. Those are walked without writing, so the threads can share the cache
        // lines that they read.
        threads.for_each(&mut self.sections, |section| {
            for _ in 0..PLAIN_ROUNDS {
                if section.climbing.is_empty() {
                    break;
                }
                section.jump::<false>(ancestors);
            }
            Ok(())
        })?;
        while self.sections.iter().any(|section| !section.climbing.is_empty()) {
            threads.for_each(&mut self.sections, |section| {
                section.jump::<true>(ancestors);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn sort_in_sections(&mut self, size: usize, threads: &Threads) -> Result<()> {
        let count = self.sections.len();
        let sent = threads.map(&self.sections, |section| Ok(section.edges_by_head(size, count)))?;
        let formed = threads.map(self.sections.iter_mut().enumerate(), |(k, section)| {
            let (mut edges, mut groups) = (Vec::new(), Groups::default());
            sent.iter().for_each(|sent| edges.extend_from_slice(sent.to_section(k)));
            section.sorter.sort(&edges, section.rows.clone(), &mut groups);
            Ok(groups)
        })?;
        let lists = threads.map(&self.sections, |section| Ok(section.founded(&formed)))?;

        let Groups { members, starts, largest } = &mut self.groups;
        *largest = formed.iter().map(|groups| groups.largest).max().unwrap_or(0);
        fit(members, formed.iter().map(|groups| groups.members.len()).sum());
        fit(starts, 1 + formed.iter().map(Groups::count).sum::<usize>());
        starts[0] = 0;
        let (mut members, mut ends, mut written) = (&mut members[..], &mut starts[1..], 0);
        let tasks = lists.into_iter().map(|(list, member_count)| {
            let parts = (take_front(&mut members, member_count), take_front(&mut ends, list.len()));
            written += member_count;
            (list, parts, written - member_count)
        });
        threads.for_each(tasks, |(list, (members, ends), offset)| {
            let mut len = 0;
            for (group, end) in izip!(list, ends) {
                members[len..][..group.len()].copy_from_slice(group);
                len += group.len();
                *end = (offset + len) as u32;
            }
            Ok(())
        })
    }

    fn note_places(&mut self, collision: Collision, threads: &Threads) -> Result<()> {
        let (groups, places) = (&self.groups, as_atomic(&mut self.places));
        threads.for_each(blocks(groups.count(), LEAST_SECTION / 4), |range| {
            let note =
                |place: usize| places[groups.members[place] as usize].store(place as u32, Relaxed);
            if collision == Collision::Component {
                groups.span(range).for_each(note);
            } else {
                // A donor's velocity does not change in its own group.
                range.flat_map(|group| groups.span(group..group + 1).skip(1)).for_each(note);
            }
            Ok(())
        })
    }
}

impl Section {
    /// Moves each head that is still climbing to its own ancestor, without a branch to mispredict.
    fn jump<const SHORTEN: bool>(&mut self, ancestors: &[AtomicU32]) {
        let (edges, climbing, mut left) = (&mut self.edges[..], &mut self.climbing[..], 0);
        for turn in 0..climbing.len() {
            if let Some(&later) = climbing.get(turn + AHEAD) {
                prefetch(ancestors, edges[later as usize].head as usize);
            }
            let edge = &mut edges[climbing[turn] as usize];
            let above = ancestors[edge.head as usize].load(Relaxed);
            if SHORTEN {
                ancestors[edge.recipient as usize].store(above, Relaxed);
            }
            climbing[left] = climbing[turn];
            left += usize::from(above != edge.head);
            edge.head = above;
        }
        self.climbing.truncate(left);
    }

    /// The groups whose lowest recipients it holds, in that order, and the number of their members.
    fn founded<'a>(&self, formed: &'a [Groups]) -> (Vec<&'a [u32]>, usize) {
        let (mut found, mut member_count) = (Vec::with_capacity(self.edges.len()), 0);
        let mut index_of_row = vec![NONE; self.rows.len()];
        for groups in formed {
            let range = groups.founded_in(&self.rows);
            member_count += groups.span(range.clone()).len();
            for members in range.map(|group| groups.get(group)) {
                index_of_row[members[1] as usize - self.rows.start] = found.len() as u32;
                found.push(members);
            }
        }
        let index = |k: usize| index_of_row[self.edges[k].recipient as usize - self.rows.start];
        let founders = select(0..self.edges.len(), |k| index(k) != NONE);
        (founders.iter().map(|&k| found[index(k as usize) as usize]).collect(), member_count)
    }

    /// A counting sort of its edges by their heads' sections, of which there are `count`.
    fn edges_by_head(&self, size: usize, count: usize) -> SentEdges {
        let section_of = |edge: &Edge| (edge.head / size as u32) as usize;
        let mut starts = vec![0; count + 1];
        self.edges.iter().for_each(|edge| starts[section_of(edge) + 1] += 1);
        (0..count).for_each(|k| starts[k + 1] += starts[k]);
        let (mut edges, mut next) = (vec![Edge::default(); self.edges.len()], starts.clone());
        for edge in &self.edges {
            edges[next[section_of(edge)]] = *edge;
            next[section_of(edge)] += 1;
        }
        SentEdges { edges, starts }
    }
}

/// One section's edges, in the order of the sections that hold their heads.
struct SentEdges {
    edges: Vec<Edge>,
    starts: Vec<usize>,
}

impl SentEdges {
    fn to_section(&self, k: usize) -> &[Edge] {
        &self.edges[self.starts[k]..self.starts[k + 1]]
    }
}

/// The working arrays of a counting sort of edges into groups.
#[derive(Default)]
struct Sorter {
    group_of_head: Vec<u32>,
    group_of_edge: Vec<u32>,
    heads: Vec<u32>,
}

impl Sorter {
    /// The `edges` come in increasing order, and their heads are among `rows`.
    fn sort(&mut self, edges: &[Edge], rows: Range<usize>, groups: &mut Groups) {
        self.number_groups(edges, rows);
        let Groups { members, starts, largest } = groups;
        starts.clear();
        starts.resize(self.heads.len(), 1);
        self.group_of_edge.iter().for_each(|&group| starts[group as usize] += 1);
        *largest = starts.iter().copied().max().unwrap_or(0);

        // Sizes add up to ends. Filled from the back, each group's end then becomes its start.
        let mut total = 0;
        for size in starts.iter_mut() {
            total += *size;
            *size = total;
        }
        fit(members, total as usize);
        let mut prepend = |group: usize, row: u32| {
            starts[group] -= 1;
            members[starts[group] as usize] = row;
        };
        for (edge, &group) in izip!(edges, &self.group_of_edge).rev() {
            prepend(group as usize, edge.recipient);
        }
        self.heads.iter().enumerate().for_each(|(group, &head)| prepend(group, head));
        starts.push(total);
    }

    /// Numbers the heads as they first appear, without a branch to mispredict.
    fn number_groups(&mut self, edges: &[Edge], rows: Range<usize>) {
        self.group_of_head.clear();
        self.group_of_head.resize(rows.len(), NONE);
        fit(&mut self.group_of_edge, edges.len());
        fit(&mut self.heads, edges.len());
        let (group_of_head, heads, mut count) =
            (&mut self.group_of_head[..], &mut self.heads[..], 0);
        for (k, (edge, group)) in izip!(edges, &mut self.group_of_edge).enumerate() {
            if let Some(later) = edges.get(k + AHEAD) {
                prefetch(group_of_head, later.head as usize - rows.start);
            }
            let known = &mut group_of_head[edge.head as usize - rows.start];
            *group = count.min(*known);
            *known = *group;
            heads[count as usize] = edge.head;
            count += u32::from(*group == count);
        }
        self.heads.truncate(count as usize);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::threads::Workers;

    #[test]
    fn a_chain_through_every_section_is_one_component() {
        let n = 4 * LEAST_SECTION as u32;
        let (recipients, donors) = ((0..n - 1).collect_vec(), (1..=n).collect_vec());
        let (mut workers, mut grouping) = (Workers::new(None, 4), Grouping::default());
        let threads = workers.threads(&|| Ok(()));
        grouping.find(Collision::Component, &recipients, &donors, &threads).unwrap();
        assert_eq!((grouping.groups.count(), grouping.groups.largest), (1, n));
        assert_eq!(grouping.groups.members, [&[n - 1], &recipients[..]].concat());
        assert_eq!(grouping.places, donors.iter().map(|row| row % n).collect_vec());
    }
}
