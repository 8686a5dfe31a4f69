//! From log-densities to responsibilities and their sums, a vector of samples at a time.

use std::ops::Range;

use statlearn_compute::simd::{Aligned, Simd, Vector, padded, prefetch};
use statlearn_compute::slices::dot_in;
use statlearn_compute::{dispatch, parallel};

use super::lines::Lines;
use crate::mixture::e_step::{EStepSums, IMPOSSIBLE, SampleScores};
use crate::mixture::trimming::Trimming;

/// The samples whose log-densities are held at once, in the first-level cache.
pub(crate) const BLOCK: usize = 256;
/// A responsibility whose logarithm is below this counts as 0. Products with it would be subnormal,
/// and slow.
const LEAST_LOG_RATIO: f64 = -500.0;
/// Summing is this many times cheaper than taking densities, so its tasks are as much longer.
const SUMMING_SPEEDUP: usize = 8;

/// About the multiply-adds of one responsibility: half a square of padded features, and an exponential.
pub(crate) fn density_work(n_features: usize) -> usize {
    const PADDING: usize = 8;
    const EXPONENTIAL: usize = 32;
    (n_features + PADDING).pow(2) / 2 + EXPONENTIAL
}

/// The samples that one task of an E-step takes.
pub(crate) fn fit_run_length(k: usize, n_features: usize) -> usize {
    (2 * parallel::block_length(k.saturating_mul(density_work(n_features)))).next_multiple_of(BLOCK)
}

/// Writes the log-densities of some samples, in a line for each component.
pub(crate) type LogDensities<'a> = &'a (dyn Fn(Range<usize>, &mut [&mut [f64]]) + Sync);

/// How log-densities turn into responsibilities and misfits.
#[derive(Clone)]
pub(crate) struct Posterior {
    log_shares: Vec<f64>,
    hard: bool,
    rule: Trimming,
}

/// What a first look at the components tells of a vector of samples.
struct Likeliest<S: Simd> {
    log_joint: Vector<S, f64>,
    label: Vector<S, f64>,
    log_density: Vector<S, f64>,
    /// The greatest log-density under any component that has a share.
    greatest_log_density: Vector<S, f64>,
    /// Q for the memberships as they were.
    previous_expected: Vector<S, f64>,
}

impl Posterior {
    pub fn new(shares: &[f64], hard: bool, rule: Trimming) -> Self {
        let log_shares = shares.iter().map(|share| share.ln().max(IMPOSSIBLE)).collect();
        Self { log_shares, hard, rule }
    }

    pub fn soft(&self) -> Self {
        Self { hard: false, ..self.clone() }
    }

    /// Replaces the `memberships` of some samples with responsibilities and writes their `scores`, all
    /// in lines that are padded to whole vectors. Returns Q for the memberships as they were.
    pub fn update(
        &self,
        log_densities: LogDensities<'_>,
        samples: Range<usize>,
        memberships: &mut [&mut [f64]],
        scores: &mut SampleScores<&mut [f64]>,
    ) -> f64 {
        let stride = padded::<f64>(samples.len().min(BLOCK));
        let mut scratch = Aligned::zeros(self.log_shares.len() * stride);
        let mut previous_expected = 0.0;
        for block in parallel::blocks(0..samples.len(), BLOCK) {
            memberships.iter().for_each(|line| prefetch(&line[block.clone()]));
            scores.prefetch(block.clone());
            let lines = scratch.chunks_exact_mut(stride).map(|line| &mut line[..block.len()]);
            let range = samples.start + block.start..samples.start + block.end;
            log_densities(range, &mut lines.collect::<Vec<_>>());
            let scratch = &mut *scratch;
            previous_expected +=
                dispatch!(|simd| self.normalize(simd, scratch, stride, block, memberships, scores));
        }
        previous_expected
    }

