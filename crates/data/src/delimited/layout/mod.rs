//! Works out from a file's first rows how it is laid out.
//!
//! The rule: list the possible readings, keep those that are consistent with the whole sample, and
//! take the one that is left, or else ask. Each file here applies it to one question, and says what
//! consistent means there.
//!
//! | question | readings | file |
//! |---|---|---|
//! | What separates fields? | each delimiter | `delimiter` |
//! | Where does the table start and end? | a line is a note, or a row | `titles`, `footer` |
//! | What is its first row? | a header, or data | `header`, `numbered` |
//! | What is the decimal mark? | a point, or a comma | `decimal` |

mod decimal;
mod delimiter;
mod footer;
mod header;
mod numbered;
mod row;
mod sample;
mod titles;

use std::collections::HashSet;

pub(super) use footer::{end_of_table, without_footer};
use row::Row;
use sample::Sample;
use statlearn_core::{Error, ErrorKind, Result};

use super::grid::ENCODING_REMEDY;
use super::values::{Decimal, Holds};
use super::{Delimiter, TableReader};
use crate::blocks::{Block, parse_error};
use crate::reader::{Role, with_suffixes};

pub(super) struct Layout {
    pub delimiter: Delimiter,
    /// The number of fields in a row.
    pub width: usize,
    /// The fields that have neither a name nor values, and must stay empty.
    pub gaps: Vec<usize>,
    pub has_header: bool,
    /// Whether they are in the first field.
    pub has_row_names: bool,
    /// The columns to read.
    pub columns: Vec<Heading>,
    pub decimal: Decimal,
    pub first_data_line: usize,
}

pub(super) struct Heading {
    pub name: String,
    pub field: usize,
    /// As far as the sample shows.
    pub holds: Option<Holds>,
}

impl Layout {
    pub fn new(block: &Block, reader: &TableReader) -> Result<Self> {
        let text = without_footer(block.text(ENCODING_REMEDY)?, block, reader)?;
        let sample = delimiter::choose(text, block.first_line, reader)?;
        if sample.rows.is_empty() {
            let no_rows = || Error::new(ErrorKind::Parse, "the file has no rows");
            return Err(sample.flaw.unwrap_or_else(no_rows));
        }
        let start = titles::start_of_table(&sample, reader)?;
        let first = &sample.rows[start.row];
        let header = start.has_header.then_some(first);
        let data = sample.table_rows(start.row + usize::from(start.has_header));

        let labels = labels(header, &data, &sample)?;
        let is_unused = |field: usize| data.iter().all(|row| row.cell(field).is_empty());
        let is_gap =
            |&field: &usize| header.is_some() && labels[field].is_empty() && is_unused(field);
        let gaps: Vec<usize> = (0..sample.width).filter(is_gap).collect();
        let precedent = &reader.conventions.precedent;
        let has_row_names = match (reader.row_names, header) {
            (Some(has_row_names), _) => has_row_names,
            (None, Some(_)) => {
                labels[0].is_empty() && !is_gap(&0) && precedent.row_names != Some(false)
            }
            (None, None) => precedent.has_no_header && precedent.row_names == Some(true),
        };

        let n_skipped = usize::from(has_row_names);
        let fields: Vec<usize> =
            (n_skipped..sample.width).filter(|field| gaps.binary_search(field).is_err()).collect();
        let name = |&field: &usize| match labels[field] {
            "" => format!("column_{}", field + 1 - n_skipped),
            label => label.to_owned(),
        };
        let names = with_suffixes(fields.iter().map(name).collect());
        let heading = |place: usize| Heading {
            name: names[place].clone(),
            field: fields[place],
            holds: sample::holds(&data, fields[place], reader),
        };
        let places =
            reader.columns_to_read(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let columns: Vec<Heading> = places.into_iter().map(heading).collect();
        let numeric = columns.iter().filter(|column| column.is_numeric(reader));
        let decimal = decimal::choose(&data, numeric.map(|column| column.field), &sample, reader);
        Ok(Self {
            delimiter: sample.delimiter,
            width: sample.width,
            gaps,
            has_header: start.has_header,
            has_row_names,
            columns,
            decimal,
            first_data_line: header.map_or(first.lines.start, |header| header.lines.end),
        })
    }
}

impl Heading {
    pub fn is_numeric(&self, reader: &TableReader) -> bool {
        match reader.role(&self.name) {
            _ if reader.conventions.date_formats.contains_key(&self.name) => false,
            Some(role) => role == Role::Numeric,
            None => self.holds == Some(Holds::Numbers),
        }
    }
}

/// What stands above each field. R's `write.table` puts nothing above its row names.
fn labels<'r>(header: Option<&'r Row>, data: &[&Row], sample: &Sample) -> Result<Vec<&'r str>> {
    let fields = 0..sample.width;
    let Some(header) = header else { return Ok(fields.map(|_| "").collect()) };
    if sample.fits(header) {
        return Ok(fields.map(|field| header.cell(field)).collect());
    }
    let n_names = header.shape.n_fields;
    let row_names: HashSet<&str> = data.iter().map(|row| row.cell(0)).collect();
    if n_names + 1 != sample.width || row_names.len() < data.len() {
        let cause = format!(
            "the header has {n_names} names, but the rows below it have {} fields; correct it, or \
             set the delimiter or skip_lines",
            sample.width
        );
        return Err(parse_error(header.lines.start, cause));
    }
    Ok([""].into_iter().chain((0..n_names).map(|field| header.cell(field))).collect())
}
