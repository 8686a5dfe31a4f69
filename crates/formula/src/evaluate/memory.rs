//! What training learns, in the order in which evaluation asks for it.
//!
//! One evaluator serves training and prediction. Wherever it needs knots, levels or a mean, it asks
//! the memory, which learns them from the training rows or recalls them for new ones.

use std::borrow::Cow;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::design::{Categories, Quantity, Survey};

#[derive(Clone, PartialEq)]
pub(crate) enum Learnt {
    Quantity(Quantity),
    Categories(Categories),
    Numbers(Vec<f64>),
}

pub(crate) enum Memory<'a> {
    Learning(Vec<Learnt>, Survey),
    Recalling(std::slice::Iter<'a, Learnt>),
}

/// What was saved does not belong to the formula.
pub(crate) fn mismatch() -> Error {
    Error::new(ErrorKind::InvalidData, "what the design has learnt does not fit its formula")
}

impl<'a> Memory<'a> {
    pub fn recall(
        &mut self,
        learn: impl FnOnce(&mut Survey) -> Result<Learnt>,
    ) -> Result<Cow<'a, Learnt>> {
        match self {
            Self::Learning(all, survey) => Ok(Cow::Owned(all.push_mut(learn(survey)?).clone())),
            Self::Recalling(rest) => rest.next().map(Cow::Borrowed).ok_or_else(mismatch),
        }
    }

    pub fn numbers(
        &mut self,
        learn: impl FnOnce(&mut Survey) -> Result<Vec<f64>>,
    ) -> Result<Cow<'a, [f64]>> {
        let learn = |survey: &mut Survey| {
            let numbers = learn(survey)?;
            if numbers.iter().all(|number| number.is_finite()) {
                return Ok(Learnt::Numbers(numbers));
            }
            Err(Error::new(
                ErrorKind::Numerical,
                "the values are so large that this overflows; rescale them",
            ))
        };
        match self.recall(learn)? {
            Cow::Owned(Learnt::Numbers(numbers)) => Ok(numbers.into()),
            Cow::Borrowed(Learnt::Numbers(numbers)) => Ok(numbers.into()),
            _ => Err(mismatch()),
        }
    }

    /// As [`numbers`](Self::numbers), where there are `N`.
    pub fn array<const N: usize>(
        &mut self,
        learn: impl FnOnce(&mut Survey) -> Result<[f64; N]>,
    ) -> Result<[f64; N]> {
        self.numbers(|survey| learn(survey).map(Vec::from))?
            .as_array()
            .copied()
            .ok_or_else(mismatch)
    }

    /// What was learnt, and what is left of the survey.
    pub fn into_parts(self) -> (Vec<Learnt>, Survey) {
        match self {
            Self::Learning(all, survey) => (all, survey),
            Self::Recalling(_) => Default::default(),
        }
    }
}
