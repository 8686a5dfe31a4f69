//! Greedy k-means++ (Arthur and Vassilvitskii, 2007), in a form that can ignore outliers.

use std::ops::Range;

use rand::RngExt;
use statlearn_core::{Monitor, Random, Result, try_zeros};
use statlearn_linalg_utils::simd::{Aligned, Simd, Vector, set_bits};
use statlearn_linalg_utils::{dispatch, parallel, selection};

use super::KMeans;
use super::centers::Centers;
use super::filter::{Filter, Rows, TILE};
use super::points::Points;
use crate::trimming::Trimmer;

const BLOCK: usize = 16 * TILE;

/// Draws each centre with probability proportional to the squared distance from those before it,
/// keeping the best of a few draws. With trimming, the farthest rows are never drawn.
pub(super) fn plus_plus(
    settings: &KMeans,
    points: &Points<'_>,
    sketch: Option<&Rows>,
    random: &mut Random,
    monitor: Monitor<'_>,
) -> Result<Centers> {
    let (k, p) = (settings.k, points.n_features());
    let n_trials = 2 + (k as f64).ln() as usize;
    let mut centers = Centers::zeros(k, p)?;
    let mut search = Search::new(points, sketch, n_trials)?;
    let (mut trials, mut rows) = (Centers::zeros(1, p)?, vec![0; n_trials]);
    for cluster in 0..k {
        monitor.step("starting centre", cluster, Some(k))?;
        if cluster == 1 {
            trials = Centers::zeros(n_trials, p)?;
        }
        for trial in 0..trials.k() {
            rows[trial] = search.draw(random);
            points.place(rows[trial], &mut trials, trial);
        }
        let best = search.keep_best(&trials);
        points.place(rows[best], &mut centers, cluster);
        if settings.trim > 0.0 {
            search.ignore_farthest(settings.trim);
        }
    }
    Ok(centers)
}

/// Each row's squared distance from the centres so far, and from those with each trial added.
struct Search<'a> {
    points: &'a Points<'a>,
    sketch: Option<&'a Rows>,
    filter: Filter,
    /// For each block of rows, a line for each slot.
    distances: Vec<f64>,
    line: usize,
    n_slots: usize,
    /// The slot of the centres so far, once there is one. The trials take the slots after it.
    current: Option<usize>,
    /// Each block's chance of being drawn, up to a factor.
    masses: Vec<f64>,
    /// Rows beyond this are not drawn, and count as if they lay at it.
    cap: f64,
}

impl<'a> Search<'a> {
    fn new(points: &'a Points<'a>, sketch: Option<&'a Rows>, n_trials: usize) -> Result<Self> {
        let (n, n_slots) = (points.n_rows(), n_trials + 1);
        let line = BLOCK.min(n.next_multiple_of(TILE));
        let distances = try_zeros("k-means++ distances", n.next_multiple_of(line), n_slots)?;
        let (filter, masses, cap) = (Filter::default(), Vec::new(), f64::INFINITY);
        let mut search =
            Self { points, sketch, filter, distances, line, n_slots, current: None, masses, cap };
        search.weigh_blocks();
        Ok(search)
    }

    fn rows_of(&self, block: usize) -> Range<usize> {
        block * self.line..self.points.n_rows().min((block + 1) * self.line)
    }

    /// The total chance of some rows of one block.
    #[inline(always)]
    fn chance<S: Simd>(&self, simd: S, block: usize, rows: Range<usize>) -> f64 {
        let (lanes, zero) = (Vector::<S, f64>::LANES, Vector::<S, f64>::zero(simd));
        let line = (block * (self.n_slots - 1) + self.current.unwrap_or(0)) * self.line;
        let mut sum = zero;
        for row in rows.clone().step_by(lanes) {
            let distance = match self.current {
                Some(_) => Vector::load_partial(simd, &self.distances[line + row..]),
                None => zero.constant(1.0),
            };
            let weight = self.weights(simd, row..rows.end);
            sum += (distance.le(zero.constant(self.cap)) & zero.lt(weight))
                .select(distance * weight, zero);
        }
        sum.sum()
    }

