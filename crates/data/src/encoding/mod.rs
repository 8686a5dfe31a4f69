//! From a table's columns to features, in a way that can be repeated on new rows.

#[cfg(feature = "serde")]
mod config;
mod encoder;
mod rule;
#[cfg(feature = "serde")]
mod saved;
mod settings;
#[cfg(feature = "stream")]
pub(crate) mod stream;
mod tf_idf;

use std::fmt;

pub use encoder::Encoder;
use rule::{Options, Read, Rule};
use statlearn_core::{DesignTerm, Error, ErrorKind, Names, OwnedFeatures, Result, check};
pub use tf_idf::TfIdf;

use crate::brief::{self, quoted};
use crate::design::{Layout, Matching, Products, Reading};
use crate::{Table, TableReader, limits};

/// A fitted [`Encoder`]. Save it beside its model, to encode new tables in the same way.
#[derive(Clone, PartialEq)]
pub struct Encoding {
    rules: Vec<(String, Rule)>,
    options: Options,
    reading: Reading,
    names: Names,
}

impl Encoding {
    fn new(rules: Vec<(String, Rule)>, options: Options, mut reading: Reading) -> Result<Self> {
        let mut columns = Vec::new();
        let mut terms = Vec::new();
        let mut n_indicators = 0;
        for (index, (name, rule)) in rules.iter().enumerate() {
            match rule {
                Rule::Indicators { categories, coding, .. } => {
                    n_indicators += coding.line_length();
                    if categories.matching == Matching::Text {
                        reading.keep_text(name);
                    }
                }
                Rule::Words(_) => reading.keep_text(name),
                Rule::Number(_) | Rule::IsMissing => {}
            }
            if n_indicators > limits::INDICATOR_COLUMNS {
                let message = format!(
                    "with column {}, the indicator columns pass the limit of {}; exclude it",
                    quoted(name),
                    limits::INDICATOR_COLUMNS
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            let first = columns.len();
            columns.extend(rule.feature_names(name));
            terms.push(DesignTerm {
                name: rule.term_name(name),
                columns: first..columns.len(),
                variables: vec![index],
            });
        }
        check::at_least("the number of features", columns.len(), 1)?;
        Ok(Self { rules, options, reading, names: Names::with_terms(columns, terms)? })
    }

    /// The table's columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        let read = self.rules.iter().filter(|(_, rule)| *rule != Rule::IsMissing);
        read.map(|(name, _)| name.clone()).collect()
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.names.columns().unwrap_or_default().len()
    }

    /// The name of each feature: a column's own, `column=category`, `column is missing` or
    /// `column[word]`.
    pub fn feature_names(&self) -> Vec<String> {
        self.names.columns().unwrap_or_default().to_vec()
    }

    /// Those names with their terms, as the features carry them.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The features of a table that has the same columns, in any order and among any others.
    pub fn transform(&self, table: &Table) -> Result<OwnedFeatures> {
        self.transform_as(
            table,
            if self.options.is_sparse { Layout::Sparse } else { Layout::Dense },
        )
    }

    #[doc(hidden)]
    pub fn transform_as(&self, table: &Table, layout: Layout) -> Result<OwnedFeatures> {
        let mut columns: Vec<Read<'_>> = Vec::with_capacity(self.rules.len());
        for (name, rule) in &self.rules {
            columns.push(rule.read(table, table.column(name)?, self.options)?);
        }
        let mut products = Products::new(table.n_rows(), columns.len());
        columns.iter().for_each(|column| products.push([column.variable()]));
        Ok(products.write(layout)?.with_names(self.names.clone()))
    }

    /// A reader that reads new rows as the training rows were read.
    ///
    /// It has the training reader's missing values, encoding and settings for columns, and keeps
    /// text such as `01` or `3+` as text. Where a new file leaves its decimal mark or its order of
    /// day and month in doubt, it takes the training file's. It keeps empty rows, so that
    /// predictions line up with the records.
    pub fn reader<'a>(&self) -> TableReader<'a> {
        self.reading.reader(self.columns())
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = brief::list(self.rules.iter().map(|(name, _)| quoted(name)), brief::FEW);
        f.debug_struct("Encoding")
            .field("columns", &format_args!("[{columns}]"))
            .field("n_features", &self.n_features())
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
