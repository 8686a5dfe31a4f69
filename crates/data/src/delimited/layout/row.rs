//! A record that is not blank, with tidy cells.

use std::borrow::Cow;
use std::ops::Range;

use crate::delimited::quotes::{is_quoted, tidy};
use crate::delimited::records::{Records, Shape};
use crate::delimited::values::Look;

pub struct Cell<'t> {
    pub text: Cow<'t, str>,
    pub is_quoted: bool,
}

pub struct Row<'t> {
    pub lines: Range<usize>,
    pub cells: Vec<Cell<'t>>,
    pub shape: Shape,
    pub follows_blank: bool,
    /// Its place among the records, which include the blank ones.
    pub index: usize,
}

impl<'t> Row<'t> {
    pub fn all(split: &Records<'t>) -> impl DoubleEndedIterator<Item = Self> {
        let is_blank = |index: usize| split.is_blank(&split.records[index]);
        (0..split.records.len()).filter(move |&index| !is_blank(index)).map(move |index| {
            let record = &split.records[index];
            let cell = |field| Cell { text: tidy(field), is_quoted: is_quoted(field) };
            let cells: Vec<Cell> = split.fields(record).map(cell).collect();
            Self {
                lines: record.lines.clone(),
                shape: Shape::new(cells.iter().map(|cell| !cell.text.is_empty())),
                cells,
                follows_blank: index > 0 && is_blank(index - 1),
                index,
            }
        })
    }

    pub fn cell(&self, field: usize) -> &str {
        self.cells.get(field).map_or("", |cell| &cell.text)
    }

    pub fn is_quoted(&self, field: usize) -> bool {
        self.cells.get(field).is_some_and(|cell| cell.is_quoted)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &*cell.text).filter(|text| !text.is_empty())
    }

    pub fn first_filled(&self) -> &str {
        self.filled().next().unwrap_or_default()
    }

    pub fn n_numbers(&self) -> usize {
        self.filled().filter(|text| Look::of(text) == Look::Number).count()
    }
}
