//! Estimated marginal means (Searle, Speed and Milliken, 1980), and their pairwise contrasts.

use std::fmt;

use statlearn_compute::product;
use statlearn_compute::simd::{SCALAR, Vector};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result, check};

use super::multiplicity::Adjustment;
use super::quantities::{Quantities, Quantity};
use super::table::Inference;
use crate::objective::family::Family;

/// The linear predictor at some chosen rows, with its covariance. It prints as the table of the means.
/// It matches R's `emmeans`.
#[derive(Debug, Clone)]
pub struct MarginalMeans {
    predictors: Quantities,
    covariance: Mat<f64>,
    family: Family,
    description: String,
}

impl Inference {
    /// The means at the rows of `x`, each with a name. For a marginal mean, a row is the average of
    /// the design over a grid of the other factors; a model from a formula builds those itself.
    ///
    /// ```
    /// use statlearn_linear_models::{Adjustment, Data, Ols};
    ///
    /// let groups = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
    /// let (x, y) = ([groups, groups].concat(), [1.0, 1.5, 9.0, 2.0, 2.5, 8.0]);
    /// let fit = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// let pairs = fit.marginal_means(&groups, ["a", "b", "c"], 0.95)?.pairwise(Adjustment::Tukey)?;
    /// assert_eq!(pairs.rows()[1].name, "a - c");
    /// assert!(pairs.rows()[1].p_value < Some(0.01));
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn marginal_means<'a>(
        &self,
        x: impl Into<Features<'a>>,
        names: impl IntoIterator<Item = impl ToString>,
        level: f64,
    ) -> Result<MarginalMeans> {
        let x = x.into();
        let names = Vec::from_iter(names.into_iter().map(|name| name.to_string()));
        check::length("names", names.len(), x.n_rows())?;
        self.require_no_effects("marginal means")?;
        let eta = self.fitted_model.linear_predictor(x)?;
        self.require_estimable(x)?;

        let dense = x.to_mat()?;
        let terms_of = |row: usize| {
            Vec::from_iter(
                self.parameters.iter().map(|term| term.column.map_or(1.0, |j| dense[(row, j)])),
            )
        };
        let (roots, _) = self.combined(&Vec::from_iter((0..x.n_rows()).map(terms_of)))?;
        let covariance = product(roots.transpose(), self.covariance.times(roots.as_ref()).as_ref());
        let figures = names.into_iter().zip(eta).zip(self.errors_of(&roots));
        let figures = figures.map(|((name, eta), error)| (name, eta, error));
        let predictors = self.quantities("Marginal means on the link's scale", figures, level)?;
        let description = self.covariance.description.clone();
        Ok(MarginalMeans { predictors, covariance, family: self.model.family, description })
    }
}

impl MarginalMeans {
    /// The means on the link's scale, where they were averaged.
    pub fn linear_predictors(&self) -> &Quantities {
        &self.predictors
    }

    /// The means on the response's scale.
    pub fn means(&self) -> Quantities {
        let mean = |row: &Quantity| {
            let slope = self
                .family
                .link()
                .inverse(Vector::splat(SCALAR, row.interval.estimate))
                .slope
                .sum();
            Quantity {
                name: row.name.clone(),
                interval: row.interval.through(self.family),
                standard_error: slope.abs() * row.standard_error,
                statistic: None,
                p_value: None,
            }
        };
        let title = format!("Marginal means{}", self.description);
        Quantities {
            title,
            measure: "mean",
            rows: self.predictors.rows.iter().map(mean).collect(),
            ..self.predictors
        }
    }

    /// The difference of each pair, on the link's scale. [`Quantities::exp`] makes ratios of them.
    pub fn pairwise(&self, adjustment: Adjustment) -> Result<Quantities> {
        let Quantities { level, df, rows: ref means, .. } = self.predictors;
        let k = means.len();
        check::at_least("the number of means to compare", k, 2)?;
        let critical = adjustment.critical_value(level, k, df);
        let difference = |(a, b): (usize, usize)| {
            let name = format!("{} - {}", means[a].name, means[b].name);
            let variance =
                self.covariance[(a, a)] + self.covariance[(b, b)] - 2.0 * self.covariance[(a, b)];
            let estimate = means[a].interval.estimate - means[b].interval.estimate;
            Quantity::new(name, estimate, variance.max(0.0).sqrt(), critical, df)
        };
        let pairs = (0..k).flat_map(|a| (a + 1..k).map(move |b| (a, b)));
        let mut rows = Vec::from_iter(pairs.map(difference));

        let tests = Vec::from_iter(rows.iter().filter_map(|row| row.statistic.zip(row.p_value)));
        let p_values = rows.iter_mut().filter_map(|row| row.p_value.as_mut());
        p_values
            .zip(adjustment.adjust(&tests, k, df))
            .for_each(|(p_value, adjusted)| *p_value = adjusted);
        let method = match adjustment {
            Adjustment::Tukey => "Tukey's adjustment",
            Adjustment::Holm => "Holm's p-values and Bonferroni's intervals",
            Adjustment::BenjaminiHochberg => {
                "Benjamini-Hochberg p-values and Bonferroni's intervals"
            }
            Adjustment::None => "no adjustment",
        };
        let title = format!("Pairwise contrasts, with {method}{}", self.description);
        Ok(Quantities { title, measure: "difference", level, df, rows })
    }
}

impl fmt::Display for MarginalMeans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.means().fmt(f)
    }
}
