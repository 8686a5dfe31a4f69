//! One pass over the rows for the leverages, the score and the meat of the sandwich (White, 1980;
//! MacKinnon and White, 1985).

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{Design, add_product};
use statlearn_core::faer::reborrow::Reborrow;
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Data, Result};

use super::assumptions::StandardErrors;
use super::observations::Observations;

/// Sums over the rows z of the whitened design, whose weighted columns are orthonormal.
pub(super) struct Whitened {
    pub leverages: Vec<f64>,
    /// Σ score·z, which is 0 at the optimum.
    pub score: Vec<f64>,
    /// Σ score²·zzᵀ, with the leverage corrections; empty for classical errors.
    pub meat: Mat<f64>,
}

/// A row is whitened by multiplying (1, x − center) by the `root` of the inverse information.
pub(super) fn whiten(
    data: Data<'_, f64>,
    center: &[f64],
    root: &Mat<f64>,
    rows: &Observations<'_>,
    errors: StandardErrors,
) -> Result<Whitened> {
    let rank = root.ncols();
    let sum_band = |band: Range<usize>, of_slopes: MatMut<'_, f64>| {
        let mut z = Mat::full(band.len(), rank, root[(0, 0)]);
        z.subcols_mut(1, rank - 1).copy_from(of_slopes.rb());
        let leverages = leverages(&z, band.clone(), rows);
        let row_scores =
            Vec::from_iter(band.clone().map(|row| rows.loss.weight(row) * rows.unit.gradient[row]));
        let score = (0..rank).map(|k| dot(z.col_as_slice(k), &row_scores)).collect();
        let meat = match errors {
            StandardErrors::Classical => Mat::new(),
            StandardErrors::Hc0 | StandardErrors::Hc1 => meat(z, band, rows, &leverages, 0),
            StandardErrors::Hc2 => meat(z, band, rows, &leverages, 1),
            StandardErrors::Hc3 => meat(z, band, rows, &leverages, 2),
        };
        Whitened { leverages, score, meat }
    };
    let whitening = root.submatrix(1, 1, center.len(), rank - 1);
    Design::about(data.x(), center).reduce_bands(
        whitening,
        data.monitor(),
        sum_band,
        Whitened::merge,
    )
}

/// hᵢ = wᵢ·‖zᵢ‖², for the weight of IRLS.
fn leverages(z: &Mat<f64>, band: Range<usize>, rows: &Observations<'_>) -> Vec<f64> {
    let mut leverages = vec![0.0; band.len()];
    for k in 0..z.ncols() {
        for (leverage, z) in leverages.iter_mut().zip(z.col_as_slice(k)) {
            *leverage += z * z;
        }
    }
    for (leverage, row) in leverages.iter_mut().zip(band) {
        *leverage *= rows.prior[row] * rows.unit.expected[row];
    }
    leverages
}

/// Σ score²·zzᵀ/(1 − h)^power.
fn meat(
    mut z: Mat<f64>,
    band: Range<usize>,
    rows: &Observations<'_>,
    leverages: &[f64],
    power: i32,
) -> Mat<f64> {
    let corrected_score = |(row, h): (usize, &f64)| {
        (rows.copies[row] / (1.0 - h).powi(power)).sqrt()
            * rows.prior[row]
            * rows.unit.gradient[row]
    };
    let scores = Vec::from_iter(band.zip(leverages).map(corrected_score));
    for k in 0..z.ncols() {
        for (z, score) in z.col_as_slice_mut(k).iter_mut().zip(&scores) {
            *z *= score;
        }
    }
    let mut meat = Mat::zeros(z.ncols(), z.ncols());
    add_product(meat.as_mut(), 1.0, z.transpose(), z.as_ref());
    meat
}

impl Whitened {
    /// Adds the sums of later rows.
    fn merge(mut self, later: Self) -> Self {
        self.leverages.extend(later.leverages);
        add_scaled(&mut self.score, 1.0, &later.score);
        self.meat += later.meat;
        self
    }
}
