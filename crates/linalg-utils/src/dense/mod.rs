//! faer's decompositions, behind guards against their traps.

mod bisection;
mod blocked;
mod cholesky;
mod eigen;
mod qr;
mod small;
mod svd;
mod unit;
mod updatable;

pub use cholesky::Cholesky;
pub use eigen::SymmetricEigen;
pub use qr::PivotedQr;
pub use svd::Svd;
pub use updatable::UpdatableCholesky;
