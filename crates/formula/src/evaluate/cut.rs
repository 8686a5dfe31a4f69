//! `cut`: a factor of the intervals that numbers fall in.

use statlearn_core::Result;

use super::evaluator::Evaluator;
use super::value::{Factor, Value};
use crate::limits;
use crate::syntax::{Argument, Expression};

/// R widens the training range by this share at each end, which shows in the outer labels.
const WIDENING: f64 = 1e-3;
/// The significant digits of a label, unless more are needed to tell the breaks apart.
const LEAST_DIGITS: usize = 3;
const MOST_DIGITS: usize = 17;

impl<'a> Evaluator<'a> {
    pub(super) fn cut(
        &mut self,
        arguments: &'a [Argument],
        call: &Expression,
    ) -> Result<Value<'a>> {
        let parameters = ["x", "breaks", "labels", "include.lowest", "right"];
        let (x, [_, breaks, labels, includes_lowest, right]) =
            self.bind(arguments, parameters, call)?;
        let values = self.numbers(x)?;
        let includes_lowest = self.flag(includes_lowest, false)?;
        let is_closed_right = self.flag(right, true)?;
        let argument = self.required(breaks, "breaks", call)?;
        let are_given = argument.call_of("c").is_some();
        let breaks = if are_given {
            self.sorted_constants(argument)?
        } else {
            let n_intervals = self.count(argument, limits::PIECES)?;
            self.memory
                .numbers(|survey| Ok(equal_breaks(survey.range(&values)?, n_intervals)))?
                .into_owned()
        };
        if breaks.len() < 2 || !breaks.is_sorted_by(|a, b| a < b) {
            return Err(self.mistake(
                argument,
                "there must be two or more breaks, all different; is the column constant?",
            ));
        }
        let intervals = Intervals { breaks, is_closed_right, includes_lowest };

        // Learnt intervals are open-ended, so that a new extreme has a place.
        if are_given && let Some(row) = values.iter().position(|&x| !intervals.cover(x)) {
            let cause = format_args!(
                "is {}, outside the breaks of cut; add -Inf or Inf to them",
                values[row]
            );
            return Err(self.bad_row(row, x, cause));
        }
        let levels = match labels {
            Some(labels) => self.given_labels(labels, intervals.len())?,
            None => intervals.labels(),
        };
        Ok(Value::Factor(Factor::new(
            levels.into(),
            values.iter().map(|&x| intervals.of(x)).collect(),
        )))
    }

    fn given_labels(&mut self, labels: &'a Expression, n_intervals: usize) -> Result<Vec<String>> {
        let text = |item| if let Value::Text(text) = item { Some(text.to_owned()) } else { None };
        let texts: Option<Vec<String>> = self.list(labels)?.into_iter().map(text).collect();
        texts.filter(|texts| texts.len() == n_intervals).ok_or_else(|| {
            self.mistake(labels, format!("{n_intervals} labels in quotes are needed"))
        })
    }
}

fn equal_breaks([least, most]: [f64; 2], n_intervals: usize) -> Vec<f64> {
    let width = (most - least) / n_intervals as f64;
    let mut breaks = Vec::from_iter((0..=n_intervals).map(|index| least + index as f64 * width));
    breaks[0] = least - WIDENING * (most - least);
    breaks[n_intervals] = most + WIDENING * (most - least);
    breaks
}

struct Intervals {
    breaks: Vec<f64>,
    is_closed_right: bool,
    /// Whether the one outer break that is open is closed too.
    includes_lowest: bool,
}

impl Intervals {
    fn len(&self) -> usize {
        self.breaks.len() - 1
    }

    fn has_left_end(&self, interval: usize) -> bool {
        !self.is_closed_right || (self.includes_lowest && interval == 0)
    }

    fn has_right_end(&self, interval: usize) -> bool {
        self.is_closed_right || (self.includes_lowest && interval + 1 == self.len())
    }

    fn cover(&self, x: f64) -> bool {
        let first = self.breaks[0];
        let last = self.breaks[self.len()];
        (first < x || (first == x && self.has_left_end(0)))
            && (x < last || (x == last && self.has_right_end(self.len() - 1)))
    }

    fn of(&self, x: f64) -> u32 {
        let inner = &self.breaks[1..self.len()];
        inner.partition_point(|&end| end < x || (end == x && !self.is_closed_right)) as u32
    }

    fn labels(&self) -> Vec<String> {
        let rounded = |digits: usize| {
            let round = |end: &f64| format!("{end:.*e}", digits - 1).parse().unwrap_or(*end);
            Vec::from_iter(self.breaks.iter().map(round))
        };
        let are_distinct = |ends: &Vec<f64>| ends.is_sorted_by(|a, b| a < b);
        let ends = (LEAST_DIGITS..MOST_DIGITS)
            .map(rounded)
            .find(are_distinct)
            .unwrap_or_else(|| self.breaks.clone());
        let label = |interval: usize| {
            let opening = if self.has_left_end(interval) { '[' } else { '(' };
            let closing = if self.has_right_end(interval) { ']' } else { ')' };
            format!("{opening}{},{}{closing}", ends[interval], ends[interval + 1])
        };
        (0..self.len()).map(label).collect()
    }
}
