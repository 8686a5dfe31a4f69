//! Residuals and the influence of each row, computed when they are first asked for.

use statlearn_compute::slices::dot;
use statlearn_compute::{column, parallel, product};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Error, Monitor, Result, try_zeros};

use super::table::Inference;
use super::wald::Test;
use crate::fast::absorbed::groups::Groups;
use crate::fast::absorbed::projection::Projection;
use crate::objective::family::Distribution;
use crate::solvers::absorbed::levels::Levels;

/// A leverage closer than this to 1 is 1, but for rounding.
pub(super) const FULL_LEVERAGE: f64 = 1.0 - 1e-10;

/// A kind of residual.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Residuals {
    /// y − μ, where a binomial y is the share of successes.
    Response,
    /// (y − μ)/√(V(μ)/precision).
    Pearson,
    /// The signed root of the row's part of the deviance.
    Deviance,
}

impl Inference {
    /// Each row's fitted linear predictor, which for least squares is its fitted value.
    pub fn linear_predictors(&self) -> &[f64] {
        &self.rows.eta
    }

    /// A residual for each row.
    pub fn residuals(&self, kind: Residuals) -> &[f64] {
        let rows = &self.rows;
        let signed_roots = |square: &(dyn Fn(usize) -> f64 + Sync)| {
            let signs = self.residuals(Residuals::Response);
            rows.each(|row| square(row).sqrt().copysign(signs[row]))
        };
        parallel::cached(&self.residuals[kind as usize], || match kind {
            Residuals::Response => rows.residuals(),
            Residuals::Pearson => signed_roots(&|row| rows.pearson_square(row)),
            Residuals::Deviance => signed_roots(&|row| rows.deviance_of(row)),
        })
    }

    /// The diagonal of the hat matrix.
    ///
    /// If absorbed factors have over 6,000 levels beside those of the largest, each of those takes two
    /// projections. Should memory run out, or one of them fail, this is empty, as are the diagnostics
    /// that need it, and [`try_leverages`](Self::try_leverages) gives the cause.
    pub fn leverages(&self) -> &[f64] {
        self.try_leverages().unwrap_or_default()
    }

    /// The [`leverages`](Self::leverages), or why they could not be computed.
    pub fn try_leverages(&self) -> Result<&[f64]> {
        parallel::cached(&self.leverages, || self.compute_leverages())
            .as_deref()
            .map_err(Error::clone)
    }

    /// hᵢ = wᵢ·‖zᵢ‖², for the weight of IRLS and the whitened row.
    fn compute_leverages(&self) -> Result<Vec<f64>> {
        let rows = &self.rows;
        let x = rows.x.view();
        let root = &self.information.root;
        let mut squares = match x.absorbed() {
            None => vec![root[(0, 0)].powi(2); rows.len()],
            Some(factors) => {
                let groups = Groups::new(Levels::new(factors)?);
                Projection::new(&groups, rows.curvatures().as_deref(), Monitor::default())
                    .unit_leverages()?
            }
        };
        let whitening = root.submatrix(1, 1, root.nrows() - 1, root.ncols() - 1);
        self.information.center.of(x)?.fill_from_bands(
            whitening,
            &mut squares,
            |_, band, squares| {
                for k in 0..band.ncols() {
                    squares
                        .iter_mut()
                        .zip(column(band, k))
                        .for_each(|(square, z)| *square += z * z);
                }
            },
        )?;
        Ok(rows.each(|row| match squares[row] * rows.prior(row) * rows.expected(row) {
            leverage if (FULL_LEVERAGE..2.0 - FULL_LEVERAGE).contains(&leverage) => 1.0,
            leverage => leverage,
        }))
    }

    /// A figure from each row's deviance residual, Pearson residual and leverage, where it is finite.
    fn per_row(&self, figure: impl Fn(f64, f64, f64) -> f64) -> Vec<Option<f64>> {
        let deviance = self.residuals(Residuals::Deviance);
        let pearson = self.residuals(Residuals::Pearson);
        let of_row = |(row, &h): (usize, &f64)| figure(deviance[row], pearson[row], h);
        self.leverages()
            .iter()
            .enumerate()
            .map(of_row)
            .map(|v| v.is_finite().then_some(v))
            .collect()
    }

    /// The residual deviation of the fit without a row.
    fn deviation_without(&self, residual: f64, leverage: f64) -> f64 {
        ((self.deviance() - residual * residual / (1.0 - leverage)) / (self.residual_df() - 1.0))
            .sqrt()
    }

