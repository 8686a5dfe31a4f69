//! Independent, well-scaled columns that span the same fits as X and the intercept.

use statlearn_compute::slices::{all_finite, dot};
use statlearn_compute::{
    Design, Frame, as_column, as_column_mut, column, flatten, gram, product, try_huge_mat,
    weigh_rows,
};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Axis, Compressed, Error, ErrorKind, Features, Monitor, Report, Result};
use statlearn_linalg_utils::Rows;

use super::least_squares::{Factor, InOrder, LeastSquares};
use crate::fast::cost::MOST_HELD;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;

/// Where a model's intercept is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intercept {
    None,
    /// The basis's first column is constant.
    Column,
    /// In other parameters, such as thresholds.
    Elsewhere,
}

impl From<bool> for Intercept {
    fn from(has_intercept: bool) -> Self {
        if has_intercept { Self::Column } else { Self::None }
    }
}

enum Stored {
    Dense(Mat<f64>),
    Sparse(Compressed),
}

/// A copy Z of the features. Dense ones become orthogonal, with mean squares of 1. Sparse ones are
/// only scaled, and stay sparse.
pub(crate) struct Basis {
    stored: Stored,
    /// Takes coefficients of Z to the intercept and then the slopes of X.
    pub to_coefficients: Mat<f64>,
    pub factor: Factor,
    pub intercept: Intercept,
}

/// The centers of the sparse columns that are mostly filled, and so lose nothing by being centered.
/// No other column can have a mean that dwarfs its spread.
pub(crate) fn centers_of_filled_columns(x: Features<'_>, center: &[f64]) -> Vec<(usize, f64)> {
    let mut counts = vec![0; x.n_columns()];
    x.for_each_stored(|_, j, _| counts[j] += 1);
    center.iter().copied().enumerate().filter(|&(j, _)| 2 * counts[j] > x.n_rows()).collect()
}

impl Basis {
    pub(crate) fn new(
        x: Features<'_>,
        weights: Option<&[f64]>,
        intercept: Intercept,
        monitor: Monitor<'_>,
    ) -> Result<Self> {
        let (n, p) = x.shape();
        if n.min(p) > MOST_HELD {
            let message =
                format!("x has {p} columns, and the limit for this method is {MOST_HELD}");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let rows = Rows { x, y: None, weights, monitor };
        let factor =
            LeastSquares { intercept: intercept != Intercept::None, ridge: 0.0 }.factor(rows)?;
        Self::with_factor(x, factor, intercept)
    }

    /// The basis of dense rows that are not at hand. Its Z is only that of their center.
    #[cfg(feature = "stream")]
    pub(crate) fn without_rows(factor: Factor, intercept: Intercept) -> Result<Self> {
        let center = factor.center().to_vec();
        Self::with_factor(Features::row(&center), factor, intercept)
    }

    fn with_factor(x: Features<'_>, factor: Factor, intercept: Intercept) -> Result<Self> {
        let (n, p) = x.shape();
        let first = usize::from(intercept == Intercept::Column);
        let rank = factor.kept().len();
        let mut to_coefficients = Mat::zeros(p + 1, first + rank);
        let mut shift = factor.center().to_vec();
        let stored = if x.is_sparse() {
            shift.fill(0.0);
            centers_of_filled_columns(x, factor.center()).iter().for_each(|&(j, c)| shift[j] = c);
            let columns = Compressed::new(x, Axis::Columns)?;
            let mut z = Compressed::empty(Axis::Columns, n)?;
            (0..first).try_for_each(|_| z.push_line((0..n).map(|row| (row, 1.0))))?;
            for (k, &j) in factor.kept().iter().enumerate() {
                let scale = factor.spread(j).recip();
                to_coefficients[(j + 1, first + k)] = scale;
                let (rows, values) = columns.line(j);
                let stored = rows.iter().map(|&row| row as usize).zip(values.iter().copied());
                let shifted = if shift[j] == 0.0 { 0..0 } else { 0..n };
                z.push_line(stored.chain(shifted.map(|row| (row, -shift[j]))))?;
            }
            z.map_stored(|_, k, value| match k.checked_sub(first) {
                Some(kept) => value * to_coefficients[(factor.kept()[kept] + 1, k)],
                None => value,
            });
            Stored::Sparse(Compressed::new(&z, Axis::Rows)?)
        } else {
            let whitening = factor.whitening() * factor.total_weight().sqrt();
            to_coefficients.submatrix_mut(1, first, p, rank).copy_from(&whitening);
            let mut z = try_huge_mat("an orthogonal copy of x", n, first + rank)?;
            z.subcols_mut(0, first).fill(1.0);
            if rank > 0 {
                Design::about(x, &shift).add_times(z.subcols_mut(first, rank), whitening.as_ref());
            }
            Stored::Dense(z)
        };
        for k in 0..first + rank {
            let at_shift = dot(&shift, &to_coefficients.col_as_slice(k)[1..]);
            to_coefficients[(0, k)] = f64::from(k < first) - at_shift;
        }
        Ok(Self { stored, to_coefficients, factor, intercept })
    }

    pub(crate) fn z(&self) -> Features<'_> {
        match &self.stored {
            Stored::Dense(z) => z.into(),
            Stored::Sparse(z) => z.into(),
        }
    }

