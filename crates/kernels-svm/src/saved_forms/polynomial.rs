//! The saved form of the polynomial map.

use serde::{Deserialize, Serialize};
use statlearn_core::{Result, saved_model};

use crate::kernel::polynomial::PolynomialMap;

#[derive(Serialize, Deserialize)]
struct PolynomialV1 {
    n_features: usize,
    degree: u32,
    gamma: f64,
    offset: f64,
}

impl PolynomialMap {
    fn to_wire(&self) -> PolynomialV1 {
        PolynomialV1 {
            n_features: self.monomials.n_features,
            degree: self.monomials.degree,
            gamma: self.monomials.gamma,
            offset: self.monomials.offset,
        }
    }

    fn from_wire(wire: PolynomialV1) -> Result<Self> {
        Self::new(wire.n_features, wire.degree, wire.gamma, wire.offset)
    }
}

saved_model!(PolynomialMap as "PolynomialMap", version 1 as PolynomialV1);
