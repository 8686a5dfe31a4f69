//! How one column becomes features.

use std::borrow::Cow;

use statlearn_core::{Compressed, Result, check};

use super::tf_idf::Vocabulary;
use crate::design::{Categories, Quantity, Variable, indicators, with_unseen};
use crate::{Column, Table};

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Options {
    pub keeps_first: bool,
    pub allows_unseen: bool,
    pub is_sparse: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Rule {
    Number(Quantity),
    Indicators {
        categories: Categories,
        /// Each level's share in an unseen category. If it is empty, that has no indicator.
        unseen: Vec<f64>,
        coding: Compressed,
    },
    IsMissing,
    Words(Vocabulary),
}

/// A column of a table, as its rule has read it.
pub(super) enum Read<'a> {
    Numbers(Cow<'a, [f64]>),
    Coded(Vec<u32>, Cow<'a, Compressed>),
}

impl Read<'_> {
    pub fn variable(&self) -> Variable<'_> {
        match self {
            Self::Numbers(values) => Variable::Numbers { values, width: 1 },
            Self::Coded(codes, coding) => Variable::Coded { codes, coding },
        }
    }
}

impl Rule {
    pub fn indicators(categories: Categories, unseen: Vec<f64>, options: Options) -> Result<Self> {
        let n_levels = categories.levels().len();
        if !unseen.is_empty() {
            check::length("the shares of the levels", unseen.len(), n_levels)?;
        }
        check::each("the shares of the levels", &unseen, "from 0 to 1", |x| {
            (0.0..=1.0).contains(&x)
        })?;
        let coding =
            with_unseen(indicators(n_levels, usize::from(!options.keeps_first))?, &unseen)?;
        Ok(Self::Indicators { categories, unseen, coding })
    }

    /// The names of the features that it makes of this column.
    pub fn feature_names(&self, column: &str) -> Vec<String> {
        match self {
            Self::Number(_) => vec![column.to_owned()],
            Self::Indicators { categories, coding, .. } => {
                let levels = categories.levels();
                let coded = &levels[levels.len() - coding.line_length()..];
                coded.iter().map(|level| format!("{column}={level}")).collect()
            }
            Self::IsMissing => vec![self.term_name(column)],
            Self::Words(words) => {
                words.terms.iter().map(|term| format!("{column}[{term}]")).collect()
            }
        }
    }

    pub fn term_name(&self, column: &str) -> String {
        match self {
            Self::IsMissing => format!("{column} is missing"),
            Self::Number(_) | Self::Indicators { .. } | Self::Words(_) => column.to_owned(),
        }
    }

    pub fn read<'a>(
        &'a self,
        table: &Table,
        column: &'a Column,
        options: Options,
    ) -> Result<Read<'a>> {
        Ok(match self {
            Self::Number(quantity) => Read::Numbers(quantity.read(table, column)?),
            Self::Indicators { categories, coding, .. } => Read::Coded(
                categories.read(table, column, options.allows_unseen)?,
                Cow::Borrowed(coding),
            ),
            Self::IsMissing => Read::Numbers(
                (0..table.n_rows()).map(|row| f64::from(column.is_missing(row))).collect(),
            ),
            Self::Words(vocabulary) => {
                let (codes, documents) = vocabulary.read(column)?;
                Read::Coded(codes, Cow::Owned(documents))
            }
        })
    }
}
