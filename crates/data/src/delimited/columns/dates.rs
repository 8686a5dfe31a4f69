//! Reads a column of dates or times.
//!
//! Day first and month first are the two readings of `05/01/2024`. The one that is consistent with
//! the whole column is taken.

use statlearn_compute::parallel;

use super::doubt::Cause;
use crate::Kind;
use crate::column::{Factor, Times};
use crate::delimited::values::{Moment, Written};

/// Reading one date takes about as long as this many multiply-adds.
const WORK_OF_A_DATE: usize = 500;

/// A cause, and the code of the level that has it.
pub type LevelDoubt = (usize, Cause);

#[derive(Default)]
pub struct DateColumn {
    pub format: Option<String>,
    /// Set by the user, or shown by an earlier chunk.
    pub day_first: Option<bool>,
    /// The order in the training file.
    pub precedent: Option<bool>,
    /// Whether some date has depended on the order.
    pub has_used_order: bool,
    kind: Option<Kind>,
}

impl DateColumn {
    pub fn new(format: Option<String>, day_first: Option<bool>, precedent: Option<bool>) -> Self {
        Self { format, day_first, precedent, ..Self::default() }
    }

    pub fn read(&mut self, text: &Factor) -> Result<Times, LevelDoubt> {
        let parse = |level: &str| match &self.format {
            Some(format) => Moment::with_format(level, format).map(Written::Unambiguous),
            None => Written::parse(level),
        };
        let written = parallel::map_sized(text.levels().iter(), WORK_OF_A_DATE, parse);
        self.day_first = self.day_first.or_else(|| shown_order(&written));
        let mut values = Vec::with_capacity(written.len());
        for (code, written) in written.into_iter().enumerate() {
            let moment = self.resolve(written).map_err(|cause| (code, cause))?;
            self.widen(moment.kind).map_err(|cause| (code, cause))?;
            values.push(moment.nanos);
        }
        let values = text.spread(&values, Times::MISSING).collect();
        Ok(Times { kind: self.kind.unwrap_or(Kind::Date), values })
    }

    fn resolve(&mut self, written: Option<Written>) -> Result<Moment, Cause> {
        match written {
            None => Err(self.format.clone().map_or(Cause::NotADate, Cause::NotInFormat)),
            Some(Written::ShortYear) => Err(Cause::ShortYear),
            Some(Written::Unambiguous(moment)) => Ok(moment),
            Some(Written::Numbered { day_first: Some(a), month_first: Some(b) }) if a == b => Ok(a),
            Some(Written::Numbered { day_first, month_first }) => {
                self.day_first = self.day_first.or(self.precedent);
                self.has_used_order = true;
                let is_day_first = self.day_first.ok_or(Cause::DayOrMonth)?;
                if is_day_first { day_first } else { month_first }.ok_or(Cause::NotADate)
            }
        }
    }

    /// Dates may stand among date-times, since some programs leave midnight out.
    fn widen(&mut self, kind: Kind) -> Result<(), Cause> {
        self.kind = Some(match (self.kind.unwrap_or(kind), kind) {
            (earlier, kind) if earlier == kind => kind,
            (Kind::Date, Kind::DateTime) | (Kind::DateTime, Kind::Date) => Kind::DateTime,
            (Kind::Time, _) | (_, Kind::Time) => return Err(Cause::NotADate),
            _ => return Err(Cause::MixedZones),
        });
        Ok(())
    }
}

/// Whether the day is first in the first date that has only one reading.
fn shown_order(written: &[Option<Written>]) -> Option<bool> {
    written.iter().find_map(|written| match written {
        Some(Written::Numbered { month_first: None, .. }) => Some(true),
        Some(Written::Numbered { day_first: None, .. }) => Some(false),
        _ => None,
    })
}
