//! The eigenproblem behind PCA and the truncated SVD.
//!
//! For the rows' weights W and A = (X − center)/scales, the axes are the leading eigenvectors of AᵀWA.

use std::ops::Range;

use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::{ColumnSummary, SymmetricEigen, sample_divisor};

use crate::keep::Keep;

/// Sums of eigenvalues whose squares, which norms need, stay well within the range of floats.
pub(crate) const SAFE_TRACES: Range<f64> = 1e-140..1e140;

/// How many components the user asked for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Count(usize),
    /// The fewest that hold this fraction of the variance.
    Fraction(f64),
    All,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Problem {
    pub wanted: Wanted,
    pub center: bool,
    pub standardize: bool,
}

/// How A is made from X.
pub(crate) struct Scaling {
    pub center: Vec<f64>,
    pub scales: Vec<f64>,
    /// The sum of all the eigenvalues of AᵀWA.
    pub trace: f64,
    pub total_weight: f64,
}

/// A solution of the problem.
pub(crate) struct Components {
    pub eigen: SymmetricEigen,
    pub scaling: Scaling,
}

impl Problem {
    pub fn check(&self) -> Result<()> {
        match self.wanted {
            Wanted::Count(count) => check::at_least("n_components", count, 1),
            Wanted::Fraction(fraction) if fraction > 0.0 && fraction <= 1.0 => Ok(()),
            Wanted::Fraction(fraction) => {
                let name = "the fraction of the variance";
                Err(Error::setting(name, fraction, "above 0 and at most 1"))
            }
            Wanted::All => Ok(()),
        }
    }

    pub fn scaling(&self, summary: &ColumnSummary) -> Result<Scaling> {
        let p = summary.means.len();
        let total_weight = summary.total_weight;
        let divisor = if self.center { sample_divisor(total_weight)? } else { total_weight };
        // Each column's root mean square about the center.
        let spread = |j| if self.center { summary.deviations[j] } else { summary.magnitude(j) };
        let scale = |j: usize| {
            if self.standardize && spread(j) > 0.0 {
                spread(j) * (total_weight / divisor).sqrt()
            } else {
                1.0
            }
        };
        let scales: Vec<f64> = (0..p).map(scale).collect();
        let trace: f64 = (0..p).map(|j| total_weight * (spread(j) / scales[j]).powi(2)).sum();
        if trace == 0.0 {
            let cause = if self.center { "all rows are equal" } else { "x is all 0" };
            let message = format!("{cause}, so there are no components");
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        if !SAFE_TRACES.contains(&trace) {
            let message = "the variances overflow or underflow; rescale x";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        let center = if self.center { summary.means.clone() } else { vec![0.0; p] };
        Ok(Scaling { center, scales, trace, total_weight })
    }

    /// Which to keep, of the `max_count` components that there are.
    pub fn keep(&self, scaling: &Scaling, max_count: usize) -> Result<Keep> {
        match self.wanted {
            Wanted::Count(count) if count > max_count => {
                let must_be = format!("at most {max_count}, the lesser of the rows and columns");
                Err(Error::setting("n_components", count, must_be))
            }
            Wanted::Count(count) => Ok(Keep::Count(count)),
            Wanted::Fraction(fraction) => Ok(Keep::Sum(fraction * scaling.trace)),
            Wanted::All => Ok(Keep::Count(max_count)),
        }
    }
}
