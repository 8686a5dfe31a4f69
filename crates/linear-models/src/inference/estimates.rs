//! Coefficients with their covariance.

use std::fmt;
use std::sync::Arc;

use statlearn_compute::product;
use statlearn_compute::slices::dot;
use statlearn_core::faer::Mat;
use statlearn_core::{Names, Result, check};
use statlearn_linalg_utils::distributions::{t_critical, t_two_sided};

use super::covariance::Covariance;
use super::printed::{Cell, PrintedTable, figure};
use super::refits::Refits;
use crate::objective::family::{Distribution, Family, Link};

pub(super) const INTERCEPT: &str = "(intercept)";

/// One line of the table of coefficients.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The column's name, or `(intercept)`; in a multinomial model, after its class. A threshold is
    /// named by the classes that it parts.
    pub name: String,
    /// The column; `None` for an intercept or a threshold.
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

/// An estimate between two bounds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower bound.
    pub lower: f64,
    /// The estimate.
    pub estimate: f64,
    /// The upper bound.
    pub upper: f64,
}

impl Interval {
    pub(super) fn around(estimate: f64, half_width: f64) -> Self {
        Self { lower: estimate - half_width, estimate, upper: estimate + half_width }
    }

    /// The same interval for the exponential: for a log odds ratio, that of the odds ratio.
    #[must_use]
    pub fn exp(self) -> Self {
        Self { lower: self.lower.exp(), estimate: self.estimate.exp(), upper: self.upper.exp() }
    }

    /// The same interval for the mean.
    pub(super) fn through(self, family: Family) -> Self {
        let link = family.link();
        let [a, estimate, b] = [self.lower, self.estimate, self.upper].map(|eta| link.mean(eta));
        // Where an inverse link's η can be 0, the mean has no bound.
        let has_pole = matches!(link, Link::Inverse | Link::InverseSquare)
            && self.lower <= 0.0
            && self.upper >= 0.0;
        if has_pole {
            let lower = if family.admits(-1.0) { f64::NEG_INFINITY } else { b };
            return Self { lower, estimate, upper: f64::INFINITY };
        }
        Self { lower: a.min(b), estimate, upper: a.max(b) }
    }
}

/// What a coefficient belongs to.
#[derive(Debug, Clone)]
pub(super) struct Parameter {
    /// What comes before its column's name; without a column, its whole name.
    pub prefix: String,
    pub column: Option<usize>,
    pub estimate: f64,
}

/// The kind of model, as far as tests and tables must know it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Glm(Family),
    Firth,
    Multinomial,
    Ordinal(Link),
    /// Quantile or Huber regression.
    Resistant,
}

impl Kind {
    /// What the exponential of a slope is.
    pub(super) fn ratio(self) -> Option<&'static str> {
        match self {
            Self::Glm(family) => match (family.link(), family.distribution()) {
                (Link::Logit, _) => Some("odds ratio"),
                (Link::Log, Distribution::Binomial) => Some("risk ratio"),
                (Link::Log, Distribution::Poisson | Distribution::NegativeBinomial { .. }) => {
                    Some("rate ratio")
                }
                (Link::Log, _) => Some("ratio"),
                _ => None,
            },
            Self::Firth | Self::Multinomial | Self::Ordinal(Link::Logit) => Some("odds ratio"),
            Self::Ordinal(_) | Self::Resistant => None,
        }
    }
}

/// A model's coefficients with their covariance, and the tests and intervals that follow. It prints as
/// a table. An [`Inference`](crate::Inference) has all these methods too.
///
/// Every test and interval uses this one covariance. As in R, dependent columns are left out: they
/// have no [`Term`], and the other estimates are those of the fit without them.
///
/// ```
/// use statlearn_linear_models::{Data, Huber};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]], [0.1, 0.9, 2.2, 30.0, 3.9, 5.1]);
/// let estimates = Huber::new().fit(&x, &y)?.inference(Data::new(&x, &y))?;
/// let slope = estimates.confidence_intervals(0.95)?[1];
/// assert!(slope.lower < 1.0 && 1.0 < slope.upper);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Clone)]
pub struct Estimates {
    pub(super) kind: Kind,
    /// The lines above the table.
    pub(super) heading: String,
    pub(super) names: Names,
    pub(super) n_columns: usize,
    pub(super) dependent: Vec<usize>,
    pub(super) parameters: Vec<Parameter>,
    /// A column for each parameter, such that rootsᵀ·roots is the inverse information. It is kept apart
    /// from the meat, because their product would cancel on ill-conditioned data.
    pub(super) roots: Mat<f64>,
    pub(super) covariance: Covariance,
    pub(super) n_observations: f64,
    /// The coefficients and the absorbed effects.
    pub(super) rank: usize,
    /// With a dispersion or a shape, one more.
    pub(super) n_parameters: usize,
    pub(super) dispersion: f64,
    /// The deviance, and that of the intercept alone.
    pub(super) deviances: Option<[f64; 2]>,
    /// False under sampling weights, whose pseudo-likelihood gives no AIC.
    pub(super) shows_likelihood: bool,
    pub(super) refits: Option<Arc<dyn Refits>>,
}

statlearn_core::brief_debug!(Estimates { heading, parameters, n_observations });

