//! The directions in which the slopes can move without changing the fit.
//!
//! Each dependent column gives one. A column may be dependent only up to rounding, and a long move
//! along its direction then does change the fit. So such a move is checked against the rows.

use statlearn_compute::slices::{dot, plus_scaled};
use statlearn_compute::{as_column, flatten, product};
use statlearn_core::Result;
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::{Cholesky, PivotedQr};

use super::factor::Factor;
use super::row_sums::RowSums;

/// A relative change in the fitted values below √ε changes their sum of squares only by rounding.
const SAME_FIT: f64 = 1.5e-8;

/// Entries hold a few roundings each, so fits that differ by this many are the same.
const ROUNDINGS: f64 = 16.0;

/// A term of a combination may be rounding up to this share of the dependent column, times at most
/// this magnification by the kept columns' collinearity.
const MOST_NOISE: f64 = 1e-8;
const MOST_MAGNIFICATION: f64 = 1e3;

/// A new row may miss a dependence by this share of the spread of the columns in it. That covers
/// the terms that [`Factor::set_combinations`] drops.
const ESTIMABLE: f64 = MOST_NOISE * MOST_MAGNIFICATION;

/// Up to this many columns in the combinations, a factorisation of them all takes milliseconds.
const MOST_FOR_DIRECT: usize = 200;
/// A projection may lose four digits, of the sixteen.
const MOST_CANCELLATION: f64 = 1e4;

/// A direction for each dependent column.
#[derive(Debug, Clone)]
pub(crate) struct NullSpace {
    /// The p × d matrix N with (X − center)·N = 0.
    pub directions: Mat<f64>,
    /// For each direction, how far from 0 a typical row's product with it may be.
    pub tolerances: Vec<f64>,
}

impl Factor {
    /// Drops the terms that are only rounding. Those of a column in small units would otherwise
    /// steer the minimum-norm solution.
    pub(super) fn set_combinations(&mut self, mut combinations: Mat<f64>) {
        let sensitivities: Vec<f64> = (0..self.kept.len())
            .map(|k| {
                self.inflation(k).sqrt().min(MOST_MAGNIFICATION) / self.columns.norms[self.kept[k]]
            })
            .collect();
        for (d, &j) in self.dependent.iter().enumerate() {
            let terms = combinations.col_as_slice_mut(d);
            let noise =
                self.columns.noise_in(j, &self.kept, terms).min(MOST_NOISE * self.columns.norms[j]);
            for (term, sensitivity) in terms.iter_mut().zip(&sensitivities) {
                if term.abs() <= noise * sensitivity || self.columns.norms[j] == 0.0 {
                    *term = 0.0;
                }
            }
        }
        self.combinations = combinations;
    }

    /// The dependences that a row must share for its fitted value to be estimable.
    pub(crate) fn null_space(&self) -> NullSpace {
        let p = self.center().len();
        let mut directions = Mat::zeros(p, self.dependent.len());
        for (d, &j) in self.dependent.iter().enumerate() {
            directions[(j, d)] = 1.0;
            for (k, &i) in self.kept.iter().enumerate() {
                directions[(i, d)] = -self.combinations[(k, d)];
            }
        }
        let error = |j: usize| {
            (ESTIMABLE * self.columns.norms[j] + ROUNDINGS * self.columns.noise[j])
                / self.total_weight().sqrt()
        };
        let tolerance = |d: usize| (0..p).map(|j| directions[(j, d)].abs() * error(j)).sum();
        NullSpace { tolerances: (0..directions.ncols()).map(tolerance).collect(), directions }
    }

    /// Moves to the slopes of the same fit that are 0 on the dependent columns. Returns what must be
    /// added to the intercept.
    pub(crate) fn concentrate(&self, slopes: &mut [f64]) -> f64 {
        let moved: Vec<f64> =
            self.dependent.iter().map(|&j| std::mem::take(&mut slopes[j])).collect();
        let added = flatten(product(self.combinations.as_ref(), as_column(&moved)).as_ref());
        self.kept.iter().zip(&added).for_each(|(&j, added)| slopes[j] += added);
        let at_center = |columns: &[usize], slopes: &[f64]| -> f64 {
            columns.iter().zip(slopes).map(|(&j, slope)| self.center()[j] * slope).sum()
        };
        at_center(&self.dependent, &moved) - at_center(&self.kept, &added)
    }

