use statlearn_core::{Features, Metric};
use statlearn_linalg_utils::Distances;

use crate::{assert_close, at_every_level, uniform};

#[test]
fn condensed_distances_match_plain_sums() {
    at_every_level(|| {
        for (n, p) in [(1, 1), (33, 3), (101, 10)] {
            let values = uniform(4, n * p);
            let distances =
                Distances::new(Features::row_major(&values, p).unwrap(), Metric::Manhattan)
                    .unwrap();
            for (i, j) in (0..n * n).map(|at| (at / n, at % n)) {
                let expected = (0..p)
                    .map(|column| (values[i * p + column] - values[j * p + column]).abs())
                    .sum();
                assert_close(distances.get(i, j).unwrap(), expected, 1e-14);
            }
            assert_eq!(Distances::from_square(&distances.to_square().unwrap()).unwrap(), distances);
        }
    });
}
