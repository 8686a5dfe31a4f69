//! The values of a formula's variables on a table: R's model frame.

use std::borrow::Cow;

use statlearn_compute::slices::add_scaled;
use statlearn_core::{Error, Factors, OwnedFeatures, Result};
use statlearn_data::Table;
use statlearn_data::design::{Layout, Products, refuse_identifier};

use super::absorbed::absorbed;
use super::coding::{Coding, Evaluated};
use super::plan::Plan;
use crate::Formula;
use crate::evaluate::{Evaluator, Factor, Value, mismatch};
use crate::syntax::{Expression, Form};
use crate::terms::Terms;

/// A right side's values on some rows.
pub(super) struct Frame<'a> {
    n_rows: usize,
    /// For each variable that is in a term.
    pub variables: Vec<Option<Evaluated<'a>>>,
    offsets: Option<Vec<f64>>,
    absorbed: Option<Factors>,
}

impl Frame<'_> {
    pub fn write(self, terms: &Terms, coding: &Coding, layout: Layout) -> Result<OwnedFeatures> {
        let mut products = Products::new(self.n_rows, terms.terms.len());
        (0..terms.terms.len())
            .for_each(|term| products.push(coding.variables(terms, term, &self.variables)));
        let x = products.write(layout)?;
        Ok(x.with_names(coding.names.clone())
            .with_offsets(self.offsets)
            .with_absorbed(self.absorbed))
    }
}

pub(super) fn evaluate<'a>(
    formula: &Formula,
    plan: &'a Plan,
    evaluator: &mut Evaluator<'a>,
) -> Result<Frame<'a>> {
    let n_rows = evaluator.table.n_rows();
    let mut variables = Vec::with_capacity(plan.is_used.len());
    for (expression, &is_used) in plan.terms.variables.iter().zip(&plan.is_used) {
        variables.push(is_used.then(|| variable(expression, evaluator)).transpose()?);
    }
    for (name, contrasts) in &formula.contrasts {
        let place = plan.terms.variables.iter().position(|expression| expression.label() == *name);
        match place.and_then(|place| variables[place].as_mut()) {
            Some(Evaluated { value: Value::Factor(factor), .. }) => factor.contrasts = *contrasts,
            _ => {
                return Err(Error::setting(
                    "the name given to contrasts",
                    format_args!("{name:?}"),
                    "a factor of the formula",
                ));
            }
        }
    }
    let mut offsets: Option<Vec<f64>> = None;
    for &offset in &plan.terms.offsets {
        let values = evaluator.numbers(&plan.terms.variables[offset])?;
        add_scaled(offsets.get_or_insert_with(|| vec![0.0; n_rows]), 1.0, &values);
    }
    let absorbed = plan.absorbed.as_ref().map(|terms| absorbed(terms, evaluator)).transpose()?;
    Ok(Frame { n_rows, variables, offsets, absorbed })
}

/// Learns one of the [`Plan::evaluated`] variables, as [`evaluate`] does.
#[cfg(feature = "stream")]
pub(crate) fn learn_variable<'a>(
    plan: &'a Plan,
    index: usize,
    evaluator: &mut Evaluator<'a>,
) -> Result<()> {
    let expression = &plan.terms.variables[index];
    if plan.is_used[index] {
        variable(expression, evaluator).map(drop)
    } else {
        evaluator.numbers(expression).map(drop)
    }
}

/// A variable as numbers, a basis or a factor.
fn variable<'a>(
    expression: &'a Expression,
    evaluator: &mut Evaluator<'a>,
) -> Result<Evaluated<'a>> {
    let value = match evaluator.value(expression)? {
        Value::Factor(factor) => {
            let counts = training_counts(&factor, expression, evaluator)?;
            return Ok(Evaluated { value: Value::Factor(factor), counts });
        }
        Value::Basis { values, width } => {
            evaluator.require_finite(&values, width, expression)?;
            Value::Basis { values, width }
        }
        other => {
            let numbers = evaluator.as_numbers(other, expression)?;
            evaluator.require_finite(&numbers, 1, expression)?;
            Value::Numbers(numbers)
        }
    };
    Ok(Evaluated { value, counts: Cow::default() })
}

/// The training rows of each level. An interval or a truth value that had none is unseen.
fn training_counts<'a>(
    factor: &Factor,
    expression: &Expression,
    evaluator: &mut Evaluator<'a>,
) -> Result<Cow<'a, [f64]>> {
    let counts = evaluator.memory.numbers(|survey| match &factor.training_counts {
        Some(counts) => Ok(counts.clone()),
        None => survey.totals(|| factor.counts()),
    })?;
    if counts.len() != factor.levels.len() || !counts.iter().any(|&count| count > 0.0) {
        return Err(mismatch());
    }
    let is_unseen = |&code: &u32| counts.get(code as usize).is_none_or(|&count| count <= 0.0);
    if !evaluator.policy.allows_unseen
        && let Some(row) = factor.codes.iter().position(is_unseen)
    {
        let level = &factor.levels[factor.codes[row] as usize];
        let cause = format_args!(
            "is {level:?}, which it never was in training; correct it, or set allow_unseen"
        );
        return Err(evaluator.bad_row(row, expression, cause));
    }
    Ok(counts)
}

/// A bare column of names or IDs, as `.` brings in, would get a column for each row.
pub(super) fn refuse_identifiers(plan: &Plan, frame: &Frame<'_>, table: &Table) -> Result<()> {
    for (expression, variable) in plan.terms.variables.iter().zip(&frame.variables) {
        if let (Form::Name(name), Some(Evaluated { value: Value::Factor(_), counts })) =
            (&expression.form, variable)
        {
            refuse_identifier(table.column(name)?, counts)?;
        }
    }
    Ok(())
}
