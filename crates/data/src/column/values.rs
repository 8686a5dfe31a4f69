//! The four ways in which a column is stored.

use std::borrow::Cow;

use super::{Factor, Kind, Numbers, Times};

#[derive(Clone)]
pub(crate) enum Values {
    Numbers(Numbers),
    Text(Factor),
    /// `false` and `true`, each in the one letter case in which it was first written.
    Booleans(Factor),
    Times(Times),
}

impl Values {
    pub fn missing(n_rows: usize) -> Self {
        Self::Numbers(vec![f64::NAN; n_rows].into())
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Numbers(numbers) if numbers.are_large_integers() => Kind::LargeInteger,
            Self::Numbers(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Booleans(_) => Kind::Boolean,
            Self::Times(times) => times.kind,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.values.len(),
            Self::Text(factor) | Self::Booleans(factor) => factor.codes.len(),
            Self::Times(times) => times.values.len(),
        }
    }

    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.get(row).is_none(),
            Self::Text(factor) | Self::Booleans(factor) => {
                factor.codes.get(row).is_none_or(|&code| code == Factor::MISSING)
            }
            Self::Times(times) => times.get(row).is_none(),
        }
    }

    pub fn are_all_missing(&self) -> bool {
        (0..self.len()).all(|row| self.is_missing(row))
    }

    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        match self {
            Self::Numbers(numbers) => numbers.label(row),
            Self::Text(factor) | Self::Booleans(factor) => factor.get(row).map(Cow::from),
            Self::Times(times) => times.label(row).map(Cow::from),
        }
    }

    pub fn pick(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(numbers.pick(rows)),
            Self::Text(factor) => Self::Text(factor.pick(rows)),
            Self::Booleans(factor) => Self::Booleans(factor.pick(rows)),
            Self::Times(Times { kind, values }) => Self::Times(Times {
                kind: *kind,
                values: rows.iter().map(|&row| values[row]).collect(),
            }),
        }
    }

    /// Adds later rows of the same column. If they are stored in another way, the column has had
    /// no value yet.
    pub fn append(&mut self, later: &Self) {
        match (&mut *self, later) {
            (Self::Numbers(numbers), Self::Numbers(later)) => numbers.append(later),
            (Self::Text(factor), Self::Text(later))
            | (Self::Booleans(factor), Self::Booleans(later)) => factor.append(later),
            (Self::Times(times), Self::Times(later)) => {
                times.kind = later.kind;
                times.values.extend_from_slice(&later.values);
            }
            _ => {
                *self = later.missing_like(self.len());
                self.append(later);
            }
        }
    }

    pub fn missing_like(&self, n_rows: usize) -> Self {
        let no_text = || std::iter::repeat_n(None::<&str>, n_rows).collect();
        match self {
            Self::Numbers(_) => Self::missing(n_rows),
            Self::Text(_) => Self::Text(no_text()),
            Self::Booleans(_) => Self::Booleans(no_text()),
            Self::Times(times) => Self::Times(Times::new(times.kind, vec![None; n_rows])),
        }
    }
}
