//! What the ways to choose the number of clusters share.

use statlearn_core::{Error, Result};

/// An error shows no more of a list than this.
const MOST_SHOWN: usize = 20;

/// Ascending numbers of clusters, no more of them than there are rows.
pub(crate) fn checked_ks(ks: impl IntoIterator<Item = usize>, n_rows: usize) -> Result<Vec<usize>> {
    let ks: Vec<usize> = ks.into_iter().take(n_rows.saturating_add(1)).collect();
    let is_in_range = |k: &usize| (1..=n_rows).contains(k);
    if ks.is_empty() || !ks.is_sorted_by(|a, b| a < b) || !ks.iter().all(is_in_range) {
        return Err(Error::setting(
            "ks",
            format_args!("{:?}", &ks[..ks.len().min(MOST_SHOWN)]),
            format_args!("an ascending list of numbers from 1 to the {n_rows} rows"),
        ));
    }
    Ok(ks)
}
