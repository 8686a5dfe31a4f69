//! Linear decision functions.

use statlearn_core::{Error, ErrorKind, Features, Result, Storage, check};
use statlearn_linalg_utils::slices::{dot, dot_in};
use statlearn_linalg_utils::{Frame, dispatch, parallel};

use crate::expansion::{Convert, map_blocks};

/// Functions w·(x − origin) + b. Keeping the origin apart keeps them accurate far from 0.
#[derive(Debug, Clone)]
pub(crate) struct Hyperplanes {
    /// One plane after another.
    pub weights: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub frame: Frame,
    /// The intercepts about 0.
    plain_intercepts: Vec<f64>,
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
        Ok(Self { weights, intercepts, frame, plain_intercepts })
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

    /// `width` outputs for each row of `x`, which `convert` makes from the planes' values.
    pub fn map_rows(
        &self,
        x: Features<'_>,
        width: usize,
        convert: Convert<'_>,
    ) -> Result<Vec<f64>> {
        let (n_planes, n_features) = (self.intercepts.len(), self.n_features());
        let is_sparse = !crate::space::packs_densely(x);
        let block = parallel::block_length(n_planes * if is_sparse { 256 } else { n_features + 8 });
        map_blocks(x, block, n_planes, width, convert, &|x, rows, values| {
            match x.storage() {
                Storage::Sparse(sparse) if is_sparse => {
                    for (row, values) in rows.zip(values.chunks_exact_mut(n_planes)) {
                        for (index, value) in values.iter_mut().enumerate() {
                            let (weights, mut sum) = self.plane(index);
                            sparse.for_each_in(row, |column, entry| sum += weights[column] * entry);
                            *value = sum;
                        }
                    }
                }
                _ => self.evaluate_dense(x, rows, values),
            }
            if values.iter().all(|value| value.is_finite()) {
                Ok(())
            } else {
                Err(x.non_finite_error())
            }
        })
    }

    fn evaluate_dense(&self, x: Features<'_>, rows: std::ops::Range<usize>, values: &mut [f64]) {
        let (n_planes, n_features) = (self.intercepts.len(), self.n_features());
        let height = 4096_usize.div_ceil(n_features).max(32).min(rows.len());
        let mut tile = vec![0.0; height * n_features];
        for (rows, values) in
            parallel::blocks(rows, height).zip(values.chunks_mut(height * n_planes))
        {
            self.frame.pack_rows(x, rows, &mut tile, n_features);
            dispatch!(|simd| for (row, values) in
                tile.chunks_exact(n_features).zip(values.chunks_exact_mut(n_planes))
            {
                let planes = self.weights.chunks_exact(n_features).zip(&self.intercepts);
                for (value, (weights, intercept)) in values.iter_mut().zip(planes) {
                    *value = dot_in(simd, row, weights) + intercept;
                }
            });
        }
    }
}
