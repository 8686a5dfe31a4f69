//! From a table's columns to features, in a way that can be repeated on new rows.

mod encoder;
mod rule;
#[cfg(feature = "serde")]
mod saved;
mod transform;

use std::collections::HashSet;
use std::fmt;

pub use encoder::{Encoder, Missing};
use rule::{Categories, Matching, Rule};
use statlearn_core::{Error, ErrorKind, Result, check};

use crate::brief::{self, quoted};
use crate::reader::{Conventions, Role};
use crate::{TableReader, limits};

#[derive(Debug, Clone, Copy, PartialEq, Default)]
struct Options {
    keeps_first: bool,
    allows_unseen: bool,
    is_sparse: bool,
}

/// A fitted [`Encoder`]. Save it beside its model, to encode new tables in the same way.
#[derive(Clone, PartialEq)]
pub struct Encoding {
    rules: Vec<(String, Rule)>,
    options: Options,
    conventions: Conventions,
    n_features: usize,
}

impl Encoding {
    fn new(rules: Vec<(String, Rule)>, options: Options, conventions: Conventions) -> Result<Self> {
        let mut n_numbers = 0;
        let mut n_indicators = 0;
        for (name, rule) in &rules {
            match rule {
                Rule::Number(quantity) => {
                    check::finite(name, quantity.fill.as_slice())?;
                    n_numbers += 1;
                }
                Rule::Indicators(categories) => {
                    check_categories(name, categories)?;
                    n_indicators += categories.levels.len() - usize::from(!options.keeps_first);
                }
            }
            if n_indicators > limits::INDICATOR_COLUMNS {
                let message = format!(
                    "with column {}, the indicator columns pass the limit of {}; exclude it",
                    quoted(name),
                    limits::INDICATOR_COLUMNS
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
        }
        check::at_least("the number of features", n_numbers + n_indicators, 1)?;
        Ok(Self { rules, options, conventions, n_features: n_numbers + n_indicators })
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The name of each feature: a column's own, or `column=category`.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |(name, rule): &(String, Rule)| match rule {
            Rule::Number(_) => vec![name.clone()],
            Rule::Indicators(Categories { levels, .. }) => {
                levels[self.n_dropped()..].iter().map(|level| format!("{name}={level}")).collect()
            }
        };
        self.rules.iter().flat_map(names).collect()
    }

    /// A reader that reads new rows as the training rows were read.
    ///
    /// It has the training reader's missing values, encoding and settings for columns, and keeps
    /// text such as `01` or `3+` as text. Where a new file leaves its decimal mark or its order of
    /// day and month in doubt, it takes the training file's. It keeps empty rows, so that
    /// predictions line up with the records.
    pub fn reader<'a>(&self) -> TableReader<'a> {
        let mut conventions = self.conventions.clone();
        for (name, rule) in &self.rules {
            if matches!(rule, Rule::Indicators(Categories { matching: Matching::Text, .. })) {
                conventions.roles.entry(name.clone()).or_insert(Role::Text);
            }
        }
        let expected_columns = self.rules.iter().map(|(name, _)| name.clone()).collect();
        TableReader { conventions, expected_columns, keeps_empty_rows: true, ..TableReader::new() }
    }

    fn n_dropped(&self) -> usize {
        usize::from(!self.options.keeps_first)
    }
}

fn check_categories(name: &str, categories: &Categories) -> Result<()> {
    let Categories { levels, fill, unseen, .. } = categories;
    let is_sound = levels.iter().collect::<HashSet<_>>().len() == levels.len()
        && fill.unwrap_or(0) < levels.len()
        && (unseen.is_empty() || unseen.len() == levels.len())
        && unseen.iter().all(|mean| (0.0..=1.0).contains(mean));
    let message = || format!("the categories of {} are inconsistent", quoted(name));
    if is_sound { Ok(()) } else { Err(Error::new(ErrorKind::InvalidData, message())) }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = brief::list(self.rules.iter().map(|(name, _)| quoted(name)), brief::FEW);
        f.debug_struct("Encoding")
            .field("columns", &format_args!("[{columns}]"))
            .field("n_features", &self.n_features)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
