//! What a mixture needs to know of each column before it knows the clusters.
//!
//! A variance or a median absolute deviation measures the distance between clusters as much as their
//! width. The gaps between neighbouring values do not: only k − 1 of them lie between clusters.

use statlearn_compute::parallel;

use crate::Samples;

/// Scales need only two digits, which this many rows give.
pub(crate) const SAMPLE_SIZE: usize = 4096;
/// Tukey's fences for "far out" values, in interquartile ranges.
const FENCE: f64 = 3.0;
/// The least gap counts as at least this share of the extent, so that its square does not underflow.
const FINEST_RESOLUTION: f64 = 1e-9;
/// Values that agree to this many units in the last place differ only by rounding.
const ROUNDING_ULPS: f64 = 4.0;

/// The scales of one column. All change with its unit, and none with its origin or one wild value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ColumnScales {
    /// The least and the greatest value that are not far out.
    pub low: f64,
    pub high: f64,
    /// The standard deviation, once far values are moved to `low` and `high`.
    pub deviation: f64,
    /// The median gap between distinct values times their number: the length that the values cover,
    /// without the empty stretches between clusters.
    pub extent: f64,
    /// The least gap between distinct values.
    pub resolution: f64,
    /// The width of the interval that one value stands for: the step of rounded or 0/1 values, about
    /// 1/n of the extent for continuous ones, and most of the extent if most rows share one value.
    pub rounding_width: f64,
    /// The chance that two rows drawn at random share their value.
    pub chance_of_tie: f64,
}

impl ColumnScales {
    pub fn of_each(rows: Samples<'_, [f64]>, weights: Option<&[f64]>) -> Vec<Self> {
        let sample = sample_rows(rows.len(), weights, SAMPLE_SIZE);
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let of_column = |column: usize| {
            let entry = |row: usize| (rows.at(row)[column], weight(row));
            let mut values = distinct(sample.iter().copied().map(entry).collect());
            if values.len() == 1 && sample.len() < rows.len() {
                // The sample can miss a rare value.
                values = distinct((0..rows.len()).map(entry).filter(|it| it.1 > 0.0).collect());
            }
            Self::new(&values)
        };
        let sorting_work = 64 * sample.len();
        let blocks = parallel::blocks(0..rows.n_features(), parallel::block_length(sorting_work));
        parallel::map(blocks, |columns| columns.map(of_column).collect::<Vec<_>>()).concat()
    }

    /// From the distinct values in order, each with its share of the weight.
    fn new(values: &[(f64, f64)]) -> Self {
        if let [(value, _)] = *values {
            return Self::constant(value);
        }
        let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let least_gap = gaps.iter().copied().fold(f64::INFINITY, f64::min);
        let middle = (gaps.len() - 1) / 2;
        let median_gap = *gaps.select_nth_unstable_by(middle, f64::total_cmp).1;
        let extent = median_gap * values.len() as f64;
        let chance_of_tie: f64 = values.iter().map(|(_, share)| share * share).sum();
        let (low, high) = bulk(values);
        Self {
            low,
            high,
            deviation: winsorized_deviation(values, low, high),
            extent,
            resolution: least_gap.max(FINEST_RESOLUTION * extent),
            rounding_width: median_gap.max((extent - median_gap) * chance_of_tie),
            chance_of_tie,
        }
    }

    /// A constant column has no scale of its own, and gets 1.
    fn constant(value: f64) -> Self {
        Self {
            low: value,
            high: value,
            deviation: 1.0,
            extent: 1.0,
            resolution: 1.0,
            rounding_width: 0.0,
            chance_of_tie: 1.0,
        }
    }

    pub fn range(&self) -> f64 {
        if self.high > self.low { self.high - self.low } else { 1.0 }
    }
}

/// The rows of positive weight, or `size` of them.
pub(crate) fn sample_rows(n_rows: usize, weights: Option<&[f64]>, size: usize) -> Vec<usize> {
    let has_weight = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let rows: Vec<usize> = (0..n_rows).filter(has_weight).collect();
    if rows.len() <= size {
        return rows;
    }
    // One row of each stretch, at offsets that follow no period that the rows might have.
    let pick = |stretch: usize| {
        let start = stretch * rows.len() / size;
        let length = (stretch + 1) * rows.len() / size - start;
        let offset = (stretch as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        rows[start + (offset * length as f64) as usize]
    };
    (0..size).map(pick).collect()
}

/// Sorts (value, weight) pairs, merges equal values, and turns the weights into shares.
fn distinct(mut values: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    values.dedup_by(|next, kept| {
        let is_equal = next.0 - kept.0 <= ROUNDING_ULPS * f64::EPSILON * kept.0.abs();
        if is_equal {
            kept.1 += next.1;
        }
        is_equal
    });
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    values.iter_mut().for_each(|(_, weight)| *weight /= total);
    values
}

/// The least and the greatest value within the fences. The quartiles of the rows coincide where most
/// share one value, so those of the distinct values count too.
fn bulk(values: &[(f64, f64)]) -> (f64, f64) {
    let quantile = |level: f64| {
        let mut below = 0.0;
        let reaches = |(_, share): &&(f64, f64)| {
            below += share;
            below >= level
        };
        values.iter().find(reaches).map_or(values[0].0, |found| found.0)
    };
    // Just off the quarters, where rounding in the shares would decide between two values.
    let quarter = 0.25 + 1e-9;
    let place = values.len() / 4;
    let first = values[place].0.min(quantile(quarter));
    let third = values[values.len() - 1 - place].0.max(quantile(1.0 - quarter));
    let fences = first - FENCE * (third - first)..=third + FENCE * (third - first);
    let inside = values.iter().map(|(value, _)| *value).filter(|value| fences.contains(value));
    inside.fold((first, third), |(low, high), value| (low.min(value), high.max(value)))
}

fn winsorized_deviation(values: &[(f64, f64)], low: f64, high: f64) -> f64 {
    // In units of the range, no square overflows.
    let place = |value: f64| (value.clamp(low, high) - low) / (high - low);
    let mean: f64 = values.iter().map(|&(value, share)| share * place(value)).sum();
    let square = |&(value, share): &(f64, f64)| share * (place(value) - mean).powi(2);
    (high - low) * values.iter().map(square).sum::<f64>().sqrt()
}