    /// Each deviance residual over its standard error, as R's `rstandard`.
    pub fn standardized_residuals(&self) -> Vec<Option<f64>> {
        self.per_row(|residual, _, h| residual / (self.dispersion * (1.0 - h)).sqrt())
    }

    /// Each residual as the fit without its row would judge it, as R's `rstudent`. For a GLM, that is
    /// Williams's (1987) approximation.
    pub fn studentized_residuals(&self) -> Vec<Option<f64>> {
        let has_dispersion = self.model.family.has_dispersion();
        self.per_row(|residual, pearson, h| {
            let deviation = if has_dispersion { self.deviation_without(residual, h) } else { 1.0 };
            (residual * residual + h * pearson * pearson / (1.0 - h)).sqrt().copysign(residual)
                / deviation
        })
    }

    /// Cook's distance of each row.
    pub fn cooks_distances(&self) -> Vec<Option<f64>> {
        let scale = self.dispersion * self.rank() as f64;
        self.per_row(|_, pearson, h| (pearson / (1.0 - h)).powi(2) * h / scale)
    }

    /// How far each row moves its own fitted value, in standard errors, as R's `dffits`.
    pub fn dffits(&self) -> Vec<Option<f64>> {
        self.per_row(|residual, _, h| {
            residual * h.sqrt() / ((1.0 - h) * self.deviation_without(residual, h))
        })
    }

    /// How far each row moves each of the [`terms`](crate::Estimates::terms), in standard errors, as R's
    /// `dfbetas`. It has a row for each row, which is NaN where the leverage is 1.
    pub fn dfbetas(&self) -> Result<Mat<f64>> {
        let rows = &self.rows;
        let leverages = self.try_leverages()?;
        let residuals = self.residuals(Residuals::Deviance);
        let n_terms = self.parameters.len();
        let mut unit_roots = self.roots.clone();
        for term in 0..n_terms {
            let root = unit_roots.col_as_slice_mut(term);
            let length = dot(root, root).sqrt();
            root.iter_mut().for_each(|value| *value /= length);
        }
        // Takes (1, x − center) to (XᵀWX)⁻¹x, with each term in units of its unscaled standard error.
        let map = product(self.information.root.as_ref(), unit_roots.as_ref());
        let mut changes = try_zeros("the DFBETAS", rows.len(), n_terms)?;
        let centered = self.information.center.of(rows.x.view())?;
        centered.fill_from_bands(
            map.subrows(1, map.nrows() - 1),
            &mut changes,
            |band, products, changes| {
                for (i, (row, changes)) in band.zip(changes.chunks_mut(n_terms)).enumerate() {
                    let (residual, h) = (residuals[row], leverages[row]);
                    let deviation =
                        if h < 1.0 { self.deviation_without(residual, h) } else { f64::NAN };
                    let factor = (rows.prior(row) * rows.expected(row)).sqrt() * residual
                        / ((1.0 - h) * deviation);
                    (0..n_terms).for_each(|term| {
                        changes[term] = factor * (map[(0, term)] + products[(i, term)])
                    });
                }
            },
        )?;
        Ok(MatRef::from_row_major_slice(&changes, rows.len(), n_terms).to_owned())
    }

    /// For counts, and for successes in several trials, Pearson's χ² test that they vary no more than
    /// the family allows. The statistic over its degrees of freedom estimates the dispersion.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Family, Glm};
    ///
    /// let (x, y) = ([[0.0], [0.0], [1.0], [1.0]], [1.0, 19.0, 5.0, 55.0]);
    /// let fit = Glm::new(Family::poisson()).fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// assert!(fit.overdispersion().unwrap().p_value < 1e-6);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn overdispersion(&self) -> Option<Test> {
        let family = self.model.family;
        let rows = &self.rows;
        let is_count = match family.distribution() {
            Distribution::Binomial => rows.loss.y.iter().any(|share| share.fract() != 0.0),
            distribution => matches!(
                distribution,
                Distribution::Poisson | Distribution::NegativeBinomial { .. }
            ),
        };
        let is_testable = is_count
            && !family.has_dispersion()
            && self.shows_likelihood
            && self.residual_df() >= 1.0;
        is_testable.then(|| Test::chi_squared(rows.pearson_squares(), self.residual_df()))
    }
}
