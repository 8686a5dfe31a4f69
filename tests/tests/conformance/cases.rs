//! Seeded data for each kind of target.

use statlearn::faer::Mat;
use statlearn::{Data, Result};
use statlearn_tests::{normal, normal_mat};

use crate::subject::{Subject, Target};

pub struct Case {
    pub x: Mat<f64>,
    pub y: Vec<f64>,
    /// New rows to apply a model to.
    pub probe: Mat<f64>,
}

impl Case {
    /// The size that most checks use.
    pub fn small(target: Target) -> Self {
        Self::new(target, 90, 4)
    }

    /// Three groups of rows, far apart so that every start finds them. Some entries are 0, and all
    /// are exact in `f32` and after a shift by 1e9.
    pub fn new(target: Target, n: usize, p: usize) -> Self {
        let rows = |seed: u64, n: usize| {
            let noise = normal_mat(seed, n, p);
            Mat::from_fn(n, p, |i, j| {
                let (is_own, z) = (i % 3 == j % 3, noise[(i, j)]);
                match target {
                    Target::Bits => f64::from(is_own != (z > 1.6)),
                    _ if !is_own && z.abs() < 0.3 => 0.0,
                    _ => {
                        ((f64::from(is_own) * (9 + 2 * (i % 3)) as f64 + z) * 4096.0).round()
                            / 16384.0
                    }
                }
            })
        };
        let (x, noise) = (rows(1, n), normal(2, n));
        let value = |i: usize| {
            let signal = 0.4 * (x[(i, 0)] - x[(i, p / 2)]) + 0.8 * noise[i];
            match target {
                Target::None | Target::Bits | Target::Real => signal,
                Target::Positive => (0.3 * signal).exp(),
                Target::Count => (1.0 + 0.7 * signal).exp().floor(),
                Target::Classes(k) => {
                    (signal + noise[i] + 0.5 * k as f64).floor().clamp(0.0, k as f64 - 1.0)
                }
            }
        };
        Self { y: (0..n).map(value).collect(), x, probe: rows(3, 7) }
    }

    pub fn data(&self) -> Data<'_, f64> {
        Data::new(&self.x, &self.y)
    }

    /// The subject's figures, when it is fitted on other data and applied to this case's probe.
    pub fn figures_of(&self, subject: &Subject, data: Data<'_, f64>) -> Result<Vec<f64>> {
        subject.fit(data)?.figures((&self.probe).into())
    }

    pub fn figures(&self, subject: &Subject) -> Result<Vec<f64>> {
        self.figures_of(subject, self.data())
    }

    /// The same case with each entry of column j changed by `change(j, entry)`.
    pub fn map(&self, change: impl Fn(usize, f64) -> f64) -> Self {
        let map = |x: &Mat<f64>| Mat::from_fn(x.nrows(), x.ncols(), |i, j| change(j, x[(i, j)]));
        Self { x: map(&self.x), y: self.y.clone(), probe: map(&self.probe) }
    }
}
