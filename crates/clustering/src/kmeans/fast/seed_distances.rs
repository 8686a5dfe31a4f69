//! The distances D of k-means++, and draws in proportion to w·D².
//!
//! A draw descends through partial sums: of blocks of rows, of tiles, of groups, and of single rows.

use std::ops::Range;

use statlearn_compute::simd::{Aligned, Simd, Vector, lanes};
use statlearn_compute::slices::sum;
use statlearn_compute::{dispatch, parallel, selection};
use statlearn_core::Result;

use super::routes::{Route, TrialDistances};
use super::sketch::SketchedCenters;
use crate::kmeans::centers::Centers;
use crate::kmeans::points::Points;
use crate::sketch::TILE;
use crate::trimming::Trimmer;

/// The rows whose distances from all trials stay in the cache.
const BLOCK: usize = 16 * TILE;
/// The rows of a group, and the groups of a tile.
const GROUP: usize = 8;

/// Each row's D², for the centers so far, and for those with each trial added.
///
/// Each of these sets of centers has a *slot*. The trials take the slots after the current one, in a
/// ring, so accepting a trial copies nothing.
pub(crate) struct SeedDistances<'a> {
    points: &'a Points<'a>,
    route: &'a Route,
    sketched_trials: SketchedCenters,
    /// For each block of rows, a line of D² for each slot. It is 0 after the last row.
    distances: Aligned<f64>,
    line_length: usize,
    /// For each block of rows, Σ w·D² in each slot.
    potentials: Vec<f64>,
    n_slots: usize,
    current: usize,
    /// Rows whose D² is beyond this are not drawn, and count as if they lay at it.
    cap: f64,
}

impl<'a> SeedDistances<'a> {
    pub fn new(points: &'a Points<'a>, route: &'a Route, n_trials: usize) -> Result<Self> {
        let n = points.n_rows();
        let n_slots = n_trials + 1;
        let n_blocks = n.div_ceil(BLOCK);
        let line_length = BLOCK.min(n.next_multiple_of(TILE));
        let mut distances =
            Aligned::try_zeros("k-means++ distances", n_blocks * line_length, n_slots)?;
        for (block, lines) in distances.chunks_mut(n_slots * line_length).enumerate() {
            lines[..BLOCK.min(n - block * BLOCK)].fill(f64::INFINITY);
        }
        Ok(Self {
            points,
            route,
            sketched_trials: SketchedCenters::default(),
            distances,
            line_length,
            potentials: vec![0.0; n_blocks * n_slots],
            n_slots,
            current: 0,
            cap: f64::INFINITY,
        })
    }

    /// The row at which the cumulative share of w passes `uniform`.
    pub fn draw_by_weight(&self, uniform: f64) -> usize {
        match self.points.weights {
            Some(weights) => locate(weights.iter().copied(), &mut (uniform * sum(weights))),
            None => (uniform * self.points.n_rows() as f64) as usize,
        }
    }

    /// The row at which the cumulative share of w·D² passes `uniform`. If every D is 0 it is the first,
    /// whose cluster will be empty, and Lloyd's iterations deal with that.
    pub fn draw_by_squared_distance(&self, uniform: f64) -> usize {
        let mut target = uniform * self.block_potentials(self.current).sum::<f64>();
        let block = locate(self.block_potentials(self.current), &mut target);
        dispatch!(|simd| {
            let tile = locate(self.tile_potentials(simd, block), &mut target);
            let terms = self.terms(simd, block, tile);
            let group = locate(group_sums(simd, &terms).into_iter(), &mut target);
            let offset = locate(terms[GROUP * group..][..GROUP].iter().copied(), &mut target);
            block * BLOCK + tile * TILE + GROUP * group + offset
        })
    }

