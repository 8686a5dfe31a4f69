//! How a column is read as numbers, in training and later.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use statlearn_compute::slices::all_finite;
use statlearn_core::{Result, check};

use super::{Missing, Survey};
use crate::column::times;
use crate::{Column, Kind, Table};

/// What training learnt of a column of numbers, dates or times.
#[derive(Clone, PartialEq)]
pub struct Quantity {
    pub(crate) fill: Option<f64>,
    pub(crate) scale: Scale,
    pub(crate) unit: Option<String>,
}

/// Columns on one scale give numbers that mean the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    Plain,
    Calendar,
    Utc,
    TimeOfDay,
}

impl Scale {
    fn of(column: &Column) -> Self {
        match column.kind() {
            Kind::Number | Kind::LargeInteger | Kind::Boolean | Kind::Text => Self::Plain,
            Kind::Date | Kind::DateTime => Self::Calendar,
            Kind::Timestamp => Self::Utc,
            Kind::Time => Self::TimeOfDay,
        }
    }

    /// The number that some text stands for: a plain one, or a date or a time in ISO 8601.
    fn parse(self, text: &str) -> Option<f64> {
        let nanos = match self {
            Self::Plain => return text.parse().ok().filter(|number: &f64| number.is_finite()),
            Self::Utc => text.parse::<Timestamp>().ok()?.as_nanosecond(),
            // An offset would be dropped unnoticed.
            Self::Calendar if text.parse::<Timestamp>().is_ok() => return None,
            Self::Calendar => times::of_civil(text.parse::<DateTime>().ok()?),
            Self::TimeOfDay => times::of_time(text.parse::<Time>().ok()?),
        };
        Some(times::days(nanos))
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

/// A date, a time or a timestamp in ISO 8601, in the days of [`Column::to_numbers`].
pub fn days_of_text(text: &str) -> Option<f64> {
    [Scale::Utc, Scale::Calendar, Scale::TimeOfDay].iter().find_map(|scale| scale.parse(text))
}

impl Quantity {
    /// Learns the column's scale and unit, and the value that fills its gaps.
    pub fn learn(column: &Column, missing: Missing, survey: &mut Survey) -> Result<Self> {
        let numbers = column.to_numbers()?;
        let present = || -> Vec<f64> { numbers.iter().copied().filter(|x| !x.is_nan()).collect() };
        let learnt = |value: Option<f64>| value.ok_or_else(|| column.without_values());
        let fill = match missing {
            Missing::Refuse => None,
            Missing::Value(value) => Some(value),
            Missing::Median => {
                Some(learnt(survey.quantiles(&present(), &[0.5])?.map(|median| median[0]))?)
            }
            Missing::Mean => {
                let (mean, count) = survey.mean(&present())?;
                Some(learnt((count > 0.0).then_some(mean))?)
            }
        };
        Self { fill, scale: Scale::of(column), unit: column.unit.clone() }.checked()
    }

    pub(crate) fn checked(self) -> Result<Self> {
        check::number("the value for missing entries", self.fill.unwrap_or(0.0))?;
        Ok(self)
    }

    /// Whether the numbers are dates or times, in days.
    pub fn is_time(&self) -> bool {
        self.scale != Scale::Plain
    }

    /// The numbers of a column of this table, with its gaps filled.
    pub fn read<'a>(&self, table: &Table, column: &'a Column) -> Result<Cow<'a, [f64]>> {
        let mut numbers = if column.values.are_all_missing() {
            vec![f64::NAN; table.n_rows()].into()
        } else if column.kind() == Kind::Text {
            self.parse(column)?.into()
        } else {
            self.check(column)?;
            column.to_numbers()?
        };
        // A table holds no infinity.
        if !all_finite(&numbers) {
            let Some(fill) = self.fill else {
                return table.require_complete(column).map(|()| numbers);
            };
            numbers
                .to_mut()
                .iter_mut()
                .filter(|number| number.is_nan())
                .for_each(|gap| *gap = fill);
        }
        Ok(numbers)
    }

    /// Numbers that have come as text, as they do in JSON or from a form.
    fn parse(&self, column: &Column) -> Result<Vec<f64>> {
        let parse = |text: &str| match self.unit.as_deref() {
            Some("%") => self.scale.parse(text.strip_suffix('%')?),
            _ => self.scale.parse(text),
        };
        let labels = column.as_factor();
        let numbers: Option<Vec<f64>> = labels.levels().iter().map(parse).collect();
        let numbers = numbers.ok_or_else(|| column.wrong_kind(self.scale.values()))?;
        Ok(labels.spread(&numbers, f64::NAN).collect())
    }

    /// Requires that a new column's numbers mean what the training column's did.
    fn check(&self, column: &Column) -> Result<()> {
        // A bare number may stand for dollars or kilograms, but 12% may be written 12 or 0.12.
        let is_other_unit = match (self.unit.as_deref(), column.unit()) {
            (Some(trained), Some(unit)) => trained != unit,
            (Some(unit), None) | (None, Some(unit)) => unit == "%",
            (None, None) => false,
        };
        if Scale::of(column) != self.scale {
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
