//! The squared distances of all rows from a few trial centres, as closely as seeding needs them.

use std::ops::Range;

use statlearn_compute::distance::{Panels, SquaredDifference, scan_panel};
use statlearn_compute::parallel;
use statlearn_compute::simd::{Aligned, Simd, Vector, set_bits};

use super::centers::Centers;
use super::expansion::Expansion;
use super::filter::{Filter, Rows, TILE};
use super::packed::Packed;
use super::points::Points;

pub(super) struct Ruler<'a> {
    points: &'a Points<'a>,
    trials: &'a Centers,
    route: Route<'a>,
}

enum Route<'a> {
    Panels(&'a Panels<f64>),
    Expansion(Expansion<'a>),
    /// A row at a time, wherever the sketch, if there is one, is unclear.
    Rows(Option<(&'a Rows, &'a Filter)>),
}

impl<'a> Ruler<'a> {
    /// It reuses the memory of `filter`.
    #[inline]
    pub fn new(
        points: &'a Points<'a>,
        packed: &'a Packed,
        trials: &'a Centers,
        filter: &'a mut Filter,
    ) -> Self {
        let route = match packed {
            Packed::Panels(panels) => Route::Panels(panels),
            Packed::Sketch(rows) => {
                let is_loaded = filter.load(trials, &rows.frame) == Ok(true);
                Route::Rows(is_loaded.then_some((rows, filter)))
            }
            Packed::None => {
                Expansion::new(points, trials).map_or(Route::Rows(None), Route::Expansion)
            }
        };
        Self { points, trials, route }
    }

    /// Writes each trial's distances from some whole tiles of rows into `lines`, from `start(trial)` on.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        start: impl Fn(usize) -> usize,
        lines: &mut [f64],
    ) {
        let width = Panels::<f64>::WIDTH;
        match self.route {
            Route::Panels(panels) => {
                for offset in (0..rows.len()).step_by(width) {
                    scan_panel(
                        simd,
                        SquaredDifference,
                        panels.panel((rows.start + offset) / width),
                        self.trials.k(),
                        #[inline(always)]
                        |trial| self.trials.get(trial),
                        #[inline(always)]
                        |trial, lane, sums| sums.store(&mut lines[start(trial) + offset + lane..]),
                    );
                }
            }
            Route::Expansion(expansion) => expansion.distances(rows.clone(), |row, distances| {
                for (trial, &distance) in distances.iter().enumerate() {
                    lines[start(trial) + row - rows.start] = distance;
                }
            }),
            Route::Rows(sketch) => {
                let unclear = match sketch {
                    Some(sketch) => estimate(simd, sketch, rows.clone(), &start, lines),
                    None => Vec::from_iter(0..rows.len()),
                };
                self.points.visit(
                    unclear.len(),
                    |i| rows.start + unclear[i],
                    #[inline(always)]
                    |i, row| {
                        for trial in 0..self.trials.k() {
                            lines[start(trial) + unclear[i]] =
                                self.trials.distance(simd, row, trial);
                        }
                    },
                );
            }
        }
    }
}

/// Writes the sketch's distances, and returns the offsets of the rows for which it cannot tell one
/// to within a few percent.
#[inline(always)]
fn estimate<S: Simd>(
    simd: S,
    (Rows { sketch, frame }, filter): (&Rows, &Filter),
    rows: Range<usize>,
    start: &impl Fn(usize) -> usize,
    lines: &mut [f64],
) -> Vec<usize> {
    let (mut scores, mut unclear) = (Aligned::zeros(TILE * filter.k), Vec::new());
    let (scores, unit) = (scores.as_chunks_mut().0, frame.scale[0].powi(-2));
    for offsets in parallel::blocks(0..rows.len(), TILE) {
        let (first, mut clear) = (rows.start + offsets.start, 0);
        filter.score(simd, sketch, first / TILE, scores);
        let norms = &sketch.squared_norms[first..][..TILE];
        for lane in (0..TILE).step_by(Vector::<S, f32>::LANES) {
            let mut least = Vector::splat(simd, f32::INFINITY);
            for line in &*scores {
                least = least.min(Vector::load(simd, &line[lane..]));
            }
            let norm = Vector::load(simd, &norms[lane..]);
            let slack = filter.slack(sketch, least, norm);
            clear |= u64::from((slack * slack.constant(20.0)).lt(least + norm).bits()) << lane;
        }
        for (trial, scores) in scores.iter().enumerate() {
            let line = &mut lines[start(trial) + offsets.start..][..TILE];
            for ((to, score), norm) in line.iter_mut().zip(scores).zip(norms) {
                *to = f64::from(score + norm) * unit;
            }
        }
        let present = u64::MAX >> (TILE - offsets.len());
        unclear.extend(set_bits(present & !clear).map(|offset| offsets.start + offset));
    }
    unclear
}
