//! Gram matrices.

use statlearn_compute::ByRows;
use statlearn_core::faer::Mat;
use statlearn_core::{Accepts, Features, Result};

use super::formula::Kernel;
use super::space::Space;
use crate::fast::kernel_matrix::values_between;

impl Kernel {
    /// K(xᵢ, xⱼ) for all pairs of rows, in O(n²p).
    pub fn gram<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        let x = x.into();
        self.gram_between(x, x)
    }

    /// K(aᵢ, bⱼ), with a row for each row of `a`. The default γ follows `b`, so pass new rows first
    /// and training rows second, as [`precomputed`](Self::precomputed) wants them.
    pub fn gram_between<'a>(
        &self,
        a: impl Into<Features<'a>>,
        b: impl Into<Features<'a>>,
    ) -> Result<Mat<f64>> {
        let a = a.into();
        let b = b.into();
        let space = Space::of_rows(self, b)?;
        Accepts::any_layout("Kernel").prediction(a, b.n_columns())?;
        space.names.check(a)?;
        values_between(&space, ByRows::new(a)?.view(), ByRows::new(b)?.view())
    }
}
