//! `poly`, `bs` and `ns`: their arguments, and what they learn.

use std::borrow::Cow;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::design::Survey;

use super::evaluator::Evaluator;
use super::memory::mismatch;
use super::value::Value;
use crate::bases::{
    BSplines, NaturalSplines, Recurrence, orthonormal_polynomials, powers, tabulate,
};
use crate::limits;
use crate::syntax::{Argument, Expression};

/// The arguments that place a spline's knots.
struct Placement<'a> {
    df: Option<&'a Expression>,
    knots: Option<&'a Expression>,
    boundaries: Option<&'a Expression>,
    /// The number of columns without any inner knot.
    least_df: usize,
}

impl<'a> Evaluator<'a> {
    pub(super) fn polynomial(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let (x, [_, degree, raw]) = self.bind(arguments, ["x", "degree", "raw"], call)?;
        let x = self.numbers(x)?;
        let width = degree.map_or(Ok(1), |degree| self.count(degree, limits::DEGREE))?;
        let values = if self.flag(raw, false)? {
            tabulate(&x, width, |x, row, _| powers(x, row))?
        } else {
            let learn = |survey: &mut Survey| {
                orthonormal_polynomials(&x, width, survey).map(|(_, coefficients)| coefficients)
            };
            let coefficients = self.memory.numbers(learn).map_err(|error| self.at(call, &error))?;
            let recurrence = Recurrence::new(&coefficients, width).ok_or_else(mismatch)?;
            tabulate(&x, width, |x, row, _| recurrence.evaluate(x, row))?
        };
        Ok(Value::Basis { values, width })
    }

    pub(super) fn b_splines(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let parameters = ["x", "df", "knots", "degree", "intercept", "Boundary.knots"];
        let (x, [_, df, knots, degree, intercept, boundaries]) =
            self.bind(arguments, parameters, call)?;
        let x = self.numbers(x)?;
        let degree = degree
            .map_or(Ok(NaturalSplines::DEGREE), |degree| self.count(degree, limits::DEGREE))?;
        let n_dropped = usize::from(!self.flag(intercept, false)?);
        let breaks =
            self.breaks(&x, Placement { df, knots, boundaries, least_df: degree + 1 - n_dropped })?;
        let splines = BSplines::new(&breaks, degree).map_err(|error| self.at(call, &error))?;
        let width = splines.len() - n_dropped;
        let values = tabulate(&x, width, |x, row, scratch| splines.evaluate(x, 0, row, scratch))?;
        Ok(Value::Basis { values, width })
    }

    pub(super) fn natural_splines(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let parameters = ["x", "df", "knots", "intercept", "Boundary.knots"];
        let (x, [_, df, knots, intercept, boundaries]) = self.bind(arguments, parameters, call)?;
        let x = self.numbers(x)?;
        let n_dropped = usize::from(!self.flag(intercept, false)?);
        let breaks =
            self.breaks(&x, Placement { df, knots, boundaries, least_df: 2 - n_dropped })?;
        let splines =
            NaturalSplines::new(&breaks, n_dropped).map_err(|error| self.at(call, &error))?;
        let width = splines.len();
        let values = tabulate(&x, width, |x, row, scratch| splines.evaluate(x, row, scratch))?;
        Ok(Value::Basis { values, width })
    }

    /// The lower boundary, the inner knots, and the upper boundary.
    fn breaks(&mut self, x: &[f64], placement: Placement<'a>) -> Result<Cow<'a, [f64]>> {
        let knots = placement.knots.map(|knots| self.sorted_constants(knots)).transpose()?;
        let boundaries = placement.boundaries.map(|ends| self.boundaries(ends)).transpose()?;
        let n_knots = match placement.df {
            Some(df) => {
                self.count(df, limits::PIECES)?.checked_sub(placement.least_df).ok_or_else(
                    || self.mistake(df, format!("df must be at least {} here", placement.least_df)),
                )?
            }
            None => 0,
        };
        self.memory.numbers(|survey| {
            let [lower, upper] = boundaries.map_or_else(|| survey.range(x), Ok)?;
            let Some(knots) = knots else {
                return at_quantiles(x, n_knots, [lower, upper], survey);
            };
            // A fold's rows may all lie on one side of a given knot.
            let free_knots = if boundaries.is_some() { &[][..] } else { &knots };
            let first = *free_knots.first().unwrap_or(&lower);
            let last = *free_knots.last().unwrap_or(&upper);
            Ok([vec![lower.min(first)], knots, vec![upper.max(last)]].concat())
        })
    }

    fn boundaries(&mut self, argument: &'a Expression) -> Result<[f64; 2]> {
        let ends = self.sorted_constants(argument)?;
        ends.try_into().map_err(|_| self.mistake(argument, "two boundaries are needed"))
    }
}

/// Two boundaries, with knots between them at equally spaced quantiles of the values there.
fn at_quantiles(
    x: &[f64],
    n_knots: usize,
    [lower, upper]: [f64; 2],
    survey: &mut Survey,
) -> Result<Vec<f64>> {
    if n_knots == 0 {
        return Ok(vec![lower, upper]);
    }
    let inside = Vec::from_iter(x.iter().copied().filter(|x| (lower..=upper).contains(x)));
    let shares = Vec::from_iter((1..=n_knots).map(|index| index as f64 / (n_knots + 1) as f64));
    let no_values = || Error::new(ErrorKind::Shape, "no value lies between the boundary knots");
    let knots = survey.quantiles(&inside, &shares)?.ok_or_else(no_values)?;
    Ok([vec![lower], knots, vec![upper]].concat())
}
