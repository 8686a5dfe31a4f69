use statlearn_core::{Features, Metric};
use statlearn_linalg_utils::dispatch;
use statlearn_linalg_utils::distance::{Distances, LevelDot, Sketch, scan_panel, unbox_sums};
use statlearn_linalg_utils::simd::Vector;

use crate::{assert_close, at_every_level, uniform};

#[test]
fn sketched_distances_are_within_their_slack() {
    at_every_level(|| {
        for (n, p) in [(1, 1), (64, 2), (37, 5), (50, 301)] {
            let values: Vec<f64> =
                uniform(3, n * p).iter().map(|u| 1e6 + (9.0 * u).sinh()).collect();
            let x = Features::row_major(&values, p).unwrap();
            let (mut sketch, frame) = (Sketch::default(), Sketch::frame_for(x));
            assert!(sketch.load(x, 0..n, &frame).unwrap());
            let (exact, mut words) =
                (Distances::new(x, Metric::Euclidean).unwrap(), vec![0.0; sketch.n_words()]);
            for i in 0..n {
                sketch.copy_point(i, &mut words);
                dispatch!(|simd| scan_panel(
                    simd,
                    LevelDot,
                    sketch.panel(0),
                    1,
                    |_| &words,
                    |_, lane, sums| {
                        let norms = Vector::load(simd, &sketch.squared_norms[lane..]);
                        let dots = unbox_sums(sums) * Vector::load(simd, &sketch.steps[lane..]);
                        let own = Vector::splat(simd, sketch.squared_norms[i]);
                        let squares =
                            norms + own - dots * Vector::splat(simd, 2.0 * sketch.steps[i]);
                        let slack = sketch.slack(squares, norms, (&sketch, f32::MAX));
                        for ((j, &found), &slack) in
                            (lane..n).zip(squares.lanes()).zip(slack.lanes())
                        {
                            assert_close(
                                found.into(),
                                (exact.get(i, j).unwrap() * frame.scale[0]).powi(2),
                                slack.into(),
                            );
                        }
                    }
                ));
            }
        }
    });
}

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
