//! A cheap non-decreasing map from scores to cells that hold about equally many.
//!
//! It is a sample's distribution function, drawn as straight lines over equal intervals of the scores' bits.
//! A poor sample costs time, but the map never decreases.

/// The table of 2¹⁶ intervals takes 512 KiB, which stays in the second-level cache.
const MAX_INTERVAL_BITS: u32 = 16;
/// Intervals are merged until a typical score shares its own with this many of the sample, which gives
/// its density to about an eighth.
const MIN_SAMPLE_PER_INTERVAL: u64 = 64;
/// A place within an interval is a fraction of this many bits.
const FRACTION_BITS: u32 = u32::BITS;
const SIGN_BIT: u64 = 1 << 63;

/// An integer in the same order as the float, with the two zeros equal.
#[inline(always)]
pub(super) fn ordered_bits(score: f64) -> u64 {
    // Adding 0 turns −0 into 0. A negative number has all its bits flipped, and any other its sign.
    let bits = (score + 0.0).to_bits();
    let ones_if_negative = (bits.cast_signed() >> 63).cast_unsigned();
    bits ^ (ones_if_negative | SIGN_BIT)
}

#[derive(Clone, Copy)]
struct Interval {
    first_cell: u32,
    n_cells: u32,
}

pub(super) struct ScoreGrid {
    /// The range of the sample's [`ordered_bits`].
    lowest: u64,
    highest: u64,
    /// The left shift that makes that range fill 64 bits.
    shift: u32,
    /// There are 2 to this power intervals.
    interval_bits: u32,
    intervals: Vec<Interval>,
    n_cells: usize,
}

impl ScoreGrid {
    /// The sample must not be empty.
    pub fn new(sample: &[f64], n_cells: usize) -> Self {
        let keys = sample.iter().map(|&score| ordered_bits(score));
        let lowest = keys.clone().min().unwrap_or(0);
        let highest = keys.max().unwrap_or(0);
        let mut grid = Self {
            lowest,
            highest,
            shift: (highest - lowest).max(1).leading_zeros(),
            interval_bits: sample.len().ilog2().clamp(1, MAX_INTERVAL_BITS),
            intervals: Vec::new(),
            n_cells,
        };
        let mut counts = vec![0_u64; 1 << grid.interval_bits];
        for &score in sample {
            let (interval, _) = grid.locate(score);
            counts[interval] += 1;
        }
        let sample_size = sample.len() as u64;
        let typical_count =
            |counts: &[u64]| counts.iter().map(|n| n * n).sum::<u64>() / sample_size;
        while grid.interval_bits > 1 && typical_count(&counts) < MIN_SAMPLE_PER_INTERVAL {
            counts = counts.chunks(2).map(|pair| pair[0] + pair[1]).collect();
            grid.interval_bits -= 1;
        }

        // Each interval gets cells in proportion to its count.
        let mut n_seen = 0;
        let mut first_cell = 0;
        for count in counts {
            n_seen += count;
            let end = (n_seen * (n_cells as u64 - 1) / sample_size) as u32;
            grid.intervals.push(Interval { first_cell, n_cells: end - first_cell });
            first_cell = end;
        }
        grid
    }

    pub fn n_cells(&self) -> usize {
        self.n_cells
    }

    #[inline(always)]
    pub fn cell(&self, score: f64) -> u32 {
        let (index, fraction) = self.locate(score);
        // The index is in range. The `min` only spares a bounds check.
        let Interval { first_cell, n_cells } = self.intervals[index.min(self.intervals.len() - 1)];
        first_cell + ((u64::from(fraction) * u64::from(n_cells)) >> FRACTION_BITS) as u32
    }

    /// The interval of a score, and the fraction of it that lies below the score.
    #[inline(always)]
    fn locate(&self, score: f64) -> (usize, u32) {
        let key = ordered_bits(score).max(self.lowest).min(self.highest);
        let position = (key - self.lowest) << self.shift;
        let bits_within = u64::BITS - self.interval_bits;
        ((position >> bits_within) as usize, (position >> (bits_within - FRACTION_BITS)) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_never_decrease_even_outside_the_sample() {
        let sample: Vec<f64> = (-500..500).map(|step| f64::from(step).powi(3)).collect();
        let grid = ScoreGrid::new(&sample, 1000);
        let scores = [&[f64::MIN], &sample[..], &[f64::MAX]].concat();
        let cells: Vec<u32> = scores.iter().map(|&score| grid.cell(score)).collect();
        assert!(cells.is_sorted() && cells[cells.len() - 1] < 1000);
        assert_eq!(grid.cell(-0.0), grid.cell(0.0));
    }
}
