//! How a formula uses each of a table's columns.

use std::sync::Arc;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::{Column, Table};

use crate::levels::Levels;
use crate::syntax::{Expression, Form, Operator};
use crate::{Design, TableModel};

/// The functions that make a factor of a column's own values.
const FACTOR_CALLS: [&str; 5] = ["factor", "as.factor", "ordered", "relevel", "C"];

/// The values that a column takes in a grid or a contrast.
pub(super) enum Values {
    /// A table of this column alone, with a row for each level.
    Levels(Table, Arc<[String]>),
    Numbers {
        mean: f64,
        deviation: f64,
    },
}

/// Whether an expression, or any part of it, passes a test.
fn any_part(expression: &Expression, test: &dyn Fn(&Expression) -> bool) -> bool {
    test(expression)
        || match &expression.form {
            Form::Bracket(inner) | Form::Unary(_, inner) => any_part(inner, test),
            Form::Chain(first, rest) => {
                any_part(first, test) || rest.iter().any(|part| any_part(&part.1, test))
            }
            Form::Call(_, arguments) => {
                arguments.iter().any(|argument| any_part(&argument.value, test))
            }
            Form::Number(_) | Form::Boolean(_) | Form::Text(_) | Form::Name(_) | Form::Dot => false,
        }
}

fn mentions(expression: &Expression, column: &str) -> bool {
    any_part(expression, &|part| matches!(&part.form, Form::Name(name) if name == column))
}

impl<M> TableModel<M> {
    pub(super) fn formula_design(&self) -> Result<&Design> {
        self.design().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "this needs a model that was fitted with a formula")
        })
    }
}

impl Design {
    /// Whether some part of a term mentions the column and passes the test.
    fn uses(&self, column: &str, test: impl Fn(&Expression) -> bool) -> bool {
        let variables = self.plan.terms.variables.iter().zip(&self.plan.is_used);
        variables
            .filter(|pair| *pair.1)
            .any(|(variable, _)| any_part(variable, &|part| test(part) && mentions(part, column)))
    }

    /// The columns of the terms, without those that are only in offsets or absorbed factors.
    pub(super) fn predictors(&self) -> Vec<&str> {
        self.columns
            .iter()
            .map(String::as_str)
            .filter(|column| self.uses(column, |_| true))
            .collect()
    }

    pub(super) fn require_predictors(&self, columns: &[&str]) -> Result<()> {
        let known = self.predictors();
        let is_wrong = |&(place, name): &(usize, &&str)| {
            !known.contains(name) || columns[..place].contains(name)
        };
        match columns.iter().enumerate().find(is_wrong) {
            Some((_, name)) => Err(Error::setting(
                "each column",
                format_args!("{name:?}"),
                format_args!("one of {known:?}, listed once"),
            )),
            None => Ok(()),
        }
    }

    /// Whether some term jumps as the column changes.
    pub(super) fn has_steps_in(&self, column: &str) -> bool {
        use Operator::{AtLeast, AtMost, Equal, Greater, In, Less, Modulo, Quotient, Unequal};
        self.uses(column, |part| match &part.form {
            Form::Chain(_, rest) => {
                matches!(
                    rest[0].0,
                    Equal | Unequal | AtMost | AtLeast | Less | Greater | In | Quotient | Modulo
                )
            }
            Form::Call(name, _) => ["cut", "floor", "ceiling", "round"].contains(&&**name),
            _ => false,
        })
    }

    /// As in R's `emmeans`, numbers count as levels if they take only two values.
    pub(super) fn values_of(&self, table: &Table, name: &str, as_levels: bool) -> Result<Values> {
        let present = table.select(&[name])?.drop_missing();
        let column = present.column(name)?;
        let is_factor =
            self.uses(name, |part| FACTOR_CALLS.iter().any(|call| part.call_of(call).is_some()));
        if as_levels || is_factor || column.is_categorical() || column.n_distinct() <= 2 {
            let Levels { labels, codes } = Levels::of(&present, name)?;
            let mut rows = vec![0; labels.len()];
            codes.iter().enumerate().for_each(|(row, &code)| rows[code as usize] = row);
            return Ok(Values::Levels(present.select_rows(&rows)?, labels));
        }
        let numbers = present.numbers(name)?;
        let average = |term: &dyn Fn(f64) -> f64| {
            numbers.iter().map(|&x| term(x)).sum::<f64>() / numbers.len() as f64
        };
        let mean = average(&|x| x);
        Ok(Values::Numbers { mean, deviation: average(&|x| (x - mean).powi(2)).sqrt() })
    }
}

/// Other numbers for a column of the table, in its unit.
pub(super) fn in_place_of(table: &Table, name: &str, numbers: Vec<f64>) -> Result<Column> {
    let column = Column::numeric(name, numbers);
    Ok(match table.column(name)?.unit() {
        Some(unit) => column.with_unit(unit),
        None => column,
    })
}
