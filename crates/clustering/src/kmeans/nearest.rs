//! The nearest centre of every row, by comparing it with all of them.

use statlearn_core::{Result, Sparse, Storage, try_zeros};
use statlearn_linalg_utils::distance::Sketch;
use statlearn_linalg_utils::simd::{Aligned, Simd, Vector, padded, set_bits};
use statlearn_linalg_utils::{Frame, dispatch, parallel};

use super::centers::Centers;
use super::filter::{Filter, TILE};
use super::points::Points;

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
    let transposed = match points.x.storage() {
        // Transposing pays only if the rows hold about as many entries as a centre does.
        Storage::Sparse(matrix) if matrix.n_stored() > centers.n_features() => {
            Some((matrix, transpose(centers)?))
        }
        _ => None,
    };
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
        if let Some((matrix, columns)) = &transposed {
            dispatch!(|simd| assign_sparse(simd, matrix, centers, columns, &mut block));
            block.settle(points, centers);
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
            block.settle(points, centers);
        } else {
            dispatch!(|simd| points.visit(
                rows.len(),
                |i| start + i,
                #[inline(always)]
                |i, row| block.set(i, centers.nearest(simd, row, 0..centers.k()).0),
            ));
        }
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
    let count = TILE.min(block.labels.len() - offset);
    let old = &mut block.labels[offset..][..count];
    if old[0] == NONE {
        old.iter_mut()
            .enumerate()
            .for_each(|(i, old)| *old = if clear >> i & 1 == 1 { labels[i] } else { NONE });
    }
    let mut changed = 0;
    if let Some(old) = old.first_chunk::<TILE>() {
        for i in 0..TILE {
            changed |= u64::from(labels[i] != old[i]) << i;
        }
    } else {
        changed = u64::MAX;
    }
    let present = u64::MAX >> (TILE - count);
    for i in set_bits(present & changed & clear) {
        block.set(offset + i, labels[i]);
    }
    for i in set_bits(present & !clear) {
        block
            .choose(offset + i, (0..filter.k).filter(|&cluster| scores[cluster][i] <= ceilings[i]));
    }
}

/// The centres a feature at a time, each feature padded to whole vectors.
fn transpose(centers: &Centers) -> Result<Vec<f64>> {
    let stride = padded::<f64>(centers.k());
    let mut columns = try_zeros("the centres", centers.n_features(), stride)?;
    let block = parallel::block_length(4 * stride);
    parallel::for_each_chunk(&mut columns, block * stride, |start, chunk| {
        for (offset, line) in chunk.chunks_exact_mut(stride).enumerate() {
            for cluster in 0..centers.k() {
                line[cluster] = centers.get(cluster)[start / stride + offset];
            }
        }
    });
    Ok(columns)
}

#[inline(always)]
fn assign_sparse<S: Simd>(
    simd: S,
    matrix: &Sparse<'_>,
    centers: &Centers,
    columns: &[f64],
    block: &mut Block<'_>,
) {
    let (k, norms) = (centers.k(), centers.squared_norms());
    let (lanes, stride) = (Vector::<S, f64>::LANES, padded::<f64>(k));
    let mut scores = Aligned::zeros(stride);
    for offset in 0..block.labels.len() {
        let (line, mut norm) = (block.start + offset, 0.0);
        scores[..k].copy_from_slice(norms);
        matrix.for_each_in(
            line,
            #[inline(always)]
            |column, value| {
                norm += value * value;
                let factor = Vector::splat(simd, -2.0 * value);
                let terms = columns[column * stride..][..stride].chunks_exact(lanes);
                for (sum, term) in scores.chunks_exact_mut(lanes).zip(terms) {
                    Vector::load(simd, term).mul_add(factor, Vector::load(simd, sum)).store(sum);
                }
            },
        );
        let slack = |cluster: usize| 1e-10 * (norm + norms[cluster]);
        let ceiling = (0..k).map(|j| scores[j] + slack(j)).fold(f64::INFINITY, f64::min);
        // A score that overflowed to NaN stays a candidate.
        let beaten = |cluster: &usize| scores[*cluster] - slack(*cluster) > ceiling;
        block.choose(offset, (0..k).filter(|cluster| !beaten(cluster)));
    }
}
