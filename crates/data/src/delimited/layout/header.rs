//! Is the table's first row a header, or data?
//!
//! It can be data if it is like the rows below it. It can be a header if its cells can be names:
//! words that do not recur below, or numbers as [`numbered`] describes them.

use statlearn_core::Result;

use super::numbered;
use super::readings::{Readings, has_empty_corner};
use super::row::Row;
use super::sample::Sample;
use crate::blocks::parse_error;
use crate::delimited::TableReader;
use crate::delimited::values::Holds;

pub fn is_header(sample: &Sample, index: usize, reader: &TableReader) -> Result<bool> {
    let first = &sample.rows[index];
    if let Some(has_header) = reader.header {
        return Ok(has_header);
    }
    let tally = sample.tally(first, reader);
    if reader.conventions.precedent.has_no_header && tally.n_words == 0 {
        return Ok(false);
    }
    let rest = sample.table_rows(index + 1);
    let readings = if !sample.fits(first) {
        if first.n_numbers() == 0 { Readings::Header } else { Readings::Data }
    } else if rest.is_empty() {
        if tally.n_values == 0 { Readings::Header } else { Readings::Data }
    } else if tally.n_words > 0 {
        of_words_above_values(first, tally.n_words, tally.n_values)
    } else if has_date_or_boolean(first, sample) {
        Readings::Data
    } else if tally.n_values > 0 || first.n_numbers() == first.shape.n_filled {
        numbered::readings(first, &rest)
    } else {
        of_text(first, &rest, sample)
    };
    match readings {
        Readings::Header => Ok(true),
        Readings::Data => Ok(false),
        Readings::Both => Err(parse_error(
            first.lines.start,
            "this may be a header or a row of data; say which with header(true) or header(false)",
        )),
    }
}

/// Words above values are names, unless the row may be data with a mistake in it.
fn of_words_above_values(first: &Row, n_words: usize, n_values: usize) -> Readings {
    if n_words > 2 * n_values || numbered::can_be_names(first) {
        Readings::Header
    } else {
        Readings::Both
    }
}

fn has_date_or_boolean(row: &Row, sample: &Sample) -> bool {
    sample
        .typed_fields()
        .any(|(field, holds)| holds != Holds::Numbers && !row.cell(field).is_empty())
}

/// For a row that has nothing, or only missing values, where the others have values.
fn of_text(first: &Row, rest: &[&Row], sample: &Sample) -> Readings {
    let recurs = |&field: &usize| {
        !first.cell(field).is_empty() && rest.iter().any(|row| row.cell(field) == first.cell(field))
    };
    let n_recurring = (0..sample.width).filter(recurs).count();
    let has_marker = sample.typed_fields().any(|(field, _)| !first.cell(field).is_empty());
    let has_gap = sample.typed_fields().any(|(field, _)| field > 0);
    if has_marker || 2 * n_recurring > sample.width {
        Readings::Data
    } else if (n_recurring == 0 || has_empty_corner(first, rest)) && !has_gap {
        Readings::Header
    } else {
        Readings::Both
    }
}
