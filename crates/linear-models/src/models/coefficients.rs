//! What every fitted linear model holds.

use statlearn_compute::slices::{add_scaled, all_finite};
use statlearn_compute::{Design, parallel, try_huge_zeros};
use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Accepts, Error, ErrorKind, Features, Names, Report, Result, check};

use super::effects::Effects;
use crate::solvers::least_squares::Solution;

/// How coefficients were found, which decides what inference may do with them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Likelihood,
    /// By the likelihood, together with the negative binomial's shape.
    LikelihoodWithShape,
    /// By the likelihood times Jeffreys's prior.
    Firth,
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
    pub(crate) names: Names,
    pub(crate) effects: Option<Effects>,
}

statlearn_core::brief_debug!(Coefficients {
    intercepts,
    slopes,
    has_intercept,
    needs_offsets,
    origin,
    dependent,
    report,
    names,
    effects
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
            names: Names::default(),
            effects: None,
        }
    }

    /// With the names of the features that it was fitted on.
    pub(crate) fn named(self, x: Features<'_>) -> Self {
        Self { names: x.column_names().clone(), ..self }
    }

    /// Its own names or, if it has none, those of some features.
    pub(crate) fn names_or_those_of<'a>(&'a self, x: Features<'a>) -> &'a Names {
        if self.names.columns().is_some() { &self.names } else { x.column_names() }
    }

    /// As a start is given: each output's intercept, and then its slopes.
    pub(crate) fn as_start(&self) -> Vec<f64> {
        let p = self.n_features();
        let of_output = |k: usize| {
            [self.intercepts[k]].into_iter().chain(self.slopes[k * p..][..p].iter().copied())
        };
        (0..self.n_outputs()).flat_map(of_output).collect()
    }

    /// The intercepts alone.
    pub(crate) fn without_slopes(self) -> Self {
        Self { slopes: Vec::new(), dependent: Vec::new(), ..self }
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
        self.names.check_length(self.n_features())?;
        check::length("coefficients", self.slopes.len(), self.n_features() * self.n_outputs())?;
        if self.effects.is_some() {
            check::length("intercepts", self.n_outputs(), 1)?;
        }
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

    /// Such as "on 12 columns, with 2 nonzero slopes: age, dose".
    pub(crate) fn summary(&self) -> String {
        const MOST_NAMED: usize = 6;
        let p = self.n_features();
        let n_nonzero = self.slopes.iter().filter(|&&slope| slope != 0.0).count();
        let mut summary = format!("on {p} columns, with {n_nonzero} nonzero slopes");
        let is_used = |&j: &usize| self.slopes[j..].iter().step_by(p).any(|&slope| slope != 0.0);
        let mut used = (0..p).filter(is_used).map(|j| self.names.label(j));
        if self.names.columns().is_some() && n_nonzero > 0 {
            summary += &format!(": {}", Vec::from_iter(used.by_ref().take(MOST_NAMED)).join(", "));
            summary += if used.next().is_some() { ", …" } else { "" };
        }
        if let Some(effects) = &self.effects {
            summary += &format!("; absorbing {}", effects.names.join(", "));
        }
        summary
    }

    pub(crate) fn rank(&self) -> usize {
        let absorbed = self.effects.as_ref().map_or(0, Effects::rank);
        self.n_features() - self.dependent.len() + usize::from(self.has_intercept) + absorbed
    }

    /// A column of slopes for each predictor.
    pub(crate) fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.slopes, self.n_features(), self.n_outputs())
    }

    pub(crate) fn check_rows(&self, x: Features<'_>) -> Result<()> {
        let mut accepts = Accepts::any_layout("linear");
        if let Some(effects) = &self.effects {
            effects.check(x.absorbed())?;
            accepts = accepts.with_absorbed();
        }
        if self.n_outputs() == 1 { accepts.with_offsets() } else { accepts }
            .prediction(x, self.n_features())?;
        self.names.check(x)?;
        if self.needs_offsets && x.row_offsets().is_none() {
            let message = "the model was fitted with offsets, so new rows need them too; \
                           set them with Features::offsets, to 0 for a rate";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(())
    }

    /// The linear predictors, with the offsets and the effects, one output after another.
    pub(crate) fn predictors(&self, x: Features<'_>) -> Result<Vec<f64>> {
        /// Writing a predictor to fresh memory takes as long as this many multiply-adds.
        const ROW_WORK: usize = 8;
        self.check_rows(x)?;
        let n = x.n_rows();
        let m = self.n_outputs();
        let mut eta = try_huge_zeros("the linear predictors", n, m)?;
        for (values, &intercept) in eta.chunks_mut(n.max(1)).zip(&self.intercepts) {
            parallel::for_each_chunk(values, parallel::block_length(ROW_WORK), |first, values| {
                values.fill(intercept);
                if let Some(offsets) = x.row_offsets() {
                    add_scaled(values, 1.0, &offsets[first..]);
                }
            });
        }
        if !self.slopes.is_empty() {
            Design::plain(x)
                .add_times(MatMut::from_column_major_slice_mut(&mut eta, n, m), self.matrix());
        }
        if !all_finite(&eta) {
            return Err(x.non_finite_error());
        }
        if let Some((effects, factors)) = self.effects.as_ref().zip(x.absorbed()) {
            effects.add_to(&mut eta, factors)?;
        }
        Ok(eta)
    }
}