    /// Moves from slopes that are 0 on the dependent columns to the shortest of the same fit on the
    /// factor's `rows`, or stays if the fit would change. Returns what must be added to the intercept.
    pub(crate) fn shorten(&self, rows: impl RowSums, slopes: &mut [f64]) -> Result<f64> {
        let Some(shortest) = self.shortest(slopes) else { return Ok(0.0) };
        let change: Vec<f64> = shortest.iter().zip(&*slopes).map(|(to, from)| to - from).collect();
        let both = Mat::from_fn(slopes.len(), 2, |j, k| [change[j], slopes[j]][k]);
        let norms = rows.norms(self.center(), &self.columns.spreads(), both.as_ref())?;
        let tolerance = SAME_FIT.max(ROUNDINGS * self.columns.precision);
        if norms[0] <= tolerance * norms[1] {
            slopes.copy_from_slice(&shortest);
            return Ok(-dot(self.center(), &change));
        }
        Ok(0.0)
    }

    /// The shortest slopes of the same fit, were the combinations exact; `None` if there is no choice.
    fn shortest(&self, slopes: &[f64]) -> Option<Vec<f64>> {
        let terms = self.combinations.as_ref();
        let involved: Vec<usize> =
            (0..terms.nrows()).filter(|&k| terms.row(k).norm_max() > 0.0).collect();
        if involved.is_empty() {
            return None;
        }
        let has_few_directions = involved.len() > MOST_FOR_DIRECT.max(self.dependent.len());
        let projected = has_few_directions.then(|| self.less_null_part(slopes)).flatten();
        Some(projected.unwrap_or_else(|| self.within_row_space(slopes, &involved)))
    }

    /// The slopes less their projection on the null space, in time linear in the kept columns. It is
    /// `None` if that difference cancels, as it may where the columns' units are far apart.
    fn less_null_part(&self, slopes: &[f64]) -> Option<Vec<f64>> {
        let directions = self.null_space().directions;
        let count = directions.ncols();
        let basis =
            PivotedQr::new(directions.as_ref()).q_times(Mat::identity(count, count).as_ref());
        let projection =
            product(basis.as_ref(), product(basis.transpose(), as_column(slopes)).as_ref());
        // Moving along the directions themselves keeps the fit, whatever the projection's rounding.
        let lengths = Mat::from_fn(count, 1, |d, _| projection[(self.dependent[d], 0)]);
        let step = product(directions.as_ref(), lengths.as_ref());
        let shortest = plus_scaled(slopes, -1.0, step.col_as_slice(0));
        let of_terms = directions.col_iter().zip(lengths.col_as_slice(0));
        let size: f64 =
            of_terms.map(|(direction, length)| direction.norm_l2() * length.abs()).sum();
        (size <= MOST_CANCELLATION * as_column(&shortest).norm_l2()).then_some(shortest)
    }

    /// The same in any units, in time cubic in the kept columns that are `involved` in a combination.
    fn within_row_space(&self, slopes: &[f64], involved: &[usize]) -> Vec<f64> {
        let terms = self.combinations.as_ref();
        // The same fit means M·β = the given slopes, for M = [I, combinations]. With Mᵀ·P = QR, the
        // shortest such β is Q·R⁻ᵀ·Pᵀ·slopes.
        let r = involved.len();
        let columns: Vec<usize> =
            involved.iter().map(|&k| self.kept[k]).chain(self.dependent.clone()).collect();
        let entry = |i: usize, k: usize| {
            if i < r { f64::from(i == k) } else { terms[(involved[k], i - r)] }
        };
        let qr = PivotedQr::new(Mat::from_fn(columns.len(), r, entry).as_ref());
        let mut given = Mat::from_fn(r, 1, |k, _| slopes[columns[qr.columns()[k]]]);
        Cholesky::from_lower(qr.r_transposed()).solve_lower(given.as_mut());
        let mut shortest = slopes.to_vec();
        for (&j, &slope) in columns.iter().zip(qr.q_times(given.as_ref()).col_as_slice(0)) {
            shortest[j] = slope;
        }
        shortest
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Monitor;
    use statlearn_linalg_utils::Rows;

    use super::*;
    use crate::solvers::least_squares::LeastSquares;
    use crate::testing::assert_close;

    #[test]
    fn both_routes_give_the_shortest_slopes() -> Result<()> {
        // The last column is the sum of the others, so the null space is spanned by (1, 1, 1, −1).
        let entry = |i: usize, j: usize| ((i + 2) * (i + j + j * j) % 7) as f64;
        let x =
            Mat::from_fn(
                9,
                4,
                |i, j| if j < 3 { entry(i, j) } else { (0..3).map(|k| entry(i, k)).sum() },
            );
        let rows = Rows { x: (&x).into(), y: None, weights: None, monitor: Monitor::default() };
        let factor = LeastSquares { intercept: false, ridge: 0.0 }.factor(rows)?;
        let slopes = [1.0, 2.0, 5.0, 0.0];
        let expected = [-1.0, 0.0, 3.0, 2.0];
        assert_close(&factor.less_null_part(&slopes).unwrap(), &expected, 1e-12);
        assert_close(&factor.within_row_space(&slopes, &[0, 1, 2]), &expected, 1e-12);
        Ok(())
    }
}
