//! Writes a table as CSV.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::Path;

use statlearn_core::Result;

use super::quotes::is_like_formula;
use crate::Table;
use crate::column::{Column, Values};
use crate::source::{cannot_write, create};

impl Table {
    /// Writes the table as comma-separated UTF-8 with a header, and any row names as R writes them.
    ///
    /// Numbers have every digit, and their unit. Codes keep their spelling, dates are in ISO 8601,
    /// and a missing value is `NA`. Names and text are quoted. Text that a spreadsheet would run as
    /// a formula gets an apostrophe before it, which [`Table::read`] takes off again.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_csv_to(create(path.as_ref())?)
    }

    /// [`write_csv`](Self::write_csv) to any sink.
    pub fn write_csv_to(&self, sink: impl Write) -> Result<()> {
        let mut sink = BufWriter::new(sink);
        let mut line = String::new();
        let mut end_line = |line: &mut String| {
            line.pop();
            line.push('\n');
            let outcome = sink.write_all(line.as_bytes());
            line.clear();
            outcome.map_err(cannot_write)
        };
        let row_names = self.row_name_column();
        row_names
            .map(|_| "")
            .into_iter()
            .chain(self.names())
            .for_each(|name| push_text(&mut line, name));
        end_line(&mut line)?;
        for row in 0..self.n_rows() {
            if let Some(names) = row_names {
                push_text(&mut line, &names.label(row).unwrap_or_default());
            }
            self.columns().iter().for_each(|column| push_cell(&mut line, column, row));
            end_line(&mut line)?;
        }
        sink.flush().map_err(cannot_write)
    }
}

/// Adds a field and the comma after it, as the other two do.
fn push_cell(line: &mut String, column: &Column, row: usize) {
    let plain = match (&*column.values, column.number(row)) {
        (Values::Text(text), _) if let Some(text) = text.get(row) => return push_text(line, text),
        (Values::Numbers(numbers), Some(number)) => {
            let spelling = numbers.spelling(row).filter(|text| text.parse() == Ok(number));
            let digits = spelling.map_or_else(|| shortest(number).into(), Cow::from);
            match column.unit() {
                Some(unit) => return push_amount(line, &digits, unit),
                None => digits,
            }
        }
        _ => column.label(row).unwrap_or("NA".into()),
    };
    line.push_str(&plain);
    line.push(',');
}

/// Every digit that reading it back needs, with an exponent only where it is very large or small.
pub(crate) fn shortest(number: f64) -> String {
    let text = format!("{number:?}");
    text.strip_suffix(".0").map(str::to_owned).unwrap_or(text)
}

fn push_amount(line: &mut String, digits: &str, unit: &str) {
    let amount = if unit == "%" { format!("{digits}%") } else { format!("{digits} {unit}") };
    if unit.contains(|c: char| c.is_ascii_punctuation() && !"$%/".contains(c)) {
        push_text(line, &amount);
    } else {
        push_quoted(line, &amount);
    }
}

fn push_text(line: &mut String, text: &str) {
    if is_like_formula(text) {
        push_quoted(line, &format!("'{text}"))
    } else {
        push_quoted(line, text)
    }
}

pub(crate) fn push_quoted(line: &mut String, text: &str) {
    line.push('"');
    line.push_str(&text.replace('"', "\"\""));
    line.push_str("\",");
}
