//! Least squares on the best subset of columns of each size.

use statlearn_core::{Accepts, Data, Error, ErrorKind, Number, Result, check, impl_fit, impl_step};
use statlearn_linalg_utils::Moments;

use crate::models::coefficients::Coefficients;
use crate::settings::setters;
use crate::solvers::subsets::Triangle;
use crate::{LinearModel, Ols, Subsets};

/// An exhaustive search of more subsets than this could take days.
const MOST_SUBSETS: f64 = 1e12;

/// How [`BestSubsets`] searches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum SubsetSearch {
    /// Among all subsets, of which there may be 10¹².
    #[default]
    Exhaustive,
    /// By adding one column at a time. It also takes dependent columns, or more columns than rows.
    Forward,
    /// By dropping one column at a time.
    Backward,
}

/// For each number of columns, the least-squares fit with an intercept that has the least residual
/// sum of squares. It matches R's `leaps::regsubsets`. Weights count copies of a row.
///
/// It takes O(np²) time for the cross-products, and then O(p³) forward, O(p⁴) backward, or up to O(2ᵖ).
///
/// ```
/// let x = [[1.0, 3.0], [2.0, 1.0], [3.0, 4.0], [4.0, 1.0], [5.0, 5.0]];
/// let subsets = statlearn_linear_models::BestSubsets::new().fit(&x, &[6.1, 2.0, 7.9, 2.1, 10.0])?;
/// assert_eq!(subsets.columns(1), Some(vec![1]));
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct BestSubsets {
    search: SubsetSearch,
    max_size: Option<usize>,
}

impl BestSubsets {
    /// An exhaustive search of every size.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets how the subsets are searched.
        search(search: SubsetSearch) => search = search;
        /// Sets the most columns in a subset.
        max_size(max_size: usize) => max_size = Some(max_size);
    }

    /// Fits data that may have weights.
    ///
    /// # Errors
    ///
    /// [`TooLarge`](crate::ErrorKind::TooLarge) if an exhaustive search has over 10¹² subsets.
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if a column is a combination of the others, unless the
    /// search is forward.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<Subsets> {
        Accepts::any_layout("BestSubsets").supervised(&data)?;
        let p = data.x().n_columns();
        let most = self.max_size.unwrap_or(p).min(p);
        check::at_least("max_size", most, 1)?;
        if self.search == SubsetSearch::Exhaustive {
            check_count(p, most)?;
        }
        let y = Y::widen(data.y());
        let data = data.with_y(&y);
        let mut moments = Moments::new();
        moments.add(data)?;
        let mut products = moments.cross_products().to_owned();
        for (j, _) in
            moments.summary()?.deviations.iter().enumerate().filter(|&(_, &spread)| spread == 0.0)
        {
            products[(j, j)] = 0.0;
        }
        let all = Triangle::forward(products, p, data.monitor())?;
        let rank = all.columns.len();
        let full_residual = all.residual;
        let subsets = match self.search {
            SubsetSearch::Forward => all.leading(),
            _ if rank < p => return Err(dependent(&all, data)),
            SubsetSearch::Backward => all.backward(data.monitor())?,
            SubsetSearch::Exhaustive => all.exhaustive(most, data.monitor())?,
        };
        let fits = [Vec::new()]
            .into_iter()
            .chain(subsets)
            .take(most + 1)
            .map(|columns| fit_subset(data, columns));
        Subsets::new(fits.collect::<Result<_>>()?, data.total_weight(), rank, full_residual)
    }
}

impl_fit!(BestSubsets, Y: Number => Subsets);
impl_step!(BestSubsets: f64 => SparseUncentered);
#[cfg(feature = "serde")]
statlearn_core::configurable!(BestSubsets::new(), search: SubsetSearch, max_size: usize);

fn check_count(p: usize, most: usize) -> Result<()> {
    let binomials = (1..=most).scan(1.0, |count, k| {
        *count *= (p + 1 - k) as f64 / k as f64;
        Some(*count)
    });
    if binomials.sum::<f64>() > MOST_SUBSETS {
        let message = format!(
            "{p} columns have over 10¹² subsets; lower max_size, or search forward or backward"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

fn dependent(all: &Triangle, data: Data<'_, f64>) -> Error {
    let first = (0..).take_while(|j| all.columns.contains(j)).count();
    let column = data.x().column_names().mention(first);
    Error::new(
        ErrorKind::Degenerate,
        format!("{column} is a combination of the others; leave it out, or search forward"),
    )
}

/// The fit on some columns from the rows themselves, which the cross-products would give less
/// exactly, and its residual sum of squares.
fn fit_subset(data: Data<'_, f64>, columns: Vec<usize>) -> Result<(LinearModel, f64)> {
    let chosen = data.x().transpose().select(&columns)?;
    let chosen = chosen.view().transpose();
    let fit = Ols::new().fit_with(data.with_x(chosen))?;
    let weight = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
    let errors = fit.predict(chosen)?.into_iter().zip(data.y()).map(|(fitted, y)| y - fitted);
    let residual = errors.enumerate().map(|(row, error)| weight(row) * error * error).sum();
    let mut slopes = vec![0.0; data.x().n_columns()];
    columns.iter().zip(fit.coefficients()).for_each(|(&j, &slope)| slopes[j] = slope);
    Ok((
        LinearModel::gaussian(
            Coefficients::new(vec![fit.intercept()], slopes, true).named(data.x()),
        ),
        residual,
    ))
}
