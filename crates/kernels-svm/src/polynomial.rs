//! The explicit feature map of the polynomial kernel.

use statlearn_compute::simd::Element;
use statlearn_compute::slices::all_finite;
use statlearn_compute::{ByRows, Frame, parallel, try_huge_zeros};
use statlearn_core::{
    Accepts, Axis, Compressed, Data, Error, ErrorKind, Features, OwnedFeatures, Result, Storage,
    check, impl_fit, impl_model,
};

use crate::Kernel;

const ACCEPTS: Accepts = Accepts::any_layout("PolynomialFeatures");

/// The map φ with φ(a)·φ(b) = (γ a·b + c)ᵈ, as a step for pipelines.
///
/// Its columns are the monomials, by degree and then in dictionary order, as in scikit-learn's
/// `PolynomialFeatures`; but each is scaled by the root of its coefficient in the kernel. With
/// c = 0, only those of degree d remain. Time is linear in the output, and sparse stays sparse.
///
/// ```
/// use statlearn_kernels_svm::PolynomialFeatures;
///
/// let map = PolynomialFeatures::new(2).gamma(1.0).fit(&[[3.0]])?;
/// let row = map.transform(&[[3.0]])?.to_mat()?;
/// assert_eq!(map.dimension(), 3);
/// assert!((row[(0, 1)] - 3.0 * 2_f64.sqrt()).abs() < 1e-14 && (row[(0, 2)] - 9.0).abs() < 1e-14);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct PolynomialFeatures {
    degree: u32,
    kernel: Kernel,
}

impl_fit!(PolynomialFeatures => PolynomialMap);

impl PolynomialFeatures {
    /// The map of [`Kernel::polynomial`], with the same defaults: c = 1, and a γ that follows the
    /// data's variance.
    pub fn new(degree: u32) -> Self {
        Self { degree, kernel: Kernel::polynomial(degree) }
    }

    /// Sets γ.
    #[must_use]
    pub fn gamma(self, gamma: f64) -> Self {
        Self { kernel: self.kernel.gamma(gamma), ..self }
    }

    /// Sets c, which must be at least 0.
    #[must_use]
    pub fn offset(self, offset: f64) -> Self {
        Self { kernel: self.kernel.offset(offset), ..self }
    }

    /// Fixes the number of columns and γ.
    pub fn fit_with(&self, data: Data<'_>) -> Result<PolynomialMap> {
        ACCEPTS.unsupervised(&data)?;
        let space =
            self.kernel.space(ByRows::new(data.x())?.view(), data.sample_weights(), false)?;
        PolynomialMap::new(
            space.n_features,
            self.degree,
            space.kernel.gamma.unwrap_or(1.0),
            self.kernel.offset,
        )
    }
}

/// A fitted [`PolynomialFeatures`].
#[derive(Debug, Clone, PartialEq)]
pub struct PolynomialMap {
    pub(crate) n_features: usize,
    pub(crate) degree: u32,
    pub(crate) gamma: f64,
    pub(crate) offset: f64,
    dimension: usize,
}

impl_model!(Transform for PolynomialMap);

/// The number of monomials of one degree in some variables, or the most that a `u64` holds.
fn n_monomials(n_variables: usize, degree: usize) -> u64 {
    let step = |count: u64, d: u128| {
        u64::try_from(u128::from(count) * (n_variables as u128 + d - 1) / d).ok()
    };
    (1..=degree as u128).try_fold(1, step).unwrap_or(u64::MAX)
}

/// The monomials of one degree in a row's nonzero entries, in dictionary order, for `N` rows at once.
#[derive(Default)]
struct Level<const N: usize> {
    values: Vec<[f64; N]>,
    /// Each one's place among all monomials of its degree, counted from the last. Sparse rows only.
    from_last: Vec<u32>,
    /// For each entry, the (power, count) of the runs of monomials that start with it.
    runs: Vec<(u32, usize)>,
}

impl PolynomialMap {
    /// The map for rows of `n_features` columns. Its dimension must be under 2³².
    pub fn new(n_features: usize, degree: u32, gamma: f64, offset: f64) -> Result<Self> {
        Kernel::polynomial(degree).gamma(gamma).check()?;
        check::non_negative("the kernel's offset", offset)?;
        check::at_least("the number of features", n_features, 1)?;
        let dimension =
            n_monomials(n_features.saturating_add(usize::from(offset > 0.0)), degree as usize);
        let dimension = u32::try_from(dimension).map_err(|_| {
            let message = format!("{n_features} features of degree {degree} make over 2³² columns; use the kernel itself");
            Error::new(ErrorKind::TooLarge, message)
        })?;
        Ok(Self { n_features, degree, gamma, offset, dimension: dimension as usize })
    }

    /// The number of columns that it gives: C(p + d, d), or C(p + d − 1, d) with c = 0.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The kernel whose map it is.
    pub fn kernel(&self) -> Kernel {
        Kernel::polynomial(self.degree).gamma(self.gamma).offset(self.offset)
    }

