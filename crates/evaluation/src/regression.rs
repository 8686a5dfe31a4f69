//! Errors of predicted numbers.

use statlearn_core::{Error, ErrorKind, Float, Result, check};

use crate::Weighted;
use crate::weighted::{reciprocal_power_of_two, undefined, unweighted};

unweighted! {
    /// The mean squared error.
    ///
    /// ```
    /// assert_eq!(statlearn_evaluation::mse(&[1.0, 2.0], &[1.0, 4.0])?, 2.0);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn mse[T: Float, U: Float](truth: &[T], predicted: &[U]) -> f64;
    /// The root of the mean squared error.
    fn rmse[T: Float, U: Float](truth: &[T], predicted: &[U]) -> f64;
    /// The mean absolute error.
    fn mae[T: Float, U: Float](truth: &[T], predicted: &[U]) -> f64;
    /// One minus the squared error over that of the truth's mean: scikit-learn's `r2_score`.
    /// It is negative where the mean predicts better, and undefined for a constant truth.
    fn r_squared[T: Float, U: Float](truth: &[T], predicted: &[U]) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`mse`].
    pub fn mse<T: Float, U: Float>(self, truth: &[T], predicted: &[U]) -> Result<f64> {
        self.of_errors(&T::widen(truth), &U::widen(predicted), |errors| {
            Ok(errors.mean_square().value())
        })
    }

    /// The weighted form of [`rmse`].
    pub fn rmse<T: Float, U: Float>(self, truth: &[T], predicted: &[U]) -> Result<f64> {
        self.of_errors(&T::widen(truth), &U::widen(predicted), |errors| {
            Ok(errors.mean_square().root())
        })
    }

    /// The weighted form of [`mae`].
    pub fn mae<T: Float, U: Float>(self, truth: &[T], predicted: &[U]) -> Result<f64> {
        self.of_errors(&T::widen(truth), &U::widen(predicted), |errors| Ok(errors.mean_size()))
    }

    /// The weighted form of [`r_squared`].
    pub fn r_squared<T: Float, U: Float>(self, truth: &[T], predicted: &[U]) -> Result<f64> {
        self.of_errors(&T::widen(truth), &U::widen(predicted), |errors| errors.r_squared())
    }

    fn of_errors(
        self,
        truth: &[f64],
        predicted: &[f64],
        metric: fn(Errors<'_>) -> Result<f64>,
    ) -> Result<f64> {
        self.check(truth.len(), "predicted", predicted.len())?;
        let value = metric(Errors { weights: self, truth, predicted });
        // A bad entry shows in the result, unless a weight of 0 hides it.
        if self.0.is_some() || !value.as_ref().is_ok_and(|value| value.is_finite()) {
            check::finite("truth", truth)?;
            check::finite("predicted", predicted)?;
        }
        let message = "the errors are so large that the result overflows; rescale the values";
        value.and_then(|value| {
            value
                .is_finite()
                .then_some(value)
                .ok_or_else(|| Error::new(ErrorKind::Numerical, message))
        })
    }

    /// The mean, and the standard deviation with divisor Σw. Equal values give exactly 0.
    pub(crate) fn mean_and_spread(self, values: &[f64]) -> (f64, f64) {
        let anchor = values[(0..values.len()).find(|&row| self.of(row) > 0.0).unwrap_or(0)];
        let offset = self.mean_of_pairs(values, values, |value, _| value - anchor);
        let spread = self.mean_square_of_pairs(values, values, |value, _| value - anchor - offset);
        (anchor + offset, spread.root())
    }

    fn mean_of_pairs(self, a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
        self.mean(a.len(), &|rows, terms| {
            for ((to, &a), &b) in terms.iter_mut().zip(&a[rows.clone()]).zip(&b[rows]) {
                *to = term(a, b);
            }
        })
    }

    fn mean_square_of_pairs(
        self,
        a: &[f64],
        b: &[f64],
        term: impl Fn(f64, f64) -> f64 + Sync,
    ) -> MeanSquare {
        let at_scale = |scale: f64| MeanSquare {
            scaled: self.mean_of_pairs(a, b, |a, b| (term(a, b) * scale).powi(2)),
            scale,
        };
        let plain = at_scale(1.0);
        if (1e-200..1e300).contains(&plain.scaled) {
            return plain;
        }
        let kept = (0..a.len()).filter(|&row| self.of(row) > 0.0);
        let largest = kept.map(|row| term(a[row], b[row]).abs()).fold(0.0, f64::max);
        at_scale(reciprocal_power_of_two(largest))
    }
}

/// The mean square of terms that were multiplied by `scale`, to keep their squares in range.
struct MeanSquare {
    scaled: f64,
    scale: f64,
}

impl MeanSquare {
    fn value(&self) -> f64 {
        self.scaled / self.scale / self.scale
    }

    fn root(&self) -> f64 {
        self.scaled.sqrt() / self.scale
    }
}

struct Errors<'a> {
    weights: Weighted<'a>,
    truth: &'a [f64],
    predicted: &'a [f64],
}

impl Errors<'_> {
    fn mean_square(&self) -> MeanSquare {
        self.weights.mean_square_of_pairs(self.truth, self.predicted, |a, b| a - b)
    }

    fn mean_size(&self) -> f64 {
        self.weights.mean_of_pairs(self.truth, self.predicted, |a, b| (a - b).abs())
    }

    fn r_squared(&self) -> Result<f64> {
        let (_, spread) = self.weights.mean_and_spread(self.truth);
        if spread == 0.0 {
            return Err(undefined("R²", "the truth is constant; use mse or mae"));
        }
        let unexplained = (self.mean_square().root() / spread).powi(2);
        Ok(if spread.is_finite() { 1.0 - unexplained } else { spread })
    }
}
