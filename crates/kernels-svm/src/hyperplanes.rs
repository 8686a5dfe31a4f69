//! Linear decision functions.

use statlearn_compute::slices::{all_finite, dot};
use statlearn_compute::{Design, Frame, parallel};
use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Error, ErrorKind, Features, Result, Storage, check};

use crate::output::Output;
use crate::space::{dense_rows, packs_densely};

/// While the origin's terms are no larger than this many margins, they can cancel in the intercept.
const NEAR: f64 = 100.0;

/// Functions w·(x − origin) + b. Keeping the origin apart keeps them accurate far from 0.
#[derive(Debug, Clone)]
pub(crate) struct Hyperplanes {
    /// One plane after another.
    pub weights: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub frame: Frame,
    /// The intercepts about 0.
    plain_intercepts: Vec<f64>,
    /// Whether rows must be shifted to the origin before their products.
    is_far: bool,
}

impl Hyperplanes {
    pub fn new(weights: Vec<f64>, intercepts: Vec<f64>, origin: Option<Vec<f64>>) -> Result<Self> {
        check::at_least("the number of hyperplanes", intercepts.len(), 1)?;
        let n_features = weights.len() / intercepts.len();
        check::at_least("the number of features", n_features, 1)?;
        check::length("the coefficients", weights.len(), n_features * intercepts.len())?;
        let frame = Frame::shifted(origin.unwrap_or_else(|| vec![0.0; n_features]));
        check::length("the origin", frame.shift.len(), n_features)?;
        let planes = weights.chunks_exact(n_features).zip(&intercepts);
        let plain_intercepts: Vec<f64> =
            planes.map(|(plane, b)| b - dot(plane, &frame.shift)).collect();
        // Any entry that is not finite shows in these.
        if !plain_intercepts.iter().all(|intercept| intercept.is_finite()) {
            return Err(Error::new(
                ErrorKind::Numerical,
                "a hyperplane's coefficients are not finite",
            ));
        }
        let size =
            |plane: &[f64]| plane.iter().zip(&frame.shift).map(|(w, x)| (w * x).abs()).sum::<f64>();
        let is_far = weights.chunks_exact(n_features).any(|plane| size(plane) > NEAR);
        Ok(Self { weights, intercepts, frame, plain_intercepts, is_far })
    }

    pub fn n_features(&self) -> usize {
        self.frame.shift.len()
    }

    /// w, and b about 0.
    pub fn plane(&self, index: usize) -> (&[f64], f64) {
        (
            &self.weights[index * self.n_features()..][..self.n_features()],
            self.plain_intercepts[index],
        )
    }

    /// The `output` of each row of `x`.
    pub fn map_rows(&self, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        let (n_planes, n_features) = (self.intercepts.len(), self.n_features());
        let is_dense = packs_densely(x);
        let block =
            parallel::block_length(n_planes * if is_dense { n_features + 24 } else { 256 }).max(32);
        output.collect(x, block, n_planes, &|x, rows, values| {
            match x.storage() {
                Storage::Dense(_) => self.evaluate(dense_rows(x, rows), values),
                Storage::Sparse(_) if is_dense && self.is_far => {
                    self.evaluate(
                        x.select(&Vec::from_iter(rows))?.view().to_dense()?.view(),
                        values,
                    );
                }
                Storage::Sparse(sparse) => {
                    for (row, values) in rows.zip(values.chunks_exact_mut(n_planes)) {
                        for (index, value) in values.iter_mut().enumerate() {
                            let (weights, mut sum) = self.plane(index);
                            sparse.for_each_in(row, |column, entry| sum += weights[column] * entry);
                            *value = sum;
                        }
                    }
                }
            }
            if all_finite(values) { Ok(()) } else { Err(x.non_finite_error()) }
        })
    }

    /// Writes the values of dense rows, one row after another.
    fn evaluate(&self, x: Features<'_>, values: &mut [f64]) {
        let (n_rows, n_planes) = (x.n_rows(), self.intercepts.len());
        let (design, intercepts) = match self.is_far {
            true => (Design::about(x, &self.frame.shift), &self.intercepts),
            false => (Design::plain(x), &self.plain_intercepts),
        };
        let weights = MatRef::from_column_major_slice(&self.weights, self.n_features(), n_planes);
        let add_products = |by_plane: &mut [f64]| {
            by_plane.chunks_mut(n_rows).zip(intercepts).for_each(|(values, &b)| values.fill(b));
            design.add_times(
                MatMut::from_column_major_slice_mut(by_plane, n_rows, n_planes),
                weights,
            );
        };
        if n_rows.min(n_planes) == 1 {
            return add_products(values);
        }
        let mut by_plane = vec![0.0; values.len()];
        add_products(&mut by_plane);
        let by_plane = MatRef::from_column_major_slice(&by_plane, n_rows, n_planes);
        Frame::identity(n_planes).pack_rows(by_plane.into(), 0..n_rows, values, n_planes);
    }
}
