//! Numbers, with the spellings that tell codes apart.

use std::borrow::Cow;

use super::strings::Strings;

/// From 2⁵³ on, `f64` no longer tells neighbouring integers apart.
pub(crate) const FIRST_INEXACT_INTEGER: f64 = (1_u64 << 53) as f64;

#[derive(Clone, Default)]
pub(crate) struct Numbers {
    /// NaN is missing.
    pub values: Vec<f64>,
    /// In rising order, the rows that were written otherwise than their value prints: `02134`,
    /// `3.10`, `9007199254740993`.
    spelled_rows: Vec<u32>,
    spellings: Strings,
    has_large_integer: bool,
}

impl From<Vec<f64>> for Numbers {
    fn from(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }
}

impl Numbers {
    pub fn push_spelled(&mut self, value: f64, spelling: &str) {
        self.has_large_integer |=
            value.abs() >= FIRST_INEXACT_INTEGER && spelling.parse::<i128>().is_ok();
        self.spelled_rows.push(self.values.len() as u32);
        self.spellings.push(spelling);
        self.values.push(value);
    }

    #[inline]
    pub fn push_integer(&mut self, integer: Option<i128>) {
        match integer {
            None => self.values.push(f64::NAN),
            Some(small) if small.unsigned_abs() < FIRST_INEXACT_INTEGER as u128 => {
                self.values.push(small as i64 as f64);
            }
            Some(large) => self.push_spelled(large as f64, &large.to_string()),
        }
    }

    /// Whether all are whole, and `f64` cannot hold them all.
    pub fn are_large_integers(&self) -> bool {
        self.has_large_integer
            && self.values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
    }

    #[cfg(feature = "arrow")]
    pub fn spellings(&self) -> &Strings {
        &self.spellings
    }

    pub fn spelling(&self, row: usize) -> Option<&str> {
        let index = self.spelled_rows.binary_search(&u32::try_from(row).ok()?).ok()?;
        Some(self.spellings.get(index))
    }

    pub fn get(&self, row: usize) -> Option<f64> {
        self.values.get(row).copied().filter(|value| !value.is_nan())
    }

    pub fn integer(&self, row: usize) -> Option<i128> {
        let value = self.get(row)?;
        let is_integer = value.fract() == 0.0 && value.abs() < i128::MAX as f64;
        let written = self.spelling(row).and_then(|spelling| spelling.parse().ok());
        written.or(is_integer.then_some(value as i128))
    }

    /// A row's value, and what tells it from the large integers that round to the same `f64`.
    pub fn exact(&self, row: usize) -> Option<(f64, Option<i128>)> {
        // Adding zero makes −0 into 0.
        let value = self.get(row)? + 0.0;
        Some((value, if value.abs() < FIRST_INEXACT_INTEGER { None } else { self.integer(row) }))
    }

    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        let value = self.get(row)? + 0.0;
        Some(self.spelling(row).map_or_else(|| value.to_string().into(), Cow::from))
    }

    pub fn append(&mut self, other: &Self) {
        let offset = self.values.len() as u32;
        self.spelled_rows.extend(other.spelled_rows.iter().map(|row| row + offset));
        other.spellings.iter().for_each(|spelling| self.spellings.push(spelling));
        self.has_large_integer |= other.has_large_integer;
        self.values.extend_from_slice(&other.values);
    }

    pub fn pick(&self, rows: &[usize]) -> Self {
        if self.spelled_rows.is_empty() {
            return Vec::from_iter(rows.iter().map(|&row| self.values[row])).into();
        }
        let mut picked = Self::from(Vec::with_capacity(rows.len()));
        for &row in rows {
            match self.spelling(row) {
                Some(spelling) => picked.push_spelled(self.values[row], spelling),
                None => picked.values.push(self.values[row]),
            }
        }
        picked
    }
}
