//! Where does the table end?
//!
//! Notes are the last lines that do not read as rows, from a blank line or a comment on. Where such
//! a line could also be a row that misses values, or a total, the reader asks.

use std::borrow::Borrow;

use statlearn_core::{Error, Result};

use super::row::Row;
use super::{Heading, Layout};
use crate::blocks::{Block, parse_error};
use crate::delimited::records::Records;
use crate::delimited::values::{Holds, Look};
use crate::delimited::{Delimiter, TableReader};

/// A block's text without the lines that `skip_footer` names.
pub fn without_footer<'t>(text: &'t str, block: &Block, reader: &TableReader) -> Result<&'t str> {
    let Some(n_lines @ 1..) = reader.skip_footer.filter(|_| block.is_last) else { return Ok(text) };
    let line_ends = memchr::memrchr_iter(b'\n', text.trim_end().as_bytes());
    match line_ends.map(Some).chain([None]).nth(n_lines - 1) {
        Some(end) => Ok(&text[..end.map_or(0, |end| end + 1)]),
        None => Err(Error::setting("skip_footer", n_lines, "at most the lines in the last 64 KiB")),
    }
}

/// How many of the last block's records belong to the table.
pub fn end_of_table(split: &Records, layout: &Layout, reader: &TableReader) -> Result<usize> {
    let rows_upwards = || Row::all(split).rev();
    if reader.skip_footer.is_some() {
        return Ok(rows_upwards().next().map_or(0, |last| last.index + 1));
    }
    let ask = |row: &Row, doubt: &str| {
        let end = split.records[0].lines.start + split.text.trim_end().lines().count();
        let n_lines = end - row.lines.start;
        let remedy = format!("drop it with skip_footer({n_lines}), or keep it with skip_footer(0)");
        Err(parse_error(row.lines.start, format!("{doubt}; {remedy}")))
    };
    let notes = notes(rows_upwards(), layout.width, layout.delimiter);
    // What holds for the first note holds for the lines that continue it.
    if let Some(first) = notes.last().filter(|note| could_be_row(note, layout)) {
        return ask(first, "this may be a note, or a row of the table");
    }
    let mut rows = rows_upwards().skip(notes.len());
    let Some(last) = rows.next() else { return Ok(0) };
    let is_declared =
        first_column(layout).is_some_and(|column| reader.role(&column.name).is_some());
    let is_padded_note = layout.width > 1 && last.shape.n_filled == 1 && is_marked(&last);
    if !is_declared && is_total(&last) && !rows.any(|row| is_total(&row)) {
        ask(&last, "this looks like a row of totals")
    } else if !is_declared && is_padded_note && !rows.any(|row| is_marked(&row)) {
        ask(&last, "this looks like a note")
    } else {
        Ok(last.index + 1)
    }
}

fn first_column(layout: &Layout) -> Option<&Heading> {
    layout.columns.iter().find(|column| column.field == 0)
}

fn could_be_row(note: &Row, layout: &Layout) -> bool {
    let is_among_numbers =
        first_column(layout).is_some_and(|column| column.holds == Some(Holds::Numbers));
    let is_clear_note = note.shape.n_filled == 1 && (is_marked(note) || is_among_numbers);
    note.shape.fit(layout.width, layout.delimiter).is_some() && !is_clear_note
}

/// The notes among some rows, both from the last upwards.
pub fn notes<'t, R: Borrow<Row<'t>>>(
    rows_upwards: impl Iterator<Item = R>,
    width: usize,
    delimiter: Delimiter,
) -> Vec<R> {
    let mut notes = Vec::new();
    let mut n_set_apart = 0;
    for row in rows_upwards {
        let line: &Row = row.borrow();
        let fits = line.shape.fit(width, delimiter).is_some();
        let is_prose = match delimiter {
            _ if fits => width > 1 && line.shape.n_filled == 1 && line.n_numbers() == 0,
            Delimiter::Whitespace => 2 * line.n_numbers() < line.shape.n_filled,
            _ => line.n_numbers() == 0 || line.first_filled().split(' ').count() > 2,
        };
        if !(is_marked(line) || (is_prose && Look::of(line.first_filled()) == Look::Word)) {
            notes.truncate(n_set_apart);
            return notes;
        }
        if line.follows_blank || (!fits && is_marked(line)) {
            n_set_apart = notes.len() + 1;
        }
        notes.push(row);
    }
    // If every line reads as a note, they are the table.
    Vec::new()
}

/// Whether a row starts as notes do: `Source:`, `Data source:`, `#`, `*`, `©`.
fn is_marked(row: &Row) -> bool {
    let text = row.first_filled();
    let has_label = text.split(' ').take(2).any(|word| word.len() > 1 && word.ends_with(':'));
    let has_sign =
        text.starts_with(['#', '*', '†', '©', '`']) && (text.contains(' ') || text.len() <= 3);
    has_label || has_sign
}

fn is_total(row: &Row) -> bool {
    let label = row.first_filled().trim_end_matches(':').to_lowercase();
    row.shape.n_filled > 1 && ["total", "totals", "grand total", "sum"].contains(&label.as_str())
}
