//! Analyses of variance and of deviance: a test for each term, or for each of some nested models.

use std::fmt;

use statlearn_compute::slices::dot;
use statlearn_core::{DesignTerm, Names, Result};

use super::covariance::Meat;
use super::estimates::{Estimates, Kind};
use super::printed::{Cell, PrintedTable};
use super::refits::{Held, Refits, Submodel};
use super::wald::Test;
use crate::objective::family::Family;

/// One line of an [`Anova`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnovaRow {
    /// The term, or the model.
    pub name: String,
    /// The number of coefficients that it adds.
    pub df: usize,
    /// The fall in deviance that they bring, which for least squares is a sum of squares. A Wald test
    /// has none.
    pub deviance: Option<f64>,
    /// `None` if it adds no coefficient.
    pub test: Option<Test>,
}

/// A table of tests. It prints as R's do.
#[derive(Debug, Clone, PartialEq)]
pub struct Anova {
    pub(super) title: String,
    pub(super) rows: Vec<AnovaRow>,
    pub(super) is_least_squares: bool,
    /// The degrees of freedom and the deviance that the whole model leaves.
    pub(super) residual: Option<(f64, f64)>,
}

impl Anova {
    /// The lines, in the order of the terms or the models.
    pub fn rows(&self) -> &[AnovaRow] {
        &self.rows
    }

    /// The same table with χ² in place of F, as if the dispersion were known. That is the default of
    /// `car::Anova` for a GLM.
    #[must_use]
    pub fn chi_squared(mut self) -> Self {
        for test in self.rows.iter_mut().filter_map(|row| row.test.as_mut()) {
            if test.residual_df.is_some() {
                *test = Test::chi_squared(test.statistic * test.df, test.df);
            }
        }
        self
    }

    /// The table, for export.
    pub fn table(&self) -> PrintedTable {
        let is_fisher =
            self.rows.iter().filter_map(|row| row.test).any(|test| test.residual_df.is_some());
        let statistic = if is_fisher { "F" } else { "χ²" };
        let deviance = if self.is_least_squares { "sum of squares" } else { "deviance" };
        let has_deviance = self.residual.is_some();
        let header = ["term", "df"].into_iter().chain(has_deviance.then_some(deviance));
        let mut table = PrintedTable::new(header.chain([statistic, "p-value"]));
        let mut push = |name: &str, df: f64, deviance: Option<f64>, test: Option<Test>| {
            let mut cells = vec![Cell::Count(df)];
            cells.extend(has_deviance.then(|| Cell::of(Cell::Figure, deviance)));
            cells.push(Cell::of(Cell::Figure, test.map(|test| test.statistic)));
            cells.push(Cell::of(Cell::Probability, test.map(|test| test.p_value)));
            table.push(name, cells);
        };
        self.rows.iter().for_each(|row| push(&row.name, row.df as f64, row.deviance, row.test));
        self.residual
            .iter()
            .for_each(|&(df, deviance)| push("residuals", df, Some(deviance), None));
        table
    }
}

impl fmt::Display for Anova {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.title, self.table())
    }
}

/// The terms of some names. Without names, each column is one.
pub(crate) fn design_terms(names: &Names, n_columns: usize) -> Vec<DesignTerm> {
    match names.columns() {
        Some(_) => names.terms().to_vec(),
        None => Names::new((0..n_columns).map(|j| names.label(j))).terms().to_vec(),
    }
}

impl Estimates {
    pub(super) fn is_least_squares(&self) -> bool {
        self.kind == Kind::Glm(Family::gaussian())
    }

    /// The data, if tests compare deviances. For least squares of full rank, Wald's test is the same.
    fn refits_for_tests(&self) -> Option<&dyn Refits> {
        let is_same = self.is_least_squares() && self.dependent.is_empty();
        self.refits.as_deref().filter(|_| !self.covariance.is_robust() && !is_same)
    }

