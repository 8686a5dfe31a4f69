//! A named column, which knows what it holds.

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
pub(crate) use levels::{Levels, number_key};
pub(crate) use numbers::{FIRST_INEXACT_INTEGER, Numbers};
use statlearn_core::{Error, ErrorKind, Result};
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

    /// The number of distinct values, apart from missing ones.
    pub fn n_distinct(&self) -> usize {
        let mut keys: Vec<_> = self.sort_keys().into_iter().flatten().collect();
        keys.sort_unstable();
        keys.dedup();
        keys.len()
    }

    /// The distinct labels, the reference level first. Unless [`Table::with_levels`] has set their
    /// order, numbers and dates go by value, and text goes without regard to case, as in R.
    ///
    /// [`Table::with_levels`]: crate::Table::with_levels
    pub fn levels(&self) -> Vec<String> {
        Levels::of(self).names
    }

    /// The values as numbers, with NaN where one is missing. A boolean is 0 or 1. Dates and times
    /// count in days, since 1970 began or since midnight.
    ///
    /// # Errors
    ///
    /// If it holds text, or different integers that would round to one number.
    pub fn to_numbers(&self) -> Result<Cow<'_, [f64]>> {
        let each = |number: &dyn Fn(usize) -> Option<f64>| {
            Ok((0..self.len()).map(|row| number(row).unwrap_or(f64::NAN)).collect())
        };
        match &*self.values {
            Values::Booleans(_) => each(&|row| self.boolean(row).map(f64::from)),
            Values::Times(times) => each(&|row| times.days(row)),
            Values::Numbers(_) | Values::Text(_) => self.as_numbers().map(Cow::from),
        }
    }

    pub(crate) fn as_numbers(&self) -> Result<&[f64]> {
        let Values::Numbers(numbers) = &*self.values else {
            return Err(self.wrong_kind("numbers"));
        };
        if numbers.are_large_integers() {
            let mut keys: Vec<_> = self.sort_keys().into_iter().flatten().collect();
            keys.sort_unstable();
            let merge = |pair: &&[SortKey]| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1;
            if let Some([(_, first), (_, second)]) = keys.windows(2).find(merge) {
                return Err(self.error(format_args!(
                    "has {first} and {second}, which are one number in f64; use it as labels or \
                     categories, leave it out, or round it by making it a numeric_column"
                )));
            }
        }
        Ok(&numbers.values)
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// For each row that has a value, a key that sorts as the value does.
    pub(crate) fn sort_keys(&self) -> Vec<Option<SortKey>> {
        let rows = 0..self.len();
        match &*self.values {
            Values::Numbers(numbers) if self.level_order.is_none() => {
                let key =
                    |(value, integer): (f64, Option<_>)| (number_key(value), integer.unwrap_or(0));
                rows.map(|row| numbers.exact(row).map(key)).collect()
            }
            Values::Times(times) if self.level_order.is_none() => {
                rows.map(|row| Some((0, times.get(row)?))).collect()
            }
            _ => {
                let key = |place: u32| (place != Factor::MISSING).then_some((place.into(), 0));
                Levels::of(self).places.into_iter().map(key).collect()
            }
        }
    }

    pub(crate) fn with_values(&self, values: Values) -> Self {
        Self { values: Arc::new(values), ..self.clone() }
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::InvalidData, format!("column {} {cause}", quoted(&self.name)))
    }

    pub(crate) fn wrong_kind(&self, needed: &str) -> Error {
        let plural = if self.kind() == Kind::Text { "" } else { "s" };
        self.error(format_args!("holds {}{plural}, where {needed} are needed", self.kind()))
    }
}

/// An `f64` or a level, and then what is too fine for either.
pub(crate) type SortKey = (i64, i128);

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
