//! The samples of CLARA (Kaufman and Rousseeuw, 1990).

use std::collections::BTreeMap;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::{Error, Random, Result};

/// Some rows, in order, with their weights.
pub(super) struct Sample {
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Sample {
    /// The rows that have weight, with the greatest weight as the unit.
    pub fn whole(weights: &[f64]) -> Self {
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        Self::of(weights.iter().map(|weight| weight / greatest).enumerate())
    }

    /// `size` draws from it by weight, with replacement, and one more of each of the `included` rows.
    pub fn draw(&self, size: usize, included: &[usize], random: &mut Random) -> Result<Self> {
        let chances = WeightedIndex::new(&self.weights).map_err(Error::other)?;
        let drawn = chances.sample_iter(random).take(size).map(|place| self.rows[place]);
        let mut weights = BTreeMap::new();
        for row in drawn.chain(included.iter().copied()) {
            *weights.entry(row).or_insert(0.0) += 1.0 / (size + 1) as f64;
        }
        Ok(Self::of(weights.into_iter()))
    }

    fn of(weights: impl Iterator<Item = (usize, f64)>) -> Self {
        let (rows, weights) = weights.filter(|&(_, weight)| weight > 0.0).unzip();
        Self { rows, weights }
    }

    /// The places of those of the `rows` that it has.
    pub fn places_of(&self, rows: &[usize]) -> Vec<usize> {
        rows.iter().filter_map(|row| self.rows.binary_search(row).ok()).collect()
    }
}
