//! kodama, which clusters from condensed distances. Computing them is part of the timed call.

use std::convert::Infallible;

use kodama::Method;
use rayon::prelude::*;

use crate::job::{Job, Result, fits_in_memory};

pub fn run(job: &Job) -> Result {
    if job.task != "linkage" {
        return Ok(());
    }
    let x = job.matrix("x")?;
    let (n, p) = x.dim();
    if !fits_in_memory(pairs(n)) {
        return Ok(());
    }
    let method: Method = job.text("method")?.parse()?;
    let rows = x.as_slice().ok_or("x is not row-major")?;
    let tree =
        job.time(|| Ok::<_, Infallible>(kodama::linkage(&mut condensed(rows, n, p), n, method)))?;
    let mut heights: Vec<f64> = tree.steps().iter().map(|step| step.dissimilarity).collect();
    heights.sort_by(f64::total_cmp);
    job.write("heights", &[heights.len()], heights)
}

fn pairs(n: usize) -> usize {
    n * n.saturating_sub(1) / 2
}

/// The upper triangle of the distances between the `n` rows of `x`, row by row.
fn condensed(x: &[f64], n: usize, p: usize) -> Vec<f64> {
    let mut distances = vec![0.0; pairs(n)];
    let mut rest = distances.as_mut_slice();
    let strips: Vec<_> = (1..n).map_while(|i| rest.split_off_mut(..n - i)).collect();
    strips.into_par_iter().enumerate().for_each(|(i, strip)| {
        let (row, later) = x[i * p..].split_at(p);
        for (slot, other) in strip.iter_mut().zip(later.chunks_exact(p)) {
            *slot = distance(row, other);
        }
    });
    distances
}

/// The Euclidean distance, summed in four lanes so that it vectorises.
fn distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut lanes = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for k in 0..4 {
            lanes[k] += (a[k] - b[k]).powi(2);
        }
    }
    let tail: f64 = a_tail.iter().zip(b_tail).map(|(a, b)| (a - b).powi(2)).sum();
    (lanes.iter().sum::<f64>() + tail).sqrt()
}
