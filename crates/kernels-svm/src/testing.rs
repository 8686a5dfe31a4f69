//! Inputs and assertions for the unit tests.

use rand::RngExt;
use statlearn_compute::Frame;
use statlearn_core::{Monitor, OwnedFeatures, Result, random_stream};

use crate::fast::kernel_matrix::KernelMatrix;
use crate::heartbeat::Heartbeat;
use crate::kernel::formula::Kernel;
use crate::kernel::space::Space;
use crate::solvers::linear::iterate::Iterate;
use crate::solvers::linear::loss::Loss;
use crate::solvers::linear::newton::Accelerator;
use crate::solvers::linear::problem::{self as linear, Intercept};
use crate::solvers::smo::problem::{Limits, Problem};

/// Values from −1 to 1.
pub fn uniform(seed: u64, length: usize) -> Vec<f64> {
    let mut random = random_stream(seed, 0);
    (0..length).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn uniform_rows(seed: u64, n_rows: usize, n_features: usize) -> OwnedFeatures {
    OwnedFeatures::row_major(uniform(seed, n_rows * n_features), n_features).unwrap()
}

/// The sign of each row's first feature plus noise, so that the classes overlap.
fn noisy_signs(x: &OwnedFeatures) -> Vec<f64> {
    let noise = uniform(99, x.n_rows());
    (0..x.n_rows()).map(|row| (x.get(row, 0).unwrap() + 0.5 * noise[row]).signum()).collect()
}

pub fn rbf_space(n_features: usize) -> Space {
    Space::new(Kernel::rbf().gamma(1.0), n_features, Some(vec![0.0; n_features]))
}

/// The padded RBF matrix of some random points.
pub fn rbf_square(n_points: usize) -> Result<Vec<f64>> {
    let x = uniform_rows(1, n_points, 4);
    let space = rbf_space(4);
    let mut square = vec![0.0; n_points * KernelMatrix::stride(n_points)];
    let points = Vec::from_iter(0..n_points);
    KernelMatrix::new(&space, x.view())?.fill_square(&points, &mut square, Heartbeat::default())?;
    Ok(square)
}

pub fn classification(x: &OwnedFeatures, c: f64) -> Problem {
    Problem::classification(Vec::from_iter(0..x.n_rows()), noisy_signs(x), &vec![c; x.n_rows()])
}

pub fn limits(tolerance: f64) -> Limits<'static> {
    Limits { tolerance, max_steps: 10_000_000, cache_bytes: 1 << 28, monitor: Monitor::default() }
}

/// The data of a linear classifier with C = 1.
pub struct LinearCase {
    x: OwnedFeatures,
    signs: Vec<f64>,
    frame: Frame,
}

impl LinearCase {
    pub fn new(n_rows: usize, n_features: usize) -> Self {
        let x = uniform_rows(1, n_rows, n_features);
        Self { signs: noisy_signs(&x), x, frame: Frame::identity(n_features) }
    }

    pub fn problem(&self) -> linear::Problem<'_> {
        linear::Problem {
            x: self.x.view(),
            frame: &self.frame,
            signed_costs: &self.signs,
            loss: Loss::Hinge,
            intercept: Intercept::Free,
            tolerance: 1e-10,
            max_passes: 1_000_000,
            monitor: Monitor::default(),
        }
    }
}

/// Newton's method as it is written, with no shortcut.
pub struct PlainNewton;

impl Accelerator for PlainNewton {
    fn after_step(&mut self, _: &mut Iterate<'_>, _: f64) -> Result<()> {
        Ok(())
    }

    fn wants_to_stop(&self) -> bool {
        false
    }
}

#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "entry {index}: {actual} for {expected}");
    }
}
