//! The estimates of an unpenalised fit, with their covariance and the figures of the whole fit.

use statlearn_compute::product;
use statlearn_core::faer::Mat;
use statlearn_core::{Result, check};
use statlearn_linalg_utils::distributions::t_two_sided;

use crate::LinearModel;
use crate::models::coefficients::Origin;
use crate::solvers::least_squares::NullSpace;

use super::assumptions::{StandardErrors, WeightsAre};

/// What R's `summary`, `anova` and `influence.measures` say of an `lm` or `glm`. It prints as a table.
///
/// As in R, dependent columns are left out: they have no [`Term`], and the other estimates are those
/// of the fit without them. A figure that the data do not define is `None`.
///
/// ```
/// use statlearn_linear_models::{Data, Ols};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
/// let inference = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(["dose"])?;
/// let dose = &inference.terms()[1];
/// assert!((dose.estimate - 0.8).abs() < 1e-12 && (dose.p_value.unwrap() - 0.2).abs() < 1e-12);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Clone)]
pub struct Inference {
    /// The fit with slopes of 0 on the dependent columns.
    pub(super) model: LinearModel,
    /// The fit as it was given, which predicts.
    pub(super) fitted_model: LinearModel,
    pub(super) errors: StandardErrors,
    pub(super) meaning: Option<WeightsAre>,
    pub(super) names: Vec<String>,
    /// For a classifier, the class whose log-odds are modelled, and the other.
    pub(super) classes: Option<[String; 2]>,
    /// `spread·rootᵀ` is the covariance of the fit at `center` and the slopes. The factors are kept
    /// apart because their product would cancel on ill-conditioned data.
    pub(super) center: Vec<f64>,
    pub(super) root: Mat<f64>,
    pub(super) spread: Mat<f64>,
    /// For robust errors, the covariance in whitened coordinates: `spread` is `root·meat`.
    pub(super) meat: Option<Mat<f64>>,
    pub(super) null_space: NullSpace,
    /// The sum of the rows' Fisher information.
    pub(super) total_information: f64,
    pub(super) inflations: Vec<Option<f64>>,
    /// The squared length of the whitened score: how far the fit is from the exact optimum.
    pub(super) squared_score: f64,
    pub(super) n_observations: f64,
    pub(super) dispersion: f64,
    pub(super) deviance: f64,
    pub(super) null_deviance: f64,
    pub(super) explained_deviance: f64,
    pub(super) log_likelihood: f64,
    pub(super) rows: RowDiagnostics,
}

statlearn_core::brief_debug!(Inference {
    model,
    names,
    errors,
    meaning,
    n_observations,
    dispersion,
    deviance
});

#[derive(Debug, Clone)]
pub(super) struct RowDiagnostics {
    pub(super) response: Vec<f64>,
    pub(super) pearson: Vec<f64>,
    pub(super) deviance: Vec<f64>,
    pub(super) leverages: Vec<f64>,
    pub(super) y: Vec<f64>,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) eta: Vec<f64>,
    /// The derivative of half the deviance in each η.
    pub(super) gradients: Vec<f64>,
}

/// One line of the table of coefficients.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The column's name, or `(intercept)`.
    pub name: String,
    /// The column; `None` for the intercept.
    pub column: Option<usize>,
    /// The coefficient.
    pub estimate: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// Their ratio: t where the dispersion is estimated, and z where it is 1.
    pub statistic: Option<f64>,
    /// The two-sided p-value.
    pub p_value: Option<f64>,
}

/// A kind of residual.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Residuals {
    /// y − μ, where a binomial y is the share of successes.
    Response,
    /// (y − μ)/√(V(μ)/precision).
    Pearson,
    /// The signed root of the row's part of the deviance.
    Deviance,
}

impl Inference {
    /// Names the columns.
    pub fn names(self, names: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
        check::length("names", names.len(), self.names.len())?;
        Ok(Self { names, ..self })
    }

    /// Names the class whose log-odds are modelled, and the other.
    pub(crate) fn of_classes(self, modelled: String, other: String) -> Self {
        Self { classes: Some([modelled, other]), ..self }
    }

    /// The column of each term: `None` for the intercept.
    pub(super) fn term_columns(&self) -> Vec<Option<usize>> {
        let kept = (0..self.names.len()).filter(|&j| self.inflations[j].is_some()).map(Some);
        self.model.fitted.has_intercept.then_some(None).into_iter().chain(kept).collect()
    }

    /// The rows of `root` or `spread` that belong to the terms.
    pub(super) fn of_terms(&self, factor: &Mat<f64>) -> Mat<f64> {
        let columns = self.term_columns();
        let p = self.center.len();
        Mat::from_fn(columns.len(), factor.ncols(), |term, k| match columns[term] {
            Some(j) => factor[(j + 1, k)],
            None => {
                factor[(0, k)] - (0..p).map(|j| self.center[j] * factor[(j + 1, k)]).sum::<f64>()
            }
        })
    }

