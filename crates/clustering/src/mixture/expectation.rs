//! The E-step, with trimming.

use statlearn_compute::simd::{Aligned, Simd, Vector, padded};
use statlearn_compute::slices::{dot, dot_in};
use statlearn_compute::{dispatch, parallel, prefer_huge_pages};
use statlearn_core::{Assignments, Error, ErrorKind, Monitor, Result};

use super::posterior::{BLOCK, IMPOSSIBLE, LogDensities, Posterior, fact, runs};
use super::{Memberships, Settings, Trimming};
use crate::trimming::Trimmer;

/// A component with less than this share of the weight is empty.
const EMPTY: f64 = 1e-100;

/// Sums over the kept samples.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Scores {
    pub mixture: f64,
    pub classification: f64,
    pub own: f64,
    /// Σ q·log πp, for these memberships.
    pub expected: f64,
    /// The same for the memberships of the step before.
    pub old_expected: f64,
    /// Differs, almost surely, between different kept sets.
    pub signature: f64,
}

/// The memberships of all samples, and what the last E-step found out about them.
pub(super) struct Expectation<'a> {
    settings: Settings,
    weights: Option<&'a [f64]>,
    monitor: Monitor<'a>,
    stride: usize,
    run: usize,
    lines: Aligned<f64>,
    facts: Aligned<f64>,
    kept: Vec<f64>,
    shares: Vec<f64>,
    pub totals: Vec<f64>,
    /// The highest misfit that stays in each cluster; empty without trimming.
    pub cutoffs: Vec<f64>,
}

impl<'a> Expectation<'a> {
    /// For `n` samples, whose density under one component costs about `work`.
    pub fn new(
        settings: Settings,
        (n, work): (usize, usize),
        weights: Option<&'a [f64]>,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let (k, stride) = (settings.k, padded::<f64>(n));
        let mut lines = Aligned::try_zeros("the responsibilities", k, stride)?;
        let mut facts = Aligned::try_zeros("the log-densities", fact::COUNT, stride)?;
        prefer_huge_pages(&mut lines);
        prefer_huge_pages(&mut facts);
        let run = (2 * parallel::block_length(k.saturating_mul(work))).next_multiple_of(BLOCK);
        let kept = weights.map_or_else(|| vec![1.0; n], <[f64]>::to_vec);
        let (shares, totals, cutoffs) = (vec![1.0 / k as f64; k], vec![0.0; k], Vec::new());
        Ok(Self {
            settings,
            weights,
            monitor,
            stride,
            run,
            lines,
            facts,
            kept,
            shares,
            totals,
            cutoffs,
        })
    }

