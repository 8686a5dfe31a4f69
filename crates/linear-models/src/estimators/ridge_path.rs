//! Ridge regression at many penalties, with exact leave-one-out errors.

use statlearn_core::{Accepts, Data, Error, ErrorKind, Number, Result, check, impl_fit};
use statlearn_linalg_utils::Rows;

use crate::models::coefficients::Coefficients;
use crate::models::ridge_path_model::RidgePathModel;
use crate::objective::loss::Loss;
use crate::settings::{intercept_setter, linear_step, setters};
use crate::solvers::leave_one_out::{SquaredErrors, squared_errors};
use crate::solvers::spectral::SpectralFit;
use crate::{Family, LinearModel};

const N_LAMBDAS: usize = 100;
/// The grid's first penalty over the largest squared singular value: it leaves 0.1% of any slope.
const ABOVE_SPECTRUM: f64 = 1e3;
/// Its last over the smallest: it takes 0.01% from any slope, which only nearly exact fits notice.
const BELOW_SPECTRUM: f64 = 1e-4;
/// An error that falls by more than this share from one penalty to the next is still falling.
const FLAT: f64 = 1e-3;
/// The penalties that are added at a time while it is.
const N_FURTHER: usize = 25;

/// [`Ridge`](crate::Ridge) at every λ of a grid, with each one's exact leave-one-out error and
/// generalised cross-validation score, from one decomposition.
///
/// A row of weight 3 is left out one copy at a time; a row of weight under 1 is left out whole.
///
/// With r = min(n, p) and L penalties it takes O(npr + nrL) time and O(r² + pL) memory. It matches
/// scikit-learn's `RidgeCV`, unless there are weights above 1: that leaves out whole rows.
///
/// ```
/// use statlearn_linear_models::RidgePath;
///
/// let x = [[1.0], [2.0], [3.0], [4.0], [5.0]];
/// let path = RidgePath::new().lambdas(&[0.01, 100.0]).fit(&x, &[1.1, 1.9, 3.2, 3.9, 5.0])?;
/// assert_eq!(path.best_lambda(), 0.01);
/// println!("{:?}", path.best().coefficients());
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RidgePath {
    lambdas: Option<Vec<f64>>,
    intercept: bool,
}

impl Default for RidgePath {
    fn default() -> Self {
        Self::new()
    }
}

impl RidgePath {
    /// A path of 100 penalties, from far above the largest squared singular value of X to far below
    /// the smallest. It goes on while the leave-one-out error still falls, and ends early if many rows'
    /// leverages come within rounding of 1.
    pub fn new() -> Self {
        Self { lambdas: None, intercept: true }
    }

    setters! {
        /// Sets the penalties, each at least 0. Results come in this order.
        lambdas(lambdas: &[f64]) => lambdas = Some(lambdas.to_vec());
    }
    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    ///
    /// # Errors
    ///
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if at some λ a row alone decides its own fit, so that
    /// it cannot be left out.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<RidgePathModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<RidgePathModel> {
        if let Some(lambdas) = &self.lambdas {
            check::at_least("the number of lambdas", lambdas.len(), 1)?;
            lambdas
                .iter()
                .try_for_each(|&lambda| check::non_negative("each of lambdas", lambda))?;
        }
        Accepts::any_layout("RidgePath").with_offsets().supervised(&data)?;
        let loss = Loss::new(Family::gaussian(), data)?;
        let y = loss.shifted_targets();
        let rows = Rows {
            x: data.x(),
            y: Some(&y),
            weights: data.sample_weights(),
            monitor: data.monitor(),
        };
        let least = self.lambdas.iter().flatten().copied().reduce(f64::min).unwrap_or(0.0);
        let fit = SpectralFit::new(rows, self.intercept, least)?;
        let errors = match &self.lambdas {
            Some(lambdas) => given_penalties(&fit, lambdas)?,
            None => automatic_penalties(&fit)?,
        };
        let lambdas: Vec<f64> = errors.iter().map(|at| at.lambda).collect();

        let squares = &fit.spectrum.squares;
        let freedom = |lambda: &f64| {
            f64::from(self.intercept) + squares.iter().map(|d| d / (d + lambda)).sum::<f64>()
        };
        let degrees_of_freedom: Vec<f64> = lambdas.iter().map(freedom).collect();
        let total = data.total_weight();
        let score = |(at, used): (&SquaredErrors, &f64)| {
            (total > *used).then(|| at.residual * total / (total - used).powi(2))
        };
        let gcv = errors.iter().zip(&degrees_of_freedom).map(score).collect();
        let model = |fitted| {
            let fitted = Coefficients { needs_offsets: loss.offsets.is_some(), ..fitted };
            LinearModel::gaussian(fitted.named(data.x()))
        };
        let models = fit.ridge(&lambdas)?.into_iter().map(model).collect();
        let leave_one_out = errors.iter().map(|at| at.left_out / total).collect();
        Ok(RidgePathModel { lambdas, models, degrees_of_freedom, leave_one_out, gcv })
    }
}

impl_fit!(RidgePath, Y: Number => RidgePathModel);
linear_step!(RidgePath: f64, intercept);

/// The errors at the user's penalties, at each of which every row must be predictable.
fn given_penalties(fit: &SpectralFit<'_>, lambdas: &[f64]) -> Result<Vec<SquaredErrors>> {
    let errors = squared_errors(fit, lambdas)?;
    match errors.iter().find(|at| !at.is_defined()) {
        Some(at) => Err(undefined(fit, at)),
        None => Ok(errors),
    }
}

/// The errors on the automatic grid, which ends where they are no longer defined, and goes on while
/// they still fall.
fn automatic_penalties(fit: &SpectralFit<'_>) -> Result<Vec<SquaredErrors>> {
    let squares = &fit.spectrum.squares;
    let top = ABOVE_SPECTRUM * squares.first().unwrap_or(&1.0);
    let bottom = BELOW_SPECTRUM * squares.last().unwrap_or(&1.0);
    let lambda = |step: usize| top * (bottom / top).powf(step as f64 / (N_LAMBDAS - 1) as f64);
    let mut errors = squared_errors(fit, &Vec::from_iter((0..N_LAMBDAS).map(lambda)))?;
    let still_falls = |errors: &[SquaredErrors]| {
        let [.., before, last] = errors else { return false };
        last.is_defined()
            && last.left_out < (1.0 - FLAT) * before.left_out
            && last.lambda > f64::EPSILON * bottom
    };
    while still_falls(&errors) {
        let further = errors.len()..errors.len() + N_FURTHER;
        errors.extend(squared_errors(fit, &Vec::from_iter(further.map(lambda)))?);
    }
    match errors.iter().position(|at| !at.is_defined()) {
        Some(0) => return Err(undefined(fit, &errors[0])),
        Some(first) => errors.truncate(first),
        None => {}
    }
    Ok(errors)
}

fn undefined(fit: &SpectralFit<'_>, at: &SquaredErrors) -> Error {
    let Some(row) = at.unresolved.first() else {
        return fit.weighted.design.features().non_finite_error();
    };
    let message = format!(
        "at λ = {:?} row {row} alone decides its own fit, so it cannot be left out; use more rows or a larger λ",
        at.lambda
    );
    Error::new(ErrorKind::Degenerate, message)
}
