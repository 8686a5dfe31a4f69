//! Classical scaling (Torgerson, 1952; Gower, 1966).
//!
//! If the distances are Euclidean, −½D² is the points' Gram matrix but for its centering. So this is
//! kernel PCA of that matrix.

use std::fmt;

use statlearn_compute::distance::{MetricPoints, largest_magnitude};
use statlearn_compute::{Frame, mirror_lower, parallel, try_huge_mat};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Metric, OwnedFeatures, Result, check, impl_fit,
    impl_step, try_zeros,
};
use statlearn_linalg_utils::Distances;

use crate::kernel_pca::{Gram, KernelPca, KernelPcaModel};

/// Classical multidimensional scaling, or principal coordinates: points in k dimensions whose inner
/// products are nearest, in least squares, to those that the distances imply.
///
/// It matches R's `cmdscale`, up to the signs of the axes. For Euclidean distances, it gives the scores of
/// [`Pca`](crate::Pca), which is cheaper. An axis whose eigenvalue is not above 0 has coordinates of 0.
/// It takes O(n²·k) time and 8n² bytes, and no weights.
///
/// ```
/// use statlearn_decomposition::{ClassicalScaling, Distances};
///
/// // Three towns on a road, 3 and then 6 apart.
/// let roads = Distances::from_condensed([3.0, 9.0, 6.0])?;
/// let map = ClassicalScaling::new(1).fit_distances(&roads)?;
/// assert!((map.coordinates().get(2, 0).unwrap() - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClassicalScaling {
    n_components: usize,
    metric: Metric,
}

impl_fit!(ClassicalScaling => ScalingModel);
impl_step!(ClassicalScaling: () => Dense);

impl ClassicalScaling {
    /// Finds `n_components` coordinates for each point, which may be at most n.
    pub fn new(n_components: usize) -> Self {
        Self { n_components, metric: Metric::Euclidean }
    }

    /// Sets the distance between rows. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Scales the distances between the dense rows of data that may have a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<ScalingModel> {
        Accepts::dense("ClassicalScaling").without_weights().unsupervised(&data)?;
        let points = MetricPoints::new(data.x(), self.metric)?;
        self.scale(
            &Distances::between(&points, data.monitor())?,
            data.with_x(data.x().without_names()),
        )
    }

    /// Scales given distances. The [`metric`](Self::metric) plays no part.
    pub fn fit_distances(&self, distances: &Distances) -> Result<ScalingModel> {
        self.scale(distances, Data::unlabeled(Features::column::<f64>(&[])))
    }

    fn scale(&self, distances: &Distances, data: Data<'_>) -> Result<ScalingModel> {
        let n = distances.n_points();
        let kernel_pca = KernelPca::new(self.n_components);
        kernel_pca.check(n)?;
        if n == 1 {
            return Err(Error::new(ErrorKind::Degenerate, "one point has no distances to scale"));
        }
        // In this unit no square overflows or vanishes.
        let unit = largest_magnitude(distances.condensed()).max(f64::MIN_POSITIVE);
        let mut values = try_huge_mat("the square matrix of distances", n, n)?;
        parallel::map_columns(&mut values, parallel::block_length(n), |first, columns| {
            for (j, column) in (first..).zip(columns) {
                let below = column[j + 1..].iter_mut().zip(distances.after(j));
                below.for_each(|(to, distance)| *to = inner_product(distance / unit));
            }
        });
        mirror_lower(&mut values);
        let gram = Gram { values, largest_entry: -inner_product(1.0), precision: f64::EPSILON };
        let axes = kernel_pca.fit_gram(gram, data)?;

        // The coefficients are u/√λ, for each eigenvector u, and the coordinates are u·√λ.
        let k = self.n_components;
        let factors = axes.variances().iter().map(|variance| variance * (n - 1) as f64 * unit);
        let frame = Frame { shift: vec![0.0; k], scale: factors.collect() };
        let mut coordinates: Vec<f64> = try_zeros("the coordinates", n, k)?;
        frame.pack_rows(axes.coefficients().transpose().into(), 0..n, &mut coordinates, k);
        ScalingModel::new(axes, unit, coordinates)
    }
}

fn inner_product(distance: f64) -> f64 {
    -0.5 * distance * distance
}

/// A fitted [`ClassicalScaling`].
#[derive(Debug, Clone, PartialEq)]
pub struct ScalingModel {
    /// Of the distances over the `unit`.
    axes: KernelPcaModel,
    unit: f64,
    coordinates: OwnedFeatures,
}

impl ScalingModel {
    fn new(axes: KernelPcaModel, unit: f64, coordinates: Vec<f64>) -> Result<Self> {
        check::positive("the greatest distance", unit)?;
        check::finite("the coordinates", &coordinates)?;
        let coordinates = OwnedFeatures::row_major(coordinates, axes.n_components())?;
        check::length("the coordinates", coordinates.n_rows(), axes.n_features())?;
        Ok(Self { axes, unit, coordinates })
    }

    /// A row for each point. On each axis, the point that is farthest from 0 is above it.
    pub fn coordinates(&self) -> &OwnedFeatures {
        &self.coordinates
    }

    /// Each axis's eigenvalue, which is the sum of its squared coordinates, the largest first.
    pub fn eigenvalues(&self) -> Vec<f64> {
        let divisor = (self.coordinates.n_rows() - 1) as f64;
        self.axes
            .variances()
            .iter()
            .map(|variance| variance * divisor * self.unit * self.unit)
            .collect()
    }

    /// The coordinates of new points (Gower, 1968), from a dense row for each, with its distance from each
    /// of the n points.
    pub fn place<'a>(&self, distances: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let distances = distances.into();
        let n = self.coordinates.n_rows();
        Accepts::dense("ClassicalScaling").prediction(distances, n)?;
        distances.check_finite()?;
        let mut products: Vec<f64> = try_zeros("a copy of the distances", distances.n_rows(), n)?;
        distances.for_each_stored(|row, column, distance| {
            products[row * n + column] = inner_product(distance / self.unit);
        });
        let scores = self
            .axes
            .transform(Features::row_major(&products, n)?)
            .map_err(|_| distances.non_finite_error())?;
        let k = scores.n_columns();
        let mut coordinates = vec![0.0; scores.n_rows() * k];
        scores
            .view()
            .for_each_stored(|row, axis, score| coordinates[row * k + axis] = score * self.unit);
        OwnedFeatures::row_major(coordinates, k)
    }
}

impl fmt::Display for ScalingModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (n, k) = self.coordinates.view().shape();
        write!(f, "classical scaling: {n} points in {k} dimensions")
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{KernelPcaModel, Result, ScalingModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        axes: KernelPcaModel,
        unit: f64,
        coordinates: Vec<f64>,
    }

    impl ScalingModel {
        fn to_wire(&self) -> V1 {
            let mut coordinates = Vec::new();
            let rows = self.coordinates.as_mat::<f64>().into_iter().flat_map(|all| all.row_iter());
            rows.for_each(|row| coordinates.extend(row.iter()));
            V1 { axes: self.axes.clone(), unit: self.unit, coordinates }
        }

        fn from_wire(V1 { axes, unit, coordinates }: V1) -> Result<Self> {
            Self::new(axes, unit, coordinates)
        }
    }

    statlearn_core::saved_model!(ScalingModel as "ScalingModel", version 1 as V1);
}
