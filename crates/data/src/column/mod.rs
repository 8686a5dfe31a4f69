//! A named column, which knows what it holds.

mod as_numbers;
mod build;
mod factor;
mod kind;
mod levels;
mod numbers;
mod strings;
pub(crate) mod times;
mod values;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

#[cfg(feature = "arrow")]
pub(crate) use build::boolean_word;
pub(crate) use factor::Factor;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
pub use kind::Kind;
pub(crate) use levels::{KeyedLabels, Levels, SortKey, commonest};
pub(crate) use numbers::{FIRST_INEXACT_INTEGER, Numbers};
use statlearn_core::{Error, ErrorKind};
pub(crate) use times::Times;
pub(crate) use values::Values;

use crate::brief::{self, quoted};

/// A named column of one [`Kind`], in which values may be missing. Clones share their values.
///
/// The calls that take a row give `None` if its value is missing or of another kind.
///
/// ```
/// use statlearn_data::{Kind, TableReader};
///
/// let table = TableReader::new().parse("zip,rent\n02134,$950\n00501,$700\n")?;
/// let (zip, rent) = (table.column("zip")?, table.column("rent")?);
/// assert_eq!((zip.number(0), zip.label(0).as_deref()), (Some(2134.0), Some("02134")));
/// assert_eq!((rent.kind(), rent.unit()), (Kind::Number, Some("$")));
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Clone)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) values: Arc<Values>,
    pub(crate) unit: Option<String>,
    /// The order of its labels, if the user or the file has set it. It may name absent ones.
    pub(crate) level_order: Option<Arc<[String]>>,
    /// Whether it was read from text, where `3.1` and `3.10` can be two codes.
    pub(crate) has_spellings: bool,
}

impl Column {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        self.values.kind()
    }

    /// What stood beside its numbers, such as `$`, `%` or `kg`. `12%` is the number 12.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }

    /// Whether it is a factor: text, booleans, or anything whose levels have been set.
    pub fn is_categorical(&self) -> bool {
        self.level_order.is_some() || matches!(*self.values, Values::Text(_) | Values::Booleans(_))
    }

    /// Whether it holds numbers or large integers. A column that was read without any value does.
    pub fn is_numeric(&self) -> bool {
        matches!(*self.values, Values::Numbers(_))
    }

    /// The number in a row. A large integer is rounded.
    pub fn number(&self, row: usize) -> Option<f64> {
        let Values::Numbers(numbers) = &*self.values else { return None };
        numbers.get(row)
    }

    /// The number in a row, exactly, if it is whole.
    pub fn integer(&self, row: usize) -> Option<i128> {
        let Values::Numbers(numbers) = &*self.values else { return None };
        numbers.integer(row)
    }

    /// The text in a row, or a boolean as it was written.
    pub fn text(&self, row: usize) -> Option<&str> {
        let (Values::Text(factor) | Values::Booleans(factor)) = &*self.values else { return None };
        factor.get(row)
    }

    /// The boolean in a row.
    pub fn boolean(&self, row: usize) -> Option<bool> {
        let Values::Booleans(words) = &*self.values else { return None };
        words.get(row).map(|word| word.eq_ignore_ascii_case("true"))
    }

    /// The date in a row. That of a timestamp is in UTC.
    pub fn date(&self, row: usize) -> Option<Date> {
        self.date_time(row).map(DateTime::date)
    }

    /// The time of day in a row. That of a date is midnight, and that of a timestamp is in UTC.
    pub fn time(&self, row: usize) -> Option<Time> {
        let Values::Times(times) = &*self.values else { return None };
        times::to_civil(times.get(row)?).map(DateTime::time)
    }

    /// The [`date`](Self::date) and the [`time`](Self::time) in a row.
    pub fn date_time(&self, row: usize) -> Option<DateTime> {
        match &*self.values {
            Values::Times(times) if times.kind != Kind::Time => times::to_civil(times.get(row)?),
            _ => None,
        }
    }

    /// The instant in a row.
    pub fn timestamp(&self, row: usize) -> Option<Timestamp> {
        match &*self.values {
            Values::Times(times) if times.kind == Kind::Timestamp => {
                times::to_timestamp(times.get(row)?)
            }
            _ => None,
        }
    }

    /// Any value as text: a number as it was written, and a date in ISO 8601.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        self.values.label(row)
    }

    /// Whether a row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        self.values.is_missing(row)
    }

    /// The number of missing values.
    pub fn n_missing(&self) -> usize {
        (0..self.len()).filter(|&row| self.is_missing(row)).count()
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn with_values(&self, values: Values) -> Self {
        Self { values: Arc::new(values), ..self.clone() }
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::InvalidData, format!("column {} {cause}", quoted(&self.name)))
    }

    pub(crate) fn degenerate(&self, cause: &str) -> Error {
        Error::new(ErrorKind::Degenerate, format!("column {} {cause}", quoted(&self.name)))
    }

    pub(crate) fn without_values(&self) -> Error {
        self.degenerate("has no values; exclude it")
    }

    pub(crate) fn wrong_kind(&self, needed: &str) -> Error {
        let plural = if self.kind() == Kind::Text { "" } else { "s" };
        self.error(format_args!("holds {}{plural}, where {needed} are needed", self.kind()))
    }
}

/// Columns are equal if their names, units, kinds and values are, however those were written.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let agree_at = |row: usize| match (&*self.values, &*other.values) {
            (Values::Numbers(a), Values::Numbers(b)) => a.exact(row) == b.exact(row),
            (Values::Text(a), Values::Text(b)) => a.get(row) == b.get(row),
            (Values::Booleans(_), Values::Booleans(_)) => self.boolean(row) == other.boolean(row),
            (Values::Times(a), Values::Times(b)) => a.kind == b.kind && a.get(row) == b.get(row),
            _ => false,
        };
        self.name == other.name
            && self.unit == other.unit
            && self.len() == other.len()
            && (0..self.len()).all(agree_at)
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cell = |row| self.label(row).map_or("NA".into(), |label| brief::shortened(&label));
        let cells = brief::list((0..self.len()).map(cell), brief::FEW);
        write!(f, "Column({}, {}, [{cells}])", quoted(&self.name), self.kind())
    }
}
