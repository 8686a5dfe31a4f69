//! Any linkage on a matrix of costs, by the update of Lance and Williams (1967).

use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::distance::condensed_rows;
use statlearn_linalg_utils::simd::{Simd, prefetch};
use statlearn_linalg_utils::{dispatch, parallel};

use super::Linkage;
use super::neighbors::{NOBODY, lesser};
use super::rounds::{Candidates, Clusters, Pair, first_least};

/// A partner and its cost.
type Nearest = (u32, f64);

/// Each cluster's candidate is the nearest of those after it.
pub(super) struct Matrix<'a> {
    linkage: Linkage,
    /// The costs from each cluster to those after it. Rounds shorten the rows where they lie.
    rows: Vec<&'a mut [f64]>,
    sizes: Vec<f64>,
}

/// How a merged pair's cost to another cluster follows from the costs of its two parts.
#[derive(Clone, Copy)]
struct Update {
    pair: Pair,
    formula: Formula,
}

#[derive(Clone, Copy)]
enum Formula {
    Farthest,
    Mean { share: f64, less: f64 },
    Ward { sizes: [f64; 2] },
}

impl Update {
    #[inline(always)]
    fn apply(&self, earlier: f64, later: f64, other_size: f64) -> f64 {
        let cost = match self.formula {
            Formula::Farthest => return -lesser(-earlier, -later),
            Formula::Mean { share, less } => later + share * (earlier - later) - less,
            Formula::Ward { sizes: [a, b] } => {
                let sum = (a + other_size) * earlier + (b + other_size) * later;
                (sum - other_size * self.pair.cost) / (a + b + other_size)
            }
        };
        // Distances that no points could have may give a negative square.
        if cost > 0.0 { cost } else { 0.0 }
    }
}

/// What every surviving row needs to know of a round.
struct Round<'a> {
    /// In the order of their later members.
    updates: Vec<Update>,
    /// The rows of the pairs' earlier members, in the same order. Nothing writes to them.
    absorbed: Vec<&'a [f64]>,
    stay: Vec<u32>,
    sizes: &'a [f64],
}

impl<'a> Matrix<'a> {
    pub fn new(linkage: Linkage, condensed: &'a mut [f64], sizes: Vec<f64>) -> Self {
        Self { linkage, rows: condensed_rows(condensed, sizes.len()), sizes }
    }

    fn update(&self, pair: Pair) -> Update {
        let sizes = [self.sizes[pair.earlier], self.sizes[pair.later]];
        let share = self.linkage.share(sizes[0], sizes[1]);
        let formula = match self.linkage {
            Linkage::Complete => Formula::Farthest,
            Linkage::Ward => Formula::Ward { sizes },
            Linkage::Centroid | Linkage::Median => {
                Formula::Mean { share, less: share * (1.0 - share) * pair.cost }
            }
            _ => Formula::Mean { share, less: 0.0 },
        };
        Update { pair, formula }
    }
}

impl Round<'_> {
    /// Rewrites the row of the cluster whose new number is `number`, and returns its new length.
    /// Meanwhile it fetches the `next` row, in which it will jump about.
    #[inline(always)]
    fn rewrite(&self, number: usize, row: &mut [f64], next: &[f64]) -> usize {
        let cluster = self.stay[number] as usize;
        let first_after = self.updates.partition_point(|update| update.pair.later <= cluster);
        let own =
            first_after.checked_sub(1).filter(|&index| self.updates[index].pair.later == cluster);
        let own = own.map(|index| (self.updates[index], self.absorbed[index]));
        let mut size = self.sizes[cluster];
        if let Some((update, absorbed)) = own {
            let absorbed = &absorbed[cluster - update.pair.earlier..];
            for ((cost, &earlier), &other) in
                row.iter_mut().zip(absorbed).zip(&self.sizes[cluster + 1..])
            {
                *cost = update.apply(earlier, *cost, other);
            }
            size += self.sizes[update.pair.earlier];
        }
        for (update, theirs) in
            self.updates[first_after..].iter().zip(&self.absorbed[first_after..])
        {
            let Pair { earlier, later, .. } = update.pair;
            // Later rows read on along the absorbed one, too slowly for the hardware to notice.
            let ahead = (cluster + 12).saturating_sub(earlier).min(theirs.len() - 1);
            prefetch(&theirs[ahead..=ahead]);
            let to_earlier = match own {
                Some((own, ours)) if earlier < cluster => {
                    let part = own.pair.earlier;
                    let from_part = if part < earlier {
                        ours[earlier - part - 1]
                    } else {
                        theirs[part - earlier - 1]
                    };
                    own.apply(from_part, theirs[cluster - earlier - 1], self.sizes[earlier])
                }
                _ => {
                    let (line, first) = (earlier < cluster, earlier.min(cluster) + 1);
                    std::hint::select_unpredictable(line, *theirs, &*row)
                        [earlier.max(cluster) - first]
                }
            };
            let cost = &mut row[later - cluster - 1];
            *cost = update.apply(to_earlier, *cost, size);
        }
        let after = &self.stay[number + 1..];
        if after.len() < row.len() {
            let (runs, rest) = after.as_chunks::<8>();
            for (index, run) in runs.iter().enumerate() {
                let (mut kept, ahead) = ([0.0; 8], run[0] as usize - cluster);
                prefetch(next.get(ahead..ahead + 9).unwrap_or_default());
                kept.iter_mut()
                    .zip(run)
                    .for_each(|(to, &from)| *to = row[from as usize - cluster - 1]);
                row[8 * index..][..8].copy_from_slice(&kept);
            }
            for (to, &from) in (8 * runs.len()..).zip(rest) {
                row[to] = row[from as usize - cluster - 1];
            }
        }
        after.len()
    }

    /// Rewrites consecutive rows. Returns their candidates, and each cluster's least cost to them.
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        start: usize,
        mut rows: &mut [&mut [f64]],
        monitor: Monitor<'_>,
    ) -> Result<(Vec<Nearest>, Vec<f64>)> {
        let (mut nearest, mut least) = (Vec::new(), vec![f64::INFINITY; self.stay.len()]);
        while let Some(row) = rows.split_off_first_mut() {
            let number = start + nearest.len();
            if number % 256 == 255 {
                monitor.step("row of distances", number, Some(self.stay.len()))?;
            }
            let length = self.rewrite(number, row, rows.first().map_or(&[], |next| next));
            *row = &mut std::mem::take(row)[..length];
            least[number + 1..]
                .iter_mut()
                .zip(&**row)
                .for_each(|(least, &cost)| *least = lesser(cost, *least));
            nearest.push(nearest_after(simd, number, row));
        }
        Ok((nearest, least))
    }
}

