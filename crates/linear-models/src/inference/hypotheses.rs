//! Tests of nested models.

use std::fmt;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::distributions::{chi_squared_tail, f_tail};

use super::Inference;
use super::summary::{figure, probability};
use crate::coefficients::Origin;

/// An F or χ² test.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Test {
    /// F or χ².
    pub statistic: f64,
    /// The number of coefficients under test.
    pub df: f64,
    /// For an F test, the denominator's degrees of freedom.
    pub residual_df: Option<f64>,
    /// The chance of so large a statistic, were those coefficients 0.
    pub p_value: f64,
}

impl Test {
    fn chi_squared(statistic: f64, df: f64) -> Self {
        Self { statistic, df, residual_df: None, p_value: chi_squared_tail(statistic, df) }
    }

    fn fisher(chi_squared: f64, df: f64, residual_df: f64) -> Self {
        let statistic = chi_squared / df;
        Self {
            statistic,
            df,
            residual_df: Some(residual_df),
            p_value: f_tail(statistic, df, residual_df),
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.residual_df {
            Some(residual_df) => write!(f, "F({}, {residual_df})", self.df)?,
            None => write!(f, "χ²({})", self.df)?,
        }
        write!(f, " = {}, p = {}", figure(self.statistic), probability(self.p_value))
    }
}

impl Inference {
    /// The test of all slopes at once against the null model: F where the dispersion is estimated,
    /// and χ² where it is 1. Like the tests below, it rests on the deviance, and not on robust errors.
    pub fn overall_test(&self) -> Option<Test> {
        let (gain, df) = (
            (self.null_deviance - self.deviance).max(0.0) / self.dispersion,
            self.null_df() - self.residual_df(),
        );
        let test = if self.model.family.has_dispersion() {
            Test::fisher(gain, df, self.residual_df())
        } else {
            Test::chi_squared(gain, df)
        };
        (df > 0.5 && gain.is_finite()).then_some(test)
    }

    /// The F test against a `smaller` model nested in this one, as R's `anova(test = "F")`.
    pub fn f_test(&self, smaller: &Self) -> Result<Test> {
        if !self.model.family.has_dispersion() {
            let message = "an F test needs an estimated dispersion; use likelihood_ratio_test";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let (gain, df) = self.gain_over(smaller)?;
        Ok(Test::fisher(gain, df, self.residual_df()))
    }

    /// The likelihood-ratio test against a `smaller` model nested in this one, as R's
    /// `anova(test = "LRT")`: the fall in deviance over this model's dispersion.
    pub fn likelihood_ratio_test(&self, smaller: &Self) -> Result<Test> {
        self.gain_over(smaller).map(|(gain, df)| Test::chi_squared(gain, df))
    }

    fn gain_over(&self, smaller: &Self) -> Result<(f64, f64)> {
        let has_shape = |of: &Self| of.model.fitted.origin == Origin::LikelihoodWithShape;
        let (family, other) = (self.model.family, smaller.model.family);
        let both_have_shapes =
            has_shape(self) && has_shape(smaller) && family.link() == other.link();
        // Deviances under different shapes cannot be compared.
        let gain = if both_have_shapes {
            2.0 * (self.log_likelihood - smaller.log_likelihood)
        } else {
            smaller.deviance - self.deviance
        };
        let flaw = if family != other && !both_have_shapes {
            "their families differ"
        } else if (self.n_observations, self.leverages().len())
            != (smaller.n_observations, smaller.leverages().len())
        {
            "they were fitted on different rows"
        } else if smaller.rank() >= self.rank() {
            "the smaller one must have fewer terms"
        } else if gain < -1e-7 * self.null_deviance {
            "the smaller one fits better, so it is not nested in the other"
        } else if self.dispersion == 0.0 {
            "the larger one fits exactly"
        } else {
            return Ok((gain.max(0.0) / self.dispersion, (self.rank() - smaller.rank()) as f64));
        };
        Err(Error::new(ErrorKind::InvalidData, format!("the models cannot be compared: {flaw}")))
    }
}
