//! Confidence regions of Gaussian components, corrected for trimming.

use std::f64::consts::TAU;

use statlearn_compute::parallel;
use statlearn_core::faer::{Mat, Scale};
use statlearn_core::{Error, Features, Result, check};
use statlearn_linalg_utils::distributions::{chi_squared_cdf, chi_squared_quantile};

use super::posterior::BLOCK;
use super::{Component, MixtureModel, SampleData, Trimming};
use crate::{Gaussian, GaussianParameters};

/// An ellipse in the plane of two features.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ellipse {
    /// Its centre.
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
            let (along, across) = (along * self.semi_axes[0], across * self.semi_axes[1]);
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
        let (parameters, [i, j]) = (self.component(component)?, features);
        let p = parameters.mean().len();
        if i == j || i.max(j) >= p {
            return Err(Error::setting(
                "features",
                format_args!("{features:?}"),
                format_args!("different, and below {p}"),
            ));
        }
        let [a, b, c] =
            [(i, i), (j, j), (i, j)].map(|(row, column)| parameters.0.entry(row, column));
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
        let data = SampleData::from_rows(x)?;
        let (rows, components) = (data.view(), self.components());
        self.family().check(components, Some(rows))?;
        let squared_radius = chi_squared_quantile(level, rows.n_features() as f64);
        let floor = |j: usize| match self.shares()[j] > 0.0 {
            true => components[j].log_peak() - self.inflation(j) * squared_radius / 2.0,
            false => f64::INFINITY,
        };
        let floors: Vec<f64> = (0..components.len()).map(floor).collect();
        let mut flags = vec![true; rows.len()];
        parallel::for_each_chunk(&mut flags, 4 * BLOCK, |start, flags| {
            let mut densities = vec![0.0; components.len() * flags.len()];
            let mut lines: Vec<_> = densities.chunks_mut(flags.len()).collect();
            self.family().log_densities(
                components,
                rows.slice(start..start + flags.len()),
                &mut lines,
            );
            for (line, &floor) in lines.iter().zip(&floors) {
                flags
                    .iter_mut()
                    .zip(&**line)
                    .for_each(|(flag, &density)| *flag &= !density.ge(&floor));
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
        let (training, share) = (&self.training, self.shares()[component]);
        let Some(cutoff) = training.cutoffs.get(component).filter(|_| share > 0.0) else {
            return 1.0;
        };
        let parameters = &self.components()[component];
        let log_share = if training.rule == Trimming::Weighted { share.ln() } else { 0.0 };
        let (seen, p) =
            (2.0 * (parameters.log_peak() + log_share + cutoff), parameters.mean().len() as f64);
        let shrinkage = |radius: f64| chi_squared_cdf(radius, p + 2.0) / chi_squared_cdf(radius, p);
        // At worst, this component lost all the rows that were trimmed.
        let (kept, trim) = ((1.0 - training.trim) * share, training.trim);
        let least_kept = if training.rule == Trimming::WithinCluster {
            1.0 - trim
        } else {
            kept / (kept + trim)
        };
        let mut low = chi_squared_quantile(least_kept.clamp(0.05, 1.0 - 1e-12), p);
        let mut high = seen.min(1e6 * p).max(low);
        for _ in 0..50 {
            let middle = (low * high).sqrt();
            *(if middle / shrinkage(middle) < seen { &mut low } else { &mut high }) = middle;
        }
        1.0 / shrinkage(high)
    }
}