#[inline(always)]
fn nearest_after<S: Simd>(simd: S, cluster: usize, row: &[f64]) -> Nearest {
    let (offset, cost) = first_least(simd, row);
    (if cost.is_finite() { (cluster + 1 + offset) as u32 } else { NOBODY }, cost)
}

impl Clusters for Matrix<'_> {
    fn round(
        &mut self,
        pairs: &[Pair],
        stay: &[usize],
        _: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates> {
        let mut updates: Vec<_> = pairs.iter().map(|&pair| self.update(pair)).collect();
        updates.sort_unstable_by_key(|update| update.pair.later);
        let mut old = std::mem::take(&mut self.rows);
        self.rows = stay.iter().map(|&cluster| std::mem::take(&mut old[cluster])).collect();
        let round = Round {
            absorbed: updates.iter().map(|update| &*old[update.pair.earlier]).collect(),
            updates,
            stay: stay.iter().map(|&cluster| cluster as u32).collect(),
            sizes: &self.sizes,
        };
        let block = parallel::block_length(4 * stay.len()).max(stay.len() / 64);
        let blocks = parallel::map(self.rows.chunks_mut(block).enumerate(), |(index, rows)| {
            dispatch!(|simd| round.run(simd, index * block, rows, monitor))
        });
        let (mut nearest, mut least) = (Vec::new(), vec![f64::INFINITY; stay.len()]);
        for block in blocks {
            let (of_rows, of_columns) = block?;
            nearest.extend(of_rows);
            least
                .iter_mut()
                .zip(of_columns)
                .for_each(|(least, cost)| *least = lesser(cost, *least));
        }
        least
            .iter_mut()
            .zip(&nearest)
            .for_each(|(least, &(_, cost))| *least = lesser(cost, *least));
        pairs.iter().for_each(|pair| self.sizes[pair.later] += self.sizes[pair.earlier]);
        self.sizes = stay.iter().map(|&cluster| self.sizes[cluster]).collect();
        let (partners, costs) = nearest.into_iter().unzip();
        Ok(Candidates::new(partners, costs, least))
    }

    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()> {
        let (update, Pair { earlier, later, .. }) = (self.update(pair), pair);
        let absorbed = std::mem::take(&mut self.rows[earlier]);
        let others = Vec::from_iter((0..later).filter(|&other| !self.rows[other].is_empty()));
        for (index, &other) in others.iter().enumerate() {
            // Each row costs two misses of the cache, which overlap only if they are asked for early.
            let next = others[(index + 24).min(others.len() - 1)];
            for column in
                [earlier, later].into_iter().filter_map(|column| column.checked_sub(next + 1))
            {
                prefetch(&self.rows[next][column..=column]);
            }
            let row = &mut *self.rows[other];
            let to_earlier = match other < earlier {
                true => std::mem::replace(&mut row[earlier - other - 1], f64::INFINITY),
                false => absorbed[other - earlier - 1],
            };
            let cost = &mut row[later - other - 1];
            *cost = update.apply(to_earlier, *cost, self.sizes[other]);
            if *cost < candidates.costs[other] {
                candidates.set(other, later as u32, *cost);
            }
        }
        let parts = absorbed[later - earlier..].iter().zip(&self.sizes[later + 1..]);
        for (cost, (&to_earlier, &size)) in self.rows[later].iter_mut().zip(parts) {
            let merged = update.apply(to_earlier, *cost, size);
            *cost = if *cost < f64::INFINITY { merged } else { *cost };
        }
        self.sizes[later] += self.sizes[earlier];
        self.search(later, candidates);
        Ok(())
    }

    fn search(&self, cluster: usize, candidates: &mut Candidates) {
        let (partner, cost) = dispatch!(|simd| nearest_after(simd, cluster, self.rows[cluster]));
        candidates.set(cluster, partner, cost);
    }
}