    pub fn memberships(&self) -> Memberships<'_> {
        let Self { lines, stride, kept, totals, shares, monitor, .. } = self;
        Memberships {
            lines,
            stride: *stride,
            kept,
            totals,
            shares,
            hard: self.settings.hard,
            monitor: *monitor,
        }
    }

    /// Sets the memberships of a start: `share(sample, component)` of each sample's weight.
    pub fn assign(&mut self, share: impl Fn(usize, usize) -> f64) -> Result<()> {
        for (component, line) in self.lines.chunks_exact_mut(self.stride).enumerate() {
            for (sample, (to, weight)) in line.iter_mut().zip(&self.kept).enumerate() {
                *to = weight * share(sample, component);
            }
            self.totals[component] = line.iter().sum();
            if self.totals[component] == 0.0 {
                let message = format!("the start gives no sample to component {component}");
                return Err(Error::new(ErrorKind::Degenerate, message));
            }
        }
        Ok(())
    }

    /// The shares that the memberships imply.
    pub fn new_shares(&self) -> Vec<f64> {
        let total: f64 = self.totals.iter().sum();
        self.totals.iter().map(|weight| weight / total).collect()
    }

    pub fn step(&mut self, shares: &[f64], log_densities: LogDensities<'_>) -> Result<Scores> {
        let Settings { hard, trim, rule, .. } = self.settings;
        let (n, run, posterior) = (self.kept.len(), self.run, Posterior::new(shares, hard, rule));
        self.shares = shares.to_vec();
        let (lines, facts) =
            (runs(&mut self.lines, self.stride, run), runs(&mut self.facts, self.stride, run));
        let expected = parallel::map(
            lines.into_iter().zip(facts).enumerate(),
            |(index, (mut lines, mut facts))| {
                if index % 16 == 15 {
                    self.monitor.step("sample", index * run, Some(n))?;
                }
                Ok(posterior.update(
                    log_densities,
                    index * run..n.min((index + 1) * run),
                    &mut lines,
                    &mut facts,
                ))
            },
        );
        let mut scores = Scores {
            old_expected: expected.into_iter().sum::<Result<f64>>()?,
            ..Scores::default()
        };
        if trim > 0.0 {
            self.trim();
        }
        let (facts, run) = (&self.facts, 8 * run);
        let parts = runs(&mut self.lines, self.stride, run).into_iter().zip(self.kept.chunks(run));
        let sums = parallel::map(parts.enumerate(), |(index, (mut lines, kept))| {
            let facts = facts.chunks_exact(self.stride).map(|line| &line[index * run..]);
            dispatch!(|simd| weigh(simd, index * run, kept, &mut lines, facts))
        });
        let total = |index: usize| sums.iter().map(|sums| sums[index]).sum::<f64>();
        (scores.mixture, scores.classification) = (total(fact::MIXTURE), total(fact::BEST_JOINT));
        (scores.own, scores.expected, scores.signature) =
            (total(fact::OWN), total(fact::EXPECTED), total(4));
        self.totals = (0..shares.len()).map(|component| total(5 + component)).collect();
        let weight: f64 = self.totals.iter().sum();
        self.totals
            .iter_mut()
            .filter(|total| **total < EMPTY * weight)
            .for_each(|total| *total = 0.0);
        if !(scores.mixture / weight).abs().le(&1e200) {
            return Err(self.impossible_sample());
        }
        Ok(scores)
    }

    /// The log-likelihood of the samples, divided between the components as their weight is.
    pub fn log_likelihood_by_component(&self) -> Vec<f64> {
        let memberships = self.memberships();
        (0..self.totals.len()).map(|j| dot(memberships.of(j), self.fact(fact::MIXTURE))).collect()
    }

    /// 1, unless the weights are too small to be counts. Then it is their mean.
    pub fn weight_of_a_row(&self) -> f64 {
        self.weights.map_or(1.0, |weights| {
            let n_positive = weights.iter().filter(|&&weight| weight > 0.0).count();
            (weights.iter().sum::<f64>() / n_positive as f64).min(1.0)
        })
    }

    fn fact(&self, fact: usize) -> &[f64] {
        &self.facts[fact * self.stride..][..self.kept.len()]
    }

    fn impossible_sample(&self) -> Error {
        let mut densities = self.fact(fact::MIXTURE).iter().zip(&self.kept);
        match densities.position(|(&density, &kept)| kept > 0.0 && !is_possible(density)) {
            Some(sample) => no_density(sample),
            None => Error::new(
                ErrorKind::Numerical,
                "the log-likelihood overflows; rescale the data or the weights",
            ),
        }
    }

    fn trim(&mut self) {
        let (Settings { k, trim, rule, .. }, mut kept) =
            (self.settings, std::mem::take(&mut self.kept));
        let line = |fact: usize| &self.facts[fact * self.stride..][..kept.len()];
        let (misfits, labels) = (line(fact::MISFIT), line(fact::LABEL));
        self.cutoffs = match rule {
            Trimming::WithinCluster => {
                Trimmer::new(trim, self.weights).apply_within(misfits, (labels, k), &mut kept)
            }
            _ => vec![Trimmer::new(trim, self.weights).apply(misfits, &mut kept); k],
        };
        self.kept = kept;
    }

    pub fn assignments(&self) -> Result<Assignments> {
        let (trimmer, misfits) =
            (Trimmer::new(self.settings.trim, self.weights), self.fact(fact::MISFIT));
        let code = |(sample, &label): (usize, &f64)| match self.cutoffs.get(label as usize) {
            Some(&cutoff)
                if trimmer.is_trimmed(sample, self.kept[sample], misfits[sample] > cutoff) =>
            {
                Assignments::TRIMMED
            }
            _ => label as u32,
        };
        Assignments::from_codes(
            self.fact(fact::LABEL).iter().enumerate().map(code).collect(),
            self.settings.k,
        )
    }
}

pub(super) fn is_possible(log_density: f64) -> bool {
    log_density > IMPOSSIBLE / 2.0 && log_density < f64::INFINITY
}

pub(super) fn no_density(sample: usize) -> Error {
    let message = format!(
        "sample {sample} has no finite log-density under any component; drop it, or rescale the data"
    );
    Error::new(ErrorKind::Numerical, message)
}

/// Multiplies responsibilities by the kept weights. Returns the weighted sums of the first four
/// facts, a signature of the weights, and each component's total.
#[inline(always)]
fn weigh<'a, S: Simd>(
    simd: S,
    start: usize,
    kept: &[f64],
    lines: &mut [&mut [f64]],
    facts: impl Iterator<Item = &'a [f64]>,
) -> Vec<f64> {
    let (lanes, zero) = (Vector::<S, f64>::LANES, Vector::<S, f64>::zero(simd));
    let mut sums = Vec::with_capacity(5 + lines.len());
    for line in facts.take(4) {
        sums.push(dot_in(simd, kept, line));
    }
    let (mut places, mut signature) =
        (Vector::lane_numbers(simd) + zero.constant(start as f64), zero);
    for weights in kept.chunks(lanes) {
        signature = Vector::load_partial(simd, weights).mul_add(places * places, signature);
        places += zero.constant(lanes as f64);
    }
    sums.push(signature.sum());
    for line in lines {
        let mut total = zero;
        for (shares, weights) in line.chunks_exact_mut(lanes).zip(kept.chunks(lanes)) {
            let weighted = Vector::load(simd, shares) * Vector::load_partial(simd, weights);
            weighted.store(shares);
            total += weighted;
        }
        sums.push(total.sum());
    }
    sums
}
