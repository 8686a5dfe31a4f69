//! A random sample of a stream's rows, from which a fit can start.

use faer::MatRef;
use serde::{Deserialize, Serialize};

use super::{Chunk, Merge, Pass, Stream};
use crate::{Data, Features, Result};

/// A sample holds about this many entries, 16 MB, within these numbers of rows.
const ENTRIES: usize = 1 << 21;
const FEWEST_ROWS: usize = 1 << 11;
const MOST_ROWS: usize = 1 << 16;

/// Random bits that depend on a seed and a row's number alone, and so not on the chunks: the output
/// of SplitMix64 (Steele, Lea and Flood, 2014) at that place.
pub fn hash_of_row(seed: u64, row: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |z: u64| {
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    mix(mix(seed).wrapping_add(GOLDEN_RATIO.wrapping_mul(row.wrapping_add(1))))
}

/// Those bits as a number from 0 up to 1.
pub fn uniform(seed: u64, row: u64) -> f64 {
    let bits = hash_of_row(seed, row) >> (u64::BITS - f64::MANTISSA_DIGITS);
    bits as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
}

/// Dense rows, each weighted by its own weight over its chance of being drawn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Sample {
    n_columns: usize,
    entries: Vec<f64>,
    y: Vec<f64>,
    weights: Vec<f64>,
    trials: Vec<f64>,
    offsets: Vec<f64>,
}

impl Sample {
    /// Draws each row of positive weight with its own chance.
    pub fn draw(chunk: &Chunk, seed: u64, chance: impl Fn(usize) -> f64) -> Result<Self> {
        let is_drawn = |&row: &usize| {
            chunk.weight(row) > 0.0 && uniform(seed, chunk.number_of(row)) < chance(row)
        };
        let rows = Vec::from_iter((0..chunk.n_rows()).filter(is_drawn));
        let x = chunk.x.view();
        let n_columns = x.n_columns();
        let mut entries = vec![0.0; rows.len() * n_columns];
        let drawn = x.select(&rows)?;
        drawn.view().for_each_stored(|row, j, value| entries[row * n_columns + j] += value);
        let pick = |values: Option<&[f64]>| {
            Vec::from_iter(rows.iter().filter_map(|&row| values?.get(row).copied()))
        };
        Ok(Self {
            n_columns,
            entries,
            y: pick(Some(&chunk.y)),
            weights: rows.iter().map(|&row| chunk.weight(row) / chance(row).min(1.0)).collect(),
            trials: pick(chunk.trials.as_deref()),
            offsets: pick(x.row_offsets()),
        })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.weights.len()
    }

    /// Borrows it as an estimator takes it.
    pub fn data(&self) -> Data<'_, f64> {
        let entries = MatRef::from_row_major_slice(&self.entries, self.n_rows(), self.n_columns);
        let x = Features::from(entries);
        let x = if self.offsets.is_empty() { x } else { x.offsets(&self.offsets) };
        let data = Data::new(x, &self.y).weights(&self.weights);
        if self.trials.is_empty() { data } else { data.trials(&self.trials) }
    }
}

impl Merge for Sample {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.entries.extend(later.entries);
        self.y.extend(later.y);
        self.weights.extend(later.weights);
        self.trials.extend(later.trials);
        self.offsets.extend(later.offsets);
        Ok(())
    }
}

/// The pass that draws every row with the same chance.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Thinning {
    /// At 1, the sample is the whole stream.
    pub chance: f64,
    seed: u64,
}

impl Thinning {
    /// The thinning that leaves as many rows as are quickly fitted in memory.
    pub fn of(stream: &Stream<'_>, seed: u64) -> Result<Self> {
        let wanted = (ENTRIES / stream.n_columns().max(1)).clamp(FEWEST_ROWS, MOST_ROWS);
        let chance = (wanted as f64 / stream.chunks().n_rows()? as f64).min(1.0);
        Ok(Self { chance, seed })
    }
}

impl Pass for Thinning {
    type Sums = Sample;

    fn sum(&self, chunk: &Chunk) -> Result<Sample> {
        Sample::draw(chunk, self.seed, |_| self.chance)
    }
}
