//! Predicted probabilities beside observed frequencies.

use statlearn_core::{Error, Float, Label, Result, brief_debug};

use crate::checks::{check_probabilities, check_scores, positive_rows};
use crate::fast::ranked::Ranked;
use crate::fast::row_set::RowSet;
use crate::weighted::{Weighted, unweighted};

const MAX_BINS: usize = 1_000_000;
/// A count of copies is raised by a few rounding errors, so that a whole number does not fall short.
const ROUND_UP: f64 = 1.0 + 4.0 * f64::EPSILON;

unweighted! {
    /// Groups rows by their probability of being `positive`, and gives how often they were. It
    /// matches scikit-learn's `calibration_curve`.
    ///
    /// ```
    /// use statlearn_evaluation::{Binning, calibration};
    ///
    /// let curve = calibration(&[0, 0, 0, 1], &[0.1, 0.3, 0.6, 0.8], 1, Binning::Uniform(2))?;
    /// assert_eq!((curve.bins[0].predicted, curve.bins[0].observed), (0.2, 0.0));
    /// assert!((curve.expected_error() - 0.2).abs() < 1e-12);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn calibration[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], probabilities: &[T], positive: P, binning: Binning
    ) -> Calibration;
}

/// How [`calibration`] groups the rows, in up to a million bins. A bin includes its upper edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binning {
    /// This many bins of equal width.
    Uniform(usize),
    /// This many bins of about equal weight. Tied rows stay together.
    Quantile(usize),
}

/// A calibration curve.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The bins that hold any rows, ascending.
    pub bins: Vec<Bin>,
}

brief_debug!(Calibration { bins });

/// One point of a [`Calibration`].
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Bin {
    /// The mean predicted probability.
    pub predicted: f64,
    /// The share of rows that are positive.
    pub observed: f64,
    /// The number of rows, or their weight.
    pub weight: f64,
}

impl Calibration {
    /// The expected calibration error: the mean of |predicted − observed| over the rows' bins.
    pub fn expected_error(&self) -> f64 {
        let gaps = self.bins.iter().map(|bin| bin.weight * (bin.predicted - bin.observed).abs());
        gaps.sum::<f64>() / self.bins.iter().map(|bin| bin.weight).sum::<f64>()
    }
}

impl Weighted<'_> {
    /// The weighted form of [`calibration`].
    pub fn calibration<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        probabilities: &[T],
        positive: P,
        binning: Binning,
    ) -> Result<Calibration> {
        self.calibrate(&positive_rows(truth, positive)?, &T::widen(probabilities), binning)
    }

    fn calibrate(
        self,
        positives: &RowSet,
        probabilities: &[f64],
        binning: Binning,
    ) -> Result<Calibration> {
        let (Binning::Uniform(n_bins) | Binning::Quantile(n_bins)) = binning;
        if !(1..=MAX_BINS).contains(&n_bins) {
            return Err(Error::setting("the number of bins", n_bins, "from 1 to a million"));
        }
        check_probabilities(probabilities)?;
        check_scores(positives.n_rows(), probabilities, self)?;
        let inner_edges = match binning {
            Binning::Uniform(_) => (1..n_bins).map(|edge| edge as f64 / n_bins as f64).collect(),
            Binning::Quantile(_) => self.quantile_edges(probabilities, n_bins)?,
        };
        let mut bins = vec![Bin::default(); n_bins];
        for (row, &probability) in probabilities.iter().enumerate() {
            let bin = &mut bins[inner_edges.partition_point(|&edge| edge < probability)];
            bin.predicted += self.of(row) * probability;
            bin.observed += self.of(row) * f64::from(positives.contains(row));
            bin.weight += self.of(row);
        }
        bins.retain(|bin| bin.weight > 0.0);
        for bin in &mut bins {
            bin.predicted /= bin.weight;
            bin.observed /= bin.weight;
        }
        Ok(Calibration { bins })
    }

    /// The quantiles at q = 1/`n_bins`, 2/`n_bins` and so on. A weight counts copies of its value, and
    /// of n sorted copies the quantile is number ⌊q(n − 1)⌋.
    fn quantile_edges(self, values: &[f64], n_bins: usize) -> Result<Vec<f64>> {
        let rows = RowSet::matching(values, |_| true).without_zero_weights(self.0);
        let ranked = Ranked::new(&rows, values, self.0)?;
        let sorted = ranked.scores();
        let total = ranked.total_weight();
        // Weights that average under 1 are not counts, so their mean stands for one copy.
        let one_copy = (total / sorted.len() as f64).min(1.0);
        let weight_before = |position: usize| total - ranked.weight_from(position);

        let mut edges = Vec::new();
        let mut position = 0;
        for edge in 1..n_bins {
            let copies_below = (total - one_copy) / n_bins as f64 * edge as f64 * ROUND_UP;
            while position + 1 < sorted.len() && weight_before(position + 1) <= copies_below {
                position += 1;
            }
            edges.push(sorted[position]);
        }
        Ok(edges)
    }
}
