//! How one column becomes features.

use std::collections::HashMap;

use crate::column::FIRST_INEXACT_INTEGER;
use crate::{Column, Kind};

#[derive(Clone, PartialEq)]
pub enum Rule {
    Number(Quantity),
    Indicators(Categories),
}

#[derive(Clone, PartialEq)]
pub struct Quantity {
    pub fill: Option<f64>,
    pub scale: Scale,
    pub unit: Option<String>,
}

/// Columns on one scale give numbers that mean the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Plain,
    Calendar,
    Utc,
    TimeOfDay,
}

impl Scale {
    pub fn of(column: &Column) -> Self {
        match column.kind() {
            Kind::Number | Kind::LargeInteger | Kind::Boolean | Kind::Text => Self::Plain,
            Kind::Date | Kind::DateTime => Self::Calendar,
            Kind::Timestamp => Self::Utc,
            Kind::Time => Self::TimeOfDay,
        }
    }

    fn values(self) -> &'static str {
        match self {
            Self::Plain => "numbers",
            Self::Calendar => "dates without a time zone",
            Self::Utc => "timestamps with a time zone",
            Self::TimeOfDay => "times of day",
        }
    }
}

impl Quantity {
    /// Requires that a new column's numbers mean what the training column's did.
    pub fn check(&self, column: &Column) -> statlearn_core::Result<()> {
        // A bare number may stand for dollars or kilograms, but 12% may be written 12 or 0.12.
        let is_other_unit = match (self.unit.as_deref(), column.unit()) {
            (Some(trained), Some(unit)) => trained != unit,
            (Some(unit), None) | (None, Some(unit)) => unit == "%",
            (None, None) => false,
        };
        if column.values.are_all_missing() {
            Ok(())
        } else if Scale::of(column) != self.scale || column.kind() == Kind::Text {
            Err(column.wrong_kind(self.scale.values()))
        } else if is_other_unit {
            let [unit, trained] =
                [column.unit(), self.unit.as_deref()].map(|u| u.unwrap_or("none"));
            Err(column.error(format_args!(
                "has the unit {unit}, but in training it had {trained}; write it as it was then"
            )))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Categories {
    pub levels: Vec<String>,
    pub fill: Option<usize>,
    /// The value of each level's indicator for an unseen category. If it is empty, they are zero.
    pub unseen: Vec<f64>,
    pub matching: Matching,
}

/// When a new label is a training level that is written otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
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
    pub fn of(column: &Column) -> Self {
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

impl Categories {
    /// The place among the levels of each of a new column's labels, unless it is unseen.
    pub fn places<'a>(
        &self,
        column: &Column,
        labels: impl Iterator<Item = &'a str>,
    ) -> Vec<Option<usize>> {
        // A number that was not read from text has no spelling to tell it by.
        let matching = match (self.matching, Matching::of(column)) {
            (Matching::Code, Matching::Number) => Matching::Number,
            (trained, _) => trained,
        };
        let exact: HashMap<&str, usize> = self.levels.iter().map(String::as_str).zip(0..).collect();
        let by_key = std::cell::LazyCell::new(|| {
            let mut by_key = HashMap::new();
            for (place, level) in self.levels.iter().enumerate() {
                by_key
                    .entry(matching.key(level))
                    .and_modify(|shared| *shared = None)
                    .or_insert(Some(place));
            }
            by_key
        });
        let place = |label: &str| {
            exact.get(label).copied().or_else(|| *by_key.get(&matching.key(label))?)
        };
        labels.map(place).collect()
    }
}
