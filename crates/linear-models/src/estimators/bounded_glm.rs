//! Least squares and GLMs with bounds on the slopes.

use statlearn_core::{Data, Error, Number, Result, check, impl_fit};

use super::penalized_glm::PenalizedGlm;
use crate::models::linear_model::LinearModel;
use crate::objective::bounds::Bounds;
use crate::objective::family::Family;
use crate::settings::{Stopping, intercept_setter, linear_step, setters, stopping_setters};

/// Minimises Σ wᵢ·dᵢ/(2Σwᵢ) + λ‖β‖₁ over the slopes between their bounds, where dᵢ is a row's deviance.
/// λ is 0 unless set, and the intercept is free.
///
/// It has the cost of a [`PenalizedGlm`]. It matches glmnet's `lower.limits` and `upper.limits`, and
/// scikit-learn's `LinearRegression(positive=True)`.
///
/// ```
/// use statlearn_linear_models::{BoundedGlm, Family};
///
/// let x = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
/// let bounded = BoundedGlm::new(Family::gaussian()).lower(&[0.0]).upper(&[1.5, 9.0]);
/// assert_eq!(bounded.fit(&x, &[1.0, 3.0, -3.0, -1.0])?.coefficients(), [1.5, 0.0]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct BoundedGlm {
    family: Family,
    lower: Vec<f64>,
    upper: Vec<f64>,
    named: Vec<(String, f64, f64)>,
    lasso: f64,
    intercept: bool,
    stopping: Stopping,
}

impl BoundedGlm {
    /// A model of the given family, with no bounds yet.
    pub fn new(family: Family) -> Self {
        let stopping = Stopping { tolerance: Stopping::NEWTON.tolerance, ..Stopping::DESCENT };
        let (lower, upper) = (vec![f64::NEG_INFINITY], vec![f64::INFINITY]);
        Self { family, lower, upper, named: Vec::new(), lasso: 0.0, intercept: true, stopping }
    }

    setters! {
        /// Sets the least value of each slope, or one for all.
        lower(bounds: &[f64]) => lower = bounds.to_vec();
        /// Sets the greatest value of each slope, or one for all.
        upper(bounds: &[f64]) => upper = bounds.to_vec();
        /// Sets the lasso's penalty λ.
        lasso(lambda: f64) => lasso = lambda;
    }

    /// Sets both bounds of the column, or of all the columns of the term, that has this name.
    #[must_use]
    pub fn between(mut self, name: impl Into<String>, lower: f64, upper: f64) -> Self {
        self.named.push((name.into(), lower, upper));
        self
    }

    intercept_setter!(intercept);
    stopping_setters!(
        stopping,
        "As for a [`PenalizedGlm`]. The default is 1e-8.",
        "The most sweeps. The default is 100,000."
    );

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        let Stopping { tolerance, max_iterations, allow_unconverged } = self.stopping;
        PenalizedGlm::new(self.family, self.bounds(data.without_y())?)
            .intercept(self.intercept)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
            .allow_unconverged(allow_unconverged)
            .fit_with(data)
    }

    fn bounds(&self, data: Data<'_>) -> Result<Bounds> {
        check::non_negative("lasso", self.lasso)?;
        let p = data.x().n_columns();
        let names = data.x().column_names();
        names.check_length(p)?;
        let for_each_column = |name: &str, bounds: &[f64]| match *bounds {
            [bound] => Ok(vec![bound; p]),
            _ => check::length(name, bounds.len(), p).map(|()| bounds.to_vec()),
        };
        let mut lower = for_each_column("lower", &self.lower)?;
        let mut upper = for_each_column("upper", &self.upper)?;
        for (name, least, greatest) in &self.named {
            let term = names
                .terms()
                .iter()
                .find(|term| term.name == *name)
                .map(|term| term.columns.clone());
            let unknown = || {
                Error::setting(
                    "the name given to between",
                    format_args!("{name:?}"),
                    "that of a column or a term",
                )
            };
            let columns = term.or(names.position(name).map(|j| j..j + 1)).ok_or_else(unknown)?;
            lower[columns.clone()].fill(*least);
            upper[columns].fill(*greatest);
        }
        let holds_a_number = |j: usize| {
            lower[j] <= upper[j] && lower[j] < f64::INFINITY && upper[j] > f64::NEG_INFINITY
        };
        if let Some(j) = (0..p).find(|&j| !holds_a_number(j)) {
            let name = format!("the interval of {}", names.mention(j));
            return Err(Error::setting(
                &name,
                format_args!("{} to {}", lower[j], upper[j]),
                "one that holds a number",
            ));
        }
        Ok(Bounds { lower, upper, lasso: self.lasso })
    }
}

impl_fit!(BoundedGlm, Y: Number => LinearModel);
linear_step!(BoundedGlm: f64, intercept);
