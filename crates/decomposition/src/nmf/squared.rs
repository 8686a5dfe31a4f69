//! The steps under squared loss: hierarchical alternating least squares (Cichocki and Phan, 2009).

use statlearn_compute::slices::dot;
use statlearn_compute::{Design, product};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result};

use super::alternation::Updates;
use super::fast::coordinate_sweeps;
use super::nnls::Nnls;

/// The sweeps in each step. They cost little beside the product with X, and more gain few iterations.
const SWEEPS: usize = 4;

/// Σ wᵢ‖xᵢ − (W·H)ᵢ‖².
pub(super) struct SquaredLoss<'a> {
    pub design: Design<'a>,
    pub weights: Option<&'a [f64]>,
    /// Σ wᵢ‖xᵢ‖².
    pub sum_of_squares: f64,
}

impl Updates for SquaredLoss<'_> {
    /// Each row of W is a problem of its own, on which that row's weight has no effect.
    fn update_w(&self, w: &mut Mat<f64>, h: &Mat<f64>) -> Result<()> {
        let gram = product(h.transpose(), h.as_ref());
        coordinate_sweeps(w, &self.design.times(h.as_ref())?, &gram, SWEEPS);
        Ok(())
    }

    fn update_h(&self, w: &Mat<f64>, h: &mut Mat<f64>) -> Result<f64> {
        let k = w.ncols();
        let weigh = |weights: &[f64]| Mat::from_fn(w.nrows(), k, |i, j| weights[i] * w[(i, j)]);
        let weighted = self.weights.map(weigh);
        let weighted = weighted.as_ref().unwrap_or(w);
        let gram = product(weighted.transpose(), w.as_ref());
        let products = self.design.transpose_times(weighted.as_ref())?;
        coordinate_sweeps(h, &products, &gram, SWEEPS);

        // ‖X − WH‖² = ‖X‖² − 2⟨XᵀW, Hᵀ⟩ + ⟨WᵀW, HHᵀ⟩.
        let inner = |a: &Mat<f64>, b: &Mat<f64>| -> f64 {
            (0..k).map(|j| dot(a.col_as_slice(j), b.col_as_slice(j))).sum()
        };
        let of_fit = inner(&gram, &product(h.transpose(), h.as_ref()));
        Ok(self.sum_of_squares - 2.0 * inner(&products, h) + of_fit)
    }

    #[inline]
    fn extrapolate(value: f64, step: f64) -> f64 {
        (value + step).max(0.0)
    }

    fn magnitude(&self) -> f64 {
        self.sum_of_squares
    }
}

/// The best W for the rows of `x`, one row after another. `h` has a column for each component.
pub(super) fn best_scores(x: Features<'_>, h: &Mat<f64>) -> Result<Vec<f64>> {
    /// After this many sweeps, most rows have the right zeros, and one solve finishes them.
    const FIRST_SWEEPS: usize = 16;
    let k = h.ncols();
    let gram = product(h.transpose(), h.as_ref());
    let products = Design::plain(x).times(h.as_ref())?;
    if !products.is_all_finite() {
        return Err(x.non_finite_error());
    }
    let mut rough = Mat::zeros(x.n_rows(), k);
    coordinate_sweeps(&mut rough, &products, &gram, FIRST_SWEEPS);
    Nnls::for_each_row(x.n_rows(), k, k * k * k, |nnls, row, scores| {
        scores.iter_mut().zip(rough.row(row).iter()).for_each(|(to, from)| *to = *from);
        nnls.solve(&gram, |component| products[(row, component)], scores);
    })
}
