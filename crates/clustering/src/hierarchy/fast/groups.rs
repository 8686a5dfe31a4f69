//! The first merges of complete, average and weighted linkage, made without the matrix.
//!
//! Small clusters find their nearest among those that their points' neighbours are in. Merging them
//! first leaves a matrix several times smaller, and it is the matrix's memory that takes the time.

use std::cmp::Reverse;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::simd::Simd;
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::candidates::Candidates;
use super::group_costs::{self, Member};
use crate::hierarchy::link::{Forest, Pair};
use crate::hierarchy::linkage::Linkage;
use crate::neighbors::{AllPairs, NOBODY, Neighbors};

/// The neighbours that are listed for each point.
const LISTED: usize = 24;
/// Larger clusters wait for the matrix, as comparing them point by point takes too long.
const MOST_MEMBERS: usize = 32;
/// The early merges end when a round finds less than one pair for this many points.
const MOST_POINTS_PER_PAIR: usize = 500;
const SEARCHES_PER_TASK: usize = 64;

/// What a group knows of its nearest.
#[derive(Clone, Copy)]
struct Nearest {
    /// The nearest among the groups of its points' neighbours, and the cost to it.
    partner: u32,
    cost: f64,
    /// No other group is nearer than this.
    bound: f64,
}

impl Nearest {
    const UNKNOWN: Self = Self { partner: NOBODY, cost: f64::INFINITY, bound: 0.0 };
}

/// Clusters as lists of points.
pub(super) struct Groups<'a> {
    linkage: Linkage,
    points: &'a MetricPoints,
    /// Empty for a group that has been absorbed.
    members: Vec<Vec<Member>>,
    sizes: Vec<f64>,
}

impl<'a> Groups<'a> {
    /// Each point stands for a cluster of some size.
    pub fn new(linkage: Linkage, points: &'a MetricPoints, sizes: &[f64]) -> Self {
        let members = (0..sizes.len()).map(|point| vec![Member { point, weight: 1.0 }]).collect();
        Self { linkage, points, members, sizes: sizes.to_vec() }
    }

    /// Merges reciprocal nearest groups, for as long as the lists of neighbours can prove many to be so.
    pub fn merge_small(&mut self, forest: &mut Forest, monitor: Monitor<'_>) -> Result<()> {
        let n = self.members.len();
        let mut group_of: Vec<u32> = (0..n as u32).collect();
        let mut lists = vec![Neighbors::<LISTED>::UNBOUNDED; n];
        AllPairs::new(self.points)?.search(self.points, &group_of, &mut lists, monitor)?;
        let mut nearest = vec![Nearest::UNKNOWN; n];
        let mut stale: Vec<usize> = (0..n).collect();
        loop {
            monitor.step("merge", forest.links.len(), None)?;
            let search =
                |&group: &usize| dispatch!(|simd| self.search(simd, group, &lists, &group_of));
            let found = parallel::map(stale.chunks(SEARCHES_PER_TASK), |groups| {
                groups.iter().map(search).collect::<Vec<_>>()
            });
            for (&group, found) in stale.iter().zip(found.into_iter().flatten()) {
                nearest[group] = found;
            }
            let pairs = reciprocal_pairs(&nearest);
            let mut has_changed = vec![false; n];
            for &pair in &pairs {
                for member in &self.members[pair.earlier] {
                    group_of[member.point] = pair.later as u32;
                }
                self.merge(pair);
                forest.merge(pair);
                nearest[pair.earlier] = Nearest::UNKNOWN;
                has_changed[pair.earlier] = true;
                has_changed[pair.later] = true;
            }
            if pairs.len() * MOST_POINTS_PER_PAIR < n {
                return Ok(());
            }
            let is_stale = |&group: &usize| {
                let Nearest { partner, cost, bound } = nearest[group];
                // Merges bring nothing nearer, so a group beyond its bound stays beyond it.
                let has_lost_partner =
                    cost <= bound && has_changed.get(partner as usize) == Some(&true);
                (has_changed[group] || has_lost_partner) && !self.members[group].is_empty()
            };
            stale = (0..n).filter(is_stale).collect();
        }
    }

