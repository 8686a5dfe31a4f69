//! Reads a column that is not known to hold numbers. Each distinct field is looked at once.

use std::borrow::Cow;

use super::codes::{first_doubtful_na, is_na};
use super::dates::DateColumn;
use super::doubt::{Cause, Doubt};
use super::spellings::Spellings;
use crate::column::{Factor, Values};
use crate::delimited::quotes::tidy;
use crate::delimited::values::{Census, Holds, Look};
use crate::reader::{Conventions, Role};

/// What is known of the column, which runs on over all chunks.
#[derive(Default)]
pub struct WordColumn {
    pub role: Option<Role>,
    /// Settled by the first chunk that has a value.
    pub holds: Option<Holds>,
    pub dates: DateColumn,
    census: Census,
    spellings: Spellings,
    first_word: Option<Doubt>,
    /// How `false` and `true` were first written.
    booleans: [Option<String>; 2],
}

impl WordColumn {
    pub fn new(role: Option<Role>, dates: DateColumn) -> Self {
        let holds =
            if dates.format.is_some() { Some(Holds::Dates) } else { role.map(|_| Holds::Text) };
        Self { role, holds, dates, ..Self::default() }
    }

    fn is_declared(&self) -> bool {
        self.role.is_some() || self.dates.format.is_some()
    }

    /// Counts the next rows' fields, and settles what the column holds if they are its first values.
    pub fn count(&mut self, fields: &Factor, conventions: &Conventions) {
        if !self.is_declared() {
            add_to_census(&mut self.census, fields, conventions);
            self.holds = self.holds.or(self.census.verdict());
        }
    }

    /// The values of fields that have been counted, and are not numbers.
    pub fn read(
        &mut self,
        fields: Factor,
        lines: &[usize],
        conventions: &Conventions,
    ) -> Result<Values, Doubt> {
        let levels = fields.levels().clone();
        let is_value = |cell: &Cow<str>| {
            let is_code =
                self.role == Some(Role::Codes) && is_na(cell) && !conventions.is_own_marker(cell);
            is_code || !conventions.is_missing(cell)
        };
        let cells: Vec<Option<Cow<str>>> =
            levels.iter().map(|field| Some(tidy(field)).filter(is_value)).collect();
        if let Some(row) = first_doubtful_na(&fields, &cells, conventions) {
            let cell = tidy(fields.get(row).unwrap_or_default());
            return Err(Doubt::new(lines[row], &cell, Cause::CodeOrMissing));
        }
        let is_tidy = levels.iter().zip(&cells).all(|(field, cell)| cell.as_deref() == Some(field));
        let text =
            if is_tidy { fields } else { fields.relabel(cells.iter().map(Option::as_deref)) };
        let doubt_at = |text: &Factor, code: usize, cause| {
            Doubt::new(lines[text.first_row_of(code)], text.levels().get(code), cause)
        };
        match self.holds {
            None | Some(Holds::Numbers) => Ok(Values::missing(lines.len())),
            Some(Holds::Dates | Holds::Times) => self
                .dates
                .read(&text)
                .map(Values::Times)
                .map_err(|(code, cause)| doubt_at(&text, code, cause)),
            Some(Holds::Booleans) => {
                let stray = text.levels().iter().position(|cell| Look::of(cell) != Look::Boolean);
                match stray {
                    Some(code) => Err(doubt_at(&text, code, Cause::NotLikeEarlierRows)),
                    None => Ok(Values::Booleans(self.in_one_case(text))),
                }
            }
            Some(Holds::Text) if self.is_declared() => Ok(Values::Text(text)),
            Some(Holds::Text) => {
                if self.first_word.is_none() {
                    let word = text.levels().iter().position(|cell| Look::of(cell) != Look::Number);
                    self.first_word = word.map(|code| doubt_at(&text, code, Cause::NotANumber));
                }
                // A few words at the top of a column of numbers made the first chunks text.
                let are_numbers = self.census.verdict() == Some(Holds::Numbers);
                let stray = self.first_word.clone().filter(|_| are_numbers);
                let doubt = stray.or(self.spellings.check(&text, lines));
                doubt.map_or(Ok(Values::Text(text)), Err)
            }
        }
    }

    fn in_one_case(&mut self, text: Factor) -> Factor {
        let mut first_spelling = |word: &str| {
            let is_true = word.eq_ignore_ascii_case("true");
            self.booleans[usize::from(is_true)].get_or_insert_with(|| word.to_owned()).clone()
        };
        let words: Vec<String> = text.levels().iter().map(&mut first_spelling).collect();
        text.relabel(words.iter().map(|word| Some(word.as_str())))
    }
}

pub fn add_to_census(census: &mut Census, fields: &Factor, conventions: &Conventions) {
    for (field, count) in fields.levels().iter().zip(fields.counts()) {
        let cell = tidy(field);
        if !conventions.is_missing(&cell) {
            census.add(&cell, count);
        }
    }
}
