//! A center and a positive definite shape: what elliptical distributions have in common.

use std::fmt;

use statlearn_compute::dispatch;
use statlearn_compute::distance::SquaredDifference;
use statlearn_core::faer::Mat;
use statlearn_core::{Brief, Error, ErrorKind, Features, Result, check, try_mat};
use statlearn_linalg_utils::Cholesky;

use super::row_family::{check_center, out_of_range};
use super::shape::Shape;
use crate::mixture::fast::tiles::{self, GROUP};
use crate::mixture::samples::Rows;

/// A given matrix is symmetric if its correlations are to this much, as ones from `f32` are.
const SYMMETRY_TOLERANCE: f64 = 1e-6;
/// The shares of itself by which the diagonal of a singular estimate grows, in turn.
const LIFTS: [f64; 4] = [0.0, 1e-12, 1e-9, 1e-6];
/// A feature that keeps less than this share of its variance, given those before it, is dependent on
/// them up to rounding.
const LEAST_CONDITIONAL_VARIANCE: f64 = 1e-13;

#[derive(Clone, PartialEq)]
enum Whitening {
    /// One over each standard deviation.
    Axes(Vec<f64>),
    /// The Cholesky factor L, and L⁻¹ as [`tiles::whitened_squares`] takes it.
    Triangle(Mat<f64>, Vec<[f64; GROUP]>),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Ellipsoid {
    /// Padded with zeros to whole groups.
    center: Vec<f64>,
    n_features: usize,
    pub shape: Shape,
    whitening: Whitening,
    pub log_determinant: f64,
    pub collapsed: bool,
}

impl fmt::Debug for Ellipsoid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ellipsoid")
            .field("center", &Brief(self.center()))
            .field("shape", &Brief(&self.shape))
            .finish_non_exhaustive()
    }
}

impl Ellipsoid {
    /// It is `None` unless the shape is positive definite.
    pub fn new(center: &[f64], shape: Shape) -> Option<Self> {
        let p = center.len();
        let (whitening, log_determinant) = match &shape {
            Shape::Diagonal(diagonal) => {
                let factors = diagonal.iter().map(|variance| 1.0 / variance.sqrt()).collect();
                (Whitening::Axes(factors), diagonal.iter().map(|variance| variance.ln()).sum())
            }
            Shape::Full(matrix) => {
                let factor = Cholesky::new(matrix.as_ref())?;
                let packed = tiles::pack_triangle(factor.inverse_lower().as_ref());
                (Whitening::Triangle(factor.lower().to_owned(), packed), factor.log_determinant())
            }
        };
        let mut center = center.to_vec();
        center.resize(p.next_multiple_of(GROUP), 0.0);
        f64::is_finite(log_determinant).then_some(Self {
            center,
            n_features: p,
            shape,
            whitening,
            log_determinant,
            collapsed: false,
        })
    }

    /// From a user's center and shape.
    pub fn checked(center: &[f64], shape: Shape) -> Result<Self> {
        check_center("the center", center)?;
        let p = center.len();
        let invalid = |problem: &str| {
            Error::new(ErrorKind::InvalidData, format!("the covariance or shape must be {problem}"))
        };
        match &shape {
            Shape::Diagonal(diagonal) => check::length("variances", diagonal.len(), p)?,
            Shape::Full(matrix) if matrix.shape() != (p, p) => {
                return Err(invalid(&format!("{p} × {p}")));
            }
            Shape::Full(matrix) => {
                Features::from(matrix).check_finite().map_err(|_| invalid("finite"))?;
                let size = |i: usize| matrix[(i, i)].abs().sqrt();
                let differs = |i: usize, j: usize| {
                    (matrix[(i, j)] - matrix[(j, i)]).abs() > SYMMETRY_TOLERANCE * size(i) * size(j)
                };
                if (0..p).any(|i| (0..i).any(|j| differs(i, j))) {
                    return Err(invalid("symmetric"));
                }
            }
        }
        Self::new(center, shape).ok_or_else(|| invalid("finite and positive definite"))
    }

