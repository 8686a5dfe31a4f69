//! Entries of the multinomial Hessian for chosen coefficients.
//!
//! That of slope i in class k and slope j in class l is Σ w·pₖ·(δₖₗ − pₗ)·xᵢ·xⱼ over the rows.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, sum};
use statlearn_compute::{Frame, add_product, column, dispatch, parallel};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Features, Monitor, Result, try_mat};

use crate::objective::loss::Loss;
use crate::objective::softmax::to_probabilities;

/// Products are taken for this many terms at a time, so that little is computed above the diagonal.
const WIDTH: usize = 96;
/// The rows of a tile, which then fits the second-level cache.
const HEIGHT: usize = 192;
/// At most one class of a row is more probable than this, even after the floor is applied.
const DOMINANT: f64 = 0.6;
/// Each task sums into a matrix of its own, so tasks are few: this many blocks long at least, and at
/// most this many.
const BLOCKS_PER_TASK: usize = 4;
const MOST_TASKS: usize = 8;
/// What filling a tile costs, in columns of the product.
const FILLING: usize = 16;

/// One coefficient: a column's slope in a class or, after the last column, the class's intercept.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    pub class: usize,
    pub column: usize,
}

/// The rows' part in the Hessian, class by class, where that was taken.
#[derive(Debug, Default)]
pub(crate) struct RowFactors {
    /// √w·p.
    across: Vec<f64>,
    /// w·p·(1 − p).
    within: Vec<f64>,
}

impl RowFactors {
    /// At the linear predictors `eta`, with each probability raised to the `floor`.
    pub(crate) fn new(loss: &Loss<'_>, eta: Vec<f64>, floor: f64) -> Self {
        let n = loss.n_rows();
        let mut across = eta;
        to_probabilities(&mut across, n);
        // The other classes are summed, since 1 − p would cancel where the fit is good.
        let mut minor = vec![0.0; n];
        let mut dominant = vec![0.0; n];
        for class in across.chunks_mut(n) {
            for ((p, minor), dominant) in class.iter_mut().zip(&mut minor).zip(&mut dominant) {
                *p = p.max(floor);
                *minor += if *p <= DOMINANT { *p } else { 0.0 };
                *dominant += if *p <= DOMINANT { 0.0 } else { *p };
            }
        }
        let roots = Vec::from_iter((0..n).map(|row| loss.weight(row).sqrt()));
        let mut within = Vec::with_capacity(across.len());
        for class in across.chunks_mut(n) {
            let rows = class.iter_mut().zip(&roots).zip(minor.iter().zip(&dominant));
            within.extend(rows.map(|((p, root), (minor, dominant))| {
                let others = if *p <= DOMINANT { minor + dominant - *p } else { *minor };
                *p *= root;
                *p * root * others
            }));
        }
        Self { across, within }
    }