impl Estimates {
    /// Names the columns.
    pub fn names(self, names: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        let names = Names::new(names);
        names.check_length(self.n_columns)?;
        Ok(Self { names, ..self })
    }

    pub(super) fn name_of(&self, parameter: &Parameter) -> String {
        let label = parameter.column.map(|j| self.names.label(j)).unwrap_or_default();
        format!("{}{label}", parameter.prefix)
    }

    /// The standard error of each estimate that has one of these roots.
    pub(super) fn errors_of(&self, roots: &Mat<f64>) -> Vec<f64> {
        let spread = self.covariance.times(roots.as_ref());
        let error = |k: usize| dot(roots.col_as_slice(k), spread.col_as_slice(k)).max(0.0).sqrt();
        (0..roots.ncols()).map(error).collect()
    }

    /// The intercept, if there is one, and then each independent column.
    pub fn terms(&self) -> Vec<Term> {
        let term = |(parameter, standard_error): (&Parameter, f64)| {
            let Parameter { column, estimate, .. } = *parameter;
            let statistic = (standard_error > 0.0).then(|| estimate / standard_error);
            let p_value = statistic.map(|statistic| t_two_sided(statistic, self.test_df()));
            Term {
                name: self.name_of(parameter),
                column,
                estimate,
                standard_error,
                statistic,
                p_value,
            }
        };
        self.parameters.iter().zip(self.standard_errors()).map(term).collect()
    }

    /// The standard error of each of the [`terms`](Self::terms).
    pub fn standard_errors(&self) -> Vec<f64> {
        self.errors_of(&self.roots)
    }

    /// The covariance matrix of the [`terms`](Self::terms).
    pub fn covariance(&self) -> Mat<f64> {
        product(self.roots.transpose(), self.covariance.times(self.roots.as_ref()).as_ref())
    }

    /// The degrees of freedom of the t and F tests; infinite where they are z and χ².
    pub fn test_df(&self) -> f64 {
        self.covariance.df
    }

    pub(super) fn critical_value(&self, level: f64) -> Result<f64> {
        check::proper_fraction("level", level)?;
        Ok(t_critical(level, self.test_df()))
    }

    /// Wald's interval for each of the [`terms`](Self::terms), at a `level` such as 0.95.
    ///
    /// It uses t where the dispersion is estimated, as R's `confint` of an `lm` does, and z where
    /// it is 1, as `confint.default` does.
    pub fn confidence_intervals(&self, level: f64) -> Result<Vec<Interval>> {
        let critical = self.critical_value(level)?;
        let interval =
            |term: &Term| Interval::around(term.estimate, critical * term.standard_error);
        Ok(self.terms().iter().map(interval).collect())
    }

    /// n, as the meaning of the weights has it.
    pub fn n_observations(&self) -> f64 {
        self.n_observations
    }

    /// The number of terms, and of independent absorbed effects.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// n − rank.
    pub fn residual_df(&self) -> f64 {
        self.n_observations - self.rank as f64
    }

    /// The log-likelihood, at a dispersion of deviance/n as in R. An exact fit makes it infinite.
    /// Under sampling weights it is a pseudo-likelihood, which no test may use. It is NaN for a model
    /// without a density, such as a quasi-Poisson or a quantile regression.
    pub fn log_likelihood(&self) -> f64 {
        self.refits.as_ref().map_or(f64::NAN, |refits| refits.log_likelihood())
    }

    /// The rank, and 1 more for an estimated dispersion or shape.
    pub fn n_parameters(&self) -> usize {
        self.n_parameters
    }

    /// Akaike's criterion.
    pub fn aic(&self) -> f64 {
        2.0 * (self.n_parameters as f64 - self.log_likelihood())
    }

    /// Schwarz's criterion.
    pub fn bic(&self) -> f64 {
        self.n_parameters as f64 * self.n_observations.ln() - 2.0 * self.log_likelihood()
    }

    pub(super) fn statistic_name(&self) -> &'static str {
        if self.test_df().is_finite() { "t" } else { "z" }
    }

    /// The table of coefficients, for export.
    pub fn table(&self) -> PrintedTable {
        let mut table =
            PrintedTable::new(["term", "estimate", "std. error", self.statistic_name(), "p-value"]);
        for term in self.terms() {
            let test =
                [Cell::of(Cell::Figure, term.statistic), Cell::of(Cell::Probability, term.p_value)];
            table.push(
                &term.name,
                [term.estimate, term.standard_error].map(Cell::Figure).into_iter().chain(test),
            );
        }
        table
    }

    /// The heading, the coefficients, and the columns that have none.
    pub(super) fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.heading, self.table())?;
        let dependent = Vec::from_iter(self.dependent.iter().map(|&j| self.names.label(j)));
        if !dependent.is_empty() {
            write!(f, "\nLeft out as combinations of the others: {}", dependent.join(", "))?;
        }
        Ok(())
    }

    pub(super) fn write_likelihood(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.shows_likelihood || self.log_likelihood().is_nan() {
            return Ok(());
        }
        let [log_likelihood, aic, bic] =
            [self.log_likelihood(), self.aic(), self.bic()].map(figure);
        write!(f, "\nLog-likelihood {log_likelihood}, AIC {aic}, BIC {bic}")
    }
}

impl fmt::Display for Estimates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f)?;
        self.write_likelihood(f)
    }
}
