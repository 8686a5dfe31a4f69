//! Figures that are derived from the coefficients, each with its test and its interval.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::distributions::t_two_sided;

use super::estimates::{Estimates, Interval};
use super::printed::{Cell, PrintedTable};

/// One line of [`Quantities`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Quantity {
    /// What it is.
    pub name: String,
    /// The estimate, between its bounds.
    pub interval: Interval,
    /// After a transformation, that of the delta method.
    pub standard_error: f64,
    /// t or z, before any transformation.
    pub statistic: Option<f64>,
    /// The two-sided p-value.
    pub p_value: Option<f64>,
}

impl Quantity {
    pub(super) fn new(
        name: String,
        estimate: f64,
        standard_error: f64,
        critical: f64,
        df: f64,
    ) -> Self {
        let statistic = (standard_error > 0.0).then(|| estimate / standard_error);
        let p_value = statistic.map(|statistic| t_two_sided(statistic, df));
        let interval = Interval::around(estimate, critical * standard_error);
        Self { name, interval, standard_error, statistic, p_value }
    }
}

/// Ratios, means, contrasts or marginal effects. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Quantities {
    pub(super) title: String,
    /// The heading of the estimates.
    pub(super) measure: &'static str,
    pub(super) level: f64,
    pub(super) df: f64,
    pub(super) rows: Vec<Quantity>,
}

impl Quantities {
    /// The lines.
    pub fn rows(&self) -> &[Quantity] {
        &self.rows
    }

    /// The exponential of each, which turns differences of logs or of log-odds into ratios.
    #[must_use]
    pub fn exp(mut self) -> Self {
        for row in &mut self.rows {
            row.interval = row.interval.exp();
            row.standard_error *= row.interval.estimate;
        }
        Self { measure: "ratio", ..self }
    }

    /// The table, for export.
    pub fn table(&self) -> PrintedTable {
        let has_tests = self.rows.iter().any(|row| row.statistic.is_some());
        let [lower, upper] =
            ["lower", "upper"].map(|side| format!("{side} {}%", (100.0 * self.level) as f32));
        let mut header = vec!["term", self.measure, "std. error", &lower, &upper];
        if has_tests {
            header.extend([if self.df.is_finite() { "t" } else { "z" }, "p-value"]);
        }
        let mut table = PrintedTable::new(header);
        for row in &self.rows {
            let Interval { lower, estimate, upper } = row.interval;
            let mut cells = [estimate, row.standard_error, lower, upper].map(Cell::Figure).to_vec();
            if has_tests {
                cells.extend([
                    Cell::of(Cell::Figure, row.statistic),
                    Cell::of(Cell::Probability, row.p_value),
                ]);
            }
            table.push(&row.name, cells);
        }
        table
    }
}

impl fmt::Display for Quantities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.title, self.table())
    }
}

impl Estimates {
    /// A table from each figure's name, estimate and standard error.
    pub(super) fn quantities(
        &self,
        title: &str,
        figures: impl IntoIterator<Item = (String, f64, f64)>,
        level: f64,
    ) -> Result<Quantities> {
        let critical = self.critical_value(level)?;
        let df = self.test_df();
        let row = |(name, estimate, error)| Quantity::new(name, estimate, error, critical, df);
        let title = format!("{title}{}", self.covariance.description);
        Ok(Quantities {
            title,
            measure: "estimate",
            level,
            df,
            rows: figures.into_iter().map(row).collect(),
        })
    }

    /// The estimate of a [`combination`](Self::combination) of the terms, with Wald's test and interval.
    pub fn contrast(&self, combination: &[f64], level: f64) -> Result<Quantity> {
        let (roots, values) = self.combined(&[combination])?;
        let error = self.errors_of(&roots)[0];
        Ok(Quantity::new(
            "contrast".to_owned(),
            values[0],
            error,
            self.critical_value(level)?,
            self.test_df(),
        ))
    }

    /// The exponential of each slope, with Wald's interval: odds ratios under the logit link, and rate
    /// ratios under the log link.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Family, Glm};
    ///
    /// let (x, y) = ([[0.0], [0.0], [1.0], [1.0]], [1.0, 5.0, 7.0, 11.0]);
    /// let fit = Glm::new(Family::poisson()).fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// assert!((fit.ratios(0.95)?.rows()[0].interval.estimate - 3.0).abs() < 1e-10);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn ratios(&self, level: f64) -> Result<Quantities> {
        let Some(measure) = self.kind.ratio() else {
            let message =
                "the slopes are logarithms of ratios only under the log and the logit links";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let slopes = self.terms().into_iter().filter(|term| term.column.is_some());
        let figures = slopes.map(|term| (term.name, term.estimate, term.standard_error));
        Ok(Quantities {
            measure,
            ..self.quantities("Exponentials of the slopes", figures, level)?.exp()
        })
    }
}
