//! Least squares by the route that the conditioning demands.
//!
//! The normal equations are tried first. They stand if the condition number, after scaling each
//! column to unit length, leaves enough digits. Otherwise the rows go through Householder QR.
//! Either factor then refines the solution, where needed, from residuals in twice the precision.

mod dual;
mod elimination;
mod extended;
mod factor;
mod null_space;

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::{Moments, Rows};

pub use dual::DualFactor;
pub use extended::exact_residuals;
pub use factor::Factor;
pub use null_space::NullSpace;

/// The condition number up to which the normal equations' answer needs no refinement.
const WELL_CONDITIONED: f64 = 1e3;
/// The one up to which their inverse keeps 11 digits or more.
const PRECISE: f64 = 1e5;

const MOST_REFINEMENTS: usize = 8;

/// The problem of minimising Σ wᵢ(yᵢ − b − xᵢ·β)² + ridge·‖β‖².
#[derive(Debug, Clone, Copy)]
pub struct LeastSquares {
    /// Whether there is a b.
    pub intercept: bool,
    /// The penalty, at least 0.
    pub ridge: f64,
}

/// The minimiser; with lost rank, the one of least ‖β‖. If rounding in the dependent columns would
/// spoil that one, they get slopes of 0.
#[derive(Debug, Clone)]
pub struct Solution {
    /// β.
    pub slopes: Vec<f64>,
    /// b.
    pub intercept: f64,
    /// The columns that are combinations of the intercept and the others, in order.
    pub dependent: Vec<usize>,
}

impl LeastSquares {
    /// Solves for rows that have targets.
    pub fn solve(&self, rows: Rows<'_>) -> Result<Solution> {
        let (factor, mut slopes) = self.factor_and_solve(rows)?;
        let mut intercept = factor.intercept_for(&slopes);
        if factor.needs_refinement(&slopes, intercept) {
            self.refine(rows, &factor, &mut slopes, &mut intercept)?;
        }
        intercept += factor.shorten(rows, &mut slopes)?;
        finish(&factor, slopes, intercept)
    }

    /// Solves from moments alone. It is an error if that would leave under about 9 digits.
    pub fn solve_moments(&self, moments: &Moments) -> Result<Solution> {
        moments.summary()?;
        moments.require_target()?;
        let Some((factor, slopes)) = Factor::from_moments(self, moments, None)? else {
            let message = "the columns are dependent, or so nearly that their moments cannot give an \
                           accurate fit; drop a column, add a ridge penalty, or fit the rows themselves";
            return Err(Error::new(ErrorKind::Numerical, message));
        };
        let intercept = factor.intercept_for(&slopes);
        finish(&factor, slopes, intercept)
    }

    /// The factor of the problem's Hessian. Targets are not needed.
    pub fn factor(&self, rows: Rows<'_>) -> Result<Factor> {
        Ok(self.factor_and_solve(Rows { y: None, ..rows })?.0)
    }

    /// The factor that leaves out the given columns, in order, and keeps the others however
    /// ill-conditioned they are.
    pub fn factor_without(&self, rows: Rows<'_>, dependent: &[usize]) -> Result<Factor> {
        Ok(Factor::from_rows(self, Rows { y: None, ..rows }, Some(dependent))?.0)
    }

    /// The factor without the `dependent` columns, for results that no refinement follows, such as
    /// standard errors. Dense rows go through QR sooner; sparse ones do not, since QR fills them in.
    pub fn precise_factor(&self, rows: Rows<'_>, dependent: &[usize]) -> Result<Factor> {
        let factor = self.factor(rows)?;
        let is_imprecise = factor.is_squared && factor.condition > PRECISE && !rows.x.is_sparse();
        if is_imprecise || factor.dependent() != dependent {
            return self.factor_without(rows, dependent);
        }
        Ok(factor)
    }

    /// The factor, and the slopes that are 0 on its dependent columns.
    fn factor_and_solve(&self, rows: Rows<'_>) -> Result<(Factor, Vec<f64>)> {
        let (n, p) = rows.x.shape();
        if n >= p || self.ridge > 0.0 {
            let moments = rows.moments()?;
            if let Some(found) = Factor::from_moments(self, &moments, Some(rows))? {
                return Ok(found);
            }
        }
        Factor::from_rows(self, rows, None)
    }

    fn refine(
        &self,
        rows: Rows<'_>,
        factor: &Factor,
        slopes: &mut [f64],
        intercept: &mut f64,
    ) -> Result<()> {
        let mut last_size = f64::INFINITY;
        for round in 0..MOST_REFINEMENTS {
            rows.monitor.step("refinement", round, None)?;
            let (mut step, total) =
                extended::centred_gradient(rows, slopes, *intercept, factor.centre())?;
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
            if size * factor.relative_error() <= 1e-3 * f64::EPSILON * factor.scaled_norm(slopes) {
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
        self.target.centre - dot(self.centre(), slopes)
    }

    fn needs_refinement(&self, slopes: &[f64], intercept: f64) -> bool {
        if self.condition > WELL_CONDITIONED || self.target.unexplained < 1e-6 * self.target.squares
        {
            return true;
        }
        // The intercept is a difference, which can cancel far below its own standard error.
        let terms = self.centre().iter().zip(slopes).map(|(mean, slope)| (mean * slope).abs());
        let spread = (self.target.unexplained / self.total_weight()).sqrt();
        self.target.centre.abs() + terms.sum::<f64>() > 100.0 * intercept.abs().max(spread)
    }
}
