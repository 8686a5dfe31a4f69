//! How a table prints.

use std::fmt;

use super::Table;
use crate::brief::{self, quoted, shortened};
use crate::column::{Column, Values};

const MOST_ROWS: usize = 10;
const MOST_COLUMNS: usize = 12;
const SIGNIFICANT_DIGITS: usize = 6;

/// A preview of the first rows and columns. The form `{:#}` prints them all.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() || self.prints_in_full {
            self.print(f, usize::MAX, usize::MAX)
        } else {
            self.print(f, MOST_ROWS, MOST_COLUMNS)
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(f, MOST_ROWS, MOST_COLUMNS)
    }
}

impl Table {
    fn print(&self, f: &mut fmt::Formatter, most_rows: usize, most_columns: usize) -> fmt::Result {
        let n_rows = self.n_rows().min(most_rows);
        let (shown, hidden) = self.columns.split_at(self.columns.len().min(most_columns));
        let mut printed: Vec<Printed> =
            shown.iter().map(|column| Printed::new(column, headings(column), n_rows)).collect();
        if let Some(names) = &self.row_names {
            printed.insert(0, Printed::new(names, Default::default(), n_rows));
        }
        write!(f, "{} rows × {} columns", self.n_rows(), self.columns.len())?;
        for line in 0..N_HEADINGS + n_rows {
            let cells: Vec<String> = printed.iter().map(|column| column.padded(line)).collect();
            write!(f, "\n{}", cells.join("  ").trim_end())?;
        }
        if n_rows < self.n_rows() {
            write!(f, "\n… {} more rows", self.n_rows() - n_rows)?;
        }
        if !hidden.is_empty() {
            let names = brief::list(hidden.iter().map(|column| quoted(&column.name)), brief::FEW);
            write!(f, "\n… more columns: {names}")?;
        }
        Ok(())
    }
}

/// A column's name and its kind stand above its values.
const N_HEADINGS: usize = 2;

struct Printed {
    lines: Vec<String>,
    width: usize,
    is_numeric: bool,
}

impl Printed {
    fn new(column: &Column, headings: [String; N_HEADINGS], n_rows: usize) -> Self {
        let mut lines = Vec::from(headings);
        lines.extend((0..n_rows).map(|row| cell(column, row)));
        let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        Self { lines, width, is_numeric: column.is_numeric() }
    }

    fn padded(&self, line: usize) -> String {
        let text = &self.lines[line];
        let width = self.width;
        if self.is_numeric { format!("{text:>width$}") } else { format!("{text:<width$}") }
    }
}

fn headings(column: &Column) -> [String; N_HEADINGS] {
    let kind = column.unit.as_deref().map_or_else(|| column.kind().to_string(), shortened);
    [shortened(&column.name), format!("<{kind}>")]
}

fn cell(column: &Column, row: usize) -> String {
    match (&*column.values, column.number(row)) {
        (Values::Numbers(numbers), Some(number)) if numbers.spelling(row).is_none() => {
            rounded(number)
        }
        _ => column.label(row).map_or("NA".to_owned(), |label| shortened(&label)),
    }
}

/// A number to a few significant digits, or to its units if it has more digits than that.
fn rounded(number: f64) -> String {
    const WITHOUT_EXPONENT: std::ops::Range<f64> = 1e-5..1e15;
    let digits = format!("{number:.*e}", SIGNIFICANT_DIGITS - 1);
    let short: f64 = digits.parse().unwrap_or(number);
    if number != 0.0 && !WITHOUT_EXPONENT.contains(&number.abs()) {
        format!("{short:e}")
    } else if number.abs() >= 10_f64.powi(SIGNIFICANT_DIGITS as i32) {
        format!("{number:.0}")
    } else {
        short.to_string()
    }
}
