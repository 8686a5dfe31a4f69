//! What every fitted linear model holds.

use statlearn_compute::Design;
use statlearn_compute::slices::all_finite;
use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Accepts, Error, ErrorKind, Features, Report, Result, check, try_zeros};

use crate::solvers::least_squares::Solution;

/// How coefficients were found, which decides what inference may do with them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Likelihood,
    /// By the likelihood, together with the negative binomial's shape.
    LikelihoodWithShape,
    /// With a penalty or class weights, or from the user.
    Other,
}

/// An intercept and slopes for each of one or more linear predictors.
#[derive(Clone, PartialEq)]
pub struct Coefficients {
    pub(crate) intercepts: Vec<f64>,
    /// One predictor's slopes after another.
    pub(crate) slopes: Vec<f64>,
    pub(crate) has_intercept: bool,
    pub(crate) needs_offsets: bool,
    pub(crate) origin: Origin,
    pub(crate) dependent: Vec<usize>,
    pub(crate) report: Report,
}

statlearn_core::brief_debug!(Coefficients {
    intercepts,
    slopes,
    has_intercept,
    needs_offsets,
    origin,
    dependent,
    report
});

impl Coefficients {
    /// From known values.
    pub(crate) fn new(intercepts: Vec<f64>, slopes: Vec<f64>, has_intercept: bool) -> Self {
        let origin = Origin::Other;
        let report = Report::new(0, true);
        Self {
            intercepts,
            slopes,
            has_intercept,
            needs_offsets: false,
            origin,
            dependent: Vec::new(),
            report,
        }
    }

    pub(crate) fn from_solution(solution: Solution, has_intercept: bool, ridge: f64) -> Self {
        let fitted = Self::new(vec![solution.intercept], solution.slopes, has_intercept);
        if ridge > 0.0 {
            fitted
        } else {
            Self { origin: Origin::Likelihood, dependent: solution.dependent, ..fitted }
        }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        check::at_least("the number of intercepts", self.n_outputs(), 1)?;
        check::at_least("the number of coefficients", self.n_features(), 1)?;
        check::length("coefficients", self.slopes.len(), self.n_features() * self.n_outputs())?;
        check::finite("intercepts", &self.intercepts)?;
        check::finite("coefficients", &self.slopes)?;
        let in_range = self.dependent.last().is_none_or(|&last| last < self.n_features());
        if !(in_range && self.dependent.is_sorted_by(|a, b| a < b)) {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the dependent columns are not columns of the model",
            ));
        }
        Ok(self)
    }

    pub(crate) fn n_outputs(&self) -> usize {
        self.intercepts.len()
    }

    pub(crate) fn n_features(&self) -> usize {
        self.slopes.len() / self.n_outputs()
    }

    /// Such as "on 12 columns, with 3 nonzero slopes".
    pub(crate) fn summary(&self) -> String {
        let n_nonzero = self.slopes.iter().filter(|&&slope| slope != 0.0).count();
        format!("on {} columns, with {n_nonzero} nonzero slopes", self.n_features())
    }

    pub(crate) fn rank(&self) -> usize {
        self.n_features() - self.dependent.len() + usize::from(self.has_intercept)
    }

    /// A column of slopes for each predictor.
    pub(crate) fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.slopes, self.n_features(), self.n_outputs())
    }

    pub(crate) fn check_rows(&self, x: Features<'_>) -> Result<()> {
        let accepts = Accepts::any_layout("linear");
        if self.n_outputs() == 1 { accepts.with_offsets() } else { accepts }
            .prediction(x, self.n_features())?;
        if self.needs_offsets && x.row_offsets().is_none() {
            let message = "the model was fitted with offsets, so new rows need them too; \
                           set them with Features::offsets, to 0 for a rate";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(())
    }

    /// The linear predictors, with the offsets, one output after another.
    pub(crate) fn predictors(&self, x: Features<'_>) -> Result<Vec<f64>> {
        self.check_rows(x)?;
        let n = x.n_rows();
        let m = self.n_outputs();
        let mut eta = try_zeros("the linear predictors", n, m)?;
        for (values, &intercept) in eta.chunks_mut(n.max(1)).zip(&self.intercepts) {
            match x.row_offsets() {
                Some(offsets) => values
                    .iter_mut()
                    .zip(offsets)
                    .for_each(|(value, offset)| *value = intercept + offset),
                None => values.fill(intercept),
            }
        }
        Design::plain(x)
            .add_times(MatMut::from_column_major_slice_mut(&mut eta, n, m), self.matrix());
        if all_finite(&eta) { Ok(eta) } else { Err(x.non_finite_error()) }
    }
}

#[cfg(feature = "serde")]
pub(crate) mod wire {
    use super::{Coefficients, Origin, Report, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    pub(crate) struct CoefficientsV1 {
        intercepts: Vec<f64>,
        slopes: Vec<f64>,
        has_intercept: bool,
        needs_offsets: bool,
        maximises_likelihood: bool,
        estimated_shape: bool,
        dependent: Vec<usize>,
        report: Report,
    }

    impl Coefficients {
        pub(crate) fn to_wire(&self) -> CoefficientsV1 {
            let Self {
                intercepts,
                slopes,
                has_intercept,
                needs_offsets,
                origin,
                dependent,
                report,
            } = self.clone();
            let maximises_likelihood = origin != Origin::Other;
            let estimated_shape = origin == Origin::LikelihoodWithShape;
            CoefficientsV1 {
                intercepts,
                slopes,
                has_intercept,
                needs_offsets,
                maximises_likelihood,
                estimated_shape,
                dependent,
                report,
            }
        }

        pub(crate) fn from_wire(wire: CoefficientsV1) -> Result<Self> {
            let origin = match (wire.maximises_likelihood, wire.estimated_shape) {
                (true, true) => Origin::LikelihoodWithShape,
                (true, false) => Origin::Likelihood,
                (false, _) => Origin::Other,
            };
            let known = Self::new(wire.intercepts, wire.slopes, wire.has_intercept);
            Self {
                needs_offsets: wire.needs_offsets,
                origin,
                dependent: wire.dependent,
                report: wire.report,
                ..known
            }
            .checked()
        }
    }
}
