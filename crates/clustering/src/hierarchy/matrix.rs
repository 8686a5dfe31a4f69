//! Any linkage on the condensed matrix of costs, which shrinks with each round.

use statlearn_compute::distance::condensed_rows;
use statlearn_compute::simd::{Simd, prefetch};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::Linkage;
use super::neighbors::{NOBODY, lesser};
use super::rounds::{Candidates, Clusters, Pair, first_least};
use super::update::Update;

/// From this many rows on, the threads share a single merge.
const SHARED_ROWS: usize = 768;

/// A partner and its cost.
type Nearest = (u32, f64);

/// Each cluster's candidate is the nearest of those after it.
pub(super) struct Matrix<'a> {
    linkage: Linkage,
    /// The costs from each cluster to those after it. Rounds shorten the rows where they lie.
    rows: Vec<&'a mut [f64]>,
    sizes: Vec<f64>,
}

impl Update {
    /// Updates the pair's columns in the rows from `first` on. Returns the clusters whose new costs
    /// are under their `bounds`.
    fn apply_down(
        &self,
        first: usize,
        rows: &mut [&mut [f64]],
        absorbed: &[f64],
        sizes: &[f64],
        bounds: &[f64],
    ) -> Vec<(usize, f64)> {
        let (Pair { earlier, later, .. }, mut nearer) = (self.pair, Vec::new());
        let (mut live, mut count) = (vec![0; rows.len()], 0);
        for (offset, row) in rows.iter().enumerate() {
            live[count] = offset;
            count += usize::from(!row.is_empty());
        }
        for (index, &offset) in live[..count].iter().enumerate() {
            // Each row costs two misses of the cache, which overlap only if they are asked for early.
            let next = live[(index + 24).min(count - 1)];
            for column in [earlier, later]
                .into_iter()
                .filter_map(|column| column.checked_sub(first + next + 1))
            {
                prefetch(&rows[next][column..=column]);
            }
            let (other, row) = (first + offset, &mut *rows[offset]);
            let to_earlier = match other < earlier {
                true => std::mem::replace(&mut row[earlier - other - 1], f64::INFINITY),
                false => absorbed[other - earlier - 1],
            };
            let cost = &mut row[later - other - 1];
            *cost = self.apply(to_earlier, *cost, sizes[other]);
            if *cost < bounds[other] {
                nearer.push((other, *cost));
            }
        }
        nearer
    }
}

/// What every surviving row needs to know of a round.
struct Round<'a> {
    /// In the order of their earlier members.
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
        Update::new(self.linkage, pair, &self.sizes)
    }
}

/// The pairs whose earlier members lie before some row.
#[derive(Default)]
struct Passed<'a> {
    count: usize,
    /// Those whose later members lie after it, each with the row of its earlier one.
    straddling: Vec<(Update, &'a [f64])>,
}

impl<'a> Round<'a> {
    /// Moves on to a cluster's row, and returns the pair whose later member it is, if any.
    #[inline(always)]
    fn advance(&self, passed: &mut Passed<'a>, cluster: usize) -> Option<(Update, &'a [f64])> {
        let Passed { count, straddling } = passed;
        while let Some(&update) =
            self.updates.get(*count).filter(|update| update.pair.earlier < cluster)
        {
            if update.pair.later >= cluster {
                // The next to end comes last.
                let at = straddling.partition_point(|other| other.0.pair.later > update.pair.later);
                straddling.insert(at, (update, self.absorbed[*count]));
            }
            *count += 1;
        }
        straddling.pop_if(|last| last.0.pair.later == cluster)
    }

    /// Rewrites the row of the cluster whose new number is `number`, and returns its new length.
    /// Meanwhile it fetches the `next` row, in which it will jump about.
    #[inline(always)]
    fn rewrite<S: Simd>(
        &self,
        simd: S,
        passed: &mut Passed<'a>,
        number: usize,
        row: &mut [f64],
        next: &[f64],
    ) -> usize {
        let cluster = self.stay[number] as usize;
        let (own, mut size) = (self.advance(passed, cluster), self.sizes[cluster]);
        if let Some((update, absorbed)) = own {
            let absorbed = &absorbed[cluster - update.pair.earlier..];
            update.apply_along(simd, absorbed, row, &self.sizes[cluster + 1..]);
            size += self.sizes[update.pair.earlier];
        }
        for (update, theirs) in &passed.straddling {
            let Pair { earlier, later, .. } = update.pair;
            let mut to_earlier = theirs[cluster - earlier - 1];
            // Later rows read on along the absorbed one, too slowly for the hardware to notice.
            prefetch(
                theirs.get(cluster - earlier + 12..cluster - earlier + 13).unwrap_or_default(),
            );
            if let Some((own, ours)) = own {
                let part = own.pair.earlier;
                let line = std::hint::select_unpredictable(part < earlier, ours, *theirs);
                to_earlier =
                    own.apply(line[part.abs_diff(earlier) - 1], to_earlier, self.sizes[earlier]);
            }
            let cost = &mut row[later - cluster - 1];
            *cost = update.apply(to_earlier, *cost, size);
        }
        for update in &self.updates[passed.count..] {
            let to_earlier = row[update.pair.earlier - cluster - 1];
            let cost = &mut row[update.pair.later - cluster - 1];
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
        let mut passed = Passed::default();
        while let Some(row) = rows.split_off_first_mut() {
            let number = start + nearest.len();
            if number % 256 == 255 {
                monitor.step("row of distances", number, Some(self.stay.len()))?;
            }
            let length =
                self.rewrite(simd, &mut passed, number, row, rows.first().map_or(&[], |next| next));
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
        updates.sort_unstable_by_key(|update| update.pair.earlier);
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
        let (sizes, bounds) = (&self.sizes, &candidates.costs);
        let length = if later < SHARED_ROWS { SHARED_ROWS } else { later.div_ceil(8).max(256) };
        let runs = self.rows[..later].chunks_mut(length);
        let nearer = parallel::map(runs.enumerate(), |(index, rows)| {
            update.apply_down(index * length, rows, absorbed, sizes, bounds)
        });
        for (other, cost) in nearer.into_iter().flatten() {
            candidates.set(other, later as u32, cost);
        }
        dispatch!(|simd| update.apply_along(
            simd,
            &absorbed[later - earlier..],
            self.rows[later],
            &self.sizes[later + 1..]
        ));
        self.sizes[later] += self.sizes[earlier];
        self.search(later, candidates);
        Ok(())
    }

    fn search(&self, cluster: usize, candidates: &mut Candidates) {
        let (partner, cost) = dispatch!(|simd| nearest_after(simd, cluster, self.rows[cluster]));
        candidates.set(cluster, partner, cost);
    }
}
