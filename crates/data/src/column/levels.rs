//! Any column as a factor: its distinct values in order, and each row's place among them.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Column, Factor, Values};

pub(crate) struct Levels {
    /// The reference level comes first.
    pub names: Vec<String>,
    /// For each row, its place in `names`, or [`Factor::MISSING`].
    pub places: Vec<u32>,
}

impl Levels {
    pub fn of(column: &Column) -> Self {
        let factor = column.as_factor();
        let order = order_of_levels(&factor, column);
        let mut place_of_code = vec![0; order.len()];
        for (place, &code) in order.iter().enumerate() {
            place_of_code[code] = place as u32;
        }
        Self {
            names: order.iter().map(|&code| factor.levels().get(code).to_owned()).collect(),
            places: factor.spread(&place_of_code, Factor::MISSING).collect(),
        }
    }

    /// Each level's name and number of rows, without the rows' places.
    pub fn counted(column: &Column) -> Vec<(String, usize)> {
        let factor = column.as_factor();
        let counts = factor.counts();
        let level = |code: usize| (factor.levels().get(code).to_owned(), counts[code]);
        order_of_levels(&factor, column).into_iter().map(level).collect()
    }

    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for &place in self.places.iter().filter(|&&place| place != Factor::MISSING) {
            counts[place as usize] += 1;
        }
        counts
    }
}

/// The place of the greatest count; of several, the first.
pub(crate) fn commonest(counts: &[usize]) -> Option<usize> {
    (0..counts.len()).rev().max_by_key(|&place| counts[place])
}

/// An `f64` or a level, and then what is too fine for either.
pub(crate) type SortKey = (i64, i128);

impl Column {
    /// The number of distinct values, apart from missing ones.
    pub fn n_distinct(&self) -> usize {
        let mut keys: Vec<_> = self.sort_keys().into_iter().flatten().collect();
        keys.sort_unstable();
        keys.dedup();
        keys.len()
    }

    /// The distinct labels, the reference level first. Unless [`Table::with_levels`] has set their
    /// order, numbers and dates go by value, and text goes without regard to case, as in R.
    ///
    /// [`Table::with_levels`]: crate::Table::with_levels
    pub fn levels(&self) -> Vec<String> {
        Levels::of(self).names
    }

    /// For each row that has a value, a key that sorts as the value does.
    pub(crate) fn sort_keys(&self) -> Vec<Option<SortKey>> {
        let rows = 0..self.len();
        match &*self.values {
            Values::Numbers(numbers) if self.level_order.is_none() => {
                let key =
                    |(value, integer): (f64, Option<_>)| (number_key(value), integer.unwrap_or(0));
                rows.map(|row| numbers.exact(row).map(key)).collect()
            }
            Values::Times(times) if self.level_order.is_none() => {
                rows.map(|row| Some((0, times.get(row)?))).collect()
            }
            _ => {
                let key = |place: u32| (place != Factor::MISSING).then_some((place.into(), 0));
                Levels::of(self).places.into_iter().map(key).collect()
            }
        }
    }

    /// The rows' labels.
    pub(crate) fn as_factor(&self) -> Cow<'_, Factor> {
        match &*self.values {
            Values::Text(factor) | Values::Booleans(factor) => Cow::Borrowed(factor),
            Values::Numbers(numbers) => Cow::Owned(
                self.labelled_once(|row| (numbers.values[row].to_bits(), numbers.spelling(row))),
            ),
            Values::Times(times) => Cow::Owned(self.labelled_once(|row| times.values[row])),
        }
    }

    /// Prints only one of the rows that share a key, since printing is slow.
    fn labelled_once<K: std::hash::Hash + Eq>(&self, key: impl Fn(usize) -> K) -> Factor {
        let mut factor = Factor::default();
        let mut codes = hashbrown::HashMap::new();
        for row in 0..self.len() {
            let new_code = || factor.code(self.values.label(row).as_deref());
            let code = *codes.entry(key(row)).or_insert_with(new_code);
            factor.codes.push(code);
        }
        factor
    }
}

/// The codes of a column's labels: in the order that was set, or by value, or as in a dictionary.
fn order_of_levels(labels: &Factor, column: &Column) -> Vec<usize> {
    let level = |code: usize| labels.levels().get(code);
    let mut codes: Vec<usize> = (0..labels.levels().len()).collect();
    let row_of_code = LazyCell::new(|| {
        let mut row_of_code = vec![0; labels.levels().len()];
        for (row, &code) in labels.codes.iter().enumerate() {
            if code != Factor::MISSING {
                row_of_code[code as usize] = row;
            }
        }
        row_of_code
    });
    if let Some(order) = &column.level_order {
        let places: HashMap<&str, usize> = order.iter().map(String::as_str).zip(0..).collect();
        codes.sort_by_key(|&code| places.get(level(code)).copied().unwrap_or(order.len()));
    } else if let Values::Times(times) = &*column.values {
        codes.sort_by_key(|&code| times.values[row_of_code[code]]);
    } else if let Values::Numbers(numbers) = &*column.values {
        codes.sort_by_cached_key(|&code| {
            let exact = numbers.exact(row_of_code[code]);
            (exact.map(|(value, integer)| (number_key(value), integer)), level(code))
        });
    } else if let Some(numbers) = as_numbers(labels) {
        codes.sort_by_key(|&code| (number_key(numbers[code]), level(code)));
    } else {
        codes.sort_by_cached_key(|&code| dictionary_key(level(code)));
    }
    codes
}

fn as_numbers(labels: &Factor) -> Option<Vec<f64>> {
    let number = |level: &str| level.parse().ok().filter(|number: &f64| number.is_finite());
    labels.levels().iter().map(number).collect()
}

/// An integer that sorts as the number does.
fn number_key(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    if number < 0.0 { -magnitude } else { magnitude }
}

/// Sorts as R does in an English locale: punctuation before digits before letters. Accents only
/// break ties, and after them lower case comes first.
fn dictionary_key(text: &str) -> impl Ord + '_ {
    let lower_case = text.to_lowercase();
    let letters: Vec<_> = (lower_case.nfd().filter(|&c| !is_combining_mark(c)))
        .map(|c| (c.is_alphabetic(), c.is_numeric(), !matches!(c, ' ' | '_' | '-'), c))
        .collect();
    (letters, lower_case, std::cmp::Reverse(text))
}
