//! Ridge regression at many penalties, with exact leave-one-out errors.

use statlearn_core::faer::reborrow::{Reborrow, ReborrowMut};
use statlearn_core::faer::{Mat, zip};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Float, Result, check, impl_fit, impl_model,
};
use statlearn_linalg_utils::Rows;
use statlearn_linalg_utils::dense::set_product;

use crate::coefficients::Coefficients;
use crate::loss::Loss;
use crate::settings::{intercept_setter, setters};
use crate::spectral::SpectralFit;
use crate::{Family, LinearModel};

/// [`Ridge`](crate::Ridge) at every λ of a grid, with each one's exact leave-one-out error and
/// generalised cross-validation score, from one decomposition.
///
/// A row of weight 3 is left out one copy at a time; a row of weight under 1 is left out whole.
///
/// With r = min(n, p) and L penalties it takes O(npr + nrL) time and O(r² + pL) memory. It matches
/// scikit-learn's `RidgeCV`.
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
    /// the smallest.
    pub fn new() -> Self {
        Self { lambdas: None, intercept: true }
    }

    setters! {
        /// Sets the penalties, each at least 0. Results come in this order.
        lambdas(lambdas: &[f64]) => lambdas = Some(lambdas.to_vec());
    }
    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Float>(&self, data: Data<'_, Y>) -> Result<RidgePathModel> {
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
        let lambdas = self.lambdas.clone().unwrap_or_else(|| grid(&fit.spectrum.squares));

        let squares = &fit.spectrum.squares;
        let freedom = |lambda: &f64| {
            f64::from(self.intercept) + squares.iter().map(|d| d / (d + lambda)).sum::<f64>()
        };
        let degrees_of_freedom: Vec<f64> = lambdas.iter().map(freedom).collect();
        let (total, mut residual_squares) = (data.total_weight(), self.errors(&fit, &lambdas)?);
        let leave_one_out = residual_squares.split_off(lambdas.len());
        if let Some(l) = leave_one_out.iter().position(|error| !error.is_finite()) {
            let message = format!(
                "at λ = {:?} some row alone decides its own fit, so it cannot be left out; use more rows or a larger λ",
                lambdas[l]
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let score = |(squares, used): (&f64, &f64)| {
            (total > *used).then(|| squares * total / (total - used).powi(2))
        };
        let gcv = residual_squares.iter().zip(&degrees_of_freedom).map(score).collect();
        let model = |fitted| {
            LinearModel::gaussian(Coefficients { needs_offsets: loss.offsets.is_some(), ..fitted })
        };
        let models = fit.ridge(&lambdas)?.into_iter().map(model).collect();
        let leave_one_out = leave_one_out.iter().map(|sum| sum / total).collect();
        Ok(RidgePathModel { lambdas, models, degrees_of_freedom, leave_one_out, gcv })
    }

    /// For each λ the sum of squared residuals, and then for each that of left-out residuals.
    fn errors(&self, fit: &SpectralFit<'_>, lambdas: &[f64]) -> Result<Vec<f64>> {
        let (squares, count) = (&fit.spectrum.squares, lambdas.len());
        // A fit through every row leaves residuals, and 1 − leverage, that would cancel. There they
        // are taken as what the penalty holds back of each axis.
        let exact = fit.interpolates();
        let share = |k: usize, l: usize| {
            (if exact { -lambdas[l] / squares[k] } else { 1.0 }) / (squares[k] + lambdas[l])
        };
        let shares = Mat::from_fn(squares.len(), count, share);
        let coordinates =
            Mat::from_fn(squares.len(), count, |k, l| shares[(k, l)] * fit.projections[k]);
        let of_intercept = f64::from(self.intercept) / fit.weighted.summary.total_weight;
        fit.sum_over_scores(|rows, mut scores| {
            let (mut fitted, mut leverages) =
                (Mat::zeros(rows.len(), count), Mat::zeros(rows.len(), count));
            set_product(fitted.as_mut(), scores.rb(), coordinates.as_ref());
            zip!(scores.rb_mut()).for_each(|statlearn_core::faer::unzip!(score)| *score *= *score);
            set_product(leverages.as_mut(), scores.rb(), shares.as_ref());
            let mut sums = vec![0.0; 2 * count];
            for (i, row) in rows.enumerate().filter(|&(_, row)| fit.weight(row) > 0.0) {
                let (weight, removed) = (fit.weight(row), fit.weight(row).min(1.0));
                let (target, room) = if exact {
                    (0.0, 1.0 - removed / weight)
                } else {
                    (fit.targets[row], 1.0 - removed * of_intercept)
                };
                for l in 0..count {
                    let (residual, rest) =
                        (target - fitted[(i, l)], room - removed * leverages[(i, l)]);
                    sums[l] += weight * residual * residual;
                    sums[count + l] += if rest > 1e-12 * room {
                        weight * (residual / rest).powi(2)
                    } else {
                        f64::NAN
                    };
                }
            }
            sums
        })
    }
}

impl_fit!(RidgePath, Y: Float => RidgePathModel);

fn grid(squares: &[f64]) -> Vec<f64> {
    let (top, bottom) =
        (1e3 * squares.first().unwrap_or(&1.0), 1e-4 * squares.last().unwrap_or(&1.0));
    (0..100).map(|step| top * (bottom / top).powf(f64::from(step) / 99.0)).collect()
}

/// The fits of a [`RidgePath`]. It predicts with the one of least leave-one-out error.
#[derive(Debug, Clone, PartialEq)]
pub struct RidgePathModel {
    lambdas: Vec<f64>,
    models: Vec<LinearModel>,
    degrees_of_freedom: Vec<f64>,
    leave_one_out: Vec<f64>,
    gcv: Vec<Option<f64>>,
}

impl RidgePathModel {
    /// The penalties.
    pub fn lambdas(&self) -> &[f64] {
        &self.lambdas
    }

    /// The model at each penalty.
    pub fn models(&self) -> &[LinearModel] {
        &self.models
    }

    /// The trace of each fit's hat matrix, which counts the intercept.
    pub fn degrees_of_freedom(&self) -> &[f64] {
        &self.degrees_of_freedom
    }

    /// The mean squared error of predicting each row from the others, at each penalty.
    pub fn leave_one_out_errors(&self) -> &[f64] {
        &self.leave_one_out
    }

    /// (RSS/n)/(1 − df/n)² at each penalty, where n is the total weight; `None` where df ≥ n.
    pub fn gcv_scores(&self) -> &[Option<f64>] {
        &self.gcv
    }

    /// The position of the least leave-one-out error.
    pub fn best_index(&self) -> usize {
        crate::elastic_net::least_error(&self.leave_one_out, &self.lambdas)
    }

    /// The penalty of least leave-one-out error.
    pub fn best_lambda(&self) -> f64 {
        self.lambdas[self.best_index()]
    }

    /// The model of least leave-one-out error.
    pub fn best(&self) -> &LinearModel {
        &self.models[self.best_index()]
    }

    /// The predictions of [`best`](Self::best).
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.best().predict(x)
    }
}

