//! Dropping the worst-fitting share of the weight.

use statlearn_compute::selection;
use statlearn_compute::selection::Cut;
use statlearn_core::{Error, Result};

/// Lifts a product such as 10·(1 − 0.1) over the whole number that it falls short of by rounding.
const ROUNDING_MARGIN: f64 = 1.0 + 1e-14;

pub(crate) fn check_share(share: f64) -> Result<()> {
    if !(0.0..1.0).contains(&share) {
        return Err(Error::setting("trim", share, "at least 0 and below 1"));
    }
    Ok(())
}

/// A share to trim from weighted rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trimmer<'a> {
    pub share: f64,
    pub weights: Option<&'a [f64]>,
}

impl<'a> Trimmer<'a> {
    pub fn new(share: f64, weights: Option<&'a [f64]>) -> Self {
        Self { share, weights }
    }

    /// The weight that stays. Whole weights are copies of rows, so they lose whole copies: the
    /// share is rounded up, as in tclust, but never to everything.
    pub fn kept_weight(&self, n_rows: usize) -> f64 {
        let total = self.weights.map_or(n_rows as f64, |weights| weights.iter().sum());
        let is_whole = |&weight: &f64| weight as u64 as f64 == weight;
        let are_copies = self.weights.is_none_or(|weights| weights.iter().all(is_whole));
        let kept = total * (1.0 - self.share);
        if are_copies { (kept * ROUNDING_MARGIN).floor().max(1.0) } else { kept }
    }

    /// Writes what is `kept` of each row's weight when the highest `misfits` go, and returns the
    /// highest misfit that stays. Of equal misfits, the later rows go.
    pub fn apply(&self, misfits: &[f64], kept: &mut [f64]) -> f64 {
        let target = self.kept_weight(misfits.len());
        let Some(Cut { value, below, equal }) = selection::cut(misfits, self.weights, target)
        else {
            kept.fill(0.0);
            return f64::INFINITY;
        };
        let keep = |misfit: f64, weight: f64| if misfit <= value { weight } else { 0.0 };
        let rows = kept.iter_mut().zip(misfits);
        match self.weights {
            Some(weights) => rows.zip(weights).for_each(|((to, &m), &w)| *to = keep(m, w)),
            None => rows.for_each(|(to, &misfit)| *to = keep(misfit, 1.0)),
        }
        let mut excess = below + equal - target;
        for row in (0..misfits.len()).rev() {
            if excess <= 0.0 {
                break;
            }
            if misfits[row] == value {
                let removed = excess.min(kept[row]);
                kept[row] -= removed;
                excess -= removed;
            }
        }
        value
    }

    /// Whether a row counts as trimmed. One without weight goes by its misfit alone.
    pub fn is_trimmed(&self, row: usize, kept: f64, beyond_cutoff: bool) -> bool {
        if self.weights.is_some_and(|weights| weights[row] == 0.0) {
            return beyond_cutoff;
        }
        kept == 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_rows_go_and_the_later_of_equals_first() {
        let mut kept = [0.0; 4];
        assert_eq!(Trimmer::new(0.3, None).apply(&[2.0, 9.0, 2.0, 1.0], &mut kept), 2.0);
        assert_eq!(kept, [1.0, 0.0, 0.0, 1.0]);
    }

    #[test]
    fn a_heavy_row_at_the_cutoff_loses_part_of_its_weight() {
        let mut kept = [0.0; 2];
        Trimmer::new(0.25, Some(&[4.0, 5.0])).apply(&[1.0, 2.0], &mut kept);
        assert_eq!(kept, [4.0, 2.0]);
        Trimmer::new(0.25, Some(&[0.5, 1.5])).apply(&[1.0, 2.0], &mut kept);
        assert_eq!(kept, [0.5, 1.0]);
    }
}
