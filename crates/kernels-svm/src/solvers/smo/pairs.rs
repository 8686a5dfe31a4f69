//! Sequential minimal optimisation, with second-order working set selection (Fan, Chen and Lin, 2005).
//!
//! It minimises ½βᵀKβ − tᵀβ + ε‖β‖₁ over a box, where a classifier's βᵢ is the paper's yᵢαᵢ.
//! Each step raises βᵢ and lowers βⱼ by one amount d, which changes the objective by −bᵢⱼd + ½aᵢⱼd².
//! There, bᵢⱼ is i's slope up less j's slope down, and aᵢⱼ = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ.

use super::problem::BOUND_ROUNDING;
use super::subproblem::Subproblem;

/// The paper's τ, the least aᵢⱼ, as a fraction of Kᵢᵢ. Equal points, and kernels that are not positive
/// definite, have no curvature to divide by.
const TAU: f64 = 1e-14;

/// The two scans over the working set that each step makes. Of equal candidates, the first wins.
pub(crate) trait Scans {
    /// Subtracts d·(Kᵢ − Kⱼ) from the residuals. Returns the next i, which has the greatest slope over
    /// I_up, and that slope m(α).
    fn update_and_select_i(
        &self,
        set: &mut Subproblem<'_>,
        i: usize,
        j: usize,
        d: f64,
    ) -> (usize, f64);

    /// Returns the j in I_low with the greatest bᵢⱼ·|bᵢⱼ|/max(aᵢⱼ, τ), and the KKT violation m(α) − M(α).
    fn select_j(&self, set: &Subproblem<'_>, i: usize, max_up: f64, tau: f64) -> (usize, f64);
}

/// Steps until the KKT violation is at most `tolerance`, and returns the number of steps.
#[inline(always)]
pub(crate) fn solve(
    set: &mut Subproblem<'_>,
    scans: impl Scans,
    tolerance: f64,
    max_steps: usize,
) -> usize {
    let (mut i, mut max_up) = scans.update_and_select_i(set, 0, 0, 0.0);
    for step in 0..max_steps {
        let is_up_empty = !max_up.is_finite();
        if is_up_empty {
            return step;
        }
        let tau = (TAU * set.diagonal[i].abs()).max(f64::MIN_POSITIVE);
        let (j, kkt_violation) = scans.select_j(set, i, max_up, tau);
        let b = max_up - set.slopes(j).low;
        let can_improve = kkt_violation > tolerance && b > 0.0;
        if !can_improve {
            return step;
        }
        let a = set.diagonal[i] + set.diagonal[j] - 2.0 * set.line(i)[j];
        let d = move_within_box(set, i, j, b / a.max(tau));
        (i, max_up) = scans.update_and_select_i(set, i, j, d);
    }
    max_steps
}

/// Raises βᵢ and lowers βⱼ by `unclipped`, or as far as they can go, and returns the amount.
#[inline(always)]
fn move_within_box(set: &mut Subproblem<'_>, i: usize, j: usize, unclipped: f64) -> f64 {
    let beta_i = set.variables[i].beta;
    let beta_j = set.variables[j].beta;
    let end_i = set.variables[i].breakpoint_above(set.epsilon);
    let end_j = set.variables[j].breakpoint_below(set.epsilon);
    let d = unclipped.min(end_i - beta_i).min(beta_j - end_j);
    let rounded_up = d + BOUND_ROUNDING * beta_i.abs().max(beta_j.abs());
    set.set_beta(i, if rounded_up >= end_i - beta_i { end_i } else { beta_i + d });
    set.set_beta(j, if rounded_up >= beta_j - end_j { end_j } else { beta_j - d });
    d
}
