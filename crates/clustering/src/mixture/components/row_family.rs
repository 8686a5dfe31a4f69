//! What the families of distributions of rows share.

use std::ops::Range;

use statlearn_core::{Error, ErrorKind, Features, Result, check};

use crate::mixture::columns::ColumnScales;
use crate::mixture::component::{Component, RowParameters};
use crate::mixture::samples::{Rows, SampleData};

/// A spread below this share of the least gap between its column's values counts as none.
const NEGLIGIBLE_SPREAD: f64 = 1e-3;
/// Variances that leave room, before underflow and overflow, for the arithmetic of a fit.
const SAFE_VARIANCES: Range<f64> = 1e-290..1e290;

/// The variance of a negligible spread in each column.
pub(super) fn negligible_variances(rows: Rows<'_>, weights: Option<&[f64]>) -> Result<Vec<f64>> {
    let variance = |column: &ColumnScales| (NEGLIGIBLE_SPREAD * column.resolution).powi(2);
    let variances: Vec<f64> = ColumnScales::of_each(rows, weights).iter().map(variance).collect();
    if !variances.iter().all(|variance| SAFE_VARIANCES.contains(variance)) {
        return Err(out_of_range());
    }
    Ok(variances)
}

/// The variance of a value that is spread evenly over an interval: Sheppard's correction.
pub(super) fn rounding_variance(width: f64) -> f64 {
    width * width / 12.0
}

pub(super) fn out_of_range() -> Error {
    let message =
        "the values are so large or small that their variance overflows or vanishes; rescale them";
    Error::new(ErrorKind::Numerical, message)
}

/// Requires that all components, and any rows, have the same number of features.
pub(super) fn check_features(
    components: &[impl RowParameters],
    rows: Option<Rows<'_>>,
) -> Result<()> {
    let Some(first) = components.first() else { return Ok(()) };
    let expected = first.n_features();
    for component in components {
        check::length("a component's list of features", component.n_features(), expected)?;
    }
    if let Some(rows) = rows
        && rows.n_features() != expected
    {
        let columns = rows.n_features();
        let message =
            format!("x has {columns} columns, but the mixture's components have {expected}");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(())
}

/// Requires a finite center of at least one feature.
pub(super) fn check_center(name: &str, center: &[f64]) -> Result<()> {
    check::at_least("the number of features", center.len(), 1)?;
    check::finite(name, center)
}

/// One log-density, for a family that computes them in blocks: −∞ for a row that it does not accept.
pub(super) fn log_density_of_row<C: Component<Sample = [f64]>>(
    family: &C,
    parameters: &C::Parameters,
    row: &[f64],
) -> f64 {
    let components = std::slice::from_ref(parameters);
    let mut log_density = [f64::NEG_INFINITY];
    if let Ok(data) = SampleData::from_rows(Features::row(row))
        && family.check(components, Some(data.view())).is_ok()
    {
        family.log_densities(components, data.view(), &mut [&mut log_density]);
    }
    if log_density[0].is_nan() { f64::NEG_INFINITY } else { log_density[0] }
}
