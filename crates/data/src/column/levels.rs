//! Any column as a factor: its distinct values in order, and each row's place among them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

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

    /// Each label's number of rows, and the value that it sorts by.
    pub fn keyed(column: &Column) -> KeyedLabels {
        let factor = column.as_factor();
        let keys = keys_of_labels(&factor, column);
        let level = |(code, count): (usize, usize)| {
            (factor.levels().get(code).to_owned(), (count, keys.get(code).copied()))
        };
        factor.counts().into_iter().enumerate().map(level).collect()
    }

    /// [`keyed`](Self::keyed) labels of such a column, as [`counted`](Self::counted) gives them.
    pub fn in_order(labels: KeyedLabels, column: &Column) -> Vec<(String, usize)> {
        let keys = Vec::from_iter(labels.values().filter_map(|&(_, key)| key));
        let labels = Vec::from_iter(labels);
        let order = order_of(
            &Vec::from_iter(labels.iter().map(|(label, _)| label.as_str())),
            &keys,
            column,
        );
        order.into_iter().map(|code| (labels[code].0.clone(), labels[code].1.0)).collect()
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

/// Each label's number of rows and, unless it is text, the value that it sorts by.
pub(crate) type KeyedLabels = BTreeMap<String, (usize, Option<SortKey>)>;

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
        if !self.is_categorical() {
            return (0..self.len()).map(|row| value_key(&self.values, row)).collect();
        }
        let key = |place: u32| (place != Factor::MISSING).then_some((place.into(), 0));
        Levels::of(self).places.into_iter().map(key).collect()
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

fn order_of_levels(labels: &Factor, column: &Column) -> Vec<usize> {
    order_of(&Vec::from_iter(labels.levels().iter()), &keys_of_labels(labels, column), column)
}

/// The value of each label of numbers or times; none for text.
fn keys_of_labels(labels: &Factor, column: &Column) -> Vec<SortKey> {
    if matches!(*column.values, Values::Text(_) | Values::Booleans(_)) {
        return Vec::new();
    }
    let mut row_of_code = vec![0; labels.levels().len()];
    for (row, &code) in labels.codes.iter().enumerate() {
        if code != Factor::MISSING {
            row_of_code[code as usize] = row;
        }
    }
    row_of_code.into_iter().map(|row| value_key(&column.values, row).unwrap_or_default()).collect()
}

/// The key of a row of numbers or times that has a value.
fn value_key(values: &Values, row: usize) -> Option<SortKey> {
    match values {
        Values::Numbers(numbers) => {
            numbers.exact(row).map(|(value, integer)| (number_key(value), integer.unwrap_or(0)))
        }
        Values::Times(times) => Some((0, times.get(row)?)),
        Values::Text(_) | Values::Booleans(_) => None,
    }
}

/// The places of a column's labels: in the order that was set, or by value, or as in a dictionary.
fn order_of(labels: &[&str], keys: &[SortKey], column: &Column) -> Vec<usize> {
    let mut codes: Vec<usize> = (0..labels.len()).collect();
    if let Some(order) = &column.level_order {
        let places: HashMap<&str, usize> = order.iter().map(String::as_str).zip(0..).collect();
        codes.sort_by_key(|&code| places.get(labels[code]).copied().unwrap_or(order.len()));
    } else if keys.len() == labels.len() {
        codes.sort_by_key(|&code| (keys[code], labels[code]));
    } else if let Some(numbers) = as_numbers(labels) {
        codes.sort_by_key(|&code| (number_key(numbers[code]), labels[code]));
    } else {
        codes.sort_by_cached_key(|&code| dictionary_key(labels[code]));
    }
    codes
}

fn as_numbers(labels: &[&str]) -> Option<Vec<f64>> {
    let number = |level: &&str| level.parse().ok().filter(|number: &f64| number.is_finite());
    labels.iter().map(number).collect()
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