    /// From an estimated shape, to whose diagonal `ridge` has been added. If rounding has left it
    /// singular even so, the diagonal grows until it is not.
    pub fn estimated(center: &[f64], mut shape: Shape, ridge: &[f64]) -> Result<Self> {
        if !(0..center.len()).all(|j| center[j].is_finite() && shape.entry(j, j).is_finite()) {
            return Err(out_of_range());
        }
        for lift in LIFTS {
            shape.map(|i, j, entry| if i == j { entry * (1.0 + lift) } else { entry });
            let Some(ellipsoid) = Self::new(center, shape.clone()) else { continue };
            let conditional_variance = |j: usize| match &ellipsoid.whitening {
                Whitening::Axes(_) => shape.entry(j, j),
                Whitening::Triangle(lower, _) => lower[(j, j)].powi(2),
            };
            let is_independent =
                |j: usize| conditional_variance(j) > LEAST_CONDITIONAL_VARIANCE * shape.entry(j, j);
            if (0..center.len()).all(is_independent) {
                let collapsed = lift > 0.0 || ellipsoid.has_direction_within(ridge);
                return Ok(Self { collapsed, ..ellipsoid });
            }
        }
        let message =
            "a component has no spread in some feature; set a regularization above 0, or lower k";
        Err(Error::new(ErrorKind::Degenerate, message))
    }

    /// Whether the ridge makes up most of the variance along one of the whitening directions.
    fn has_direction_within(&self, ridge: &[f64]) -> bool {
        self.whitened_variances(ridge).any(|share| share > 0.5)
    }

    /// The diagonal of L⁻¹DL⁻ᵀ for D = diag(`variances`). Its sum is the trace of Σ⁻¹D.
    pub fn whitened_variances(&self, variances: &[f64]) -> impl Iterator<Item = f64> {
        (0..variances.len()).map(move |i| match &self.whitening {
            Whitening::Axes(factors) => factors[i] * variances[i] * factors[i],
            Whitening::Triangle(_, packed) => {
                let row = tiles::packed_row(packed, i);
                row.zip(variances).map(|(entry, variance)| entry * variance * entry).sum()
            }
        })
    }

    pub fn center(&self) -> &[f64] {
        &self.center[..self.n_features]
    }

    pub fn entry(&self, row: usize, column: usize) -> f64 {
        self.shape.entry(row, column)
    }

    pub fn matrix(&self) -> Result<Mat<f64>> {
        let mut matrix = try_mat("the covariance matrix", self.n_features, self.n_features)?;
        match &self.shape {
            Shape::Diagonal(diagonal) => {
                diagonal.iter().enumerate().for_each(|(j, &v)| matrix[(j, j)] = v)
            }
            Shape::Full(full) => matrix.copy_from(full),
        }
        Ok(matrix)
    }

    /// Appends center + L·z, which has this shape for covariance if z has the identity.
    pub fn push_unwhitened(&self, z: &[f64], values: &mut Vec<f64>) {
        values.extend(self.center().iter().enumerate().map(|(i, center)| match &self.whitening {
            Whitening::Axes(factors) => center + z[i] / factors[i],
            Whitening::Triangle(lower, _) => {
                center + (0..=i).map(|j| lower[(i, j)] * z[j]).sum::<f64>()
            }
        }));
    }

    /// Writes each row's squared Mahalanobis distance from `ellipsoid(j)` into line j.
    pub fn squared_distances<'a>(
        ellipsoid: &dyn Fn(usize) -> &'a Self,
        rows: Rows<'_>,
        lines: &mut [&mut [f64]],
    ) {
        dispatch!(|simd| tiles::score_tiles(
            rows,
            lines,
            #[inline(always)]
            |component, tile, scratch, sums| {
                let Self { center, whitening, .. } = ellipsoid(component);
                match whitening {
                    Whitening::Axes(factors) => {
                        tiles::axis_sums(simd, SquaredDifference, tile, center, factors, sums)
                    }
                    Whitening::Triangle(_, packed) => {
                        tiles::whitened_squares(simd, tile, center, packed, scratch, sums)
                    }
                }
            }
        ));
    }
}
