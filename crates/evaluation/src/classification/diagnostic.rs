//! What the result of a test of known quality means.

use statlearn_core::{Result, check};

use super::outcomes::Outcomes;
use crate::undefined::{ratio, undefined};

/// A test of known sensitivity and specificity, read by Bayes' rule at any prevalence.
///
/// ```
/// let test = statlearn_evaluation::DiagnosticTest::new(0.95, 0.95)?;
/// assert!((test.positive_predictive_value(0.05)? - 0.5).abs() < 1e-12);
/// assert!((test.probability_after(0.05, &[true, true])? - 0.95).abs() < 1e-12);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DiagnosticTest {
    sensitivity: f64,
    specificity: f64,
}

impl DiagnosticTest {
    /// Both rates are from 0 to 1.
    pub fn new(sensitivity: f64, specificity: f64) -> Result<Self> {
        check::probability("sensitivity", sensitivity)?;
        check::probability("specificity", specificity)?;
        Ok(Self { sensitivity, specificity })
    }

    /// The test with the rates of an observed table.
    pub fn from_outcomes(outcomes: &Outcomes) -> Result<Self> {
        Self::new(outcomes.sensitivity()?, outcomes.specificity()?)
    }

    /// The chance of a positive result, given the condition.
    pub fn sensitivity(&self) -> f64 {
        self.sensitivity
    }

    /// The chance of a negative result, without the condition.
    pub fn specificity(&self) -> f64 {
        self.specificity
    }

    /// The share of a population in each cell of the confusion matrix.
    pub fn outcomes(&self, prevalence: f64) -> Result<Outcomes> {
        check::probability("prevalence", prevalence)?;
        Ok(Outcomes {
            true_positives: prevalence * self.sensitivity,
            false_positives: (1.0 - prevalence) * (1.0 - self.specificity),
            false_negatives: prevalence * (1.0 - self.sensitivity),
            true_negatives: (1.0 - prevalence) * self.specificity,
        })
    }

    /// The chance of the condition after a positive result.
    pub fn positive_predictive_value(&self, prevalence: f64) -> Result<f64> {
        self.outcomes(prevalence)?.positive_predictive_value()
    }

    /// The chance of being free of the condition after a negative result.
    pub fn negative_predictive_value(&self, prevalence: f64) -> Result<f64> {
        self.outcomes(prevalence)?.negative_predictive_value()
    }

    /// The chance of a right result.
    pub fn accuracy(&self, prevalence: f64) -> Result<f64> {
        self.outcomes(prevalence)?.accuracy()
    }

    /// What a positive result multiplies the odds by. It is undefined at a specificity of 1.
    pub fn positive_likelihood_ratio(&self) -> Result<f64> {
        let what = "the positive likelihood ratio";
        ratio(what, self.sensitivity, 1.0 - self.specificity, "the specificity is 1")
    }

    /// What a negative result multiplies the odds by. It is undefined at a specificity of 0.
    pub fn negative_likelihood_ratio(&self) -> Result<f64> {
        let what = "the negative likelihood ratio";
        ratio(what, 1.0 - self.sensitivity, self.specificity, "the specificity is 0")
    }

    /// The chance of the condition after results (`true` is positive) that are independent given
    /// the truth. To chain different tests, pass one's answer as the next one's prevalence.
    pub fn probability_after(&self, prevalence: f64, results: &[bool]) -> Result<f64> {
        check::probability("prevalence", prevalence)?;
        // The logarithm of each result's likelihood ratio adds to the log-odds.
        let if_positive = self.sensitivity.ln() - (-self.specificity).ln_1p();
        let if_negative = (-self.sensitivity).ln_1p() - self.specificity.ln();
        let evidence =
            results.iter().map(|&positive| if positive { if_positive } else { if_negative });
        let log_odds = prevalence.ln() - (-prevalence).ln_1p() + evidence.sum::<f64>();
        if log_odds.is_nan() {
            let because = "these results cannot happen at this prevalence";
            return Err(undefined("the probability", because));
        }
        Ok(1.0 / (1.0 + (-log_odds).exp()))
    }
}
