//! Average marginal effects on the response's scale, with the delta method's standard errors.

use statlearn_compute::simd::{SCALAR, Vector};
use statlearn_compute::slices::{add_scaled, sum};
use statlearn_core::{Features, OwnedFeatures, Result, check};

use super::quantities::Quantities;
use super::table::Inference;
use crate::objective::family::Link;
use crate::solvers::basis::transpose_times;

const TITLE: &str = "Average marginal effects";

/// The training rows under two values of one variable.
#[derive(Debug, Clone)]
pub struct Change {
    /// Such as `age`, or `sex: male - female`.
    pub name: String,
    /// The features before.
    pub from: OwnedFeatures,
    /// The features after.
    pub to: OwnedFeatures,
    /// What the difference is divided by: the step of a derivative, or 1.
    pub per: f64,
}

/// Averages over the rows of μ, of μ′, and of μ′ and μ″ times each term's column.
struct Averages {
    mean: f64,
    slope: f64,
    of_slopes: Vec<f64>,
    of_curvatures: Vec<f64>,
}

impl Inference {
    fn averages(&self, x: Features<'_>) -> Result<Averages> {
        let link = self.model.family.link();
        if link != Link::Identity {
            self.require_no_effects("marginal effects under a link")?;
        }
        let eta = self.fitted_model.linear_predictor(x)?;
        check::length("the rows of x", eta.len(), self.rows.len())?;
        let shares = self.rows.shares();
        let mut mean = 0.0;
        let [mut slopes, mut curvatures] = [(); 2].map(|()| vec![0.0; eta.len()]);
        for (row, &share) in shares.iter().enumerate().filter(|pair| *pair.1 > 0.0) {
            let at = link.inverse(Vector::splat(SCALAR, eta[row]));
            mean += share * at.mean.sum();
            slopes[row] = share * at.slope.sum();
            curvatures[row] = slopes[row] * at.slope_rate.sum();
        }
        let by_term = |values: &[f64]| -> Result<Vec<f64>> {
            let by_column = transpose_times(x, values)?;
            Ok(self
                .parameters
                .iter()
                .map(|term| term.column.map_or_else(|| sum(values), |j| by_column[j]))
                .collect())
        };
        Ok(Averages {
            mean,
            slope: sum(&slopes),
            of_slopes: by_term(&slopes)?,
            of_curvatures: by_term(&curvatures)?,
        })
    }

    /// For each column, the derivative of the mean, averaged over the training rows. The columns must
    /// be able to vary apart; a model from a formula gives the effects of its variables instead.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Logistic};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 0, 1]);
    /// let fit = Logistic::new().fit(&x, &y)?.inference(Data::new(&x, &y))?;
    /// let per_unit = fit.average_marginal_effects(0.95)?.rows()[0].interval.estimate;
    /// assert!(0.1 < per_unit && per_unit < 0.25);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn average_marginal_effects(&self, level: f64) -> Result<Quantities> {
        let averages = self.averages(self.rows.x.view())?;
        let slopes = self.parameters.iter().enumerate().filter(|(_, term)| term.column.is_some());
        let gradient = |(place, slope): (usize, f64)| {
            let mut gradient =
                Vec::from_iter(averages.of_curvatures.iter().map(|average| slope * average));
            gradient[place] += averages.slope;
            gradient
        };
        let gradients = Vec::from_iter(
            slopes.clone().map(|(place, term)| (place, term.estimate)).map(gradient),
        );
        let errors = self.errors_of(&self.combined(&gradients)?.0);
        let figures = slopes
            .zip(errors)
            .map(|((_, term), error)| (self.name_of(term), term.estimate * averages.slope, error));
        self.quantities(TITLE, figures, level)
    }

    /// For each change, the difference that it makes to the mean, averaged over the training rows.
    pub fn average_changes(
        &self,
        changes: impl IntoIterator<Item = Result<Change>>,
        level: f64,
    ) -> Result<Quantities> {
        let figure = |change: Result<Change>| {
            let Change { name, from, to, per } = change?;
            check::positive("per", per)?;
            let [before, mut after] = [self.averages(from.view())?, self.averages(to.view())?];
            for x in [&from, &to] {
                self.require_estimable(x.view()).map_err(|error| error.within(&name))?;
            }
            add_scaled(&mut after.of_slopes, -1.0, &before.of_slopes);
            let error = self.errors_of(&self.combined(&[after.of_slopes])?.0)[0];
            Ok((name, (after.mean - before.mean) / per, error / per))
        };
        self.quantities(TITLE, changes.into_iter().map(figure).collect::<Result<Vec<_>>>()?, level)
    }
}