    /// Adds the term of one pair of points to the cost between their groups.
    #[inline(always)]
    fn accumulate(&self, cost: f64, weight: f64, distance: f64) -> f64 {
        if self.linkage == Linkage::Complete {
            cost.max(distance)
        } else {
            cost + weight * distance
        }
    }

    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        group: usize,
        lists: &[Neighbors<LISTED>],
        group_of: &[u32],
    ) -> Nearest {
        let members = &self.members[group];
        let mut nearest = Nearest::UNKNOWN;
        if members.len() > MOST_MEMBERS {
            return nearest;
        }
        let mut others: Vec<u32> = Vec::with_capacity(members.len() * LISTED);
        for &Member { point, weight } in members {
            let list = &lists[point];
            let to_unlisted = self.points.distance_of(list.limit());
            nearest.bound = self.accumulate(nearest.bound, weight, to_unlisted);
            others
                .extend(list.points.iter().filter_map(|&neighbor| group_of.get(neighbor as usize)));
        }
        others.sort_unstable();
        others.dedup();
        for other in others.into_iter().filter(|&other| other as usize != group) {
            // Both groups must find the same cost, so they add its terms in the same order.
            let Pair { earlier, later, .. } = Pair::new(group, other as usize, 0.0);
            let mut cost = 0.0;
            for a in &self.members[earlier] {
                for b in &self.members[later] {
                    let distance = self.points.distance_of(self.points.sum(simd, a.point, b.point));
                    cost = self.accumulate(cost, a.weight * b.weight, distance);
                }
                if cost >= nearest.cost {
                    break;
                }
            }
            if cost < nearest.cost {
                nearest.partner = other;
                nearest.cost = cost;
            }
        }
        nearest
    }

    fn merge(&mut self, Pair { earlier, later, .. }: Pair) {
        let mut absorbed = std::mem::take(&mut self.members[earlier]);
        let earlier_share = self.linkage.share(self.sizes[earlier], self.sizes[later]);
        let later_share = self.linkage.share(self.sizes[later], self.sizes[earlier]);
        absorbed.iter_mut().for_each(|member| member.weight *= earlier_share);
        self.members[later].iter_mut().for_each(|member| member.weight *= later_share);
        self.members[later].append(&mut absorbed);
        self.sizes[later] += self.sizes[earlier];
    }

    /// Numbers the groups that are left, here and in the forest, from the one of most members down.
    /// Returns their sizes.
    pub fn renumber(&mut self, forest: &mut Forest) -> Vec<f64> {
        let mut order: Vec<usize> = (0..self.members.len()).collect();
        order.retain(|&group| !self.members[group].is_empty());
        order.sort_by_key(|&group| Reverse(self.members[group].len()));
        self.members =
            order.iter().map(|&group| std::mem::take(&mut self.members[group])).collect();
        self.sizes = order.iter().map(|&group| self.sizes[group]).collect();
        forest.renumber(&order);
        self.sizes.clone()
    }

    /// The costs between the groups, once they are [renumbered](Self::renumber).
    pub fn condensed_costs(self, monitor: Monitor<'_>) -> Result<Vec<f64>> {
        group_costs::condensed(self.linkage, self.points, &self.members, monitor)
    }
}

fn reciprocal_pairs(nearest: &[Nearest]) -> Vec<Pair> {
    let partners = nearest.iter().map(|it| it.partner).collect();
    let costs = nearest.iter().map(|it| it.cost).collect();
    let least_possible = nearest.iter().map(|it| it.cost.min(it.bound)).collect();
    Candidates::new(partners, costs, least_possible).reciprocal_pairs()
}
