//! The elastic-net penalty, and how far a point is from optimal under it.

use statlearn_linalg_utils::ColumnSummary;

use super::Settings;

/// The penalty l1·|β| + l2·β²/2 of one column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

impl Penalty {
    pub(super) const NONE: Self = Self { l1: 0.0, l2: 0.0 };

    /// Each column's penalty at λ = 1, on the scale of the summed loss.
    pub(super) fn of_columns(settings: &Settings, summary: &ColumnSummary) -> Vec<Self> {
        let penalty = |(j, &deviation): (usize, &f64)| {
            let factor = summary.total_weight
                * settings.penalty_factors.as_ref().map_or(1.0, |factors| factors[j]);
            let unit = if settings.standardize && deviation > 0.0 { deviation } else { 1.0 };
            Self {
                l1: factor * settings.l1_ratio * unit,
                l2: factor * (1.0 - settings.l1_ratio) * unit * unit,
            }
        };
        summary.deviations.iter().enumerate().map(penalty).collect()
    }

    /// The least λ that keeps every penalised slope at 0, given the size of each one's gradient. As in
    /// glmnet, a penalty of almost pure ridge counts as one part lasso in a thousand.
    pub(super) fn largest_lambda(
        settings: &Settings,
        summary: &ColumnSummary,
        gradient: impl Fn(usize) -> f64,
    ) -> f64 {
        let floored = Settings { l1_ratio: settings.l1_ratio.max(1e-3), ..settings.clone() };
        let penalties = Self::of_columns(&floored, summary);
        (0..penalties.len())
            .filter(|&j| penalties[j].l1 > 0.0)
            .map(|j| gradient(j) / penalties[j].l1)
            .fold(0.0, f64::max)
    }

    #[inline(always)]
    pub(super) fn times(self, lambda: f64) -> Self {
        Self { l1: self.l1 * lambda, l2: self.l2 * lambda }
    }

    pub(super) fn is_free(self) -> bool {
        self == Self::NONE
    }

    #[inline(always)]
    pub(super) fn value(self, slope: f64) -> f64 {
        self.l1 * slope.abs() + 0.5 * self.l2 * slope * slope
    }

    /// The subgradient of least size, where the loss has the given gradient.
    #[inline(always)]
    pub(super) fn violation(self, slope: f64, gradient: f64) -> f64 {
        if slope == 0.0 {
            shrink(gradient, self.l1)
        } else {
            gradient + self.l2 * slope + self.l1.copysign(slope)
        }
    }

    /// Twice what a step in this slope alone could gain: its part of the squared certificate.
    #[inline(always)]
    pub(super) fn decrement(self, slope: f64, gradient: f64, curvature: f64) -> f64 {
        if curvature > 0.0 {
            self.violation(slope, gradient).powi(2) / (curvature + self.l2)
        } else {
            0.0
        }
    }

    /// The best slope, where the loss has the given gradient and curvature.
    #[inline(always)]
    pub(super) fn minimiser(self, slope: f64, gradient: f64, curvature: f64) -> f64 {
        if curvature > 0.0 {
            shrink(curvature * slope - gradient, self.l1) / (curvature + self.l2)
        } else {
            0.0
        }
    }
}

#[inline(always)]
fn shrink(value: f64, amount: f64) -> f64 {
    value - value.max(-amount).min(amount)
}

pub(super) fn total(penalties: &[Penalty], slopes: &[f64]) -> f64 {
    penalties.iter().zip(slopes).map(|(penalty, &slope)| penalty.value(slope)).sum()
}

/// The root mean square of each column about its centre, which is 0 without an intercept.
pub(super) fn spreads(summary: &ColumnSummary, intercept: bool) -> Vec<f64> {
    (0..summary.means.len())
        .map(|j| if intercept { summary.deviations[j] } else { summary.magnitude(j) })
        .collect()
}

/// Where a Gram matrix makes further digits cheap, the solver aims this far below the tolerance.
pub(super) const FURTHER: f64 = 1e-4;

/// What a squared certificate is measured against: the objective, unless that has all but vanished.
pub(super) fn objective_scale(objective: f64, null_objective: f64) -> f64 {
    objective.max(1e-12 * null_objective).max(f64::MIN_POSITIVE)
}
