//! Information shared by two clusterings (Vinh, Epps and Bailey, 2010), in nats.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::Result;

use super::comparison::Comparison;
use crate::fast::counting::Cell;
use crate::undefined::{ratio, undefined};

/// The expected information takes about √n steps for each pair of sizes, which this keeps to millions.
const MAX_TOTAL_WEIGHT: f64 = 1e12;
/// The rounding of the expected information: this fraction of the entropy, and the next number in nats.
const RELATIVE_ROUNDING: f64 = 1e-12;
const ABSOLUTE_ROUNDING: f64 = 1e-15;
/// An overlap this unlikely, beside the likeliest, cannot change a sum of doubles.
const NEGLIGIBLE_CHANCE: f64 = 1e-20;
/// The multiply-adds of one pair of sizes: about a hundred logarithms.
const COST_PER_PAIR: usize = 2000;

/// Which mean of the two clusterings' entropies is the unit of mutual information.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Normalization {
    /// The smaller.
    Min,
    /// Their geometric mean.
    Geometric,
    /// Their arithmetic mean, which is scikit-learn's default.
    #[default]
    Arithmetic,
    /// The larger.
    Max,
}

impl Comparison {
    /// The entropies of the first and of the second clustering.
    pub fn entropies(&self) -> (f64, f64) {
        let total = self.table.total;
        let entropy = |sizes: &[f64]| {
            let filled = sizes.iter().filter(|&&size| size > 0.0);
            filled.fold(0.0, |sum, size| sum + size / total * log_ratio(total, *size))
        };
        (entropy(&self.table.row_sums), entropy(&self.table.column_sums))
    }

    /// The mutual information, in nats.
    pub fn mutual_information(&self) -> f64 {
        let total = self.table.total;
        let gain =
            |weight, in_row, in_column| log_ratio(total, in_column) - log_ratio(in_row, weight);
        self.mean_over_cells(gain).max(0.0)
    }

    /// The sum of each clustering's entropy given the other: a distance, 0 for equal clusterings.
    pub fn variation_of_information(&self) -> f64 {
        self.mean_over_cells(|weight, in_row, in_column| {
            log_ratio(in_row, weight) + log_ratio(in_column, weight)
        })
    }

    /// The mutual information over a mean of the entropies, from 0 to 1.
    pub fn normalized_mutual_information(&self, normalization: Normalization) -> Result<f64> {
        if self.is_identical() {
            return Ok(1.0);
        }
        let what = "the normalised mutual information";
        let because = "one clustering has one cluster";
        let entropy = self.mean_entropy(normalization);
        Ok(ratio(what, self.mutual_information(), entropy, because)?.min(1.0))
    }

    /// The normalised mutual information adjusted for chance: 0 on average for random clusterings
    /// of the same sizes. Weights must be whole numbers.
    pub fn adjusted_mutual_information(&self, normalization: Normalization) -> Result<f64> {
        const WHAT: &str = "the adjusted mutual information";
        if self.is_identical() {
            return Ok(1.0);
        }
        let are_whole = self.table.cells.iter().all(|cell| cell.weight.fract() == 0.0);
        if !are_whole || self.table.total > MAX_TOTAL_WEIGHT {
            let because = "the weights are not whole numbers that sum to at most 10¹²";
            return Err(undefined(WHAT, because));
        }
        let entropy = self.mean_entropy(normalization);
        let expected = self.expected_information();
        if entropy - expected <= RELATIVE_ROUNDING * entropy + ABSOLUTE_ROUNDING {
            return Err(undefined(
                WHAT,
                "clusters of these sizes share as much by chance as they can",
            ));
        }
        Ok(((self.mutual_information() - expected) / (entropy - expected)).min(1.0))
    }

    /// The mean over all rows of `term(their cell's weight, its row's sum, its column's sum)`.
    fn mean_over_cells(&self, term: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let table = &self.table;
        let of_cell = |&Cell { row, column, weight }: &Cell| {
            weight / table.total * term(weight, table.row_sums[row], table.column_sums[column])
        };
        table.cells.iter().map(of_cell).sum()
    }

    fn mean_entropy(&self, normalization: Normalization) -> f64 {
        let (first, second) = self.entropies();
        match normalization {
            Normalization::Min => first.min(second),
            Normalization::Geometric => first.sqrt() * second.sqrt(),
            Normalization::Arithmetic => f64::midpoint(first, second),
            Normalization::Max => first.max(second),
        }
    }

    /// Clusters of equal size add equal terms, and there are at most √(2n) distinct sizes.
    fn expected_information(&self) -> f64 {
        let rows = distinct_sizes(&self.table.row_sums);
        let columns = distinct_sizes(&self.table.column_sums);
        let of_row = |a: &Size| {
            let term = |b: &Size| b.count * expected_cell(a.size, b.size, self.table.total);
            a.count * columns.iter().map(term).sum::<f64>()
        };
        let sum_task = |range: Range<usize>| rows[range].iter().map(of_row).sum::<f64>();
        let block = parallel::block_length(COST_PER_PAIR * columns.len());
        parallel::reduce(rows.len(), block, sum_task, |a, b| a + b)
    }
}

/// A size, and the number of clusters that have it.
struct Size {
    size: f64,
    count: f64,
}

fn distinct_sizes(sizes: &[f64]) -> Vec<Size> {
    let mut sizes: Vec<f64> = sizes.iter().copied().filter(|&size| size > 0.0).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes
        .chunk_by(|a, b| a == b)
        .map(|run| Size { size: run[0], count: run.len() as f64 })
        .collect()
}

/// ln(whole/part), without overflow, and accurate when they are close.
fn log_ratio(whole: f64, part: f64) -> f64 {
    let excess = (whole - part) / part;
    if excess.is_finite() { excess.ln_1p() } else { whole.ln() - part.ln() }
}

/// The mean of (m/n)·ln(nm/ab), where the overlap m of clusters of sizes a and b is hypergeometric.
/// Its chances follow by ratios from the mode outwards, until they are negligible.
fn expected_cell(a: f64, b: f64, n: f64) -> f64 {
    let mean = a * b / n;
    let term = |m: f64| if m > 0.0 { m * (m / mean).ln() } else { 0.0 };
    // P(m + 1)/P(m).
    let next_ratio = |m: f64| (a - m) * (b - m) / ((m + 1.0) * (n - a - b + m + 1.0));
    let least = (a + b - n).max(0.0);
    let greatest = a.min(b);
    let mode = ((a + 1.0) * (b + 1.0) / (n + 2.0)).floor().clamp(least, greatest);

    // Chances are relative to the mode's.
    let mut total_chance = 1.0;
    let mut sum = term(mode);
    for (step, end) in [(1.0, greatest), (-1.0, least)] {
        let mut m = mode;
        let mut chance = 1.0;
        while m != end && chance > NEGLIGIBLE_CHANCE {
            chance = if step > 0.0 { chance * next_ratio(m) } else { chance / next_ratio(m - 1.0) };
            m += step;
            total_chance += chance;
            sum += chance * term(m);
        }
    }
    sum / total_chance / n
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_pairs_among_four_rows_have_the_hypergeometric_mean() {
        // The overlap is 0, 1 or 2 with chances 1/6, 4/6 and 1/6, and only 2 has a term: (2/4)·ln 2.
        assert!((expected_cell(2.0, 2.0, 4.0) - 2_f64.ln() / 12.0).abs() < 1e-16);
    }
}
