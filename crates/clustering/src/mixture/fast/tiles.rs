//! Densities of many rows at once, with a row in each lane.

use statlearn_compute::Frame;
use statlearn_compute::distance::{Pairing, Panels};
use statlearn_compute::simd::{Aligned, Simd, Vector, prefetch};
use statlearn_core::faer::MatRef;

use crate::mixture::samples::Rows;

/// The rows of a tile.
pub(crate) const WIDTH: usize = Panels::<f64>::WIDTH;
/// Features are padded with zeros to a multiple of this.
pub(crate) const GROUP: usize = 4;

/// The vectors of rows whose sums stay in registers together, and half as many where registers are few.
const VECTORS: usize = 4;
const MANY_REGISTERS: usize = 32;

/// A value for each row of a tile.
pub(crate) type Line = [f64; WIDTH];

/// Calls `score(component, tile, scratch, scores)` for each component and each tile of the rows,
/// and copies the scores to that component's line. The tile and the scratch have a line for each feature.
#[inline(always)]
pub(crate) fn score_tiles(
    rows: Rows<'_>,
    lines: &mut [&mut [f64]],
    mut score: impl FnMut(usize, &[Line], &mut [Line], &mut Line),
) {
    let n = rows.len();
    let p = rows.n_features();
    let size = p.next_multiple_of(GROUP) * WIDTH;
    let mut buffer = Aligned::zeros(2 * size);
    let frame = Frame::identity(p);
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
pub(crate) fn axis_sums<S: Simd, P: Pairing>(
    simd: S,
    _pairing: P,
    tile: &[Line],
    center: &[f64],
    factors: &[f64],
    sums: &mut Line,
) {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::zero(simd);
    for first in (0..WIDTH).step_by(VECTORS * lanes) {
        let mut totals = [zero; VECTORS];
        for ((line, &center), &factor) in tile.iter().zip(center).zip(factors) {
            for v in 0..VECTORS {
                let deviation =
                    Vector::load(simd, &line[first + v * lanes..]) - Vector::splat(simd, center);
                totals[v] = P::add(deviation * Vector::splat(simd, factor), zero, totals[v]);
            }
        }
        for v in 0..VECTORS {
            totals[v].store(&mut sums[first + v * lanes..]);
        }
    }
}

/// A lower triangular matrix as [`whitened_squares`] reads it: each [`GROUP`] of its rows column by
/// column, as far as its diagonal block.
pub(crate) fn pack_triangle(lower: MatRef<'_, f64>) -> Vec<[f64; GROUP]> {
    let p = lower.nrows();
    let entry = |i: usize, j: usize| if i < p && j <= i { lower[(i, j)] } else { 0.0 };
    let mut packed = Vec::new();
    for first in (0..p).step_by(GROUP) {
        packed.extend((0..first + GROUP).map(|j| std::array::from_fn(|r| entry(first + r, j))));
    }
    packed
}

/// One row of a [packed](pack_triangle) matrix, as far as its diagonal block.
pub(crate) fn packed_row(packed: &[[f64; GROUP]], row: usize) -> impl Iterator<Item = f64> {
    let group = row / GROUP;
    let columns = &packed[GROUP * group * (group + 1) / 2..][..GROUP * (group + 1)];
    columns.iter().map(move |column| column[row % GROUP])
}

/// ‖W(x − center)‖² for each row of a tile, for a [packed](pack_triangle) W.
#[inline(always)]
pub(crate) fn whitened_squares<S: Simd>(
    simd: S,
    tile: &[Line],
    center: &[f64],
    whitening: &[[f64; GROUP]],
    centered: &mut [Line],
    sums: &mut Line,
) {
    if S::REGISTER_COUNT >= MANY_REGISTERS {
        whiten::<S, VECTORS>(simd, tile, center, whitening, centered, sums);
    } else {
        whiten::<S, { VECTORS / 2 }>(simd, tile, center, whitening, centered, sums);
    }
}

/// The same, for `N` vectors of rows at a time.
#[inline(always)]
fn whiten<S: Simd, const N: usize>(
    simd: S,
    tile: &[Line],
    center: &[f64],
    whitening: &[[f64; GROUP]],
    centered: &mut [Line],
    sums: &mut Line,
) {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::zero(simd);
    let groups = || tile.as_chunks::<GROUP>().0.iter().zip(center.as_chunks::<GROUP>().0);
    for first in (0..WIDTH).step_by(N * lanes) {
        let mut totals = [zero; N];
        let mut rest = whitening;
        for (group, (lines, center)) in groups().enumerate() {
            // This group's rows of W: their columns left of the diagonal block, and those in it.
            let (left, diagonal) = rest.split_at(GROUP * group);
            let (diagonal, after) = diagonal.split_at(GROUP);
            let (earlier, own) = centered.split_at_mut(GROUP * group);
            let mut whitened = [[zero; N]; GROUP];
            let own = &mut own[..GROUP];
            for j in 0..GROUP {
                for v in 0..N {
                    let deviation = Vector::load(simd, &lines[j][first + v * lanes..])
                        - Vector::splat(simd, center[j]);
                    deviation.store(&mut own[j][first + v * lanes..]);
                    for r in j..GROUP {
                        whitened[r][v] =
                            deviation.mul_add(Vector::splat(simd, diagonal[j][r]), whitened[r][v]);
                    }
                }
            }
            for (line, column) in earlier.iter().zip(left) {
                for v in 0..N {
                    let deviation = Vector::load(simd, &line[first + v * lanes..]);
                    for r in 0..GROUP {
                        whitened[r][v] =
                            deviation.mul_add(Vector::splat(simd, column[r]), whitened[r][v]);
                    }
                }
            }
            for r in 0..GROUP {
                for v in 0..N {
                    totals[v] = whitened[r][v].mul_add(whitened[r][v], totals[v]);
                }
            }
            rest = after;
        }
        for v in 0..N {
            totals[v].store(&mut sums[first + v * lanes..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_compute::dispatch;
    use statlearn_compute::distance::AbsoluteDifference;
    use statlearn_compute::simd::Level;
    use statlearn_core::faer::Mat;

    use super::*;
    use crate::SampleData;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn tiles_give_the_sums_of_single_rows() {
        // Neither the last tile nor the last group is full.
        let n = 2 * WIDTH + 3;
        let p = 2 * GROUP + 1;
        let x = uniform(1, n, p);
        let entries = uniform(2, p, p);
        let w = Mat::from_fn(p, p, |i, j| if j <= i { entries[(i, j)] } else { 0.0 });
        let mut center: Vec<f64> = x.row(0).iter().copied().collect();
        let deviations = Mat::from_fn(n, p, |i, j| x[(i, j)] - center[j]);
        let whitened = &deviations * w.transpose();
        let squares: Vec<f64> = whitened.row_iter().map(|row| row.squared_norm_l2()).collect();
        let sizes: Vec<f64> = deviations.row_iter().map(|row| 2.0 * row.norm_l1()).collect();

        center.resize(p.next_multiple_of(GROUP), 0.0);
        let factors = vec![2.0; p];
        let packed = pack_triangle(w.as_ref());
        let data = SampleData::from_rows(&x).unwrap();
        for level in Level::available() {
            let mut found = vec![0.0; 2 * n];
            let mut lines: Vec<_> = found.chunks_mut(n).collect();
            level.run(|| {
                dispatch!(|simd| score_tiles(
                    data.view(),
                    &mut lines,
                    |line, tile, scratch, sums| {
                        match line {
                            0 => whitened_squares(simd, tile, &center, &packed, scratch, sums),
                            _ => axis_sums(simd, AbsoluteDifference, tile, &center, &factors, sums),
                        }
                    }
                ))
            });
            assert_close(&found[..n], &squares, 1e-14);
            assert_close(&found[n..], &sizes, 1e-14);
        }
    }
}
