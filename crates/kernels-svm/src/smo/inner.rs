//! Sequential minimal optimisation on a working set whose kernel matrix is in memory.
//!
//! Each step takes the most violating variable, and the partner that promises the largest gain by a
//! second-order model (Fan, Chen and Lin, 2005).

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Aligned, Simd, Vector};

use super::Variable;

/// The searches keep this many independent vectors, to hide the latency of comparing.
const CHAINS: usize = 4;

pub(super) struct WorkingSet<'a> {
    matrix: &'a [f64],
    stride: usize,
    pub variables: Vec<Variable>,
    pub residuals: Aligned<f64>,
    pub diagonal: Aligned<f64>,
    /// Added to a residual, these give the gain from raising a variable and the loss from lowering it.
    rise_offsets: Aligned<f64>,
    fall_offsets: Aligned<f64>,
    pub kink: f64,
    pub largest_diagonal: f64,
}

impl<'a> WorkingSet<'a> {
    /// `matrix` has lines of `stride`, a multiple of 32, with finite padding.
    pub fn new(
        matrix: &'a [f64],
        stride: usize,
        variables: Vec<Variable>,
        residuals: impl Iterator<Item = f64>,
        kink: f64,
    ) -> Self {
        let zeros = || Aligned::zeros(stride);
        let mut set = Self {
            matrix,
            stride,
            variables,
            residuals: zeros(),
            diagonal: zeros(),
            rise_offsets: zeros(),
            fall_offsets: zeros(),
            kink,
            largest_diagonal: 0.0,
        };
        set.rise_offsets.fill(f64::NEG_INFINITY);
        set.fall_offsets.fill(f64::INFINITY);
        for (index, residual) in residuals.enumerate() {
            (set.residuals[index], set.diagonal[index]) =
                (residual, matrix[index * stride + index]);
            set.largest_diagonal = set.largest_diagonal.max(set.diagonal[index].abs());
            set.set_offsets(index);
        }
        set
    }

    #[inline(always)]
    fn set_offsets(&mut self, index: usize) {
        (self.rise_offsets[index], self.fall_offsets[index]) =
            self.variables[index].offsets(self.kink);
    }

    /// One variable's kernel values, with their padding.
    pub fn line(&self, index: usize) -> &[f64] {
        &self.matrix[index * self.stride..][..self.stride]
    }

    /// The gain from raising a variable, and the loss from lowering it.
    #[inline(always)]
    pub fn slopes(&self, index: usize) -> (f64, f64) {
        let residual = self.residuals[index];
        (residual + self.rise_offsets[index], residual + self.fall_offsets[index])
    }

    /// Changes a variable, but not the residuals.
    pub fn set_value(&mut self, index: usize, value: f64) {
        self.variables[index].value = value;
        self.set_offsets(index);
    }

    /// Steps until the violation is at most `tolerance`, and returns the number of steps.
    pub fn solve(&mut self, tolerance: f64, most_steps: usize) -> usize {
        dispatch!(|simd| self.solve_in(simd, tolerance, most_steps))
    }

    #[inline(always)]
    fn solve_in<S: Simd>(&mut self, simd: S, tolerance: f64, most_steps: usize) -> usize {
        let (mut riser, mut gain) = self.move_residuals(simd, 0, 0, 0.0);
        for n_steps in 0..most_steps {
            if !gain.is_finite() {
                return n_steps;
            }
            // Equal points, and kernels that are not convex, have no curvature to divide by.
            let least_curvature = (1e-14 * self.diagonal[riser].abs()).max(f64::MIN_POSITIVE);
            let (faller, violation) = self.partner(simd, riser, gain, least_curvature);
            let slope = gain - (self.residuals[faller] + self.fall_offsets[faller]);
            if !(violation > tolerance && slope > 0.0) {
                return n_steps;
            }
            let between = self.matrix[riser * self.stride + faller];
            let curvature = self.diagonal[riser] + self.diagonal[faller] - 2.0 * between;
            let (rising, falling) = (self.variables[riser], self.variables[faller]);
            let (ceiling, floor) = (rising.ceiling(self.kink), falling.floor(self.kink));
            let (headroom, legroom) = (ceiling - rising.value, falling.value - floor);
            let step = (slope / curvature.max(least_curvature)).min(headroom).min(legroom);
            // A variable that ends within rounding of its bound is put on it.
            let reach = step + 4.0 * f64::EPSILON * rising.value.abs().max(falling.value.abs());
            self.variables[riser].value =
                if reach >= headroom { ceiling } else { rising.value + step };
            self.variables[faller].value =
                if reach >= legroom { floor } else { falling.value - step };
            self.set_offsets(riser);
            self.set_offsets(faller);
            (riser, gain) = self.move_residuals(simd, riser, faller, step);
        }
        most_steps
    }

