//! Levels whose effects fit their rows exactly, and so say nothing of the slopes.
//!
//! Setting such a level's rows aside can make others so, and each search goes on until none is left.

use super::levels::Levels;
use crate::models::effects::Effect;
use crate::objective::loss::Loss;

/// The levels whose responses all lie on one edge, such as counts of 0, with their infinite effects.
/// Their rows get a weight of 0.
pub(super) fn set_aside_separated(
    levels: &Levels<'_>,
    loss: &mut Loss<'_>,
) -> Vec<(usize, Effect)> {
    let family = loss.family();
    let [of_zero, of_one] = [0.0, 1.0].map(|y| family.direction_of_recession(y) != 0.0);
    let mut separated = Vec::new();
    for round in (0..).take_while(|_| of_zero) {
        // Which of these a level's rows show: a response that keeps its effect from falling for
        // ever, and one that keeps it from rising.
        let mut is_held = vec![[false; 2]; levels.n_levels()];
        for row in (0..loss.n_rows()).filter(|&row| loss.weight(row) > 0.0) {
            let holds = [loss.y[row] != 0.0, !(of_one && loss.y[row] == 1.0)];
            for level in levels.of_row(row) {
                is_held[level] = [is_held[level][0] | holds[0], is_held[level][1] | holds[1]];
            }
        }
        let is_separated = |level: usize| is_held[level][0] != is_held[level][1];
        let effect =
            |level: usize| (level, Effect::Infinite { is_positive: is_held[level][0], round });
        let before = separated.len();
        separated.extend((0..is_held.len()).filter(|&level| is_separated(level)).map(effect));
        if separated.len() == before {
            break;
        }
        let weight =
            |row| if levels.of_row(row).any(is_separated) { 0.0 } else { loss.weight(row) };
        loss.weights = Some((0..loss.n_rows()).map(weight).collect());
    }
    separated
}

/// Sets the `copies` of each observation that is alone in a level to 0 (Correia, 2015).
pub(crate) fn set_aside_singletons(levels: &Levels<'_>, copies: &mut [f64]) {
    // Once a level has one row left, the exclusive or of its rows is that row.
    let mut counts = vec![0_usize; levels.n_levels()];
    let mut rows = vec![0; levels.n_levels()];
    for row in (0..copies.len()).filter(|&row| copies[row] > 0.0) {
        for level in levels.of_row(row) {
            counts[level] += 1;
            rows[level] ^= row;
        }
    }
    let mut waiting = Vec::from_iter((0..counts.len()).filter(|&level| counts[level] == 1));
    while let Some(level) = waiting.pop() {
        let row = rows[level];
        if counts[level] == 1 && copies[row] <= 1.0 {
            copies[row] = 0.0;
            for level in levels.of_row(row) {
                counts[level] -= 1;
                rows[level] ^= row;
                waiting.push(level);
            }
        }
    }
}
