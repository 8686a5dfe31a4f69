//! What the text of a cell means.

mod amount;
mod census;
mod dates;
mod decimal;

pub(super) use amount::{Amount, is_currency, split_flag};
pub(super) use census::{Census, Holds, Look};
pub(super) use dates::{Moment, Written};
pub(super) use decimal::{Decimal, Mark};
