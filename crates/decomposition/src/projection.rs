//! The linear map that every decomposition's model applies.

use std::ops::Range;

use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_core::{Accepts, Features, Float, OwnedFeatures, Result, check, try_zeros};
use statlearn_linalg_utils::Design;

const ACCEPTS: Accepts = Accepts::any_layout("decomposition");

/// x ↦ (x − centre)·matrix + offset, where an empty centre or offset is 0.
pub(crate) struct Affine<'a> {
    pub centre: &'a [f64],
    pub matrix: MatRef<'a, f64>,
    pub offset: &'a [f64],
}

impl Affine<'_> {
    /// What `map` gives for each band of the image of `x`, without the offset.
    pub(crate) fn map_bands<T: Float>(
        &self,
        x: Features<'_>,
        map: impl Fn(Range<usize>, MatMut<'_, f64>) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        ACCEPTS.prediction(x, self.matrix.nrows())?;
        try_zeros::<T>("the transformed rows", x.n_rows(), self.matrix.ncols())?;
        let design =
            if self.centre.is_empty() { Design::plain(x) } else { Design::about(x, self.centre) };
        let values = design.map_bands(self.matrix, map)?;
        check::finite("", &values).map_err(|_| x.non_finite_error())?;
        Ok(values)
    }

    /// The image of `x`, in its precision.
    pub(crate) fn apply(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        if x.is_f32() { self.apply_as::<f32>(x) } else { self.apply_as::<f64>(x) }
    }

    fn apply_as<T: Float>(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let width = self.matrix.ncols();
        let by_rows = |rows: Range<usize>, band: MatMut<'_, f64>| {
            let mut values = vec![T::ZERO; rows.len() * width];
            for (k, column) in band.as_ref().col_iter().enumerate() {
                let offset = self.offset.get(k).unwrap_or(&0.0);
                values
                    .chunks_exact_mut(width)
                    .zip(column.iter())
                    .for_each(|(row, value)| row[k] = T::from_f64(value + offset));
            }
            values
        };
        OwnedFeatures::row_major(self.map_bands(x, by_rows)?, width)
    }
}

/// Makes each column's largest entry positive; among equals, the first.
pub(crate) fn fix_signs(axes: &mut Mat<f64>) {
    for k in 0..axes.ncols() {
        // Entries that are equal but for rounding must not leave the sign to chance.
        let large = (1.0 - 1e-6) * axes.col(k).norm_max();
        let axis = axes.col_as_slice_mut(k);
        if axis.iter().find(|entry| entry.abs() >= large).is_some_and(|&entry| entry < 0.0) {
            axis.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
}

/// Checks a model's list of variances or singular values, one for each component.
pub(crate) fn check_sizes(name: &str, sizes: &[f64]) -> Result<()> {
    check::at_least("n_components", sizes.len(), 1)?;
    check::each(name, sizes, "finite and at least 0", |size| (0.0..f64::INFINITY).contains(&size))
}
