//! The elastic-net penalty, and how far a point is from optimal under it.

use super::penalty::Penalty;

/// The penalty l1·|β| + l2·β²/2 of one column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ColumnPenalty {
    pub l1: f64,
    pub l2: f64,
}

impl ColumnPenalty {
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

    /// The subgradient of least size, where the loss has the given gradient. It is 0 where the
    /// Karush-Kuhn-Tucker (KKT) conditions hold.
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
}

impl Penalty for [ColumnPenalty] {
    #[inline(always)]
    fn value(&self, column: usize, slopes: &[f64]) -> f64 {
        self[column].value(slopes[0])
    }

    /// Friedman, Hastie and Tibshirani (2010), equation 5.
    #[inline(always)]
    fn prox(&self, column: usize, slopes: &mut [f64], step: f64) {
        let ColumnPenalty { l1, l2 } = self[column];
        slopes[0] = soft_threshold(slopes[0], step * l1) / (1.0 + step * l2);
    }
}

/// The soft threshold: the value, moved towards 0 by the amount but not past it.
#[inline(always)]
pub(crate) fn soft_threshold(value: f64, amount: f64) -> f64 {
    value - value.max(-amount).min(amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proximal_point_meets_the_kkt_conditions() {
        let penalty = [ColumnPenalty { l1: 2.0, l2: 3.0 }];
        let step = 0.5;
        for (z, expected) in [(6.0, 2.0), (-3.5, -1.0), (0.9, 0.0)] {
            let mut slopes = [z];
            penalty[..].prox(0, &mut slopes, step);
            assert_eq!(slopes, [expected]);
            assert_eq!(penalty[0].kkt_violation(expected, (expected - z) / step), 0.0);
        }
    }
}
