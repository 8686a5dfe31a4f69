//! Quantile regression by the Frisch-Newton interior-point method (Portnoy and Koenker, 1997), with
//! Mehrotra's (1992) predictor and corrector.
//!
//! The dual program is to maximise Σ w·y·a over 0 ≤ a ≤ 1, under Σ w·a·z = (1 − τ)·Σ w·z. With the
//! residuals split as y − zᵀγ = u − v, its optimum has a·v = 0 and s·u = 0, where s = 1 − a.

use statlearn_compute::dispatch;
use statlearn_compute::slices::{add_scaled, dot, sum};
use statlearn_core::{Features, Monitor, Report, Result};

use super::basis::{times, transpose_times, weighted_gram};
use super::least_squares::InOrder;
use crate::settings::Stopping;

/// The share of the way to the boundary that a step takes.
const STEP_SHARE: f64 = 0.9995;
/// u and v start this share of the mean absolute residual inside their bounds.
const MARGIN: f64 = 0.3;
/// Where the optimum is not unique, the normal equations lose rank. A pivot under this share is rounding.
const LEAST_PIVOT: f64 = 1e-15;

/// The linear program on some rows.
pub(crate) struct Program<'a> {
    pub z: Features<'a>,
    pub y: &'a [f64],
    /// Above 0.
    pub weights: &'a [f64],
    /// What Σ w·a·z must be.
    pub target: &'a [f64],
    /// The value of a that comes closest to it.
    pub typical: f64,
}

/// A point of the program, or a step.
#[derive(Clone)]
struct Variables {
    gamma: Vec<f64>,
    a: Vec<f64>,
    u: Vec<f64>,
    v: Vec<f64>,
}

/// The linearised optimality conditions at one point.
struct Linearised<'a> {
    program: &'a Program<'a>,
    at: &'a Variables,
    per_a: Vec<f64>,
    per_s: Vec<f64>,
    /// 1/(u/s + v/a).
    scaling: Vec<f64>,
    gram: InOrder,
}

/// A vector from its entries, which the compiler can vectorise.
#[inline(always)]
fn each(length: usize, entry: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values = vec![0.0; length];
    dispatch!(|_simd| values.iter_mut().enumerate().for_each(|(i, value)| *value = entry(i)));
    values
}

/// The largest of some values, and 0.
fn greatest(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<8>();
    let greater = |a: f64, b: f64| if b > a { b } else { a };
    let tops =
        runs.iter().fold([0.0; 8], |tops, run| std::array::from_fn(|k| greater(tops[k], run[k])));
    tops.iter().chain(rest).copied().fold(0.0, greater)
}

impl<'a> Linearised<'a> {
    fn new(program: &'a Program<'a>, at: &'a Variables, s: &[f64]) -> Result<Self> {
        let n = s.len();
        let per_a = each(n, |i| at.a[i].recip());
        let per_s = each(n, |i| s[i].recip());
        let scaling = each(n, |i| (at.u[i] * per_s[i] + at.v[i] * per_a[i]).recip());
        let gram = weighted_gram(program.z, &each(n, |i| program.weights[i] * scaling[i]))?;
        let floors = Vec::from_iter((0..gram.ncols()).map(|j| LEAST_PIVOT * gram[(j, j)]));
        Ok(Self { program, at, per_a, per_s, scaling, gram: InOrder::new(gram.as_ref(), &floors) })
    }

    /// The Newton step that would change a·v by a·`of_v`, and s·u by s·`of_u`.
    fn step(&self, of_u: &[f64], of_v: &[f64]) -> Result<Variables> {
        let Self { program, at, per_a, per_s, scaling, gram } = self;
        let n = scaling.len();
        let free = each(n, |i| scaling[i] * (of_v[i] - of_u[i]));
        let mut gamma =
            transpose_times(program.z, &each(n, |i| program.weights[i] * (at.a[i] + free[i])))?;
        add_scaled(&mut gamma, -1.0, program.target);
        gram.solve(&mut gamma);
        let fitted = times(program.z, &gamma);
        let a = each(n, |i| free[i] - scaling[i] * fitted[i]);
        let u = each(n, |i| of_u[i] + at.u[i] * per_s[i] * a[i]);
        let v = each(n, |i| of_v[i] - at.v[i] * per_a[i] * a[i]);
        Ok(Variables { gamma, a, u, v })
    }

