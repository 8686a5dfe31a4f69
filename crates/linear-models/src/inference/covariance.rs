//! The covariance of estimates, in coordinates where their information is the identity.

use statlearn_compute::product;
use statlearn_core::faer::{Mat, MatRef, Scale};

#[derive(Debug, Clone)]
pub(super) enum Meat {
    /// The dispersion times the identity.
    Dispersion(f64),
    /// The middle of a sandwich.
    Matrix(Mat<f64>),
}

#[derive(Debug, Clone)]
pub(super) struct Covariance {
    pub meat: Meat,
    /// Those of Student's t; infinite for z.
    pub df: f64,
    /// Such as "; HC3 standard errors", unless they are classical.
    pub description: String,
}

impl Covariance {
    pub(super) fn classical(meat: Meat, df: f64) -> Self {
        Self { meat, df, description: String::new() }
    }

    pub(super) fn is_robust(&self) -> bool {
        !self.description.is_empty()
    }

    /// meat·roots. The covariance of two estimates is the product of one's root with the other's column of this.
    pub(super) fn times(&self, roots: MatRef<'_, f64>) -> Mat<f64> {
        match &self.meat {
            Meat::Dispersion(dispersion) => Scale(*dispersion) * roots,
            Meat::Matrix(meat) => product(meat.as_ref(), roots),
        }
    }
}
