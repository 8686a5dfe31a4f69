//! Kernels, their feature maps, and the functions that they span.

pub(crate) mod expansion;
pub(crate) mod formula;
pub(crate) mod function;
mod gram;
mod monomial_names;
pub(crate) mod nystrom;
pub(crate) mod polynomial;
pub(crate) mod precomputed;
pub(crate) mod space;
pub(crate) mod terms;
pub(crate) mod wild_rows;
