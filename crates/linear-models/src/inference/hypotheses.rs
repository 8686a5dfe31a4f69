//! Tests of all slopes, and of one model against another.

use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Result, check};

use super::anova::{Anova, AnovaRow};
use super::diagnostics::Residuals;
use super::estimates::{Estimates, Kind};
use super::refits::{Held, Refits};
use super::table::Inference;
use super::wald::{Test, orthonormalise};
use crate::models::coefficients::Origin;
use crate::objective::family::Family;

/// A fall in deviance is wrong by at most this share of the dispersion where models count as nested.
const NESTED: f64 = 1e-3;

/// The null deviances of one response agree to this share.
const SAME_RESPONSE: f64 = 1e-9;

impl Estimates {
    /// For multinomial or ordinal models, the likelihood-ratio test against a `smaller` one, whose
    /// columns must be some of these, by name. It matches R's `anova` of two models.
    pub fn likelihood_ratio_test(&self, smaller: &Self) -> Result<Test> {
        let has_column = |j: usize| {
            (0..self.n_columns).any(|own| self.names.label(own) == smaller.names.label(j))
        };
        let is_comparable =
            matches!(self.kind, Kind::Multinomial | Kind::Ordinal(_)) && self.kind == smaller.kind;
        let flaw = match self.deviances.zip(smaller.deviances).filter(|_| is_comparable) {
            _ if self.covariance.is_robust() => {
                "a test by the deviance would ignore the robust standard errors"
            }
            None => "both must be multinomial, or both ordinal with one link",
            Some(([_, null], [_, other])) if (null - other).abs() > SAME_RESPONSE * null => {
                "their responses differ"
            }
            Some(_) if smaller.rank >= self.rank => "the smaller one must have fewer terms",
            Some(([deviance, null], [other, _])) => {
                if other >= deviance - SAME_RESPONSE * null
                    && (0..smaller.n_columns).all(has_column)
                {
                    return Ok(Test::chi_squared(
                        (other - deviance).max(0.0),
                        (self.rank - smaller.rank) as f64,
                    ));
                }
                "the smaller one is not nested in the other"
            }
        };
        Err(Error::new(ErrorKind::InvalidData, format!("the models cannot be compared: {flaw}")))
    }
}

impl Inference {
    pub(super) fn tests_all_by_wald(&self) -> bool {
        self.covariance.is_robust() || self.model.effects().is_some()
    }

    /// The test of all slopes at once: F where the dispersion is estimated, and χ² where it is 1.
    /// It rests on the deviance, and is [Wald's](Estimates::wald_test) under robust errors or absorbed
    /// factors.
    pub fn overall_test(&self) -> Option<Test> {
        let columns = Vec::from_iter(self.parameters.iter().filter_map(|term| term.column));
        if self.tests_all_by_wald() {
            return self.wald_test(&columns).ok();
        }
        let explained = if self.kind == Kind::Firth {
            let deviance =
                |dropped| Some(self.rows.refit(Held { dropped, fixed: None }).ok()?.deviance);
            deviance(&Vec::from_iter(0..self.n_columns))? - deviance(&[])?
        } else if self.is_least_squares() {
            self.rows.explained_squares(self.model.fitted.has_intercept)
        } else {
            self.null_deviance - self.deviance()
        };
        let gain = explained.max(0.0) / self.dispersion;
        (!columns.is_empty() && gain.is_finite()).then(|| self.test(gain, columns.len()))
    }

