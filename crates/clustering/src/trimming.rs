//! Dropping the worst-fitting share of the weight.

use statlearn_compute::selection;
use statlearn_compute::selection::Cut;
use statlearn_core::{Error, Result};

pub(crate) fn check_share(share: f64) -> Result<()> {
    if !(0.0..1.0).contains(&share) {
        return Err(Error::setting("trim", share, "at least 0 and below 1"));
    }
    Ok(())
}

/// A share to trim from weighted rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trimmer<'a> {
    share: f64,
    weights: Option<&'a [f64]>,
}

impl<'a> Trimmer<'a> {
    pub fn new(share: f64, weights: Option<&'a [f64]>) -> Self {
        Self { share, weights }
    }

    /// The weight that stays. Whole weights are copies of rows, so they lose whole copies: the
    /// share is rounded up, as in tclust, but never to everything.
    pub fn kept_weight(&self, n_rows: usize) -> f64 {
        let (total, whole) = self.weights.map_or((n_rows as f64, true), |weights| {
            (weights.iter().sum(), weights.iter().all(|&w| w as u64 as f64 == w))
        });
        let kept = total * (1.0 - self.share);
        if whole { (kept * (1.0 + 1e-14)).floor().max(1.0) } else { kept }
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
                (kept[row], excess) = (kept[row] - removed, excess - removed);
            }
        }
        value
    }

    /// As [`apply`](Self::apply), within each of `k` clusters. Returns a cutoff for each.
    pub fn apply_within(
        &self,
        misfits: &[f64],
        (labels, k): (&[f64], usize),
        kept: &mut [f64],
    ) -> Vec<f64> {
        let mut clusters = vec![(Vec::new(), Vec::new()); k];
        for (row, (&label, &misfit)) in labels.iter().zip(misfits).enumerate() {
            let (misfits, weights) = &mut clusters[label as u32 as usize];
            misfits.push(misfit);
            weights.extend(self.weights.map(|weights| weights[row]));
        }
        let trim = |(misfits, weights): (Vec<f64>, Vec<f64>)| {
            let mut kept = vec![0.0; misfits.len()];
            let cutoff = Trimmer::new(self.share, self.weights.map(|_| &weights[..]))
                .apply(&misfits, &mut kept);
            (cutoff, kept.into_iter())
        };
        let mut trimmed: Vec<_> = match misfits.len() < 1 << 14 {
            true => clusters.into_iter().map(trim).collect(),
            false => statlearn_compute::parallel::map(clusters, trim),
        };
        for (to, &label) in kept.iter_mut().zip(labels) {
            *to = trimmed[label as u32 as usize].1.next().unwrap_or_default();
        }
        trimmed.into_iter().map(|(cutoff, _)| cutoff).collect()
    }

    /// Whether a row counts as trimmed. One without weight goes by its misfit alone.
    pub fn is_trimmed(&self, row: usize, kept: f64, beyond_cutoff: bool) -> bool {
        if self.weights.is_some_and(|weights| weights[row] == 0.0) {
            return beyond_cutoff;
        }
        kept == 0.0
    }
}
