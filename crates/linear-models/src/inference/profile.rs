//! Profile-likelihood intervals (Venzon and Moolgavkar, 1988).

use std::cell::RefCell;

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::find_root;

use super::estimates::{Estimates, Interval, Kind, Term};
use super::refits::Held;

/// A bound is found once the root of its statistic is this close to the critical value.
const CLOSE: f64 = 1e-9;
/// A bound beyond so many doublings of Wald's half-width is infinite.
const MOST_DOUBLINGS: usize = 12;
/// Each trial goes this many times as far as a straight line would need, so as to pass the bound.
const OVERSHOOT: f64 = 1.1;

impl Estimates {
    /// For each of the [`terms`](Self::terms), the values that a likelihood-ratio test would not reject.
    /// They are better than Wald's where the likelihood is skewed, as with few events.
    ///
    /// It matches R's `confint` of a `glm` or a `polr`, but uses t where a dispersion is estimated. An
    /// ordinal model's thresholds get Wald's intervals. After Firth's fit, the likelihood is the
    /// penalised one. Each bound takes about five fits.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Logistic};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]], [0, 0, 0, 1, 1, 1]);
    /// let firth = Logistic::new().firth(true).fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// let odds_ratio = firth.profile_intervals(0.9)?[1].exp();
    /// assert!(1.0 < odds_ratio.lower && odds_ratio.upper.is_finite());
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn profile_intervals(&self, level: f64) -> Result<Vec<Interval>> {
        let critical = self.critical_value(level)?;
        let unsupported = |why: &str| {
            Error::new(ErrorKind::Unsupported, format!("{why}; use confidence_intervals"))
        };
        let refits = match (self.refits.as_deref(), self.kind) {
            _ if self.covariance.is_robust() => {
                Err("a profile would ignore the robust standard errors")
            }
            (_, Kind::Multinomial) => Err("a multinomial model has no profile intervals"),
            (None, _) => Err("this model has no likelihood to profile"),
            (Some(refits), _) => Ok(refits),
        }
        .map_err(unsupported)?;
        let dropped = &self.dependent[..];
        let least = refits.refit(Held { dropped, fixed: None })?.deviance;

        let interval = |term: &Term| {
            let wald = Interval::around(term.estimate, critical * term.standard_error);
            let is_threshold = term.column.is_none() && matches!(self.kind, Kind::Ordinal(_));
            // The profile of least squares is a parabola.
            if self.is_least_squares() || is_threshold || term.standard_error == 0.0 {
                return Ok(wald);
            }
            let bound = |side: f64| {
                let value = |errors: f64| term.estimate + side * errors * term.standard_error;
                let root_of_statistic = |errors: f64| {
                    let held = refits
                        .refit(Held { dropped, fixed: Some((term.column, value(errors))) })?;
                    Ok(((held.deviance - least).max(0.0) / self.dispersion).sqrt())
                };
                let within =
                    |error: Error| error.within(format_args!("the profile of {}", term.name));
                reaching(critical, root_of_statistic).map(value).map_err(within)
            };
            Ok(Interval { lower: bound(-1.0)?, upper: bound(1.0)?, ..wald })
        };
        self.terms().iter().map(interval).collect()
    }
}

/// Where a function that rises from 0, at first with a slope of about 1, reaches the target.
fn reaching(target: f64, rising: impl Fn(f64) -> Result<f64>) -> Result<f64> {
    let failure = RefCell::new(None);
    let excess = |at: f64| match rising(at) {
        Ok(value) if (value - target).abs() > CLOSE => value - target,
        Ok(_) => 0.0,
        // An error ends the search, as a root does.
        Err(error) => {
            failure.replace(Some(error));
            0.0
        }
    };
    let mut near = (0.0, -target);
    let mut next = target;
    let mut found = f64::INFINITY;
    for _ in 0..MOST_DOUBLINGS {
        let far = (next, excess(next));
        if far.1 >= 0.0 {
            found = find_root(excess, near, far);
            break;
        }
        near = far;
        next *= (OVERSHOOT * target / (target + far.1)).min(2.0);
    }
    failure.into_inner().map_or(Ok(found), Err)
}
