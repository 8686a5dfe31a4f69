//! Greedy k-means++ (Arthur and Vassilvitskii, 2007), in a form that can ignore outliers.

use std::ops::Range;

use rand::RngExt;
use statlearn_compute::simd::{Aligned, Simd, Vector, lanes};
use statlearn_compute::slices::sum;
use statlearn_compute::{dispatch, parallel, selection};
use statlearn_core::{Monitor, Random, Result};

use super::KMeans;
use super::centers::Centers;
use super::filter::{Filter, TILE};
use super::packed::Packed;
use super::points::Points;
use super::ruler::Ruler;
use crate::trimming::Trimmer;

const BLOCK: usize = 16 * TILE;

/// Draws each centre with probability proportional to the squared distance from those before it,
/// keeping the best of a few draws. With trimming, the farthest rows are never drawn.
pub(super) fn plus_plus(
    settings: &KMeans,
    points: &Points<'_>,
    packed: &Packed,
    random: &mut Random,
    monitor: Monitor<'_>,
) -> Result<Centers> {
    let (k, p) = (settings.k, points.n_features());
    let n_trials = 2 + (k as f64).ln() as usize;
    let mut centers = Centers::zeros(k, p)?;
    let mut search = Search::new(points, packed, n_trials)?;
    let (mut trials, mut filter) = (Centers::zeros(n_trials, p)?, Filter::default());
    for cluster in 0..k {
        monitor.step("starting centre", cluster, Some(k))?;
        trials.resize(if cluster == 0 { 1 } else { n_trials });
        for trial in 0..trials.k() {
            let row = if cluster == 0 { draw_first(points, random) } else { search.draw(random) };
            points.place(row, &mut trials, trial);
        }
        centers
            .get_mut(cluster)
            .copy_from_slice(trials.get(search.keep_best(&trials, &mut filter)));
        if settings.trim > 0.0 {
            search.ignore_farthest(settings.trim);
        }
    }
    Ok(centers)
}

fn draw_first(points: &Points<'_>, random: &mut Random) -> usize {
    let share = random.random::<f64>();
    match points.weights {
        Some(weights) => walk(weights.iter().copied(), &mut (share * sum(weights))),
        None => (share * points.n_rows() as f64) as usize,
    }
}

/// Each row's squared distance from the centres so far, and from those with each trial added.
struct Search<'a> {
    points: &'a Points<'a>,
    packed: &'a Packed,
    /// For each block of rows, a line for each slot. Those after the last row are 0.
    distances: Aligned<f64>,
    line: usize,
    n_slots: usize,
    /// The slot of the centres so far. The trials take the slots after it.
    current: usize,
    /// For each block of rows, each slot's chance of being drawn, up to a factor.
    masses: Vec<f64>,
    /// Rows beyond this are not drawn, and count as if they lay at it.
    cap: f64,
}

impl<'a> Search<'a> {
    fn new(points: &'a Points<'a>, packed: &'a Packed, n_trials: usize) -> Result<Self> {
        let (n, n_slots) = (points.n_rows(), n_trials + 1);
        let line = BLOCK.min(n.next_multiple_of(TILE));
        let n_blocks = n.div_ceil(BLOCK);
        let mut distances = Aligned::try_zeros("k-means++ distances", n_blocks * line, n_slots)?;
        for (block, lines) in distances.chunks_mut(n_slots * line).enumerate() {
            lines[..BLOCK.min(n - block * BLOCK)].fill(f64::INFINITY);
        }
        Ok(Self {
            points,
            packed,
            distances,
            line,
            n_slots,
            current: 0,
            masses: vec![0.0; n_blocks * n_slots],
            cap: f64::INFINITY,
        })
    }

    fn n_blocks(&self) -> usize {
        self.points.n_rows().div_ceil(BLOCK)
    }

    fn rows_of(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.points.n_rows().min((block + 1) * BLOCK)
    }

    /// The squared distances of a block's rows from the centres so far.
    #[inline(always)]
    fn distances_of(&self, block: usize) -> &[f64] {
        &self.distances[(block * self.n_slots + self.current) * self.line..]
            [..self.rows_of(block).len()]
    }

    /// Multiplies values by the weights of the rows from `first` on.
    #[inline(always)]
    fn weigh<S: Simd>(&self, simd: S, first: usize, values: Vector<S, f64>) -> Vector<S, f64> {
        let Some(weights) = self.points.weights else { return values };
        let (weights, zero) = (
            Vector::load_partial(simd, weights.get(first..).unwrap_or_default()),
            Vector::zero(simd),
        );
        zero.lt(weights).select(values * weights, zero)
    }

    /// The chances of the rows in one tile of a block.
    #[inline(always)]
    fn chances<S: Simd>(&self, simd: S, block: usize, tile: usize) -> [f64; TILE] {
        let distances = &self.distances
            [(block * self.n_slots + self.current) * self.line + tile * TILE..][..TILE];
        let (mut chances, cap) = ([0.0; TILE], Vector::splat(simd, self.cap));
        for at in (0..TILE).step_by(lanes(simd)) {
            let distance = Vector::load(simd, &distances[at..]);
            let kept = distance.le(cap).select(distance, Vector::zero(simd));
            self.weigh(simd, block * BLOCK + tile * TILE + at, kept).store(&mut chances[at..]);
        }
        chances
    }

