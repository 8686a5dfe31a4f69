//! The functions that a formula may call. There are no others, so a formula runs no code.

use statlearn_core::Result;
use statlearn_data::design::Survey;
use statlearn_data::nearest;
use statlearn_linalg_utils::sample_divisor;

use super::dates::DATE_PARTS;
use super::evaluator::Evaluator;
use super::value::{Factor, Value};
use crate::Contrasts;
use crate::syntax::{Argument, Expression, Form};

pub(super) type Function = (&'static str, fn(f64) -> f64);
type Summary = (&'static str, fn(&[f64], &mut Survey) -> Result<f64>);

const ELEMENTWISE: [Function; 11] = [
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("floor", f64::floor),
    ("ceiling", f64::ceil),
    ("as.numeric", |x| x),
];

/// These are learnt from the training rows, and keep their values for new ones.
const SUMMARIES: [Summary; 5] = [
    ("mean", mean),
    ("sd", |x, survey| root_mean_square(x, mean(x, survey)?, survey)),
    ("median", |x, survey| Ok(survey.quantiles(x, &[0.5])?.map_or(f64::NAN, |median| median[0]))),
    ("min", |x, survey| Ok(survey.range(x)?[0])),
    ("max", |x, survey| Ok(survey.range(x)?[1])),
];

const OTHERS: [&str; 18] = [
    "I",
    "offset",
    "c",
    "log",
    "pmin",
    "pmax",
    "ifelse",
    "is.na",
    "scale",
    "factor",
    "as.factor",
    "ordered",
    "relevel",
    "C",
    "cut",
    "poly",
    "bs",
    "ns",
];

fn sum_of(x: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    /// Sums side by side vectorise, and gather less rounding.
    const N_SUMS: usize = 8;
    let mut sums = [0.0; N_SUMS];
    for chunk in x.chunks(N_SUMS) {
        sums.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += term(x));
    }
    sums.iter().sum()
}

fn mean(x: &[f64], survey: &mut Survey) -> Result<f64> {
    Ok(survey.mean(x)?.0)
}

fn root_mean_square(x: &[f64], center: f64, survey: &mut Survey) -> Result<f64> {
    let [squares, count] =
        survey.array(|| [sum_of(x, |x| (x - center).powi(2)), x.len() as f64])?;
    Ok((squares / sample_divisor(count)?).sqrt())
}

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(
        &mut self,
        function: &str,
        arguments: &'a [Argument],
        call: &'a Expression,
    ) -> Result<Value<'a>> {
        match function {
            "I" | "offset" => self.value(self.bind(arguments, ["x"], call)?.0),
            "c" => arguments
                .iter()
                .map(|argument| self.value(&argument.value))
                .collect::<Result<_>>()
                .map(Value::List),
            "log" => self.logarithm(arguments, call),
            "pmin" => self.of_two(arguments, call, |a, b| if a < b || a.is_nan() { a } else { b }),
            "pmax" => self.of_two(arguments, call, |a, b| if a > b || a.is_nan() { a } else { b }),
            "ifelse" => self.choice(arguments, call),
            "is.na" => self.is_missing(arguments, call),
            "scale" => self.scale(arguments, call),
            "factor" | "as.factor" => self.declared_factor(arguments, call, Contrasts::Treatment),
            "ordered" => self.declared_factor(arguments, call, Contrasts::Polynomial),
            "relevel" => self.relevel(arguments, call),
            "C" => self.with_contrasts(arguments, call),
            "cut" => self.cut(arguments, call),
            "poly" => self.polynomial(arguments, call),
            "bs" => self.b_splines(arguments, call),
            "ns" => self.natural_splines(arguments, call),
            _ => self.listed(function, arguments, call),
        }
    }

    fn listed(
        &mut self,
        function: &str,
        arguments: &'a [Argument],
        call: &'a Expression,
    ) -> Result<Value<'a>> {
        let x = self.bind(arguments, ["x"], call).map(|(x, _)| x);
        if let Some(elementwise) = find(&ELEMENTWISE, function) {
            let x = x?;
            let value = self.value(x)?;
            return self.map(value, x, elementwise);
        }
        if let Some(part) = find(&DATE_PARTS, function) {
            let x = x?;
            return match self.value(x)? {
                times @ Value::Times(_) => self.map(times, x, part),
                other => Err(self.misfit(x, "dates or times", &other)),
            };
        }
        if let Some(summary) = find(&SUMMARIES, function) {
            let x = self.numbers(x?)?;
            return self
                .memory
                .array(|survey| Ok([summary(&x, survey)?]))
                .map(|[value]| Value::Constant(value));
        }
        let mut known = OTHERS.to_vec();
        known.extend(ELEMENTWISE.iter().chain(&DATE_PARTS).map(|entry| entry.0));
        known.extend(SUMMARIES.map(|entry| entry.0));
        let cause = match nearest(function, &known) {
            _ if function == "cbind" => {
                "cbind can only be the response, as cbind(successes, failures)".to_owned()
            }
            Some(near) => format!("there is no function {function}; did you mean {near}?"),
            None => format!("there is no such function; a formula knows {}", known.join(", ")),
        };
        Err(self.mistake(call, cause))
    }

    fn logarithm(&mut self, arguments: &'a [Argument], call: &Expression) -> Result<Value<'a>> {
        let (x, [_, base]) = self.bind(arguments, ["x", "base"], call)?;
        let value = self.value(x)?;
        let unit = base.map(|base| self.constant(base)).transpose()?.map_or(1.0, f64::ln);
        self.map(value, x, |x| x.ln() / unit)
    }

    fn of_two(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
        function: fn(f64, f64) -> f64,
    ) -> Result<Value<'a>> {
        let (x, [_, y]) = self.bind(arguments, ["x", "y"], call)?;
        let x = self.value(x)?;
        let y = self.value(self.required(y, "y", call)?)?;
        self.zip(x, y, call, function)
    }

    fn choice(&mut self, arguments: &'a [Argument], call: &Expression) -> Result<Value<'a>> {
        let (test, [_, yes, no]) = self.bind(arguments, ["test", "yes", "no"], call)?;
        let test = self.numbers(test)?;
        // The branch that a row does not take may be undefined there.
        let mut branch = |branch, name| {
            let branch = self.required(branch, name, call)?;
            let value = self.value(branch)?;
            self.as_numbers(value, branch)
        };
        let yes = branch(yes, "yes")?;
        let no = branch(no, "no")?;
        Ok(Value::Numbers(
            (0..test.len()).map(|row| if test[row] != 0.0 { yes[row] } else { no[row] }).collect(),
        ))
    }

    fn is_missing(&mut self, arguments: &'a [Argument], call: &Expression) -> Result<Value<'a>> {
        let (x, _) = self.bind(arguments, ["x"], call)?;
        let Form::Name(name) = &x.form else {
            return Err(self.mistake(x, "is.na takes the name of a column"));
        };
        let column = self.column(name, x)?;
        Ok(Value::Factor(Factor::of_truths(
            (0..self.table.n_rows()).map(|row| column.is_missing(row)),
        )))
    }

    fn scale(&mut self, arguments: &'a [Argument], call: &Expression) -> Result<Value<'a>> {
        let (x, [_, center, scale]) = self.bind(arguments, ["x", "center", "scale"], call)?;
        let values = self.numbers(x)?;
        let center = self.given_or_learnt(center, 0.0, |survey| mean(&values, survey))?;
        let spread = |survey: &mut Survey| {
            root_mean_square(&values, center, survey)
                .map(|spread| if spread > 0.0 { spread } else { 1.0 })
        };
        let scale = self.given_or_learnt(scale, 1.0, spread)?;
        self.map(Value::Numbers(values), x, |x| (x - center) / scale)
    }

    /// An argument that is a number, `FALSE` for the `neutral` one, or by default `TRUE` to learn one.
    fn given_or_learnt(
        &mut self,
        argument: Option<&'a Expression>,
        neutral: f64,
        learn: impl FnOnce(&mut Survey) -> Result<f64>,
    ) -> Result<f64> {
        let is_flag = |form: &Form| {
            matches!(form, Form::Boolean(_))
                || matches!(form, Form::Name(name) if name == "T" || name == "F")
        };
        match argument {
            Some(number) if !is_flag(&number.form) => self.constant(number),
            _ if self.flag(argument, true)? => {
                self.memory.array(|survey| Ok([learn(survey)?])).map(|[value]| value)
            }
            _ => Ok(neutral),
        }
    }
}
