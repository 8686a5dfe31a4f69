//! Adding a number to one column's slope in every class changes no probability, so steps would find
//! the number of least penalty only slowly. This goes straight to it (Friedman, Hastie and
//! Tibshirani, 2010, section 4.1).

use statlearn_compute::slices::{add_scaled, sum};

use super::subproblem::Subproblem;
use crate::objective::elastic_net::ColumnPenalty;
use crate::solvers::state::State;

pub(crate) fn recenter(state: &mut State, problem: Subproblem<'_>) {
    let n_classes = state.n_outputs();
    let of_member = |(k, &penalty): (usize, &ColumnPenalty)| {
        -center((0..n_classes).map(|class| state.slopes(class)[k]).collect(), penalty)
    };
    let changes = Vec::from_iter(problem.penalties.iter().enumerate().map(of_member));
    if changes.iter().all(|&change| change == 0.0) {
        return;
    }
    let mut shared = vec![0.0; state.n_rows];
    problem.columns.add_few(&mut shared, &changes);
    for class in 0..n_classes {
        let output = state.output_mut(class);
        add_scaled(output.slopes, 1.0, &changes);
        add_scaled(output.eta, 1.0, &shared);
    }
}

/// The c that minimises Σₖ penalty(slopeₖ − c); of several, the nearest to 0.
fn center(mut slopes: Vec<f64>, penalty: ColumnPenalty) -> f64 {
    let count = slopes.len();
    slopes.sort_by(f64::total_cmp);
    let mean = sum(&slopes) / count as f64;
    if penalty.is_free() {
        return mean;
    }
    if penalty.l2 == 0.0 {
        return 0.0_f64.clamp(slopes[(count - 1) / 2], slopes[count / 2]);
    }
    // Between two slopes the sum is a parabola. The minimum is the median of the slopes and of all
    // the parabolas' vertices.
    let vertex = |n_below: usize| {
        mean + penalty.l1 * (count as f64 - 2.0 * n_below as f64) / (penalty.l2 * count as f64)
    };
    slopes.extend((0..=count).map(vertex));
    slopes.sort_by(f64::total_cmp);
    slopes[count]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_nearby_center_has_a_lower_penalty() {
        let slopes = vec![-1.0, 0.5, 0.7, 6.0];
        for (l1, l2) in [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.01)] {
            let penalty = ColumnPenalty { l1, l2 };
            let total = |c: f64| slopes.iter().map(|slope| penalty.value(slope - c)).sum::<f64>();
            let best = center(slopes.clone(), penalty);
            assert!(
                total(best) <= total(best - 1e-3).min(total(best + 1e-3)) + 1e-14,
                "{penalty:?}"
            );
        }
    }
}
