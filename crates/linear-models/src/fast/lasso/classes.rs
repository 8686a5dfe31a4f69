//! What lets the multinomial loss be minimised one class at a time.

use std::borrow::Cow;

use statlearn_compute::simd::{Vector, lanes};
use statlearn_compute::slices::{add_scaled, sum};
use statlearn_compute::{dispatch, parallel};

use super::state::State;
use super::working_set::Task;
use crate::Family;
use crate::objective::loss::{Kind, Loss};
use crate::objective::penalty::Penalty;

/// The loss in one output with the others held. Under the softmax that is the logistic loss of one
/// class against the rest, offset by their log-sum-exp.
pub(crate) fn of_output<'l>(loss: &'l Loss<'l>, state: &State, output: usize) -> Cow<'l, Loss<'l>> {
    if loss.n_outputs() == 1 {
        return Cow::Borrowed(loss);
    }
    let others = (0..loss.n_outputs()).filter(|&other| other != output);
    let others: Vec<&[f64]> = others.map(|other| state.output(other).2).collect();
    let mut offsets = vec![0.0; state.n_rows];
    dispatch!(|simd| for rows in parallel::blocks(0..state.n_rows, lanes(simd)) {
        let (mut top, mut total) = (Vector::splat(simd, f64::MIN), Vector::zero(simd));
        for eta in &others {
            top = top.max(Vector::load_partial(simd, &eta[rows.clone()]));
        }
        for eta in &others {
            total += (Vector::load_partial(simd, &eta[rows.clone()]) - top).exp();
        }
        (-(top + total.ln())).store_partial(&mut offsets[rows]);
    });
    Cow::Owned(Loss {
        kind: Kind::Family(Family::binomial()),
        y: loss.y.iter().map(|&code| f64::from(code == output as f64)).collect(),
        weights: loss.weights.as_deref().map(Cow::from),
        offsets: Some(offsets.into()),
    })
}

/// Adding a number to one member's slope in every class changes no probability, so steps in one class
/// at a time would find the best such number only slowly. This goes straight to it.
pub(crate) fn recentre(state: &mut State, task: &Task<'_>) {
    let n_outputs = state.n_outputs();
    if n_outputs == 1 {
        return;
    }
    let best_move = |(k, penalty): (usize, &Penalty)| {
        let mut slopes: Vec<f64> = (0..n_outputs).map(|output| state.output(output).0[k]).collect();
        slopes.sort_by(f64::total_cmp);
        let (count, mean) = (n_outputs as f64, sum(&slopes) / n_outputs as f64);
        if penalty.l2 == 0.0 {
            return if penalty.l1 == 0.0 {
                -mean
            } else {
                -0.0_f64.clamp(slopes[(n_outputs - 1) / 2], slopes[n_outputs / 2])
            };
        }
        // The minimum is the median of the kinks and of each smooth piece's own minimum.
        slopes.extend(
            (0..=n_outputs).map(|below| {
                mean + penalty.l1 * (count - 2.0 * below as f64) / (penalty.l2 * count)
            }),
        );
        slopes.sort_by(f64::total_cmp);
        -slopes[n_outputs]
    };
    let moves: Vec<f64> = task.penalties.iter().enumerate().map(best_move).collect();
    let mut shared = vec![0.0; state.n_rows];
    if moves.iter().any(|&amount| amount != 0.0) {
        task.columns.add_few(&mut shared, &moves);
        for output in 0..n_outputs {
            let (slopes, _, eta) = state.output_mut(output);
            add_scaled(slopes, 1.0, &moves);
            add_scaled(eta, 1.0, &shared);
        }
    }
}
