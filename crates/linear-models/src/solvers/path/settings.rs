//! The settings that the lasso, the elastic net and their paths share.

use statlearn_core::{Accepts, Result, check};

use crate::Family;
use crate::settings::Stopping;

pub(crate) const ACCEPTS: Accepts =
    Accepts::any_layout("the elastic net").with_offsets().with_trials();

/// Everything but the penalties' sizes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub family: Family,
    pub l1_ratio: f64,
    pub intercept: bool,
    pub standardize: bool,
    pub penalty_factors: Option<Vec<f64>>,
    pub stopping: Stopping,
}

impl Settings {
    pub(crate) fn new(l1_ratio: f64) -> Self {
        let family = Family::gaussian();
        let stopping = Stopping::DESCENT;
        Self {
            family,
            l1_ratio,
            intercept: true,
            standardize: false,
            penalty_factors: None,
            stopping,
        }
    }

    pub(crate) fn check(&self, n_columns: usize) -> Result<()> {
        check::probability("l1_ratio", self.l1_ratio)?;
        if let Some(factors) = &self.penalty_factors {
            check::length("penalty_factors", factors.len(), n_columns)?;
            factors
                .iter()
                .try_for_each(|&factor| check::non_negative("each of penalty_factors", factor))?;
        }
        self.stopping.check()
    }
}

macro_rules! penalty_setters {
    ($($field:ident).+) => {
        crate::settings::intercept_setter!($($field).+.intercept);
        crate::settings::setters! {
            /// Sets the loss to half the family's deviance. The default is the Gaussian.
            family(family: crate::Family) => $($field).+.family = family;
            /// Whether to penalise each slope as if its column had variance 1. The coefficients stay
            /// in the columns' own units. The default is not to.
            standardize(standardize: bool) => $($field).+.standardize = standardize;
            /// Multiplies each column's penalty; 0 leaves it unpenalised. Unlike glmnet's, the factors
            /// are used as they are given.
            penalty_factors(factors: &[f64]) => $($field).+.penalty_factors = Some(factors.to_vec());
        }
        crate::settings::stopping_setters!(
            $($field).+.stopping,
            "The fit stops once √(Σ vⱼ²/Hⱼⱼ / objective) is this small, where vⱼ is column j's violation of \
             optimality, over all columns. The default is 1e-4. Where it costs little, the fit goes much further.",
            "The most sweeps for each penalty. The default is 100,000."
        );
    };
}
pub(crate) use penalty_setters;