    /// φ of each row.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        ACCEPTS.prediction(x, self.n_features)?;
        match x.storage() {
            Storage::Sparse(_) => {
                x.check_finite()?;
                let mapped = self.transform_sparse(&Compressed::new(x, Axis::Rows)?)?;
                mapped.view().check_finite().map_err(|_| x.non_finite_error())?;
                Ok(mapped)
            }
            Storage::Dense(_) if x.is_f32() => self.transform_dense::<f32>(x),
            Storage::Dense(_) => self.transform_dense::<f64>(x),
        }
    }

    fn transform_dense<T: Element>(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let mut mapped: Vec<T> =
            try_huge_zeros("the polynomial features", x.n_rows(), self.dimension)?;
        let block = parallel::block_length(4 * self.dimension);
        let are_finite = parallel::map(
            mapped.chunks_mut(block * self.dimension).enumerate(),
            |(index, lines)| {
                // With few features, the runs of monomials are too short to fill a vector.
                if self.n_features < 24 && x.n_rows() > 1 && self.dimension < 1 << 12 {
                    self.fill_rows::<T, 32>(x, index * block, lines);
                } else {
                    self.fill_rows::<T, 1>(x, index * block, lines);
                }
                all_finite(lines)
            },
        );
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
        let (frame, mut levels) = (Frame::identity(self.n_features), Default::default());
        let mut tile = vec![[0.0; N]; self.n_features];
        for (row, lines) in (first..).step_by(N).zip(lines.chunks_mut(N * self.dimension)) {
            let n_rows = lines.len() / self.dimension;
            match N {
                1 => frame.pack_rows(x, row..row + 1, tile.as_flattened_mut(), self.n_features),
                _ => frame.pack_columns(x, row..row + n_rows, tile.as_flattened_mut(), N),
            }
            self.expand(None, &tile, &mut levels, |end, factor, level: &Level<N>| {
                let start = end - level.values.len();
                if N == 1 {
                    let pairs = lines[start..].iter_mut().zip(&level.values);
                    return pairs.for_each(|(to, value)| *to = T::from_f64(factor * value[0]));
                }
                for (column, values) in (start..).zip(&level.values) {
                    for (lane, value) in values.iter().take(n_rows).enumerate() {
                        lines[lane * self.dimension + column] = T::from_f64(factor * value);
                    }
                }
            });
        }
    }

    fn transform_sparse(&self, x: &Compressed) -> Result<OwnedFeatures> {
        let size = |row: usize| n_monomials(x.line(row).0.len() + 1, self.degree as usize) as usize;
        let n_stored = (0..x.n_lines()).map(size).fold(0, usize::saturating_add);
        statlearn_core::try_zeros::<[u32; 3]>("the polynomial features", n_stored, 1)?;
        let mut mapped = Compressed::empty(Axis::Rows, self.dimension)?;
        let (mut levels, mut entries) = (Default::default(), Vec::new());
        for (columns, values) in (0..x.n_lines()).map(|row| x.line(row)) {
            self.expand::<1>(
                Some(columns),
                values.as_chunks().0,
                &mut levels,
                |end, factor, level| {
                    let places =
                        level.from_last.iter().map(|&from_last| end - 1 - from_last as usize);
                    entries.extend(places.zip(level.values.iter().map(|[value]| factor * value)));
                },
            );
            mapped.push_line(entries.drain(..))?;
        }
        Ok(mapped.into())
    }

    /// Calls `emit(end of the degree's columns, factor, level)` for each degree that is kept. Those
    /// that start with an entry are that entry times a tail of the degree before.
    fn expand<const N: usize>(
        &self,
        columns: Option<&[u32]>,
        row: &[[f64; N]],
        (level, next): &mut (Level<N>, Level<N>),
        mut emit: impl FnMut(usize, f64, &Level<N>),
    ) {
        level.clear();
        level.values.push([1.0; N]);
        level.from_last.extend(columns.map(|_| 0));
        let mut end = 0;
        for degree in 0..=self.degree {
            if self.offset > 0.0 || degree == self.degree {
                end += n_monomials(self.n_features, degree as usize) as usize;
                emit(end, self.offset.sqrt().powi((self.degree - degree) as i32), level);
            }
            if degree == self.degree {
                break;
            }
            next.clear();
            let (growth, mut tail) = ((self.gamma * f64::from(self.degree - degree)).sqrt(), 0);
            for (entry, value) in row.iter().enumerate() {
                if let Some(columns) = columns {
                    let later = n_monomials(
                        self.n_features - 1 - columns[entry] as usize,
                        degree as usize + 1,
                    );
                    next.from_last
                        .extend(level.from_last[tail..].iter().map(|place| place + later as u32));
                }
                let own_runs = &level.runs[entry * degree as usize..][..degree as usize];
                let mut at = tail;
                for &(power, count) in own_runs {
                    next.extend(power + 1, growth, value, &level.values[at..at + count]);
                    at += count;
                }
                next.extend(1, growth, value, &level.values[at..]);
                tail = at;
            }
            std::mem::swap(level, next);
        }
    }
}

impl<const N: usize> Level<N> {
    fn clear(&mut self) {
        self.values.clear();
        self.from_last.clear();
        self.runs.clear();
    }

    /// The multinomial coefficient divides by the factorial of each power, a factor at a time.
    fn extend(&mut self, power: u32, factor: f64, entry: &[f64; N], tails: &[[f64; N]]) {
        let factor = if power == 1 { factor } else { factor / f64::from(power).sqrt() };
        let factors = entry.map(|value| factor * value);
        self.values.extend(
            tails.iter().map(|tail| std::array::from_fn(|lane| factors[lane] * tail[lane])),
        );
        self.runs.push((power, tails.len()));
    }
}
