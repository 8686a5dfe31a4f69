//! Inference for ordered classes, from the observed information.

use std::fmt::Debug;
use std::sync::Arc;

use statlearn_core::faer::Mat;
use statlearn_core::{Data, Label, Monitor, OwnedFeatures, Result};

use super::assumptions::{Assumptions, WithClusters};
use super::classes::{class_codes, class_name};
use super::compute::require_regular_fit;
use super::covariance::Meat;
use super::estimates::{Estimates, Kind, Parameter};
use super::m_estimate::{
    ACCEPTS, MEstimate, inverse_root, null_deviance_of_classes, parameters_of, require_optimum,
};
use super::refits::{Held, Refits, Submodel};
use crate::models::ordinal_model::{Fitted, OrdinalModel};
use crate::objective::family::Link;
use crate::objective::loss::{self, Loss};
use crate::settings::Stopping;
use crate::solvers::basis::{Basis, Intercept};
use crate::solvers::ordinal::Cumulative;

struct Sample {
    x: OwnedFeatures,
    loss: Loss<'static>,
    link: Link,
    deviance: f64,
}

impl Refits for Sample {
    fn log_likelihood(&self) -> f64 {
        -0.5 * self.deviance
    }

    fn refit(&self, held: Held<'_>) -> Result<Submodel> {
        let (columns, loss) = held.apply(self.x.view(), &self.loss)?;
        let free = columns.view(self.x.view());
        let basis =
            Basis::new(free, loss.weights.as_deref(), Intercept::Elsewhere, Monitor::default())?;
        let problem =
            Cumulative { basis: &basis, loss: &loss, link: self.link, names: free.column_names() };
        let (minimum, _) = problem.minimise(Stopping::NEWTON, Monitor::default())?;
        Ok(Submodel { deviance: 2.0 * minimum.value, rank: minimum.theta.len() })
    }
}

impl<L: Label + Debug> OrdinalModel<L> {
    /// Standard errors and tests, from the data that it was fitted on. The terms are the slopes and then
    /// the thresholds, as in R's `MASS::polr`.
    pub fn inference(&self, data: Data<'_, L>) -> Result<Estimates> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
    pub fn inference_with<'a>(
        &self,
        data: Data<'_, L>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Estimates> {
        let names = Vec::from_iter(self.classes.iter().map(class_name));
        infer(
            &self.fitted,
            &names,
            data.with_y(&class_codes(&self.classes, data)?),
            assumptions.into(),
        )
    }
}

fn infer(
    fitted: &Fitted,
    classes: &[String],
    data: Data<'_, f64>,
    assumptions: WithClusters<'_>,
) -> Result<Estimates> {
    let Fitted { linear, thresholds, link } = fitted;
    require_regular_fit(linear)?;
    ACCEPTS.supervised(&data)?;
    let plan = assumptions.plan(data)?;
    let x = data.x();
    let n = x.n_rows();
    let loss = Loss::unchecked(
        loss::Kind::Softmax(classes.len()),
        data.y().into(),
        plan.weighted(data).without_y(),
    );
    let eta = linear.predictors(x)?;
    let basis = Basis::new(x, loss.weights.as_deref(), Intercept::Elsewhere, data.monitor())?;
    let without_offsets = Loss { offsets: None, ..loss.borrowed() };
    let problem =
        Cumulative { basis: &basis, loss: &without_offsets, link: *link, names: x.column_names() };
    let rows = problem.rows(&eta, thresholds);
    let (value, gradient) = problem.sums(&rows)?;
    let root = inverse_root(&problem.information(&rows)?)?;
    require_optimum(&root, &gradient, 2.0 * value)?;

    // θ holds the basis's coefficients, and then the thresholds at its center.
    let q = basis.len();
    let size = q + thresholds.len();
    let (mut parameters, of_slopes) = parameters_of(&basis, "", 0.0, &linear.slopes);
    let shift = basis.factor.concentrate(&mut linear.slopes.clone());
    parameters.extend(classes.array_windows().zip(thresholds).map(
        |([lower, upper], threshold)| Parameter {
            prefix: format!("{lower}|{upper}"),
            column: None,
            estimate: threshold - shift,
        },
    ));
    let jacobian = Mat::from_fn(size, size, |term, k| match (term < q, k < q) {
        (true, true) => of_slopes[(term, k)],
        (false, true) => -basis.to_coefficients[(0, k)],
        (_, false) => f64::from(term == k),
    });
    // Each threshold has a linear predictor: itself, less η.
    let predictors = Mat::from_fn((q + 1) * thresholds.len(), size, |i, k| match i % (q + 1) {
        0 => f64::from(k == q + i / (q + 1)),
        j => -f64::from(k == j - 1),
    });
    let mut row_gradients = statlearn_core::try_zeros("the rows' scores", n, thresholds.len())?;
    for (row, at) in rows.iter().enumerate() {
        problem
            .ends(row)
            .for_each(|(k, end)| row_gradients[k * n + row] = loss.weight(row) * at.gradient[end]);
    }

    let deviances = [2.0 * value, null_deviance_of_classes(&loss.class_weights())];
    let sample = Sample {
        x: x.select(&Vec::from_iter(0..n))?,
        loss: loss.into_owned(),
        link: *link,
        deviance: 2.0 * value,
    };
    MEstimate {
        kind: Kind::Ordinal(*link),
        title: format!("Ordinal regression, {} link", link.name()),
        names: linear.names_or_those_of(x),
        basis: &basis,
        parameters,
        jacobian,
        root,
        classical: Meat::Dispersion(1.0),
        row_gradients,
        predictors,
        likelihood: Some((Arc::new(sample), deviances)),
    }
    .estimates(&plan, data.monitor())
}
