//! Information shared by two clusterings (Vinh, Epps and Bailey, 2010), in nats.

use statlearn_compute::parallel;
use statlearn_core::Result;

use super::Comparison;
use crate::cross_table::Cell;
use crate::weighted::{ratio, undefined};

/// Which mean of the two clusterings' entropies is the unit of mutual information.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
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
        let (what, because) =
            ("the normalised mutual information", "one clustering has one cluster");
        Ok(ratio(what, self.mutual_information(), self.mean_entropy(normalization), because)?
            .min(1.0))
    }

    /// The normalised mutual information adjusted for chance: 0 on average for random clusterings
    /// of the same sizes. Weights must be whole numbers.
    pub fn adjusted_mutual_information(&self, normalization: Normalization) -> Result<f64> {
        const WHAT: &str = "the adjusted mutual information";
        if self.is_identical() {
            return Ok(1.0);
        }
        if self.table.total > 1e12 || self.table.cells.iter().any(|cell| cell.weight.fract() != 0.0)
        {
            return Err(undefined(
                WHAT,
                "the weights are not whole numbers that sum to at most 10¹²",
            ));
        }
        let (most, expected) = (self.mean_entropy(normalization), self.expected_information());
        let room = if most - expected > 1e-12 * most + 1e-15 { most - expected } else { 0.0 };
        let because = "clusters of these sizes share as much by chance as they can";
        Ok(ratio(WHAT, self.mutual_information() - expected, room, because)?.min(1.0))
    }

    fn mean_over_cells(&self, term: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let table = &self.table;
        let share = |&Cell { row, column, weight }: &Cell| {
            weight / table.total * term(weight, table.row_sums[row], table.column_sums[column])
        };
        table.cells.iter().map(share).sum()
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
        let tally = |sums: &[f64]| {
            let mut sizes: Vec<f64> = sums.iter().copied().filter(|&size| size > 0.0).collect();
            sizes.sort_unstable_by(f64::total_cmp);
            sizes.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).collect::<Vec<_>>()
        };
        let (rows, columns) = (tally(&self.table.row_sums), tally(&self.table.column_sums));
        let of_row = |&(a, a_count): &(f64, f64)| -> f64 {
            let term = |&(b, b_count): &(f64, f64)| b_count * expected_cell(a, b, self.table.total);
            a_count * columns.iter().map(term).sum::<f64>()
        };
        let block = parallel::block_length(2000 * columns.len());
        parallel::reduce(
            rows.len(),
            block,
            |range| rows[range].iter().map(of_row).sum::<f64>(),
            |a, b| a + b,
        )
    }
}

/// ln(whole/part), without overflow, and accurate when they are close.
fn log_ratio(whole: f64, part: f64) -> f64 {
    let excess = (whole - part) / part;
    if excess.is_finite() { excess.ln_1p() } else { whole.ln() - part.ln() }
}

/// The mean of (m/n)·ln(nm/ab), where the overlap m of clusters of sizes a and b is hypergeometric.
/// Its chances follow by ratios from the mode outwards, until they are negligible.
fn expected_cell(a: f64, b: f64, n: f64) -> f64 {
    const NEGLIGIBLE: f64 = 1e-20;
    let mean = a * b / n;
    let term = |m: f64| if m > 0.0 { m * (m / mean).ln() } else { 0.0 };
    let rise = |m: f64| (a - m) * (b - m) / ((m + 1.0) * (n - a - b + m + 1.0));
    let (least, most) = ((a + b - n).max(0.0), a.min(b));
    let mode = ((a + 1.0) * (b + 1.0) / (n + 2.0)).floor().clamp(least, most);
    let (mut mass, mut sum) = (1.0, term(mode));
    for (step, end) in [(1.0, most), (-1.0, least)] {
        let (mut m, mut chance) = (mode, 1.0);
        while m != end && chance > NEGLIGIBLE {
            chance = if step > 0.0 { chance * rise(m) } else { chance / rise(m - 1.0) };
            m += step;
            mass += chance;
            sum += chance * term(m);
        }
    }
    sum / mass / n
}