    /// The Hessian's entry (i, j), for each of the `terms` i from `first` on, and each j ≤ i.
    pub(crate) fn entries<'t>(
        &self,
        x: Framed<'_>,
        terms: &'t [Term],
        first: usize,
        monitor: Monitor<'_>,
    ) -> Result<impl Fn(usize, usize) -> f64 + use<'t>> {
        let size = terms.len();
        let n = x.features.n_rows();
        let block = parallel::block_length(size * (size - first + FILLING));
        let task = (BLOCKS_PER_TASK * block).max(n / MOST_TASKS).next_multiple_of(HEIGHT);
        let sum_rows = |rows| self.products(x, terms, first, rows, monitor);
        let products = parallel::reduce(n, task, sum_rows, |left, right| {
            let mut left = left?;
            let right = right?;
            for j in 0..size - first {
                add_scaled(left.col_as_slice_mut(j), 1.0, right.col_as_slice(j));
            }
            Ok(left)
        })?;
        Ok(move |i: usize, j: usize| {
            let row = if terms[i].class == terms[j].class { size + terms[j].column } else { j };
            products[(row, i - first)]
        })
    }

    /// A column for each term from `first` on. It has the Hessian's entries with each earlier term as
    /// if its class were another, and then with each slope and the intercept of the same class.
    fn products(
        &self,
        x: Framed<'_>,
        terms: &[Term],
        first: usize,
        rows: Range<usize>,
        monitor: Monitor<'_>,
    ) -> Result<Mat<f64>> {
        let (n, p) = x.features.shape();
        let size = terms.len();
        let n_new = size - first;
        let mut products = try_mat("the multinomial Hessian", size + p + 1, n_new)?;
        let mut packed = vec![0.0; HEIGHT * p];
        let mut tile = Mat::zeros(HEIGHT.min(rows.len()), size + n_new);
        for rows in parallel::blocks(rows, HEIGHT) {
            monitor.step("row", rows.start, Some(n))?;
            x.frame.pack_columns(x.features, rows.clone(), &mut packed, HEIGHT);
            let columns =
                MatRef::from_column_major_slice(&packed, HEIGHT, p).subrows(0, rows.len());
            let across = terms.iter().map(|term| (term, &self.across));
            let within = terms[first..].iter().map(|term| (term, &self.within));
            dispatch!(|_simd| for (j, (term, factors)) in across.chain(within).enumerate() {
                let target = tile.col_as_slice_mut(j);
                let factors = &factors[term.class * n..][rows.clone()];
                if term.column < p {
                    let values = column(columns, term.column);
                    for ((to, factor), value) in target.iter_mut().zip(factors).zip(values) {
                        *to = factor * value;
                    }
                } else {
                    target[..rows.len()].copy_from_slice(factors);
                }
            });
            let (across, within) = tile.subrows(0, rows.len()).split_at_col(size);
            for new in parallel::blocks(first..size, WIDTH) {
                let target = products.submatrix_mut(0, new.start - first, new.end, new.len());
                add_product(
                    target,
                    -1.0,
                    across.subcols(0, new.end).transpose(),
                    across.subcols(new.start, new.len()),
                );
            }
            add_product(products.subrows_mut(size, p), 1.0, columns.transpose(), within);
            for j in 0..n_new {
                products[(size + p, j)] += sum(column(within, j));
            }
        }
        Ok(products)
    }
}

/// X, and the shift and scale of its columns. A sparse X must be compressed by rows.
#[derive(Clone, Copy)]
pub(crate) struct Framed<'a> {
    pub features: Features<'a>,
    pub frame: &'a Frame,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::loss::Kind;
    use crate::testing::Sample;

    #[test]
    fn entries_are_the_sums_over_the_rows() {
        let n = 2 * HEIGHT + 5;
        let p = WIDTH / 2;
        let sample = Sample::of_kind(Kind::Softmax(3), n, p);
        let eta = Vec::from_iter((0..3 * n).map(|at| sample.matrix[(at % n, at / n)]));
        let probability = |row: usize, class: usize| {
            eta[class * n + row].exp() / (0..3).map(|other| eta[other * n + row].exp()).sum::<f64>()
        };
        let value = |row: usize, term: Term| {
            if term.column < p { sample.matrix[(row, term.column)] } else { 1.0 }
        };
        let terms =
            Vec::from_iter((0..3 * (p + 1)).map(|at| Term { class: at % 3, column: at / 3 }));

        let first = 7;
        let x = Framed { features: sample.x(), frame: &Frame::identity(p) };
        let entry = RowFactors::new(&sample.loss, eta.clone(), 0.0)
            .entries(x, &terms, first, Monitor::default())
            .unwrap();
        for (i, j) in (first..terms.len()).flat_map(|i| (0..=i).step_by(5).map(move |j| (i, j))) {
            let of_row = |row: usize| {
                let same = f64::from(terms[i].class == terms[j].class);
                let curvature =
                    probability(row, terms[i].class) * (same - probability(row, terms[j].class));
                sample.loss.weight(row) * curvature * value(row, terms[i]) * value(row, terms[j])
            };
            assert!((entry(i, j) - (0..n).map(of_row).sum::<f64>()).abs() < 1e-10);
        }
    }
}
