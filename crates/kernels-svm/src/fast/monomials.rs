//! The scaled monomials of a row, each from one multiplication.
//!
//! In dictionary order, the monomials of degree k + 1 that start with xⱼ are xⱼ times a tail of those
//! of degree k: the ones with no variable before xⱼ. In (γ a·b + c)ᵈ, a monomial of degree k with powers
//! mⱼ has the coefficient d!/((d − k)!·Π mⱼ!)·γᵏ·cᵈ⁻ᵏ. So a step from k to k + 1 multiplies its root by
//! √(γ(d − k)/mⱼ), where mⱼ is the new power of xⱼ. The power of c is applied last.
//! Plain monomials take the same steps without those factors.

use std::ops::RangeInclusive;

use statlearn_compute::simd::Element;
use statlearn_compute::slices::all_finite;
use statlearn_compute::{Frame, parallel, try_huge_zeros};
use statlearn_core::{Axis, Compressed, Features, OwnedFeatures, Result, try_zeros};

/// With fewer features, the tails are too short to fill a vector. The lanes then hold rows,
/// by which the benchmark `svm/200000x5/polynomial_features` gains.
const FEW_FEATURES: usize = 24;
const ROWS_AT_ONCE: usize = 32;
/// From this many columns on, the monomials of [`ROWS_AT_ONCE`] rows pass 1 MiB, and leave the cache.
const MANY_COLUMNS: usize = 1 << 12;
/// The cost of computing and storing a monomial, in multiply-adds.
const MONOMIAL_COST: usize = 4;

