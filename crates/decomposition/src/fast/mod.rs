//! What makes the methods fast: the choice of route, and the costs behind it.
//!
//! Every route gives the same components, or gives way to the next. Costs are in multiply-adds at the speed of
//! a dense matrix product.

pub(crate) mod lanczos_schedule;
pub(crate) mod leading;
mod route_costs;
pub(crate) mod routes;
pub(crate) mod single_precision;
pub(crate) mod symmetric_copy;
