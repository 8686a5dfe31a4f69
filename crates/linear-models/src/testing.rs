//! Seeded problems for the unit tests.

use statlearn_core::Features;
use statlearn_core::faer::Mat;

use crate::objective::family::Family;
use crate::objective::loss::{Kind, Loss};

/// Correlated columns, of which the first three decide y, and weights.
pub(crate) struct Sample {
    pub matrix: Mat<f64>,
    pub loss: Loss<'static>,
}

/// A number from −1 to 1 that looks random: the fractional part of a large sine.
fn noise(row: usize, stream: usize) -> f64 {
    (1e4 * (1.0 + row as f64 * 12.9898 + stream as f64 * 78.233).sin()).fract()
}

impl Sample {
    pub(crate) fn new(family: Family, n: usize, p: usize) -> Self {
        Self::of_kind(Kind::Family(family), n, p)
    }

    pub(crate) fn of_kind(kind: Kind, n: usize, p: usize) -> Self {
        let matrix = Mat::from_fn(n, p, |i, j| 0.3 + noise(i, j) + 0.5 * noise(i, p));
        let response = |i: usize| {
            let signal =
                matrix[(i, 0)] - matrix[(i, 1)] + 0.5 * matrix[(i, 2)] + 2.0 * noise(i, p + 1);
            match kind {
                Kind::Softmax(n_classes) => {
                    (signal + 1.5).clamp(0.0, (n_classes - 1) as f64).floor()
                }
                Kind::Family(family) if family == Family::binomial() => f64::from(signal > 0.0),
                Kind::Family(_) => (0.5 * signal).exp(),
            }
        };
        let y = (0..n).map(response).collect();
        let weights = Some((0..n).map(|i| 1.0 + (i % 3) as f64).collect());
        Self { loss: Loss { kind, y, weights, offsets: None }, matrix }
    }

    pub(crate) fn x(&self) -> Features<'_> {
        (&self.matrix).into()
    }
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "entry {index} is {found}, not {expected}");
    }
}
