//! Confidence and prediction intervals.

use statlearn_compute::Design;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Features, Result};

use super::estimates::Interval;
use super::table::Inference;
use crate::objective::family::Family;
use crate::solvers::least_squares::NullSpace;

impl Inference {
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
        self.require_no_effects("intervals for new rows")?;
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
    pub(super) fn require_estimable(&self, x: Features<'_>) -> Result<()> {
        let NullSpace { directions, tolerances } = &self.information.null_space;
        if tolerances.is_empty() {
            return Ok(());
        }
        let n_null = tolerances.len();
        let width = self.information.root.ncols();
        let entry = |j: usize, k: usize| {
            if k < n_null { directions[(j, k)] } else { self.information.root[(j + 1, k - n_null)] }
        };
        let both = Mat::from_fn(self.n_columns, n_null + width, entry);
        let mut broken: Vec<Option<usize>> = vec![None; x.n_rows()];
        Design::about(x, self.information.center.point()).fill_from_bands(
            both.as_ref(),
            &mut broken,
            |_, band, broken| {
                for (i, broken) in broken.iter_mut().enumerate() {
                    // Rounding grows with the row's Mahalanobis distance from the center.
                    let whitened = band.row(i).subcols(n_null, width);
                    let distance = self.information.total.sqrt() * whitened.norm_l2();
                    *broken = (0..n_null)
                        .find(|&d| band[(i, d)].abs() > tolerances[d] * (1.0 + distance));
                }
            },
        )?;
        let Some((row, d)) = broken.iter().enumerate().find_map(|(row, d)| Some((row, (*d)?)))
        else {
            return Ok(());
        };
        let name = self.names.label(self.model.dependent_columns()[d]);
        let message = format!(
            "the mean at row {row} cannot be estimated: {name} was constant or a combination of the \
             other columns in every training row, and is not in this one"
        );
        Err(Error::new(ErrorKind::Degenerate, message))
    }

    /// Intervals of the linear predictor, with `noise` added to its variance.
    fn intervals(&self, x: Features<'_>, level: f64, noise: f64) -> Result<Vec<Interval>> {
        let critical = self.critical_value(level)?;
        self.require_no_effects("intervals for new rows")?;
        let eta = self.fitted_model.linear_predictor(x)?;
        self.require_estimable(x)?;
        let root = &self.information.root;
        let spread = self.covariance.times(root.transpose());
        let width = root.ncols();
        let both = Mat::from_fn(root.nrows(), 2 * width, |j, k| {
            if k < width { root[(j, k)] } else { spread[(k - width, j)] }
        });
        let mut variances = vec![noise; eta.len()];
        let centered = self.information.center.of(x)?;
        centered.fill_from_bands(
            both.subrows(1, x.n_columns()),
            &mut variances,
            |_, band, variances| {
                for k in 0..width {
                    for (i, variance) in variances.iter_mut().enumerate() {
                        *variance += (band[(i, k)] + both[(0, k)])
                            * (band[(i, width + k)] + both[(0, width + k)]);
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
