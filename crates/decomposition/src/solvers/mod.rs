//! The ways to the leading eigenpairs of AᵀWA. `fast::routes` chooses among them.
//!
//! | file | its method |
//! |---|---|
//! | `svd` | QR and an SVD of A: the slowest, and always accurate |
//! | `covariance` | the eigenpairs of the p × p matrix itself |
//! | `row_gram` | those of the n × n matrix W^½AAᵀW^½ |
//! | `matrix_free` | `lanczos` on either of those, by products with A alone |

pub(crate) mod accuracy;
mod basis;
pub(crate) mod covariance;
pub(crate) mod lanczos;
pub(crate) mod matrix_free;
pub(crate) mod row_gram;
pub(crate) mod svd;
