//! Arithmetic, comparisons and logic, row by row.

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result};

use super::evaluator::Evaluator;
use super::value::{Factor, Value};
use crate::syntax::{Expression, Operator};

/// What a logarithm or a like function costs, in multiply-adds.
const FUNCTION_WORK: usize = 32;

impl<'a> Evaluator<'a> {
    pub(super) fn unary(
        &mut self,
        operator: Operator,
        operand: &'a Expression,
    ) -> Result<Value<'a>> {
        let value = self.value(operand)?;
        match operator {
            Operator::Not => self.compare(value, Value::Constant(0.0), operand, |a, b| a == b),
            Operator::Minus => self.map(value, operand, |x| -x),
            _ => Ok(value),
        }
    }

    pub(super) fn binary(
        &self,
        left: Value<'a>,
        operator: Operator,
        right: Value<'a>,
        whole: &Expression,
    ) -> Result<Value<'a>> {
        let has_labels =
            |value: &Value<'_>| matches!(value, Value::Factor(factor) if !factor.is_boolean);
        match operator {
            Operator::Plus => self.zip(left, right, whole, |a, b| a + b),
            Operator::Minus => self.zip(left, right, whole, |a, b| a - b),
            Operator::Times => self.zip(left, right, whole, |a, b| a * b),
            Operator::Over => self.zip(left, right, whole, |a, b| a / b),
            Operator::Power => {
                self.zip(left, right, whole, |a, b| if b == 2.0 { a * a } else { a.powf(b) })
            }
            Operator::Quotient => {
                self.zip(left, right, whole, |a, b| ((a - modulo(a, b)) / b).round())
            }
            Operator::Modulo => self.zip(left, right, whole, modulo),
            Operator::Equal | Operator::Unequal if has_labels(&left) || has_labels(&right) => {
                let truths = self.same_labels(left, right, whole)?;
                let is_wanted = operator == Operator::Equal;
                Ok(Value::Factor(Factor::of_truths(
                    truths.into_iter().map(|truth| truth == is_wanted),
                )))
            }
            Operator::Equal => self.compare(left, right, whole, |a, b| a == b),
            Operator::Unequal => self.compare(left, right, whole, |a, b| a != b),
            Operator::Less => self.compare(left, right, whole, |a, b| a < b),
            Operator::Greater => self.compare(left, right, whole, |a, b| a > b),
            Operator::AtMost => self.compare(left, right, whole, |a, b| a <= b),
            Operator::AtLeast => self.compare(left, right, whole, |a, b| a >= b),
            Operator::And => self.compare(left, right, whole, |a, b| a != 0.0 && b != 0.0),
            Operator::Or => self.compare(left, right, whole, |a, b| a != 0.0 || b != 0.0),
            Operator::In => {
                let items = if let Value::List(items) = right { items } else { vec![right] };
                Ok(Value::Factor(Factor::of_truths(
                    self.is_among(left, &items, whole)?.into_iter(),
                )))
            }
            Operator::Colon | Operator::Not => {
                Err(self.mistake(whole, format!("{operator} has no meaning inside a function")))
            }
        }
    }

    /// A function of each number.
    pub(super) fn map(
        &self,
        value: Value<'a>,
        place: &Expression,
        function: impl Fn(f64) -> f64 + Sync,
    ) -> Result<Value<'a>> {
        if let Value::Constant(number) = value {
            return Ok(Value::Constant(function(number)));
        }
        let x = self.as_numbers(value, place)?;
        Ok(Value::Numbers(parallel::from_fn(x.len(), FUNCTION_WORK, |row| function(x[row])).into()))
    }

    /// A function of each row's two numbers.
    pub(super) fn zip(
        &self,
        left: Value<'a>,
        right: Value<'a>,
        place: &Expression,
        function: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<Value<'a>> {
        match (left, right) {
            (left, constant @ (Value::Constant(_) | Value::Text(_))) => {
                let b = self.as_constant(&constant, place)?;
                self.map(left, place, |a| function(a, b))
            }
            (constant @ (Value::Constant(_) | Value::Text(_)), right) => {
                let a = self.as_constant(&constant, place)?;
                self.map(right, place, |b| function(a, b))
            }
            (left, right) => {
                let a = self.as_numbers(left, place)?;
                let b = self.as_numbers(right, place)?;
                Ok(Value::Numbers(a.iter().zip(&*b).map(|(&a, &b)| function(a, b)).collect()))
            }
        }
    }

    fn compare(
        &self,
        left: Value<'a>,
        right: Value<'a>,
        place: &Expression,
        holds: fn(f64, f64) -> bool,
    ) -> Result<Value<'a>> {
        // Whatever is compared with an undefined number is undefined, and not false.
        let truth = |a: f64, b: f64| {
            if a.is_nan() || b.is_nan() { f64::NAN } else { f64::from(holds(a, b)) }
        };
        match self.zip(left, right, place, truth)? {
            Value::Numbers(truths) => {
                self.require_finite(&truths, 1, place)?;
                Ok(Value::Factor(Factor::of_truths(truths.iter().map(|&truth| truth == 1.0))))
            }
            constant => Ok(constant),
        }
    }

    fn same_labels(
        &self,
        left: Value<'a>,
        right: Value<'a>,
        place: &Expression,
    ) -> Result<Vec<bool>> {
        match (left, right) {
            (Value::Factor(a), Value::Factor(b)) => {
                let same = |(&i, &j): (&u32, &u32)| {
                    a.levels
                        .get(i as usize)
                        .is_some_and(|level| Some(level) == b.levels.get(j as usize))
                };
                Ok(a.codes.iter().zip(&b.codes).map(same).collect())
            }
            (factor @ Value::Factor(_), item) | (item, factor) => {
                self.is_among(factor, &[item], place)
            }
        }
    }

    fn is_among(
        &self,
        value: Value<'a>,
        items: &[Value<'a>],
        place: &Expression,
    ) -> Result<Vec<bool>> {
        let Value::Factor(factor) = value else {
            let numbers: Vec<f64> =
                items.iter().map(|item| self.as_constant(item, place)).collect::<Result<_>>()?;
            let x = self.as_numbers(value, place)?;
            self.require_finite(&x, 1, place)?;
            return Ok(x.iter().map(|x| numbers.contains(x)).collect());
        };
        let mut is_listed = vec![false; factor.levels.len()];
        for item in items {
            if let Some(level) = self.level_of(&factor, item, place)? {
                is_listed[level] = true;
            }
        }
        Ok(factor.spread(&is_listed, false).collect())
    }

    /// The place of a level that the formula names. One that training lacks is likely a slip, unless
    /// unseen levels are expected.
    pub(super) fn level_of(
        &self,
        factor: &Factor,
        item: &Value<'_>,
        place: &Expression,
    ) -> Result<Option<usize>> {
        /// The levels that a message lists.
        const FEW: usize = 12;
        let written = match item {
            Value::Text(text) => format!("{text:?}"),
            Value::Constant(number) => number.to_string(),
            other => return Err(self.misfit(place, "a level in quotes", other)),
        };
        let found = factor.levels.iter().position(|level| item.is_level(level));
        if found.is_none() && !self.policy.allows_unseen {
            let message = format!(
                "there is no level {written}; the first levels are {:?}",
                &factor.levels[..factor.levels.len().min(FEW)]
            );
            return Err(self.at(place, &Error::new(ErrorKind::InvalidSetting, message)));
        }
        Ok(found)
    }
}

/// The remainder with the sign of the divisor, as in R.
fn modulo(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}