    /// The shares of a step that a, and that the other variables, can take.
    fn lengths(&self, step: &Variables) -> [f64; 2] {
        let n = step.a.len();
        let greater = |a: f64, b: f64| if b > a { b } else { a };
        let of_a = each(n, |i| greater(-step.a[i] * self.per_a[i], step.a[i] * self.per_s[i]));
        let of_others = each(n, |i| greater(-step.u[i] / self.at.u[i], -step.v[i] / self.at.v[i]));
        [of_a, of_others].map(|rates| (STEP_SHARE / greatest(&rates)).min(1.0))
    }
}

impl Program<'_> {
    /// The coefficients, from a start. It stops once the duality gap is under the tolerance times the
    /// sum of absolute residuals.
    pub(crate) fn solve(
        &self,
        gamma: Vec<f64>,
        stopping: Stopping,
        monitor: Monitor<'_>,
    ) -> Result<(Vec<f64>, Report)> {
        let n = self.y.len();
        let total_weight = sum(self.weights);
        let fitted = times(self.z, &gamma);
        let residuals = each(n, |i| self.y[i] - fitted[i]);
        let margin = MARGIN * dot(self.weights, &each(n, |i| residuals[i].abs())) / total_weight;
        let rounding = f64::EPSILON * dot(self.weights, &each(n, |i| self.y[i].abs()));
        if margin * total_weight <= rounding {
            return Ok((gamma, Report::new(0, true)));
        }
        let u = each(n, |i| residuals[i].max(0.0) + margin);
        let v = each(n, |i| u[i] - residuals[i]);
        let mut at = Variables { gamma, a: vec![self.typical; n], u, v };
        // 1 − a would lose its digits.
        let mut s = vec![1.0 - self.typical; n];
        // The share that is left of the start's violation of the constraint.
        let mut infeasibility = 1.0;

        let mut number = 0;
        loop {
            monitor.step("iteration", number, None)?;
            let gap = dot(self.weights, &each(n, |i| at.a[i] * at.v[i] + s[i] * at.u[i]));
            let size =
                dot(self.weights, &at.u) + dot(self.weights, &at.v) + rounding / stopping.tolerance;
            let certificate = (gap / size).max(infeasibility);
            if certificate <= stopping.tolerance
                || number == stopping.max_iterations
                || !gap.is_finite()
            {
                let converged = certificate <= stopping.tolerance && gap.is_finite();
                return Ok((
                    at.gamma,
                    Report::new(number, converged).with_certificate(certificate),
                ));
            }

            let system = Linearised::new(self, &at, &s)?;
            let affine = system.step(&each(n, |i| -at.u[i]), &each(n, |i| -at.v[i]))?;
            let [primal, dual] = system.lengths(&affine);
            let products = each(n, |i| {
                (at.a[i] + primal * affine.a[i]) * (at.v[i] + dual * affine.v[i])
                    + (s[i] - primal * affine.a[i]) * (at.u[i] + dual * affine.u[i])
            });
            let barrier = (dot(self.weights, &products) / gap).powi(3) * gap / (2.0 * total_weight);
            let of_u =
                each(n, |i| (barrier + affine.a[i] * affine.u[i]) * system.per_s[i] - at.u[i]);
            let of_v =
                each(n, |i| (barrier - affine.a[i] * affine.v[i]) * system.per_a[i] - at.v[i]);
            let step = system.step(&of_u, &of_v)?;
            let [primal, dual] = system.lengths(&step);

            add_scaled(&mut at.a, primal, &step.a);
            add_scaled(&mut s, -primal, &step.a);
            add_scaled(&mut at.gamma, dual, &step.gamma);
            add_scaled(&mut at.u, dual, &step.u);
            add_scaled(&mut at.v, dual, &step.v);
            infeasibility *= 1.0 - primal;
            number += 1;
        }
    }
}
