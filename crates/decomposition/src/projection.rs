//! The linear map that every decomposition's model applies.

use std::ops::Range;

use statlearn_compute::simd::Element;
use statlearn_compute::slices::all_finite;
use statlearn_compute::{Design, Frame, try_huge_zeros};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Accepts, Features, OwnedFeatures, Result, check};

const ACCEPTS: Accepts = Accepts::any_layout("decomposition");

/// x ↦ (x − centre)·matrix + offset, where an empty centre or offset is 0.
pub(crate) struct Affine<'a> {
    pub centre: &'a [f64],
    pub matrix: MatRef<'a, f64>,
    pub offset: &'a [f64],
}

impl Affine<'_> {
    /// `width` numbers for each row, which `fill` makes from each band of the image of `x`, without the offset.
    pub(crate) fn map_bands<T: Element>(
        &self,
        x: Features<'_>,
        width: usize,
        fill: impl Fn(Range<usize>, MatRef<'_, f64>, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        ACCEPTS.prediction(x, self.matrix.nrows())?;
        let mut values = try_huge_zeros("the transformed rows", x.n_rows(), width)?;
        let design =
            if self.centre.is_empty() { Design::plain(x) } else { Design::about(x, self.centre) };
        design.fill_from_bands(self.matrix, &mut values, fill)?;
        if all_finite(&values) { Ok(values) } else { Err(x.non_finite_error()) }
    }

    /// The image of `x`, in its precision.
    pub(crate) fn apply(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        if x.is_f32() { self.apply_as::<f32>(x) } else { self.apply_as::<f64>(x) }
    }

    fn apply_as<T: Element>(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let width = self.matrix.ncols();
        let frame =
            Frame::shifted((0..width).map(|k| -self.offset.get(k).unwrap_or(&0.0)).collect());
        let values = self.map_bands::<T>(x, width, |rows, band, values| {
            frame.pack_rows(band.into(), 0..rows.len(), values, width)
        })?;
        OwnedFeatures::row_major(values, width)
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
