//! From log-densities to responsibilities, a block of samples at a time.

use std::ops::Range;

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Aligned, Simd, Vector, padded, prefetch};

use super::Trimming;

/// Stands in for a log-density of −∞, so that multiplying it by 0 gives 0.
pub(super) const IMPOSSIBLE: f64 = -1e300;
/// The samples whose log-densities are held at once.
pub(super) const BLOCK: usize = 256;

/// Writes the log-densities of some samples, in a line for each component.
pub(super) type LogDensities<'a> = &'a (dyn Fn(Range<usize>, &mut [&mut [f64]]) + Sync);

/// What an E-step finds out about a sample. Each is the index of a line.
pub(super) mod fact {
    /// log Σ πⱼp(x | Θⱼ).
    pub const MIXTURE: usize = 0;
    /// max log πⱼp(x | Θⱼ).
    pub const BEST_JOINT: usize = 1;
    /// log p(x | Θⱼ) of that component.
    pub const OWN: usize = 2;
    /// Σ qⱼ log πⱼp(x | Θⱼ).
    pub const EXPECTED: usize = 3;
    /// Minus the log-density by which samples are trimmed.
    pub const MISFIT: usize = 4;
    /// The likeliest component.
    pub const LABEL: usize = 5;
    pub const COUNT: usize = 6;
}

/// How log-densities turn into memberships and misfits.
#[derive(Debug, Clone)]
pub(super) struct Posterior {
    pub log_shares: Vec<f64>,
    pub hard: bool,
    pub rule: Trimming,
}

impl Posterior {
    pub fn new(shares: &[f64], hard: bool, rule: Trimming) -> Self {
        Self {
            log_shares: shares.iter().map(|share| share.ln().max(IMPOSSIBLE)).collect(),
            hard,
            rule,
        }
    }

    /// Replaces the `memberships` of some rows with responsibilities and writes their `facts`, all
    /// in lines padded to whole vectors. Returns Σ q·log πp for the memberships as they were.
    pub fn update(
        &self,
        log_densities: LogDensities<'_>,
        rows: Range<usize>,
        memberships: &mut [&mut [f64]],
        facts: &mut [&mut [f64]],
    ) -> f64 {
        let stride = padded::<f64>(rows.len().min(BLOCK));
        let (mut scratch, mut expected) = (Aligned::zeros(self.log_shares.len() * stride), 0.0);
        for offset in (0..rows.len()).step_by(BLOCK) {
            let (first, count) = (rows.start + offset, BLOCK.min(rows.len() - offset));
            let mut lines: Vec<_> =
                scratch.chunks_exact_mut(stride).map(|line| &mut line[..count]).collect();
            for line in memberships.iter().chain(&*facts) {
                prefetch(&line[offset..offset + count]);
            }
            log_densities(first..first + count, &mut lines);
            let block = (&mut *scratch, stride);
            expected += dispatch!(|simd| self.normalize(
                simd,
                block,
                offset..offset + count,
                memberships,
                facts
            ));
        }
        expected
    }

    #[inline(always)]
    fn normalize<S: Simd>(
        &self,
        simd: S,
        (scratch, stride): (&mut [f64], usize),
        offsets: Range<usize>,
        memberships: &mut [&mut [f64]],
        facts: &mut [&mut [f64]],
    ) -> f64 {
        let zero = Vector::<S, f64>::zero(simd);
        let (one, impossible, mut old_expected) =
            (zero.constant(1.0), zero.constant(IMPOSSIBLE), zero);
        for at in offsets.clone().step_by(Vector::<S, f64>::LANES) {
            let local = at - offsets.start;
            let (mut best, mut densest) = (zero.constant(f64::NEG_INFINITY), impossible);
            let (mut own, mut label, mut number, mut old) = (impossible, zero, zero, zero);
            for ((line, shares), &log_share) in
                scratch.chunks_exact_mut(stride).zip(&*memberships).zip(&self.log_shares)
            {
                let density = Vector::load(simd, &line[local..]);
                // This also replaces NaN, which overflow in a very distant component can give.
                let density = impossible.lt(density).select(density, impossible);
                let joint = density + zero.constant(log_share);
                joint.store(&mut line[local..]);
                old = Vector::load(simd, &shares[at..]).mul_add(joint, old);
                let better = best.lt(joint);
                (own, label) = (better.select(density, own), better.select(number, label));
                (best, number) = (best.max(joint), number + one);
                if log_share > IMPOSSIBLE {
                    densest = densest.max(density);
                }
            }
            old_expected += old;
            let (mut total, mut gaps) = (zero, zero);
            for line in scratch.chunks_exact_mut(stride) {
                let gap = Vector::load(simd, &line[local..]) - best;
                // Products with tinier responsibilities would be subnormal, and slow.
                let ratio = zero
                    .constant(-500.0)
                    .lt(gap)
                    .select(gap.max(zero.constant(-500.0)).exp(), zero);
                ratio.store(&mut line[local..]);
                (total, gaps) = (total + ratio, ratio.mul_add(gap, gaps));
            }
            let (mixture, scale) = (best + total.ln(), one / total);
            number = zero;
            for (line, shares) in scratch.chunks_exact(stride).zip(&mut *memberships) {
                let soft = Vector::load(simd, &line[local..]) * scale;
                (if self.hard { label.equals(number).select(one, zero) } else { soft })
                    .store(&mut shares[at..]);
                number += one;
            }
            let fit = match self.rule {
                Trimming::Weighted if self.hard => best,
                Trimming::Weighted => mixture,
                Trimming::BestComponent => densest,
                Trimming::WithinCluster => own,
            };
            let expected = if self.hard { best } else { gaps.mul_add(scale, best) };
            for (line, value) in facts.iter_mut().zip([mixture, best, own, expected, -fit, label]) {
                value.store(&mut line[at..]);
            }
        }
        old_expected.sum()
    }
}

/// Cuts each of the lines, `stride` apart, into runs of `length`: for each run, its piece of each line.
pub(super) fn runs(lines: &mut [f64], stride: usize, length: usize) -> Vec<Vec<&mut [f64]>> {
    let mut runs: Vec<_> = (0..stride.div_ceil(length)).map(|_| Vec::new()).collect();
    for line in lines.chunks_exact_mut(stride) {
        runs.iter_mut().zip(line.chunks_mut(length)).for_each(|(run, piece)| run.push(piece));
    }
    runs
}
