//! Ordinary least squares and ridge regression.

use statlearn_core::{Accepts, Data, Number, Result, check, impl_fit};
use statlearn_linalg_utils::Moments;

use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;
use crate::settings::{intercept_setter, linear_step};
use crate::solvers::least_squares::LeastSquares;
use crate::solvers::ridge::fit_squared;
use crate::{Family, LinearModel};

/// Ordinary least squares: minimises Σ wᵢ(yᵢ − b − xᵢ·β)².
///
/// Easy problems go through the normal equations, and hard ones through QR, refined in twice the
/// precision. With dependent columns, or more columns than rows, the result is the fit of least ‖β‖,
/// and [`LinearModel::dependent_columns`] names them. That fit is checked against the one without
/// those columns, which is returned if rounding has spoilt it.
///
/// It takes O(np·min(n, p)) time and O(min(n, p)²) memory. X is copied only if it is wide and its rows
/// are nearly dependent, or if it is CSC, which is copied to CSR. It matches scikit-learn's
/// `LinearRegression` and R's `lm`.
///
/// ```
/// use statlearn_linear_models::Ols;
///
/// let model = Ols::new().fit(&[[0.0], [1.0], [2.0]], &[1.0, 3.0, 5.0])?;
/// assert_eq!((model.intercept(), model.coefficients()[0]), (1.0, 2.0));
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ols {
    pub(super) ridge: Ridge,
}

impl Default for Ols {
    fn default() -> Self {
        Self::new()
    }
}

impl Ols {
    /// Least squares with an intercept.
    pub fn new() -> Self {
        Self { ridge: Ridge::new(0.0) }
    }

    intercept_setter!(ridge.intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        self.ridge.fit_as("Ols", data.with_y(&Y::widen(data.y())))
    }

    /// Fits the rows behind `moments`. Nearly dependent columns are an error.
    pub fn fit_moments(&self, moments: &Moments) -> Result<LinearModel> {
        self.ridge.fit_moments(moments)
    }
}

impl_fit!(Ols, Y: Number => LinearModel);
linear_step!(Ols: f64, ridge.intercept);

/// Ridge regression: minimises Σ wᵢ(yᵢ − b − xᵢ·β)² + λ‖β‖².
///
/// The cost is that of [`Ols`], except that sparse data with over 2,000 rows and columns are solved
/// iteratively, in memory linear in their size. It matches scikit-learn's `Ridge(alpha=λ)`. R's
/// `MASS::lm.ridge` scales the columns, so it matches a pipeline that starts with `Standardize`.
/// [`RidgePath`](crate::RidgePath) chooses λ.
///
/// ```
/// use statlearn_linear_models::Ridge;
///
/// let model = Ridge::new(2.0).fit(&[[-1.0], [1.0]], &[-2.0, 2.0])?;
/// assert_eq!(model.coefficients(), [1.0]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ridge {
    pub(super) lambda: f64,
    pub(super) intercept: bool,
}

impl Ridge {
    /// Ridge regression with the penalty λ ≥ 0.
    pub fn new(lambda: f64) -> Self {
        Self { lambda, intercept: true }
    }

    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        self.fit_as("Ridge", data.with_y(&Y::widen(data.y())))
    }

    /// Fits the rows behind `moments`. It is an error if λ leaves the columns nearly dependent.
    pub fn fit_moments(&self, moments: &Moments) -> Result<LinearModel> {
        check::non_negative("lambda", self.lambda)?;
        let solution = LeastSquares { intercept: self.intercept, ridge: self.lambda }
            .solve_moments(moments)?;
        Ok(LinearModel::gaussian(Coefficients::from_solution(
            solution,
            self.intercept,
            self.lambda,
        )))
    }

    fn fit_as(&self, method: &'static str, data: Data<'_, f64>) -> Result<LinearModel> {
        check::non_negative("lambda", self.lambda)?;
        Accepts::any_layout(method)
            .with_offsets()
            .with_absorbed()
            .with_intercept_alone()
            .supervised(&data)?;
        let loss = Loss::new(Family::gaussian(), data)?;
        let problem = LeastSquares { intercept: self.intercept, ridge: self.lambda };
        let fitted = fit_squared(data.x(), &loss, problem, data.monitor())?;
        Ok(LinearModel::gaussian(fitted.named(data.x())))
    }
}

impl_fit!(Ridge, Y: Number => LinearModel);
linear_step!(Ridge: f64, intercept);
