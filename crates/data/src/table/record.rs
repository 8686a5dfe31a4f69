//! A table of one row, such as a request to a served model.

use statlearn_core::Result;

use super::Table;
use crate::Column;

/// One field of a [record](Table::record). With the feature `serde` it is read from a number, a
/// string, a boolean or null.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(untagged))]
#[non_exhaustive]
pub enum Value {
    /// No value.
    Missing,
    /// A boolean.
    Boolean(bool),
    /// An integer, which stays exact.
    Integer(i64),
    /// A number.
    Number(f64),
    /// Text. A model that expects a number or a date reads it as one, the date in ISO 8601.
    Text(String),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

value_from!(bool => Boolean, i32 => Integer, i64 => Integer, f64 => Number, &str => Text, String => Text);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, T::into)
    }
}

impl Table {
    /// A table of one row, from the name and the value of each field. A map from JSON will do.
    ///
    /// ```
    /// use statlearn_data::Table;
    ///
    /// let flat = Table::record([("area", 66.5.into()), ("district", "south".into())])?;
    /// assert_eq!(flat.numbers("area")?, [66.5]);
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    pub fn record(fields: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Result<Self> {
        let column = |(name, value)| match value {
            Value::Missing => Column::numeric(name, [f64::NAN]),
            Value::Boolean(value) => Column::booleans(name, [value]),
            Value::Integer(value) => Column::integers(name, [value]),
            Value::Number(value) => Column::numeric(name, [value]),
            Value::Text(value) => Column::textual(name, [value.as_str()]),
        };
        Self::new(fields.into_iter().map(column).collect())
    }
}
