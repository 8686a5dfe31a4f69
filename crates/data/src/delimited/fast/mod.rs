//! What makes reading fast. Nothing here changes what is read.

mod boundaries;
mod plain_number;
mod short_field;

pub(super) use boundaries::Boundaries;
pub(super) use plain_number::{Plain, plain_number};
pub(super) use short_field::{factor_of, short_integer};
