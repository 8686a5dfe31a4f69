//! The linear map that every decomposition's model applies.

use std::ops::Range;

use statlearn_compute::simd::Element;
use statlearn_compute::slices::all_finite;
use statlearn_compute::{Design, Frame, try_huge_zeros};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Accepts, Features, Names, OwnedFeatures, Result, check};

use crate::fast::single_precision;
use crate::naming::Naming;

const ACCEPTS: Accepts = Accepts::any_layout("decomposition");
/// Entries within this relative distance count as equal, so that rounding does not choose an axis's sign.
const EQUAL_WITHIN: f64 = 1e-6;

/// x ↦ (x − center)·matrix + offset, where an empty center or offset is 0.
pub(crate) struct Affine<'a> {
    pub center: &'a [f64],
    pub matrix: MatRef<'a, f64>,
    pub offset: &'a [f64],
    /// The names that x must have, and those of its image.
    pub from: &'a Names,
    pub to: &'a Names,
}

impl<'a> Affine<'a> {
    /// From rows to their scores.
    pub fn scoring(center: &'a [f64], matrix: MatRef<'a, f64>, naming: &'a Naming) -> Self {
        Self { center, matrix, offset: &[], from: &naming.features, to: &naming.components }
    }

    /// From scores back to rows.
    pub fn reconstructing(matrix: MatRef<'a, f64>, offset: &'a [f64], naming: &'a Naming) -> Self {
        Self { center: &[], matrix, offset, from: &naming.components, to: &naming.features }
    }

    fn check(&self, x: Features<'_>) -> Result<()> {
        ACCEPTS.prediction(x, self.matrix.nrows())?;
        self.from.check(x)
    }

    /// `width` numbers for each row. `fill(rows, image, numbers)` makes them for a band of rows, from their
    /// image without the offset.
    pub fn map_bands<T: Element>(
        &self,
        x: Features<'_>,
        width: usize,
        fill: impl Fn(Range<usize>, MatRef<'_, f64>, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        self.check(x)?;
        let mut values = try_huge_zeros("the transformed rows", x.n_rows(), width)?;
        let design =
            if self.center.is_empty() { Design::plain(x) } else { Design::about(x, self.center) };
        design.fill_from_bands(self.matrix, &mut values, fill)?;
        if all_finite(&values) { Ok(values) } else { Err(x.non_finite_error()) }
    }

    /// The image of `x`, in its precision.
    pub fn apply(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        if x.is_f32() {
            self.named(self.values::<f32>(x)?)
        } else {
            self.named(self.values::<f64>(x)?)
        }
    }

    /// The scores of `x`, computed in `f32` too unless they overflow there.
    pub fn score_in_single_precision(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        self.check(x)?;
        match single_precision::scores(x, self.center, self.matrix)? {
            Some(scores) => self.named(scores),
            None => self.apply(x),
        }
    }

    fn named<T: Element>(&self, image: Vec<T>) -> Result<OwnedFeatures> {
        Ok(OwnedFeatures::row_major(image, self.matrix.ncols())?.with_names(self.to.clone()))
    }

    /// The image of `x`, one row after another.
    pub fn values<T: Element>(&self, x: Features<'_>) -> Result<Vec<T>> {
        let width = self.matrix.ncols();
        // A frame subtracts its shift.
        let frame =
            Frame::shifted((0..width).map(|k| -self.offset.get(k).unwrap_or(&0.0)).collect());
        self.map_bands(x, width, |rows, band, values| {
            frame.pack_rows(band.into(), 0..rows.len(), values, width)
        })
    }
}

/// Makes each column's largest entry positive; among equals, the first.
pub(crate) fn fix_signs(axes: &mut Mat<f64>) {
    for k in 0..axes.ncols() {
        let largest = (1.0 - EQUAL_WITHIN) * axes.col(k).norm_max();
        let axis = axes.col_as_slice_mut(k);
        if axis.iter().find(|entry| entry.abs() >= largest).is_some_and(|&entry| entry < 0.0) {
            axis.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
}

/// Checks a model's list of variances or singular values, one for each component.
pub(crate) fn check_sizes(name: &str, sizes: &[f64]) -> Result<()> {
    check::at_least("n_components", sizes.len(), 1)?;
    check::each(name, sizes, "finite and at least 0", |size| (0.0..f64::INFINITY).contains(&size))
}
