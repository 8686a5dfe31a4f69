//! One E-step over new samples, which keeps only what the caller wants of each run of them.

use statlearn_compute::parallel;
use statlearn_compute::simd::{Aligned, padded};
use statlearn_core::Result;

use super::posterior::{BLOCK, Posterior, density_work};
use crate::mixture::component::Component;
use crate::mixture::e_step::{N_SCORES, SampleScores, is_possible, no_density};
use crate::mixture::samples::Samples;

/// A longer run's responsibilities would leave the cache before they are read.
pub(crate) const LONGEST_RUN: usize = 4 * BLOCK;
/// Fewer runs than this are over before another thread could take one on.
const FEWEST_RUNS_FOR_THREADS: usize = 3;

/// Given a run's output, its responsibilities and its scores, both in padded lines.
type Write<'a, O> = &'a (dyn Fn(O, &[&mut [f64]], &SampleScores<&mut [f64]>) + Sync);

pub(crate) struct Prediction<'a, C: Component> {
    pub family: &'a C,
    pub components: &'a [C::Parameters],
    pub samples: Samples<'a, C::Sample>,
}

impl<C: Component> Prediction<'_, C> {
    pub fn run_length(&self) -> usize {
        let work = self.components.len() * density_work(self.samples.width());
        parallel::block_length(work).min(LONGEST_RUN).next_multiple_of(BLOCK)
    }

    /// Calls `write` for each run of samples, with the next of the `outputs`.
    pub fn for_each_run<O: Send>(
        &self,
        posterior: &Posterior,
        outputs: impl Iterator<Item = O>,
        write: Write<'_, O>,
    ) -> Result<()> {
        let Self { family, components, samples } = *self;
        family.check(components, Some(samples))?;
        let log_densities = |range, lines: &mut [&mut [f64]]| {
            family.log_densities(components, samples.slice(range), lines);
        };
        let length = self.run_length();
        let of_run = |(index, output): (usize, O)| {
            let run = index * length..samples.len().min((index + 1) * length);
            let stride = padded::<f64>(run.len());
            let mut buffer = Aligned::zeros((N_SCORES + components.len()) * stride);
            let mut lines = buffer.chunks_exact_mut(stride);
            let mut scores = SampleScores::from_lines(&mut lines);
            let mut responsibilities: Vec<_> = lines.collect();
            posterior.update(&log_densities, run.clone(), &mut responsibilities, &mut scores);
            write(output, &responsibilities, &scores);
            match scores.log_density[..run.len()].iter().position(|&it| !is_possible(it)) {
                Some(offset) => Err(no_density(run.start + offset)),
                None => Ok(()),
            }
        };
        if samples.len().div_ceil(length) < FEWEST_RUNS_FOR_THREADS {
            return outputs.enumerate().try_for_each(of_run);
        }
        parallel::map(outputs.enumerate(), of_run).into_iter().collect()
    }
}
