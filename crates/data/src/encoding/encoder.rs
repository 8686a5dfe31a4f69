//! Learns an encoding from the training rows.

use statlearn_core::{OwnedFeatures, Result, check};

use super::settings::{ColumnSettings, Role};
use super::{Encoding, Options, TfIdf};
use crate::design::{Layout, Missing, Reading, Survey};
use crate::{Column, Table};

/// Learns how to turn a table into features: numbers as they are, dates and times in days, and text,
/// booleans and columns with set levels as indicator columns.
///
/// Categories are in the order of [`Column::levels`], and the first has no column, as in R's
/// `model.matrix`; that keeps a model with an intercept at full rank. With `statlearn-formula` it can
/// start a pipeline, and is then fitted inside each fold.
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
    target: Option<String>,
    excluded: Vec<String>,
    categorical: Vec<String>,
    texts: Vec<(String, TfIdf)>,
    missing: Missing,
    indicates_missing: bool,
    least_rows: usize,
    keeps_first: bool,
    allows_unseen: bool,
    is_sparse: Option<bool>,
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

    /// Names the target, which is no feature. A pipeline learns to predict it; otherwise
    /// [`Table::numbers`] or [`Table::labels`] gives its values.
    #[must_use]
    pub fn target(self, name: impl Into<String>) -> Self {
        let name = name.into();
        Self { target: Some(name.clone()), ..self.exclude(name) }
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

    /// With `true`, a column that has gaps in training gets one more feature, which is 1 where its
    /// value is missing. The gaps are filled as [`missing`](Self::missing) says, or else with the mean.
    #[must_use]
    pub fn indicate_missing(self, indicate: bool) -> Self {
        Self { indicates_missing: indicate, ..self }
    }

    /// Pools the categories that have fewer training rows than this into one, `(other)`. New
    /// categories join it or, if there is none, are [allowed](Self::allow_unseen).
    #[must_use]
    pub fn pool_rare(self, least_rows: usize) -> Self {
        Self { least_rows, ..self }
    }

    /// Makes a column free text, with a feature for each word.
    #[must_use]
    pub fn text(mut self, name: impl Into<String>, tf_idf: TfIdf) -> Self {
        self.texts.push((name.into(), tf_idf));
        self
    }

    /// With `false`, the first category has a column too, which suits penalties and distances.
    #[must_use]
    pub fn drop_first(mut self, drop_first: bool) -> Self {
        self.keeps_first = !drop_first;
        self
    }

    /// With `true`, a category that training did not see is no error. Its indicators are their
    /// training means, since zeros would make it the first category. Where that has a column too,
    /// they are zeros.
    #[must_use]
    pub fn allow_unseen(mut self, allow: bool) -> Self {
        self.allows_unseen = allow;
        self
    }

    /// With `true`, the features are sparse, which suits thousands of categories. Unless this is set, they are
    /// sparse if there is free text, and a pipeline picks whichever is faster.
    #[must_use]
    pub fn sparse(mut self, sparse: bool) -> Self {
        self.is_sparse = Some(sparse);
        self
    }

    /// Learns each column's categories, the values that fill its gaps, and how its file was read.
    pub fn fit(&self, table: &Table) -> Result<Encoding> {
        self.fit_by(table, &mut Survey::default())
    }

    /// Learns from the rows that the survey covers, which have this table's columns.
    pub(super) fn fit_by(&self, table: &Table, survey: &mut Survey) -> Result<Encoding> {
        let options = Options {
            keeps_first: self.keeps_first,
            allows_unseen: self.allows_unseen || self.least_rows > 1,
            is_sparse: self.is_sparse.unwrap_or(!self.texts.is_empty()),
        };
        let mut reading = Reading::of(table);
        let mut rules = Vec::new();
        for column in self.chosen(table)? {
            let learnt = self.settings_of(column).learn(column, options, &mut reading, survey)?;
            rules.extend(learnt.into_iter().map(|rule| (column.name.clone(), rule)));
        }
        Encoding::new(rules, options, reading)
    }

    /// The columns that become features.
    pub(super) fn chosen<'t>(&self, table: &'t Table) -> Result<Vec<&'t Column>> {
        if let Missing::Value(value) = self.missing {
            check::number("the value for missing entries", value)?;
        }
        let texts = self.texts.iter().map(|(name, _)| name);
        for name in self.excluded.iter().chain(&self.categorical).chain(texts) {
            table.column(name)?;
        }
        let mut columns: Vec<&Column> = match &self.columns {
            Some(names) => names.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
            None => table.columns().iter().collect(),
        };
        columns.retain(|column| !self.excluded.contains(&column.name));
        Ok(columns)
    }

    pub(super) fn settings_of(&self, column: &Column) -> ColumnSettings {
        let is_declared = self.categorical.contains(&column.name);
        let role = match self.texts.iter().rfind(|(name, _)| *name == column.name) {
            Some(&(_, tf_idf)) => Role::Text(tf_idf),
            None if self.is_numbers_only || !(is_declared || column.is_categorical()) => {
                Role::Number
            }
            None => Role::Categories { is_declared, least_rows: self.least_rows },
        };
        let missing = match self.missing {
            Missing::Refuse if self.indicates_missing => Missing::Mean,
            missing => missing,
        };
        ColumnSettings { role, missing, indicates_missing: self.indicates_missing }
    }

    #[doc(hidden)]
    pub fn target_name(&self) -> Option<&str> {
        self.target.as_deref()
    }

    #[doc(hidden)]
    pub fn layout(&self) -> Layout {
        match self.is_sparse {
            Some(true) => Layout::Sparse,
            Some(false) => Layout::Dense,
            None => Layout::Faster,
        }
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
