use rand::RngExt;
use statlearn_compute::dispatch;
use statlearn_compute::distance::{LevelDot, scan_panel, unbox_sums};
use statlearn_compute::simd::{Level, Vector};
use statlearn_core::{Features, Metric};
use statlearn_linalg_utils::Distances;

use crate::kmeans::sketch::Sketch;

#[test]
fn sketched_distances_are_within_their_slack() {
    for level in Level::available() {
        level.run(|| {
            for (n, p) in [(1, 1), (64, 2), (37, 5), (50, 301)] {
                let mut random = statlearn_core::random_stream(3, 0);
                let values: Vec<f64> =
                    (0..n * p).map(|_| 1e6 + random.random_range(-9.0..9.0_f64).sinh()).collect();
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
                                let exact = (exact.get(i, j).unwrap() * frame.scale[0]).powi(2);
                                assert!((f64::from(found) - exact).abs() <= slack.into());
                            }
                        }
                    ));
                }
            }
        });
    }
}
