//! A file's first rows under one delimiter.

use std::collections::BTreeSet;

use statlearn_core::Error;

use super::footer;
use super::row::Row;
use crate::delimited::records::{Fit, Records};
use crate::delimited::values::{Census, Holds, Look};
use crate::delimited::{Delimiter, TableReader};

const MOST_RECORDS: usize = 200;

/// A wide file's sample ends once it has this many fields, and enough records to get past titles.
const ENOUGH_FIELDS: usize = 20_000;
const ENOUGH_RECORDS: usize = 24;

pub struct Sample<'t> {
    pub delimiter: Delimiter,
    /// With any titles, but without the notes below the table.
    pub rows: Vec<Row<'t>>,
    pub width: usize,
    /// What each field holds in the later half of the rows, where no title or header is.
    pub holds: Vec<Option<Holds>>,
    /// The median number of filled cells in those rows.
    pub usual_fill: usize,
    pub flaw: Option<Error>,
}

/// What a row has in the columns that hold something other than text.
#[derive(Default)]
pub struct Tally {
    pub n_values: usize,
    pub n_words: usize,
}

impl<'t> Sample<'t> {
    pub fn new(
        text: &'t str,
        first_line: usize,
        delimiter: Delimiter,
        reader: &TableReader,
    ) -> Self {
        let split = Records::split(text, first_line, delimiter, |n_records, n_fields| {
            n_records < MOST_RECORDS && (n_records < ENOUGH_RECORDS || n_fields < ENOUGH_FIELDS)
        });
        let mut rows: Vec<Row> = Row::all(&split).collect();
        let width = width(&rows, delimiter);
        if reader.skip_footer.is_none() {
            let n_notes = footer::notes(rows.iter().rev(), width, delimiter).len();
            rows.truncate(rows.len() - n_notes);
        }
        for row in &mut rows {
            if row.shape.fit(width, delimiter) == Some(Fit::WithoutEmptyFields) {
                row.cells.retain(|cell| !cell.text.is_empty());
            }
        }
        let fitting: Vec<&Row> =
            rows.iter().filter(|row| row.shape.fit(width, delimiter).is_some()).collect();
        let later = &fitting[fitting.len() / 2..];
        let holds = (0..width).map(|field| holds(later, field, reader)).collect();
        let mut fills: Vec<usize> = later.iter().map(|row| row.shape.n_filled).collect();
        fills.sort_unstable();
        let usual_fill = fills.get(fills.len() / 2).copied().unwrap_or(0);
        Self { delimiter, rows, width, holds, usual_fill, flaw: split.flaw }
    }

    pub fn fits(&self, row: &Row) -> bool {
        row.shape.fit(self.width, self.delimiter).is_some()
    }

    /// The rows from this one on that have the table's width.
    pub fn table_rows(&self, start: usize) -> Vec<&Row<'t>> {
        self.rows[start..].iter().filter(|row| self.fits(row)).collect()
    }

    /// The fields that hold numbers, dates, times or booleans.
    pub fn typed_fields(&self) -> impl Iterator<Item = (usize, Holds)> {
        let typed = |(field, holds): (usize, &Option<Holds>)| {
            holds.filter(|&holds| holds != Holds::Text).map(|holds| (field, holds))
        };
        self.holds.iter().enumerate().filter_map(typed)
    }

    pub fn tally(&self, row: &Row, reader: &TableReader) -> Tally {
        let mut tally = Tally::default();
        for (field, holds) in self.typed_fields() {
            match row.cell(field) {
                cell if reader.conventions.is_missing(cell) => {}
                cell if holds.admits(Look::of(cell)) => tally.n_values += 1,
                cell if Look::of(cell) == Look::NearNumber => {}
                _ => tally.n_words += 1,
            }
        }
        tally
    }

    /// Whether a row starts with `#`, in a table whose rows do not.
    pub fn is_comment(&self, row: &Row) -> bool {
        let has_mark = |row: &Row| row.cell(0).starts_with('#');
        has_mark(row) && !self.rows.last().is_some_and(has_mark)
    }

    /// The first row that has all the names that an encoding expects.
    pub fn expected_header(&self, reader: &TableReader) -> Option<usize> {
        let has_all_names = |row: &Row| {
            let cells: hashbrown::HashSet<&str> = row.filled().collect();
            reader.expected_columns.iter().all(|name| cells.contains(name.as_str()))
        };
        (!reader.expected_columns.is_empty()).then(|| self.rows.iter().position(has_all_names))?
    }
}

pub fn holds(rows: &[&Row], field: usize, reader: &TableReader) -> Option<Holds> {
    let mut census = Census::default();
    let cells = rows.iter().map(|row| row.cell(field));
    cells.filter(|cell| !reader.conventions.is_missing(cell)).for_each(|cell| census.add(cell, 1));
    census.verdict()
}

/// The width that gives the table the most values below its first row, which may be a title.
fn width(rows: &[Row], delimiter: Delimiter) -> usize {
    let widths: BTreeSet<usize> =
        rows.iter().flat_map(|row| [row.shape.extent, row.shape.n_filled]).collect();
    let merit = |&width: &usize| {
        let fitting = rows.iter().filter(|row| row.shape.fit(width, delimiter).is_some());
        let n_values: usize = fitting.clone().skip(1).map(|row| row.shape.n_filled).sum();
        (n_values, fitting.count(), width)
    };
    widths.into_iter().max_by_key(merit).unwrap_or(1)
}
