//! The settings of a fit by Newton's method.

use statlearn_core::{Names, Result, check};

use crate::settings::Stopping;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub intercept: bool,
    pub l2: f64,
    /// Whether the likelihood is multiplied by Jeffreys's prior.
    pub firth: bool,
    /// For each output, the intercept and then the slopes.
    pub start: Option<Vec<f64>>,
    pub stopping: Stopping,
    /// Where x holds only some of the user's columns, their numbers and all the names, for messages.
    pub columns: Option<(Vec<usize>, Names)>,
}

impl Settings {
    pub(crate) const DEFAULT: Self = Self {
        intercept: true,
        l2: 0.0,
        firth: false,
        start: None,
        stopping: Stopping::NEWTON,
        columns: None,
    };

    pub(crate) fn check(&self) -> Result<()> {
        check::non_negative("l2", self.l2)?;
        self.stopping.check()
    }
}

macro_rules! newton_setters {
    () => {
        crate::settings::intercept_setter!(settings.intercept);
        crate::settings::setters! {
            /// Adds λ‖slopes‖²/2 to the summed negative log-likelihood. The default is 0.
            l2(lambda: f64) => settings.l2 = lambda;
            /// Whether to add Firth's (1993) penalty, half the log-determinant of the information, to a
            /// binomial log-likelihood with the logit link. It removes the estimates' first-order bias,
            /// keeps them finite under separation, and keeps their inference. It matches R's
            /// `brglm2::brglmFit`.
            firth(firth: bool) => settings.firth = firth;
            /// Starts from the given intercept and then slopes; with several linear predictors, from
            /// one such list after another.
            start(coefficients: &[f64]) => settings.start = Some(coefficients.to_vec());
        }
        crate::settings::stopping_setters!(
            settings.stopping,
            "The fit stops once √(gᵀH⁻¹g / objective) is this small, and then takes that last step. The default is 1e-8.",
            "The most steps. The default is 10,000."
        );
    };
}
pub(crate) use newton_setters;
