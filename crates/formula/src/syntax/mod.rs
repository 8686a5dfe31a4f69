//! From a formula's text to its expressions, by R's grammar.

mod expression;
mod parser;
mod place;
mod tokens;

pub(crate) use expression::{Argument, Expression, Form, Operator, backquoted};
pub(crate) use parser::{Sides, parse};
pub(crate) use place::{mistake, pointing_at};
