//! Is a first row of numbers a header, or data?
//!
//! Numbers can be names if they are in order, as years and wavelengths are, and something sets them
//! apart from the rows below. They can be data too, unless they are names as programs write them.

use super::readings::{Readings, has_empty_corner};
use super::row::Row;
use crate::delimited::values::{Amount, Mark};

const YEARS: std::ops::RangeInclusive<f64> = 1700.0..=2200.0;

/// A pattern sets the first row apart if under one in this many of the others show it.
const RARITY: usize = 10;

/// A number is out of scale if it is this many times above, or below, all others in its column.
const OUT_OF_SCALE: f64 = 10.0;

pub fn readings(first: &Row, rest: &[&Row]) -> Readings {
    let row = NumberedRow::new(first, rest);
    if row.names.is_empty() || !are_in_order(&row.names) {
        Readings::Data
    } else if row.is_quoted_alone() || row.is_run_of_years() {
        Readings::Header
    } else if row.counts_from_zero() {
        row.as_pandas_names()
    } else if row.is_set_apart() {
        Readings::Both
    } else {
        Readings::Data
    }
}

struct NumberedRow<'r> {
    first: &'r Row<'r>,
    rest: &'r [&'r Row<'r>],
    /// The fields in which the first row has a number, and those numbers.
    fields: Vec<usize>,
    names: Vec<f64>,
    /// The numbers that each other row has in those fields.
    others: Vec<Vec<f64>>,
}

impl<'r> NumberedRow<'r> {
    fn new(first: &'r Row, rest: &'r [&'r Row]) -> Self {
        let has_number = |&field: &usize| number(first.cell(field)).is_some();
        let fields: Vec<usize> = (0..first.cells.len()).filter(has_number).collect();
        let numbers =
            |row: &Row| fields.iter().filter_map(|&field| number(row.cell(field))).collect();
        let names = numbers(first);
        let others = rest.iter().map(|row| numbers(row)).collect();
        Self { first, rest, fields, names, others }
    }

    fn below(&self, field: usize) -> impl Iterator<Item = f64> {
        self.rest.iter().filter_map(move |row| number(row.cell(field)))
    }

    fn n_others(&self, pattern: fn(&[f64]) -> bool) -> usize {
        self.others.iter().filter(|numbers| pattern(numbers)).count()
    }

    fn is_rare(&self, pattern: fn(&[f64]) -> bool) -> bool {
        pattern(&self.names) && RARITY * self.n_others(pattern) < self.others.len()
    }

    /// R and Python quote names, and not numbers, unless a comma in them needs it.
    fn is_quoted_alone(&self) -> bool {
        self.fields.iter().all(|&field| {
            self.first.is_quoted(field)
                && !self.first.cell(field).contains(',')
                && self.rest.iter().all(|row| !row.is_quoted(field))
        })
    }

    fn is_run_of_years(&self) -> bool {
        are_years(&self.names) && are_evenly_spaced(&self.names) && self.n_others(are_years) == 0
    }

    fn counts_from_zero(&self) -> bool {
        self.names.iter().zip(0..).all(|(&name, place)| name == f64::from(place))
    }

    /// pandas numbers the columns that have no names. The fewer they are, the likelier it is that
    /// data start so by chance.
    fn as_pandas_names(&self) -> Readings {
        let is_above_text = self.others.iter().all(|numbers| numbers.len() < self.names.len());
        let is_unlike_data = is_above_text || self.is_rare(are_whole);
        match self.names.len() {
            _ if has_empty_corner(self.first, self.rest) => Readings::Header,
            1 if is_unlike_data => Readings::Both,
            1 => Readings::Data,
            _ if is_unlike_data => Readings::Header,
            2 => Readings::Both,
            _ if self.others.contains(&self.names) || self.starts_a_sequence() => Readings::Both,
            _ => Readings::Header,
        }
    }

    fn starts_a_sequence(&self) -> bool {
        self.fields.iter().zip(&self.names).any(|(&field, &name)| {
            let column: Vec<f64> = [name].into_iter().chain(self.below(field)).collect();
            are_evenly_spaced(&column)
        })
    }

    fn is_set_apart(&self) -> bool {
        has_empty_corner(self.first, self.rest)
            || self.is_out_of_scale()
            || (are_years(&self.names) && self.n_others(are_years) < self.others.len())
            || self.is_rare(are_evenly_spaced)
            || self.is_rare(|numbers| numbers.len() > 1 && are_whole(numbers))
            || self.is_rare(|numbers| numbers.len() > 2 && are_in_order(numbers))
    }

    fn is_out_of_scale(&self) -> bool {
        let dwarfs = |large: f64, small: f64| large.abs() > OUT_OF_SCALE * small.abs().max(1.0);
        self.fields.iter().zip(&self.names).all(|(&field, &name)| {
            self.below(field).all(|value| dwarfs(name, value))
                || self.below(field).all(|value| dwarfs(value, name))
        })
    }
}

/// Whether the numbers that stand among a header's words can be names too.
pub fn can_be_names(row: &Row) -> bool {
    let numbers: Vec<f64> = row.filled().filter_map(number).collect();
    are_in_order(&numbers) && (are_whole(&numbers) || numbers.len() > 2)
}

fn number(cell: &str) -> Option<f64> {
    let amount = Amount::parse(cell)?;
    amount.value(Mark::Point).or_else(|| amount.value(Mark::Comma))
}

fn are_in_order(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

fn are_whole(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.fract() == 0.0)
}

fn are_years(numbers: &[f64]) -> bool {
    !numbers.is_empty() && are_whole(numbers) && numbers.iter().all(|number| YEARS.contains(number))
}

fn are_evenly_spaced(numbers: &[f64]) -> bool {
    /// Steps that were printed to a few digits differ by about this much.
    const TOLERANCE: f64 = 1e-3;
    let [first, second, _, ..] = *numbers else { return false };
    let step = second - first;
    numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < TOLERANCE * step.abs())
}
