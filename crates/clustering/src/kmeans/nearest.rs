//! The nearest centre of every row, by comparing it with all of them.

use bytemuck::{cast_slice, cast_slice_mut};
use statlearn_compute::distance::{Panels, SquaredDifference, scan_panel};
use statlearn_compute::simd::{Aligned, Simd, Vector, set_bits};
use statlearn_compute::{Frame, dispatch, parallel};
use statlearn_core::Result;

use super::centers::Centers;
use super::expansion::Expansion;
use super::filter::{Filter, TILE};
use super::points::Points;
use crate::kmeans::sketch::Sketch;

const PANEL: usize = Panels::<f64>::WIDTH;

/// The label of a row that has none yet, or whose distances all overflow.
pub(super) const NONE: u32 = u32::MAX;

/// A row that left a cluster.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub row: u32,
    pub from: u32,
}

/// The labels of consecutive rows, and the moves among them.
pub(super) struct Block<'a> {
    pub start: usize,
    pub labels: &'a mut [u32],
    moves: Vec<Move>,
    overflowed: bool,
    /// Rows too close to call, each with the end of its run of `candidates`.
    close: Vec<(usize, usize)>,
    candidates: Vec<usize>,
}

impl<'a> Block<'a> {
    pub fn new(start: usize, labels: &'a mut [u32]) -> Self {
        let (moves, close, candidates) = Default::default();
        Self { start, labels, moves, overflowed: false, close, candidates }
    }

    #[inline(always)]
    pub fn set(&mut self, offset: usize, label: u32) {
        let from = std::mem::replace(&mut self.labels[offset], label);
        self.overflowed |= label == NONE;
        if from != label && from != NONE {
            self.moves.push(Move { row: (self.start + offset) as u32, from });
        }
    }

    /// Gives the rows from `offset` on their `labels` where their bits are `clear`, and returns the
    /// bits of the others.
    #[inline(always)]
    fn set_clear<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        offset: usize,
        labels: [u32; N],
        clear: u64,
    ) -> u64 {
        let count = N.min(self.labels.len() - offset);
        let (old, present) = (&mut self.labels[offset..][..count], u64::MAX >> (64 - count));
        let (is_first, lanes, mut changed) = (old[0] == NONE, Vector::<S, f32>::LANES, 0);
        // As floats, labels are equal when their bits are.
        for (index, old) in cast_slice_mut::<_, f32>(old).chunks_mut(lanes).enumerate() {
            let new = Vector::load(simd, cast_slice(&labels[index * lanes..]));
            if is_first {
                new.store_partial(old);
            } else {
                changed |= u64::from((!new.equals(Vector::load_partial(simd, old))).bits())
                    << (index * lanes);
            }
        }
        if is_first {
            set_bits(present & !clear).for_each(|i| old[i] = NONE);
        }
        let clear = clear & present;
        if changed & clear != 0 {
            self.moves.reserve(N);
        }
        for i in set_bits(changed & clear) {
            self.set(offset + i, labels[i]);
        }
        present & !clear
    }

    /// Labels a row if only one of these ascending centres can be nearest, and otherwise leaves it to
    /// [`settle`](Self::settle).
    #[inline(always)]
    pub fn choose(&mut self, offset: usize, candidates: impl Iterator<Item = usize>) {
        let first = self.candidates.len();
        self.candidates.extend(candidates);
        if let [only] = self.candidates[first..] {
            self.candidates.pop();
            self.set(offset, only as u32);
        } else {
            self.close.push((offset, self.candidates.len()));
        }
    }

    /// Labels the deferred rows by their exact distances.
    pub fn settle(&mut self, points: &Points<'_>, centers: &Centers) {
        if self.close.is_empty() {
            return;
        }
        let (close, candidates) =
            (std::mem::take(&mut self.close), std::mem::take(&mut self.candidates));
        let (start, mut first) = (self.start, 0);
        dispatch!(|simd| points.visit(
            close.len(),
            |i| start + close[i].0,
            #[inline(always)]
            |i, row| {
                let run = &candidates[std::mem::replace(&mut first, close[i].1)..close[i].1];
                self.set(close[i].0, centers.nearest(simd, row, run.iter().copied()).0);
            },
        ));
    }

    /// The moves, or `None` if some row had no finite distance.
    pub fn into_moves(self) -> Option<Vec<Move>> {
        (!self.overflowed).then_some(self.moves)
    }
}

/// What settles the comparisons that are not close.
#[derive(Clone, Copy)]
pub(super) enum Shortcut<'a> {
    None,
    Panels(&'a Panels<f64>),
    Sketch(&'a Filter, &'a Sketch),
    /// For a single pass, rows are sketched as they are needed.
    Packed(&'a Filter, &'a Frame),
}