    /// The potential Σ w·D² that each trial would leave, were it added to the centers so far.
    pub fn potentials_with(&mut self, trials: &Centers) -> impl Iterator<Item = f64> + '_ {
        // These are taken out so that the tasks can write to them while they read the rest.
        let mut distances = std::mem::take(&mut self.distances);
        let mut potentials = std::mem::take(&mut self.potentials);
        let mut sketched = std::mem::take(&mut self.sketched_trials);
        let from_trials = TrialDistances::new(self.points, self.route, trials, &mut sketched);
        let block_size = self.n_slots * self.line_length;
        let run = parallel::block_length(self.line_length * self.points.row_work(trials.k()));
        let runs =
            distances.chunks_mut(run * block_size).zip(potentials.chunks_mut(run * self.n_slots));
        parallel::map(runs.enumerate(), |(index, (lines, potentials))| {
            let blocks = lines.chunks_mut(block_size).zip(potentials.chunks_mut(self.n_slots));
            for (block, (lines, potentials)) in (index * run..).zip(blocks) {
                dispatch!(|simd| {
                    let start = |trial| self.slot(trial) * self.line_length;
                    from_trials.measure(simd, self.rows_of(block), start, lines);
                    for trial in 0..trials.k() {
                        potentials[self.slot(trial)] = self.take_minima(simd, block, trial, lines);
                    }
                });
            }
        });
        self.distances = distances;
        self.potentials = potentials;
        self.sketched_trials = sketched;
        (0..trials.k()).map(|trial| self.block_potentials(self.slot(trial)).sum())
    }

    /// Adds one of the last trials to the centers so far.
    pub fn accept(&mut self, trial: usize) {
        self.current = self.slot(trial);
    }

    /// Keeps this share of the weight, with the largest D, from being drawn.
    pub fn ignore_farthest(&mut self, share: f64) {
        let of_block = |block| &self.current_line(block)[..self.rows_of(block).len()];
        let distances = (0..self.n_blocks()).map(of_block).collect::<Vec<_>>().concat();
        let kept = Trimmer::new(share, self.points.weights).kept_weight(distances.len());
        self.cap = match selection::cut(&distances, self.points.weights, kept) {
            Some(cut) if cut.value > 0.0 => cut.value,
            _ => f64::INFINITY,
        };
        for block in 0..self.n_blocks() {
            self.potentials[block * self.n_slots + self.current] =
                dispatch!(|simd| self.tile_potentials(simd, block).sum());
        }
    }

    fn n_blocks(&self) -> usize {
        self.points.n_rows().div_ceil(BLOCK)
    }

    fn rows_of(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.points.n_rows().min((block + 1) * BLOCK)
    }

    #[inline(always)]
    fn slot(&self, trial: usize) -> usize {
        let slot = self.current + 1 + trial;
        if slot < self.n_slots { slot } else { slot - self.n_slots }
    }

    #[inline(always)]
    fn current_line(&self, block: usize) -> &[f64] {
        let start = (block * self.n_slots + self.current) * self.line_length;
        &self.distances[start..][..self.line_length]
    }

    /// Multiplies values by the weights of the rows from `first` on. A weight of 0 gives 0, even
    /// for an infinite value.
    #[inline(always)]
    fn weigh<S: Simd>(&self, simd: S, first: usize, values: Vector<S, f64>) -> Vector<S, f64> {
        let Some(weights) = self.points.weights else { return values };
        let weights = Vector::load_partial(simd, weights.get(first..).unwrap_or_default());
        let zero = Vector::zero(simd);
        zero.lt(weights).select(values * weights, zero)
    }

    /// The w·D² of the rows in one tile of a block, or 0 beyond the cap.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, block: usize, tile: usize) -> [f64; TILE] {
        let distances = &self.current_line(block)[tile * TILE..][..TILE];
        let cap = Vector::splat(simd, self.cap);
        let mut terms = [0.0; TILE];
        for at in (0..TILE).step_by(lanes(simd)) {
            let distance = Vector::load(simd, &distances[at..]);
            let kept = distance.le(cap).select(distance, Vector::zero(simd));
            self.weigh(simd, block * BLOCK + tile * TILE + at, kept).store(&mut terms[at..]);
        }
        terms
    }

    #[inline(always)]
    fn tile_potentials<S: Simd>(
        &self,
        simd: S,
        block: usize,
    ) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows_of(block).len().div_ceil(TILE)).map(
            #[inline(always)]
            move |tile| group_sums(simd, &self.terms(simd, block, tile)).iter().sum(),
        )
    }

    #[inline(always)]
    fn block_potentials(&self, slot: usize) -> impl ExactSizeIterator<Item = f64> {
        (0..self.n_blocks()).map(move |block| self.potentials[block * self.n_slots + slot])
    }

    /// Turns a block's distances from a trial into its D² with that trial, and returns their potential.
    #[inline(always)]
    fn take_minima<S: Simd>(&self, simd: S, block: usize, trial: usize, lines: &mut [f64]) -> f64 {
        let line = |slot: usize| slot * self.line_length..(slot + 1) * self.line_length;
        let [own, current] = lines
            .get_disjoint_mut([line(self.slot(trial)), line(self.current)])
            .expect("a trial has a slot of its own");
        let cap = Vector::splat(simd, self.cap.min(f64::MAX));
        let mut potential = Vector::zero(simd);
        let pairs = own.chunks_exact_mut(lanes(simd)).zip(current.chunks_exact(lanes(simd)));
        for (index, (own, current)) in pairs.enumerate() {
            let distance = Vector::load(simd, own).min(Vector::load(simd, current));
            distance.store(own);
            potential += self.weigh(simd, block * BLOCK + index * lanes(simd), distance.min(cap));
        }
        potential.sum()
    }
}

#[inline(always)]
fn group_sums<S: Simd>(simd: S, values: &[f64; TILE]) -> [f64; GROUP] {
    let mut sums = [Vector::zero(simd); GROUP];
    for (sum, group) in sums.iter_mut().zip(values.as_chunks::<GROUP>().0) {
        *sum = Vector::load(simd, group);
        for at in (lanes(simd)..GROUP).step_by(lanes(simd)) {
            *sum += Vector::load(simd, &group[at..]);
        }
    }
    Vector::sum_each(sums)
}

/// The term at which the running sum passes `target`, or else the last that is positive, or else the
/// first. The terms before it are taken off `target`.
#[inline(always)]
fn locate(terms: impl ExactSizeIterator<Item = f64>, target: &mut f64) -> usize {
    if terms.len() == 1 {
        return 0;
    }
    // A position and the sum before it, as bits: integers are selected without a branch.
    let mut found = (0, 0);
    let mut sum = 0.0_f64;
    for (position, term) in terms.enumerate() {
        let is_reached = (term > 0.0) & (sum <= *target);
        found = std::hint::select_unpredictable(is_reached, (position, sum.to_bits()), found);
        sum += term;
    }
    let (position, sum_before) = found;
    *target -= f64::from_bits(sum_before);
    position
}