    /// Type II tests: each term after all the others, but for those that contain it. It matches R's
    /// `car::Anova`, with F tests wherever a dispersion is estimated.
    ///
    /// The tests compare deviances. Under robust errors, or without a likelihood, they are Wald's.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Ols};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    /// let anova = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.anova()?;
    /// assert!((anova.rows()[0].deviance.unwrap() - 3.2).abs() < 1e-12);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn anova(&self) -> Result<Anova> {
        let terms = design_terms(&self.names, self.n_columns);
        let whole =
            self.refits_for_tests().map(|refits| refits.refit(Held::default())).transpose()?;
        let row = |term: &DesignTerm| {
            let containing = terms.iter().filter(|other| other.contains(term));
            let left_out = Vec::from_iter(containing.flat_map(|other| other.columns.clone()));
            let dropped = Vec::from_iter(left_out.iter().copied().chain(term.columns.clone()));
            let Some((refits, whole)) = self.refits_for_tests().zip(whole) else {
                let n_given = self.places_of(left_out).len();
                let (roots, values) = self.at_places(&self.places_of(dropped));
                return Ok(self.wald_row(term, &self.standardized(roots, values)?[n_given..]));
            };
            let without = |dropped| refits.refit(Held { dropped, fixed: None });
            let larger = if left_out.is_empty() { whole } else { without(&left_out)? };
            Ok(self.deviance_row(term, without(&dropped)?, larger))
        };
        Ok(self.anova_of("Type II", terms.iter().map(row).collect::<Result<_>>()?))
    }

    /// Type I tests: each term after those before it. It matches R's `anova` of one model, and tests
    /// as [`anova`](Self::anova) does.
    pub fn sequential_anova(&self) -> Result<Anova> {
        let terms = design_terms(&self.names, self.n_columns);
        let mut rows = Vec::new();
        if let Some(refits) = self.refits_for_tests() {
            let up_to = |end: usize| {
                refits.refit(Held { dropped: &Vec::from_iter(end..self.n_columns), fixed: None })
            };
            let mut smaller = up_to(0)?;
            for term in &terms {
                let larger = up_to(term.columns.end)?;
                rows.push(self.deviance_row(term, smaller, larger));
                smaller = larger;
            }
        } else {
            let (roots, values) = self.at_places(&self.places_of((0..self.n_columns).rev()));
            let mut z = self.standardized(roots, values)?;
            for term in &terms {
                let own = z.split_off(z.len() - self.places_of(term.columns.clone()).len());
                rows.push(self.wald_row(term, &own));
            }
        }
        Ok(self.anova_of("Sequential", rows))
    }

    /// Whether the tests amount to comparing deviances.
    fn compares_deviances(&self) -> bool {
        self.refits.is_some() && !self.covariance.is_robust()
    }

    fn wald_row(&self, term: &DesignTerm, z: &[f64]) -> AnovaRow {
        let chi_squared = dot(z, z);
        let deviance = match self.covariance.meat {
            Meat::Dispersion(dispersion) if self.compares_deviances() => {
                Some(dispersion * chi_squared)
            }
            _ => None,
        };
        let test = (!z.is_empty()).then(|| self.test(chi_squared, z.len()));
        AnovaRow { name: term.name.clone(), df: z.len(), deviance, test }
    }

    fn deviance_row(&self, term: &DesignTerm, smaller: Submodel, larger: Submodel) -> AnovaRow {
        let df = larger.rank.saturating_sub(smaller.rank);
        let fall = if df > 0 { (smaller.deviance - larger.deviance).max(0.0) } else { 0.0 };
        let test = (df > 0 && self.dispersion > 0.0).then(|| self.test(fall / self.dispersion, df));
        AnovaRow { name: term.name.clone(), df, deviance: Some(fall), test }
    }

    pub(super) fn anova_of(&self, kind: &str, rows: Vec<AnovaRow>) -> Anova {
        let tests = match self.kind {
            _ if !self.compares_deviances() => "Wald tests",
            Kind::Firth => "penalised likelihood-ratio tests",
            _ if self.is_least_squares() => "analysis of variance",
            _ => "analysis of deviance",
        };
        let deviance = self.deviances.filter(|_| self.compares_deviances());
        Anova {
            title: format!("{kind} {tests}{}", self.covariance.description),
            rows,
            is_least_squares: self.is_least_squares(),
            residual: deviance.map(|[deviance, _]| (self.residual_df(), deviance)),
        }
    }
}
