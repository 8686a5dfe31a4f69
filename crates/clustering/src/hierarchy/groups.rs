//! The first merges of complete, average and weighted linkage, made without the matrix.
//!
//! Small clusters find their nearest among those that their points' neighbours are in. Merging them
//! first leaves a matrix several times smaller, and it is the matrix's memory that takes the time.

use statlearn_compute::distance::{
    AbsoluteDifference, MetricPoints, Pairing, Panels, SquaredDifference, condensed_rows,
    scan_panel,
};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Monitor, Result};

use super::neighbors::{NOBODY, Neighbors};
use super::rounds::{Candidates, Pair, Subtree};
use super::sweep::Sweep;
use super::{Link, Linkage};

const LISTED: usize = 24;
/// With fewer points, the whole matrix costs less than the lists of neighbours.
const FEW_POINTS: usize = 3000;
/// Larger clusters wait for the matrix, as comparing them point by point takes too long.
const MOST_MEMBERS: usize = 32;
const WIDTH: usize = Panels::<f64>::WIDTH;

struct Group {
    /// Its points, each with its say in the group's distances. Those sum to 1.
    members: Vec<(usize, f64)>,
    size: f64,
    subtree: Subtree,
    /// The nearest group among those of its points' neighbours, unless that is out of date.
    nearest: Option<(u32, f64)>,
    /// No other group is nearer than this.
    bound: f64,
}

/// Clusters as lists of points.
pub(super) struct Groups<'a> {
    linkage: Linkage,
    points: &'a MetricPoints,
    groups: Vec<Group>,
}

impl<'a> Groups<'a> {
    /// Each point stands for a subtree of some size.
    pub fn new(
        linkage: Linkage,
        points: &'a MetricPoints,
        subtrees: &[Subtree],
        sizes: &[f64],
    ) -> Self {
        let group = |point: usize| Group {
            members: vec![(point, 1.0)],
            size: sizes[point],
            subtree: subtrees[point],
            nearest: None,
            bound: 0.0,
        };
        Self { linkage, points, groups: (0..sizes.len()).map(group).collect() }
    }

    #[inline(always)]
    fn combine(&self, cost: f64, share: f64, distance: f64) -> f64 {
        if self.linkage == Linkage::Complete { cost.max(distance) } else { cost + share * distance }
    }