#[cfg(feature = "serde")]
pub(crate) mod wire {
    use statlearn_core::saved::Named;
    use statlearn_core::try_zeros;

    use super::{Coefficients, Effects, Error, Origin, Report, Result};
    use crate::models::effects::wire::EffectsV1;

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

    #[derive(serde::Serialize, serde::Deserialize)]
    enum SlopesV1 {
        All(Vec<f64>),
        Nonzero { length: usize, entries: Vec<(usize, f64)> },
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    enum OriginV1 {
        Likelihood,
        LikelihoodWithShape,
        Firth,
        Other,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    pub(crate) struct Unnamed {
        intercepts: Vec<f64>,
        slopes: SlopesV1,
        has_intercept: bool,
        needs_offsets: bool,
        origin: OriginV1,
        dependent: Vec<usize>,
        report: Report,
        effects: Option<EffectsV1>,
    }

    pub(crate) type CoefficientsV2 = Named<Unnamed>;

    impl CoefficientsV1 {
        pub(crate) fn migrate(self) -> Result<CoefficientsV2> {
            Named::unnamed(Unnamed {
                intercepts: self.intercepts,
                slopes: SlopesV1::All(self.slopes),
                has_intercept: self.has_intercept,
                needs_offsets: self.needs_offsets,
                origin: match (self.maximises_likelihood, self.estimated_shape) {
                    (true, true) => OriginV1::LikelihoodWithShape,
                    (true, false) => OriginV1::Likelihood,
                    (false, _) => OriginV1::Other,
                },
                dependent: self.dependent,
                report: self.report,
                effects: None,
            })
        }
    }

    impl SlopesV1 {
        /// A position costs less than a slope, so listing the nonzero ones pays up to a half.
        fn new(slopes: &[f64]) -> Self {
            let nonzero = slopes.iter().copied().enumerate().filter(|&(_, slope)| slope != 0.0);
            if 2 * nonzero.clone().count() < slopes.len() {
                Self::Nonzero { length: slopes.len(), entries: nonzero.collect() }
            } else {
                Self::All(slopes.to_vec())
            }
        }

        fn values(self) -> Result<Vec<f64>> {
            let (length, entries) = match self {
                Self::All(slopes) => return Ok(slopes),
                Self::Nonzero { length, entries } => (length, entries),
            };
            let mut slopes = try_zeros("the coefficients", length, 1)?;
            for (at, slope) in entries {
                let outside = || Error::setting("a slope's position", at, "that of a column");
                *slopes.get_mut(at).ok_or_else(outside)? = slope;
            }
            Ok(slopes)
        }
    }

    impl Coefficients {
        pub(crate) fn to_wire(&self) -> CoefficientsV2 {
            let unnamed = Unnamed {
                intercepts: self.intercepts.clone(),
                slopes: SlopesV1::new(&self.slopes),
                has_intercept: self.has_intercept,
                needs_offsets: self.needs_offsets,
                origin: match self.origin {
                    Origin::Likelihood => OriginV1::Likelihood,
                    Origin::LikelihoodWithShape => OriginV1::LikelihoodWithShape,
                    Origin::Firth => OriginV1::Firth,
                    Origin::Other => OriginV1::Other,
                },
                dependent: self.dependent.clone(),
                report: self.report.clone(),
                effects: self.effects.as_ref().map(Effects::to_wire),
            };
            Named::new(&self.names, unnamed)
        }

        pub(crate) fn from_wire(wire: CoefficientsV2) -> Result<Self> {
            let (names, wire) = wire.split()?;
            Self {
                intercepts: wire.intercepts,
                slopes: wire.slopes.values()?,
                has_intercept: wire.has_intercept,
                needs_offsets: wire.needs_offsets,
                origin: match wire.origin {
                    OriginV1::Likelihood => Origin::Likelihood,
                    OriginV1::LikelihoodWithShape => Origin::LikelihoodWithShape,
                    OriginV1::Firth => Origin::Firth,
                    OriginV1::Other => Origin::Other,
                },
                dependent: wire.dependent,
                report: wire.report,
                names,
                effects: wire.effects.map(Effects::from_wire).transpose()?,
            }
            .checked()
        }
    }
}
