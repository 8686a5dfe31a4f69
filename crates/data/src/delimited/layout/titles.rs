//! Where does the table start?
//!
//! Whatever stands above words that name columns of values is a title. Where no such words show the
//! start, a line above the table is a title only if it cannot be a damaged row or header.

use statlearn_core::Result;

use super::header::is_header;
use super::row::Row;
use super::sample::Sample;
use crate::blocks::parse_error;
use crate::delimited::{Delimiter, TableReader};

pub struct Start {
    pub row: usize,
    pub has_header: bool,
}

pub fn start_of_table(sample: &Sample, reader: &TableReader) -> Result<Start> {
    let expected = sample.expected_header(reader).filter(|_| reader.header != Some(false));
    if reader.skip_lines.is_some() {
        let has_header = expected == Some(0) || is_header(sample, 0, reader)?;
        return Ok(Start { row: 0, has_header });
    }
    if let Some(row) = expected {
        return Ok(Start { row, has_header: true });
    }
    if let Some(row) = row_of_names(sample, reader) {
        return Ok(Start { row, has_header: is_header(sample, row, reader)? });
    }
    let rows = &sample.rows;
    let is_row = |row: &Row| sample.fits(row) && !sample.is_comment(row);
    if let Some(first @ 1..) = rows.iter().position(is_row)
        && reader.header != Some(false)
        && is_short_header(sample, first - 1)
    {
        return Ok(Start { row: first - 1, has_header: true });
    }
    let mut first = rows.iter().position(|row| is_row(row) && is_full(sample, row)).unwrap_or(0);
    let has_header = is_header(sample, first, reader)?;
    let is_data =
        |row: &Row| reader.header == Some(false) || sample.tally(row, reader).n_values > 0;
    while !has_header && first > 0 && is_row(&rows[first - 1]) && is_data(&rows[first - 1]) {
        first -= 1;
    }
    if first > 0 && !is_clear_title(sample, first - 1, has_header, reader) {
        let above = &rows[first - 1];
        let cause = format!(
            "this may be a title, or part of the table, which has {} values in a row to its {}; \
                 correct it, or set skip_lines or the delimiter",
            sample.width, above.shape.n_filled
        );
        return Err(parse_error(above.lines.start, cause));
    }
    Ok(Start { row: first, has_header })
}

/// The number of filled cells, where the corner above row names counts as one.
fn fill(row: &Row) -> usize {
    row.shape.n_filled + usize::from(row.cell(0).is_empty())
}

fn is_full(sample: &Sample, row: &Row) -> bool {
    fill(row) >= sample.usual_fill
}

/// Among the rows above the first full row of values, the fullest that has words above values. Of
/// several, it is the first of their last paragraph, and a comment only if all are.
fn row_of_names(sample: &Sample, reader: &TableReader) -> Option<usize> {
    let rows = &sample.rows;
    let mut candidates = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| sample.fits(row)) {
        let tally = sample.tally(row, reader);
        if tally.n_words > tally.n_values && 2 * fill(row) > sample.usual_fill {
            candidates.push(index);
        } else if tally.n_values > 0 && is_full(sample, row) && !sample.is_comment(row) {
            break;
        }
    }
    let starts_paragraph = |index: usize| {
        rows[index].follows_blank && rows.get(index + 1).is_some_and(|next| !next.follows_blank)
    };
    let rank = |&index: &usize| {
        let is_comment = sample.is_comment(&rows[index]);
        let paragraph = (is_comment || starts_paragraph(index)).then_some(index);
        (fill(&rows[index]), !is_comment, paragraph, std::cmp::Reverse(index))
    };
    candidates.into_iter().max_by_key(rank)
}

/// Whether a row is the header of R's `write.table`, with no name above the row names. Without
/// quotes, one word is as likely a title, and above text so are several.
fn is_short_header(sample: &Sample, index: usize) -> bool {
    let row = &sample.rows[index];
    let next = &sample.rows[index + 1];
    let is_quoted = row.cells.iter().all(|cell| cell.is_quoted) && next.is_quoted(0);
    let names_values = sample.width > 2
        && sample.typed_fields().next().is_some()
        && row.n_numbers() == 0
        && !row.is_quoted(0);
    row.shape.n_fields + 1 == sample.width
        && row.shape.n_filled == row.shape.n_fields
        && !next.follows_blank
        && !sample.is_comment(row)
        && (is_quoted || names_values)
}

fn is_clear_title(sample: &Sample, index: usize, has_header: bool, reader: &TableReader) -> bool {
    let row = &sample.rows[index];
    let next = &sample.rows[index + 1];
    let is_one_cell = row.shape.n_filled == 1 && row.n_numbers() == 0;
    if sample.is_comment(row) || (next.follows_blank && row.n_numbers() < row.shape.n_filled) {
        true
    } else if sample.fits(row) {
        is_one_cell && has_header
    } else {
        let is_spaced = sample.delimiter == Delimiter::Whitespace;
        reader.header.is_some() || (is_one_cell && !is_spaced && sample.width > 2)
    }
}
