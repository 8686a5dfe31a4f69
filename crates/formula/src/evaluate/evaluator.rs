//! Walks an expression, and reads the columns that it names.

use std::borrow::Cow;
use std::f64::consts::PI;

use statlearn_compute::slices::all_finite;
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::design::{Categories, Quantity, Reading, Survey};
use statlearn_data::{Column, Missing, Table};

use super::memory::{Learnt, Memory};
use super::value::{Factor, Value};
use crate::syntax::{Argument, Expression, Form, mistake, pointing_at};

/// What becomes of missing values and of unseen categories.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Policy {
    pub missing: Missing,
    pub allows_unseen: bool,
}

pub(crate) struct Evaluator<'a> {
    /// The formula, for messages.
    pub text: &'a str,
    pub table: &'a Table,
    pub policy: Policy,
    pub memory: Memory<'a>,
    /// In training, where the columns of categories are noted.
    pub reading: Option<Reading>,
}

impl<'a> Evaluator<'a> {
    pub fn learning(text: &'a str, table: &'a Table, policy: Policy, survey: Survey) -> Self {
        Self {
            text,
            table,
            policy,
            memory: Memory::Learning(Vec::new(), survey),
            reading: Some(Reading::of(table)),
        }
    }

    pub fn recalling(
        text: &'a str,
        table: &'a Table,
        policy: Policy,
        learnt: &'a [Learnt],
    ) -> Self {
        Self { text, table, policy, memory: Memory::Recalling(learnt.iter()), reading: None }
    }

    pub fn value(&mut self, expression: &'a Expression) -> Result<Value<'a>> {
        match &expression.form {
            Form::Number(number) => Ok(Value::Constant(*number)),
            Form::Boolean(truth) => Ok(Value::Constant(f64::from(*truth))),
            Form::Text(text) => Ok(Value::Text(text)),
            Form::Name(name) => self.named(name, expression),
            Form::Dot => {
                Err(self.mistake(expression, "the dot stands for terms, and cannot be an argument"))
            }
            Form::Bracket(inner) => self.value(inner),
            Form::Unary(operator, inner) => self.unary(*operator, inner),
            Form::Chain(first, rest) => {
                let mut value = self.value(first)?;
                for (operator, operand) in rest {
                    let right = self.value(operand)?;
                    value = self.binary(value, *operator, right, expression)?;
                }
                Ok(value)
            }
            Form::Call(function, arguments) => self.call(function, arguments, expression),
        }
    }

    /// The table's column of this name.
    pub fn column(&self, name: &str, place: &Expression) -> Result<&'a Column> {
        self.table.column(name).map_err(|error| self.at(place, &error))
    }