/// The number of monomials of one degree in some variables, or the most that a `u64` holds.
pub(crate) fn n_monomials(n_variables: usize, degree: u32) -> u64 {
    let step = |count: u64, d: u128| {
        u64::try_from(u128::from(count) * (n_variables as u128 + d - 1) / d).ok()
    };
    (1..=u128::from(degree)).try_fold(1, step).unwrap_or(u64::MAX)
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Monomials {
    pub n_features: usize,
    pub degree: u32,
    pub gamma: f64,
    pub offset: f64,
    /// Whether they are unscaled and lack the constant. γ and c are then 1.
    pub is_plain: bool,
    /// Their number.
    pub dimension: usize,
}

/// Consecutive monomials that start with the same power of the same variable.
#[derive(Clone, Copy)]
struct Run {
    power: u32,
    length: usize,
}

/// The monomials of one degree k in a row's stored entries, in dictionary order, for `N` rows at once.
#[derive(Default)]
struct Degree<const N: usize> {
    values: Vec<[f64; N]>,
    /// Each one's place among all monomials of its degree, counted from the last. Sparse rows only.
    from_last: Vec<u32>,
    /// The k runs that start with each entry, from its highest power down.
    runs: Vec<Run>,
}

/// Room for one degree and the next.
#[derive(Default)]
struct Buffers<const N: usize> {
    current: Degree<N>,
    next: Degree<N>,
}

impl Monomials {
    /// The degrees that the map has.
    pub fn degrees(&self) -> RangeInclusive<u32> {
        let lowest = if self.offset > 0.0 { u32::from(self.is_plain) } else { self.degree };
        lowest..=self.degree
    }

    pub fn of_rows(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        if x.is_sparse() {
            x.check_finite()?;
            let mapped = self.of_sparse_rows(&Compressed::new(x, Axis::Rows)?)?;
            mapped.view().check_finite().map_err(|_| x.non_finite_error())?;
            Ok(mapped)
        } else if x.is_f32() {
            self.of_dense_rows::<f32>(x)
        } else {
            self.of_dense_rows::<f64>(x)
        }
    }

    fn of_dense_rows<T: Element>(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let mut mapped: Vec<T> =
            try_huge_zeros("the polynomial features", x.n_rows(), self.dimension)?;
        let has_rows_in_lanes =
            self.n_features < FEW_FEATURES && self.dimension < MANY_COLUMNS && x.n_rows() > 1;
        let block = parallel::block_length(MONOMIAL_COST * self.dimension);
        let tasks = mapped.chunks_mut(block * self.dimension).enumerate();
        let are_finite = parallel::map(tasks, |(index, lines)| {
            if has_rows_in_lanes {
                self.fill_rows::<T, ROWS_AT_ONCE>(x, index * block, lines);
            } else {
                self.fill_rows::<T, 1>(x, index * block, lines);
            }
            all_finite(lines)
        });
        if are_finite.contains(&false) {
            return Err(x.non_finite_error());
        }
        OwnedFeatures::row_major(mapped, self.dimension)
    }

    /// Maps the rows from `first` on, `N` at a time.
    fn fill_rows<T: Element, const N: usize>(
        &self,
        x: Features<'_>,
        first: usize,
        lines: &mut [T],
    ) {
        let frame = Frame::identity(self.n_features);
        let mut buffers = Buffers::default();
        let mut entries = vec![[0.0; N]; self.n_features];
        for (row, lines) in (first..).step_by(N).zip(lines.chunks_mut(N * self.dimension)) {
            let n_rows = lines.len() / self.dimension;
            match N {
                1 => frame.pack_rows(x, row..row + 1, entries.as_flattened_mut(), self.n_features),
                _ => frame.pack_columns(x, row..row + n_rows, entries.as_flattened_mut(), N),
            }
            self.for_each_degree(None, &entries, &mut buffers, |end, factor, degree| {
                let start = end - degree.values.len();
                if N == 1 {
                    for (to, value) in lines[start..].iter_mut().zip(&degree.values) {
                        *to = T::from_f64(factor * value[0]);
                    }
                    return;
                }
                for (column, values) in (start..).zip(&degree.values) {
                    for (lane, value) in values.iter().take(n_rows).enumerate() {
                        lines[lane * self.dimension + column] = T::from_f64(factor * value);
                    }
                }
            });
        }
    }

    fn of_sparse_rows(&self, x: &Compressed) -> Result<OwnedFeatures> {
        let rows = (0..x.n_lines()).map(|row| x.line(row));
        // An output that memory cannot hold is refused before any work. An entry takes 12 bytes.
        let sizes = rows.clone().map(|(columns, _)| n_monomials(columns.len() + 1, self.degree));
        let n_stored = sizes.fold(0, u64::saturating_add);
        try_zeros::<[u32; 3]>("the polynomial features", n_stored as usize, 1)?;

        let mut mapped = Compressed::empty(Axis::Rows, self.dimension)?;
        let mut buffers = Buffers::<1>::default();
        let mut line = Vec::new();
        for (columns, values) in rows {
            let (entries, _) = values.as_chunks();
            self.for_each_degree(Some(columns), entries, &mut buffers, |end, factor, degree| {
                let places = degree.from_last.iter().map(|&from_last| end - 1 - from_last as usize);
                line.extend(places.zip(degree.values.iter().map(|[value]| factor * value)));
            });
            mapped.push_line(line.drain(..))?;
        }
        Ok(mapped.into())
    }

    /// Calls `emit(end, factor, monomials)` for each degree that the map has. Its output columns lie
    /// just before `end`, and `factor` is the root of its power of c. Sparse rows give their `columns`.
    fn for_each_degree<const N: usize>(
        &self,
        columns: Option<&[u32]>,
        entries: &[[f64; N]],
        buffers: &mut Buffers<N>,
        mut emit: impl FnMut(usize, f64, &Degree<N>),
    ) {
        buffers.current.clear();
        buffers.current.values.push([1.0; N]);
        if columns.is_some() {
            buffers.current.from_last.push(0);
        }
        let mut end = 0;
        for k in 0..=self.degree {
            if self.degrees().contains(&k) {
                end += n_monomials(self.n_features, k) as usize;
                emit(end, self.offset.sqrt().powi((self.degree - k) as i32), &buffers.current);
            }
            if k < self.degree {
                self.raise_degree(k, columns, entries, buffers);
            }
        }
    }

    /// Turns the current monomials, of degree k, into those of degree k + 1.
    fn raise_degree<const N: usize>(
        &self,
        k: u32,
        columns: Option<&[u32]>,
        entries: &[[f64; N]],
        buffers: &mut Buffers<N>,
    ) {
        let Buffers { current, next } = buffers;
        next.clear();
        let growth = (self.gamma * f64::from(self.degree - k)).sqrt();
        let factor = |power: u32| match power {
            _ if self.is_plain => 1.0,
            1 => growth,
            _ => growth / f64::from(power).sqrt(),
        };
        let mut tail = 0;
        for (j, entry) in entries.iter().enumerate() {
            if let Some(columns) = columns {
                let n_later_features = self.n_features - 1 - columns[j] as usize;
                let n_later = n_monomials(n_later_features, k + 1) as u32;
                next.from_last.extend(current.from_last[tail..].iter().map(|at| at + n_later));
            }
            for run in &current.runs[j * k as usize..][..k as usize] {
                let power = run.power + 1;
                next.push_run(power, factor(power), entry, &current.values[tail..][..run.length]);
                tail += run.length;
            }
            next.push_run(1, factor(1), entry, &current.values[tail..]);
        }
        std::mem::swap(current, next);
    }
}

impl<const N: usize> Degree<N> {
    fn clear(&mut self) {
        self.values.clear();
        self.from_last.clear();
        self.runs.clear();
    }

    /// Appends `factor` times `entry` times each of `lower`, in all of which it then has this `power`.
    fn push_run(&mut self, power: u32, factor: f64, entry: &[f64; N], lower: &[[f64; N]]) {
        let factors = entry.map(|value| factor * value);
        let times_entry =
            |value: &[f64; N]| std::array::from_fn(|lane| factors[lane] * value[lane]);
        self.values.extend(lower.iter().map(times_entry));
        self.runs.push(Run { power, length: lower.len() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, uniform_rows};

    const SQUARE: Monomials = Monomials {
        n_features: 2,
        degree: 2,
        gamma: 1.0,
        offset: 1.0,
        is_plain: false,
        dimension: 6,
    };

    #[test]
    fn they_come_by_degree_and_then_in_dictionary_order() {
        let mut line = [0.0; 6];
        SQUARE.fill_rows::<f64, 1>((&[[3.0, 5.0]]).into(), 0, &mut line);
        let root = 2_f64.sqrt();
        assert_close(&line, &[1.0, 3.0 * root, 5.0 * root, 9.0, 15.0 * root, 25.0], 1e-13);
    }

    #[test]
    fn rows_in_lanes_equal_rows_one_at_a_time() {
        let x = uniform_rows(1, ROWS_AT_ONCE + 5, 2);
        let mut singly = vec![0.0; x.n_rows() * SQUARE.dimension];
        let mut in_lanes = singly.clone();
        SQUARE.fill_rows::<f64, 1>(x.view(), 0, &mut singly);
        SQUARE.fill_rows::<f64, ROWS_AT_ONCE>(x.view(), 0, &mut in_lanes);
        assert_eq!(in_lanes, singly);
    }
}
