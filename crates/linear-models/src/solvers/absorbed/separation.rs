//! Rows that only a combination of levels separates.
//!
//! Such a combination is a direction a of the effects that moves each separated row's predictor towards
//! its response's edge, and no other row's at all. The search is a variant of the iterative rectifier
//! (Correia, Guimarães and Zylkin, 2019) that asks each suspect to move by at least 1, so that one
//! direction serves them all. Suspects that cannot are cleared, and the search goes on without them.

use statlearn_core::{Monitor, Result};

use crate::fast::absorbed::groups::Groups;
use crate::fast::absorbed::projection::Projection;
use crate::models::effects::STILL;
use crate::objective::loss::Loss;

/// A suspect's weight beside the 1 of the other rows, which must stay where they are.
const SUSPECT_WEIGHT: f64 = 1e-7;
/// A suspect that moves by less than this is not separated.
const LEAST_MOVE: f64 = 100.0 * STILL;
/// The rectifier has settled once no target changes by more than this, or after so many regressions.
const SETTLED: f64 = 1e-3;
const MOST_REGRESSIONS: usize = 100;
/// The relative error of each regression.
const PRECISE: f64 = 1e-10;

pub(super) struct Separation {
    /// How each level's effect moves.
    pub direction: Vec<f64>,
    pub rows: Vec<usize>,
}

/// The separated rows among some `suspects`, whose responses lie on an edge; `None` if there are none.
pub(super) fn find(
    groups: &Groups<'_>,
    loss: &Loss<'_>,
    mut suspects: Vec<usize>,
    monitor: Monitor<'_>,
) -> Result<Option<Separation>> {
    let edge = |row: usize| loss.family().direction_of_recession(loss.y[row]);
    let regression = |suspects: &[usize], suspect_weight: f64| {
        let mut weights =
            Vec::from_iter((0..loss.n_rows()).map(|row| f64::from(loss.weight(row) > 0.0)));
        suspects.iter().for_each(|&row| weights[row] = suspect_weight);
        Regression { projection: Projection::new(groups, Some(&weights), monitor), weights }
    };
    let move_of = |row: usize, direction: &[f64]| {
        edge(row) * groups.levels.of_row(row).map(|level| direction[level]).sum::<f64>()
    };

    while !suspects.is_empty() {
        let with_suspects = regression(&suspects, SUSPECT_WEIGHT);
        let mut targets = vec![0.0; loss.n_rows()];
        suspects.iter().for_each(|&row| targets[row] = edge(row));
        let mut direction = Vec::new();
        for _ in 0..MOST_REGRESSIONS {
            direction = with_suspects.effects(&targets)?;
            let mut change = 0.0_f64;
            for &row in &suspects {
                let target = edge(row) * move_of(row, &direction).max(1.0);
                change = change.max((target - targets[row]).abs());
                targets[row] = target;
            }
            if change <= SETTLED
                || suspects.iter().all(|&row| move_of(row, &direction) > LEAST_MOVE)
            {
                break;
            }
        }

        let n_suspects = suspects.len();
        suspects.retain(|&row| move_of(row, &direction) > LEAST_MOVE);
        if suspects.len() < n_suspects {
            continue;
        }
        // The other rows have moved a little. Taking that back leaves a proof of separation.
        let mut moves = vec![0.0; loss.n_rows()];
        groups.levels.add_effects(&direction, 0..loss.n_rows(), &mut moves);
        let excess = regression(&suspects, 0.0).effects(&moves)?;
        direction.iter_mut().zip(excess).for_each(|(effect, excess)| *effect -= excess);
        suspects.retain(|&row| move_of(row, &direction) > LEAST_MOVE);
        if suspects.len() == n_suspects {
            return Ok(Some(Separation { direction, rows: suspects }));
        }
    }
    Ok(None)
}

/// Weighted least squares on the levels' indicators alone.
struct Regression<'a> {
    projection: Projection<'a>,
    weights: Vec<f64>,
}

impl Regression<'_> {
    fn effects(&self, y: &[f64]) -> Result<Vec<f64>> {
        let mut effects = self.projection.groups.levels.totals(|row| self.weights[row] * y[row]);
        let squares: f64 = y.iter().zip(&self.weights).map(|(y, weight)| weight * y * y).sum();
        let goal = PRECISE * PRECISE * squares;
        self.projection.solve(effects.as_chunks_mut().0, &[], [goal], [squares])?;
        Ok(effects)
    }
}

/// The rows that count, and whose responses are counts of 0 or the like.
pub(super) fn rows_on_an_edge(loss: &Loss<'_>) -> impl Iterator<Item = usize> {
    let family = loss.family();
    (0..loss.n_rows()).filter(move |&row| {
        loss.weight(row) > 0.0 && family.direction_of_recession(loss.y[row]) != 0.0
    })
}
