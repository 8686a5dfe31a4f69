//! The elastic-net penalty, and how far a point is from optimal under it.

/// The penalty l1·|β| + l2·β²/2 of one column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

impl Penalty {
    pub(crate) const NONE: Self = Self { l1: 0.0, l2: 0.0 };

    #[inline(always)]
    pub(crate) fn times(self, lambda: f64) -> Self {
        Self { l1: self.l1 * lambda, l2: self.l2 * lambda }
    }

    pub(crate) fn is_free(self) -> bool {
        self == Self::NONE
    }

    #[inline(always)]
    pub(crate) fn value(self, slope: f64) -> f64 {
        self.l1 * slope.abs() + 0.5 * self.l2 * slope * slope
    }

    /// The subgradient of least size, where the loss has the given gradient.
    #[inline(always)]
    pub(crate) fn kkt_violation(self, slope: f64, gradient: f64) -> f64 {
        if slope == 0.0 {
            soft_threshold(gradient, self.l1)
        } else {
            gradient + self.l2 * slope + self.l1.copysign(slope)
        }
    }

    /// Twice what a step in this slope alone could gain: its part of the squared certificate.
    #[inline(always)]
    pub(crate) fn decrement(self, slope: f64, gradient: f64, curvature: f64) -> f64 {
        if curvature > 0.0 {
            self.kkt_violation(slope, gradient).powi(2) / (curvature + self.l2)
        } else {
            0.0
        }
    }

    /// The best slope, where the loss has the given gradient and curvature.
    #[inline(always)]
    pub(crate) fn minimiser(self, slope: f64, gradient: f64, curvature: f64) -> f64 {
        if curvature > 0.0 {
            soft_threshold(curvature * slope - gradient, self.l1) / (curvature + self.l2)
        } else {
            0.0
        }
    }
}

/// The soft threshold: the value, moved towards 0 by the amount but not past it.
#[inline(always)]
fn soft_threshold(value: f64, amount: f64) -> f64 {
    value - value.max(-amount).min(amount)
}

pub(crate) fn total(penalties: &[Penalty], slopes: &[f64]) -> f64 {
    penalties.iter().zip(slopes).map(|(penalty, &slope)| penalty.value(slope)).sum()
}
