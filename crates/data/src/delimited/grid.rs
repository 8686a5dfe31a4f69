//! A block's records as rows of the table's width.

use statlearn_core::Result;

use super::TableReader;
use super::layout::{self, ENCODING_REMEDY, Layout};
use super::quotes::tidy;
use super::records::{Field, Fit, Record, Records, Span};
use crate::blocks::{Block, parse_error};

pub(super) struct Grid<'t> {
    records: Records<'t>,
    /// For each row, where its first field is among the spans.
    starts: Vec<usize>,
    pub lines: Vec<usize>,
}

impl<'t> Grid<'t> {
    pub fn new(block: &'t Block, layout: &Layout, reader: &TableReader) -> Result<Self> {
        let text = layout::without_footer(block.text(ENCODING_REMEDY)?, block, reader)?;
        let mut split = Records::split(text, block.first_line, layout.delimiter, |_, _| true);
        if block.is_last && split.flaw.is_none() {
            let n_records = layout::end_of_table(&split, layout, reader)?;
            split.records.truncate(n_records);
        }
        let records = std::mem::take(&mut split.records);
        let room = || Vec::with_capacity(records.len());
        let mut grid = Self { records: split, starts: room(), lines: room() };
        let empty_row = grid.records.spans.len();
        grid.records.spans.resize(empty_row + layout.width, 0..0);
        for record in &records {
            if !grid.records.is_blank(record) {
                grid.fit(record, layout)?;
                grid.starts.push(record.fields.start);
            } else if reader.keeps_empty_rows && record.fields.len().max(1) >= layout.width {
                grid.starts.push(empty_row);
            } else {
                continue;
            }
            grid.lines.push(record.lines.start);
        }
        grid.records.flaw.take().map_or(Ok(grid), Err)
    }

    /// Moves a record's values into its first fields, or says why they do not fit.
    #[inline]
    fn fit(&mut self, record: &Record, layout: &Layout) -> Result<()> {
        let split = &mut self.records;
        let fit = match record.fields.len() == layout.width {
            true => Some(Fit::AsItIs),
            false => split.shape(record).fit(layout.width, split.delimiter),
        };
        let is_filled = |span: &Span| !tidy(split.field(span)).is_empty();
        let spans = &split.spans[record.fields.clone()];
        match fit {
            Some(Fit::AsItIs) => match layout.gaps.iter().find(|&&gap| is_filled(&spans[gap])) {
                Some(gap) => {
                    let cause = format!("column {} has a value, but no name", gap + 1);
                    Err(parse_error(record.lines.start, cause))
                }
                None => Ok(()),
            },
            Some(Fit::WithoutEmptyFields) => {
                let filled: Vec<Span> =
                    spans.iter().filter(|span| is_filled(span)).cloned().collect();
                split.spans[record.fields.start..][..layout.width].clone_from_slice(&filled);
                Ok(())
            }
            None => {
                let cause = format!(
                    "it has {} fields, but the table has {}; look for a stray delimiter or quote, \
                     or set the delimiter, skip_lines or skip_footer",
                    spans.len(),
                    layout.width
                );
                Err(parse_error(record.lines.start, cause))
            }
        }
    }

    /// The fields of a column, with their padding and quotes.
    #[inline]
    pub fn column(&self, index: usize) -> impl ExactSizeIterator<Item = Field<'t>> {
        let block = self.records.text;
        let spans = &self.records.spans[index..];
        self.starts.iter().map(move |&start| {
            let span = &spans[start];
            Field { block, span: span.start as usize..span.end as usize }
        })
    }
}