    /// The number of columns of Z.
    pub(crate) fn len(&self) -> usize {
        self.to_coefficients.ncols()
    }

    /// The model whose coefficients on Z are γ. Dependent columns get slopes of 0.
    pub(crate) fn coefficients(&self, gamma: &[f64], report: Report) -> Result<Coefficients> {
        let mut slopes = flatten(product(self.to_coefficients.as_ref(), as_column(gamma)).as_ref());
        let intercept = slopes.remove(0);
        let fitted = Coefficients::new(vec![intercept], slopes, self.intercept != Intercept::None);
        let overflow =
            |_| Error::new(ErrorKind::Numerical, "the coefficients overflow; rescale x or y");
        Coefficients { dependent: self.factor.dependent().to_vec(), report, ..fitted }
            .checked()
            .map_err(overflow)
    }
}

/// Z·γ.
pub(crate) fn times(z: Features<'_>, gamma: &[f64]) -> Vec<f64> {
    let mut eta = vec![0.0; z.n_rows()];
    if !gamma.is_empty() {
        Design::plain(z).add_times(as_column_mut(&mut eta), as_column(gamma));
    }
    eta
}

/// Zᵀ·values.
pub(crate) fn transpose_times(z: Features<'_>, values: &[f64]) -> Result<Vec<f64>> {
    if z.n_columns() == 0 {
        return Ok(Vec::new());
    }
    Ok(flatten(Design::plain(z).transpose_times(as_column(values))?.as_ref()))
}

/// ZᵀWZ, for weights of at least 0.
pub(crate) fn weighted_gram(z: Features<'_>, weights: &[f64]) -> Result<Mat<f64>> {
    let (n, q) = z.shape();
    if q == 0 || weights.iter().all(|&weight| weight == 0.0) {
        return Ok(Mat::zeros(q, q));
    }
    if z.is_sparse() {
        let rows = Rows { x: z, y: None, weights: Some(weights), monitor: Monitor::default() };
        return Ok(rows.moments()?.cross_products_about(false));
    }
    let frame = Frame::identity(q);
    gram(n, q, &|rows, tile, stride| {
        frame.pack_rows(z, rows.clone(), tile, stride);
        weigh_rows(tile, stride, &weights[rows]);
        Ok(())
    })
}

/// Each row's zᵀTTᵀz, for a `whitening` T.
pub(crate) fn squared_lengths(design: &Design<'_>, whitening: MatRef<'_, f64>) -> Result<Vec<f64>> {
    let mut squares = vec![0.0; design.n_rows()];
    if whitening.ncols() > 0 {
        design.fill_from_bands(whitening, &mut squares, |_, band, squares| {
            for k in 0..band.ncols() {
                let values = column(band, k);
                squares.iter_mut().zip(values).for_each(|(square, z)| *square += z * z);
            }
        })?;
    }
    Ok(squares)
}

/// The coefficients of least squares on Z.
pub(crate) fn least_squares(z: Features<'_>, y: &[f64], weights: &[f64]) -> Result<Vec<f64>> {
    let weighted = Vec::from_iter(y.iter().zip(weights).map(|(y, weight)| y * weight));
    let mut gamma = transpose_times(z, &weighted)?;
    let gram = weighted_gram(z, weights)?;
    InOrder::new(gram.as_ref(), &vec![0.0; gamma.len()]).solve(&mut gamma);
    if all_finite(&gamma) { Ok(gamma) } else { Err(z.non_finite_error()) }
}

/// The coefficients on Z that bring the linear predictors, with their offsets, nearest to a constant.
pub(crate) fn nearest_to_constant(
    z: Features<'_>,
    loss: &Loss<'_>,
    constant: f64,
) -> Result<Vec<f64>> {
    let rows = 0..loss.n_rows();
    let targets = Vec::from_iter(rows.clone().map(|row| constant - loss.offset(row)));
    least_squares(z, &targets, &Vec::from_iter(rows.map(|row| loss.weight(row))))
}