    /// The same for one block, whose log-densities are in the lines of `scratch`.
    #[inline(always)]
    fn normalize<S: Simd>(
        &self,
        simd: S,
        scratch: &mut [f64],
        stride: usize,
        block: Range<usize>,
        memberships: &mut [&mut [f64]],
        scores: &mut SampleScores<&mut [f64]>,
    ) -> f64 {
        let zero = Vector::<S, f64>::zero(simd);
        let one = zero.constant(1.0);
        let least_log_ratio = zero.constant(LEAST_LOG_RATIO);
        let mut previous_expected = zero;
        for at in block.clone().step_by(Vector::<S, f64>::LANES) {
            let local = at - block.start;
            let lines = scratch.chunks_exact_mut(stride).map(|line| &mut line[local..]);
            let best = self.add_log_shares(simd, lines, memberships, at);
            previous_expected += best.previous_expected;

            // Log-sum-exp, with each joint density as a ratio to the greatest.
            let mut total = zero;
            let mut weighted_log_ratios = zero;
            for line in scratch.chunks_exact_mut(stride) {
                let log_ratio = Vector::load(simd, &line[local..]) - best.log_joint;
                let ratio = log_ratio.max(least_log_ratio).exp();
                let ratio = least_log_ratio.lt(log_ratio).select(ratio, zero);
                ratio.store(&mut line[local..]);
                total += ratio;
                weighted_log_ratios = ratio.mul_add(log_ratio, weighted_log_ratios);
            }
            let log_density = best.log_joint + total.ln();
            let scale = one / total;

            let mut component = zero;
            for (ratios, line) in scratch.chunks_exact(stride).zip(&mut *memberships) {
                let responsibility = if self.hard {
                    best.label.equals(component).select(one, zero)
                } else {
                    Vector::load(simd, &ratios[local..]) * scale
                };
                responsibility.store(&mut line[at..]);
                component += one;
            }
            let expected = if self.hard {
                best.log_joint
            } else {
                weighted_log_ratios.mul_add(scale, best.log_joint)
            };
            let fit = match self.rule {
                Trimming::Weighted if self.hard => best.log_joint,
                Trimming::Weighted => log_density,
                Trimming::BestComponent => best.greatest_log_density,
                Trimming::WithinCluster => best.log_density,
            };
            log_density.store(&mut scores.log_density[at..]);
            best.log_joint.store(&mut scores.best_log_joint[at..]);
            best.label.store(&mut scores.label[at..]);
            best.log_density.store(&mut scores.own_log_density[at..]);
            expected.store(&mut scores.expected_log_joint[at..]);
            (-fit).store(&mut scores.misfit[at..]);
        }
        previous_expected.sum()
    }

    /// Turns the log-densities at the start of each line into log joint densities.
    #[inline(always)]
    fn add_log_shares<'a, S: Simd>(
        &self,
        simd: S,
        lines: impl Iterator<Item = &'a mut [f64]>,
        memberships: &[&mut [f64]],
        at: usize,
    ) -> Likeliest<S> {
        let zero = Vector::<S, f64>::zero(simd);
        let impossible = zero.constant(IMPOSSIBLE);
        let mut best = Likeliest {
            log_joint: zero.constant(f64::NEG_INFINITY),
            label: zero,
            log_density: impossible,
            greatest_log_density: impossible,
            previous_expected: zero,
        };
        let mut component = zero;
        for ((line, previous), &log_share) in lines.zip(memberships).zip(&self.log_shares) {
            let log_density = Vector::load(simd, line);
            // This also replaces NaN, which overflow in a very distant component can give.
            let log_density = impossible.lt(log_density).select(log_density, impossible);
            let log_joint = log_density + zero.constant(log_share);
            log_joint.store(line);
            let previous = Vector::load(simd, &previous[at..]);
            best.previous_expected = previous.mul_add(log_joint, best.previous_expected);
            let is_likelier = best.log_joint.lt(log_joint);
            best.log_density = is_likelier.select(log_density, best.log_density);
            best.label = is_likelier.select(component, best.label);
            best.log_joint = best.log_joint.max(log_joint);
            if log_share > IMPOSSIBLE {
                best.greatest_log_density = best.greatest_log_density.max(log_density);
            }
            component += zero.constant(1.0);
        }
        best
    }
}

impl SampleScores<&mut [f64]> {
    fn prefetch(&self, samples: Range<usize>) {
        let Self {
            log_density,
            best_log_joint,
            label,
            own_log_density,
            expected_log_joint,
            misfit,
        } = self;
        for line in
            [log_density, best_log_joint, label, own_log_density, expected_log_joint, misfit]
        {
            prefetch(&line[samples.clone()]);
        }
    }
}

/// Multiplies the responsibilities by the `kept` weights, and returns the sums under those weights.
pub(crate) fn weigh_and_sum(
    responsibilities: &mut Lines,
    kept: &[f64],
    scores: &SampleScores<&[f64]>,
    fit_run_length: usize,
) -> EStepSums {
    let mut sums = EStepSums::zeros(responsibilities.iter().len());
    let length = SUMMING_SPEEDUP * fit_run_length;
    let runs = responsibilities.runs(length).into_iter().zip(kept.chunks(length));
    let parts = parallel::map(runs.enumerate(), |(index, (mut lines, kept))| {
        dispatch!(|simd| weigh_run(simd, index * length, &mut lines, kept, scores))
    });
    parts.iter().for_each(|part| sums.merge(part));
    sums
}

