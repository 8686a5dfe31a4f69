//! Bernoulli components.

use rand::RngExt;
use statlearn_compute::dispatch;
use statlearn_compute::slices::dot_in;
use statlearn_core::{Error, ErrorKind, Random, Result, check};

use super::moments::{ComponentMoments, Products};
use super::row_family::{check_features, log_density_of_row};
use super::sufficient::{self, Sufficient};
use crate::mixture::component::{Component, Draw, RowParameters};
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Rows;

/// Fitted probabilities stay this far from 0 and 1, so that no new row is impossible.
const FLOOR: f64 = 1e-10;
/// Those of a start stay this far. EM can hardly leave a probability of 0 or 1, and a partition is full
/// of them.
const FLOOR_AT_START: f64 = 0.05;

/// The family of independent 0/1 features, for a [`Mixture`](crate::Mixture) of rows: latent class
/// analysis, as in R's `poLCA`.
///
/// Probabilities are weighted means, kept 1e-10 from 0 and 1. An iteration costs O(n·k·p).
///
/// ```
/// use statlearn_clustering::{Bernoulli, Mixture};
///
/// let x = [[1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]];
/// let model = Mixture::of(Bernoulli, 1).fit(&x)?;
/// assert!((model.components()[0].probabilities()[0] - 0.75).abs() < 1e-12);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Bernoulli;

/// The probability of a 1 in each feature.
#[derive(Clone, PartialEq)]
pub struct BernoulliParameters {
    probabilities: Vec<f64>,
    log_odds: Vec<f64>,
    /// The log-density of a row of zeros.
    log_of_zeros: f64,
}

statlearn_core::brief_debug!(BernoulliParameters { probabilities });

impl BernoulliParameters {
    /// From probabilities in [0, 1], which are moved to at least 1e-10 from either end.
    pub fn new(probabilities: &[f64]) -> Result<Self> {
        check::at_least("the number of features", probabilities.len(), 1)?;
        check::each("probabilities", probabilities, "from 0 to 1", |p| (0.0..=1.0).contains(&p))?;
        Ok(Self::clamped(probabilities, FLOOR))
    }

    fn clamped(probabilities: &[f64], floor: f64) -> Self {
        let probabilities: Vec<f64> =
            probabilities.iter().map(|p| p.clamp(floor, 1.0 - floor)).collect();
        let log_odds = probabilities.iter().map(|p| p.ln() - (-p).ln_1p()).collect();
        let log_of_zeros = probabilities.iter().map(|p| (-p).ln_1p()).sum();
        Self { probabilities, log_odds, log_of_zeros }
    }

    /// The probability of a 1 in each feature.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }
}

impl RowParameters for BernoulliParameters {
    fn n_features(&self) -> usize {
        self.probabilities.len()
    }
}

impl Sufficient for Bernoulli {
    fn products(&self) -> Products {
        Products::Squares
    }

    fn mean(parameters: &BernoulliParameters) -> &[f64] {
        &parameters.probabilities
    }

    fn maximize(&self, moments: Vec<ComponentMoments>) -> Result<Vec<BernoulliParameters>> {
        Ok(moments
            .iter()
            .map(|moments| BernoulliParameters::clamped(&moments.mean, FLOOR))
            .collect())
    }
}

impl Component for Bernoulli {
    type Sample = [f64];
    type Parameters = BernoulliParameters;

    fn log_density(&self, parameters: &BernoulliParameters, sample: &[f64]) -> f64 {
        log_density_of_row(self, parameters, sample)
    }

    fn fit(&self, rows: Rows<'_>, weights: &[f64]) -> Result<BernoulliParameters> {
        check::weights(weights, rows.len())?;
        self.check(&[], Some(rows))?;
        sufficient::fit(self, rows, weights)
    }

    fn n_parameters(&self, components: &[BernoulliParameters]) -> usize {
        components.iter().map(|component| component.probabilities.len()).sum()
    }

    fn check(&self, components: &[BernoulliParameters], rows: Option<Rows<'_>>) -> Result<()> {
        check_features(components, rows)?;
        let Some(rows) = rows else { return Ok(()) };
        let is_bit = |value: &f64| (*value == 0.0) | (*value == 1.0);
        // Without a branch, this check is vectorised.
        if rows.values().iter().fold(true, |all, value| all & is_bit(value)) {
            return Ok(());
        }
        let at = rows.values().iter().take_while(|value| is_bit(value)).count();
        let p = rows.n_features();
        // `Debug` gives a very large or small number an exponent, in place of hundreds of digits.
        let message = format!(
            "x is {:?} at row {}, {}; Bernoulli components take only 0 and 1",
            rows.values()[at],
            at / p,
            rows.names.mention(at % p)
        );
        Err(Error::new(ErrorKind::InvalidData, message))
    }

    fn log_densities(
        &self,
        components: &[BernoulliParameters],
        rows: Rows<'_>,
        lines: &mut [&mut [f64]],
    ) {
        dispatch!(|simd| {
            for (index, row) in rows.iter().enumerate() {
                for (line, component) in lines.iter_mut().zip(components) {
                    line[index] = component.log_of_zeros + dot_in(simd, row, &component.log_odds);
                }
            }
        });
    }

    fn refit(
        &self,
        rows: Rows<'_>,
        memberships: &Memberships<'_>,
        previous: &[BernoulliParameters],
    ) -> Result<Vec<BernoulliParameters>> {
        let mut components = sufficient::refit(self, rows, memberships, previous)?;
        if previous.is_empty() {
            for component in &mut components {
                *component = BernoulliParameters::clamped(&component.probabilities, FLOOR_AT_START);
            }
        }
        Ok(components)
    }
}

impl Draw for Bernoulli {
    fn draw(&self, parameters: &BernoulliParameters, random: &mut Random, values: &mut Vec<f64>) {
        values.extend(parameters.probabilities.iter().map(|&p| f64::from(random.random_bool(p))));
    }
}
