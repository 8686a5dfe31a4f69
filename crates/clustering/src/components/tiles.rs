//! Densities of many rows at once, with a row in each lane.

use statlearn_compute::Frame;
use statlearn_compute::distance::{Pairing, Panels};
use statlearn_compute::simd::{Aligned, Simd, Vector, prefetch};

use super::Rows;

/// The rows of a tile.
pub(super) const WIDTH: usize = Panels::<f64>::WIDTH;
/// Features are padded with zeros to a multiple of this.
pub(super) const GROUP: usize = 4;

/// A value for each row of a tile.
pub(super) type Line = [f64; WIDTH];

/// Calls `score(component, tile, scratch, scores)` for each component and each tile of the rows,
/// and copies the scores to that component's line. The tile and the scratch have a line for each feature.
#[inline(always)]
pub(super) fn score_tiles(
    rows: Rows<'_>,
    lines: &mut [&mut [f64]],
    mut score: impl FnMut(usize, &[Line], &mut [Line], &mut Line),
) {
    let (n, p) = (rows.len(), rows.n_features());
    let size = p.next_multiple_of(GROUP) * WIDTH;
    let (mut buffer, frame) = (Aligned::zeros(2 * size), Frame::identity(p));
    let (tile, scratch) = buffer.split_at_mut(size);
    let mut last = [0.0; WIDTH];
    for first in (0..n).step_by(WIDTH) {
        frame.pack_columns(rows.as_mat().into(), first..n.min(first + WIDTH), tile, WIDTH);
        // The next tile comes in from memory while this one is scored.
        let next = rows.slice(n.min(first + WIDTH)..n.min(first + 2 * WIDTH)).values();
        let mut later = next.chunks((WIDTH * p).div_ceil(lines.len().max(1)));
        for (component, line) in lines.iter_mut().enumerate() {
            prefetch(later.next().unwrap_or_default());
            let scores = line[first..].first_chunk_mut().unwrap_or(&mut last);
            score(component, tile.as_chunks().0, scratch.as_chunks_mut().0, scores);
            if first + WIDTH > n {
                line[first..].copy_from_slice(&last[..n - first]);
            }
        }
    }
}

/// Σⱼ term((xⱼ − centerⱼ)·factorⱼ, 0) for each row of a tile, where the pairing gives the term.
#[inline(always)]
pub(super) fn axis_sums<S: Simd, P: Pairing>(
    simd: S,
    _pairing: P,
    tile: &[Line],
    (center, factors): (&[f64], &[f64]),
    sums: &mut Line,
) {
    let (lanes, zero) = (Vector::<S, f64>::LANES, Vector::zero(simd));
    for first in (0..WIDTH).step_by(4 * lanes) {
        let mut totals = [zero; 4];
        for ((line, &center), &factor) in tile.iter().zip(center).zip(factors) {
            for v in 0..4 {
                let gap =
                    Vector::load(simd, &line[first + v * lanes..]) - Vector::splat(simd, center);
                totals[v] = P::add(gap * Vector::splat(simd, factor), zero, totals[v]);
            }
        }
        for v in 0..4 {
            totals[v].store(&mut sums[first + v * lanes..]);
        }
    }
}

/// ‖W(x − center)‖² for each row of a tile, for a lower triangular W. Each [`GROUP`] of its rows is
/// stored column by column, as far as its diagonal block.
#[inline(always)]
pub(super) fn whitened_squares<S: Simd>(
    simd: S,
    tile: &[Line],
    (center, whitening): (&[f64], &[[f64; GROUP]]),
    centered: &mut [Line],
    sums: &mut Line,
) {
    if S::REGISTER_COUNT >= 32 {
        whiten::<S, 4>(simd, tile, (center, whitening), centered, sums);
    } else {
        whiten::<S, 2>(simd, tile, (center, whitening), centered, sums);
    }
}

#[inline(always)]
fn whiten<S: Simd, const VECTORS: usize>(
    simd: S,
    tile: &[Line],
    (center, whitening): (&[f64], &[[f64; GROUP]]),
    centered: &mut [Line],
    sums: &mut Line,
) {
    let (lanes, zero) = (Vector::<S, f64>::LANES, Vector::zero(simd));
    let groups = || tile.as_chunks::<GROUP>().0.iter().zip(center.as_chunks::<GROUP>().0);
    for first in (0..WIDTH).step_by(VECTORS * lanes) {
        let (mut totals, mut rest) = ([zero; VECTORS], whitening);
        for (group, (lines, center)) in groups().enumerate() {
            let (left, diagonal) = rest.split_at(GROUP * group);
            let (diagonal, after) = diagonal.split_at(GROUP);
            let (earlier, own) = centered.split_at_mut(GROUP * group);
            let (mut rows, own) = ([[zero; VECTORS]; GROUP], &mut own[..GROUP]);
            for j in 0..GROUP {
                for v in 0..VECTORS {
                    let gap = Vector::load(simd, &lines[j][first + v * lanes..])
                        - Vector::splat(simd, center[j]);
                    gap.store(&mut own[j][first + v * lanes..]);
                    for r in j..GROUP {
                        rows[r][v] = gap.mul_add(Vector::splat(simd, diagonal[j][r]), rows[r][v]);
                    }
                }
            }
            for (line, column) in earlier.iter().zip(left) {
                for v in 0..VECTORS {
                    let gap = Vector::load(simd, &line[first + v * lanes..]);
                    for r in 0..GROUP {
                        rows[r][v] = gap.mul_add(Vector::splat(simd, column[r]), rows[r][v]);
                    }
                }
            }
            for r in 0..GROUP {
                for v in 0..VECTORS {
                    totals[v] = rows[r][v].mul_add(rows[r][v], totals[v]);
                }
            }
            rest = after;
        }
        for v in 0..VECTORS {
            totals[v].store(&mut sums[first + v * lanes..]);
        }
    }
}
