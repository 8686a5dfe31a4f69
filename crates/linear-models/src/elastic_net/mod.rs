//! The lasso and the elastic net.
//!
//! Coordinate descent runs on a working set of columns, through their Gram matrix or through the
//! residuals, inside a proximal Newton loop for losses that are not squared. Several penalties are
//! solved at a time, and then certified against all columns in one product.

mod anderson;
mod classes;
mod columns;
mod continuation;
mod cv;
mod estimators;
mod folds;
mod gram_descent;
mod joint;
mod moments_path;
mod path;
mod path_estimator;
mod penalty;
mod residual_descent;
mod screening;
mod solver;
mod state;
mod support_factor;
mod upkeep;
mod working_set;

pub(crate) use cv::least_error;
pub use cv::{ElasticNetCv, PathCv, Selection};
pub use estimators::{ElasticNet, ElasticNetClassifier, Lasso};
pub use path::{Path, PathModel};
pub use path_estimator::ElasticNetPath;

use statlearn_core::{Accepts, Error, ErrorKind, Features, Monitor, Result, check};
use statlearn_linalg_utils::Rows;

use crate::loss::Loss;
use crate::settings::Stopping;
use crate::{Family, newton};
use path::SparsePath;

const ACCEPTS: Accepts = Accepts::any_layout("the elastic net").with_offsets().with_trials();

/// Everything but the penalties' sizes.
#[derive(Debug, Clone, PartialEq)]
struct Settings {
    family: Family,
    l1_ratio: f64,
    intercept: bool,
    standardize: bool,
    penalty_factors: Option<Vec<f64>>,
    stopping: Stopping,
}

/// The penalties to solve at.
#[derive(Debug, Clone, PartialEq)]
struct Grid {
    given: Option<Vec<f64>>,
    count: usize,
    min_ratio: Option<f64>,
}

impl Grid {
    fn of(lambdas: &[f64]) -> Self {
        Self { given: Some(lambdas.to_vec()), count: lambdas.len(), min_ratio: None }
    }

    fn len(&self) -> usize {
        self.given.as_ref().map_or(self.count, Vec::len)
    }

    fn check(&self) -> Result<()> {
        const MOST: usize = 1_000_000;
        check::at_least("n_lambdas", self.len(), 1)?;
        if self.len() > MOST {
            return Err(Error::setting("n_lambdas", self.len(), format_args!("at most {MOST}")));
        }
        self.given
            .iter()
            .flatten()
            .try_for_each(|&lambda| check::positive("each of lambdas", lambda))?;
        self.min_ratio.map_or(Ok(()), |ratio| check::proper_fraction("min_ratio", ratio))
    }

    /// The penalties, the largest first, given the least that makes every penalised slope 0.
    fn descending(&self, largest: f64, is_wide: bool) -> Vec<f64> {
        let mut lambdas = self.given.clone().unwrap_or_else(|| {
            let top = if largest.is_normal() { largest } else { 1.0 };
            let ratio = self.min_ratio.unwrap_or(if is_wide { 1e-2 } else { 1e-4 });
            (0..self.count)
                .map(|step| top * ratio.powf(step as f64 / (self.count - 1).max(1) as f64))
                .collect()
        });
        lambdas.sort_by(|a, b| b.total_cmp(a));
        lambdas
    }
}

impl Settings {
    fn new(l1_ratio: f64) -> Self {
        let (family, stopping) = (Family::gaussian(), Stopping::DESCENT);
        Self {
            family,
            l1_ratio,
            intercept: true,
            standardize: false,
            penalty_factors: None,
            stopping,
        }
    }

    fn check(&self, n_columns: usize) -> Result<()> {
        check::probability("l1_ratio", self.l1_ratio)?;
        if let Some(factors) = &self.penalty_factors {
            check::length("penalty_factors", factors.len(), n_columns)?;
            factors
                .iter()
                .try_for_each(|&factor| check::non_negative("each of penalty_factors", factor))?;
        }
        self.stopping.check()
    }

    /// Whether one Gram matrix of all columns costs less than the passes that it saves.
    fn prefers_moments(&self, x: Features<'_>, loss: &Loss<'_>, n_lambdas: usize) -> bool {
        let (n, p) = x.shape();
        let most = if n_lambdas < 10 { 500 } else { 1500 };
        loss.is_squared() && p <= most && (n >= p || p <= 100)
    }

    fn solve(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        grid: &Grid,
        monitor: Monitor<'_>,
    ) -> Result<SparsePath> {
        let mut path = if self.prefers_moments(x, loss, grid.len()) {
            let y = loss.shifted_targets();
            let moments =
                Rows { x, y: Some(&y), weights: loss.weights.as_deref(), monitor }.moments()?;
            moments_path::solve(self, &moments, grid, monitor)?
        } else {
            screening::solve(self, x, loss, grid, monitor)
                .map_err(|error| blame_edge(error, loss))?
        };
        path.needs_offsets = loss.offsets.is_some();
        Ok(path)
    }
}

/// Descent cannot follow the edge of the means' domain, which only some links let a fit reach.
fn blame_edge(error: Error, loss: &Loss<'_>) -> Error {
    if error.kind() != ErrorKind::NotConverged || !newton::can_reach_edge(loss) {
        return error;
    }
    let cause = format!(
        "for the {}, a mean can reach the edge of its domain, where a lasso cannot be fitted; the \
         default link has no such edge, and Glm can fit on it",
        loss.family()
    );
    error.within(cause)
}

macro_rules! penalty_setters {
    ($($field:ident).+) => {
        crate::settings::intercept_setter!($($field).+.intercept);
        crate::settings::setters! {
            /// Sets the loss to half the family's deviance. The default is the Gaussian.
            family(family: crate::Family) => $($field).+.family = family;
            /// Whether to penalise each slope as if its column had variance 1. The coefficients stay
            /// in the columns' own units. The default is not to.
            standardize(standardize: bool) => $($field).+.standardize = standardize;
            /// Multiplies each column's penalty; 0 leaves it unpenalised. Unlike glmnet's, the factors
            /// are used as they are given.
            penalty_factors(factors: &[f64]) => $($field).+.penalty_factors = Some(factors.to_vec());
        }
        crate::settings::stopping_setters!(
            $($field).+.stopping,
            "The fit stops once √(Σ vⱼ²/Hⱼⱼ / objective) is this small, where vⱼ is column j's violation of \
             optimality, over all columns. The default is 1e-4. Where it costs little, the fit goes much further.",
            "The most sweeps for each penalty. The default is 100,000."
        );
    };
}
use penalty_setters;
