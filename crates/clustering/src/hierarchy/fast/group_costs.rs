//! The costs of complete, average or weighted linkage between groups of points, straight from the points.

use statlearn_compute::distance::{
    AbsoluteDifference, MetricPoints, Pairing, Panels, SquaredDifference, condensed_rows,
    scan_panel,
};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Features, Monitor, Result};

use crate::hierarchy::linkage::Linkage;

/// The groups in a run, which are the lanes of a panel.
const WIDTH: usize = Panels::<f64>::WIDTH;
/// A task takes a multiple of this many rows, which fills the distance kernel's tiles at every width,
/// and no more than stay in the cache.
const ROWS_MULTIPLE: usize = 24;
const MOST_TASK_ROWS: usize = 96;

/// A point, with its weight in its group's mean distances. A group's weights sum to 1.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub point: usize,
    pub weight: f64,
}

/// The condensed costs between `groups` whose numbers of members descend.
pub(super) fn condensed(
    linkage: Linkage,
    points: &MetricPoints,
    groups: &[Vec<Member>],
    monitor: Monitor<'_>,
) -> Result<Vec<f64>> {
    let count = groups.len();
    let layers = Layers::new(linkage, points, groups)?;
    let mut costs = try_huge_zeros("the distances between clusters", count * (count - 1) / 2, 1)?;
    let length = parallel::block_length(count * points.n_features());
    let length = length.next_multiple_of(ROWS_MULTIPLE).min(MOST_TASK_ROWS);
    let mut rows = condensed_rows(&mut costs, count);
    let outcomes = parallel::map(rows.chunks_mut(length).enumerate(), |(index, rows)| {
        let first = index * length;
        monitor.step("row of distances", first, Some(count))?;
        if points.is_manhattan() {
            dispatch!(|simd| layers.fill_rows(simd, AbsoluteDifference, first, rows));
        } else {
            dispatch!(|simd| layers.fill_rows(simd, SquaredDifference, first, rows));
        }
        Ok(())
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(costs)
}

/// The groups' points, with a different group in each lane. Layer t of a run of groups is a panel with
/// the t-th member of each. A group that has none repeats its first, with no weight.
struct Layers<'a> {
    takes_greatest: bool,
    points: &'a MetricPoints,
    groups: &'a [Vec<Member>],
    panels: Panels<f64>,
    weights: Vec<f64>,
    /// The first layer of each run, and last the number of layers.
    starts: Vec<usize>,
}

impl<'a> Layers<'a> {
    fn new(linkage: Linkage, points: &'a MetricPoints, groups: &'a [Vec<Member>]) -> Result<Self> {
        let mut order = Vec::new();
        let mut weights = Vec::new();
        let mut starts = vec![0];
        for run in groups.chunks(WIDTH) {
            for layer in 0..run[0].len() {
                for lane in 0..WIDTH {
                    let group = &run[lane.min(run.len() - 1)];
                    let member =
                        group.get(layer).copied().unwrap_or(Member { weight: 0.0, ..group[0] });
                    order.push(member.point);
                    weights.push(member.weight);
                }
            }
            starts.push(order.len() / WIDTH);
        }
        let panels = Panels::plain(Features::from(points.as_mat()).select(&order)?.view())?;
        let takes_greatest = linkage == Linkage::Complete;
        Ok(Self { takes_greatest, points, groups, panels, weights, starts })
    }

    /// Writes the condensed rows of the groups from `first` on.
    #[inline(always)]
    fn fill_rows<S: Simd>(
        &self,
        simd: S,
        pairing: impl Pairing,
        first: usize,
        rows: &mut [&mut [f64]],
    ) {
        // Each member of those groups, with the place of its group among them.
        let mut members: Vec<(usize, Member)> = Vec::new();
        for (place, group) in self.groups[first..][..rows.len()].iter().enumerate() {
            members.extend(group.iter().map(|&member| (place, member)));
        }
        let takes_greatest = self.takes_greatest;
        let mut costs = Aligned::zeros(rows.len() * WIDTH);
        let costs = &mut *costs;
        for run in first / WIDTH..self.starts.len() - 1 {
            costs.fill(0.0);
            for layer in self.starts[run]..self.starts[run + 1] {
                let weights = &self.weights[layer * WIDTH..][..WIDTH];
                scan_panel(
                    simd,
                    pairing,
                    self.panels.panel(layer),
                    members.len(),
                    #[inline(always)]
                    |index| self.points.row(members[index].1.point),
                    #[inline(always)]
                    |index, lane, sums| {
                        let (place, member) = members[index];
                        let target = &mut costs[place * WIDTH + lane..];
                        let cost = Vector::load(simd, target);
                        let distances = self.points.distances_of(sums);
                        let weights = Vector::load(simd, &weights[lane..])
                            * Vector::splat(simd, member.weight);
                        let cost = if takes_greatest {
                            cost.max(distances)
                        } else {
                            distances.mul_add(weights, cost)
                        };
                        cost.store(target);
                    },
                );
            }
            for (place, (row, costs)) in
                rows.iter_mut().zip(costs.as_chunks::<WIDTH>().0).enumerate()
            {
                // A row holds only the groups after its own.
                let first_in_row = first + place + 1;
                let first_shared = first_in_row.max(run * WIDTH);
                let target = row.iter_mut().skip(first_shared - first_in_row);
                let source = costs.iter().skip(first_shared - run * WIDTH);
                target.zip(source).for_each(|(to, from)| *to = *from);
            }
        }
    }
}
