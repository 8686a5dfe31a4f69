//! The leverages of absorbed factors.
//!
//! A row's dᵀ(DᵀWD)⁺d is its group's reciprocal weight plus cᵀS⁺c, where c holds its indicators of the
//! other levels less their means in the group. So any pairs of vectors with Σ a·bᵀ = S⁺ give it.

use std::array::from_fn;

use statlearn_compute::parallel;
use statlearn_core::{Result, try_mat};

use super::projection::{NESTED, Projection, WIDTH, add};
use crate::fast::cost::MOST_HELD;
use crate::solvers::least_squares::InOrder;

/// The relative residual of each solve. A leverage within 10⁻¹⁰ of 1 must show as such.
const PRECISE: f64 = 1e-13;

/// [`WIDTH`] vectors, by level.
type Vectors = Vec<[f64; WIDTH]>;

impl Projection<'_> {
    /// Each row's dᵀ(DᵀWD)⁺d.
    pub(crate) fn unit_leverages(&self) -> Result<Vec<f64>> {
        if self.groups.n_others() <= MOST_HELD { self.by_factor() } else { self.by_solves() }
    }

    fn of_groups(&self) -> Vec<f64> {
        let of_group = |&code: &u32| self.per_weight[self.groups.n_others() + code as usize];
        self.groups.levels.largest().codes.iter().map(of_group).collect()
    }

    /// Effects whose sum over a row's levels is cᵀa, for the vectors a with these entries; and S·a.
    fn centered(&self, entry: impl Fn(usize, usize) -> f64) -> (Vectors, Vectors) {
        let mut effects = vec![[0.0; WIDTH]; self.groups.levels.n_levels()];
        let (others, of_groups) = effects.split_at_mut(self.groups.n_others());
        others.iter_mut().enumerate().for_each(|(level, a)| *a = from_fn(|k| entry(level, k)));
        let image = self.eliminate(others, of_groups);
        (effects, image)
    }

    /// Adds each row's Σ cᵀa·cᵀb.
    fn add_products(&self, leverages: &mut [f64], a: &Vectors, b: &Vectors) {
        let levels = &self.groups.levels;
        let task = parallel::block_length(WIDTH * WIDTH);
        parallel::for_each_chunk(leverages, task, |first, leverages| {
            for (row, leverage) in (first..).zip(leverages) {
                let mut sums = [[0.0; WIDTH]; 2];
                for level in levels.of_row(row) {
                    add(&mut sums[0], 1.0, &a[level]);
                    add(&mut sums[1], 1.0, &b[level]);
                }
                *leverage += (0..WIDTH).map(|k| sums[0][k] * sums[1][k]).sum::<f64>();
            }
        });
    }

    /// Both a and b are the columns of the inverse of S's Cholesky factor.
    fn by_factor(&self) -> Result<Vec<f64>> {
        let n_others = self.groups.n_others();
        let mut schur = try_mat("the leverages of the absorbed factors", n_others, n_others)?;
        for block in parallel::blocks(0..n_others, WIDTH) {
            let (_, image) = self.centered(|level, k| f64::from(level == block.start + k));
            for (k, j) in block.enumerate() {
                (0..n_others).for_each(|level| schur[(level, j)] = image[level][k]);
            }
        }
        let floors = Vec::from_iter(self.per_weight[..n_others].iter().map(|per| NESTED / per));
        let whitening = InOrder::new(schur.as_ref(), &floors).whitening();

        let mut leverages = self.of_groups();
        for block in parallel::blocks(0..whitening.ncols(), WIDTH) {
            let entry =
                |level, k| if k < block.len() { whitening[(level, block.start + k)] } else { 0.0 };
            let (effects, _) = self.centered(entry);
            self.add_products(&mut leverages, &effects, &effects);
        }
        Ok(leverages)
    }

    /// In linear memory: a is each unit vector e, and b solves S·b = e as far as e is in the range of S.
    ///
    /// With M for the diagonal of S, conjugate gradients give the x of least xᵀMx with S·x = S·e. Then
    /// M·x is that part of e, times e's own entry of M.
    fn by_solves(&self) -> Result<Vec<f64>> {
        let n_others = self.groups.n_others();
        let per_diagonal = &self.preconditioner;
        let solve = |mut b: Vectors| {
            let size =
                |k: usize| b.iter().zip(per_diagonal).map(|(b, per)| b[k] * b[k] * per).sum();
            let sizes: [f64; WIDTH] = from_fn(size);
            b.resize(self.groups.levels.n_levels(), [0.0; WIDTH]);
            self.solve(&mut b, &[], sizes.map(|size| PRECISE * PRECISE * size), sizes).map(|()| b)
        };
        let linked = Vec::from_iter((0..n_others).filter(|&level| per_diagonal[level] > 0.0));
        let mut leverages = self.of_groups();
        for block in linked.chunks(WIDTH) {
            let (units, image) = self.centered(|level, k| f64::from(block.get(k) == Some(&level)));
            let least = solve(image)?;
            let own: [f64; WIDTH] = from_fn(|k| block.get(k).map_or(0.0, |&at| per_diagonal[at]));
            let in_range = |(x, &per): (&[f64; WIDTH], &f64)| {
                from_fn(|k| if per > 0.0 { x[k] * own[k] / per } else { 0.0 })
            };
            let solutions = solve(least.iter().zip(per_diagonal).map(in_range).collect())?;
            self.add_products(&mut leverages, &units, &solutions);
        }
        Ok(leverages)
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::{Factors, Monitor};

    use super::super::groups::Groups;
    use super::*;
    use crate::solvers::absorbed::levels::Levels;
    use crate::testing::assert_close;

    #[test]
    fn solves_agree_with_the_factor() {
        // The two halves share no level, and "half" is nested in the other factors.
        let codes = |code: fn(u32) -> u32, count: u32| {
            Vec::from_iter((0..600).map(|row| code(row) % count + count * (row / 300)))
        };
        let factors = Factors::new()
            .with("worker", codes(|row| row / 4, 75))
            .with("firm", codes(|row| row * row / 7, 23))
            .with("year", codes(|row| row * row * row / 11, 5))
            .with("half", codes(|_| 0, 1));
        let groups = Groups::new(Levels::new(&factors).unwrap());
        let weights = Vec::from_iter((0..600).map(|row| 0.5 + f64::from(row % 5)));
        let projection = Projection::new(&groups, Some(&weights), Monitor::default());
        assert_close(&projection.by_solves().unwrap(), &projection.by_factor().unwrap(), 1e-11);
    }
}
