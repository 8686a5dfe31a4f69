//! The model in which each class's scores are normal.

use statlearn_core::{Error, ErrorKind, Float, Label, Result, check};
use statlearn_linalg_utils::distributions::{normal_cdf, normal_density, normal_quantile};

use super::ranked::TwoClasses;
use super::{EqualError, Members};
use crate::Weighted;
use crate::classification::check_threshold;
use crate::weighted::{undefined, unweighted};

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
        Binormal::fit(Members::of(truth, positive)?, &T::widen(scores), self)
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
    negative: (f64, f64),
    positive: (f64, f64),
}

impl Binormal {
    /// From the (mean, standard deviation) of each class.
    pub fn new(negative: (f64, f64), positive: (f64, f64)) -> Result<Self> {
        check::number("the negative class's mean", negative.0)?;
        check::positive("the negative class's standard deviation", negative.1)?;
        check::number("the positive class's mean", positive.0)?;
        check::positive("the positive class's standard deviation", positive.1)?;
        if !(positive.0 - negative.0).is_finite() || !(positive.1 + negative.1).is_finite() {
            let message = "the scores are so large that they overflow; rescale them";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        Ok(Self { negative, positive })
    }

    fn fit(positives: Members, scores: &[f64], weights: Weighted<'_>) -> Result<Self> {
        let classes = TwoClasses::new("the binormal model", positives, scores, weights)?;
        let [negative, positive] = [&classes.negatives, &classes.positives].map(|members| {
            let (mean, spread, _) = classes.summarize(members, scores);
            (mean, spread)
        });
        if negative.1 == 0.0 || positive.1 == 0.0 {
            return Err(undefined("the binormal model", "one class's scores are all equal"));
        }
        Self::new(negative, positive)
    }

    /// The mean and the standard deviation of the negative class.
    pub fn negative(&self) -> (f64, f64) {
        self.negative
    }

    /// The mean and the standard deviation of the positive class.
    pub fn positive(&self) -> (f64, f64) {
        self.positive
    }

    /// The share of negatives that score above the threshold.
    pub fn false_positive_rate(&self, threshold: f64) -> Result<f64> {
        Ok(normal_cdf(-standardized(threshold, self.negative)?))
    }

    /// The share of positives that score below the threshold.
    pub fn false_negative_rate(&self, threshold: f64) -> Result<f64> {
        Ok(normal_cdf(standardized(threshold, self.positive)?))
    }

    /// The densities of the negative and of the positive class at a score.
    pub fn densities(&self, score: f64) -> Result<(f64, f64)> {
        let density = |class: (f64, f64)| -> Result<f64> {
            Ok(normal_density(standardized(score, class)?) / class.1)
        };
        Ok((density(self.negative)?, density(self.positive)?))
    }

    /// The ROC curve's height at a false positive rate.
    pub fn true_positive_rate_at(&self, false_positive_rate: f64) -> Result<f64> {
        check::probability("the false positive rate", false_positive_rate)?;
        if false_positive_rate == 0.0 || false_positive_rate == 1.0 {
            return Ok(false_positive_rate);
        }
        let shift = self.negative.1 * normal_quantile(false_positive_rate);
        Ok(normal_cdf((self.separation() + shift) / self.positive.1))
    }

    /// Points (false positive rate, true positive rate) of the ROC curve from (0, 0) to (1, 1),
    /// close enough to draw it with straight lines.
    pub fn roc(&self) -> Vec<(f64, f64)> {
        let steps = (-100..=100).map(|step| f64::from(step) / 25.0);
        let (negative_spread, positive_spread) = (self.negative.1, self.positive.1);
        let mut points = vec![(0.0, 0.0), (1.0, 1.0)];
        for z in steps {
            let height = normal_cdf((self.separation() + negative_spread * z) / positive_spread);
            let across = normal_cdf((positive_spread * z - self.separation()) / negative_spread);
            points.extend([(normal_cdf(z), height), (across, normal_cdf(z))]);
        }
        points.sort_by(|a, b| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
        points
    }

    /// Φ((μ₁ − μ₀)/√(σ₀² + σ₁²)).
    pub fn auc(&self) -> f64 {
        normal_cdf(self.separation() / self.negative.1.hypot(self.positive.1))
    }

    /// The threshold at which the two error rates are equal, and that rate.
    pub fn equal_error(&self) -> EqualError {
        let spreads = self.negative.1 + self.positive.1;
        let threshold = self.negative.0 + self.separation() * (self.negative.1 / spreads);
        EqualError { rate: normal_cdf(-self.separation() / spreads), threshold }
    }

    fn separation(&self) -> f64 {
        self.positive.0 - self.negative.0
    }
}

fn standardized(score: f64, (mean, spread): (f64, f64)) -> Result<f64> {
    check_threshold(score)?;
    Ok((score - mean) / spread)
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
            V1 { negative: self.negative, positive: self.positive }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            Self::new(wire.negative, wire.positive)
        }
    }

    statlearn_core::saved_model!(Binormal as "Binormal", version 1 as V1);
}
