//! Checks solutions against the KKT conditions of all columns, in one product with X.

use statlearn_compute::parallel;
use statlearn_compute::slices::sum;
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};

use super::candidate::Candidate;
use super::path_problem::PathProblem;

/// About what a row's loss, or a column's part of the decrement, costs in multiply-adds.
const ITEM_WORK: usize = 64;

/// What the check of one candidate found.
pub(crate) struct Finding {
    pub loss: f64,
    /// With the penalty.
    pub objective: f64,
    /// The decrement over the working set and the intercepts, and over the other columns.
    pub inside: f64,
    pub outside: f64,
}

pub(crate) struct KktCheck {
    pub findings: Vec<Finding>,
    /// The loss's gradient in all columns: a column of this for each output of each candidate.
    pub gradients: Mat<f64>,
}

pub(crate) fn check(
    problem: PathProblem<'_>,
    members: &[usize],
    candidates: &[Candidate],
) -> Result<KktCheck> {
    let loss = problem.loss;
    let n = loss.n_rows();
    let p = problem.n_columns();
    let n_outputs = loss.n_outputs();
    let mut row_gradients =
        Vec::from_iter(candidates.iter().map(|candidate| &candidate.eta[..])).concat();
    let differentiate = |eta: &mut [f64]| loss.differentiate(0..n, eta)[0];
    let losses = parallel::map_sized(
        row_gradients.chunks_mut(n * n_outputs),
        ITEM_WORK * n * n_outputs,
        differentiate,
    );
    let by_output =
        MatRef::from_column_major_slice(&row_gradients, n, candidates.len() * n_outputs);
    let gradients = problem.design.transpose_times(by_output)?;
    if !gradients.is_all_finite() {
        return Err(problem.design.features().non_finite_error());
    }

    let mut is_member = vec![false; p];
    members.iter().for_each(|&j| is_member[j] = true);
    let judge = |(index, candidate): (usize, &Candidate)| {
        let lambda = candidate.solution.lambda;
        let mut slopes = vec![0.0; p * n_outputs];
        let mut unit_penalty = 0.0;
        for &(at, slope) in &candidate.solution.slopes {
            slopes[at] = slope;
            unit_penalty += problem.penalties[at % p].value(slope);
        }
        let objective = losses[index] + lambda * unit_penalty;
        let mut finding = Finding { loss: losses[index], objective, inside: 0.0, outside: 0.0 };
        for (output, total) in loss.total_curvatures(&candidate.eta).into_iter().enumerate() {
            let column = index * n_outputs + output;
            if problem.settings.intercept {
                finding.inside += sum(&row_gradients[column * n..][..n]).powi(2) / total;
            }
            for (j, (&gradient, &slope)) in
                gradients.col_as_slice(column).iter().zip(&slopes[output * p..]).enumerate()
            {
                let penalty = problem.penalties[j].times(lambda);
                if slope != 0.0 || gradient.abs() > penalty.l1 {
                    let part =
                        if is_member[j] { &mut finding.inside } else { &mut finding.outside };
                    *part += penalty.decrement(slope, gradient, total * problem.spreads[j].powi(2));
                }
            }
        }
        finding
    };
    let findings =
        parallel::map_sized(candidates.iter().enumerate(), ITEM_WORK * (n + p) * n_outputs, judge);
    Ok(KktCheck { findings, gradients })
}