    fn named(&mut self, name: &str, place: &Expression) -> Result<Value<'a>> {
        let column = self.column(name, place);
        let missing = self.policy.missing;
        let mut counts = None;
        let learnt = self.memory.recall(|survey| match (&column, name) {
            (Ok(column), _) if column.is_categorical() => {
                let learnt = Categories::learn(column, missing, 0, survey)?;
                counts = Some(learnt.1);
                Ok(Learnt::Categories(learnt.0))
            }
            (Ok(column), _) => Quantity::learn(column, missing, survey).map(Learnt::Quantity),
            // As in R, a column can hide these.
            (Err(_), "pi") => Ok(Learnt::Numbers(vec![PI])),
            (Err(_), "T") => Ok(Learnt::Numbers(vec![1.0])),
            (Err(_), "F") => Ok(Learnt::Numbers(vec![0.0])),
            (Err(error), _) => Err(error.clone()),
        })?;
        match &*learnt {
            Learnt::Categories(categories) => {
                self.categories(categories, counts, column?).map(Value::Factor)
            }
            Learnt::Quantity(quantity) if quantity.is_time() => {
                quantity.read(self.table, column?).map(Value::Times)
            }
            Learnt::Quantity(quantity) => quantity.read(self.table, column?).map(Value::Numbers),
            Learnt::Numbers(numbers) => {
                numbers.first().copied().map(Value::Constant).ok_or_else(super::mismatch)
            }
        }
    }

    pub(super) fn categories(
        &mut self,
        categories: &Categories,
        training_counts: Option<Vec<f64>>,
        column: &Column,
    ) -> Result<Factor> {
        if let (Some(reading), Memory::Learning(_, survey)) = (&mut self.reading, &mut self.memory)
        {
            reading.note(column, categories, survey)?;
        }
        let codes = categories.read(self.table, column, self.policy.allows_unseen)?;
        Ok(Factor {
            is_boolean: categories.is_boolean(),
            training_counts,
            ..Factor::new(categories.levels().clone(), codes)
        })
    }

    /// A finite number for each row.
    pub fn numbers(&mut self, expression: &'a Expression) -> Result<Cow<'a, [f64]>> {
        let value = self.value(expression)?;
        let numbers = self.as_numbers(value, expression)?;
        self.require_finite(&numbers, 1, expression)?;
        Ok(numbers)
    }

    pub fn as_numbers(&self, value: Value<'a>, place: &Expression) -> Result<Cow<'a, [f64]>> {
        match value {
            Value::Numbers(numbers) | Value::Times(numbers) => Ok(numbers),
            Value::Constant(number) => Ok(vec![number; self.table.n_rows()].into()),
            Value::Basis { values, width: 1 } => Ok(values.into()),
            Value::Factor(factor) if factor.is_boolean => {
                let truths = Vec::from_iter(
                    factor.levels.iter().map(|level| f64::from(level.eq_ignore_ascii_case("true"))),
                );
                // Training saw only the other truth value.
                let unseen = 1.0 - truths[0];
                Ok(factor.spread(&truths, unseen).collect())
            }
            other => Err(self.misfit(place, "numbers", &other)),
        }
    }

    pub fn require_finite(&self, values: &[f64], width: usize, place: &Expression) -> Result<()> {
        if all_finite(values) {
            return Ok(());
        }
        let first = values.iter().take_while(|value| value.is_finite()).count();
        Err(self.bad_row(
            first / width,
            place,
            format_args!("is {}; drop that row, or change the formula", values[first]),
        ))
    }

    pub(super) fn constant(&mut self, expression: &'a Expression) -> Result<f64> {
        match self.value(expression)? {
            Value::Constant(number) if !number.is_nan() => Ok(number),
            other => Err(self.misfit(expression, "one number", &other)),
        }
    }

    /// A whole number from 1 to `most`.
    pub(super) fn count(&mut self, expression: &'a Expression, most: usize) -> Result<usize> {
        let number = self.constant(expression)?;
        if number < 1.0 || number.fract() != 0.0 {
            return Err(self.mistake(expression, "a whole number from 1 up is needed"));
        }
        crate::limits::check("this", number as usize, most)
            .map_err(|error| self.at(expression, &error))?;
        Ok(number as usize)
    }

    pub(super) fn flag(
        &mut self,
        expression: Option<&'a Expression>,
        default: bool,
    ) -> Result<bool> {
        match expression {
            None => Ok(default),
            Some(Expression { form: Form::Name(name), .. }) if name == "T" || name == "F" => {
                Ok(name == "T")
            }
            Some(expression) => Ok(self.constant(expression)? != 0.0),
        }
    }

    /// The items of `c(…)`, or the one item that stands in its place.
    pub(super) fn list(&mut self, expression: &'a Expression) -> Result<Vec<Value<'a>>> {
        match self.value(expression)? {
            Value::List(items) => Ok(items),
            item @ (Value::Constant(_) | Value::Text(_)) => Ok(vec![item]),
            other => Err(self.misfit(expression, "a list such as c(1, 2)", &other)),
        }
    }

    /// A list of numbers or of dates, in rising order.
    pub(super) fn sorted_constants(&mut self, expression: &'a Expression) -> Result<Vec<f64>> {
        let items = self.list(expression)?;
        let mut numbers: Vec<f64> =
            items.iter().map(|item| self.as_constant(item, expression)).collect::<Result<_>>()?;
        crate::limits::check("this list", numbers.len(), crate::limits::PIECES)
            .map_err(|error| self.at(expression, &error))?;
        numbers.sort_by(f64::total_cmp);
        Ok(numbers)
    }

    /// A number, or a date in quotes.
    pub(super) fn as_constant(&self, value: &Value<'_>, place: &Expression) -> Result<f64> {
        let number = match value {
            Value::Constant(number) => Some(*number).filter(|number| !number.is_nan()),
            Value::Text(text) => statlearn_data::design::days_of_text(text),
            _ => None,
        };
        number
            .ok_or_else(|| self.misfit(place, "a number, or a date such as \"2024-01-31\",", value))
    }

    /// Matches arguments to parameters as R does: by name, and then in order. The first is required.
    pub fn bind<const N: usize>(
        &self,
        arguments: &'a [Argument],
        parameters: [&str; N],
        call: &Expression,
    ) -> Result<(&'a Expression, [Option<&'a Expression>; N])> {
        let mut bound = [None; N];
        let named = arguments.iter().filter(|argument| argument.name.is_some());
        let unnamed = arguments.iter().filter(|argument| argument.name.is_none());
        for Argument { name, value } in named.chain(unnamed) {
            let is_its_place = |&place: &usize| {
                bound[place].is_none() && name.as_ref().is_none_or(|name| name == parameters[place])
            };
            let Some(place) = (0..N).find(is_its_place) else {
                let cause = format!(
                    "this argument has no place; the function takes {}",
                    parameters.join(", ")
                );
                return Err(self.mistake(value, cause));
            };
            bound[place] = Some(value);
        }
        Ok((self.required(bound[0], parameters[0], call)?, bound))
    }

    pub fn required(
        &self,
        argument: Option<&'a Expression>,
        name: &str,
        call: &Expression,
    ) -> Result<&'a Expression> {
        argument.ok_or_else(|| self.mistake(call, format!("the argument {name} is missing")))
    }

    pub fn mistake(&self, place: &Expression, cause: impl Into<String>) -> Error {
        mistake(self.text, &place.span, cause)
    }

    pub fn at(&self, place: &Expression, error: &Error) -> Error {
        if place.span.is_empty() {
            error.clone()
        } else {
            pointing_at(self.text, &place.span, error)
        }
    }

    pub fn misfit(&self, place: &Expression, needed: &str, found: &Value<'_>) -> Error {
        let message =
            format!("{} gives {}, where {needed} should be", place.label(), found.description());
        self.at(place, &Error::new(ErrorKind::InvalidData, message))
    }

    pub fn bad_row(&self, row: usize, place: &Expression, cause: impl std::fmt::Display) -> Error {
        Error::new(
            ErrorKind::InvalidData,
            format!("{}: {} {cause}", self.table.mention(row), place.label()),
        )
    }
}
