//! A formula, with the settings of its design.

use std::fmt;

use statlearn_core::{OwnedFeatures, Result};
use statlearn_data::design::{Layout, Survey};
use statlearn_data::{Column, Missing, Table};

use crate::evaluate::Policy;
use crate::response::Response;
use crate::syntax::{backquoted, parse};
use crate::{Contrasts, Design};

/// A model formula, with R's meaning, coding and order of columns.
///
/// | write | for |
/// |---|---|
/// | `y ~ a + b`; `~ a + b` | a response and two terms; no response |
/// | `a:b`; `a * b`; `(a + b + c)^2` | an interaction; `a + b + a:b`; all terms of up to two variables |
/// | `a / b`; `b %in% a` | `a + a:b`; `a:b` |
/// | `.`; `- a` | every column that is not in the response; without that term |
/// | `0 +` or `- 1`; `y ~ 1` | no intercept; the intercept alone |
/// | `` `net income` `` | a column of any name |
/// | `y ~ x \| firm + year` | factors that are absorbed |
/// | `cbind(successes, failures) ~ x`; `offset(log(time))` | binomial counts; a term with coefficient 1 |
/// | `factor(x)`, `factor(x, levels = c(…))`, `relevel(f, ref = "a")` | categories, and their order |
/// | `C(f, sum)`, `helmert`, `poly` or `treatment`; `ordered(f)` | [`Contrasts`]; polynomial ones |
/// | `cut(x, 4)`, `cut(x, c(0, 18, Inf), labels, include.lowest, right)` | intervals |
/// | `poly(x, degree, raw)` | orthonormal polynomials, or powers |
/// | `bs(x, df, knots, degree, intercept, Boundary.knots)`, `ns(x, df, knots, intercept, Boundary.knots)` | B-splines; natural cubic splines |
/// | `I(…)` with `+ - * / ^ %% %/% == != < <= > >= & \| ! %in%` | arithmetic, comparisons and logic |
/// | `log`, `log2`, `log10`, `log1p`, `exp`, `sqrt`, `abs`, `sin`, `cos`, `floor`, `ceiling`, `pmin`, `pmax`, `ifelse`, `is.na`, `as.numeric` | a function of each row |
/// | `scale(x, center, scale)`, `mean`, `sd`, `median`, `min`, `max` | figures of the training rows |
/// | `year`, `quarter`, `month`, `day`, `weekday` (Monday is 1), `yday`, `hour`, `minute` | parts of a date |
///
/// Text and booleans are factors, and a date is a number of days. Whatever depends on the data is
/// learnt from the training rows, and new rows get the same. A formula is data: it can call only
/// these functions, and its size has [`limits`](crate::limits).
///
/// ```
/// use statlearn_formula::{Contrasts, Formula, TableReader};
///
/// let table = TableReader::new().parse("dose,arm\n1,a\n2,b\n4,c\n")?;
/// let design = Formula::new("~ log2(dose) + arm").contrasts("arm", Contrasts::Sum).fit(&table)?;
/// assert_eq!(design.feature_names(), ["log2(dose)", "arm[S.a]", "arm[S.b]"]);
/// assert_eq!(design.transform(&table)?.get(2, 1), Some(-1.0));
/// # Ok::<(), statlearn_formula::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Formula {
    pub(crate) text: String,
    pub(crate) contrasts: Vec<(String, Contrasts)>,
    pub(crate) policy: Policy,
}

impl Formula {
    /// Takes a formula's text, which is checked when it is fitted.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), contrasts: Vec::new(), policy: Policy::default() }
    }

    /// Takes a formula's text, and checks its syntax now.
    ///
    /// # Errors
    ///
    /// One of kind `Parse` points at its place.
    pub fn parse(text: &str) -> Result<Self> {
        parse(text).map(|_| Self::new(text))
    }

    /// Sets the contrasts of a factor, which is named as in the formula: `"arm"` or `"factor(year)"`.
    #[must_use]
    pub fn contrasts(mut self, factor: impl Into<String>, contrasts: Contrasts) -> Self {
        self.contrasts.push((factor.into(), contrasts));
        self
    }

    /// Sets what becomes of a missing value in a column of the right side. The default is an error.
    #[must_use]
    pub fn missing(mut self, missing: Missing) -> Self {
        self.policy.missing = missing;
        self
    }

    /// With `true`, a level that training did not see is no error, and counts as the training average
    /// of its factor.
    #[must_use]
    pub fn allow_unseen(mut self, allow: bool) -> Self {
        self.policy.allows_unseen = allow;
        self
    }

    /// Learns the right side's levels, knots and scalings.
    ///
    /// # Errors
    ///
    /// If the text cannot be parsed, a column is absent or has gaps, or a value is not finite.
    pub fn fit(&self, table: &Table) -> Result<Design> {
        Design::learn(self, table, &Default::default(), None, Survey::default())
            .map(|(design, _)| design)
    }

    /// [`fit`](Self::fit), and the table's dense design matrix, in one pass.
    pub fn fit_transform(&self, table: &Table) -> Result<(Design, OwnedFeatures)> {
        let (design, x) = Design::learn(
            self,
            table,
            &Default::default(),
            Some(Layout::Dense),
            Survey::default(),
        )?;
        Ok((design, x.expect("a layout was given")))
    }

    /// A column's name as a formula must write it: between back-quotes, unless it is a plain word.
    pub fn quoted(name: &str) -> String {
        backquoted(name).into_owned()
    }

    /// The table's columns that the left side reads.
    pub fn response_columns(&self, table: &Table) -> Result<Vec<String>> {
        let response = parse(&self.text)?.response;
        let mut names = Vec::new();
        response.iter().for_each(|response| response.collect_names(&mut names));
        Ok(names.into_iter().filter(|name| table.column(name).is_ok()).map(String::from).collect())
    }

    /// The left side's values in a table, if it has one: numbers, or a factor's labels.
    pub fn response(&self, table: &Table) -> Result<Option<Column>> {
        Response::parse(&self.text, false, Vec::new())?
            .map(|response| response.as_column(table))
            .transpose()
    }

    /// The rows that have a value in every column that the formula uses, as R's `na.omit` keeps them.
    pub fn complete_rows(&self, table: &Table) -> Result<Table> {
        table.drop_missing_in(&crate::design::columns_used(self, table)?)
    }
}

impl From<&str> for Formula {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&String> for Formula {
    fn from(text: &String) -> Self {
        Self::new(text)
    }
}

impl From<String> for Formula {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&Formula> for Formula {
    fn from(formula: &Formula) -> Self {
        formula.clone()
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A config file gives a formula as its text.
#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Formula {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
