//! Learns an encoding from the training rows.

use statlearn_compute::selection;
use statlearn_core::{Error, ErrorKind, OwnedFeatures, Result, check};

use super::rule::{Categories, Matching, Quantity, Rule, Scale};
use super::{Encoding, Options};
use crate::Kind;
use crate::brief::quoted;
use crate::column::{Column, Levels};
use crate::delimited::could_be_code;
use crate::reader::{Conventions, Role};
use crate::table::{Table, mean};

/// In a shorter table, even true categories may differ in every row.
const LEAST_ROWS_OF_IDENTIFIERS: usize = 21;

/// What becomes of a missing feature. To drop its row instead, use [`Table::drop_missing`].
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Missing {
    /// It is an error that names the line and the column.
    #[default]
    Refuse,
    /// It becomes the training column's mean, or its commonest category.
    Mean,
    /// It becomes the training column's median, or its commonest category.
    Median,
    /// It becomes this number, or the training column's commonest category.
    Value(f64),
}

/// Learns how to turn a table into features: numbers as they are, dates and times in days, and text,
/// booleans and columns with set levels as indicator columns.
///
/// Categories are in the order of [`Column::levels`], and the first has no column, as in R's
/// `model.matrix`; that keeps a model with an intercept at full rank. Fit it on the training rows
/// only, if it fills missing values.
///
/// ```
/// use statlearn_data::{Encoder, TableReader};
///
/// let table = TableReader::new().parse("size,colour,price\n1,red,5\n2,blue,6\n3,red,9\n")?;
/// let encoding = Encoder::new().target("price").fit(&table)?;
/// assert_eq!(encoding.feature_names(), ["size", "colour=red"]);
///
/// let new = encoding.reader().parse("colour,size\nred,7\n")?;
/// assert_eq!(encoding.transform(&new)?.to_mat()?, statlearn_data::faer::mat![[7.0, 1.0]]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Encoder {
    columns: Option<Vec<String>>,
    excluded: Vec<String>,
    categorical: Vec<String>,
    missing: Missing,
    options: Options,
    is_numbers_only: bool,
}

impl Encoder {
    /// Takes every column, and refuses missing values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes only these columns, in this order.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Leaves the target out. [`Table::numbers`] or [`Table::labels`] gives its values.
    #[must_use]
    pub fn target(self, name: impl Into<String>) -> Self {
        self.exclude(name)
    }

    /// Leaves a column out.
    #[must_use]
    pub fn exclude(mut self, name: impl Into<String>) -> Self {
        self.excluded.push(name.into());
        self
    }

    /// Makes a column's labels categories, even if they are numbers or dates, or all distinct.
    #[must_use]
    pub fn categorical(mut self, name: impl Into<String>) -> Self {
        self.categorical.push(name.into());
        self
    }

    /// Sets what becomes of missing values, in the training table and in later ones.
    #[must_use]
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// With `false`, the first category has a column too, which suits penalties and distances.
    #[must_use]
    pub fn drop_first(mut self, drop_first: bool) -> Self {
        self.options.keeps_first = !drop_first;
        self
    }

    /// With `true`, a category that training did not see is no error. Its indicators are their
    /// training means, since zeros would make it the first category. Where that has a column too,
    /// they are zeros.
    #[must_use]
    pub fn allow_unseen(mut self, allow: bool) -> Self {
        self.options.allows_unseen = allow;
        self
    }

    /// With `true`, the features are sparse, which suits thousands of categories.
    #[must_use]
    pub fn sparse(mut self, sparse: bool) -> Self {
        self.options.is_sparse = sparse;
        self
    }

    /// Learns each column's categories, the values that fill its gaps, and how its file was read.
    pub fn fit(&self, table: &Table) -> Result<Encoding> {
        if let Missing::Value(value) = self.missing {
            check::number("the value for missing entries", value)?;
        }
        for name in self.excluded.iter().chain(&self.categorical) {
            table.column(name)?;
        }
        let mut columns: Vec<&Column> = match &self.columns {
            Some(names) => names.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
            None => table.columns().iter().collect(),
        };
        columns.retain(|column| !self.excluded.contains(&column.name));
        let rule = |column: &&Column| Ok((column.name.clone(), self.rule(column)?));
        let rules: Vec<(String, Rule)> = columns.iter().map(rule).collect::<Result<_>>()?;
        let conventions = conventions_for_new_rows(table, &rules)?;
        Encoding::new(rules, self.options, conventions)
    }

