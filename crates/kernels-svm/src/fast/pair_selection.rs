//! SMO's scans for i and j, in SIMD.

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector};

use crate::solvers::smo::pairs::{self, Scans};
use crate::solvers::smo::subproblem::Subproblem;

/// A scan keeps this many independent vectors, to hide the latency of comparing.
const CHAINS: usize = 4;

/// [`pairs::solve`] at the widest SIMD that the processor has.
pub(crate) fn solve_by_pairs(set: &mut Subproblem<'_>, tolerance: f64, max_steps: usize) -> usize {
    dispatch!(|simd| pairs::solve(set, VectorScans(simd), tolerance, max_steps))
}

struct VectorScans<S>(S);

impl<S: Simd> Scans for VectorScans<S> {
    #[inline(always)]
    fn update_and_select_i(
        &self,
        set: &mut Subproblem<'_>,
        i: usize,
        j: usize,
        d: f64,
    ) -> (usize, f64) {
        let simd = self.0;
        let lanes = Vector::<S, f64>::LANES;
        let run = CHAINS * lanes;
        let d = Vector::splat(simd, d);
        let lines = set.line(i).chunks_exact(run).zip(set.line(j).chunks_exact(run));
        let runs = set.residuals.chunks_exact_mut(run).zip(set.up_offsets.chunks_exact(run));
        let mut best = ArgMax::new(simd);
        for ((residuals, offsets), (k_i, k_j)) in runs.zip(lines) {
            for chain in 0..CHAINS {
                let at = chain * lanes;
                let change = Vector::load(simd, &k_j[at..]) - Vector::load(simd, &k_i[at..]);
                let residual = change.mul_add(d, Vector::load(simd, &residuals[at..]));
                residual.store(&mut residuals[at..]);
                best.offer(chain, residual + Vector::load(simd, &offsets[at..]));
            }
            best.advance();
        }
        best.finish(simd)
    }

    #[inline(always)]
    fn select_j(&self, set: &Subproblem<'_>, i: usize, max_up: f64, tau: f64) -> (usize, f64) {
        let simd = self.0;
        let lanes = Vector::<S, f64>::LANES;
        let run = CHAINS * lanes;
        let max_up = Vector::splat(simd, max_up);
        let tau = Vector::splat(simd, tau);
        let k_ii = Vector::splat(simd, set.diagonal[i]);
        let minus_two = Vector::splat(simd, -2.0);
        let kernel = set.line(i).chunks_exact(run).zip(set.diagonal.chunks_exact(run));
        let runs = set.residuals.chunks_exact(run).zip(set.low_offsets.chunks_exact(run));
        let mut best = ArgMax::new(simd);
        let mut violation = Vector::splat(simd, f64::NEG_INFINITY);
        for ((residuals, offsets), (k_i, diagonal)) in runs.zip(kernel) {
            for chain in 0..CHAINS {
                let at = chain * lanes;
                let low = Vector::load(simd, &residuals[at..]) + Vector::load(simd, &offsets[at..]);
                let b = max_up - low;
                let diagonals = k_ii + Vector::load(simd, &diagonal[at..]);
                let a = Vector::load(simd, &k_i[at..]).mul_add(minus_two, diagonals);
                violation = violation.max(b);
                best.offer(chain, b * (b.abs() / a.max(tau)));
            }
            best.advance();
        }
        (best.finish(simd).0, violation.greatest())
    }
}

/// The position of the greatest of many values; the first, if several tie.
struct ArgMax<S: Simd> {
    greatest: [Vector<S, f64>; CHAINS],
    /// The start of the run in which each lane found its greatest.
    found_at: [Vector<S, f64>; CHAINS],
    run_start: Vector<S, f64>,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self {
            greatest: [Vector::splat(simd, f64::NEG_INFINITY); CHAINS],
            found_at: [Vector::zero(simd); CHAINS],
            run_start: Vector::zero(simd),
        }
    }

    #[inline(always)]
    fn offer(&mut self, chain: usize, values: Vector<S, f64>) {
        let is_greater = self.greatest[chain].lt(values);
        self.found_at[chain] = is_greater.select(self.run_start, self.found_at[chain]);
        self.greatest[chain] = self.greatest[chain].max(values);
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.run_start += self.run_start.constant((CHAINS * Vector::<S, f64>::LANES) as f64);
    }

    /// The position and the value, which is NaN if none could be compared.
    #[inline(always)]
    fn finish(self, simd: S) -> (usize, f64) {
        let [a, b, c, d] = self.greatest;
        let greatest = a.max(b).max(c.max(d)).greatest();
        let nowhere = Vector::splat(simd, f64::INFINITY);
        let mut places_in_run = Vector::lane_numbers(simd);
        let mut first = nowhere;
        for chain in 0..CHAINS {
            let is_greatest = self.greatest[chain].equals(Vector::splat(simd, greatest));
            first = first.min(is_greatest.select(self.found_at[chain] + places_in_run, nowhere));
            places_in_run += Vector::splat(simd, Vector::<S, f64>::LANES as f64);
        }
        let first = first.least();
        if first.is_finite() { (first as usize, greatest) } else { (0, f64::NAN) }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_compute::arg_max;
    use statlearn_core::Result;

    use super::*;
    use crate::solvers::smo::problem::Variable;
    use crate::testing::{assert_close, rbf_square, uniform};

    struct PlainScans;

    impl Scans for PlainScans {
        fn update_and_select_i(
            &self,
            set: &mut Subproblem<'_>,
            i: usize,
            j: usize,
            d: f64,
        ) -> (usize, f64) {
            for t in 0..set.n_variables() {
                set.residuals[t] -= d * (set.line(i)[t] - set.line(j)[t]);
            }
            let next = arg_max((0..set.n_variables()).map(|t| set.slopes(t).up));
            (next, set.slopes(next).up)
        }

        fn select_j(&self, set: &Subproblem<'_>, i: usize, max_up: f64, tau: f64) -> (usize, f64) {
            let b = |t: usize| max_up - set.slopes(t).low;
            let a = |t: usize| (set.diagonal[i] + set.diagonal[t] - 2.0 * set.line(i)[t]).max(tau);
            let j = arg_max((0..set.n_variables()).map(|t| b(t) * b(t).abs() / a(t)));
            (j, (0..set.n_variables()).map(b).fold(f64::NEG_INFINITY, f64::max))
        }
    }

    #[test]
    fn vector_scans_take_the_steps_of_plain_ones() -> Result<()> {
        let n = 75;
        let n_steps = 20;
        let matrix = rbf_square(n)?;
        let regression = || {
            let variables = vec![Variable::zero_within(-0.5, 0.5); n];
            Subproblem::new(&matrix, variables, uniform(2, n).into_iter(), 0.1)
        };
        let mut plain = regression();
        let mut vectorised = regression();
        assert_eq!(pairs::solve(&mut plain, PlainScans, 1e-9, n_steps), n_steps);
        assert_eq!(solve_by_pairs(&mut vectorised, 1e-9, n_steps), n_steps);
        assert_close(&vectorised.residuals[..n], &plain.residuals[..n], 1e-12);
        Ok(())
    }
}
