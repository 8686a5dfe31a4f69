//! Evaluates a formula's variables on a table.

mod arithmetic;
mod calls;
mod cut;
mod dates;
mod evaluator;
mod factors;
mod memory;
mod smooths;
mod value;

pub(crate) use evaluator::{Evaluator, Policy};
pub(crate) use memory::{Learnt, mismatch};
pub(crate) use value::{Factor, Value};
