use statlearn_compute::distance::{
    AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, scan_panel,
};
use statlearn_compute::simd::Element;
use statlearn_compute::{Frame, dispatch};
use statlearn_core::Features;

use crate::{assert_close, at_every_level, uniform};

fn check<T: Element>(pairing: impl Pairing, term: fn(f64, f64) -> f64) {
    for (n_points, n_rows, p) in [(1, 1, 1), (33, 6, 3), (70, 17, 21)] {
        let (points, rows) = (uniform(7, n_points * p), uniform(8, n_rows * p));
        let x = Features::row_major(&points, p).unwrap();
        let panels = Panels::<T>::new(x, &Frame::identity(p)).unwrap();
        let narrow: Vec<T> = rows.iter().map(|&value| T::from_f64(value)).collect();
        let stride = panels.n_panels() * Panels::<T>::WIDTH;
        let mut sums = vec![T::INFINITY; n_rows * stride];
        for index in 0..panels.n_panels() {
            let (panel, first) = (panels.panel(index), index * Panels::<T>::WIDTH);
            dispatch!(|simd| scan_panel(
                simd,
                pairing,
                panel,
                n_rows,
                |row| &narrow[row * p..],
                |row, lane, sum| sum.store(&mut sums[row * stride + first + lane..])
            ));
        }
        for (r, row) in rows.chunks(p).enumerate() {
            for (i, point) in points.chunks(p).enumerate() {
                let expected = row.iter().zip(point).map(|(&a, &b)| term(a, b)).sum();
                assert_close(sums[r * stride + i].to_f64(), expected, 100.0 * T::EPSILON);
            }
        }
    }
}

#[test]
fn tiles_match_plain_sums() {
    fn check_all<T: Element>() {
        check::<T>(Dot, |a, b| a * b);
        check::<T>(SquaredDifference, |a, b| (a - b).powi(2));
        check::<T>(AbsoluteDifference, |a, b| (a - b).abs());
    }
    at_every_level(|| {
        check_all::<f32>();
        check_all::<f64>();
    });
}