    /// The intercept, if there is one, and then each independent column.
    pub fn terms(&self) -> Vec<Term> {
        let root = self.of_terms(&self.root);
        let spread = self.of_terms(&self.spread);
        let term = |(index, column): (usize, Option<usize>)| {
            let variance: f64 =
                root.row(index).iter().zip(spread.row(index).iter()).map(|(a, b)| a * b).sum();
            let estimate = column.map_or(self.model.intercept(), |j| self.model.coefficients()[j]);
            let standard_error = variance.max(0.0).sqrt();
            let statistic = (standard_error > 0.0).then(|| estimate / standard_error);
            let name = column.map_or("(intercept)", |j| &self.names[j]).to_owned();
            let p_value = statistic.map(|statistic| t_two_sided(statistic, self.test_df()));
            Term { name, column, estimate, standard_error, statistic, p_value }
        };
        self.term_columns().into_iter().enumerate().map(term).collect()
    }

    /// The standard error of each of the [`terms`](Self::terms).
    pub fn standard_errors(&self) -> Vec<f64> {
        self.terms().iter().map(|term| term.standard_error).collect()
    }

    /// The covariance matrix of the [`terms`](Self::terms).
    pub fn covariance(&self) -> Mat<f64> {
        product(self.of_terms(&self.spread).as_ref(), self.of_terms(&self.root).transpose())
    }

    /// The degrees of freedom of Student's t; infinite for z.
    pub(super) fn test_df(&self) -> f64 {
        if self.model.family.has_dispersion() { self.residual_df() } else { f64::INFINITY }
    }

    /// n, as the meaning of the weights has it.
    pub fn n_observations(&self) -> f64 {
        self.n_observations
    }

    /// The number of terms.
    pub fn rank(&self) -> usize {
        self.model.rank()
    }

    /// n − rank.
    pub fn residual_df(&self) -> f64 {
        self.n_observations - self.rank() as f64
    }

    /// n, less 1 for an intercept.
    pub fn null_df(&self) -> f64 {
        self.n_observations - f64::from(self.model.fitted.has_intercept)
    }

    /// Pearson's χ² over the residual degrees of freedom, which for least squares is σ²; or 1, for a
    /// family without a dispersion.
    pub fn dispersion(&self) -> f64 {
        self.dispersion
    }

    /// The deviance, which for least squares is the residual sum of squares.
    pub fn deviance(&self) -> f64 {
        self.deviance
    }

    /// The deviance with only the intercept, if there is one, and the offsets.
    pub fn null_deviance(&self) -> f64 {
        self.null_deviance
    }

    /// 1 − deviance/null deviance.
    pub fn r_squared(&self) -> Option<f64> {
        self.null_deviance.is_normal().then(|| 1.0 - self.deviance / self.null_deviance)
    }

    /// R², with each deviance divided by its degrees of freedom.
    pub fn adjusted_r_squared(&self) -> Option<f64> {
        let r_squared = self.r_squared().filter(|_| self.residual_df() > 0.0)?;
        Some(1.0 - (1.0 - r_squared) * self.null_df() / self.residual_df())
    }

    /// The log-likelihood, at a dispersion of deviance/n as in R. An exact fit makes it infinite.
    /// Under sampling weights it is a pseudo-likelihood, which no test may use. It is NaN for a custom
    /// family that gives no density.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The rank, and 1 more for an estimated dispersion or shape.
    pub fn n_parameters(&self) -> usize {
        let has_extra = self.model.family.has_dispersion()
            || self.model.fitted.origin == Origin::LikelihoodWithShape;
        self.rank() + usize::from(has_extra)
    }

    /// Akaike's criterion.
    pub fn aic(&self) -> f64 {
        2.0 * (self.n_parameters() as f64 - self.log_likelihood)
    }

    /// Schwarz's criterion.
    pub fn bic(&self) -> f64 {
        self.n_parameters() as f64 * self.n_observations.ln() - 2.0 * self.log_likelihood
    }

    /// A residual for each row.
    pub fn residuals(&self, kind: Residuals) -> &[f64] {
        match kind {
            Residuals::Response => &self.rows.response,
            Residuals::Pearson => &self.rows.pearson,
            Residuals::Deviance => &self.rows.deviance,
        }
    }

    /// The diagonal of the hat matrix.
    pub fn leverages(&self) -> &[f64] {
        &self.rows.leverages
    }

    pub(super) fn per_row(
        &self,
        residuals: &[f64],
        figure: impl Fn(f64, f64) -> f64,
    ) -> Vec<Option<f64>> {
        let standardised =
            |(r, &h): (&f64, &f64)| figure(r / (self.dispersion * (1.0 - h)).sqrt(), h);
        residuals
            .iter()
            .zip(&self.rows.leverages)
            .map(standardised)
            .map(|v| v.is_finite().then_some(v))
            .collect()
    }

    /// Each deviance residual over its standard error, as R's `rstandard`.
    pub fn standardized_residuals(&self) -> Vec<Option<f64>> {
        self.per_row(&self.rows.deviance, |residual, _| residual)
    }

    /// Cook's distance of each row.
    pub fn cooks_distances(&self) -> Vec<Option<f64>> {
        self.per_row(&self.rows.pearson, |residual, h| {
            residual * residual * h / ((1.0 - h) * self.rank() as f64)
        })
    }

    /// For each column, 1/(1 − R²) of its regression on the others; `None` if it is dependent.
    pub fn variance_inflation(&self) -> &[Option<f64>] {
        &self.inflations
    }
}