/// The same for the samples from `start` on.
#[inline(always)]
fn weigh_run<S: Simd>(
    simd: S,
    start: usize,
    lines: &mut [&mut [f64]],
    kept: &[f64],
    scores: &SampleScores<&[f64]>,
) -> EStepSums {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::<S, f64>::zero(simd);
    let mut numbers = Vector::lane_numbers(simd) + zero.constant(start as f64);
    let mut signature = zero;
    for weights in kept.chunks(lanes) {
        signature = Vector::load_partial(simd, weights).mul_add(numbers * numbers, signature);
        numbers += zero.constant(lanes as f64);
    }
    let mut counts = Vec::with_capacity(lines.len());
    for line in lines {
        let mut count = zero;
        for (responsibilities, weights) in line.chunks_exact_mut(lanes).zip(kept.chunks(lanes)) {
            let weighted =
                Vector::load(simd, responsibilities) * Vector::load_partial(simd, weights);
            weighted.store(responsibilities);
            count += weighted;
        }
        counts.push(count.sum());
    }
    EStepSums {
        counts,
        log_likelihood: dot_in(simd, kept, &scores.log_density[start..]),
        classification_likelihood: dot_in(simd, kept, &scores.best_log_joint[start..]),
        own_log_likelihood: dot_in(simd, kept, &scores.own_log_density[start..]),
        expected_log_joint: dot_in(simd, kept, &scores.expected_log_joint[start..]),
        previous_expected_log_joint: 0.0,
        kept_signature: signature.sum(),
    }
}

#[cfg(test)]
mod tests {
    use statlearn_compute::simd::Level;

    use super::*;
    use crate::mixture::e_step::N_SCORES;
    use crate::testing::{assert_close, uniform};

    const N: usize = 2 * SUMMING_SPEEDUP * BLOCK + 3;
    const SHARES: [f64; 3] = [0.5, 0.2, 0.3];

    #[test]
    fn responsibilities_and_their_sums_follow_bayes_rule() {
        let densities = uniform(1, N, 3);
        let kept: Vec<f64> = (0..N).map(|i| (i % 3) as f64).collect();
        let mut expected = EStepSums::zeros(3);
        for i in 0..N {
            let joints = [0, 1, 2].map(|j| SHARES[j] * densities[(i, j)]);
            let density: f64 = joints.iter().sum();
            let best = statlearn_compute::arg_max(joints);
            expected.log_likelihood += kept[i] * density.ln();
            expected.classification_likelihood += kept[i] * joints[best].ln();
            expected.own_log_likelihood += kept[i] * densities[(i, best)].ln();
            expected.kept_signature += kept[i] * (i * i) as f64;
            for j in 0..3 {
                expected.counts[j] += kept[i] * joints[j] / density;
                expected.expected_log_joint += kept[i] * joints[j] / density * joints[j].ln();
            }
        }
        let figures = |sums: &EStepSums| {
            let likelihoods =
                [sums.log_likelihood, sums.classification_likelihood, sums.own_log_likelihood];
            let others = [sums.expected_log_joint, sums.kept_signature];
            [&sums.counts[..], &likelihoods, &others].concat()
        };
        let log_densities = |samples: Range<usize>, lines: &mut [&mut [f64]]| {
            for (j, line) in lines.iter_mut().enumerate() {
                line.iter_mut()
                    .zip(samples.clone())
                    .for_each(|(to, i)| *to = densities[(i, j)].ln());
            }
        };
        let posterior = Posterior::new(&SHARES, false, Trimming::Weighted);
        let update = |memberships: &mut Lines, scores: &mut Lines| {
            let scores = &mut SampleScores::from_lines(scores.iter_mut());
            posterior.update(
                &log_densities,
                0..N,
                &mut Vec::from_iter(memberships.iter_mut()),
                scores,
            )
        };
        for level in Level::available() {
            level.run(|| {
                let mut memberships = Lines::try_zeros("q", 3, N).unwrap();
                let mut scores = Lines::try_zeros("scores", N_SCORES, N).unwrap();
                update(&mut memberships, &mut scores);
                let found = SampleScores::from_lines(scores.iter());
                let sums = weigh_and_sum(&mut memberships, &kept, &found, BLOCK);
                assert_close(&figures(&sums), &figures(&expected), 1e-12);
                let previous = update(&mut memberships, &mut scores);
                assert_close(&[previous], &[expected.expected_log_joint], 1e-12);
            });
        }
    }
}
