//! Errors of predicted numbers.

use statlearn_core::{Error, ErrorKind, Number, Result, Series, check};

use crate::means::MeanSquare;
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

unweighted! {
    /// The mean squared error. As in every metric of numbers, each side may hold floats or integers.
    ///
    /// ```
    /// assert_eq!(statlearn_evaluation::mse(&[1, 2], &[1.0, 4.0])?, 2.0);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn mse[T: Number, U: Number](
        truth: &(impl Series<Item = T> + ?Sized), predicted: &(impl Series<Item = U> + ?Sized)
    ) -> f64;
    /// The root of the mean squared error.
    fn rmse[T: Number, U: Number](
        truth: &(impl Series<Item = T> + ?Sized), predicted: &(impl Series<Item = U> + ?Sized)
    ) -> f64;
    /// The mean absolute error.
    fn mae[T: Number, U: Number](
        truth: &(impl Series<Item = T> + ?Sized), predicted: &(impl Series<Item = U> + ?Sized)
    ) -> f64;
    /// One minus the squared error over that of the truth's mean: scikit-learn's `r2_score`.
    /// It is negative where the mean predicts better, and undefined for a constant truth.
    fn r_squared[T: Number, U: Number](
        truth: &(impl Series<Item = T> + ?Sized), predicted: &(impl Series<Item = U> + ?Sized)
    ) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`mse`].
    pub fn mse<T: Number, U: Number>(
        self,
        truth: &(impl Series<Item = T> + ?Sized),
        predicted: &(impl Series<Item = U> + ?Sized),
    ) -> Result<f64> {
        self.score_numbers(truth, predicted, |pairs| Ok(pairs.squared_error().value()))
    }

    /// The weighted form of [`rmse`].
    pub fn rmse<T: Number, U: Number>(
        self,
        truth: &(impl Series<Item = T> + ?Sized),
        predicted: &(impl Series<Item = U> + ?Sized),
    ) -> Result<f64> {
        self.score_numbers(truth, predicted, |pairs| Ok(pairs.squared_error().root()))
    }

    /// The weighted form of [`mae`].
    pub fn mae<T: Number, U: Number>(
        self,
        truth: &(impl Series<Item = T> + ?Sized),
        predicted: &(impl Series<Item = U> + ?Sized),
    ) -> Result<f64> {
        self.score_numbers(truth, predicted, |pairs| Ok(pairs.absolute_error()))
    }

    /// The weighted form of [`r_squared`].
    pub fn r_squared<T: Number, U: Number>(
        self,
        truth: &(impl Series<Item = T> + ?Sized),
        predicted: &(impl Series<Item = U> + ?Sized),
    ) -> Result<f64> {
        self.score_numbers(truth, predicted, |pairs| pairs.r_squared())
    }

    fn score_numbers<T: Number, U: Number>(
        self,
        truth: &(impl Series<Item = T> + ?Sized),
        predicted: &(impl Series<Item = U> + ?Sized),
        metric: Metric,
    ) -> Result<f64> {
        truth.with_slice(|truth| {
            predicted.with_slice(|predicted| {
                let truth = &T::widen(truth);
                let predicted = &U::widen(predicted);
                Predictions { weights: self, truth, predicted }.score(metric)
            })
        })
    }
}

type Metric = fn(&Predictions<'_>) -> Result<f64>;

struct Predictions<'a> {
    weights: Weighted<'a>,
    truth: &'a [f64],
    predicted: &'a [f64],
}

impl Predictions<'_> {
    fn score(&self, metric: Metric) -> Result<f64> {
        self.weights.check(self.truth.len(), "predicted", self.predicted.len())?;
        let value = metric(self);
        let is_finite = value.as_ref().is_ok_and(|value| value.is_finite());
        // A bad entry shows in the result, unless a weight of 0 hides it.
        if !is_finite || self.weights.0.is_some() {
            check::finite("truth", self.truth)?;
            check::finite("predicted", self.predicted)?;
        }
        if value.is_ok() && !is_finite {
            let message = "the errors are so large that the result overflows; rescale the values";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        value
    }

    fn squared_error(&self) -> MeanSquare {
        self.weights.mean_square_of_pairs(self.truth, self.predicted, |a, b| a - b)
    }

    fn absolute_error(&self) -> f64 {
        self.weights.mean_of_pairs(self.truth, self.predicted, |a, b| (a - b).abs())
    }

    fn r_squared(&self) -> Result<f64> {
        let (_, deviation) = self.weights.mean_and_deviation(self.truth);
        if deviation == 0.0 {
            return Err(undefined("R²", "the truth is constant; use mse or mae"));
        }
        // An overflow must show in the result, and not as an R² of 1.
        if !deviation.is_finite() {
            return Ok(f64::NAN);
        }
        Ok(1.0 - (self.squared_error().root() / deviation).powi(2))
    }
}
