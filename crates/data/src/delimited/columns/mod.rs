//! Gathers a column's fields from the blocks, and turns them into values.

mod codes;
mod dates;
mod doubt;
mod numbers;
mod spellings;
mod words;

pub(crate) use codes::could_be_code;
use dates::DateColumn;
pub(super) use doubt::{Doubt, refuse};
use numbers::{NumberColumn, NumberFormat};
use statlearn_core::Result;
use words::{WordColumn, add_to_census};

use super::TableReader;
use super::fast::factor_of;
use super::grid::Grid;
use super::layout::Heading;
use super::records::Field;
use super::values::{Census, Decimal, Holds};
use crate::column::{Column, Factor, Values};
use crate::limits;
use crate::reader::{Conventions, Role};

/// What all the columns of a file are read with.
pub(super) struct Context<'c> {
    conventions: &'c Conventions,
    missing_numbers: Vec<f64>,
    decimal: Decimal,
}

impl<'c> Context<'c> {
    pub fn new(conventions: &'c Conventions, decimal: Decimal) -> Self {
        Self { conventions, missing_numbers: conventions.missing_numbers(), decimal }
    }
}

/// Some rows of a column.
pub(super) enum Piece {
    Numbers(Box<NumberColumn>),
    /// With their padding and quotes.
    Fields(Factor),
}

pub(super) struct ColumnReader {
    pub name: String,
    pub field: usize,
    /// The rows that have not been handed out.
    pending: Piece,
    /// Whether a value, or the user, has shown how to gather it.
    has_values: bool,
    has_handed_out: bool,
    words: WordColumn,
}

impl ColumnReader {
    pub fn new(heading: &Heading, reader: &TableReader) -> Self {
        let name = &heading.name;
        let conventions = &reader.conventions;
        let dates = DateColumn::new(
            conventions.date_formats.get(name).cloned(),
            reader.day_first,
            conventions.precedent.day_first.get(name).copied(),
        );
        let words = WordColumn::new(reader.role(name), dates);
        Self {
            name: name.clone(),
            field: heading.field,
            pending: match heading.is_numeric(reader) {
                true => Piece::Numbers(Box::default()),
                false => Piece::Fields(Factor::default()),
            },
            has_values: heading.holds.is_some() || words.holds.is_some(),
            has_handed_out: false,
            words,
        }
    }

    fn number_format<'c>(&self, context: &'c Context) -> NumberFormat<'c> {
        NumberFormat {
            conventions: context.conventions,
            missing_numbers: &context.missing_numbers,
            decimal: context.decimal,
            is_declared: self.words.role == Some(Role::Numeric),
        }
    }

    /// This column's part of a block. Threads call it at once, on different blocks.
    pub fn parse(&self, grid: &Grid, context: &Context) -> Piece {
        let fields = grid.column(self.field);
        match self.pending {
            Piece::Numbers(_) => {
                let format = self.number_format(context);
                Piece::Numbers(Box::new(NumberColumn::read(fields, &grid.lines, &format)))
            }
            Piece::Fields(_) => Piece::Fields(factor_of(fields)),
        }
    }

    pub fn reserve(&mut self, n_rows: usize) -> Result<()> {
        match &mut self.pending {
            Piece::Numbers(column) => limits::reserve(&mut column.numbers.values, n_rows),
            Piece::Fields(fields) => limits::reserve(&mut fields.codes, n_rows),
        }
    }

    /// Adds the pieces that [`parse`](Self::parse) gave. `lines` are those of all pending rows.
    pub fn append(&mut self, pieces: Vec<Piece>, lines: &[usize], context: &Context) -> Result<()> {
        for piece in pieces {
            match (&mut self.pending, piece) {
                (Piece::Numbers(column), Piece::Numbers(more)) => column.append(*more)?,
                (Piece::Fields(fields), Piece::Fields(more)) => {
                    limits::reserve(&mut fields.codes, more.codes.len())?;
                    fields.append(&more);
                }
                _ => unreachable!("pieces are parsed as the pending rows are held"),
            }
        }
        // A column that starts out empty goes on as numbers as soon as it shows them.
        if let (Piece::Fields(fields), false) = (&self.pending, self.has_values) {
            let mut census = Census::default();
            add_to_census(&mut census, fields, context.conventions);
            self.has_values = census.verdict().is_some();
            if census.verdict() == Some(Holds::Numbers) {
                self.read_as_numbers(lines, context);
            }
        }
        Ok(())
    }

    fn read_as_numbers(&mut self, lines: &[usize], context: &Context) {
        if let Piece::Fields(fields) = &self.pending {
            let fields =
                (0..lines.len()).map(|row| Field::alone(fields.get(row).unwrap_or_default()));
            let column = NumberColumn::read(fields, lines, &self.number_format(context));
            self.pending = Piece::Numbers(Box::new(column));
        }
    }

    /// Hands out the pending rows. All of them decide what the column holds, whatever its top showed.
    pub fn take(&mut self, lines: &[usize], context: &Context) -> Result<Column, Doubt> {
        if let (Piece::Numbers(column), false) = (&self.pending, self.has_handed_out)
            && let Some(words) = column.as_words()
        {
            self.pending = Piece::Fields(words);
        }
        self.has_handed_out = true;
        if let Piece::Fields(fields) = &self.pending {
            self.words.count(fields, context.conventions);
        }
        if self.words.holds == Some(Holds::Numbers) {
            self.read_as_numbers(lines, context);
        }
        let format = self.number_format(context);
        let (values, unit) = match &mut self.pending {
            Piece::Numbers(column) => match column.doubt(&format) {
                Some(doubt) => return Err(doubt),
                None => (Values::Numbers(std::mem::take(&mut column.numbers)), column.unit()),
            },
            Piece::Fields(fields) => {
                (self.words.read(std::mem::take(fields), lines, context.conventions)?, None)
            }
        };
        Ok(Column { unit, has_spellings: true, ..Column::new(&self.name, values) })
    }

    /// Whether the day came first, if that has mattered.
    pub fn day_first(&self) -> Option<bool> {
        self.words.dates.day_first.filter(|_| self.words.dates.has_used_order)
    }
}

/// Reads the text of a typed file's column as if it were from a delimited file.
#[cfg(feature = "arrow")]
pub(crate) fn interpret(
    name: &str,
    text: &Factor,
    first_row: usize,
    reader: &TableReader,
) -> Result<Column> {
    let known = |is_comma| Decimal::Known(super::values::Mark::from_is_comma(is_comma));
    let decimal = reader.decimal_comma.map_or(Decimal::PresumedPoint, known);
    let context = Context::new(&reader.conventions, decimal);
    let rows: Vec<usize> = (first_row..first_row + text.codes.len()).collect();
    let mut column =
        ColumnReader::new(&Heading { name: name.into(), field: 0, holds: None }, reader);
    column.pending = Piece::Fields(text.clone());
    if reader.role(name) == Some(Role::Numeric) {
        column.read_as_numbers(&rows, &context);
    }
    column.take(&rows, &context).map_err(|doubt| doubt.error_in_row(name))
}
