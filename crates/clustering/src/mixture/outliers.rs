//! Confidence regions of Gaussian components, corrected for trimming.

use std::f64::consts::TAU;

use statlearn_compute::parallel;
use statlearn_core::faer::{Mat, Scale};
use statlearn_core::{Error, Features, Result, check};
use statlearn_linalg_utils::distributions::{chi_squared_cdf, chi_squared_quantile};
use statlearn_linalg_utils::least_where;

use super::component::Component;
use super::components::{Gaussian, GaussianParameters};
use super::fast::prediction::LONGEST_RUN;
use super::model::{MixtureModel, Training};
use super::samples::SampleData;
use super::trimming::Trimming;

/// A component is taken to have kept a share of its rows in this range. Below it the correction grows
/// without bound, and above it the χ² quantile does.
const LEAST_KEPT: f64 = 0.05;
const MOST_KEPT: f64 = 1.0 - 1e-12;
/// A cut at this squared radius for each feature leaves a Gaussian whole, to the last bit.
const FARTHEST_CUT: f64 = 1e6;

/// An ellipse in the plane of two features.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ellipse {
    /// Its center.
    pub center: [f64; 2],
    /// Half its length, and half its width.
    pub semi_axes: [f64; 2],
    /// The angle of its long axis, in radians from the first feature towards the second.
    pub angle: f64,
}

impl Ellipse {
    /// `count` points around its edge, at equal steps of the parameter.
    pub fn outline(self, count: usize) -> impl Iterator<Item = [f64; 2]> {
        let (sin, cos) = self.angle.sin_cos();
        (0..count).map(move |step| {
            let (across, along) = (TAU * step as f64 / count as f64).sin_cos();
            let along = along * self.semi_axes[0];
            let across = across * self.semi_axes[1];
            [
                self.center[0] + cos * along - sin * across,
                self.center[1] + sin * along + cos * across,
            ]
        })
    }
}

impl MixtureModel<Gaussian> {
    /// A component's covariance as it would be without trimming.
    ///
    /// Trimming cuts off a Gaussian's tails, which shrinks its fitted covariance. The correction
    /// follows from where the cut falls in this component, so it fades when the trimmed rows were
    /// distant outliers.
    pub fn corrected_covariance(&self, component: usize) -> Result<Mat<f64>> {
        let mut covariance = self.component(component)?.covariance()?;
        covariance *= Scale(self.inflation(component));
        Ok(covariance)
    }

    /// The ellipse that holds the share `level` of a component, seen in the plane of two
    /// `features`. It is corrected for trimming.
    pub fn ellipse(&self, component: usize, features: [usize; 2], level: f64) -> Result<Ellipse> {
        check::proper_fraction("level", level)?;
        let parameters = self.component(component)?;
        let [i, j] = features;
        let p = parameters.mean().len();
        if i == j || i.max(j) >= p {
            return Err(Error::setting(
                "features",
                format_args!("{features:?}"),
                format_args!("different, and below {p}"),
            ));
        }
        // The eigenvalues of the matrix [a c; c b]. Their product is its determinant.
        let a = parameters.0.entry(i, i);
        let b = parameters.0.entry(j, j);
        let c = parameters.0.entry(i, j);
        let major = a.midpoint(b) + ((a - b) / 2.0).hypot(c);
        let minor = (a / major * b - c / major * c).max(0.0);
        let squared_radius = self.inflation(component) * chi_squared_quantile(level, 2.0);
        Ok(Ellipse {
            center: features.map(|feature| parameters.mean()[feature]),
            semi_axes: [major, minor].map(|variance| (variance * squared_radius).sqrt()),
            angle: c.atan2((a - b) / 2.0) / 2.0,
        })
    }

    /// Flags the rows outside every component's ellipsoid that holds the share `level` of it,
    /// corrected for trimming. At 0.99, about 1 in 100 rows from the mixture itself is flagged, or fewer.
    pub fn outliers<'a>(&self, x: impl Into<Features<'a>>, level: f64) -> Result<Vec<bool>> {
        check::proper_fraction("level", level)?;
        let x = x.into();
        self.names().check(x)?;
        let data = SampleData::from_rows(x)?;
        let rows = data.view();
        let components = self.components();
        self.family().check(components, Some(rows))?;
        let squared_radius = chi_squared_quantile(level, rows.n_features() as f64);
        // The log-density at the edge of each ellipsoid. An empty component holds no row.
        let edge = |j: usize| {
            if self.shares()[j] == 0.0 {
                return f64::INFINITY;
            }
            components[j].log_peak() - self.inflation(j) * squared_radius / 2.0
        };
        let edges: Vec<f64> = (0..components.len()).map(edge).collect();
        let mut flags = vec![true; rows.len()];
        parallel::for_each_chunk(&mut flags, LONGEST_RUN, |start, flags| {
            let mut log_densities = vec![0.0; components.len() * flags.len()];
            let mut lines: Vec<_> = log_densities.chunks_mut(flags.len()).collect();
            let run = rows.slice(start..start + flags.len());
            self.family().log_densities(components, run, &mut lines);
            for (line, &edge) in lines.iter().zip(&edges) {
                for (flag, &log_density) in flags.iter_mut().zip(&**line) {
                    let is_inside = log_density >= edge;
                    *flag &= !is_inside;
                }
            }
        });
        Ok(flags)
    }

    fn component(&self, component: usize) -> Result<&GaussianParameters> {
        let k = self.components().len();
        self.components()
            .get(component)
            .ok_or_else(|| Error::setting("component", component, format_args!("below {k}")))
    }

    /// A standard Gaussian cut off at squared radius r has variance c(r) = P(χ²ₚ₊₂ ≤ r)/P(χ²ₚ ≤ r).
    /// The fit shows r/c(r), which rises with r, so bisection finds r. Returns 1/c(r).
    fn inflation(&self, component: usize) -> f64 {
        let Training { trim, rule, ref cutoffs, .. } = self.training;
        let share = self.shares()[component];
        if cutoffs.is_empty() || share == 0.0 {
            return 1.0;
        }
        let parameters = &self.components()[component];
        let p = parameters.mean().len() as f64;
        let log_share = if rule == Trimming::Weighted { share.ln() } else { 0.0 };
        let fitted_cut = 2.0 * (parameters.log_peak() + log_share + cutoffs[component]);
        let shrinkage = |cut: f64| chi_squared_cdf(cut, p + 2.0) / chi_squared_cdf(cut, p);
        let least_kept = if rule == Trimming::WithinCluster {
            1.0 - trim
        } else {
            // At worst, this component lost all the rows that were trimmed.
            let kept = (1.0 - trim) * share;
            kept / (kept + trim)
        };
        let nearest = chi_squared_quantile(least_kept.clamp(LEAST_KEPT, MOST_KEPT), p);
        let farthest = fitted_cut.min(FARTHEST_CUT * p);
        let is_far_enough =
            |cut: f64| cut >= nearest && (cut >= farthest || cut / shrinkage(cut) >= fitted_cut);
        1.0 / shrinkage(least_where(is_far_enough))
    }
}
