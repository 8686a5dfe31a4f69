//! The means and the covariances of normal classes (Hastie, Tibshirani and Friedman, 2009, section 4.3).

use statlearn_compute::{ByRows, parallel};
use statlearn_core::faer::{Mat, Scale};
use statlearn_core::{Data, Error, ErrorKind, Features, Monitor, Result};
use statlearn_linalg_utils::{Moments, Rows};

use super::least_squares::InOrder;
use crate::models::discriminant_model::Normals;

/// A class's rows are copied in blocks of about this many entries, which stay in cache.
const BLOCK_ENTRIES: usize = 1 << 17;
/// A block has at least this many rows for each column, so that merging its moments costs little.
const ROWS_PER_COLUMN: usize = 16;
/// A column is dependent if the earlier ones leave under this share of its variance.
const DEPENDENT: f64 = 1e-11;

fn moments_of(
    x: Features<'_>,
    rows: &[usize],
    weights: Option<&[f64]>,
    monitor: Monitor<'_>,
) -> Result<Moments> {
    let p = x.n_columns();
    let of_block = |block: std::ops::Range<usize>| {
        let rows = &rows[block];
        let weights = weights.map(|weights| Vec::from_iter(rows.iter().map(|&row| weights[row])));
        Rows { x: x.select(rows)?.view(), y: None, weights: weights.as_deref(), monitor }.moments()
    };
    let merge = |left: Result<Moments>, right: Result<Moments>| {
        let mut left = left?;
        left.merge(&right?).map(|()| left)
    };
    // An error must name the row of x, and not that of a block.
    parallel::reduce(rows.len(), (BLOCK_ENTRIES / p).max(ROWS_PER_COLUMN * p), of_block, merge)
        .map_err(|error| x.check_finite().err().unwrap_or(error))
}

/// Each class's moments, from its rows of positive weight.
pub(crate) fn class_moments(
    data: Data<'_>,
    codes: &[u32],
    n_classes: usize,
) -> Result<Vec<Moments>> {
    let weights = data.sample_weights();
    let by_rows = ByRows::new(data.x())?;
    let x = by_rows.view().names(data.x().column_names());
    let mut members = vec![Vec::new(); n_classes];
    for (row, &code) in
        codes.iter().enumerate().filter(|&(row, _)| weights.is_none_or(|w| w[row] > 0.0))
    {
        members[code as usize].push(row);
    }
    if weights.is_some() {
        x.check_finite()?;
    }
    let work = (x.n_rows() / n_classes).saturating_mul(x.n_columns().pow(2));
    parallel::map_sized(&members, work, |rows| moments_of(x, rows, weights, data.monitor()))
        .into_iter()
        .collect()
}

/// What a fit needs beside the moments.
pub(crate) struct Fit<'a> {
    pub is_quadratic: bool,
    pub shrinkage: f64,
    pub priors: Vec<f64>,
    pub x: Features<'a>,
    /// A class, as a message names it.
    pub mention: &'a dyn Fn(usize) -> String,
}

impl Fit<'_> {
    pub(crate) fn normals(self, classes: &[Moments]) -> Result<Normals> {
        let mut all = Moments::new();
        classes.iter().try_for_each(|class| all.merge(class))?;
        let summary = all.summary()?;
        let p = all.n_features();
        let freedom = all.total_weight() - classes.len() as f64;
        if freedom <= DEPENDENT * all.total_weight() {
            return Err(degenerate(
                "the classes' covariance needs more observations than classes".to_owned(),
            ));
        }
        let mut pooled = Mat::zeros(p, p);
        classes.iter().for_each(|class| pooled += Scale(freedom.recip()) * class.cross_products());
        let shrunk = |covariance: &Mat<f64>| {
            let target = |i: usize, j: usize| if i == j { pooled[(j, j)] } else { 0.0 };
            Mat::from_fn(p, p, |i, j| {
                (1.0 - self.shrinkage) * covariance[(i, j)] + self.shrinkage * target(i, j)
            })
        };
        let floor = |covariance: &Mat<f64>, j: usize| {
            (DEPENDENT * covariance[(j, j)]).max((summary.precision * summary.magnitude(j)).powi(2))
        };

        // A column that is dependent over all the rows says nothing. One that is so only within the
        // classes would tell them apart with certainty.
        let within = shrunk(&pooled);
        let total = &within + Scale(freedom.recip()) * all.cross_products() - &pooled;
        let kept = InOrder::new(total.as_ref(), &Vec::from_iter((0..p).map(|j| floor(&total, j))));
        let factorise = |covariance: &Mat<f64>, place: String| {
            let mut floors = vec![f64::INFINITY; p];
            kept.kept
                .iter()
                .for_each(|&j| floors[j] = floor(covariance, j).max(DEPENDENT * within[(j, j)]));
            let factor = InOrder::new(covariance.as_ref(), &floors);
            let Some(&j) = kept.kept.iter().find(|j| factor.kept.binary_search(j).is_err()) else {
                return Ok(factor);
            };
            let remedy = if pooled[(j, j)] > floor(&total, j) {
                "set shrinkage, or use fewer columns"
            } else {
                "drop it"
            };
            let column = self.x.column_names().mention(j);
            Err(degenerate(format!(
                "within {place}, {column} is constant or a combination of the earlier columns; {remedy}"
            )))
        };
        let of_class = |(k, class): (usize, &Moments)| {
            if class.total_weight() <= 1.0 {
                return Err(degenerate(format!(
                    "class {} needs more than one observation for its covariance",
                    (self.mention)(k)
                )));
            }
            let covariance = Scale((class.total_weight() - 1.0).recip()) * class.cross_products();
            factorise(&shrunk(&covariance), format!("class {}", (self.mention)(k)))
        };
        let factors: Vec<InOrder> = match self.is_quadratic {
            true => classes.iter().enumerate().map(of_class).collect::<Result<_>>()?,
            false => vec![factorise(&within, "every class".to_owned())?],
        };

        let means = Vec::from_iter(classes.iter().map(Moments::means));
        Normals::new(
            self.priors.clone(),
            Mat::from_fn(p, classes.len(), |j, k| means[k][j]),
            factors.iter().map(InOrder::whitening).collect(),
            factors
                .iter()
                .map(|factor| factor.left().map(|(_, variance)| variance.ln()).sum())
                .collect(),
            self.x.column_names().clone(),
        )
    }
}

fn degenerate(message: String) -> Error {
    Error::new(ErrorKind::Degenerate, message)
}
