//! Confidence and prediction intervals.

use statlearn_compute::Design;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Features, Result, check};
use statlearn_linalg_utils::distributions::t_critical;

use super::Inference;
use crate::solvers::least_squares::NullSpace;
use crate::{Family, Link};

/// An estimate between two bounds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower bound.
    pub lower: f64,
    /// The estimate.
    pub estimate: f64,
    /// The upper bound.
    pub upper: f64,
}

impl Interval {
    fn around(estimate: f64, half_width: f64) -> Self {
        Self { lower: estimate - half_width, estimate, upper: estimate + half_width }
    }

    /// The same interval for the mean.
    fn through(self, family: Family) -> Self {
        let link = family.link();
        let [a, estimate, b] = [self.lower, self.estimate, self.upper].map(|eta| link.mean(eta));
        // Where an inverse link's η can be 0, the mean has no bound.
        let has_pole = matches!(link, Link::Inverse | Link::InverseSquare)
            && self.lower <= 0.0
            && self.upper >= 0.0;
        if has_pole {
            let lower = if family.admits(-1.0) { f64::NEG_INFINITY } else { b };
            return Self { lower, estimate, upper: f64::INFINITY };
        }
        Self { lower: a.min(b), estimate, upper: a.max(b) }
    }
}

impl Inference {
    fn critical_value(&self, level: f64) -> Result<f64> {
        check::proper_fraction("level", level)?;
        Ok(t_critical(level, self.test_df()))
    }

    /// Wald's interval for each of the [`terms`](Self::terms), at a `level` such as 0.95.
    ///
    /// It uses t where the dispersion is estimated, as R's `confint` of an `lm` does, and z where
    /// it is 1, as `confint.default` does.
    pub fn confidence_intervals(&self, level: f64) -> Result<Vec<Interval>> {
        let critical = self.critical_value(level)?;
        Ok(self
            .terms()
            .iter()
            .map(|term| Interval::around(term.estimate, critical * term.standard_error))
            .collect())
    }

    /// The confidence interval of the mean at each row, made on the link's scale and mapped back.
    ///
    /// With dependent columns, a row that breaks their dependence is an error: its mean is not
    /// estimable.
    pub fn mean_intervals<'a>(
        &self,
        x: impl Into<Features<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        let x = x.into();
        self.fitted_model.predict(x)?;
        Ok(self
            .intervals(x, level, 0.0)?
            .into_iter()
            .map(|interval| interval.through(self.model.family))
            .collect())
    }

    /// For least squares, the interval of a new observation of weight 1 at each row.
    pub fn prediction_intervals<'a>(
        &self,
        x: impl Into<Features<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        if self.model.family != Family::gaussian() {
            let message = format!(
                "prediction intervals need least squares, but this is the {}; use mean_intervals",
                self.model.family
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.intervals(x.into(), level, self.dispersion)
    }

    /// Requires that each row has the dependences that the training rows had.
    fn require_estimable(&self, x: Features<'_>) -> Result<()> {
        let NullSpace { directions, tolerances } = &self.null_space;
        if tolerances.is_empty() {
            return Ok(());
        }
        let n_null = tolerances.len();
        let width = self.root.ncols();
        let entry = |j: usize, k: usize| {
            if k < n_null { directions[(j, k)] } else { self.root[(j + 1, k - n_null)] }
        };
        let both = Mat::from_fn(self.center.len(), n_null + width, entry);
        let mut broken: Vec<Option<usize>> = vec![None; x.n_rows()];
        Design::about(x, &self.center).fill_from_bands(
            both.as_ref(),
            &mut broken,
            |_, band, broken| {
                for (i, broken) in broken.iter_mut().enumerate() {
                    // Rounding grows with the row's Mahalanobis distance from the center.
                    let whitened = band.row(i).subcols(n_null, width);
                    let distance = self.total_information.sqrt() * whitened.norm_l2();
                    *broken = (0..n_null)
                        .find(|&d| band[(i, d)].abs() > tolerances[d] * (1.0 + distance));
                }
            },
        )?;
        let Some((row, d)) = broken.iter().enumerate().find_map(|(row, d)| Some((row, (*d)?)))
        else {
            return Ok(());
        };
        let name = &self.names[self.model.dependent_columns()[d]];
        let message = format!(
            "the mean at row {row} cannot be estimated: {name} was constant or a combination of the \
             other columns in every training row, and is not in this one"
        );
        Err(Error::new(ErrorKind::Degenerate, message))
    }

    /// Intervals of the linear predictor, with `noise` added to its variance.
    fn intervals(&self, x: Features<'_>, level: f64, noise: f64) -> Result<Vec<Interval>> {
        let critical = self.critical_value(level)?;
        let eta = self.fitted_model.linear_predictor(x)?;
        self.require_estimable(x)?;
        let width = self.root.ncols();
        let factor =
            |k: usize| if k < width { self.root.col(k) } else { self.spread.col(k - width) };
        let both = Mat::from_fn(self.center.len(), 2 * width, |j, k| factor(k)[j + 1]);
        let mut variances = vec![noise; eta.len()];
        Design::about(x, &self.center).fill_from_bands(
            both.as_ref(),
            &mut variances,
            |_, band, variances| {
                for k in 0..width {
                    for (i, variance) in variances.iter_mut().enumerate() {
                        *variance += (band[(i, k)] + self.root[(0, k)])
                            * (band[(i, width + k)] + self.spread[(0, k)]);
                    }
                }
            },
        )?;
        if !statlearn_compute::slices::all_finite(&variances) {
            return Err(x.non_finite_error());
        }
        Ok(eta
            .iter()
            .zip(variances)
            .map(|(&eta, variance)| Interval::around(eta, critical * variance.max(0.0).sqrt()))
            .collect())
    }
}
