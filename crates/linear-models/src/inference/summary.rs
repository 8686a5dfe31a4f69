//! The printed summary.

use std::fmt;

use super::{Inference, StandardErrors, WeightsAre};
use crate::Family;

/// Five significant digits, without an exponent where that is shorter.
pub(super) fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e7 => format!("{value:.*}", (4.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}

pub(super) fn probability(value: f64) -> String {
    if value < 1e-4 { format!("{value:.1e}") } else { format!("{value:.4}") }
}

impl fmt::Display for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = self.model.family;
        let errors = self.errors;
        let is_least_squares = family == Family::gaussian();
        let title =
            if is_least_squares { "Least squares".to_owned() } else { format!("GLM: {family}") };
        write!(f, "{title}; {} observations", self.n_observations)?;
        match self.meaning {
            Some(WeightsAre::Counts) => write!(f, "; weights are counts")?,
            Some(WeightsAre::Precisions) => write!(f, "; weights are precisions")?,
            Some(WeightsAre::Sampling) => write!(f, "; weights are sampling weights")?,
            None => {}
        }
        if errors != StandardErrors::Classical {
            write!(f, "; {} standard errors", format!("{errors:?}").to_uppercase())?;
        }
        if let Some([modelled, other]) = &self.classes {
            write!(f, "\nLog-odds of {modelled} against {other}")?;
        }

        let terms = self.terms();
        let width = terms.iter().map(|term| term.name.chars().count()).max().unwrap_or(0);
        let statistic = if family.has_dispersion() { "t" } else { "z" };
        let mut line = |name: &str, [a, b, c, d]: [&str; 4]| {
            write!(f, "\n{name:width$} {a:>12} {b:>12} {c:>10} {d:>10}")
        };
        line("", ["estimate", "std. error", statistic, "p-value"])?;
        for term in &terms {
            let statistic = term.statistic.map_or("-".to_owned(), figure);
            let p_value = term.p_value.map_or("-".to_owned(), probability);
            line(
                &term.name,
                [&figure(term.estimate), &figure(term.standard_error), &statistic, &p_value],
            )?;
        }
        let dependent: Vec<&str> =
            self.model.dependent_columns().iter().map(|&j| &*self.names[j]).collect();
        if !dependent.is_empty() {
            write!(f, "\nLeft out as combinations of the others: {}", dependent.join(", "))?;
        }

        if is_least_squares {
            let sigma = figure(self.dispersion.sqrt());
            write!(
                f,
                "\nResidual standard error {sigma} on {} degrees of freedom",
                self.residual_df()
            )?;
            if let Some((plain, adjusted)) = self.r_squared().zip(self.adjusted_r_squared()) {
                write!(f, "\nR² {plain:.4}, adjusted {adjusted:.4}")?;
            }
        } else {
            write!(
                f,
                "\nDeviance {} on {} degrees of freedom",
                figure(self.deviance),
                self.residual_df()
            )?;
            write!(f, "; null deviance {} on {}", figure(self.null_deviance), self.null_df())?;
            if family.has_dispersion() {
                write!(f, "\nDispersion {}", figure(self.dispersion))?;
            }
        }
        if let Some(test) = self.overall_test() {
            let kind = if errors == StandardErrors::Classical { "" } else { "Wald " };
            write!(f, "\nAll slopes: {kind}{test}")?;
        }
        if self.meaning == Some(WeightsAre::Sampling) {
            return Ok(());
        }
        write!(
            f,
            "\nLog-likelihood {}, AIC {}, BIC {}",
            figure(self.log_likelihood),
            figure(self.aic()),
            figure(self.bic())
        )
    }
}
