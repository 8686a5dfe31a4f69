//! How a column is read as a factor, in training and later.

use std::cell::LazyCell;
use std::sync::Arc;

use hashbrown::HashMap;
use statlearn_core::{Error, ErrorKind, Result};

use super::{Missing, Survey};
use crate::brief::quoted;
use crate::column::{FIRST_INEXACT_INTEGER, Factor, commonest};
use crate::{Column, Kind, Table};

/// In a shorter table, even true categories may differ in every row.
const LEAST_ROWS_OF_IDENTIFIERS: usize = 21;
/// The level in which rare ones are pooled.
const POOLED: &str = "(other)";

/// What training learnt of a factor. A clone shares its levels.
#[derive(Clone, PartialEq)]
pub struct Categories {
    levels: Arc<[String]>,
    places: Arc<HashMap<String, u32>>,
    /// The level of a missing value.
    pub(crate) fill: Option<usize>,
    /// The level of every label that is no level.
    pub(crate) other: Option<usize>,
    pub(crate) matching: Matching,
}

/// When a new label is a training level that is written otherwise.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Matching {
    /// Never.
    Text,
    /// `7.0` is `7`, but `3.10` is not `3.1`.
    Code,
    /// If it is the same number.
    Number,
    /// In any letter case.
    Boolean,
    /// With or without midnight.
    Date,
}

impl Matching {
    fn of(column: &Column) -> Self {
        match column.kind() {
            Kind::Text => Self::Text,
            Kind::Number | Kind::LargeInteger if column.has_spellings => Self::Code,
            Kind::Number | Kind::LargeInteger => Self::Number,
            Kind::Boolean => Self::Boolean,
            Kind::Date | Kind::Time | Kind::DateTime | Kind::Timestamp => Self::Date,
        }
    }

    /// What the labels that match have in common.
    fn key(self, label: &str) -> String {
        let number = label.parse().ok().filter(|x: &f64| x.abs() < FIRST_INEXACT_INTEGER);
        match (self, number, label.split_once('.')) {
            (Self::Number, Some(number), _) => (number + 0.0).to_string(),
            (Self::Code, _, Some((whole, zeros))) if zeros.bytes().all(|byte| byte == b'0') => {
                whole.into()
            }
            (Self::Boolean, ..) => label.to_ascii_lowercase(),
            (Self::Date, ..) => label.trim_end_matches("T00:00:00").into(),
            _ => label.into(),
        }
    }
}

/// Requires that a column, whose levels have these numbers of rows, is not text that differs in every row.
pub fn refuse_identifier(column: &Column, counts: &[f64]) -> Result<()> {
    if counts.len() >= LEAST_ROWS_OF_IDENTIFIERS
        && counts.iter().all(|&count| count == 1.0)
        && column.level_order.is_none()
    {
        return Err(
            column.degenerate("has other text in every row, like an identifier; exclude it")
        );
    }
    Ok(())
}

impl Categories {
    pub(crate) fn new(
        levels: Vec<String>,
        fill: Option<usize>,
        other: Option<usize>,
        matching: Matching,
    ) -> Result<Self> {
        let places: HashMap<String, u32> = levels.iter().cloned().zip(0..).collect();
        let is_level = |place: Option<usize>| place.unwrap_or(0) < levels.len();
        if places.len() != levels.len() || !is_level(fill) || !is_level(other) {
            return Err(Error::new(ErrorKind::InvalidData, "the categories are inconsistent"));
        }
        Ok(Self { levels: levels.into(), places: Arc::new(places), fill, other, matching })
    }

    /// Learns a column's levels, of which those with fewer than `least_rows` rows are pooled. It
    /// also gives the number of rows that are read as each.
    pub fn learn(
        column: &Column,
        missing: Missing,
        least_rows: usize,
        survey: &mut Survey,
    ) -> Result<(Self, Vec<f64>)> {
        let (mut levels, n_rows) = survey.levels(column)?;
        let n_present: usize = levels.iter().map(|(_, count)| count).sum();
        let has_rare = levels.iter().any(|&(_, count)| count < least_rows);
        if has_rare {
            levels.retain(|(name, count)| *count >= least_rows && name != POOLED);
        }
        let (mut names, mut counts): (Vec<String>, Vec<usize>) = levels.into_iter().unzip();
        let other = has_rare.then_some(names.len());
        if has_rare {
            names.push(POOLED.to_owned());
            counts.push(n_present - counts.iter().sum::<usize>());
        }
        let commonest = commonest(&counts).ok_or_else(|| column.without_values())?;
        let fill = (missing != Missing::Refuse).then_some(commonest);
        if fill.is_some() {
            counts[commonest] += n_rows - n_present;
        }
        let counts = counts.into_iter().map(|count| count as f64).collect();
        Ok((Self::new(names, fill, other, Matching::of(column))?, counts))
    }

    /// The levels, in order.
    pub fn levels(&self) -> &Arc<[String]> {
        &self.levels
    }

    /// Whether the levels are `false` and `true`.
    pub fn is_boolean(&self) -> bool {
        self.matching == Matching::Boolean
    }

    /// The level of each row of a column of this table. An unseen one, if that is allowed, is the
    /// number of levels.
    pub fn read(&self, table: &Table, column: &Column, allows_unseen: bool) -> Result<Vec<u32>> {
        let labels = column.as_factor();
        if self.fill.is_none() && labels.codes.contains(&Factor::MISSING) {
            table.require_complete(column)?;
        }
        let unseen = self.levels.len() as u32;
        let places = self.places(column, &labels, self.other.map_or(unseen, |other| other as u32));
        if let Some(code) = places.iter().position(|&place| place == unseen)
            && !allows_unseen
        {
            let cause = format!(
                "{} is not a category of the training data; correct it, or set allow_unseen",
                quoted(labels.levels().get(code))
            );
            return Err(table.error_at(labels.first_row_of(code), column, &cause));
        }
        Ok(labels.spread(&places, self.fill.unwrap_or(0) as u32).collect())
    }

    /// The place among the levels of each of a new column's labels.
    fn places(&self, column: &Column, labels: &Factor, unknown: u32) -> Vec<u32> {
        // A number that was not read from text has no spelling to tell it by.
        let matching = match (self.matching, Matching::of(column)) {
            (Matching::Code, Matching::Number) => Matching::Number,
            (trained, _) => trained,
        };
        let by_key = LazyCell::new(|| {
            let mut by_key = HashMap::new();
            for (level, place) in self.levels.iter().zip(0..) {
                by_key
                    .entry(matching.key(level))
                    .and_modify(|shared| *shared = None)
                    .or_insert(Some(place));
            }
            by_key
        });
        let place = |label: &str| match self.places.get(label) {
            Some(&place) => Some(place),
            None if matching == Matching::Text => None,
            None => *by_key.get(&matching.key(label))?,
        };
        labels.levels().iter().map(|label| place(label).unwrap_or(unknown)).collect()
    }
}
