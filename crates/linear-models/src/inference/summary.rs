//! The printed summary of a GLM.

use std::fmt;

use super::printed::{count, figure};
use super::table::Inference;

/// The table suggests a remedy for overdispersion whose p-value is under this.
const SIGNIFICANT: f64 = 0.01;

impl fmt::Display for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f)?;
        let df = count(self.residual_df());
        if self.is_least_squares() {
            write!(
                f,
                "\nResidual standard error {} on {df} degrees of freedom",
                figure(self.dispersion.sqrt())
            )?;
            if let Some((plain, adjusted)) = self.r_squared().zip(self.adjusted_r_squared()) {
                write!(f, "\nR² {plain:.4}, adjusted {adjusted:.4}")?;
            }
            if let Some(within) = self.within_r_squared() {
                write!(f, ", within {within:.4}")?;
            }
        } else {
            write!(f, "\nDeviance {} on {df} degrees of freedom", figure(self.deviance()))?;
            write!(
                f,
                "; null deviance {} on {}",
                figure(self.null_deviance),
                count(self.null_df())
            )?;
            if self.model.family.has_dispersion() {
                write!(f, "\nDispersion {}", figure(self.dispersion))?;
            }
        }
        let is_robust = self.covariance.is_robust();
        if let Some(test) = self.overdispersion() {
            write!(
                f,
                "\nOverdispersion: Pearson's χ²/df is {}; {test}",
                figure(test.statistic / test.df)
            )?;
            if test.p_value < SIGNIFICANT && !is_robust {
                write!(
                    f,
                    "\nThese standard errors are too small: use a quasi family, or robust errors"
                )?;
            }
        }
        if let Some(test) = self.overall_test() {
            write!(
                f,
                "\nAll slopes: {}{test}",
                if self.tests_all_by_wald() { "Wald " } else { "" }
            )?;
        }
        self.write_likelihood(f)
    }
}
