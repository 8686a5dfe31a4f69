//! Tests of several coefficients at once.

use std::fmt;

use statlearn_compute::product;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::distributions::{chi_squared_tail, f_tail};
use statlearn_linalg_utils::{Cholesky, PivotedQr};

use super::Inference;
use super::summary::{figure, probability};
use crate::Family;
use crate::models::coefficients::Origin;

/// A robust variance this far below the largest is a variance of 0, but for rounding.
const SINGULAR: f64 = 1e-12;

/// A fall in deviance is wrong by at most this share of the dispersion where models count as nested.
const NESTED: f64 = 1e-3;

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
    /// F where the dispersion is estimated, and χ² where it is 1.
    fn test(&self, chi_squared: f64, df: usize) -> Test {
        if self.model.family.has_dispersion() {
            Test::fisher(chi_squared, df as f64, self.residual_df())
        } else {
            Test::chi_squared(chi_squared, df as f64)
        }
    }

    /// The test of all slopes at once: F where the dispersion is estimated, and χ² where it is 1.
    /// It rests on the deviance under classical errors, and is [Wald's](Self::wald_test) under
    /// robust ones.
    pub fn overall_test(&self) -> Option<Test> {
        let columns: Vec<usize> = self.term_columns().into_iter().flatten().collect();
        if self.meat.is_some() {
            return self.wald_test(&columns).ok();
        }
        let gain = self.explained_deviance / self.dispersion;
        (!columns.is_empty() && gain.is_finite()).then(|| self.test(gain, columns.len()))
    }

    /// Wald's test that the slopes of these columns are all 0, under the table's own covariance.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Ols, StandardErrors};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    /// let robust = Ols::new().fit(&x, &y)?.inference_with(Data::new(&x, &y), StandardErrors::Hc3)?;
    /// let (test, slope) = (robust.wald_test(&[0])?, &robust.terms()[1]);
    /// assert!((test.p_value - slope.p_value.unwrap()).abs() < 1e-12);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn wald_test(&self, columns: &[usize]) -> Result<Test> {
        check::at_least("the number of columns under test", columns.len(), 1)?;
        for (index, &j) in columns.iter().enumerate() {
            if self.inflations.get(j).is_none_or(Option::is_none) || columns[..index].contains(&j) {
                let must_be = "a column that has a term in the table, and is listed once";
                return Err(Error::setting("each column under test", j, must_be));
            }
        }
        // With these slopes' rows of the root as L·Qᵀ, their covariance is L·(Qᵀ·meat·Q)·Lᵀ.
        let k = columns.len();
        let rows = Mat::from_fn(self.root.ncols(), k, |i, c| self.root[(columns[c] + 1, i)]);
        let qr = PivotedQr::new(rows.as_ref());
        let slopes = self.model.coefficients();
        let mut whitened = Mat::from_fn(k, 1, |c, _| slopes[columns[qr.columns()[c]]]);
        Cholesky::from_lower(qr.r_transposed()).solve_lower(whitened.as_mut());
        let singular = || {
            let message =
                "the covariance of those slopes is singular: some rows are fitted exactly";
            Error::new(ErrorKind::Degenerate, message)
        };
        let statistic = match &self.meat {
            None => whitened.squared_norm_l2() / self.dispersion,
            Some(meat) => {
                let q = qr.q_times(Mat::identity(k, k).as_ref());
                let covariance =
                    product(q.transpose(), product(meat.as_ref(), q.as_ref()).as_ref());
                let least_pivot = (SINGULAR * meat.norm_max()).sqrt();
                let is_regular = |c: &Cholesky| (0..k).all(|i| c.lower()[(i, i)] > least_pivot);
                let cholesky = Cholesky::new(covariance.as_ref()).filter(is_regular);
                cholesky.ok_or_else(singular)?.solve_lower(whitened.as_mut());
                whitened.squared_norm_l2()
            }
        };
        if statistic.is_finite() { Ok(self.test(statistic, k)) } else { Err(singular()) }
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

    /// Whether this fit's score is 0 in the direction of the smaller fit, as it is in every
    /// direction that this model can move in.
    fn contains(&self, smaller: &Self, gain: f64) -> bool {
        /// The relative error of a linear predictor, whose terms may cancel.
        const ROUNDING: f64 = 1e-12;
        let mut score = 0.0;
        let mut size = 0.0;
        for (row, gradient) in self.rows.gradients.iter().enumerate() {
            score += gradient * (smaller.rows.eta[row] - self.rows.eta[row]);
            size += (gradient * self.rows.eta[row]).abs();
        }
        // The second term is the Cauchy-Schwarz bound for a fit that stopped short of its optimum.
        let distance = gain.abs().sqrt();
        let allowed = NESTED * self.dispersion + 10.0 * self.squared_score.sqrt() * distance;
        score.abs() <= allowed + ROUNDING * size
    }

    fn gain_over(&self, smaller: &Self) -> Result<(f64, f64)> {
        if self.meat.is_some() {
            let message =
                "a test by the deviance would ignore the robust standard errors; use wald_test";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let has_shape = |of: &Self| of.model.fitted.origin == Origin::LikelihoodWithShape;
        let family = self.model.family;
        let other = smaller.model.family;
        let both_have_shapes =
            has_shape(self) && has_shape(smaller) && family.link() == other.link();
        let weight = |of: &Self, row: usize| of.rows.weights.as_ref().map_or(1.0, |w| w[row]);
        let gain = if both_have_shapes {
            // Deviances under different shapes cannot be compared.
            2.0 * (self.log_likelihood - smaller.log_likelihood)
        } else if family == Family::gaussian() {
            // Under very large counts, a difference of deviances would cancel.
            let residuals = self.rows.response.iter().zip(&smaller.rows.response).enumerate();
            residuals.map(|(row, (a, b))| weight(self, row) * (a - b).powi(2)).sum()
        } else {
            smaller.deviance - self.deviance
        };
        let flaw = if family != other && !both_have_shapes {
            "their families differ"
        } else if self.rows.y.len() != smaller.rows.y.len() {
            "they were fitted on different numbers of rows"
        } else if self.rows.y != smaller.rows.y {
            "their responses differ"
        } else if (0..self.rows.y.len()).any(|row| weight(self, row) != weight(smaller, row)) {
            "their weights differ"
        } else if self.n_observations != smaller.n_observations {
            "their weights have different meanings"
        } else if smaller.rank() >= self.rank() {
            "the smaller one must have fewer terms"
        } else if gain < -1e-7 * self.null_deviance || !self.contains(smaller, gain) {
            "the smaller one is not nested in the other"
        } else if self.dispersion == 0.0 {
            "the larger one fits exactly"
        } else {
            return Ok((gain.max(0.0) / self.dispersion, (self.rank() - smaller.rank()) as f64));
        };
        Err(Error::new(ErrorKind::InvalidData, format!("the models cannot be compared: {flaw}")))
    }
}