impl_model!(Predict<Vec<f64>> for RidgePathModel);

#[cfg(feature = "serde")]
mod wire {
    use super::{LinearModel, Result, RidgePathModel, check};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        lambdas: Vec<f64>,
        models: Vec<LinearModel>,
        degrees_of_freedom: Vec<f64>,
        leave_one_out: Vec<f64>,
        gcv: Vec<Option<f64>>,
    }

    impl RidgePathModel {
        fn to_wire(&self) -> V1 {
            let Self { lambdas, models, degrees_of_freedom, leave_one_out, gcv } = self.clone();
            V1 { lambdas, models, degrees_of_freedom, leave_one_out, gcv }
        }

        fn from_wire(
            V1 { lambdas, models, degrees_of_freedom, leave_one_out, gcv }: V1,
        ) -> Result<Self> {
            check::at_least("the number of lambdas", lambdas.len(), 1)?;
            for length in [models.len(), degrees_of_freedom.len(), leave_one_out.len(), gcv.len()] {
                check::length("a column of the path", length, lambdas.len())?;
            }
            check::finite(
                "the path",
                &[&lambdas[..], &degrees_of_freedom, &leave_one_out].concat(),
            )?;
            Ok(Self { lambdas, models, degrees_of_freedom, leave_one_out, gcv })
        }
    }

    statlearn_core::saved_model!(RidgePathModel as "RidgePathModel", version 1 as V1);
}
