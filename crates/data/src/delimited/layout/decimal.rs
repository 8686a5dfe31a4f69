//! What is the decimal mark?
//!
//! A mark is consistent with the numbers that it can read. Any number that the commoner mark cannot
//! read, or that is still in doubt, is reported with its column.

use super::row::Row;
use super::sample::Sample;
use crate::delimited::values::{Amount, Decimal, Mark};
use crate::delimited::{Delimiter, TableReader};

pub fn choose(
    rows: &[&Row],
    numeric_fields: impl Iterator<Item = usize>,
    sample: &Sample,
    reader: &TableReader,
) -> Decimal {
    if let Some(is_comma) = reader.decimal_comma {
        return Decimal::Known(Mark::from_is_comma(is_comma));
    }
    let cells = numeric_fields.flat_map(|field| rows.iter().map(move |row| row.cell(field)));
    let marked = cells.filter(|cell| cell.contains(['.', ',']));
    let shown: Vec<Mark> =
        marked.filter_map(|cell| Decimal::shown_by(Amount::parse(cell)?.digits)).collect();
    let n_commas = shown.iter().filter(|&&mark| mark == Mark::Comma).count();
    match reader.conventions.precedent.decimal_comma {
        _ if !shown.is_empty() => Decimal::Known(Mark::from_is_comma(2 * n_commas > shown.len())),
        Some(is_comma) => Decimal::Known(Mark::from_is_comma(is_comma)),
        None if sample.delimiter == Delimiter::Semicolon => Decimal::Unknown,
        None => Decimal::PresumedPoint,
    }
}
