//! Is the table's first row a header, or data?
//!
//! It can be data if it is like the rows below it. It can be a header if its cells can be names:
//! words that do not recur below, or numbers in order, as years and wavelengths are.

use statlearn_core::Result;

use super::row::Row;
use super::sample::Sample;
use crate::blocks::parse_error;
use crate::delimited::TableReader;
use crate::delimited::values::{Amount, Holds, Mark};

const YEARS: std::ops::RangeInclusive<f64> = 1700.0..=2200.0;

/// A pattern sets the first row apart if under one in this many of the others show it.
const RARITY: usize = 10;

/// A number is out of scale if it is this many times above, or below, all others in its column.
const OUT_OF_SCALE: f64 = 10.0;

enum Readings {
    Header,
    Data,
    Both,
}

pub fn is_header(sample: &Sample, index: usize, reader: &TableReader) -> Result<bool> {
    let first = &sample.rows[index];
    if let Some(has_header) = reader.header {
        return Ok(has_header);
    }
    let tally = sample.tally(first, reader);
    if reader.conventions.precedent.has_no_header && tally.n_words == 0 {
        return Ok(false);
    }
    let rest = sample.table_rows(index + 1);
    let readings = if !sample.fits(first) {
        if first.n_numbers() == 0 { Readings::Header } else { Readings::Data }
    } else if rest.is_empty() {
        if tally.n_values == 0 { Readings::Header } else { Readings::Data }
    } else if tally.n_words > 0 {
        of_words_above_values(first, tally.n_words, tally.n_values)
    } else if tally.n_values > 0 || first.n_numbers() == first.shape.n_filled {
        of_numbers(first, &rest, sample)
    } else {
        of_text(first, &rest, sample)
    };
    match readings {
        Readings::Header => Ok(true),
        Readings::Data => Ok(false),
        Readings::Both => Err(parse_error(
            first.lines.start,
            "this may be a header or a row of data; say which with header(true) or header(false)",
        )),
    }
}

/// Words above values are names, unless the row may be data with a mistake in it.
fn of_words_above_values(first: &Row, n_words: usize, n_values: usize) -> Readings {
    let numbers: Vec<f64> = first.filled().filter_map(number).collect();
    let are_labels = are_in_order(&numbers) && (are_whole(&numbers) || numbers.len() > 2);
    if n_words > 2 * n_values || are_labels { Readings::Header } else { Readings::Both }
}

fn of_text(first: &Row, rest: &[&Row], sample: &Sample) -> Readings {
    let recurs = |&field: &usize| {
        !first.cell(field).is_empty() && rest.iter().any(|row| row.cell(field) == first.cell(field))
    };
    let n_recurring = (0..sample.width).filter(recurs).count();
    let has_marker = sample.typed_fields().any(|(field, _)| !first.cell(field).is_empty());
    let has_gap = sample.typed_fields().any(|(field, _)| field > 0);
    if has_marker || 2 * n_recurring > sample.width {
        Readings::Data
    } else if (n_recurring == 0 || has_empty_corner(first, rest)) && !has_gap {
        Readings::Header
    } else {
        Readings::Both
    }
}

fn of_numbers(first: &Row, rest: &[&Row], sample: &Sample) -> Readings {
    let is_number = |&field: &usize| number(first.cell(field)).is_some();
    let fields: Vec<usize> = (0..sample.width).filter(is_number).collect();
    let numbers = |row: &Row| -> Vec<f64> {
        fields.iter().filter_map(|&field| number(row.cell(field))).collect()
    };
    let names = numbers(first);
    let others: Vec<Vec<f64>> = rest.iter().map(|row| numbers(row)).collect();
    let column = |field: usize| rest.iter().filter_map(move |row| number(row.cell(field)));
    let has_other_values = sample
        .typed_fields()
        .any(|(field, holds)| holds != Holds::Numbers && !first.cell(field).is_empty());
    if names.is_empty() || has_other_values || !are_in_order(&names) {
        return Readings::Data;
    }
    // R and Python quote names, and not numbers.
    let is_quoted_alone = |&field: &usize| {
        first.is_quoted(field)
            && !first.cell(field).contains(',')
            && rest.iter().all(|row| !row.is_quoted(field))
    };
    if fields.iter().all(is_quoted_alone) {
        return Readings::Header;
    }
    let is_rare = |pattern: fn(&[f64]) -> bool| {
        pattern(&names) && RARITY * others.iter().filter(|row| pattern(row)).count() < others.len()
    };

    // pandas numbers the columns that have no names.
    if names.iter().zip(0..).all(|(&name, place)| name == f64::from(place)) {
        let starts_sequence = |&field: &usize| {
            are_evenly_spaced(
                &number(first.cell(field)).into_iter().chain(column(field)).collect::<Vec<_>>(),
            )
        };
        let is_unlike_data = is_rare(are_whole) || others.iter().all(|row| row.len() < names.len());
        return match names.len() {
            _ if has_empty_corner(first, rest) => Readings::Header,
            1 if is_unlike_data => Readings::Both,
            1 => Readings::Data,
            _ if fields.iter().any(starts_sequence) && !is_rare(are_whole) => Readings::Both,
            2 if !is_unlike_data => Readings::Both,
            _ if others.contains(&names) => Readings::Both,
            _ => Readings::Header,
        };
    }
    if is_rare(|numbers| are_years(numbers) && are_evenly_spaced(numbers))
        && !others.iter().any(|row| are_years(row))
    {
        return Readings::Header;
    }
    let is_out_of_scale = |(&field, name): (&usize, &f64)| {
        let dwarfs = |large: f64, small: f64| large.abs() > OUT_OF_SCALE * small.abs().max(1.0);
        column(field).all(|value| dwarfs(*name, value))
            || column(field).all(|value| dwarfs(value, *name))
    };
    let is_set_apart = has_empty_corner(first, rest)
        || fields.iter().zip(&names).all(is_out_of_scale)
        || is_rare(are_years)
        || is_rare(are_evenly_spaced)
        || is_rare(|numbers| numbers.len() > 1 && are_whole(numbers))
        || is_rare(|numbers| numbers.len() > 2 && are_in_order(numbers))
        || (are_years(&names) && !others.iter().all(|row| are_years(row)));
    if is_set_apart { Readings::Both } else { Readings::Data }
}

/// Whether only the first row lacks its first cell, as a header above row names does.
fn has_empty_corner(first: &Row, rest: &[&Row]) -> bool {
    first.cell(0).is_empty() && rest.iter().all(|row| !row.cell(0).is_empty())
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
