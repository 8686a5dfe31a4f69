//! Fits of a model again with some coefficients held, as likelihood-ratio tests and profiles need.

use statlearn_core::{Features, Monitor, OwnedFeatures, Result};

use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::loss::Loss;
use crate::solvers::basis::Basis;
use crate::solvers::firth::Firth;
use crate::solvers::glm;
use crate::solvers::ridge::fit_smooth;

/// Which coefficients are not fitted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Held<'a> {
    /// The columns whose slopes are 0.
    pub dropped: &'a [usize],
    /// A column, or with `None` the intercept, and its coefficient.
    pub fixed: Option<(Option<usize>, f64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Submodel {
    /// Minus twice the log-likelihood, up to a constant.
    pub deviance: f64,
    pub rank: usize,
}

/// A model's data.
pub(crate) trait Refits: Send + Sync {
    fn log_likelihood(&self) -> f64;

    fn refit(&self, held: Held<'_>) -> Result<Submodel>;
}

/// A copy of some columns.
pub(crate) struct SomeColumns(OwnedFeatures);

impl SomeColumns {
    pub(crate) fn new(x: Features<'_>, columns: &[usize]) -> Result<Self> {
        x.transpose().select(columns).map(Self)
    }

    /// With the absorbed factors of `x`.
    pub(crate) fn view<'a>(&'a self, x: Features<'a>) -> Features<'a> {
        let columns = self.0.view().transpose();
        x.absorbed().map_or(columns, |factors| columns.absorb(factors))
    }
}

impl Held<'_> {
    /// The columns that are still fitted, and the loss with the fixed term among its offsets.
    pub(crate) fn apply<'l>(
        &self,
        x: Features<'_>,
        loss: &'l Loss<'_>,
    ) -> Result<(SomeColumns, Loss<'l>)> {
        let mut is_free = vec![true; x.n_columns()];
        self.dropped.iter().for_each(|&j| is_free[j] = false);
        let mut held = loss.borrowed();
        if let Some((column, value)) = self.fixed {
            column.iter().for_each(|&j| is_free[j] = false);
            let term = |row: usize| value * column.and_then(|j| x.get(row, j)).unwrap_or(1.0);
            held.offsets =
                Some((0..loss.n_rows()).map(|row| loss.offset(row) + term(row)).collect());
        }
        let free = Vec::from_iter((0..is_free.len()).filter(|&j| is_free[j]));
        Ok((SomeColumns::new(x, &free)?, held))
    }

    /// Fits a GLM or a multinomial model in the way that `fitted` was.
    pub(crate) fn refit(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        fitted: &Coefficients,
    ) -> Result<Submodel> {
        let (columns, held) = self.apply(x, loss)?;
        let free = columns.view(x);
        let intercept = fitted.has_intercept && !matches!(self.fixed, Some((None, _)));
        let monitor = Monitor::default();
        if fitted.origin == Origin::Firth {
            let weights = loss.weights.as_deref();
            let all = Basis::new(x, weights, fitted.has_intercept.into(), monitor)?;
            let free = Basis::new(free, weights, intercept.into(), monitor)?;
            let problem = Firth { free: free.z(), all: all.z(), loss: &held };
            let least = problem.least_near(&fitted.predictors(x)?)?;
            return Ok(Submodel { deviance: 2.0 * least, rank: free.len() });
        }
        let settings = glm::Settings { intercept, ..glm::Settings::DEFAULT };
        let submodel =
            Coefficients { needs_offsets: false, ..fit_smooth(free, &held, &settings, monitor)? };
        let deviance = 2.0 * held.value(&submodel.predictors(free)?);
        Ok(Submodel { deviance, rank: submodel.rank() * (loss.n_outputs() - 1).max(1) })
    }
}
