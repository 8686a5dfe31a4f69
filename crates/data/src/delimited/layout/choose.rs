//! Puts the questions in turn, and names the columns.

use std::collections::HashSet;

use statlearn_core::{Error, ErrorKind, Result};

use super::footer::without_footer;
use super::result::{Heading, Layout};
use super::row::Row;
use super::sample::{self, Sample};
use super::{decimal, delimiter, titles};
use crate::blocks::{Block, parse_error};
use crate::reader::{TableReader, with_suffixes};

pub const ENCODING_REMEDY: &str =
    "name its encoding, as in encoding(\"windows-1252\") for a CSV file from Excel";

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
