//! What a column can hold.

use std::fmt;

/// What a [`Column`](crate::Column) holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Finite numbers. A column that was read without any value is of this kind.
    Number,
    /// Integers, of which some are too large for `f64` to hold exactly, as 64-bit IDs are.
    LargeInteger,
    /// Text, whose distinct values are the levels of a factor.
    Text,
    /// `true` and `false`.
    Boolean,
    /// Dates.
    Date,
    /// Times of day.
    Time,
    /// Dates with a time of day, in no stated time zone.
    DateTime,
    /// Instants, which were written with an offset or a time zone, and are held in UTC.
    Timestamp,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::LargeInteger => "large integer",
            Self::Text => "text",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Time => "time",
            Self::DateTime => "date-time",
            Self::Timestamp => "timestamp",
        })
    }
}