    fn rule(&self, column: &Column) -> Result<Rule> {
        let is_declared = self.categorical.contains(&column.name) || column.level_order.is_some();
        let has_categories = is_declared || matches!(column.kind(), Kind::Text | Kind::Boolean);
        if self.is_numbers_only || !has_categories {
            return self.quantity(column).map(Rule::Number);
        }
        let levels = Levels::of(column);
        let n_levels = levels.names.len();
        if n_levels >= LEAST_ROWS_OF_IDENTIFIERS && n_levels == column.len() && !is_declared {
            let cause = "has other text in every row, like an identifier; exclude it";
            return Err(degenerate(column, cause));
        }
        let commonest = levels.commonest().ok_or_else(|| without_values(column))?;
        let fill = (self.missing != Missing::Refuse).then_some(commonest);
        let has_means = self.options.allows_unseen && !self.options.keeps_first;
        Ok(Rule::Indicators(Categories {
            unseen: if has_means {
                indicator_means(&levels, commonest, fill.is_some())
            } else {
                Vec::new()
            },
            levels: levels.names,
            fill,
            matching: Matching::of(column),
        }))
    }

    fn quantity(&self, column: &Column) -> Result<Quantity> {
        let numbers = column.to_numbers()?;
        let present = || -> Vec<f64> { numbers.iter().copied().filter(|x| !x.is_nan()).collect() };
        let learnt = |value: Option<f64>| value.ok_or_else(|| without_values(column));
        let fill = match self.missing {
            Missing::Refuse => None,
            Missing::Value(value) => Some(value),
            Missing::Median => Some(learnt(selection::median(&present(), None))?),
            Missing::Mean => Some(learnt(mean(&present()))?),
        };
        Ok(Quantity { fill, scale: Scale::of(column), unit: column.unit.clone() })
    }
}

impl Table {
    /// Columns without missing values as features, by [`Column::to_numbers`]. For text, use an
    /// [`Encoder`].
    pub fn features(&self, names: &[impl AsRef<str>]) -> Result<OwnedFeatures> {
        let encoder = Encoder {
            is_numbers_only: true,
            ..Encoder::new().columns(names.iter().map(AsRef::as_ref))
        };
        encoder.fit(self)?.transform(self)
    }
}

fn degenerate(column: &Column, cause: &str) -> Error {
    Error::new(ErrorKind::Degenerate, format!("column {} {cause}", quoted(&column.name)))
}

fn without_values(column: &Column) -> Error {
    degenerate(column, "has no values; exclude it")
}

/// The share of the training rows that are encoded as each level.
fn indicator_means(levels: &Levels, commonest: usize, is_filled: bool) -> Vec<f64> {
    let mut counts = levels.counts();
    if is_filled {
        counts[commonest] += levels.places.len() - counts.iter().sum::<usize>();
    }
    let n_rows: usize = counts.iter().sum();
    counts.iter().map(|&count| count as f64 / n_rows as f64).collect()
}

fn conventions_for_new_rows(table: &Table, rules: &[(String, Rule)]) -> Result<Conventions> {
    let mut conventions = table.conventions().clone();
    // A column that training left out, such as an ID, may be wanted beside the predictions.
    for role in conventions.roles.values_mut().filter(|role| **role == Role::Skipped) {
        *role = Role::Text;
    }
    // Among two-letter codes that were never missing, a first NA is a new code.
    for (name, rule) in rules {
        if let Rule::Indicators(Categories { levels, matching: Matching::Text, .. }) = rule
            && could_be_code("NA", levels.iter().map(String::as_str))
            && table.column(name)?.n_missing() == 0
        {
            conventions.roles.insert(name.clone(), Role::Codes);
        }
    }
    Ok(conventions)
}
