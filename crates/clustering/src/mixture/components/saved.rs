//! The saved forms of the families and their parameters.

use serde::{Deserialize, Serialize};
use statlearn_compute::{flatten, unflatten};
use statlearn_core::{Error, Result, check, saved_model};

use super::bernoulli::{Bernoulli, BernoulliParameters};
use super::ellipsoid::Ellipsoid;
use super::elliptical_laplace::{EllipticalLaplace, EllipticalLaplaceParameters};
use super::gaussian::{Covariance, Gaussian, GaussianParameters};
use super::laplace::{Laplace, LaplaceParameters};
use super::profile::{BinaryProfile, Profile};
use super::replicated::Replicated;
use super::shape::Shape;
use crate::mixture::component::Component;

/// Saves a type as a wire type: `to` makes the wire from the value, and `from` checks and rebuilds it.
macro_rules! save_as {
    ($($type:ident as $name:literal, $wire:ty: |$value:pat_param| $to:expr, |$saved:pat_param| $from:expr;)*) => {$(
        impl $type {
            #[allow(clippy::wrong_self_convention, reason = "saved_model! calls it on a reference")]
            fn to_wire(&self) -> $wire {
                let $value = self;
                $to
            }

            fn from_wire($saved: $wire) -> Result<Self> {
                $from
            }
        }

        saved_model!($type as $name, version 1 as $wire);
    )*};
}

/// A file holds a position in this list.
const COVARIANCES_V1: [Covariance; 4] =
    [Covariance::Full, Covariance::Tied, Covariance::Diagonal, Covariance::Spherical];

#[derive(Serialize, Deserialize)]
struct GaussianV1 {
    covariance: usize,
    regularization: Option<f64>,
    max_eigenvalue_ratio: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct EllipsoidV1 {
    center: Vec<f64>,
    diagonal: bool,
    shape: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct LaplaceV1 {
    center: Vec<f64>,
    scales: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct BinaryProfileV1 {
    n_sites: usize,
    mean_run_length: f64,
}

#[derive(Serialize, Deserialize)]
struct ProfileV1 {
    bits: Vec<bool>,
    flip_rate: f64,
    probabilities: Vec<Option<f64>>,
}

impl GaussianV1 {
    fn load(self) -> Result<Gaussian> {
        let unknown = || Error::setting("covariance", self.covariance, "from 0 to 3");
        let mut family = Gaussian::new(*COVARIANCES_V1.get(self.covariance).ok_or_else(unknown)?);
        family.regularization = self.regularization;
        family.max_eigenvalue_ratio = self.max_eigenvalue_ratio;
        family.check(&[], None).map(|()| family)
    }
}

impl EllipsoidV1 {
    fn new(ellipsoid: &Ellipsoid) -> Self {
        let (diagonal, shape) = match &ellipsoid.shape {
            Shape::Diagonal(variances) => (true, variances.clone()),
            Shape::Full(matrix) => (false, flatten(matrix.as_ref())),
        };
        Self { center: ellipsoid.center().to_vec(), diagonal, shape }
    }

    fn load(self) -> Result<Ellipsoid> {
        let p = self.center.len();
        let shape = if self.diagonal {
            Shape::Diagonal(self.shape)
        } else {
            Shape::Full(unflatten("shape", &self.shape, p, p)?)
        };
        Ellipsoid::checked(&self.center, shape)
    }
}

impl ProfileV1 {
    fn load(self) -> Result<Profile> {
        let mut profile = Profile::new(&self.bits, self.flip_rate)?;
        check::length("probabilities", self.probabilities.len(), self.bits.len())?;
        self.probabilities
            .iter()
            .flatten()
            .try_for_each(|&p| check::probability("a site's probability", p))?;
        profile.probabilities = self.probabilities;
        Ok(profile)
    }
}

save_as! {
    Gaussian as "Gaussian", GaussianV1: |family| GaussianV1 {
        covariance: COVARIANCES_V1.iter().take_while(|&&kind| kind != family.covariance).count(),
        regularization: family.regularization,
        max_eigenvalue_ratio: family.max_eigenvalue_ratio,
    }, |wire| wire.load();
    GaussianParameters as "GaussianParameters", EllipsoidV1: |own| EllipsoidV1::new(&own.0), |wire| wire.load().map(Self);
    EllipticalLaplace as "EllipticalLaplace", (): |_| (), |()| Ok(Self::new());
    EllipticalLaplaceParameters as "EllipticalLaplaceParameters", EllipsoidV1: |own| EllipsoidV1::new(&own.0), |wire| wire.load().map(Self);
    Laplace as "Laplace", (): |_| (), |()| Ok(Self::new());
    LaplaceParameters as "LaplaceParameters", LaplaceV1:
        |own| LaplaceV1 { center: own.center().to_vec(), scales: own.scales().to_vec() },
        |wire| Self::new(&wire.center, &wire.scales);
    Bernoulli as "Bernoulli", (): |_| (), |()| Ok(Self);
    BernoulliParameters as "BernoulliParameters", Vec<f64>: |own| own.probabilities().to_vec(), |wire| Self::new(&wire);
    BinaryProfile as "BinaryProfile", BinaryProfileV1:
        |&Self { n_sites, mean_run_length }| BinaryProfileV1 { n_sites, mean_run_length },
        |BinaryProfileV1 { n_sites, mean_run_length }| {
            let family = Self { n_sites, mean_run_length };
            family.check(&[], None).map(|()| family)
        };
    Profile as "Profile", ProfileV1: |own| ProfileV1 {
        bits: own.bits().to_vec(),
        flip_rate: own.flip_rate(),
        probabilities: own.probabilities.clone(),
    }, |wire| wire.load();
}

#[derive(Serialize, Deserialize)]
struct ReplicatedV1<C> {
    family: C,
    copies: usize,
}

impl<C> Replicated<C> {
    fn to_wire(&self) -> ReplicatedV1<&C> {
        ReplicatedV1 { family: &self.family, copies: self.copies }
    }

    fn from_wire(ReplicatedV1 { family, copies }: ReplicatedV1<C>) -> Result<Self> {
        check::at_least("copies", copies, 1).map(|()| Self { family, copies })
    }
}

saved_model!(Replicated<C> as "Replicated", version 1 as ReplicatedV1<C>);
