//! Named columns of equal length.

mod columns;
mod describe;
mod preview;
mod record;
mod row;
mod rows;

use std::sync::Arc;

use hashbrown::HashMap;
pub use record::Value;
pub use row::Row;
pub use rows::Group;
use statlearn_core::{Error, ErrorKind, Result, check};

use crate::brief::{self, quoted};
use crate::column::Values;
use crate::reader::Conventions;
use crate::{Column, limits};

/// Named columns of equal length. Two tables are equal if their columns are.
///
/// A table never changes. The calls that edit one give a new table, which shares the columns that
/// stay as they were.
///
/// ```
/// use statlearn_data::{Column, Table};
///
/// let table = Table::new(vec![
///     Column::numeric("age", [31.0, f64::NAN, 58.0]),
///     Column::textual("smokes", ["no", "no", "yes"]),
/// ])?;
/// assert!(table.numbers("age").is_err());
/// assert_eq!(table.drop_missing().numbers("age")?, [31.0, 58.0]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    columns: Vec<Column>,
    /// Where each name is in `columns`, since there may be very many.
    places: Arc<HashMap<String, usize>>,
    row_names: Option<Column>,
    origin: Origin,
    /// Whether it is a summary, which is of no use as a preview.
    prints_in_full: bool,
}

/// Where the rows came from.
#[derive(Clone)]
pub(crate) struct Origin {
    /// Each row's line in its text file, or else its number, from 0.
    pub positions: Arc<Vec<usize>>,
    pub has_lines: bool,
    pub conventions: Arc<Conventions>,
}

impl Origin {
    pub fn numbered(rows: std::ops::Range<usize>) -> Self {
        Self { positions: Arc::new(rows.collect()), has_lines: false, conventions: Arc::default() }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns
    }
}

pub(crate) fn no_such_column<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    const MOST_NAMES: usize = 40;
    let known = Vec::from_iter(known);
    let guess = nearest(name, &known).map(|near| format!(" (did you mean {}?)", quoted(near)));
    let known = brief::list(known.into_iter().map(quoted), MOST_NAMES);
    let message = format!(
        "there is no column {}{}; the columns are {known}",
        quoted(name),
        guess.unwrap_or_default()
    );
    Error::new(ErrorKind::InvalidSetting, message)
}

/// The known name that is fewest edits away, if it is near enough to be what was meant.
#[doc(hidden)]
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    /// The distance takes quadratic time, and nobody types a longer name.
    const LONGEST: usize = 100;
    /// One letter in so many may be wrong.
    const LETTERS_PER_EDIT: usize = 3;
    let name = name.to_lowercase();
    let edits = |other: &str| strsim::osa_distance(&name, &other.to_lowercase());
    let candidates = known.iter().filter(|other| other.len().max(name.len()) <= LONGEST);
    let (edits, other) =
        candidates.map(|&other| (edits(other), other)).min_by_key(|pair| pair.0)?;
    (edits * LETTERS_PER_EDIT <= name.chars().count()).then_some(other)
}

fn check_finite(column: &Column) -> Result<()> {
    let Values::Numbers(numbers) = &*column.values else { return Ok(()) };
    let must_be = "finite, or NaN if it is missing";
    check::each(&column.name, &numbers.values, must_be, |number| !number.is_infinite())
}

impl Table {
    /// A table of columns that have distinct names, equal lengths and no infinite number.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        columns.iter().try_for_each(check_finite)?;
        let n_rows = columns.first().map_or(0, Column::len);
        Self::assemble(columns, None, Origin::numbered(0..n_rows))
    }

    pub(crate) fn assemble(
        columns: Vec<Column>,
        row_names: Option<Column>,
        origin: Origin,
    ) -> Result<Self> {
        limits::check_columns(columns.len())?;
        limits::check_rows(origin.positions.len())?;
        let mut places = HashMap::with_capacity(columns.len());
        for (place, column) in columns.iter().enumerate() {
            check::length(&column.name, column.len(), origin.positions.len())?;
            if places.insert(column.name.clone(), place).is_some() {
                let message = format!("two columns are called {}", quoted(&column.name));
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
        }
        Ok(Self { columns, places: Arc::new(places), row_names, origin, prints_in_full: false })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.origin.positions.len()
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns' names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(Column::name).collect()
    }

    /// The column of that name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.place(name)?])
    }

    #[cfg(feature = "stream")]
    pub(crate) fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// Puts a column of the same length in the place of its namesake.
    #[cfg(feature = "stream")]
    pub(crate) fn replace(&mut self, column: Column) -> Result<()> {
        let place = self.place(&column.name)?;
        self.columns[place] = column;
        Ok(())
    }

    fn place(&self, name: &str) -> Result<usize> {
        let place = self.places.get(name).copied();
        place.ok_or_else(|| no_such_column(name, self.columns.iter().map(Column::name)))
    }

    /// The rows' names, if they have any, as R and pandas write them. They may repeat.
    pub fn row_names(&self) -> Option<Vec<String>> {
        let names = self.row_names.as_ref()?;
        Some((0..self.n_rows()).map(|row| names.label(row).unwrap_or_default().into()).collect())
    }

    pub(crate) fn row_name_column(&self) -> Option<&Column> {
        self.row_names.as_ref()
    }

    /// Each row's line in the text file or the sheet that it was read from, counted from 1. Rows
    /// keep their lines when others are dropped.
    pub fn lines(&self) -> Option<&[usize]> {
        self.origin.has_lines.then_some(&self.origin.positions)
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        &self.origin.conventions
    }

    /// A numeric column without missing values, such as the target of a regression.
    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        let column = self.column(name)?;
        self.require_complete(column)?;
        column.as_numbers()
    }

    /// Any column without missing values as text, such as the target of a classification. A code
    /// keeps its spelling: `02134` and `3.10` stay as they are.
    pub fn labels(&self, name: &str) -> Result<Vec<String>> {
        let column = self.column(name)?;
        self.require_complete(column)?;
        Ok((0..self.n_rows()).filter_map(|row| column.label(row).map(String::from)).collect())
    }

    /// An error that names the line and the column.
    pub(crate) fn error_at(&self, row: usize, column: &Column, cause: &str) -> Error {
        let message = format!("{}, column {}: {cause}", self.mention(row), quoted(&column.name));
        Error::new(ErrorKind::InvalidData, message)
    }

    /// A row as a message names it: by its line in its file or else by its first number, and by its name.
    pub fn mention(&self, row: usize) -> String {
        let unit = if self.origin.has_lines { "line" } else { "row" };
        let position = self.origin.positions.get(row).unwrap_or(&row);
        let row_name = self.row_names.as_ref().and_then(|names| names.label(row));
        let row_name = row_name.map_or(String::new(), |name| format!(" ({})", quoted(&name)));
        format!("{unit} {position}{row_name}")
    }

    pub(crate) fn require_complete(&self, column: &Column) -> Result<()> {
        let Some(row) = (0..self.n_rows()).find(|&row| column.is_missing(row)) else {
            return Ok(());
        };
        let cause = format!(
            "the value is missing ({} of {} rows read); drop such rows with drop_missing, or fill \
             them by setting missing",
            column.n_missing(),
            self.n_rows()
        );
        Err(self.error_at(row, column, &cause))
    }
}
