//! The families of distributions that come with the crate.

mod bernoulli;
mod eigenvalue_ratio;
mod ellipsoid;
mod elliptical_laplace;
mod gaussian;
mod laplace;
pub(super) mod moments;
mod profile;
mod read;
mod replicated;
mod row_family;
#[cfg(feature = "serde")]
mod saved;
pub(super) mod shape;
pub(super) mod sufficient;
mod viterbi;

pub use bernoulli::{Bernoulli, BernoulliParameters};
pub use elliptical_laplace::{EllipticalLaplace, EllipticalLaplaceParameters};
pub use gaussian::{Covariance, Gaussian, GaussianParameters};
pub use laplace::{Laplace, LaplaceParameters};
pub use profile::{BinaryProfile, Profile};
pub use read::Read;
pub use replicated::{Replicated, UnweightedComponent};
