//! Prints a table of counts.

use std::fmt;
use std::iter::once;
use std::ops::Range;

/// A larger table shows only so many of its rows and columns.
const MAX_SHOWN: usize = 40;
/// Whole numbers below this are exact, and are printed in full.
const MAX_WHOLE: f64 = 1e15;
/// Other numbers in this range get three decimals, and the rest an exponent.
const PLAIN_NUMBERS: Range<f64> = 0.1..1e6;

/// Writes the table with aligned columns. `name` serves both the rows and the columns.
pub(crate) fn write_counts(
    f: &mut fmt::Formatter<'_>,
    corner: &str,
    shape: (usize, usize),
    name: impl Fn(usize) -> String,
    count: impl Fn(usize, usize) -> f64,
) -> fmt::Result {
    write_named_counts(f, corner, shape, [&name, &name], count)
}

/// The same, with one function for the names of the rows, and another for those of the columns.
pub(crate) fn write_named_counts(
    f: &mut fmt::Formatter<'_>,
    corner: &str,
    shape: (usize, usize),
    [row_name, column_name]: [&dyn Fn(usize) -> String; 2],
    count: impl Fn(usize, usize) -> f64,
) -> fmt::Result {
    let (n_rows, n_columns) = shape;
    let columns = 0..n_columns.min(MAX_SHOWN);
    let mut lines =
        vec![Vec::from_iter(once(corner.to_owned()).chain(columns.clone().map(column_name)))];
    for row in 0..n_rows.min(MAX_SHOWN) {
        let counts = columns.clone().map(|column| format_count(count(row, column), f.precision()));
        lines.push(once(row_name(row)).chain(counts).collect());
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<usize> = (0..=columns.len()).filter_map(width).collect();

    for (index, line) in lines.iter().enumerate() {
        if index > 0 {
            writeln!(f)?;
        }
        write!(f, "{:<width$}", line[0], width = widths[0])?;
        for (text, width) in line.iter().zip(&widths).skip(1) {
            write!(f, "  {text:>width$}")?;
        }
    }
    if n_rows.max(n_columns) > MAX_SHOWN {
        write!(f, "\n(the corner of a {n_rows} × {n_columns} table)")?;
    }
    Ok(())
}

fn format_count(count: f64, precision: Option<usize>) -> String {
    match precision {
        Some(digits) => format!("{count:.digits$}"),
        None if count.fract() == 0.0 && count < MAX_WHOLE => format!("{count}"),
        None if PLAIN_NUMBERS.contains(&count) => format!("{count:.3}"),
        None => format!("{count:.2e}"),
    }
}
