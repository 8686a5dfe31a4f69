//! A table's response, as numbers or as classes.

use statlearn_core::{Class, Error, ErrorKind, Result};
use statlearn_data::design::Survey;
use statlearn_data::{Column, Table};

use crate::evaluate::{Evaluator, Factor, Learnt, Policy, Value};
use crate::syntax::{Expression, Form, backquoted, parse};

/// The left side of a formula, and what training learnt of it.
#[derive(Clone, PartialEq)]
pub struct Response {
    /// A formula that has it as its left side.
    pub(crate) text: String,
    expression: Expression,
    pub(crate) is_classes: bool,
    pub(crate) learnt: Vec<Learnt>,
}

/// A response on some rows.
pub enum Values {
    Numbers { y: Vec<f64>, trials: Option<Vec<f64>> },
    Classes(Vec<Class>),
}

/// The ways in which a [`Step`](statlearn_core::Step) can read a response: `f64`, [`Class`], or `()` for not at all.
pub trait Target: Sized + Clone + Sync {
    #[doc(hidden)]
    const IS_CLASSES: Option<bool>;

    /// The targets, and any binomial trials.
    #[doc(hidden)]
    fn of(values: Values) -> Option<(Vec<Self>, Option<Vec<f64>>)>;
}

impl Target for f64 {
    const IS_CLASSES: Option<bool> = Some(false);

    fn of(values: Values) -> Option<(Vec<Self>, Option<Vec<f64>>)> {
        if let Values::Numbers { y, trials } = values { Some((y, trials)) } else { None }
    }
}

impl Target for Class {
    const IS_CLASSES: Option<bool> = Some(true);

    fn of(values: Values) -> Option<(Vec<Self>, Option<Vec<f64>>)> {
        if let Values::Classes(y) = values { Some((y, None)) } else { None }
    }
}

impl Target for () {
    const IS_CLASSES: Option<bool> = None;

    fn of(_values: Values) -> Option<(Vec<Self>, Option<Vec<f64>>)> {
        Some((Vec::new(), None))
    }
}

impl Response {
    /// The formula whose response is just this column.
    pub(crate) fn formula_of(column: &str) -> String {
        format!("{} ~ .", backquoted(column))
    }

    /// The left side of a formula, if it has one.
    pub(crate) fn parse(text: &str, is_classes: bool, learnt: Vec<Learnt>) -> Result<Option<Self>> {
        Ok(parse(text)?.response.map(|expression| Self {
            text: text.to_owned(),
            expression,
            is_classes,
            learnt,
        }))
    }

    pub(crate) fn name(&self) -> String {
        self.expression.label()
    }

    /// Learns from the rows that the survey covers, and gives the table's values.
    pub(crate) fn learn(&mut self, table: &Table, survey: &mut Survey) -> Result<Values> {
        let mut evaluator =
            Evaluator::learning(&self.text, table, Policy::default(), std::mem::take(survey));
        let values = self.evaluate(&mut evaluator);
        (self.learnt, *survey) = evaluator.memory.into_parts();
        values
    }

    /// The names that it reads.
    pub(crate) fn columns(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.expression.collect_names(&mut names);
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(String::from).collect()
    }

    /// Its numbers, or the places of its classes, with any binomial trials.
    #[cfg(feature = "stream")]
    pub(crate) fn as_numbers(&self, table: &Table) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
        if self.is_classes {
            let codes = self.recalling(table).factor(&self.expression)?.codes;
            return Ok((codes.into_iter().map(f64::from).collect(), None));
        }
        f64::of(self.values(table)?).ok_or_else(|| other_kind("classes", "labels"))
    }

    pub(crate) fn as_column(&self, table: &Table) -> Result<Column> {
        let mut evaluator =
            Evaluator::learning(&self.text, table, Policy::default(), Survey::default());
        match (evaluator.value(&self.expression)?, &self.expression.form) {
            (_, Form::Name(name)) => table.column(name).cloned(),
            (Value::Factor(Factor { levels, codes, .. }), _) => Ok(Column::textual(
                self.name(),
                codes.iter().map(|&code| levels[code as usize].as_str()),
            )),
            (value, _) => {
                let numbers = evaluator.as_numbers(value, &self.expression)?;
                evaluator.require_finite(&numbers, 1, &self.expression)?;
                Ok(Column::numeric(self.name(), numbers))
            }
        }
    }

    pub(crate) fn values(&self, table: &Table) -> Result<Values> {
        self.evaluate(&mut self.recalling(table))
    }

    fn recalling<'a>(&'a self, table: &'a Table) -> Evaluator<'a> {
        Evaluator::recalling(&self.text, table, Policy::default(), &self.learnt)
    }

    /// The classes, in order.
    pub(crate) fn classes(&self) -> Result<Vec<String>> {
        let no_rows =
            Table::new(self.columns().into_iter().map(|name| Column::numeric(name, [])).collect())?;
        Ok(self.recalling(&no_rows).factor(&self.expression)?.levels.to_vec())
    }

    /// Each row's class by name. A plain column may hold classes that training did not see.
    pub(crate) fn labels(&self, table: &Table) -> Result<Vec<String>> {
        let names = |classes: Vec<Class>| classes.iter().map(Class::to_string).collect();
        match (self.values(table), &self.expression.form) {
            (Ok(Values::Classes(classes)), _) => Ok(names(classes)),
            (Ok(Values::Numbers { .. }), _) => Err(other_kind("numbers", "response")),
            (Err(_), Form::Name(name)) => table.labels(name),
            (Err(error), _) => Err(error),
        }
    }

    fn evaluate<'a>(&'a self, evaluator: &mut Evaluator<'a>) -> Result<Values> {
        let expression = &self.expression;
        if let Some(arguments) = expression.call_of("cbind") {
            if self.is_classes {
                return Err(evaluator.mistake(
                    expression,
                    "a classifier takes one label for each row; use a binomial Glm for counts",
                ));
            }
            let (successes, [_, failures]) =
                evaluator.bind(arguments, ["successes", "failures"], expression)?;
            let y = evaluator.numbers(successes)?.into_owned();
            let failures =
                evaluator.numbers(evaluator.required(failures, "failures", expression)?)?;
            let trials = y
                .iter()
                .zip(&*failures)
                .map(|(successes, failures)| successes + failures)
                .collect();
            return Ok(Values::Numbers { y, trials: Some(trials) });
        }
        if self.is_classes {
            let Factor { levels, codes, .. } = evaluator.factor(expression)?;
            let classes = Vec::from_iter(
                levels.iter().zip(0..).map(|(level, place)| Class::new(place, level)),
            );
            return Ok(Values::Classes(
                codes.iter().map(|&code| classes[code as usize].clone()).collect(),
            ));
        }
        let y = match evaluator.value(expression)? {
            // As in R's binomial family, the second of two levels is a success.
            Value::Factor(factor) if factor.levels.len() == 2 && !factor.is_boolean => {
                factor.codes.into_iter().map(f64::from).collect()
            }
            Value::Factor(factor) if !factor.is_boolean => {
                let message = format!(
                    "the response {} has {} categories, but this estimator needs numbers; use a classifier",
                    expression.label(),
                    factor.levels.len()
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
            value => evaluator.as_numbers(value, expression)?.into_owned(),
        };
        evaluator.require_finite(&y, 1, expression)?;
        Ok(Values::Numbers { y, trials: None })
    }
}

pub(crate) fn other_kind(found: &str, method: &str) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("this model's response is {found}; call {method} for it"),
    )
}
