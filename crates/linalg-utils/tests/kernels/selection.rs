use statlearn_compute::selection::{cut, median, quantile};

use crate::{at_every_level, uniform};

#[test]
fn cuts_match_sorted_copies() {
    at_every_level(|| {
        for (n, levels) in [(1, 9.0), (37, 3.0), (513, 1e9), (5001, 4.0), (70_001, 1e9)] {
            let values: Vec<f64> =
                uniform(1, n).iter().map(|value| (value * levels).round()).collect();
            let counts: Vec<f64> = uniform(2, n)
                .iter()
                .map(|u| (u.powi(8) * 9.0).ceil() * f64::from(*u < 0.7))
                .collect();
            for weights in [None, Some(&counts[..])] {
                let copies =
                    |i: usize| vec![values[i]; weights.map_or(1, |weights| weights[i] as usize)];
                let mut sorted: Vec<f64> = (0..n).flat_map(copies).collect();
                sorted.sort_by(f64::total_cmp);
                let total = sorted.len();
                for rank in [0, total / 10, total / 2, total.saturating_sub(1)]
                    .into_iter()
                    .filter(|&rank| rank < total)
                {
                    let found = cut(&values, weights, (rank + 1) as f64).unwrap();
                    let below = sorted.partition_point(|&value| value < sorted[rank]);
                    let equal = sorted.partition_point(|&value| value <= sorted[rank]) - below;
                    assert_eq!(
                        (found.value, found.below, found.equal),
                        (sorted[rank], below as f64, equal as f64)
                    );
                }
                let middle =
                    sorted.get(total / 2).map(|upper| upper.midpoint(sorted[(total - 1) / 2]));
                assert_eq!(median(&values, weights), middle);
                assert_eq!(quantile(&values, weights, 0.0), sorted.first().copied());
            }
        }
    });
}