/// Relabels every row with its nearest centre, and returns the moves of those that had a label.
pub(super) fn assign(
    points: &Points<'_>,
    centers: &Centers,
    shortcut: Shortcut<'_>,
    labels: &mut [u32],
) -> Result<Vec<Move>> {
    let expansion = Expansion::new(points, centers);
    let relabel = |start: usize, labels: &mut [u32]| {
        let mut block = Block::new(start, labels);
        let (rows, mut own) = (start..start + block.labels.len(), Sketch::default());
        let sketches = match shortcut {
            Shortcut::Sketch(filter, sketch) => Some((filter, sketch, start / TILE)),
            Shortcut::Packed(filter, frame)
                if own.load(points.x, rows.clone(), frame) == Ok(true) =>
            {
                Some((filter, &own, 0))
            }
            _ => None,
        };
        if let Some(expansion) = &expansion {
            expansion.candidates(rows, |row, clusters| {
                block.choose(row - start, clusters.iter().copied())
            });
        } else if let Shortcut::Panels(panels) = shortcut {
            dispatch!(|simd| for offset in (0..rows.len()).step_by(PANEL) {
                compare(simd, panels.panel((start + offset) / PANEL), centers, offset, &mut block);
            });
        } else if let Some((filter, sketch, first_tile)) = sketches {
            let mut scores = Aligned::zeros(filter.k * TILE);
            for offset in (0..rows.len()).step_by(TILE) {
                let (tile, scores) = (first_tile + offset / TILE, scores.as_chunks_mut().0);
                dispatch!(|simd| filter.score(simd, sketch, tile, scores));
                dispatch!(|simd| choose(simd, (filter, sketch, tile), scores, offset, &mut block));
                if block.candidates.len() > 1 << 16 {
                    block.settle(points, centers);
                }
            }
        } else {
            dispatch!(|simd| points.visit(
                rows.len(),
                |i| start + i,
                #[inline(always)]
                |i, row| block.set(i, centers.nearest(simd, row, 0..centers.k()).0),
            ));
        }
        block.settle(points, centers);
        block.into_moves()
    };
    let length = (4 * parallel::block_length(points.row_work(centers.k()))).next_multiple_of(TILE);
    if labels.len() <= length {
        return relabel(0, labels).ok_or_else(|| points.x.non_finite_error());
    }
    let blocks = labels.chunks_mut(length).enumerate();
    all_moves(points, parallel::map(blocks, |(index, labels)| relabel(index * length, labels)))
}

/// Joins the results of [`Block::into_moves`].
pub(super) fn all_moves(points: &Points<'_>, blocks: Vec<Option<Vec<Move>>>) -> Result<Vec<Move>> {
    let blocks: Option<Vec<_>> = blocks.into_iter().collect();
    blocks.map(|blocks| blocks.concat()).ok_or_else(|| points.x.non_finite_error())
}

/// Labels the rows of a tile whose best score is beyond doubt, and defers the others.
#[inline(always)]
fn choose<S: Simd>(
    simd: S,
    (filter, sketch, tile): (&Filter, &Sketch, usize),
    scores: &[[f32; TILE]],
    offset: usize,
    block: &mut Block<'_>,
) {
    // From 2²³ up, a float's mantissa counts in ones.
    const FIRST_LABEL: f32 = (1 << 23) as f32;
    let (lanes, infinity) = (Vector::<S, f32>::LANES, Vector::splat(simd, f32::INFINITY));
    let norms = &sketch.squared_norms[tile * TILE..][..TILE];
    let (mut labels, mut ceilings, mut clear) = ([0.0_f32; TILE], [0.0; TILE], 0);
    for first in (0..TILE).step_by(4 * lanes) {
        let (mut best, mut second, mut label) = ([infinity; 4], [infinity; 4], [infinity; 4]);
        let mut cluster = Vector::splat(simd, FIRST_LABEL);
        for line in scores {
            for v in 0..4 {
                let score = Vector::load(simd, &line[first + v * lanes..]);
                label[v] = score.lt(best[v]).select(cluster, label[v]);
                second[v] = score.max(best[v]).min(second[v]);
                best[v] = score.min(best[v]);
            }
            cluster += cluster.constant(1.0);
        }
        for v in 0..4 {
            let lane = first + v * lanes;
            let slack = filter.slack(sketch, best[v], Vector::load(simd, &norms[lane..]));
            let ceiling = slack.mul_add(slack.constant(2.1), best[v]);
            clear |= u64::from(ceiling.lt(second[v]).bits()) << lane;
            ceiling.store(&mut ceilings[lane..]);
            label[v].store(&mut labels[lane..]);
        }
    }
    let labels = labels.map(|label| label.to_bits() & 0x7f_ffff);
    for i in set_bits(block.set_clear(simd, offset, labels, clear)) {
        block
            .choose(offset + i, (0..filter.k).filter(|&cluster| scores[cluster][i] <= ceilings[i]));
    }
}

/// As [`choose`], for a panel in full precision. Its sums run in another order than those that define
/// the assignment, so it too defers close calls.
#[inline(always)]
fn compare<S: Simd>(
    simd: S,
    panel: &[f64],
    centers: &Centers,
    offset: usize,
    block: &mut Block<'_>,
) {
    let (mut best, mut second, mut labels) =
        ([f64::INFINITY; PANEL], [f64::INFINITY; PANEL], [0.0; PANEL]);
    scan_panel(
        simd,
        SquaredDifference,
        panel,
        centers.k(),
        #[inline(always)]
        |cluster| centers.get(cluster),
        #[inline(always)]
        |cluster, lane, distances| {
            // The bits of a label ride in a float, on which no arithmetic is done.
            let label = Vector::splat(simd, f64::from_bits(cluster as u64));
            let least = Vector::load(simd, &best[lane..]);
            distances
                .lt(least)
                .select(label, Vector::load(simd, &labels[lane..]))
                .store(&mut labels[lane..]);
            distances
                .max(least)
                .min(Vector::load(simd, &second[lane..]))
                .store(&mut second[lane..]);
            distances.min(least).store(&mut best[lane..]);
        },
    );
    let (mut clear, mut codes) = (0, [0; PANEL]);
    for lane in (0..PANEL).step_by(Vector::<S, f64>::LANES) {
        let least = Vector::load(simd, &best[lane..]);
        let ceiling = least.mul_add(least.constant(1.0 + 1e-10), least.constant(1e-300));
        clear |= u64::from(ceiling.lt(Vector::load(simd, &second[lane..])).bits()) << lane;
    }
    for i in 0..PANEL {
        codes[i] = labels[i].to_bits() as u32;
    }
    for i in set_bits(block.set_clear(simd, offset, codes, clear)) {
        block.choose(offset + i, 0..centers.k());
    }
}
