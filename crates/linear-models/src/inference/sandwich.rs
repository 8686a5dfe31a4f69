//! One pass over the rows for the leverages, the score and the meat of the sandwich.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{Design, add_product};
use statlearn_core::faer::reborrow::Reborrow;
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Data, Result};

use super::StandardErrors;
use super::observations::Observations;
use crate::solvers::least_squares::Factor;

/// Sums over the rows z of the whitened design, whose weighted columns are orthonormal.
pub(super) struct Whitened {
    pub leverages: Vec<f64>,
    /// Σ score·z, which is 0 at the optimum.
    pub score: Vec<f64>,
    /// Σ score²·zzᵀ, with the leverage corrections; empty for classical errors.
    pub meat: Mat<f64>,
}

pub(super) fn whiten(
    data: Data<'_, f64>,
    (factor, whitening): (&Factor, &Mat<f64>),
    has_intercept: bool,
    rows: &Observations<'_>,
    errors: StandardErrors,
) -> Result<Whitened> {
    let constant = f64::from(has_intercept) / factor.total_weight().sqrt();
    let rank = 1 + whitening.ncols();
    let map = |band: Range<usize>, z: MatMut<'_, f64>| {
        let mut full = Mat::full(band.len(), rank, constant);
        full.subcols_mut(1, rank - 1).copy_from(z.rb());
        let mut leverages = vec![0.0; band.len()];
        (0..rank).for_each(|k| {
            leverages.iter_mut().zip(full.col_as_slice(k)).for_each(|(sum, z)| *sum += z * z)
        });
        leverages
            .iter_mut()
            .zip(band.clone())
            .for_each(|(h, row)| *h *= rows.prior[row] * rows.unit.expected[row]);
        let pulls: Vec<f64> =
            band.clone().map(|row| rows.loss.weight(row) * rows.unit.gradient[row]).collect();
        let score = (0..rank).map(|k| dot(full.col_as_slice(k), &pulls)).collect();
        let power = match errors {
            StandardErrors::Classical => return Whitened { leverages, score, meat: Mat::new() },
            StandardErrors::Hc0 | StandardErrors::Hc1 => 0,
            StandardErrors::Hc2 => 1,
            StandardErrors::Hc3 => 2,
        };
        let size = |(row, h): (usize, &f64)| {
            (rows.copies[row] / (1.0 - h).powi(power)).sqrt()
                * rows.prior[row]
                * rows.unit.gradient[row]
        };
        let (sizes, mut meat): (Vec<f64>, _) =
            (band.zip(&leverages).map(size).collect(), Mat::zeros(rank, rank));
        (0..rank).for_each(|k| {
            full.col_as_slice_mut(k).iter_mut().zip(&sizes).for_each(|(z, size)| *z *= size)
        });
        add_product(meat.as_mut(), 1.0, full.transpose(), full.as_ref());
        Whitened { leverages, score, meat }
    };
    Design::about(data.x(), factor.centre()).reduce_bands(
        whitening.as_ref(),
        data.monitor(),
        map,
        |mut left, right| {
            left.leverages.extend(right.leverages);
            add_scaled(&mut left.score, 1.0, &right.score);
            (0..left.meat.ncols()).for_each(|k| {
                add_scaled(left.meat.col_as_slice_mut(k), 1.0, right.meat.col_as_slice(k))
            });
            left
        },
    )
}
