//! The rows that collide together.
//!
//! A row has at most one accepted edge, fitness rises strictly along the edges of alive rows, and
//! no edge leads to a dead row. So the edges form a forest, and a connected component is a root
//! with all the rows that reach it.

use std::ops::Range;

use itertools::izip;

use crate::config::Collision;
use crate::memory::fit;
use crate::raw::{claim, prefetch};

/// Asks early for the entry that a loop over `indices` will need, as it reaches index `k`.
#[inline(always)]
fn look_ahead(entries: &[u32], indices: &[u32], k: usize) {
    prefetch(entries, indices.get(k + 32).map_or(0, |&index| index as usize));
}

/// No row, group or place.
pub const NONE: u32 = u32::MAX;

/// Groups, numbered in the order of their lowest recipients. A group lists its head, which is the
/// root or the shared donor, and then its recipients in increasing order.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    pub members: Vec<u32>,
    /// Where each group starts in `members`, and where the last one ends.
    starts: Vec<u32>,
}

impl Groups {
    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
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

    pub fn largest(&self) -> usize {
        self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize
    }
}

#[derive(Default)]
pub struct Grouping {
    pub groups: Groups,
    /// For each row whose velocity a collision changes, its place in `groups.members`.
    pub places: Vec<u32>,
    /// Each recipient's head, and later its group.
    heads: Vec<u32>,
}

impl Grouping {
    /// The loops are free of unpredictable branches, since this is the one serial stage.
    pub fn find(&mut self, collision: Collision, recipients: &[u32], donors: &[u32]) {
        let recipients = if collision == Collision::Copy { &[] } else { recipients };
        fit(&mut self.places, donors.len());
        claim(&self.places[..donors.len().min(1 << 16)]);
        self.heads.clear();
        self.heads.extend(recipients.iter().map(|&i| donors[i as usize]));
        if collision == Collision::Component {
            self.climb_to_roots(recipients);
        }
        let leaders = self.number_groups();

        // Filled from the back, each group's end becomes its start.
        let Groups { members, starts } = &mut self.groups;
        let mut total = 0;
        for size in starts.iter_mut() {
            total += *size + 1;
            *size = total;
        }
        fit(members, total as usize);
        claim(&members[..members.len().min(1 << 16)]);
        for (k, (&i, &group)) in izip!(recipients, &self.heads).enumerate().rev() {
            look_ahead(starts, &self.heads, k.saturating_sub(64));
            let end = &mut starts[group as usize];
            *end -= 1;
            (members[*end as usize], self.places[i as usize]) = (i, *end);
        }
        for (k, (&head, end)) in izip!(&leaders, starts.iter_mut()).enumerate() {
            *end -= 1;
            members[*end as usize] = head;
            if collision == Collision::Component {
                look_ahead(&self.places, &leaders, k);
                self.places[head as usize] = *end;
            }
        }
        starts.push(total);
    }

    /// Pointer jumping: every round at least halves the longest way to a root.
    fn climb_to_roots(&mut self, recipients: &[u32]) {
        let parent = &mut self.places[..];
        izip!(&mut *parent, 0..).for_each(|(parent, i)| *parent = i);
        izip!(recipients, &self.heads).for_each(|(&i, &donor)| parent[i as usize] = donor);
        let mut climbing = recipients.to_vec();
        let mut above_climbing = self.heads.clone();
        while !climbing.is_empty() {
            let mut left = 0;
            for k in 0..climbing.len() {
                look_ahead(parent, &above_climbing, k);
                let (i, above) = (climbing[k], above_climbing[k]);
                let next = parent[above as usize];
                parent[i as usize] = next;
                (climbing[left], above_climbing[left]) = (i, next);
                left += usize::from(next != above);
            }
            climbing.truncate(left);
        }
        izip!(recipients, &mut self.heads).for_each(|(&i, head)| *head = parent[i as usize]);
    }

    /// Turns heads into group numbers, leaves each group's count of recipients in `starts` and no
    /// places, and returns the groups' heads.
    fn number_groups(&mut self) -> Vec<u32> {
        let (group_of, sizes) = (&mut self.places[..], &mut self.groups.starts);
        group_of.fill(NONE);
        let (mut leaders, mut count) = (vec![0; self.heads.len()], 0);
        for k in 0..self.heads.len() {
            look_ahead(group_of, &self.heads, k);
            let head = &mut self.heads[k];
            let group = group_of[*head as usize].min(count);
            group_of[*head as usize] = group;
            leaders[count as usize] = *head;
            count += u32::from(group == count);
            *head = group;
        }
        leaders.truncate(count as usize);
        sizes.clear();
        sizes.resize(leaders.len(), 0);
        self.heads.iter().for_each(|&group| sizes[group as usize] += 1);
        group_of.fill(NONE);
        leaders
    }
}
