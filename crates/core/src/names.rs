//! The names of features, and the terms that they belong to.

use std::borrow::Cow;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use crate::{Brief, Error, ErrorKind, Features, Result, check};

/// Adjacent columns that stand for one thing, such as the indicators of a factor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DesignTerm {
    /// Such as `district`, or `area:district`.
    pub name: String,
    /// Its columns. A factor of one level has none.
    pub columns: Range<usize>,
    /// The numbers of the variables whose product it is, in rising order.
    pub variables: Vec<usize>,
}

impl DesignTerm {
    /// Whether `other` is marginal to it, as `area` is to `area:district`.
    pub fn contains(&self, other: &Self) -> bool {
        self.variables.len() > other.variables.len()
            && other.variables.iter().all(|variable| self.variables.contains(variable))
    }
}

/// The name of each column, and the terms that the columns form. The default names nothing.
///
/// Features carry their names through transforms and into models. A model that knows its names
/// refuses features that have other names, or the same in another order. A clone costs nothing.
///
/// ```
/// use statlearn_core::{Features, Names};
///
/// let trained = Names::new(["age", "dose"]);
/// let swapped = Names::new(["dose", "age"]);
/// assert!(trained.check(Features::from(&[[0.5, 61.0]]).names(&swapped)).is_err());
/// assert_eq!((trained.label(1), Names::default().label(1)), ("dose".into(), "x1".into()));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Names(Option<Arc<Known>>);

#[derive(PartialEq, Eq)]
struct Known {
    /// A hash of `columns`, so that checking one record does not read a whole vocabulary.
    digest: u64,
    columns: Vec<String>,
    terms: Vec<DesignTerm>,
}

pub(crate) static UNNAMED: Names = Names(None);

fn one_term_each(columns: &[String]) -> Vec<DesignTerm> {
    let term = |(j, name): (usize, &String)| DesignTerm {
        name: name.clone(),
        columns: j..j + 1,
        variables: vec![j],
    };
    columns.iter().enumerate().map(term).collect()
}

impl Names {
    /// Names for columns that are each a term of their own.
    pub fn new(columns: impl IntoIterator<Item = impl ToString>) -> Self {
        let columns: Vec<String> = columns.into_iter().map(|name| name.to_string()).collect();
        let terms = one_term_each(&columns);
        Self::known(columns, terms)
    }

    /// Names for columns that form these terms, which must cover them in order.
    pub fn with_terms(columns: Vec<String>, terms: Vec<DesignTerm>) -> Result<Self> {
        let end = terms.iter().try_fold(0, |start, DesignTerm { columns, .. }| {
            (columns.start == start && columns.end >= start).then_some(columns.end)
        });
        if end != Some(columns.len()) {
            let message = "the terms must cover the columns in order, each column once";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self::known(columns, terms))
    }

    fn known(columns: Vec<String>, terms: Vec<DesignTerm>) -> Self {
        let mut hasher = DefaultHasher::new();
        columns.hash(&mut hasher);
        Self(Some(Arc::new(Known { digest: hasher.finish(), columns, terms })))
    }

    /// Names for `count` columns that are made from these, such as `PC1` and `PC2`. If these have
    /// no names, nor have those.
    #[must_use]
    pub fn numbered(&self, prefix: &str, count: usize) -> Self {
        match self.0 {
            Some(_) => Self::new((1..=count).map(|number| format!("{prefix}{number}"))),
            None => Self::default(),
        }
    }

    /// The name of each column, if they have names.
    pub fn columns(&self) -> Option<&[String]> {
        self.0.as_ref().map(|known| &known.columns[..])
    }

    /// The terms, in the order of their columns; none if the columns have no names.
    pub fn terms(&self) -> &[DesignTerm] {
        self.0.as_ref().map_or(&[], |known| &known.terms)
    }

    /// The number of the column that has this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns()?.iter().position(|column| column == name)
    }

    /// A column's name for a table or an axis. Without names, that is `x0`, `x1` and so on.
    pub fn label(&self, column: usize) -> Cow<'_, str> {
        self.get(column).map_or_else(|| format!("x{column}").into(), Cow::from)
    }

    /// A column as a message names it: `column 3`, or `column 3 ("age")`.
    pub fn mention(&self, column: usize) -> String {
        match self.get(column) {
            Some(name) => format!("column {column} ({name:?})"),
            None => format!("column {column}"),
        }
    }

    fn get(&self, column: usize) -> Option<&str> {
        self.columns()?.get(column).map(String::as_str)
    }

    /// Requires that there are no names, or one for each of `n_columns`.
    #[inline]
    pub fn check_length(&self, n_columns: usize) -> Result<()> {
        self.columns().map_or(Ok(()), |columns| check::length("names", columns.len(), n_columns))
    }

    /// Requires that new rows have these names in this order, unless either has no names.
    #[inline]
    pub fn check(&self, x: Features<'_>) -> Result<()> {
        match (&self.0, &x.column_names().0) {
            (Some(trained), Some(new)) if trained.digest != new.digest => {
                Err(other_columns(&trained.columns, &new.columns))
            }
            _ => Ok(()),
        }
    }
}

#[cold]
fn other_columns(trained: &[String], new: &[String]) -> Error {
    let place = trained.iter().zip(new).take_while(|(a, b)| a == b).count();
    let name =
        |columns: &[String]| columns.get(place).map_or("absent".into(), |name| format!("{name:?}"));
    let message = format!(
        "column {place} of x is {}, but in training it was {}; give the columns in the training \
         order, or use without_names() if they were only renamed",
        name(new),
        name(trained)
    );
    Error::new(ErrorKind::Shape, message)
}

impl fmt::Debug for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Brief(self.columns().unwrap_or_default()).fmt(f)
    }
}

#[cfg(feature = "serde")]
pub(crate) mod wire {
    use serde::{Deserialize, Serialize};

    use super::{DesignTerm, Names, Result, one_term_each};

    #[derive(Serialize, Deserialize)]
    struct NamesV1 {
        columns: Vec<String>,
        /// Each term's name, number of columns and variables; `None` if each column is a term.
        terms: Option<Vec<(String, usize, Vec<usize>)>>,
    }

    /// A model's wire type, with the names of its features.
    #[derive(Serialize, Deserialize)]
    pub struct Named<W> {
        names: Option<NamesV1>,
        /// All but the names.
        pub fitted: W,
    }

    impl<W> Named<W> {
        /// Joins them.
        pub fn new(names: &Names, fitted: W) -> Self {
            let term =
                |term: &DesignTerm| (term.name.clone(), term.columns.len(), term.variables.clone());
            let wire = |columns: &[String]| NamesV1 {
                columns: columns.to_vec(),
                terms: (names.terms() != one_term_each(columns))
                    .then(|| names.terms().iter().map(term).collect()),
            };
            Self { names: names.columns().map(wire), fitted }
        }

        /// The migration from a version that had no names.
        pub fn unnamed(fitted: W) -> Result<Self> {
            Ok(Self { names: None, fitted })
        }

        /// Parts them. The caller checks the names with [`Names::check_length`].
        pub fn split(self) -> Result<(Names, W)> {
            let Some(NamesV1 { columns, terms }) = self.names else {
                return Ok((Names::default(), self.fitted));
            };
            let Some(terms) = terms else { return Ok((Names::new(columns), self.fitted)) };
            let mut end = 0_usize;
            let term = |(name, width, variables)| {
                let start = end;
                end = start.saturating_add(width);
                DesignTerm { name, columns: start..end, variables }
            };
            Ok((Names::with_terms(columns, terms.into_iter().map(term).collect())?, self.fitted))
        }
    }
}
