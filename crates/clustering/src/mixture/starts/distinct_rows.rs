//! Copies of rows, merged into weights.
//!
//! Random draws pick rows by their places, so the same rows as copies and as weights would get different
//! starts, and might end at different local maxima. Merged, they are one problem, and a smaller one.

use std::collections::HashMap;

use crate::mixture::columns::SAMPLE_SIZE;
use crate::mixture::samples::Rows;

/// Up to this many rows, the columns' scales are exact. With more, they come from a sample, which could
/// miss a row that stood for many.
const MOST_DISTINCT: usize = SAMPLE_SIZE;

/// The distinct rows that have weight, in the order of their first copies.
pub(super) struct DistinctRows {
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

impl DistinctRows {
    /// It is `None` if the rows are distinct already, or if too many are.
    pub fn new(rows: Rows<'_>, weights: Option<&[f64]>) -> Option<Self> {
        let mut places = HashMap::<&[u8], usize>::new();
        let mut distinct = Vec::new();
        let mut totals = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[index]);
            if weight == 0.0 {
                continue;
            }
            let place = *places.entry(bytemuck::cast_slice(row)).or_insert(distinct.len());
            if place == MOST_DISTINCT {
                return None;
            }
            if place == distinct.len() {
                distinct.push(row);
                totals.push(0.0);
            }
            totals[place] += weight;
        }
        (distinct.len() < rows.len()).then(|| Self { values: distinct.concat(), weights: totals })
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Features;

    use super::*;
    use crate::SampleData;

    fn merge(values: &[f64], weights: Option<&[f64]>) -> Option<DistinctRows> {
        DistinctRows::new(SampleData::from_rows(Features::column(values)).unwrap().view(), weights)
    }

    #[test]
    fn copies_add_their_weights_and_rows_without_weight_go() {
        let merged = merge(&[7.0, 5.0, 1.0, 5.0], Some(&[0.0, 2.0, 1.0, 0.5])).unwrap();
        assert_eq!([merged.values, merged.weights], [[5.0, 1.0], [2.5, 1.0]]);
    }

    #[test]
    fn distinct_rows_and_many_rows_stay_as_they_are() {
        assert!(merge(&[1.0, 2.0], None).is_none());
        let many: Vec<f64> = (0..=MOST_DISTINCT).map(|value| value as f64).collect();
        assert!(merge(&many.repeat(2), None).is_none());
        assert!(merge(&many[1..].repeat(2), None).is_some());
    }
}
