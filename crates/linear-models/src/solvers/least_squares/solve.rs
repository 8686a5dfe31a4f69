//! Chooses the factor, and refines its solution.

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::{Moments, Rows};

use super::factor::{Factor, Source};
use super::problem::{LeastSquares, Solution};
use super::row_sums::RowSums;
use super::{householder, normal_equations};

/// The condition number up to which the normal equations' answer needs no refinement.
const WELL_CONDITIONED: f64 = 1e3;
/// The one up to which their inverse keeps 11 digits or more.
const PRECISE: f64 = 1e5;
/// A fit that leaves less than this share of y's squares has lost digits to cancellation.
const NEARLY_EXACT: f64 = 1e-6;
/// So has an intercept that is this many times smaller than its terms.
const CANCELLATION: f64 = 100.0;

/// A refinement that works gains two digits or more, so this many give them all.
const MOST_REFINEMENTS: usize = 8;
/// Refinement ends when the next step would be this share of the last bit.
const NEGLIGIBLE: f64 = 1e-3 * f64::EPSILON;

impl LeastSquares {
    /// Solves for rows that have targets.
    pub(crate) fn solve(&self, rows: impl RowSums) -> Result<Solution> {
        let (factor, mut slopes) = self.factor_and_solve(rows)?;
        let mut intercept = factor.intercept_for(&slopes);
        if factor.needs_refinement(&slopes, intercept) {
            self.refine(rows, &factor, &mut slopes, &mut intercept)?;
        }
        intercept += factor.shorten(rows, &mut slopes)?;
        finish(&factor, slopes, intercept)
    }

    /// Solves from moments alone. It is an error if that would leave under about 9 digits.
    pub(crate) fn solve_moments(&self, moments: &Moments) -> Result<Solution> {
        moments.summary()?;
        moments.require_target()?;
        let Some((factor, slopes)) = normal_equations::solve(self, moments, None::<Rows<'_>>)?
        else {
            let message = "the columns are dependent, or so nearly that their moments cannot give an \
                           accurate fit; drop a column, add a ridge penalty, or fit the rows themselves";
            return Err(Error::new(ErrorKind::Numerical, message));
        };
        let intercept = factor.intercept_for(&slopes);
        finish(&factor, slopes, intercept)
    }

    /// The factor of the problem's Hessian. Targets are not needed.
    pub(crate) fn factor(&self, rows: impl RowSums) -> Result<Factor> {
        Ok(self.factor_and_solve(rows.without_target())?.0)
    }

    /// The factor that leaves out the given columns, in order, and keeps the others however
    /// ill-conditioned they are.
    pub(crate) fn factor_without(&self, rows: impl RowSums, dependent: &[usize]) -> Result<Factor> {
        Ok(householder::solve(self, rows.without_target(), Some(dependent))?.0)
    }

    /// The factor without the `dependent` columns, for results that no refinement follows, such as
    /// standard errors. Dense rows go through QR sooner; sparse ones do not, since QR fills them in.
    pub(crate) fn precise_factor(&self, rows: impl RowSums, dependent: &[usize]) -> Result<Factor> {
        let factor = self.factor(rows)?;
        let is_imprecise =
            factor.source == Source::Gram && factor.condition > PRECISE && !rows.is_sparse();
        if is_imprecise || factor.dependent() != dependent {
            return self.factor_without(rows, dependent);
        }
        Ok(factor)
    }

    /// The factor, and the slopes that are 0 on its dependent columns.
    fn factor_and_solve(&self, rows: impl RowSums) -> Result<(Factor, Vec<f64>)> {
        if !rows.is_wide() || self.ridge > 0.0 {
            let moments = rows.sum_moments()?;
            if let Some(found) = normal_equations::solve(self, &moments, Some(rows))? {
                return Ok(found);
            }
        }
        householder::solve(self, rows, None)
    }

    fn refine(
        &self,
        rows: impl RowSums,
        factor: &Factor,
        slopes: &mut [f64],
        intercept: &mut f64,
    ) -> Result<()> {
        let mut last_size = f64::INFINITY;
        for round in 0..MOST_REFINEMENTS {
            rows.monitor().step("refinement", round, None)?;
            let (mut step, total) = rows.gradient(slopes, *intercept)?.centered(factor.center());
            step.iter_mut().zip(&*slopes).for_each(|(value, slope)| *value -= self.ridge * slope);
            factor.solve(&mut step);
            let intercept_step = factor.intercept_step(total, &step);
            let size = factor.scaled_norm(&step);
            if !(size < last_size && intercept_step.is_finite()) {
                break;
            }
            slopes.iter_mut().zip(&step).for_each(|(slope, step)| *slope += step);
            *intercept += intercept_step;
            // The next step would be smaller by the same factor as the first solution's error.
            if size * factor.relative_error() <= NEGLIGIBLE * factor.scaled_norm(slopes) {
                break;
            }
            last_size = size;
        }
        Ok(())
    }
}

fn finish(factor: &Factor, slopes: Vec<f64>, intercept: f64) -> Result<Solution> {
    if !(intercept.is_finite() && slopes.iter().all(|slope| slope.is_finite())) {
        return Err(Error::new(ErrorKind::Numerical, "the coefficients overflow; rescale x or y"));
    }
    Ok(Solution { slopes, intercept, dependent: factor.dependent().to_vec() })
}

impl Factor {
    fn intercept_for(&self, slopes: &[f64]) -> f64 {
        self.target.center - dot(self.center(), slopes)
    }