    /// Follows a step, and returns the variable that now gains most by rising, with that gain.
    #[inline(always)]
    fn move_residuals<S: Simd>(
        &mut self,
        simd: S,
        riser: usize,
        faller: usize,
        step: f64,
    ) -> (usize, f64) {
        let (lanes, step) = (Vector::<S, f64>::LANES, Vector::splat(simd, step));
        let run = CHAINS * lanes;
        let line =
            |index: usize| self.matrix[index * self.stride..][..self.stride].chunks_exact(run);
        let runs = self.residuals.chunks_exact_mut(run).zip(self.rise_offsets.chunks_exact(run));
        let mut search = Search::new(simd);
        for ((residuals, offsets), (rising, falling)) in runs.zip(line(riser).zip(line(faller))) {
            for chain in 0..CHAINS {
                let at = chain * lanes;
                let change = Vector::load(simd, &falling[at..]) - Vector::load(simd, &rising[at..]);
                let residual = change.mul_add(step, Vector::load(simd, &residuals[at..]));
                residual.store(&mut residuals[at..]);
                search.offer(chain, residual + Vector::load(simd, &offsets[at..]));
            }
            search.advance();
        }
        search.finish(simd)
    }

    /// The best variable to lower, and the largest violation.
    #[inline(always)]
    fn partner<S: Simd>(
        &self,
        simd: S,
        riser: usize,
        gain: f64,
        least_curvature: f64,
    ) -> (usize, f64) {
        let (lanes, gain) = (Vector::<S, f64>::LANES, Vector::splat(simd, gain));
        let run = CHAINS * lanes;
        let (own, least) = (gain.constant(self.diagonal[riser]), gain.constant(least_curvature));
        let line = self.matrix[riser * self.stride..][..self.stride].chunks_exact(run);
        let runs = self.residuals.chunks_exact(run).zip(self.fall_offsets.chunks_exact(run));
        let (mut search, mut violation) = (Search::new(simd), gain.constant(f64::NEG_INFINITY));
        for ((residuals, offsets), (between, diagonal)) in
            runs.zip(line.zip(self.diagonal.chunks_exact(run)))
        {
            for chain in 0..CHAINS {
                let at = chain * lanes;
                let slope = gain
                    - (Vector::load(simd, &residuals[at..]) + Vector::load(simd, &offsets[at..]));
                let both = own + Vector::load(simd, &diagonal[at..]);
                let curvature =
                    Vector::load(simd, &between[at..]).mul_add(gain.constant(-2.0), both);
                violation = violation.max(slope);
                search.offer(chain, slope * (slope.abs() / curvature.max(least)));
            }
            search.advance();
        }
        (search.finish(simd).0, violation.greatest())
    }
}

/// The position of the greatest of many values; the first, if several tie.
struct Search<S: Simd> {
    greatest: [Vector<S, f64>; CHAINS],
    found_at: [Vector<S, f64>; CHAINS],
    position: Vector<S, f64>,
}

impl<S: Simd> Search<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = Vector::zero(simd);
        Self {
            greatest: [zero.constant(f64::NEG_INFINITY); CHAINS],
            found_at: [zero; CHAINS],
            position: zero,
        }
    }

    #[inline(always)]
    fn offer(&mut self, chain: usize, values: Vector<S, f64>) {
        self.found_at[chain] =
            self.greatest[chain].lt(values).select(self.position, self.found_at[chain]);
        self.greatest[chain] = self.greatest[chain].max(values);
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.position += self.position.constant((CHAINS * Vector::<S, f64>::LANES) as f64);
    }

    #[inline(always)]
    fn finish(self, simd: S) -> (usize, f64) {
        let [a, b, c, d] = self.greatest;
        let greatest = a.max(b).max(c.max(d)).greatest();
        let (nowhere, mut lanes) = (a.constant(f64::INFINITY), Vector::lane_numbers(simd));
        let mut first = nowhere;
        for chain in 0..CHAINS {
            let is_greatest = self.greatest[chain].equals(a.constant(greatest));
            first = first.min(is_greatest.select(self.found_at[chain] + lanes, nowhere));
            lanes += a.constant(Vector::<S, f64>::LANES as f64);
        }
        let first = first.least();
        if first.is_finite() { (first as usize, greatest) } else { (0, f64::NAN) }
    }
}
