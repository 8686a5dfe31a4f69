//! Many merges at once on a condensed matrix. Each surviving row is rewritten on its own, in one visit.

use statlearn_compute::dispatch;
use statlearn_compute::simd::prefetch;
use statlearn_core::{Monitor, Result};

use super::least::first_least;
use crate::hierarchy::lance_williams::Update;
use crate::hierarchy::link::Pair;
use crate::hierarchy::linkage::Linkage;
use crate::neighbors::{NOBODY, lesser};

/// The costs in a cache line.
const LINE: usize = 8;
/// Rows read on along an absorbed row too slowly for the hardware to notice, so it is asked for this
/// many costs ahead.
const COSTS_AHEAD: usize = 13;
const ROWS_PER_REPORT: usize = 256;

/// Where the cost to a later cluster is in the row of an earlier one.
#[inline(always)]
pub(super) fn column(earlier: usize, later: usize) -> usize {
    later - earlier - 1
}

/// The nearest cluster in a cluster's row, and its cost.
pub(super) fn nearest_after(cluster: usize, row: &[f64]) -> (u32, f64) {
    let (offset, cost) = first_least(row);
    (if cost.is_finite() { (cluster + 1 + offset) as u32 } else { NOBODY }, cost)
}

#[inline(always)]
pub(super) fn lower_to(least: &mut [f64], costs: &[f64]) {
    least.iter_mut().zip(costs).for_each(|(least, &cost)| *least = lesser(cost, *least));
}

/// One merge of a round.
#[derive(Clone, Copy)]
struct Merging<'a> {
    update: Update,
    /// The row of the pair's earlier member. Nothing writes to it.
    absorbed_row: &'a [f64],
}

/// What every surviving row needs to know of a round. Clusters have their old numbers.
pub(super) struct Round<'a> {
    /// In the order of their earlier members.
    merges: Vec<Merging<'a>>,
    survivors: Vec<u32>,
    sizes: &'a [f64],
}

/// What some rewritten rows hold. Clusters have their new numbers.
pub(super) struct Rewritten {
    /// The nearest in each row, and its cost.
    pub partners: Vec<u32>,
    pub costs: Vec<f64>,
    /// Each cluster's least cost to these rows.
    pub least_in_columns: Vec<f64>,
}

/// The merges whose earlier members lie before the present row.
#[derive(Default)]
struct Begun<'a> {
    count: usize,
    /// Those whose later members lie after it, the next to end last.
    straddling: Vec<Merging<'a>>,
}

impl<'a> Round<'a> {
    pub fn new(
        linkage: Linkage,
        pairs: &[Pair],
        rows: &'a [&mut [f64]],
        survivors: &[usize],
        sizes: &'a [f64],
    ) -> Self {
        let merging = |&pair: &Pair| Merging {
            update: Update::new(linkage, pair, sizes),
            absorbed_row: &*rows[pair.earlier],
        };
        let mut merges: Vec<_> = pairs.iter().map(merging).collect();
        merges.sort_unstable_by_key(|merge| merge.update.pair.earlier);
        Self { merges, survivors: survivors.iter().map(|&cluster| cluster as u32).collect(), sizes }
    }

    /// Rewrites the rows of the survivors whose new numbers begin at `first`.
    pub fn rewrite_rows(
        &self,
        first: usize,
        mut rows: &mut [&mut [f64]],
        monitor: Monitor<'_>,
    ) -> Result<Rewritten> {
        let mut partners = Vec::with_capacity(rows.len());
        let mut costs = Vec::with_capacity(rows.len());
        let mut least_in_columns = vec![f64::INFINITY; self.survivors.len()];
        let mut begun = Begun::default();
        while let Some(row) = rows.split_off_first_mut() {
            let number = first + partners.len();
            if (number + 1).is_multiple_of(ROWS_PER_REPORT) {
                monitor.step("row of distances", number, Some(self.survivors.len()))?;
            }
            let next_row = rows.first().map_or(&[][..], |next| next);
            let length = self.survivors.len() - number - 1;
            dispatch!(|_simd| {
                self.update_row(&mut begun, self.survivors[number] as usize, row);
                self.close_gaps(number, row, next_row);
                lower_to(&mut least_in_columns[number + 1..], &row[..length]);
            });
            *row = &mut std::mem::take(row)[..length];
            let (partner, cost) = nearest_after(number, row);
            partners.push(partner);
            costs.push(cost);
        }
        Ok(Rewritten { partners, costs, least_in_columns })
    }

