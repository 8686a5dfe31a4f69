//! What a mixture needs to know of each column before it knows the clusters.
//!
//! A variance or a median absolute deviation measures the distance between clusters as much as their
//! width. The gaps between neighbouring values do not: only k − 1 of them lie between clusters.

use statlearn_compute::parallel;

use super::samples::Rows;

/// Scales need only two digits, which this many rows give.
pub(crate) const SAMPLE_SIZE: usize = 4096;
/// Tukey's fences for "far out" values, in interquartile ranges.
const FENCE: f64 = 3.0;
/// The least gap counts as at least this share of the extent, so that its square does not underflow.
const FINEST_RESOLUTION: f64 = 1e-9;
/// Values that agree to this many units in the last place differ only by rounding.
const ROUNDING_ULPS: f64 = 4.0;
/// Just off a quarter, where rounding in the shares would decide between two values.
const QUARTER: f64 = 0.25 + 1e-9;
/// Sorting costs about this many multiply-adds for each value.
const SORTING_WORK: usize = 64;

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

/// A value of a column with its weight, which [`distinct`] turns into a share of the total.
#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    weight: f64,
}

impl ColumnScales {
    pub fn of_each(rows: Rows<'_>, weights: Option<&[f64]>) -> Vec<Self> {
        let sample = sample_rows(rows.len(), weights, SAMPLE_SIZE);
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let of_column = |column: usize| {
            let entry = |row: usize| Entry { value: rows.at(row)[column], weight: weight(row) };
            let mut values = distinct(sample.iter().copied().map(entry).collect());
            if values.len() == 1 && sample.len() < rows.len() {
                // The sample can miss a rare value.
                values =
                    distinct((0..rows.len()).map(entry).filter(|it| it.weight > 0.0).collect());
            }
            Self::new(&values)
        };
        let sorting_work = SORTING_WORK * sample.len();
        let blocks = parallel::blocks(0..rows.n_features(), parallel::block_length(sorting_work));
        parallel::map(blocks, |columns| columns.map(of_column).collect::<Vec<_>>()).concat()
    }

    /// From the distinct values in order, each with its share of the weight.
    fn new(values: &[Entry]) -> Self {
        if let [Entry { value, .. }] = *values {
            return Self::constant(value);
        }
        let mut gaps: Vec<f64> =
            values.windows(2).map(|pair| pair[1].value - pair[0].value).collect();
        let least_gap = gaps.iter().copied().fold(f64::INFINITY, f64::min);
        let middle = (gaps.len() - 1) / 2;
        let median_gap = *gaps.select_nth_unstable_by(middle, f64::total_cmp).1;
        let extent = median_gap * values.len() as f64;
        let chance_of_tie: f64 = values.iter().map(|entry| entry.weight * entry.weight).sum();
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

/// Sorts the entries, merges equal values, and turns the weights into shares.
fn distinct(mut values: Vec<Entry>) -> Vec<Entry> {
    values.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
    values.dedup_by(|next, kept| {
        let is_equal = next.value - kept.value <= ROUNDING_ULPS * f64::EPSILON * kept.value.abs();
        if is_equal {
            kept.weight += next.weight;
        }
        is_equal
    });
    let total: f64 = values.iter().map(|entry| entry.weight).sum();
    values.iter_mut().for_each(|entry| entry.weight /= total);
    values
}

/// The least and the greatest value within the fences. The quartiles of the rows coincide where most
/// share one value, so those of the distinct values count too.
fn bulk(values: &[Entry]) -> (f64, f64) {
    let quantile = |level: f64| {
        let mut below = 0.0;
        let reaches = |entry: &&Entry| {
            below += entry.weight;
            below >= level
        };
        values.iter().find(reaches).unwrap_or(&values[0]).value
    };
    let place = values.len() / 4;
    let first = values[place].value.min(quantile(QUARTER));
    let third = values[values.len() - 1 - place].value.max(quantile(1.0 - QUARTER));
    let fences = first - FENCE * (third - first)..=third + FENCE * (third - first);
    let inside = values.iter().map(|entry| entry.value).filter(|value| fences.contains(value));
    inside.fold((first, third), |(low, high), value| (low.min(value), high.max(value)))
}

fn winsorized_deviation(values: &[Entry], low: f64, high: f64) -> f64 {
    // In units of the range, no square overflows.
    let place = |value: f64| (value.clamp(low, high) - low) / (high - low);
    let mean: f64 = values.iter().map(|entry| entry.weight * place(entry.value)).sum();
    let square = |entry: &Entry| entry.weight * (place(entry.value) - mean).powi(2);
    (high - low) * values.iter().map(square).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use statlearn_core::Features;

    use super::*;
    use crate::SampleData;

    #[test]
    fn scales_ignore_the_gap_between_clusters_and_a_wild_value() {
        let values = [0.0, 2.0, 4.0, 6.0, 100.0, 102.0, 104.0, 1e12];
        let data = SampleData::from_rows(Features::column(&values)).unwrap();
        let column = ColumnScales::of_each(data.view(), None)[0];
        assert_eq!([column.low, column.high], [0.0, 104.0]);
        assert_eq!([column.extent, column.resolution, column.rounding_width], [16.0, 2.0, 2.0]);
        assert_eq!(column.chance_of_tie, 1.0 / 8.0);
    }
}