    /// Merges mutual nearest groups, for as long as the lists of neighbours can prove many to be so.
    pub fn merge_small(&mut self, links: &mut Vec<Link>, monitor: Monitor<'_>) -> Result<()> {
        let n = self.groups.len();
        if n < FEW_POINTS {
            return Ok(());
        }
        let (mut owners, mut lists) =
            (Vec::from_iter(0..n as u32), vec![Neighbors::<LISTED>::UNBOUNDED; n]);
        Sweep::new(self.points)?.search(self.points, &owners, &mut lists, monitor)?;
        loop {
            monitor.step("merge", links.len(), None)?;
            let is_stale = |&index: &usize| self.groups[index].nearest.is_none();
            let stale = Vec::from_iter((0..n).filter(is_stale));
            let search =
                |&index: &usize| dispatch!(|simd| self.search(simd, index, &lists, &owners));
            let found = parallel::map(stale.chunks(64), |indices| {
                Vec::from_iter(indices.iter().map(search))
            });
            for (&index, (nearest, bound)) in stale.iter().zip(found.concat()) {
                (self.groups[index].nearest, self.groups[index].bound) = (Some(nearest), bound);
            }
            let (partners, costs): (Vec<_>, Vec<f64>) =
                self.groups.iter().filter_map(|group| group.nearest).unzip();
            let least =
                self.groups.iter().zip(&costs).map(|(group, cost)| cost.min(group.bound)).collect();
            let pairs = Candidates::new(partners, costs, least).mutual_pairs();
            let mut changed = vec![false; n];
            for &pair in &pairs {
                (changed[pair.earlier], changed[pair.later]) = (true, true);
                self.groups[pair.earlier]
                    .members
                    .iter()
                    .for_each(|member| owners[member.0] = pair.later as u32);
                links.push(self.merge(pair));
            }
            for group in &mut self.groups {
                // Merges bring nothing nearer, so a group beyond its bound stays beyond it.
                let is_outdated = |&(partner, cost): &(u32, f64)| {
                    cost <= group.bound && changed.get(partner as usize) == Some(&true)
                };
                group.nearest = group.nearest.filter(|nearest| !is_outdated(nearest));
            }
            if pairs.len() * 500 < n {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        index: usize,
        lists: &[Neighbors<LISTED>],
        owners: &[u32],
    ) -> ((u32, f64), f64) {
        let (members, mut nearest) = (&self.groups[index].members, (NOBODY, f64::INFINITY));
        if members.len() > MOST_MEMBERS {
            return (nearest, 0.0);
        }
        let (mut bound, mut others) = (0.0, Vec::with_capacity(members.len() * LISTED));
        for &(point, share) in members {
            bound = self.combine(bound, share, self.points.distance_of(lists[point].limit()));
            others.extend(
                lists[point].points.iter().filter_map(|&neighbor| owners.get(neighbor as usize)),
            );
        }
        others.sort_unstable();
        others.dedup();
        for other in others.into_iter().filter(|&other: &u32| other as usize != index) {
            // Both groups must find the same cost, so they add its terms in the same order.
            let [first, second] = [index.min(other as usize), index.max(other as usize)]
                .map(|at| &self.groups[at].members);
            let mut cost = 0.0;
            for &(a, a_share) in first {
                for &(b, b_share) in second {
                    cost = self.combine(
                        cost,
                        a_share * b_share,
                        self.points.distance_of(self.points.sum(simd, a, b)),
                    );
                }
                if cost >= nearest.1 {
                    break;
                }
            }
            nearest = if cost < nearest.1 { (other, cost) } else { nearest };
        }
        (nearest, bound)
    }

    fn merge(&mut self, Pair { earlier, later, cost }: Pair) -> Link {
        let (before, after) = self.groups.split_at_mut(later);
        let (absorbed, group) = (&mut before[earlier], &mut after[0]);
        let share = self.linkage.share(absorbed.size, group.size);
        group
            .members
            .iter_mut()
            .for_each(|member| member.1 *= self.linkage.share(group.size, absorbed.size));
        group.members.extend(absorbed.members.drain(..).map(|(point, say)| (point, say * share)));
        (group.size, group.nearest, absorbed.nearest) =
            (group.size + absorbed.size, None, Some((NOBODY, f64::INFINITY)));
        group.subtree.absorb(absorbed.subtree, cost, self.linkage)
    }

    /// The condensed costs between the groups, with their subtrees and sizes.
    pub fn into_matrix(
        mut self,
        monitor: Monitor<'_>,
    ) -> Result<(Vec<f64>, Vec<Subtree>, Vec<f64>)> {
        self.groups.retain(|group| !group.members.is_empty());
        self.groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
        let (count, p) = (self.groups.len(), self.points.n_features());
        // Layer t of a run of groups has the t-th point of each in its lane. Missing ones repeat
        // the group's first point, with no say.
        let (mut rows, mut shares, mut layers) = (Vec::new(), Vec::new(), vec![0]);
        for run in self.groups.chunks(WIDTH) {
            for (layer, lane) in
                (0..run[0].members.len() * WIDTH).map(|at| (at / WIDTH, at % WIDTH))
            {
                let members = &run[lane.min(run.len() - 1)].members;
                let (point, share) = members.get(layer).copied().unwrap_or((members[0].0, 0.0));
                rows.push(point);
                shares.push(share);
            }
            layers.push(rows.len() / WIDTH);
        }
        let layered = statlearn_core::Features::from(self.points.as_mat()).select(&rows)?;
        let columns = Columns { panels: Panels::plain(layered.view())?, shares, layers };
        drop(layered);
        let mut costs =
            try_huge_zeros("the distances between clusters", count * (count - 1) / 2, 1)?;
        let block = parallel::block_length(count * p).next_multiple_of(24).min(96);
        let mut lines = condensed_rows(&mut costs, count);
        let filled = parallel::map(lines.chunks_mut(block).enumerate(), |(index, lines)| {
            monitor.step("row of distances", index * block, Some(count))?;
            if self.points.is_manhattan() {
                dispatch!(|simd| self.measure(
                    simd,
                    AbsoluteDifference,
                    &columns,
                    index * block,
                    lines
                ));
            } else {
                dispatch!(|simd| self.measure(
                    simd,
                    SquaredDifference,
                    &columns,
                    index * block,
                    lines
                ));
            }
            Ok(())
        });
        filled.into_iter().collect::<Result<()>>()?;
        let (subtrees, sizes) = self.groups.iter().map(|group| (group.subtree, group.size)).unzip();
        Ok((costs, subtrees, sizes))
    }

    /// Writes the costs from the groups that begin at `start` to those after them.
    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        pairing: impl Pairing,
        columns: &Columns,
        start: usize,
        lines: &mut [&mut [f64]],
    ) {
        let groups = self.groups[start..][..lines.len()].iter().enumerate();
        let rows: Vec<_> = groups
            .flat_map(|(line, group)| {
                group.members.iter().map(move |&(point, share)| (line, point, share))
            })
            .collect();
        let mut costs = Aligned::zeros(lines.len() * WIDTH);
        let (costs, farthest) = (&mut *costs, self.linkage == Linkage::Complete);
        for (run, layers) in columns.layers.windows(2).enumerate().skip(start / WIDTH) {
            costs.fill(0.0);
            for layer in layers[0]..layers[1] {
                let shares = &columns.shares[layer * WIDTH..][..WIDTH];
                scan_panel(
                    simd,
                    pairing,
                    columns.panels.panel(layer),
                    rows.len(),
                    #[inline(always)]
                    |row| self.points.row(rows[row].1),
                    #[inline(always)]
                    |row, lane, sums| {
                        let (line, _, share) = rows[row];
                        let (to, distances) =
                            (&mut costs[line * WIDTH + lane..], self.points.distances_of(sums));
                        let (cost, share) = (
                            Vector::load(simd, to),
                            Vector::load(simd, &shares[lane..]) * Vector::splat(simd, share),
                        );
                        (if farthest {
                            cost.max(distances)
                        } else {
                            distances.mul_add(share, cost)
                        })
                        .store(to);
                    },
                );
            }
            for ((first_column, line), costs) in
                (start + 1..).zip(&mut *lines).zip(costs.chunks_exact(WIDTH))
            {
                let to =
                    line.get_mut((run * WIDTH).saturating_sub(first_column)..).unwrap_or_default();
                let from =
                    costs.get(first_column.saturating_sub(run * WIDTH)..).unwrap_or_default();
                to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
            }
        }
    }
}

/// The groups' points, arranged so that a vector has a different group in each lane.
struct Columns {
    panels: Panels<f64>,
    shares: Vec<f64>,
    /// Where the panels of each run of groups begin.
    layers: Vec<usize>,
}