    /// Moves on to a cluster's row, and returns the merge whose later member it is, if any.
    #[inline(always)]
    fn advance(&self, begun: &mut Begun<'a>, cluster: usize) -> Option<Merging<'a>> {
        while let Some(&merge) = self.merges.get(begun.count)
            && merge.update.pair.earlier < cluster
        {
            let later = merge.update.pair.later;
            if later >= cluster {
                let place = begun.straddling.partition_point(|it| it.update.pair.later > later);
                begun.straddling.insert(place, merge);
            }
            begun.count += 1;
        }
        begun.straddling.pop_if(|last| last.update.pair.later == cluster)
    }

    /// Applies the cluster's own merge along its row, and then the others to their columns.
    #[inline(always)]
    fn update_row(&self, begun: &mut Begun<'a>, cluster: usize, row: &mut [f64]) {
        let own = self.advance(begun, cluster);
        let mut size = self.sizes[cluster];
        if let Some(Merging { update, absorbed_row }) = own {
            let from_absorbed = &absorbed_row[cluster - update.pair.earlier..];
            update.apply_along(from_absorbed, row, &self.sizes[cluster + 1..]);
            size += self.sizes[update.pair.earlier];
        }
        for Merging { update, absorbed_row } in &begun.straddling {
            let Pair { earlier, later, .. } = update.pair;
            let at = column(earlier, cluster);
            prefetch(absorbed_row.get(at + COSTS_AHEAD..=at + COSTS_AHEAD).unwrap_or_default());
            let mut to_earlier = absorbed_row[at];
            if let Some(own) = own {
                // That cost is from before this cluster's own merge.
                let part = own.update.pair.earlier;
                let upper_row = std::hint::select_unpredictable(
                    part < earlier,
                    own.absorbed_row,
                    *absorbed_row,
                );
                let from_part = upper_row[part.abs_diff(earlier) - 1];
                to_earlier = own.update.apply(from_part, to_earlier, self.sizes[earlier]);
            }
            let cost = &mut row[column(cluster, later)];
            *cost = update.apply(to_earlier, *cost, size);
        }
        for Merging { update, .. } in &self.merges[begun.count..] {
            let to_earlier = row[column(cluster, update.pair.earlier)];
            let cost = &mut row[column(cluster, update.pair.later)];
            *cost = update.apply(to_earlier, *cost, size);
        }
    }

    /// Moves the costs to the survivors to the start of a survivor's row. Meanwhile it fetches the
    /// `next_row`, whose update will jump about in it.
    #[inline(always)]
    fn close_gaps(&self, number: usize, row: &mut [f64], next_row: &[f64]) {
        let cluster = self.survivors[number] as usize;
        let after = &self.survivors[number + 1..];
        if after.len() == row.len() {
            return;
        }
        let (lines, rest) = after.as_chunks::<LINE>();
        for (index, others) in lines.iter().enumerate() {
            let ahead = others[0] as usize - cluster;
            prefetch(next_row.get(ahead..=ahead + LINE).unwrap_or_default());
            let mut costs = [0.0; LINE];
            for (cost, &other) in costs.iter_mut().zip(others) {
                *cost = row[column(cluster, other as usize)];
            }
            row[LINE * index..][..LINE].copy_from_slice(&costs);
        }
        for (place, &other) in (LINE * lines.len()..).zip(rest) {
            row[place] = row[column(cluster, other as usize)];
        }
    }
}