    /// The total chance of each tile of a block.
    #[inline(always)]
    fn tile_masses<S: Simd>(&self, simd: S, block: usize) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows_of(block).len().div_ceil(TILE)).map(
            #[inline(always)]
            move |tile| sums_of_eights(simd, &self.chances(simd, block, tile)).iter().sum(),
        )
    }

    /// Each block's mass in one slot.
    #[inline(always)]
    fn masses_of(&self, slot: usize) -> impl ExactSizeIterator<Item = f64> {
        (0..self.n_blocks()).map(move |block| self.masses[block * self.n_slots + slot])
    }

    fn draw(&self, random: &mut Random) -> usize {
        let mut left = random.random::<f64>() * self.masses_of(self.current).sum::<f64>();
        // With no chances left, the first row repeats, its cluster empties, and Lloyd's iterations
        // deal with that.
        let block = walk(self.masses_of(self.current), &mut left);
        dispatch!(|simd| {
            let tile = walk(self.tile_masses(simd, block), &mut left);
            let chances = self.chances(simd, block, tile);
            let eight = walk(sums_of_eights(simd, &chances).into_iter(), &mut left);
            let last = walk(chances[8 * eight..][..8].iter().copied(), &mut left);
            block * BLOCK + tile * TILE + 8 * eight + last
        })
    }

    /// Adds the trial that leaves the least inertia to the centres so far, and returns it.
    fn keep_best(&mut self, trials: &Centers, filter: &mut Filter) -> usize {
        let (mut distances, mut masses) =
            (std::mem::take(&mut self.distances), std::mem::take(&mut self.masses));
        let ruler = Ruler::new(self.points, self.packed, trials, filter);
        let (size, count) = (self.n_slots * self.line, trials.k());
        let run = parallel::block_length(self.line * self.points.row_work(count));
        let runs = distances.chunks_mut(run * size).zip(masses.chunks_mut(run * self.n_slots));
        parallel::map(runs.enumerate(), |(index, (lines, masses))| {
            let blocks = lines.chunks_mut(size).zip(masses.chunks_mut(self.n_slots));
            for (block, (lines, masses)) in (index * run..).zip(blocks) {
                dispatch!(|simd| {
                    ruler.measure(
                        simd,
                        self.rows_of(block),
                        |trial| self.slot(trial) * self.line,
                        lines,
                    );
                    for trial in 0..count {
                        masses[self.slot(trial)] = self.combine(simd, block, trial, lines);
                    }
                });
            }
        });
        (self.distances, self.masses) = (distances, masses);
        let totals = (0..count).map(|trial| (trial, self.masses_of(self.slot(trial)).sum::<f64>()));
        let best = totals.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0);
        self.current = self.slot(best);
        best
    }

    #[inline(always)]
    fn slot(&self, trial: usize) -> usize {
        let slot = self.current + 1 + trial;
        if slot < self.n_slots { slot } else { slot - self.n_slots }
    }

    /// Lowers a trial's distances to those of the centres so far, and returns the block's inertia.
    #[inline(always)]
    fn combine<S: Simd>(&self, simd: S, block: usize, trial: usize, lines: &mut [f64]) -> f64 {
        let slots =
            [self.slot(trial), self.current].map(|slot| slot * self.line..(slot + 1) * self.line);
        let [own, current] = lines.get_disjoint_mut(slots).expect("a trial has a slot of its own");
        let (mut sum, cap) = (Vector::zero(simd), Vector::splat(simd, self.cap.min(f64::MAX)));
        let pairs = own.chunks_exact_mut(lanes(simd)).zip(current.chunks_exact(lanes(simd)));
        for (index, (own, current)) in pairs.enumerate() {
            let distance = Vector::load(simd, own).min(Vector::load(simd, current));
            distance.store(own);
            sum += self.weigh(simd, block * BLOCK + index * lanes(simd), distance.min(cap));
        }
        sum.sum()
    }

    fn ignore_farthest(&mut self, share: f64) {
        let distances =
            Vec::from_iter((0..self.n_blocks()).map(|block| self.distances_of(block))).concat();
        let kept = Trimmer::new(share, self.points.weights).kept_weight(distances.len());
        let cap = selection::cut(&distances, self.points.weights, kept).map(|cut| cut.value);
        self.cap = cap.filter(|&cap| cap > 0.0).unwrap_or(f64::INFINITY);
        for block in 0..self.n_blocks() {
            self.masses[block * self.n_slots + self.current] =
                dispatch!(|simd| self.tile_masses(simd, block).sum());
        }
    }
}

#[inline(always)]
fn sums_of_eights<S: Simd>(simd: S, values: &[f64; TILE]) -> [f64; 8] {
    let mut sums = [Vector::zero(simd); 8];
    for (sum, eight) in sums.iter_mut().zip(values.as_chunks::<8>().0) {
        *sum = Vector::load(simd, eight);
        for at in (lanes(simd)..8).step_by(lanes(simd)) {
            *sum += Vector::load(simd, &eight[at..]);
        }
    }
    Vector::sum_each(sums)
}

/// The item at which the running chance passes `left`, or else the last that has any chance, or
/// else the first. It takes the chances before that item off `left`.
#[inline(always)]
fn walk(chances: impl ExactSizeIterator<Item = f64>, left: &mut f64) -> usize {
    if chances.len() == 1 {
        return 0;
    }
    let (mut found, mut sum) = ((0, 0), 0.0_f64);
    for (item, chance) in chances.enumerate() {
        let takes = (chance > 0.0) & (sum <= *left);
        found = std::hint::select_unpredictable(takes, (item, sum.to_bits()), found);
        sum += chance;
    }
    *left -= f64::from_bits(found.1);
    found.0
}