    /// The weights of the first of these rows, and zeros after their end.
    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, rows: Range<usize>) -> Vector<S, f64> {
        let zero = Vector::zero(simd);
        match self.points.weights {
            Some(weights) => Vector::load_partial(simd, &weights[rows]),
            None => Vector::lane_numbers(simd)
                .lt(zero.constant(rows.len() as f64))
                .select(zero.constant(1.0), zero),
        }
    }

    fn weigh_blocks(&mut self) {
        let blocks = 0..self.points.n_rows().div_ceil(self.line);
        self.masses = blocks
            .map(|block| dispatch!(|simd| self.chance(simd, block, self.rows_of(block))))
            .collect();
    }

    fn draw(&self, random: &mut Random) -> usize {
        let mut left = random.random::<f64>() * self.masses.iter().sum::<f64>();
        // With no chances left, a repeated centre empties, and Lloyd's iterations deal with it.
        let Some(block) = walk(self.masses.len(), |block| self.masses[block], &mut left) else {
            return 0;
        };
        let mut rows = self.rows_of(block);
        dispatch!(|simd| for length in [128, 8, 1] {
            let part = |index: usize| {
                rows.start + index * length..rows.end.min(rows.start + (index + 1) * length)
            };
            let found = walk(
                rows.len().div_ceil(length),
                #[inline(always)]
                |index| self.chance(simd, block, part(index)),
                &mut left,
            );
            rows = part(found.unwrap_or(0));
        });
        rows.start
    }

    /// Adds the trial that leaves the least inertia to the centres so far, and returns it.
    fn keep_best(&mut self, trials: &Centers) -> usize {
        let mut distances = std::mem::take(&mut self.distances);
        let sketch =
            self.sketch.filter(|sketch| self.filter.load(trials, &sketch.frame) == Ok(true));
        let (size, count) = (self.n_slots * self.line, trials.k());
        let run = parallel::block_length(self.line * self.points.row_work(count));
        let inertias =
            parallel::map(distances.chunks_mut(run * size).enumerate(), |(index, run_lines)| {
                let mut inertias = Vec::with_capacity(count * run_lines.len() / size);
                let mut buffer =
                    sketch.map_or_else(Aligned::default, |_| Aligned::zeros(TILE * count));
                for (offset, lines) in run_lines.chunks_mut(size).enumerate() {
                    let block = index * run + offset;
                    dispatch!(|simd| {
                        self.measure(simd, block, trials, sketch, buffer.as_chunks_mut().0, lines);
                        for trial in 0..count {
                            inertias.push(self.combine(simd, block, trial, lines));
                        }
                    });
                }
                inertias
            })
            .concat();
        let of_trial = |trial: usize| inertias.iter().skip(trial).step_by(count).copied();
        let total = |trial: usize| of_trial(trial).sum::<f64>();
        let best = (0..count).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        self.masses = of_trial(best).collect();
        (self.distances, self.current) = (distances, Some(self.slot(best)));
        best
    }

    #[inline(always)]
    fn slot(&self, trial: usize) -> usize {
        let slot = self.current.map_or(0, |current| current + 1) + trial;
        if slot < self.n_slots { slot } else { slot - self.n_slots }
    }

    /// Writes a block's squared distances from each trial. Where the sketch cannot tell one to
    /// within a few percent, it is exact.
    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        block: usize,
        trials: &Centers,
        sketch: Option<&Rows>,
        scores: &mut [[f32; TILE]],
        lines: &mut [f64],
    ) {
        let (rows, mut unclear) = (self.rows_of(block), Vec::with_capacity(TILE));
        for offsets in parallel::blocks(0..rows.len(), TILE) {
            let (first, mut clear) = (rows.start + offsets.start, 0);
            if let Some(Rows { sketch, frame }) = sketch {
                self.filter.score(simd, sketch, first / TILE, scores);
                let norms = &sketch.squared_norms[first..][..TILE];
                for lane in (0..TILE).step_by(Vector::<S, f32>::LANES) {
                    let mut least = Vector::splat(simd, f32::INFINITY);
                    for line in &*scores {
                        least = least.min(Vector::load(simd, &line[lane..]));
                    }
                    let norm = Vector::load(simd, &norms[lane..]);
                    let slack = self.filter.slack(sketch, least, norm);
                    clear |=
                        u64::from((slack * slack.constant(20.0)).lt(least + norm).bits()) << lane;
                }
                let unit = frame.scale[0].powi(-2);
                for (trial, scores) in scores.iter().enumerate() {
                    let line = &mut lines[self.slot(trial) * self.line + offsets.start..][..TILE];
                    for ((to, score), norm) in line.iter_mut().zip(scores).zip(norms) {
                        *to = f64::from(score + norm) * unit;
                    }
                }
            }
            let present = u64::MAX >> (TILE - offsets.len());
            unclear.extend(set_bits(present & !clear).map(|offset| offsets.start + offset));
        }
        self.points.visit(
            unclear.len(),
            |i| rows.start + unclear[i],
            #[inline(always)]
            |i, row| {
                for trial in 0..trials.k() {
                    lines[self.slot(trial) * self.line + unclear[i]] =
                        trials.distance(simd, row, trial);
                }
            },
        );
    }

    /// Lowers a trial's distances to those of the centres so far, and returns the block's inertia.
    #[inline(always)]
    fn combine<S: Simd>(&self, simd: S, block: usize, trial: usize, lines: &mut [f64]) -> f64 {
        let (rows, lanes) = (self.rows_of(block), Vector::<S, f64>::LANES);
        let own = self.slot(trial) * self.line;
        let current = self.current.map_or(own, |slot| slot * self.line);
        let (mut sum, cap) = (Vector::zero(simd), Vector::splat(simd, self.cap.min(f64::MAX)));
        for offset in (0..rows.len()).step_by(lanes) {
            let distance = Vector::load(simd, &lines[own + offset..]);
            let distance = distance.min(Vector::load(simd, &lines[current + offset..]));
            distance.store(&mut lines[own + offset..]);
            sum += distance.min(cap) * self.weights(simd, rows.start + offset..rows.end);
        }
        sum.sum()
    }

    fn ignore_farthest(&mut self, share: f64) {
        let blocks = self.distances.chunks(self.n_slots * self.line);
        let lines =
            blocks.flat_map(|lines| &lines[self.current.unwrap_or(0) * self.line..][..self.line]);
        let distances: Vec<f64> = lines.take(self.points.n_rows()).copied().collect();
        let kept = Trimmer::new(share, self.points.weights).kept_weight(distances.len());
        let cap = selection::cut(&distances, self.points.weights, kept).map(|cut| cut.value);
        self.cap = cap.filter(|&cap| cap > 0.0).unwrap_or(f64::INFINITY);
        self.weigh_blocks();
    }
}

/// The item at which the running chance passes `left`, or else the last that has any chance.
#[inline(always)]
fn walk(count: usize, chance: impl Fn(usize) -> f64, left: &mut f64) -> Option<usize> {
    let mut last = None;
    for item in 0..count {
        let chance = chance(item);
        if chance <= 0.0 {
            continue;
        }
        last = Some(item);
        if *left < chance {
            break;
        }
        *left -= chance;
    }
    last
}
