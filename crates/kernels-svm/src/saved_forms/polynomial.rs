//! The saved form of the polynomial map.

use serde::{Deserialize, Serialize};
use statlearn_core::saved::Named;
use statlearn_core::{Result, saved_model};

use crate::fast::monomials::Monomials;
use crate::kernel::polynomial::PolynomialMap;

#[derive(Serialize, Deserialize)]
struct PolynomialV1 {
    n_features: usize,
    degree: u32,
    gamma: f64,
    offset: f64,
}

#[derive(Serialize, Deserialize)]
enum PolynomialV2 {
    Scaled(PolynomialV1),
    Plain { n_features: usize, degree: u32 },
}

impl PolynomialMap {
    fn to_wire(&self) -> Named<PolynomialV2> {
        let Monomials { n_features, degree, gamma, offset, is_plain, .. } = self.monomials;
        let map = if is_plain {
            PolynomialV2::Plain { n_features, degree }
        } else {
            PolynomialV2::Scaled(PolynomialV1 { n_features, degree, gamma, offset })
        };
        Named::new(self.names(), map)
    }

    fn from_wire(wire: Named<PolynomialV2>) -> Result<Self> {
        let (names, wire) = wire.split()?;
        let map = match wire {
            PolynomialV2::Scaled(PolynomialV1 { n_features, degree, gamma, offset }) => {
                Self::new(n_features, degree, gamma, offset)
            }
            PolynomialV2::Plain { n_features, degree } => Self::plain(n_features, degree),
        };
        map?.named(&names)
    }
}

saved_model!(
    PolynomialMap as "PolynomialMap",
    version 2 as Named<PolynomialV2>,
    version 1 as PolynomialV1 => |old| Named::unnamed(PolynomialV2::Scaled(old)),
);
