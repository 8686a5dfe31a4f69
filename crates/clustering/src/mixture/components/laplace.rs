//! Axis-aligned Laplace components.

use rand::RngExt;
use rand_distr::Exp1;
use statlearn_compute::distance::AbsoluteDifference;
use statlearn_compute::{dispatch, selection};
use statlearn_core::{Monitor, Random, Result, check};

use super::row_family::{
    check_center, check_features, log_density_of_row, negligible_variances, out_of_range,
};
use crate::mixture::component::{Component, Draw, RowParameters};
use crate::mixture::fast::by_columns::{absolute_deviations, map_columns};
use crate::mixture::fast::tiles;
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Rows;

/// The family of independent features with densities exp(−|xⱼ − μⱼ|/bⱼ)/2bⱼ, for a
/// [`Mixture`](crate::Mixture) of rows.
///
/// Each μⱼ is a weighted median, and each bⱼ the mean deviation from it, but at least a thousandth
/// of the least gap between the column's values. An iteration costs O(n·k·p).
///
/// ```
/// use statlearn_clustering::{Laplace, Mixture};
///
/// let model = Mixture::of(Laplace::new(), 1).fit(&[[0.0], [1.0], [12.0]])?;
/// assert_eq!(model.components()[0].center(), [1.0]);
/// assert_eq!(model.components()[0].scales(), [4.0]);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Laplace {
    /// The least scale of each feature, once the data are known.
    floors: Vec<f64>,
    /// What smoothing adds to each scale; empty without it.
    rounding: Vec<f64>,
}

/// The center μ and the scales b of one axis-aligned Laplace distribution.
#[derive(Clone, PartialEq)]
pub struct LaplaceParameters {
    center: Vec<f64>,
    scales: Vec<f64>,
    rates: Vec<f64>,
    log_peak: f64,
    collapsed: bool,
}

statlearn_core::brief_debug!(LaplaceParameters { center, scales });

impl LaplaceParameters {
    /// From a center and a positive scale for each feature.
    pub fn new(center: &[f64], scales: &[f64]) -> Result<Self> {
        check_center("center", center)?;
        check::length("scales", scales.len(), center.len())?;
        check::each("scales", scales, "positive and finite", |scale| {
            scale.is_normal() && scale > 0.0
        })?;
        let rates = scales.iter().map(|scale| 1.0 / scale).collect();
        let log_peak = scales.iter().map(|scale| -scale.ln() - std::f64::consts::LN_2).sum();
        Ok(Self {
            center: center.to_vec(),
            scales: scales.to_vec(),
            rates,
            log_peak,
            collapsed: false,
        })
    }

    /// The center.
    pub fn center(&self) -> &[f64] {
        &self.center
    }

    /// The scale of each feature. Its standard deviation is √2 times as large.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }
}

impl RowParameters for LaplaceParameters {
    fn n_features(&self) -> usize {
        self.center.len()
    }
}

impl Laplace {
    /// The family.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fits a component for each list of weights with its total.
    fn estimate(
        &self,
        rows: Rows<'_>,
        weightings: &[(&[f64], f64)],
        monitor: Monitor<'_>,
    ) -> Result<Vec<LaplaceParameters>> {
        let columns = map_columns(rows, |column, values| {
            monitor.step("column", column, Some(rows.n_features()))?;
            let fit = |&(weights, total): &(&[f64], f64)| {
                let center = selection::median(values, Some(weights)).unwrap_or_default();
                (center, absolute_deviations(values, weights, center) / total)
            };
            Ok(weightings.iter().map(fit).collect::<Vec<_>>())
        });
        let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
        let component = |index: usize| {
            let (center, mut scales): (Vec<f64>, Vec<f64>) =
                columns.iter().map(|column| column[index]).unzip();
            scales.iter_mut().zip(&self.rounding).for_each(|(scale, more)| *scale += more);
            let collapsed = scales.iter().zip(&self.floors).any(|(scale, floor)| scale < floor);
            for (scale, &floor) in scales.iter_mut().zip(&self.floors) {
                *scale = scale.clamp(floor, f64::INFINITY);
            }
            let parameters =
                LaplaceParameters::new(&center, &scales).map_err(|_| out_of_range())?;
            Ok(LaplaceParameters { collapsed, ..parameters })
        };
        (0..weightings.len()).map(component).collect()
    }
}

impl Component for Laplace {
    type Sample = [f64];
    type Parameters = LaplaceParameters;

    fn log_density(&self, parameters: &LaplaceParameters, sample: &[f64]) -> f64 {
        log_density_of_row(self, parameters, sample)
    }

    fn fit(&self, rows: Rows<'_>, weights: &[f64]) -> Result<LaplaceParameters> {
        check::weights(weights, rows.len())?;
        let weighting = (weights, weights.iter().sum());
        Ok(self
            .adapt(rows, Some(weights))?
            .estimate(rows, &[weighting], Monitor::default())?
            .remove(0))
    }

    fn n_parameters(&self, components: &[LaplaceParameters]) -> usize {
        components.iter().map(|component| 2 * component.center.len()).sum()
    }

    fn check(&self, components: &[LaplaceParameters], rows: Option<Rows<'_>>) -> Result<()> {
        check_features(components, rows)
    }

    fn adapt(&self, rows: Rows<'_>, weights: Option<&[f64]>) -> Result<Self> {
        Ok(Self {
            floors: negligible_variances(rows, weights)?.into_iter().map(f64::sqrt).collect(),
            rounding: Vec::new(),
        })
    }

    fn log_densities(
        &self,
        components: &[LaplaceParameters],
        rows: Rows<'_>,
        lines: &mut [&mut [f64]],
    ) {
        dispatch!(|simd| tiles::score_tiles(
            rows,
            lines,
            #[inline(always)]
            |component, tile, _, scores| {
                let LaplaceParameters { center, rates, log_peak, .. } = &components[component];
                tiles::axis_sums(simd, AbsoluteDifference, tile, center, rates, scores);
                scores.iter_mut().for_each(|score| *score = log_peak - *score);
            }
        ));
    }

    fn refit(
        &self,
        rows: Rows<'_>,
        memberships: &Memberships<'_>,
        previous: &[LaplaceParameters],
    ) -> Result<Vec<LaplaceParameters>> {
        if self.floors.len() != rows.n_features() {
            return self.adapt(rows, Some(memberships.kept()))?.refit(rows, memberships, previous);
        }
        let weightings: Vec<_> =
            memberships.filled().map(|j| (memberships.of(j), memberships.totals()[j])).collect();
        Ok(memberships.with_empty(self.estimate(rows, &weightings, memberships.monitor)?, previous))
    }

    fn is_collapsed(&self, parameters: &LaplaceParameters) -> bool {
        parameters.collapsed
    }

    fn smoothed(&self, widths: &[f64]) -> Option<Self> {
        // The mean distance of a point of an interval from its middle.
        let rounding = widths.iter().map(|width| width / 4.0).collect();
        Some(Self { floors: self.floors.clone(), rounding })
    }

    /// The penalty under which adding the rounding to each scale is the M-step.
    fn smoothing_loss(&self, parameters: &LaplaceParameters) -> f64 {
        self.rounding.iter().zip(&parameters.rates).map(|(more, rate)| more * rate).sum()
    }
}

impl Draw for Laplace {
    fn draw(&self, parameters: &LaplaceParameters, random: &mut Random, values: &mut Vec<f64>) {
        for (center, scale) in parameters.center.iter().zip(&parameters.scales) {
            values.push(
                center + scale * (random.sample::<f64, _>(Exp1) - random.sample::<f64, _>(Exp1)),
            );
        }
    }
}
