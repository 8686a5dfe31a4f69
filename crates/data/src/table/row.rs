//! One row of a table, for conditions and derived columns.

use std::fmt;

use jiff::civil::{Date, DateTime};
use statlearn_core::Result;

use super::Table;
use crate::Column;

/// A row of a table, as [`Table::filter`] and [`Table::derive`] see it.
///
/// It is an error to ask for a column that is absent, or of another kind.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl Table {
    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.n_rows()).map(|index| Row { table: self, index })
    }
}

impl<'a> Row<'a> {
    /// Its place in the table, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its number in a column. A missing one is NaN, for which `<`, `>` and `==` are false.
    pub fn number(&self, name: &str) -> Result<f64> {
        Ok(self.value(name, "numbers", Column::number)?.unwrap_or(f64::NAN))
    }

    /// Its text in a column.
    pub fn text(&self, name: &str) -> Result<Option<&'a str>> {
        self.value(name, "words", Column::text)
    }

    /// Its boolean in a column.
    pub fn boolean(&self, name: &str) -> Result<Option<bool>> {
        self.value(name, "booleans", Column::boolean)
    }

    /// Its date in a column.
    pub fn date(&self, name: &str) -> Result<Option<Date>> {
        self.value(name, "dates", Column::date)
    }

    /// Its date and time in a column.
    pub fn date_time(&self, name: &str) -> Result<Option<DateTime>> {
        self.value(name, "dates", Column::date_time)
    }

    /// Whether it has this [label](Column::label) in a column of any kind.
    pub fn is(&self, name: &str, label: &str) -> Result<bool> {
        Ok(self.table.column(name)?.label(self.index).is_some_and(|found| found == label))
    }

    /// Whether it misses its value in a column.
    pub fn is_missing(&self, name: &str) -> Result<bool> {
        Ok(self.table.column(name)?.is_missing(self.index))
    }

    fn value<T>(
        &self,
        name: &str,
        needed: &str,
        get: fn(&'a Column, usize) -> Option<T>,
    ) -> Result<Option<T>> {
        let column = self.table.column(name)?;
        match get(column, self.index) {
            None if !column.is_missing(self.index) => Err(column.wrong_kind(needed)),
            value => Ok(value),
        }
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row").field("index", &self.index).finish_non_exhaustive()
    }
}
