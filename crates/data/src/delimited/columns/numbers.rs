//! Reads a column of numbers.

use statlearn_core::Result;

use super::doubt::{Cause, Doubt};
use crate::column::{FIRST_INEXACT_INTEGER, Factor, Numbers};
use crate::delimited::fast::{Plain, plain_number, short_integer};
use crate::delimited::quotes::tidy;
use crate::delimited::records::Field;
use crate::delimited::values::{Amount, Decimal, Look, is_currency, split_flag};
use crate::limits;
use crate::reader::Conventions;

pub struct NumberFormat<'c> {
    pub conventions: &'c Conventions,
    pub missing_numbers: &'c [f64],
    pub decimal: Decimal,
    /// Whether the user made it a `numeric_column`.
    pub is_declared: bool,
}

#[derive(Default)]
pub struct NumberColumn {
    /// A cell that is in doubt is NaN, with its spelling.
    pub numbers: Numbers,
    /// The counts and the first cells run on over all chunks.
    n_cells: usize,
    n_missing: usize,
    n_words: usize,
    n_with_unit: usize,
    first_unit: Option<(String, Doubt)>,
    first_doubt: Option<Doubt>,
}

impl NumberColumn {
    /// Takes fields with their padding and quotes, and the line of each.
    #[inline]
    pub fn read<'t>(
        fields: impl Iterator<Item = Field<'t>>,
        lines: &[usize],
        format: &NumberFormat,
    ) -> Self {
        let numbers = Vec::with_capacity(lines.len()).into();
        let mut column = Self { numbers, n_cells: lines.len(), ..Self::default() };
        let mark = format.decimal.byte();
        let has_markers = !format.missing_numbers.is_empty();
        let is_marker = |value: f64| has_markers && format.missing_numbers.contains(&value);
        for (field, &line) in fields.zip(lines) {
            let plain = short_integer(&field).map(Plain::Printed);
            match plain.or_else(|| plain_number(&field.onwards()[..field.len()], mark)) {
                Some(Plain::Printed(value)) if !is_marker(value) => {
                    column.numbers.values.push(value)
                }
                plain => column.push_unusual(field.text(), plain, line, format),
            }
        }
        column
    }

    #[inline(never)]
    fn push_unusual(
        &mut self,
        field: &str,
        plain: Option<Plain>,
        line: usize,
        format: &NumberFormat,
    ) {
        if let Some(Plain::Spelled(value)) = plain
            && !format.missing_numbers.contains(&value)
            && !field.contains(',')
        {
            return self.numbers.push_spelled(value, field);
        }
        let cell = tidy(field);
        if format.conventions.is_missing(&cell) {
            return self.push_missing();
        }
        match plain_number(cell.as_bytes(), format.decimal.byte()) {
            Some(Plain::Printed(value)) if !format.missing_numbers.contains(&value) => {
                self.numbers.values.push(value);
            }
            _ => self.push_amount(&cell, line, format).unwrap_or_else(|cause| {
                self.numbers.push_spelled(f64::NAN, &cell);
                self.n_words += usize::from(Look::of(&cell) == Look::Word);
                self.first_doubt.get_or_insert_with(|| Doubt::new(line, &cell, cause));
            }),
        }
    }

    fn push_missing(&mut self) {
        self.numbers.values.push(f64::NAN);
        self.n_missing += 1;
    }

    fn push_amount(&mut self, cell: &str, line: usize, format: &NumberFormat) -> Result<(), Cause> {
        let drops_flags = format.conventions.drops_flags || format.is_declared;
        let Some(amount) = Amount::parse(cell) else {
            let (value, flag) = split_flag(cell);
            let is_flagged_gap = !value.is_empty() && format.conventions.is_missing(value);
            if !(format.is_declared || (is_flagged_gap && drops_flags)) {
                return Err(if is_flagged_gap && !flag.is_empty() {
                    Cause::Flag
                } else {
                    Cause::NotANumber
                });
            }
            self.push_missing();
            return Ok(());
        };
        if !amount.flag.is_empty() && !drops_flags {
            return Err(Cause::Flag);
        }
        let mark = format.decimal.mark_for(amount.digits).ok_or(Cause::DecimalMark)?;
        let value = amount.value(mark).ok_or(Cause::DecimalMark)?;
        if format.missing_numbers.contains(&value) {
            self.push_missing();
            return Ok(());
        }
        if !amount.unit.is_empty() {
            let first = || (amount.unit.to_owned(), Doubt::new(line, cell, Cause::UnitOnSome));
            let (unit, _) = self.first_unit.get_or_insert_with(first);
            if unit != amount.unit {
                return Err(Cause::OtherUnit(unit.clone()));
            }
            self.n_with_unit += 1;
        }
        if format.is_declared && value.abs() >= FIRST_INEXACT_INTEGER {
            self.numbers.values.push(value);
        } else {
            self.numbers.push_spelled(value, &mark.to_point(split_flag(cell).0.trim_matches('\'')));
        }
        Ok(())
    }

    pub fn append(&mut self, later: Self) -> Result<()> {
        limits::reserve(&mut self.numbers.values, later.numbers.values.len())?;
        self.numbers.append(&later.numbers);
        self.n_cells += later.n_cells;
        self.n_missing += later.n_missing;
        self.n_words += later.n_words;
        self.n_with_unit += later.n_with_unit;
        let other_unit = match (&self.first_unit, &later.first_unit) {
            (Some((unit, _)), Some((other, cell))) if unit != other => {
                Some(Doubt { cause: Cause::OtherUnit(unit.clone()), ..cell.clone() })
            }
            _ => None,
        };
        self.first_doubt = self.first_doubt.take().or(later.first_doubt).or(other_unit);
        self.first_unit = self.first_unit.take().or(later.first_unit);
        Ok(())
    }

    pub fn unit(&self) -> Option<String> {
        self.first_unit.as_ref().map(|(unit, _)| unit.clone())
    }

    /// `0.5` beside `12%` may be on either scale, while `3` beside `$4` is not.
    pub fn doubt(&self, format: &NumberFormat) -> Option<Doubt> {
        let is_on_some = self.n_with_unit < self.n_cells - self.n_missing && !format.is_declared;
        let partial = self.first_unit.as_ref().filter(|(unit, _)| is_on_some && !is_currency(unit));
        self.first_doubt.clone().or(partial.map(|(_, doubt)| doubt.clone()))
    }

    /// The column as text, if most of it has turned out to be words.
    pub fn as_words(&self) -> Option<Factor> {
        let cell = |row| match self.numbers.spelling(row) {
            Some(spelling) => spelling.into(),
            None => self.numbers.label(row).unwrap_or_default(),
        };
        let rows = 0..self.numbers.values.len();
        (2 * self.n_words > self.n_cells - self.n_missing)
            .then(|| rows.map(cell).map(Some).collect())
    }
}
