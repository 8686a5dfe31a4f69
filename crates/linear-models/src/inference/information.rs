//! Fisher's information XᵀWX of a GLM, factorised.

use statlearn_compute::Frame;
use statlearn_compute::slices::sum;
use statlearn_core::faer::Mat;
use statlearn_core::{Factors, Monitor, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::centered::Center;
use super::m_estimate::other_data;
use super::observations::Observations;
use crate::fast::absorbed::groups::Groups;
use crate::fast::absorbed::projection::Projection;
use crate::fast::absorbed::within::{Columns, PRECISE, Within};
use crate::models::linear_model::LinearModel;
use crate::solvers::absorbed::levels::Levels;
use crate::solvers::least_squares::{InOrder, LeastSquares, NullSpace, RowSums};

#[derive(Clone)]
pub(super) struct Information {
    pub center: Center,
    /// Maps whitened coordinates to the fit at the center, and to the slopes. With absorbed factors,
    /// the first row and column are 0.
    pub root: Mat<f64>,
    /// The sum of the rows' weights.
    pub total: f64,
    pub null_space: NullSpace,
    /// Each column's variance inflation factor; `None` for a dependent one.
    pub inflations: Vec<Option<f64>>,
    /// The root mean square of each column.
    pub magnitudes: Vec<f64>,
}

fn root_from(whitening: &Mat<f64>, of_intercept: f64) -> Mat<f64> {
    let (p, rank) = whitening.shape();
    let mut root = Mat::zeros(p + 1, rank + 1);
    root[(0, 0)] = of_intercept;
    root.submatrix_mut(1, 1, p, rank).copy_from(whitening);
    root
}

impl Information {
    /// It also moves the model to the same fit with slopes of 0 on the dependent columns.
    pub(super) fn new(model: &mut LinearModel, weighted: impl RowSums) -> Result<Self> {
        let fitted = &mut model.fitted;
        let problem = LeastSquares { intercept: fitted.has_intercept, ridge: 0.0 };
        let factor = problem.precise_factor(weighted, &fitted.dependent)?;
        fitted.intercepts[0] += factor.concentrate(&mut fitted.slopes);
        fitted.dependent = factor.dependent().to_vec();

        let mut inflations = vec![None; factor.center().len()];
        for (k, &j) in factor.kept().iter().enumerate() {
            inflations[j] = Some(factor.inflation(k));
        }
        Ok(Self {
            center: Center::at(factor.center().to_vec()),
            root: root_from(
                &factor.whitening(),
                f64::from(fitted.has_intercept) / factor.total_weight().sqrt(),
            ),
            total: factor.total_weight(),
            null_space: factor.null_space(),
            magnitudes: (0..inflations.len()).map(|j| factor.magnitude(j)).collect(),
            inflations,
        })
    }

    /// That of the slopes, once the factors' effects are eliminated.
    pub(super) fn absorbing(
        factors: &Factors,
        rows: &Observations,
        weights: Option<&[f64]>,
        monitor: Monitor<'_>,
    ) -> Result<Self> {
        let x = rows.x.view();
        let p = x.n_columns();
        let summary = ColumnSummary::new(x, weights)?;
        let frame = Frame::shifted(summary.means.clone());
        let columns = Columns { x, frame: &frame, response: None };
        let groups = Groups::new(Levels::new(factors)?);
        let projection = Projection::new(&groups, weights, monitor);
        let mut floors = vec![0.0; p];
        rows.fitted.dependent.iter().for_each(|&j| floors[j] = f64::INFINITY);
        let within = Within::new(columns, weights, &projection, &Within::default(), PRECISE)?;
        let gram = within.gram(columns, weights, &groups.levels)?;
        let factor = InOrder::new(gram.as_ref(), &floors);
        if factor.dependent() != rows.fitted.dependent {
            return Err(other_data());
        }

        let whitening = factor.whitening();
        let mut inflations = vec![None; p];
        factor
            .kept
            .iter()
            .for_each(|&j| inflations[j] = Some(gram[(j, j)] * whitening.row(j).squared_norm_l2()));
        Ok(Self {
            root: root_from(&whitening, 0.0),
            total: weights.map_or(rows.len() as f64, sum),
            null_space: NullSpace { directions: Mat::new(), tolerances: Vec::new() },
            inflations,
            magnitudes: (0..p).map(|j| summary.magnitude(j)).collect(),
            center: Center { frame, within: Some(within) },
        })
    }
}
