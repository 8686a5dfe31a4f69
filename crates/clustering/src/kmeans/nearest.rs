//! The nearest centre of every row, by comparing it with all of them.

use statlearn_core::{Axis, Result, Sparse, Storage, try_zeros};
use statlearn_linalg_utils::distance::{Dot, scan_panel};
use statlearn_linalg_utils::simd::{Aligned, Simd, Vector, padded, set_bits};
use statlearn_linalg_utils::{Frame, dispatch, parallel};

use super::centers::Centers;
use super::points::{Points, Row};
use super::sketch::{self, Filter, Sketch, TILE, Tile};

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
}

impl<'a> Block<'a> {
    pub fn new(start: usize, labels: &'a mut [u32]) -> Self {
        Self { start, labels, moves: Vec::new(), overflowed: false }
    }

    #[inline(always)]
    pub fn set(&mut self, offset: usize, label: u32) {
        let from = std::mem::replace(&mut self.labels[offset], label);
        self.overflowed |= label == NONE;
        if from != label && from != NONE {
            self.moves.push(Move { row: (self.start + offset) as u32, from });
        }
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
    /// For a single pass, tiles are packed as they are needed.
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
        dispatch!(|simd| match &transposed {
            Some((matrix, columns)) => assign_sparse(simd, matrix, centers, columns, &mut block),
            None => assign_dense(simd, points, centers, shortcut, &mut block),
        });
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

#[inline(always)]
fn assign_dense<S: Simd>(
    simd: S,
    points: &Points<'_>,
    centers: &Centers,
    shortcut: Shortcut<'_>,
    block: &mut Block<'_>,
) {
    let (start, length) = (block.start, block.labels.len());
    let mut close = Vec::new();
    if let Shortcut::Sketch(filter, _) | Shortcut::Packed(filter, _) = shortcut {
        let (mut values, mut norms) = (Aligned::zeros(TILE * centers.n_features()), [0.0; TILE]);
        for rows in parallel::blocks(0..length, TILE) {
            let first = start + rows.start;
            let tile = match shortcut {
                Shortcut::Sketch(_, sketch) => sketch.tile(first / TILE, &mut values),
                Shortcut::Packed(_, frame)
                    if sketch::pack(
                        simd,
                        (points.x, frame),
                        first,
                        Axis::Columns,
                        &mut values,
                        &mut norms,
                    ) =>
                {
                    Tile { values: &values, squared_norms: &norms, step: 1.0, blur: 0.0 }
                }
                _ => {
                    close.extend(rows);
                    continue;
                }
            };
            let (labels, clear) = nearest_in_tile(simd, &tile, filter);
            let present = u64::MAX >> (TILE - rows.len());
            let pairs = labels.iter().zip(&block.labels[rows.clone()]).enumerate();
            let changed = pairs.fold(0, |bits, (i, (new, old))| bits | u64::from(new != old) << i);
            for offset in set_bits(changed & clear) {
                block.set(rows.start + offset, labels[offset]);
            }
            close.extend(set_bits(present & !clear).map(|offset| rows.start + offset));
        }
    } else {
        close.extend(0..length);
    }
    points.visit(
        close.len(),
        |i| start + close[i],
        #[inline(always)]
        |i, row| block.set(close[i], centers.nearest(simd, row, 0..centers.k()).0),
    );
}

/// The likely label of each row of a tile, and a bit for each that is beyond doubt.
#[inline(always)]
fn nearest_in_tile<S: Simd>(simd: S, tile: &Tile<'_>, filter: &Filter) -> ([u32; TILE], u64) {
    let (p, factor) = (tile.values.len() / TILE, Vector::splat(simd, -2.0 * tile.step));
    let (mut best, mut second) = ([f32::INFINITY; TILE], [f32::INFINITY; TILE]);
    let mut labels = [0.0_f32; TILE];
    scan_panel(
        simd,
        Dot,
        tile.values,
        filter.squared_norms.len(),
        #[inline(always)]
        |cluster| &filter.values[cluster * p..],
        #[inline(always)]
        |cluster, lane, dot| {
            let score = dot.mul_add(factor, Vector::splat(simd, filter.squared_norms[cluster]));
            let least = Vector::load(simd, &best[lane..]);
            let label = Vector::splat(simd, cluster as i32 as f32);
            let label = score.lt(least).select(label, Vector::load(simd, &labels[lane..]));
            label.store(&mut labels[lane..]);
            score.max(least).min(Vector::load(simd, &second[lane..])).store(&mut second[lane..]);
            score.min(least).store(&mut best[lane..]);
        },
    );
    let mut clear = 0;
    for lane in (0..TILE).step_by(Vector::<S, f32>::LANES) {
        let (best, second) =
            (Vector::load(simd, &best[lane..]), Vector::load(simd, &second[lane..]));
        let norm = Vector::load(simd, &tile.squared_norms[lane..]);
        let slack = filter.slack(best + norm, norm, Vector::splat(simd, tile.blur));
        clear |= u64::from((best + slack + slack).lt(second).bits()) << lane;
    }
    let mut whole = [0; TILE];
    for (whole, label) in whole.iter_mut().zip(labels) {
        // From 2²³ up the mantissa is the number itself, and this vectorises where a cast does not.
        *whole = (label + 8_388_608.0).to_bits() & 0x7f_ffff;
    }
    (whole, clear)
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
        let candidates = (0..k).filter(|cluster| !beaten(cluster));
        let mut first_two = candidates.clone();
        let label = match (first_two.next(), first_two.next()) {
            (Some(only), None) => only as u32,
            _ => centers.nearest(simd, Row::Sparse(matrix, line), candidates).0,
        };
        block.set(offset, label);
    }
}
