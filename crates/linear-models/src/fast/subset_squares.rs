//! Least squares on any subset of the columns, from the moments of all.

use std::f64::consts::TAU;

use statlearn_compute::slices::dot;
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Monitor, Result};
use statlearn_linalg_utils::{Cholesky, Rows};

use super::cost::MOST_FACTORED;
use crate::objective::loss::Loss;

/// Moments serve if the others leave this share of each column's squares, and of y's. The residual
/// squares then keep 9 digits.
const LEAST_SHARE: f64 = 1e-6;

pub(crate) struct SubsetSquares {
    /// Of the columns and then y.
    products: Mat<f64>,
    n_observations: f64,
    has_intercept: bool,
}

impl SubsetSquares {
    /// `None` unless the loss is squared, and every subset is well-conditioned.
    pub(crate) fn new(
        x: Features<'_>,
        loss: &Loss<'_>,
        has_intercept: bool,
        monitor: Monitor<'_>,
    ) -> Result<Option<Self>> {
        if !loss.is_squared()
            || x.absorbed().is_some()
            || x.n_columns() >= x.n_rows().min(MOST_FACTORED)
        {
            return Ok(None);
        }
        let y = loss.shifted_targets();
        let moments =
            Rows { x, y: Some(&y), weights: loss.weights.as_deref(), monitor }.moments()?;
        let products = moments.cross_products_about(has_intercept);
        let Some(cholesky) = Cholesky::new(products.as_ref()) else { return Ok(None) };
        let is_clear = |(j, inverse): (usize, &f64)| inverse * products[(j, j)] * LEAST_SHARE < 1.0;
        let is_safe = cholesky.inverse_diagonal().iter().enumerate().all(is_clear)
            && !(has_intercept && moments.summary()?.deviations.contains(&0.0));
        Ok(is_safe.then_some(Self {
            products,
            n_observations: moments.total_weight(),
            has_intercept,
        }))
    }

    /// The log-likelihood of the fit on these columns, and its number of parameters.
    pub(crate) fn likelihood(&self, columns: &[usize]) -> (f64, usize) {
        let y = self.products.ncols() - 1;
        let k = columns.len();
        let gram = Mat::from_fn(k, k, |i, j| self.products[(columns[i], columns[j])]);
        let with_y = Vec::from_iter(columns.iter().map(|&j| self.products[(j, y)]));
        let mut slopes = with_y.clone();
        // A block of a well-conditioned matrix always has a factor.
        Cholesky::new(gram.as_ref()).iter().for_each(|cholesky| cholesky.solve(&mut slopes));
        let variance = (self.products[(y, y)] - dot(&with_y, &slopes)) / self.n_observations;
        (
            -0.5 * self.n_observations * (1.0 + (TAU * variance).ln()),
            k + usize::from(self.has_intercept) + 1,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::family::Family;
    use crate::solvers::basis::{least_squares, times};
    use crate::testing::{Sample, assert_close};

    #[test]
    fn moments_agree_with_a_fit_on_the_rows() {
        let sample = Sample::new(Family::gaussian(), 200, 6);
        let Loss { y, weights, .. } = &sample.loss;
        let weights = weights.as_deref().unwrap();
        let squares = SubsetSquares::new(sample.x(), &sample.loss, true, Monitor::default());
        let squares = squares.unwrap().unwrap();
        for columns in [&[][..], &[1], &[0, 2, 5]] {
            let entry = |i, k| columns.get(k).map_or(1.0, |&j| sample.matrix[(i, j)]);
            let z = Mat::from_fn(y.len(), columns.len() + 1, entry);
            let fitted = times((&z).into(), &least_squares((&z).into(), y, weights).unwrap());
            let n: f64 = weights.iter().sum();
            let left: f64 = (0..y.len()).map(|i| weights[i] * (y[i] - fitted[i]).powi(2)).sum();
            let (likelihood, n_parameters) = squares.likelihood(columns);
            assert_close(&[likelihood], &[-0.5 * n * (1.0 + (TAU * left / n).ln())], 1e-9);
            assert_eq!(n_parameters, columns.len() + 2);
        }
    }
}