    fn needs_refinement(&self, slopes: &[f64], intercept: f64) -> bool {
        if self.condition > WELL_CONDITIONED
            || self.target.unexplained < NEARLY_EXACT * self.target.squares
        {
            return true;
        }
        // The intercept is a difference, which can cancel far below its own standard error.
        let terms = self.center().iter().zip(slopes).map(|(mean, slope)| (mean * slope).abs());
        let spread = (self.target.unexplained / self.total_weight()).sqrt();
        self.target.center.abs() + terms.sum::<f64>() > CANCELLATION * intercept.abs().max(spread)
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Monitor;
    use statlearn_core::faer::Mat;

    use super::*;
    use crate::objective::family::Family;
    use crate::testing::{Sample, assert_close};

    fn rows<'a>(x: &'a Mat<f64>, sample: &'a Sample) -> Rows<'a> {
        Rows {
            x: x.into(),
            y: Some(&sample.loss.y),
            weights: sample.loss.weights.as_deref(),
            monitor: Monitor::default(),
        }
    }

    #[test]
    fn the_normal_equations_agree_with_qr() {
        let sample = Sample::new(Family::gaussian(), 50, 6);
        let with_sum = Mat::from_fn(50, 7, |i, j| {
            if j < 6 {
                sample.matrix[(i, j)]
            } else {
                sample.matrix[(i, 0)] + sample.matrix[(i, 3)]
            }
        });
        let problem = LeastSquares { intercept: true, ridge: 0.0 };
        for (x, dependent) in [(&sample.matrix, &[][..]), (&with_sum, &[6])] {
            let rows = rows(x, &sample);
            let (factor, slopes) =
                normal_equations::solve(&problem, &rows.moments().unwrap(), Some(rows))
                    .unwrap()
                    .unwrap();
            let (by_qr, expected) = householder::solve(&problem, rows, None).unwrap();
            assert_eq!([factor.dependent(), by_qr.dependent()], [dependent; 2]);
            assert_close(&slopes, &expected, 1e-12);
        }
    }

    #[test]
    fn a_dependent_column_beside_collinear_ones_needs_no_qr() {
        let draws = Sample::new(Family::gaussian(), 200, 4).matrix;
        let whole = |i: usize, j: usize| (1e3 * draws[(i, j)]).round();
        let x = Mat::from_fn(200, 5, |i, j| match j {
            1 => whole(i, 0) + (whole(i, 1) / 500.0).round(),
            4 => whole(i, 0) + 3.0 * whole(i, 2) - whole(i, 3),
            _ => whole(i, j),
        });
        let rows = Rows { x: (&x).into(), y: None, weights: None, monitor: Monitor::default() };
        let factor = LeastSquares { intercept: true, ridge: 0.0 }.factor(rows).unwrap();
        assert_eq!((factor.source, factor.dependent()), (Source::Gram, &[4][..]));
        assert_close(factor.combinations.col_as_slice(0), &[1.0, 0.0, 3.0, -1.0], 1e-12);
    }

    #[test]
    fn the_dual_agrees_with_the_primal() {
        let sample = Sample::new(Family::gaussian(), 12, 40);
        let rows = rows(&sample.matrix, &sample);
        for ridge in [0.0, 0.5] {
            let problem = LeastSquares { intercept: true, ridge };
            let dual = problem.solve_dual(rows).unwrap().unwrap();
            assert_close(&dual.slopes, &problem.solve(rows).unwrap().slopes, 1e-12);
        }
    }
}
