//! The model in which each class's scores are normal.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Float, Label, Result, check};
use statlearn_linalg_utils::distributions::{normal_cdf, normal_density, normal_quantile};

use super::roc::EqualError;
use super::two_classes::TwoClasses;
use crate::checks::{check_threshold, positive_rows};
use crate::fast::row_set::RowSet;
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

/// The curve has points this many to a standard deviation of each class, out to the next number of them.
const POINTS_PER_DEVIATION: i32 = 25;
const MAX_DEVIATIONS: i32 = 4;

unweighted! {
    /// Fits a normal distribution to each class's scores by maximum likelihood, so the variances
    /// divide by n.
    fn binormal[L: Label + PartialEq<P>, P: Sync, T: Float](
        truth: &[L], scores: &[T], positive: P
    ) -> Binormal;
}

impl Weighted<'_> {
    /// The weighted form of [`binormal`].
    pub fn binormal<L: Label + PartialEq<P>, P: Sync, T: Float>(
        self,
        truth: &[L],
        scores: &[T],
        positive: P,
    ) -> Result<Binormal> {
        Binormal::fit(positive_rows(truth, positive)?, &T::widen(scores), self)
    }
}

/// Normal scores in each class, with the error rates in closed form. State it with
/// [`new`](Self::new), or fit it with [`binormal`].
///
/// ```
/// let model = statlearn_evaluation::Binormal::new((0.0, 2.0), (5.0, 1.0))?;
/// assert!((model.auc() - 0.9873263407).abs() < 1e-10);
/// assert!((model.equal_error().threshold - 10.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Binormal {
    negative: Normal,
    positive: Normal,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Normal {
    mean: f64,
    deviation: f64,
}

impl Normal {
    fn new(class: &str, parameters: (f64, f64)) -> Result<Self> {
        let (mean, deviation) = parameters;
        check::number(&format!("the {class} class's mean"), mean)?;
        check::positive(&format!("the {class} class's standard deviation"), deviation)?;
        Ok(Self { mean, deviation })
    }

    fn z_score(self, score: f64) -> Result<f64> {
        check_threshold(score)?;
        Ok((score - self.mean) / self.deviation)
    }

    fn density(self, score: f64) -> Result<f64> {
        Ok(normal_density(self.z_score(score)?) / self.deviation)
    }
}

impl Binormal {
    /// From the (mean, standard deviation) of each class.
    pub fn new(negative: (f64, f64), positive: (f64, f64)) -> Result<Self> {
        let negative = Normal::new("negative", negative)?;
        let positive = Normal::new("positive", positive)?;
        let model = Self { negative, positive };
        if !model.separation().is_finite() || !(positive.deviation + negative.deviation).is_finite()
        {
            let message = "the scores are so large that they overflow; rescale them";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        Ok(model)
    }

    fn fit(positives: RowSet, scores: &[f64], weights: Weighted<'_>) -> Result<Self> {
        let classes = TwoClasses::new("the binormal model", positives, scores, weights)?;
        let [negative, positive] = classes.summarize(scores);
        if negative.deviation == 0.0 || positive.deviation == 0.0 {
            return Err(undefined("the binormal model", "one class's scores are all equal"));
        }
        Self::new((negative.mean, negative.deviation), (positive.mean, positive.deviation))
    }

    /// The mean and the standard deviation of the negative class.
    pub fn negative(&self) -> (f64, f64) {
        (self.negative.mean, self.negative.deviation)
    }

    /// The mean and the standard deviation of the positive class.
    pub fn positive(&self) -> (f64, f64) {
        (self.positive.mean, self.positive.deviation)
    }

    /// The share of negatives that score above the threshold.
    pub fn false_positive_rate(&self, threshold: f64) -> Result<f64> {
        Ok(normal_cdf(-self.negative.z_score(threshold)?))
    }

    /// The share of positives that score below the threshold.
    pub fn false_negative_rate(&self, threshold: f64) -> Result<f64> {
        Ok(normal_cdf(self.positive.z_score(threshold)?))
    }

    /// The densities of the negative and of the positive class at a score.
    pub fn densities(&self, score: f64) -> Result<(f64, f64)> {
        Ok((self.negative.density(score)?, self.positive.density(score)?))
    }

    /// The ROC curve's height at a false positive rate.
    pub fn true_positive_rate_at(&self, false_positive_rate: f64) -> Result<f64> {
        check::probability("the false positive rate", false_positive_rate)?;
        if false_positive_rate == 0.0 || false_positive_rate == 1.0 {
            return Ok(false_positive_rate);
        }
        let shift = self.negative.deviation * normal_quantile(false_positive_rate);
        Ok(normal_cdf((self.separation() + shift) / self.positive.deviation))
    }

    /// Points (false positive rate, true positive rate) of the ROC curve from (0, 0) to (1, 1),
    /// close enough to draw it with straight lines.
    pub fn roc(&self) -> Vec<(f64, f64)> {
        let Self { negative, positive } = *self;
        let last_step = MAX_DEVIATIONS * POINTS_PER_DEVIATION;
        let mut points = vec![(0.0, 0.0), (1.0, 1.0)];
        for step in -last_step..=last_step {
            // One point has Φ(z) as its false positive rate, and the other as its true positive rate.
            let z = f64::from(step) / f64::from(POINTS_PER_DEVIATION);
            let true_rate =
                normal_cdf((self.separation() + negative.deviation * z) / positive.deviation);
            let false_rate =
                normal_cdf((positive.deviation * z - self.separation()) / negative.deviation);
            points.extend([(normal_cdf(z), true_rate), (false_rate, normal_cdf(z))]);
        }
        // Both rates rise along the curve, so their sum orders the points.
        points.sort_by(|a, b| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
        points
    }

    /// Φ((μ₁ − μ₀)/√(σ₀² + σ₁²)).
    pub fn auc(&self) -> f64 {
        normal_cdf(self.separation() / self.negative.deviation.hypot(self.positive.deviation))
    }

    /// The threshold at which the two error rates are equal, and that rate.
    pub fn equal_error(&self) -> EqualError {
        let deviations = self.negative.deviation + self.positive.deviation;
        let threshold =
            self.negative.mean + self.separation() * (self.negative.deviation / deviations);
        EqualError { rate: normal_cdf(-self.separation() / deviations), threshold }
    }

    fn separation(&self) -> f64 {
        self.positive.mean - self.negative.mean
    }
}

impl fmt::Display for Binormal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "binormal model with an AUC of {:.4}", self.auc())
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Binormal, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        negative: (f64, f64),
        positive: (f64, f64),
    }

    impl Binormal {
        fn to_wire(self) -> V1 {
            V1 { negative: self.negative(), positive: self.positive() }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            Self::new(wire.negative, wire.positive)
        }
    }

    statlearn_core::saved_model!(Binormal as "Binormal", version 1 as V1);
}