    /// For least squares with absorbed factors, the share of what they leave that the slopes explain.
    pub fn within_r_squared(&self) -> Option<f64> {
        self.model.effects().filter(|_| self.is_least_squares())?;
        let (mut roots, mut values) = self.at_places(&Vec::from_iter(0..self.parameters.len()));
        orthonormalise(&mut roots, &mut values).ok()?;
        let explained = dot(&values, &values);
        Some(explained / (explained + self.deviance())).filter(|share| share.is_finite())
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

    /// Tests each of some nested models, from the smallest on, against the one before it. The dispersion
    /// is that of the last. It matches R's `anova` of several models.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Inference, Ols, OwnedFeatures};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    /// let none = OwnedFeatures::without_columns(4);
    /// let mean = Ols::new().fit(&none, &y)?.inference(Data::new(&none, &y))?;
    /// let line = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// let table = Inference::compare(&[&mean, &line])?;
    /// assert!((table.rows()[0].test.unwrap().p_value - 0.2).abs() < 1e-12);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn compare(models: &[&Self]) -> Result<Anova> {
        check::at_least("the number of models", models.len(), 2)?;
        let largest = models[models.len() - 1];
        let row = |(index, [smaller, larger]): (usize, &[&Self; 2])| {
            let name = format!("model {} against {}", index + 2, index + 1);
            let (gain, df) = larger.gain_over(smaller).map_err(|error| error.within(&name))?;
            let fall = gain * larger.dispersion;
            let test = largest.test(fall / largest.dispersion, df as usize);
            Ok(AnovaRow { name, df: df as usize, deviance: Some(fall), test: Some(test) })
        };
        Ok(largest.anova_of(
            "Nested models:",
            models.array_windows().enumerate().map(row).collect::<Result<_>>()?,
        ))
    }

    /// Whether this fit's score is 0 in the direction of the smaller fit, as it is in every
    /// direction that this model can move in.
    fn contains(&self, smaller: &Self, gain: f64) -> bool {
        /// The relative error of a linear predictor, whose terms may cancel.
        const ROUNDING: f64 = 1e-12;
        let mut score = 0.0;
        let mut size = 0.0;
        for row in (0..self.rows.len()).filter(|&row| self.rows.loss.weight(row) > 0.0) {
            let gradient = self.rows.loss.weight(row) * self.rows.gradient(row);
            score += gradient * (smaller.rows.eta[row] - self.rows.eta[row]);
            size += (gradient * self.rows.eta[row]).abs();
        }
        // The second term is the Cauchy-Schwarz bound for a fit that stopped short of its optimum.
        let distance = gain.abs().sqrt();
        let allowed = NESTED * self.dispersion + 10.0 * self.squared_score.sqrt() * distance;
        score.abs() <= allowed + ROUNDING * size
    }

    fn gain_over(&self, smaller: &Self) -> Result<(f64, f64)> {
        if self.kind == Kind::Firth || smaller.kind == Kind::Firth {
            let message = "Firth's penalty differs between the models; use anova, or wald_test";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if self.covariance.is_robust() {
            let message =
                "a test by the deviance would ignore the robust standard errors; use wald_test";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let has_shape = |of: &Self| of.model.fitted.origin == Origin::LikelihoodWithShape;
        let family = self.model.family;
        let other = smaller.model.family;
        let both_have_shapes =
            has_shape(self) && has_shape(smaller) && family.link() == other.link();
        let weight = |of: &Self, row: usize| of.rows.loss.weight(row);
        let gain = if both_have_shapes {
            // Deviances under different shapes cannot be compared.
            2.0 * (self.log_likelihood() - smaller.log_likelihood())
        } else if family == Family::gaussian() {
            // Under very large counts, a difference of deviances would cancel.
            let [own, other] = [self, smaller].map(|of| of.residuals(Residuals::Response));
            let residuals = own.iter().zip(other).enumerate();
            residuals.map(|(row, (a, b))| weight(self, row) * (a - b).powi(2)).sum()
        } else {
            smaller.deviance() - self.deviance()
        };
        let flaw = if family != other && !both_have_shapes {
            "their families differ"
        } else if self.rows.loss.y.len() != smaller.rows.loss.y.len() {
            "they were fitted on different numbers of rows"
        } else if self.rows.loss.y != smaller.rows.loss.y {
            "their responses differ"
        } else if (0..self.rows.loss.y.len()).any(|row| weight(self, row) != weight(smaller, row)) {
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
