//! The families of distributions that come with the crate.

mod bernoulli;
mod ellipsoid;
mod elliptical_laplace;
mod gaussian;
mod laplace;
mod lattice;
mod profile;
mod read;
mod replicated;
#[cfg(feature = "serde")]
mod saved;
mod scatter;
mod tiles;

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result, check};

use crate::Samples;
use crate::columns::ColumnScales;

pub use bernoulli::{Bernoulli, BernoulliParameters};
pub use elliptical_laplace::{EllipticalLaplace, EllipticalLaplaceParameters};
pub use gaussian::{Covariance, Gaussian, GaussianParameters};
pub use laplace::{Laplace, LaplaceParameters};
pub use profile::{BinaryProfile, Profile};
pub use read::Read;
pub use replicated::{Replicated, UnweightedComponent};

type Rows<'a> = Samples<'a, [f64]>;

/// A spread below this share of the least gap between its column's values counts as none.
const NEGLIGIBLE_SPREAD: f64 = 1e-3;

/// Runs `task(index, values)` on each column.
fn map_columns<R: Send>(rows: Rows<'_>, task: impl Fn(usize, &mut [f64]) -> R + Sync) -> Vec<R> {
    let (n, p) = (rows.len(), rows.n_features());
    // A few columns at a time share the cache lines that they are read from.
    let of_columns = |columns: std::ops::Range<usize>| {
        let mut values = vec![0.0; n * columns.len()];
        statlearn_compute::prefer_huge_pages(&mut values);
        let part = rows.as_mat().subcols(columns.start, columns.len());
        let frame = statlearn_compute::Frame::identity(columns.len());
        for block in parallel::blocks(0..n, 256) {
            frame.pack_columns(part.into(), block.clone(), &mut values[block.start..], n);
        }
        columns
            .zip(values.chunks_exact_mut(n))
            .map(|(j, column)| task(j, column))
            .collect::<Vec<R>>()
    };
    let groups = parallel::blocks(0..p, parallel::block_length(16 * n).max((p / 2).clamp(1, 8)));
    parallel::map(groups, of_columns).into_iter().flatten().collect()
}

/// The variance of a negligible spread in each column.
fn negligible_variances(rows: Rows<'_>, weights: Option<&[f64]>) -> Result<Vec<f64>> {
    let columns = ColumnScales::of_each(rows, weights).into_iter();
    let variances: Vec<f64> =
        columns.map(|column| (NEGLIGIBLE_SPREAD * column.resolution).powi(2)).collect();
    if !variances.iter().all(|variance| (1e-290..1e290).contains(variance)) {
        return Err(out_of_range());
    }
    Ok(variances)
}

/// The variance of a value that is spread evenly over an interval: Sheppard's correction.
fn rounding_variance(width: f64) -> f64 {
    width * width / 12.0
}

fn out_of_range() -> Error {
    let message =
        "the values are so large or small that their variance overflows or vanishes; rescale them";
    Error::new(ErrorKind::Numerical, message)
}

/// Requires that all components, and any rows, have the same number of features.
fn check_features(mut counts: impl Iterator<Item = usize>, rows: Option<Rows<'_>>) -> Result<()> {
    let Some(first) = counts.next() else { return Ok(()) };
    counts.try_for_each(|count| check::length("a component's list of features", count, first))?;
    match rows.map(|rows| rows.n_features()) {
        Some(columns) if columns != first => {
            let message =
                format!("x has {columns} columns, but the mixture's components have {first}");
            Err(Error::new(ErrorKind::Shape, message))
        }
        _ => Ok(()),
    }
}

/// Requires a finite centre of at least one feature.
fn check_center(name: &str, center: &[f64]) -> Result<()> {
    check::at_least("the number of features", center.len(), 1)?;
    check::finite(name, center)
}

/// One log-density, for a family that computes them in blocks: −∞ for a row that it does not accept.
fn log_density_of_row<C: crate::Component<Sample = [f64]>>(
    family: &C,
    parameters: &C::Parameters,
    row: &[f64],
) -> f64 {
    let (mut density, components) = ([f64::NEG_INFINITY], std::slice::from_ref(parameters));
    if let Ok(data) = crate::SampleData::from_rows(statlearn_core::Features::row(row))
        && family.check(components, Some(data.view())).is_ok()
    {
        family.log_densities(components, data.view(), &mut [&mut density]);
    }
    density[0].max(f64::NEG_INFINITY)
}
