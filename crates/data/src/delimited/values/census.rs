//! Counts what a column's cells look like, and so decides what it holds.

use super::{Amount, Written, split_flag};
use crate::Kind;

/// What one cell looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum Look<'a> {
    Number,
    /// A number, and this word after it.
    Measure(&'a str),
    /// What stands among numbers, but is none: `<5`, `inf`, `..`, `#DIV/0!`.
    NearNumber,
    Date,
    Time,
    Boolean,
    Word,
}

impl<'a> Look<'a> {
    pub fn of(cell: &'a str) -> Self {
        if let Some(amount) = Amount::parse(cell) {
            return if amount.has_worded_unit() {
                Self::Measure(amount.unit)
            } else {
                Self::Number
            };
        }
        if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") {
            return Self::Boolean;
        }
        match Written::parse(cell) {
            Some(Written::Unambiguous(moment)) if moment.kind == Kind::Time => Self::Time,
            Some(_) => Self::Date,
            None if is_near_number(cell) => Self::NearNumber,
            None => Self::Word,
        }
    }
}

fn is_near_number(cell: &str) -> bool {
    let unbounded = cell.trim_start_matches(['<', '>', '=', '≤', '≥', '~', ' ']);
    let is_bound = unbounded.len() < cell.len() && Amount::parse(unbounded).is_some();
    let is_infinite = cell.parse::<f64>().is_ok();
    let is_placeholder = !split_flag(cell).0.contains(char::is_alphanumeric);
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    is_bound || is_infinite || is_placeholder || is_spreadsheet_error
}

/// What a column holds, before its values are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Numbers,
    Dates,
    Times,
    Booleans,
    Text,
}

impl Holds {
    /// Whether a cell is a value of such a column. Nothing tells the text of a column from its name.
    pub fn admits(self, look: Look) -> bool {
        matches!(
            (self, look),
            (Self::Numbers, Look::Number | Look::Measure(_))
                | (Self::Dates, Look::Date)
                | (Self::Times, Look::Time)
                | (Self::Booleans, Look::Boolean)
        )
    }
}

#[derive(Clone, Default)]
pub struct Census {
    n_values: usize,
    n_numbers: usize,
    n_measures: usize,
    first_unit: Option<String>,
    has_other_units: bool,
    n_near_numbers: usize,
    n_dates: usize,
    n_times: usize,
    /// Whether some time cannot be a ratio such as `1:20`.
    has_clear_time: bool,
    n_booleans: usize,
}

impl Census {
    /// Counts a cell that is not missing, so many times.
    pub fn add(&mut self, cell: &str, count: usize) {
        self.n_values += count;
        match Look::of(cell) {
            Look::Number => self.n_numbers += count,
            Look::Measure(unit) => {
                self.n_measures += count;
                self.has_other_units |= self.first_unit.get_or_insert_with(|| unit.into()) != unit;
            }
            Look::NearNumber => self.n_near_numbers += count,
            Look::Date => self.n_dates += count,
            Look::Time => {
                self.n_times += count;
                self.has_clear_time |= cell.len() > "1:20".len();
            }
            Look::Boolean => self.n_booleans += count,
            // Beside `11+ daily`, `0 daily` is a category too.
            Look::Word => self.has_other_units |= cell.contains(|c: char| c.is_ascii_digit()),
        }
    }

    /// Numbers or dates if at least half its values are, apart from those that are near numbers;
    /// times or booleans if all are; and otherwise text. `None` if it has no values.
    pub fn verdict(&self) -> Option<Holds> {
        let is_half = |count: usize| count > 0 && 2 * count + self.n_near_numbers >= self.n_values;
        let n_numbers = self.n_numbers + if self.has_other_units { 0 } else { self.n_measures };
        match self.n_values {
            0 => None,
            _ if is_half(n_numbers) => Some(Holds::Numbers),
            _ if is_half(self.n_dates) => Some(Holds::Dates),
            all if self.n_times == all && self.has_clear_time => Some(Holds::Times),
            all if self.n_booleans == all => Some(Holds::Booleans),
            _ => Some(Holds::Text),
        }
    }
}
