//! Any linkage but single on the condensed matrix of costs, which shrinks with each round.

use statlearn_compute::distance::condensed_rows;
use statlearn_compute::parallel;
use statlearn_compute::simd::prefetch;
use statlearn_core::{Monitor, Result};

use super::candidates::Candidates;
use super::condensed_round::{Round, column, lower_to, nearest_after};
use super::rounds::Clusters;
use crate::hierarchy::lance_williams::Update;
use crate::hierarchy::link::Pair;
use crate::hierarchy::linkage::Linkage;

/// From this many rows on, the threads share a single merge: in this many tasks, of at least this many
/// rows.
const FEWEST_ROWS_TO_SHARE: usize = 768;
const TASKS_PER_MERGE: usize = 8;
const FEWEST_TASK_ROWS: usize = 256;
/// Each task of a round has a line of least costs of its own, so their number is bounded.
const MOST_TASKS_PER_ROUND: usize = 64;
/// Rewriting a cost takes about this many multiply-adds.
const WORK_PER_COST: usize = 4;
/// Each row of a column misses the cache. The misses overlap if they are asked for this many rows early.
const ROWS_AHEAD: usize = 24;

/// Each cluster's candidate is the nearest of those after it.
pub(super) struct CondensedMatrix<'a> {
    linkage: Linkage,
    /// The costs from each cluster to those after it; empty for one that has been absorbed. Rounds
    /// shorten the rows where they lie.
    rows: Vec<&'a mut [f64]>,
    sizes: Vec<f64>,
}

impl<'a> CondensedMatrix<'a> {
    pub fn new(linkage: Linkage, condensed: &'a mut [f64], sizes: Vec<f64>) -> Self {
        Self { linkage, rows: condensed_rows(condensed, sizes.len()), sizes }
    }
}

impl Clusters for CondensedMatrix<'_> {
    fn round(
        &mut self,
        pairs: &[Pair],
        survivors: &[usize],
        _: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates> {
        let count = survivors.len();
        let mut old_rows = std::mem::take(&mut self.rows);
        self.rows =
            survivors.iter().map(|&cluster| std::mem::take(&mut old_rows[cluster])).collect();
        let round = Round::new(self.linkage, pairs, &old_rows, survivors, &self.sizes);
        let length =
            parallel::block_length(WORK_PER_COST * count).max(count / MOST_TASKS_PER_ROUND);
        let parts = parallel::map(self.rows.chunks_mut(length).enumerate(), |(index, rows)| {
            round.rewrite_rows(index * length, rows, monitor)
        });
        let mut partners = Vec::with_capacity(count);
        let mut costs = Vec::with_capacity(count);
        let mut least = vec![f64::INFINITY; count];
        for part in parts {
            let part = part?;
            partners.extend(part.partners);
            costs.extend(part.costs);
            lower_to(&mut least, &part.least_in_columns);
        }
        lower_to(&mut least, &costs);
        for pair in pairs {
            self.sizes[pair.later] += self.sizes[pair.earlier];
        }
        self.sizes = survivors.iter().map(|&cluster| self.sizes[cluster]).collect();
        Ok(Candidates::new(partners, costs, least))
    }

    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()> {
        let Pair { earlier, later, .. } = pair;
        let absorbed_row = std::mem::take(&mut self.rows[earlier]);
        let merge = SingleMerge {
            update: Update::new(self.linkage, pair, &self.sizes),
            absorbed_row,
            sizes: &self.sizes,
        };
        let length = if later < FEWEST_ROWS_TO_SHARE {
            later
        } else {
            later.div_ceil(TASKS_PER_MERGE).max(FEWEST_TASK_ROWS)
        };
        let nearer =
            parallel::map(self.rows[..later].chunks_mut(length).enumerate(), |(index, rows)| {
                merge.update_columns(index * length, rows, &candidates.costs)
            });
        for (other, cost) in nearer.into_iter().flatten() {
            candidates.set(other, later as u32, cost);
        }
        let from_earlier = &merge.absorbed_row[later - earlier..];
        merge.update.apply_along(from_earlier, self.rows[later], &self.sizes[later + 1..]);
        self.sizes[later] += self.sizes[earlier];
        self.search(later, candidates);
        Ok(())
    }

    fn search(&self, cluster: usize, candidates: &mut Candidates) {
        let (partner, cost) = nearest_after(cluster, self.rows[cluster]);
        candidates.set(cluster, partner, cost);
    }
}

struct SingleMerge<'a> {
    update: Update,
    /// The row of the pair's earlier member.
    absorbed_row: &'a [f64],
    sizes: &'a [f64],
}

impl SingleMerge<'_> {
    /// Updates the pair's columns in the rows from `first` on. Returns the clusters whose new costs
    /// are under their `bounds`, with those costs.
    fn update_columns(
        &self,
        first: usize,
        rows: &mut [&mut [f64]],
        bounds: &[f64],
    ) -> Vec<(usize, f64)> {
        let Pair { earlier, later, .. } = self.update.pair;
        // The rows that are left, listed without a branch.
        let mut left = vec![0; rows.len()];
        let mut count = 0;
        for (offset, row) in rows.iter().enumerate() {
            left[count] = offset;
            count += usize::from(!row.is_empty());
        }
        let mut nearer = Vec::new();
        for (index, &offset) in left[..count].iter().enumerate() {
            let ahead = left[(index + ROWS_AHEAD).min(count - 1)];
            for member in [earlier, later] {
                if member > first + ahead {
                    prefetch(&rows[ahead][column(first + ahead, member)..][..1]);
                }
            }
            let other = first + offset;
            let row = &mut *rows[offset];
            let to_earlier = if other < earlier {
                std::mem::replace(&mut row[column(other, earlier)], f64::INFINITY)
            } else {
                self.absorbed_row[column(earlier, other)]
            };
            let cost = &mut row[column(other, later)];
            *cost = self.update.apply(to_earlier, *cost, self.sizes[other]);
            if *cost < bounds[other] {
                nearer.push((other, *cost));
            }
        }
        nearer
    }
}
