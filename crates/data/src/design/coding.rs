//! Codings of a factor: sparse matrices with a row for each level, and a last one for unseen levels.

use statlearn_core::{Axis, Compressed, Result};

/// The average of more levels than this is taken over so many evenly spaced training rows. An unseen
/// level would otherwise fill a whole row of a sparse design.
const MOST_AVERAGED: usize = 256;

/// A column for each level but the first `n_dropped`.
pub fn indicators(n_levels: usize, n_dropped: usize) -> Result<Compressed> {
    let mut coding = Compressed::empty(Axis::Rows, n_levels.saturating_sub(n_dropped))?;
    for level in 0..n_levels {
        coding.push_line(level.checked_sub(n_dropped).map(|column| (column, 1.0)))?;
    }
    Ok(coding)
}

/// Each level's share in the average of the training rows, from the rows that it has.
pub fn average_level(counts: &[f64]) -> Vec<f64> {
    let total: f64 = counts.iter().sum();
    if counts.len() <= MOST_AVERAGED {
        return counts.iter().map(|count| count / total).collect();
    }
    let mut rows_so_far = 0.0;
    let mut share_so_far = 0.0;
    let share = |count: &f64| {
        rows_so_far += count;
        let before = share_so_far;
        share_so_far = (rows_so_far / total * MOST_AVERAGED as f64).round() / MOST_AVERAGED as f64;
        share_so_far - before
    };
    counts.iter().map(share).collect()
}

/// Appends the row of an unseen level: the levels' rows, averaged with these shares.
pub fn with_unseen(mut coding: Compressed, shares: &[f64]) -> Result<Compressed> {
    let mut average = Vec::new();
    for (level, &share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
        let (columns, values) = coding.line(level);
        average.extend(columns.iter().zip(values).map(|(&j, value)| (j as usize, share * value)));
    }
    coding.push_line(average)?;
    Ok(coding)
}
