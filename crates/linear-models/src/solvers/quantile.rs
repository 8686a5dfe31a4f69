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

/// A formula at each row, in which the names before `=>` stand for that row's entries of those vectors.
macro_rules! each {
    ($first:ident $(, $name:ident)* => $formula:expr) => {{
        let n = $first.len();
        let mut values = vec![0.0; n];
        dispatch!(|_simd| {
            let $first = &$first[..n];
            $(let $name = &$name[..n];)*
            for (i, value) in (0..n).zip(&mut values) {
                let $first = $first[i];
                $(let $name = $name[i];)*
                *value = $formula;
            }
        });
        values
    }};
}

/// Unlike `f64::max`, this is one vector instruction.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// The largest of some values, and 0.
fn greatest(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<8>();
    let tops =
        runs.iter().fold([0.0; 8], |tops, run| std::array::from_fn(|k| greater(tops[k], run[k])));
    tops.iter().chain(rest).copied().fold(0.0, greater)
}

impl<'a> Linearised<'a> {
    fn new(program: &'a Program<'a>, at: &'a Variables, s: &[f64]) -> Result<Self> {
        let Variables { a, u, v, .. } = at;
        let weights = program.weights;
        let per_a = each!(a => a.recip());
        let per_s = each!(s => s.recip());
        let scaling = each!(u, per_s, v, per_a => (u * per_s + v * per_a).recip());
        let gram = weighted_gram(program.z, &each!(weights, scaling => weights * scaling))?;
        let floors = Vec::from_iter((0..gram.ncols()).map(|j| LEAST_PIVOT * gram[(j, j)]));
        Ok(Self { program, at, per_a, per_s, scaling, gram: InOrder::new(gram.as_ref(), &floors) })
    }

    /// The Newton step that would change a·v by a·`of_v`, and s·u by s·`of_u`.
    fn step(&self, of_u: &[f64], of_v: &[f64]) -> Result<Variables> {
        let Self { program, at, per_a, per_s, scaling, gram } = self;
        let Variables { a, u, v, .. } = at;
        let weights = program.weights;
        let free = each!(scaling, of_v, of_u => scaling * (of_v - of_u));
        let mut gamma =
            transpose_times(program.z, &each!(weights, a, free => weights * (a + free)))?;
        add_scaled(&mut gamma, -1.0, program.target);
        gram.solve(&mut gamma);
        let fitted = times(program.z, &gamma);
        let da = each!(free, scaling, fitted => free - scaling * fitted);
        let du = each!(of_u, u, per_s, da => of_u + u * per_s * da);
        let dv = each!(of_v, v, per_a, da => of_v - v * per_a * da);
        Ok(Variables { gamma, a: da, u: du, v: dv })
    }

    /// The shares of a step that a, and that the other variables, can take.
    fn lengths(&self, step: &Variables) -> [f64; 2] {
        let Self { per_a, per_s, at: Variables { u, v, .. }, .. } = self;
        let Variables { a: da, u: du, v: dv, .. } = step;
        let of_a = each!(da, per_a, per_s => greater(-da * per_a, da * per_s));
        let of_others = each!(du, u, dv, v => greater(-du / u, -dv / v));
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
        let y = self.y;
        let n = y.len();
        let total_weight = sum(self.weights);
        let fitted = times(self.z, &gamma);
        let residuals = each!(y, fitted => y - fitted);
        let margin =
            MARGIN * dot(self.weights, &each!(residuals => residuals.abs())) / total_weight;
        let rounding = f64::EPSILON * dot(self.weights, &each!(y => y.abs()));
        if margin * total_weight <= rounding {
            return Ok((gamma, Report::new(0, true)));
        }
        let u = each!(residuals => residuals.max(0.0) + margin);
        let v = each!(u, residuals => u - residuals);
        let mut at = Variables { gamma, a: vec![self.typical; n], u, v };
        // 1 − a would lose its digits.
        let mut s = vec![1.0 - self.typical; n];
        // The share that is left of the start's violation of the constraint.
        let mut infeasibility = 1.0;

        let mut number = 0;
        loop {
            monitor.step("iteration", number, None)?;
            let Variables { a, u, v, .. } = &at;
            let gap = dot(self.weights, &each!(a, v, s, u => a * v + s * u));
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
            let affine = system.step(&each!(u => -u), &each!(v => -v))?;
            let [primal, dual] = system.lengths(&affine);
            let Variables { a: da, u: du, v: dv, .. } = &affine;
            let products = each!(a, s, u, v, da, du, dv =>
                (a + primal * da) * (v + dual * dv) + (s - primal * da) * (u + dual * du));
            let barrier = (dot(self.weights, &products) / gap).powi(3) * gap / (2.0 * total_weight);
            let Linearised { per_a, per_s, .. } = &system;
            let of_u = each!(da, du, per_s, u => (barrier + da * du) * per_s - u);
            let of_v = each!(da, dv, per_a, v => (barrier - da * dv) * per_a - v);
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
