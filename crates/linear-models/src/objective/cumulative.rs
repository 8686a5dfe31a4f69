//! The cumulative link model of ordered classes (McCullagh, 1980): P(y ≤ k) = F(θₖ − η).

use statlearn_compute::simd::{SCALAR, Vector};

use super::family::Link;

/// F at one end of a class's interval.
#[derive(Clone, Copy)]
struct End {
    /// log F.
    log: f64,
    /// f/F.
    rate: f64,
    /// f′/f.
    slope_rate: f64,
}

impl End {
    fn new(link: Link, at: f64) -> Self {
        let inverse = link.inverse(Vector::splat(SCALAR, at));
        let part = inverse.part();
        Self { log: part.log.sum(), rate: part.rate.sum(), slope_rate: inverse.slope_rate.sum() }
    }
}

/// −log P of one class, with its derivatives in the lower and the upper end of its interval.
#[derive(Clone, Copy, Default)]
pub(crate) struct ClassLoss {
    /// Not finite if the thresholds are out of order.
    pub loss: f64,
    pub gradient: [f64; 2],
    pub curvature: [f64; 2],
}

impl ClassLoss {
    pub(crate) fn new(link: Link, thresholds: &[f64], class: usize, eta: f64) -> Self {
        let end = |threshold: Option<&f64>, log_beyond: f64| match threshold {
            Some(threshold) => End::new(link, threshold - eta),
            None => End { log: log_beyond, rate: 0.0, slope_rate: 0.0 },
        };
        let lower = end(thresholds[..class].last(), f64::NEG_INFINITY);
        let upper = end(thresholds.get(class), 0.0);
        // P = F(upper)·share, in a form that keeps its digits in both tails.
        let share = -(lower.log - upper.log).exp_m1();
        let of_lower = lower.rate * (1.0 - share) / share;
        let of_upper = upper.rate / share;
        Self {
            loss: -upper.log - share.ln(),
            gradient: [of_lower, -of_upper],
            curvature: [
                of_lower * (of_lower + lower.slope_rate),
                of_upper * (of_upper - upper.slope_rate),
            ],
        }
    }

    /// The second derivative in both ends.
    pub(crate) fn mixed(&self) -> f64 {
        self.gradient[0] * self.gradient[1]
    }
}
