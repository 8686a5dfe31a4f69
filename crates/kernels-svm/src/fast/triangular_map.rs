//! Functions of which the j-th has only the first j vectors, as products that skip the zeros.

use statlearn_compute::simd::{Aligned, Element};
use statlearn_compute::slices::all_finite;
use statlearn_compute::{ByRows, parallel, set_product, try_huge_zeros};
use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_core::{Error, ErrorKind, Features, OwnedFeatures, Result, try_mat};

use super::points::Points;
use super::tiles::PackedPoints;
use crate::kernel::expansion::Expansion;
use crate::kernel::space::Space;

/// The rows whose kernel values are held at a time: enough for a product to reach its speed.
const ROWS: usize = 96;
/// The functions of one product. Fewer would skip more zeros, but run slower.
const FUNCTIONS: usize = 48;

#[derive(Clone)]
pub(crate) struct TriangularMap {
    vectors: PackedPoints<f64>,
    /// A row for each function.
    coefficients: Mat<f64>,
}

impl TriangularMap {
    pub fn new(expansion: &Expansion) -> Result<Self> {
        let Expansion { space, functions, rows, .. } = expansion;
        let m = rows.len();
        let is_triangular = functions.len() == m
            && functions
                .iter()
                .enumerate()
                .all(|(j, terms)| terms.vectors.iter().copied().eq(0..=j));
        let Some(vectors) = expansion.vectors.as_ref().filter(|_| is_triangular && m > 0) else {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the landmarks and their features are inconsistent",
            ));
        };
        let mut coefficients = try_mat("the features' coefficients", m, m)?;
        for (j, terms) in functions.iter().enumerate() {
            coefficients
                .row_mut(j)
                .iter_mut()
                .zip(&terms.coefficients)
                .for_each(|(to, from)| *to = *from);
        }
        Ok(Self {
            vectors: PackedPoints::all(space, &Points::all(space, vectors.view())?)?,
            coefficients,
        })
    }

    /// The functions' values, in the precision of dense `x`.
    pub fn of_rows(&self, space: &Space, x: Features<'_>) -> Result<OwnedFeatures> {
        let by_rows = ByRows::new(x)?;
        if x.is_f32() && !x.is_sparse() {
            self.of_rows_as::<f32>(space, by_rows.view())
        } else {
            self.of_rows_as::<f64>(space, by_rows.view())
        }
    }

    fn of_rows_as<T: Element>(&self, space: &Space, x: Features<'_>) -> Result<OwnedFeatures> {
        let m = self.coefficients.nrows();
        let stride = self.vectors.stride();
        let mut mapped: Vec<T> = try_huge_zeros("the Nyström features", x.n_rows(), m)?;
        let height = self.vectors.task_rows().next_multiple_of(4 * ROWS);
        let tasks = parallel::blocks(0..x.n_rows(), height).zip(mapped.chunks_mut(height * m));
        let outcomes = parallel::map(tasks, |(rows, mapped)| {
            let mut kernel_values = Aligned::zeros(ROWS.min(rows.len()) * stride);
            let mut values = vec![0.0; ROWS.min(rows.len()) * m];
            for (rows, mapped) in parallel::blocks(rows, ROWS).zip(mapped.chunks_mut(ROWS * m)) {
                let n = rows.len();
                let points = Points::new(space, x, rows)?;
                self.vectors.fill(
                    space,
                    &points,
                    &Vec::from_iter(0..n),
                    0..m,
                    &mut kernel_values,
                    stride,
                );
                let kernel_values =
                    MatRef::from_column_major_slice(&kernel_values[..n * stride], stride, n);
                self.multiply(
                    MatMut::from_column_major_slice_mut(&mut values[..n * m], m, n),
                    kernel_values,
                );
                mapped.iter_mut().zip(&values).for_each(|(to, &value)| *to = T::from_f64(value));
                if !all_finite(mapped) {
                    return Err(space.overflow());
                }
            }
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        OwnedFeatures::row_major(mapped, m)
    }

    /// Both matrices have a column for each row of X.
    fn multiply(&self, mut values: MatMut<'_, f64>, kernel_values: MatRef<'_, f64>) {
        for functions in parallel::blocks(0..self.coefficients.nrows(), FUNCTIONS) {
            let coefficients =
                self.coefficients.submatrix(functions.start, 0, functions.len(), functions.end);
            let target = values.as_mut().subrows_mut(functions.start, functions.len());
            set_product(target, coefficients, kernel_values.subrows(0, functions.end));
        }
    }
}
