//! Any column but text as numbers.

use std::borrow::Cow;

use statlearn_core::Result;

use super::{Column, SortKey, Values};

impl Column {
    /// The values as numbers, with NaN where one is missing. A boolean is 0 or 1. Dates and times
    /// count in days, since 1970 began or since midnight.
    ///
    /// # Errors
    ///
    /// If it holds text, or different integers that would round to one number.
    pub fn to_numbers(&self) -> Result<Cow<'_, [f64]>> {
        let each = |number: &dyn Fn(usize) -> Option<f64>| {
            Ok((0..self.len()).map(|row| number(row).unwrap_or(f64::NAN)).collect())
        };
        match &*self.values {
            Values::Booleans(_) => each(&|row| self.boolean(row).map(f64::from)),
            Values::Times(times) => each(&|row| times.days(row)),
            Values::Numbers(_) | Values::Text(_) => self.as_numbers().map(Cow::from),
        }
    }

    pub(crate) fn as_numbers(&self) -> Result<&[f64]> {
        let Values::Numbers(numbers) = &*self.values else {
            return Err(self.wrong_kind("numbers"));
        };
        if numbers.are_large_integers() {
            let mut keys: Vec<_> = self.sort_keys().into_iter().flatten().collect();
            keys.sort_unstable();
            let merge = |pair: &&[SortKey]| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1;
            if let Some([(_, first), (_, second)]) = keys.windows(2).find(merge) {
                return Err(self.error(format_args!(
                    "has {first} and {second}, which are one number in f64; use it as labels or \
                     categories, leave it out, or round it by making it a numeric_column"
                )));
            }
        }
        Ok(&numbers.values)
    }
}
