//! Fits without a penalty, on columns that may be dependent or nearly so.

use statlearn_compute::slices::dot;
use statlearn_compute::{Design, as_column, flatten, product};
use statlearn_core::faer::MatRef;
use statlearn_core::{Error, ErrorKind, Features, Monitor, Names, Result};
use statlearn_linalg_utils::Rows;

use super::settings::Settings;
use super::solve::from_null;
use crate::fast::cost::MOST_HELD;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;
use crate::solvers::least_squares::{Factor, LeastSquares, RowSums};

/// Past this variance inflation the slopes cancel so far that the objective's rounding hides the
/// last of Newton's steps, and the multinomial Hessian's damping hides a direction.
const ILL_CONDITIONED: f64 = 1e10;

/// A GLM's rows, as far as the choice of their columns goes.
pub(crate) trait Columns {
    fn n_outputs(&self) -> usize;

    fn names(&self) -> &Names;

    /// The weighted rows, without targets.
    fn rows(&self) -> impl RowSums;

    /// Newton's method on all columns, on the `kept` ones, and on (X − center)·matrix.
    fn fit_all(&self, settings: &Settings) -> Result<Coefficients>;
    fn fit_some(&self, kept: &[usize], settings: &Settings) -> Result<Coefficients>;
    fn fit_combinations(
        &self,
        center: &[f64],
        matrix: MatRef<'_, f64>,
        settings: &Settings,
    ) -> Result<Coefficients>;
}

struct InMemory<'a> {
    x: Features<'a>,
    loss: &'a Loss<'a>,
    monitor: Monitor<'a>,
}

impl Columns for InMemory<'_> {
    fn n_outputs(&self) -> usize {
        self.loss.n_outputs()
    }

    fn names(&self) -> &Names {
        self.x.column_names()
    }

    fn rows(&self) -> impl RowSums {
        Rows { x: self.x, y: None, weights: self.loss.weights.as_deref(), monitor: self.monitor }
    }

    fn fit_all(&self, settings: &Settings) -> Result<Coefficients> {
        from_null(self.x, self.loss, settings, self.monitor)
    }

    fn fit_some(&self, kept: &[usize], settings: &Settings) -> Result<Coefficients> {
        let copy = self.x.without_offsets().transpose().select(kept)?;
        from_null(copy.view().transpose(), self.loss, settings, self.monitor)
    }

    fn fit_combinations(
        &self,
        center: &[f64],
        matrix: MatRef<'_, f64>,
        settings: &Settings,
    ) -> Result<Coefficients> {
        let combined = Design::about(self.x, center).times(matrix)?;
        from_null((&combined).into(), self.loss, settings, self.monitor)
    }
}

pub(crate) fn fit(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let (n, p) = x.shape();
    if n.min(p) > MOST_HELD {
        let message = format!(
            "without a penalty, the rank of {n} × {p} features must be found, and the limit for that is {MOST_HELD} rows or columns; set l2"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    fit_independent(&InMemory { x, loss, monitor }, settings)
}

/// Fits the independent columns, and then moves to the shortest slopes of the same fit.
pub(crate) fn fit_independent(columns: &impl Columns, settings: &Settings) -> Result<Coefficients> {
    let rows = columns.rows();
    let p = rows.n_columns();
    let factor = LeastSquares { intercept: settings.intercept, ridge: 0.0 }.factor(rows)?;
    let dependent = factor.dependent().to_vec();
    let is_ill_conditioned =
        (0..factor.kept().len()).any(|k| factor.inflation(k) > ILL_CONDITIONED);
    let mut fitted = if is_ill_conditioned && !rows.is_sparse() {
        fit_orthonormal(columns, settings, &factor)?
    } else if dependent.is_empty() || dependent.len() == p {
        columns.fit_all(settings)?
    } else {
        fit_kept(columns, settings, &factor)?
    };
    for (intercept, slopes) in fitted.intercepts.iter_mut().zip(fitted.slopes.chunks_mut(p)) {
        *intercept += factor.shorten(rows, slopes)?;
    }
    Ok(Coefficients { dependent, ..fitted })
}

/// Fits the kept columns.
fn fit_kept(columns: &impl Columns, settings: &Settings, factor: &Factor) -> Result<Coefficients> {
    let p = factor.center().len();
    let mut kept = factor.kept().to_vec();
    kept.sort_unstable();
    let on_kept = Settings {
        start: settings.start.as_deref().map(|start| start_on(factor, &kept, start)),
        columns: Some((kept.clone(), columns.names().clone())),
        ..settings.clone()
    };
    let fitted = columns.fit_some(&kept, &on_kept)?;
    let mut slopes = vec![0.0; p * columns.n_outputs()];
    for (slopes, found) in slopes.chunks_mut(p).zip(fitted.slopes.chunks(kept.len())) {
        kept.iter().zip(found).for_each(|(&j, &slope)| slopes[j] = slope);
    }
    Ok(Coefficients { slopes, ..fitted })
}

/// Fits an orthonormal basis of the kept columns, (X − center)·T, whose slopes γ give β = Tγ.
fn fit_orthonormal(
    columns: &impl Columns,
    settings: &Settings,
    factor: &Factor,
) -> Result<Coefficients> {
    let whitening = factor.whitening();
    let on_basis = Settings {
        start: settings.start.as_deref().map(|start| start_on_basis(factor, start)),
        columns: Some((factor.kept().to_vec(), columns.names().clone())),
        ..settings.clone()
    };
    let mut fitted = columns.fit_combinations(factor.center(), whitening.as_ref(), &on_basis)?;
    let slopes = product(whitening.as_ref(), fitted.matrix());
    for (output, intercept) in fitted.intercepts.iter_mut().enumerate() {
        *intercept -= dot(factor.center(), slopes.col_as_slice(output));
    }
    Ok(Coefficients { slopes: flatten(slopes.as_ref()), ..fitted })
}

/// The same start, on the orthonormal basis.
fn start_on_basis(factor: &Factor, start: &[f64]) -> Vec<f64> {
    let kept = factor.kept();
    let center: Vec<f64> = kept.iter().map(|&j| factor.center()[j]).collect();
    let mut on_basis = Vec::new();
    for output in start_on(factor, kept, start).chunks(kept.len() + 1) {
        on_basis.push(output[0] + dot(&center, &output[1..]));
        on_basis.extend(flatten(product(factor.upper(), as_column(&output[1..])).as_ref()));
    }
    on_basis
}

/// The same start, on the `kept` columns alone.
fn start_on(factor: &Factor, kept: &[usize], start: &[f64]) -> Vec<f64> {
    let mut on_kept = Vec::new();
    for output in start.chunks(factor.center().len() + 1) {
        let mut slopes = output[1..].to_vec();
        on_kept.push(output[0] + factor.concentrate(&mut slopes));
        on_kept.extend(kept.iter().map(|&j| slopes[j]));
    }
    on_kept
}
