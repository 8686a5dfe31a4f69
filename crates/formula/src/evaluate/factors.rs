//! `factor`, `ordered`, `relevel` and `C`.

use statlearn_core::Result;
use statlearn_data::Column;
use statlearn_data::design::Categories;

use super::evaluator::Evaluator;
use super::memory::{Learnt, mismatch};
use super::value::{Factor, Value};
use crate::Contrasts;
use crate::syntax::{Argument, Expression, Form};

impl<'a> Evaluator<'a> {
    /// Any values as categories.
    pub fn factor(&mut self, expression: &'a Expression) -> Result<Factor> {
        if let Form::Name(name) = &expression.form {
            // A column keeps its labels, so that 02134 is not 2134.
            return self.levels_of(self.column(name, expression)?);
        }
        match self.value(expression)? {
            Value::Factor(factor) => Ok(factor),
            value => {
                let numbers = self.as_numbers(value, expression)?;
                self.require_finite(&numbers, 1, expression)?;
                self.levels_of(&Column::numeric(expression.label(), numbers))
            }
        }
    }

    fn levels_of(&mut self, column: &Column) -> Result<Factor> {
        let missing = self.policy.missing;
        let mut counts = None;
        let learnt = self.memory.recall(|survey| {
            let learnt = Categories::learn(column, missing, 0, survey)?;
            counts = Some(learnt.1);
            Ok(Learnt::Categories(learnt.0))
        })?;
        match &*learnt {
            Learnt::Categories(categories) => self.categories(categories, counts, column),
            _ => Err(mismatch()),
        }
    }

    pub(super) fn declared_factor(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
        contrasts: Contrasts,
    ) -> Result<Value<'a>> {
        let (x, [_, levels]) = self.bind(arguments, ["x", "levels"], call)?;
        let factor = Factor { contrasts, ..self.factor(x)? };
        let Some(levels) = levels else { return Ok(Value::Factor(factor)) };
        let listed = self.list(levels)?;
        crate::limits::check("this list", listed.len(), crate::limits::PIECES)
            .map_err(|error| self.at(levels, &error))?;
        let rank = |level: &String| {
            let place = listed.iter().position(|item| item.is_level(level));
            place.ok_or_else(|| {
                self.mistake(
                    levels,
                    format!("{} has the level {level:?}, which is not listed", x.label()),
                )
            })
        };
        let ranks: Vec<usize> = factor.levels.iter().map(rank).collect::<Result<_>>()?;
        let mut order = Vec::from_iter(0..ranks.len());
        order.sort_by_key(|&level| ranks[level]);
        Ok(Value::Factor(factor.reordered(&order)))
    }

    pub(super) fn relevel(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let (x, [_, reference]) = self.bind(arguments, ["x", "ref"], call)?;
        let factor = self.factor(x)?;
        let reference = self.required(reference, "ref", call)?;
        let level = match self.value(reference)? {
            // As in R, a number is a place among the levels, from 1.
            Value::Constant(_) => self.count(reference, factor.levels.len())? - 1,
            label => self.level_of(&factor, &label, reference)?.unwrap_or(0),
        };
        let mut order = Vec::from_iter(0..factor.levels.len());
        order[..=level].rotate_right(1);
        Ok(Value::Factor(factor.reordered(&order)))
    }

    pub(super) fn with_contrasts(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let (x, [_, kind]) = self.bind(arguments, ["object", "contr"], call)?;
        let factor = self.factor(x)?;
        let Some(kind) = kind else { return Ok(Value::Factor(factor)) };
        let contrasts = match &kind.form {
            Form::Name(name) | Form::Text(name) => Contrasts::named(name),
            _ => None,
        };
        let contrasts = contrasts.ok_or_else(|| {
            self.mistake(kind, "the contrasts must be treatment, sum, helmert or poly")
        })?;
        Ok(Value::Factor(Factor { contrasts, ..factor }))
    }
}
