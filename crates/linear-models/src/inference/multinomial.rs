//! Inference for a multinomial model, in each class's log-odds against the first.

use std::fmt::Debug;
use std::sync::Arc;

use statlearn_compute::slices::add_scaled;
use statlearn_core::faer::Mat;
use statlearn_core::{
    Data, Error, ErrorKind, Features, Label, Names, OwnedFeatures, Result, try_mat,
};

use super::assumptions::{Assumptions, WithClusters};
use super::classes::{class_codes, class_name};
use super::compute::require_regular_fit;
use super::covariance::Meat;
use super::estimates::{Estimates, Kind};
use super::m_estimate::{
    ACCEPTS, MEstimate, inverse_root, null_deviance_of_classes, parameters_of, require_optimum,
    separate_predictors,
};
use super::refits::{Held, Refits, Submodel};
use crate::models::coefficients::Coefficients;
use crate::models::logistic_model::LogisticModel;
use crate::objective::loss::{self, Loss};
use crate::objective::softmax::to_probabilities;
use crate::solvers::basis::{Basis, transpose_times, weighted_gram};

struct Sample {
    x: OwnedFeatures,
    loss: Loss<'static>,
    fitted: Coefficients,
    deviance: f64,
}

impl Refits for Sample {
    fn log_likelihood(&self) -> f64 {
        -0.5 * self.deviance
    }

    fn refit(&self, held: Held<'_>) -> Result<Submodel> {
        held.refit(self.x.view(), &self.loss, &self.fitted)
    }
}

impl<L: Label + Debug> LogisticModel<L> {
    /// Standard errors and tests of an unpenalised fit with a linear predictor for each class. The
    /// terms are the log-odds of each later class against the first, as in R's `nnet::multinom`.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Logistic};
    ///
    /// let x: Vec<[f64; 1]> = (0..9).map(|i| [f64::from(i)]).collect();
    /// let y = ["bus", "car", "bus", "rail", "car", "bus", "rail", "car", "rail"];
    /// let estimates = Logistic::new().fit(&x, &y)?.multinomial_inference(Data::new(&x, &y))?;
    /// assert_eq!(estimates.terms()[3].name, "rail: x0");
    /// assert_eq!(estimates.anova()?.rows()[0].df, 2);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn multinomial_inference(&self, data: Data<'_, L>) -> Result<Estimates> {
        self.multinomial_inference_with(data, Assumptions::new())
    }

    /// As [`multinomial_inference`](Self::multinomial_inference), for weighted data or with robust standard errors.
    pub fn multinomial_inference_with<'a>(
        &self,
        data: Data<'_, L>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Estimates> {
        if self.fitted.n_outputs() == 1 {
            return Ok(self.inference_with(data, assumptions)?.into());
        }
        let names = Vec::from_iter(self.classes.iter().map(class_name));
        infer(
            &self.fitted,
            &names,
            data.with_y(&class_codes(&self.classes, data)?),
            assumptions.into(),
        )
    }
}

/// The lower triangle of the information in the later classes' coefficients. Its block for classes k
/// and l has the weights w·pₖ·(δₖₗ − pₗ).
fn information(z: Features<'_>, loss: &Loss<'_>, probabilities: &[&[f64]]) -> Result<Mat<f64>> {
    let q = z.n_columns();
    let size = q * (probabilities.len() - 1);
    let mut information = try_mat("the multinomial information", size, size)?;
    for (k, of_k) in probabilities.iter().enumerate().skip(1) {
        // 1 − pₖ is the sum of the others, so each pair's block serves both their diagonals too.
        for (l, of_l) in probabilities[..k].iter().enumerate() {
            let weights = Vec::from_iter(
                (0..loss.n_rows()).map(|row| loss.weight(row) * of_k[row] * of_l[row]),
            );
            let block = weighted_gram(z, &weights)?;
            for (a, b, sign) in
                [(k, k, 1.0), (l, l, 1.0), (k, l, -1.0)].into_iter().filter(|place| place.1 > 0)
            {
                for j in 0..q {
                    add_scaled(
                        &mut information.col_as_slice_mut((b - 1) * q + j)[(a - 1) * q..][..q],
                        sign,
                        block.col_as_slice(j),
                    );
                }
            }
        }
    }
    Ok(information)
}

/// The sums over some rows at a fit, on the columns Z of a basis.
pub(super) struct Sums {
    pub information: Mat<f64>,
    pub gradient: Vec<f64>,
    pub deviance: f64,
    pub class_weights: Vec<f64>,
    /// As in an [`MEstimate`].
    pub row_gradients: Vec<f64>,
}

impl Sums {
    pub(super) fn new(
        fitted: &Coefficients,
        x: Features<'_>,
        z: Features<'_>,
        loss: &Loss<'_>,
    ) -> Result<Self> {
        let n = x.n_rows();
        let mut eta = fitted.predictors(x)?;
        let evaluation =
            loss.evaluate(|output, rows, to| to.copy_from_slice(&eta[output * n..][rows]));
        to_probabilities(&mut eta, n);
        let row_gradients = evaluation.row_gradients[n..].to_vec();
        let gradient: Result<Vec<_>> =
            row_gradients.chunks(n).map(|values| transpose_times(z, values)).collect();
        Ok(Self {
            information: information(z, loss, &Vec::from_iter(eta.chunks(n)))?,
            gradient: gradient?.concat(),
            deviance: 2.0 * evaluation.loss,
            class_weights: loss.class_weights(),
            row_gradients,
        })
    }
}

fn infer(
    fitted: &Coefficients,
    classes: &[String],
    data: Data<'_, f64>,
    assumptions: WithClusters<'_>,
) -> Result<Estimates> {
    require_regular_fit(fitted)?;
    ACCEPTS.supervised(&data)?;
    let plan = assumptions.plan(data)?;
    let x = data.x();
    let loss = Loss::unchecked(
        loss::Kind::Softmax(classes.len()),
        data.y().into(),
        plan.weighted(data).without_y(),
    );
    let basis =
        Basis::new(x, loss.weights.as_deref(), fitted.has_intercept.into(), data.monitor())?;
    let sums = Sums::new(fitted, x, basis.z(), &loss)?;
    let sample = Sample {
        x: x.select(&Vec::from_iter(0..x.n_rows()))?,
        loss: loss.into_owned(),
        fitted: fitted.clone(),
        deviance: sums.deviance,
    };
    m_estimate(fitted, classes, fitted.names_or_those_of(x), &basis, sums, Arc::new(sample))?
        .estimates(&plan, data.monitor())
}

/// The fit in the later classes' coefficients on the basis, from the sums over all rows.
pub(super) fn m_estimate<'a>(
    fitted: &Coefficients,
    classes: &[String],
    names: &'a Names,
    basis: &'a Basis,
    sums: Sums,
    refits: Arc<dyn Refits>,
) -> Result<MEstimate<'a>> {
    let p = fitted.n_features();
    let q = basis.len();
    if q == 0 {
        return Err(Error::new(ErrorKind::Degenerate, "the model has no coefficients"));
    }
    let root = inverse_root(&sums.information)?;
    require_optimum(&root, &sums.gradient, sums.deviance)?;

    let mut parameters = Vec::new();
    let mut jacobian = Mat::zeros(root.nrows(), root.nrows());
    for (k, class) in classes.iter().enumerate().skip(1) {
        let slopes = Vec::from_iter((0..p).map(|j| fitted.slopes[k * p + j] - fitted.slopes[j]));
        let intercept = fitted.intercepts[k] - fitted.intercepts[0];
        let (own, map) = parameters_of(basis, &format!("{class}: "), intercept, &slopes);
        jacobian.submatrix_mut((k - 1) * q, (k - 1) * q, q, q).copy_from(map);
        parameters.extend(own);
    }
    let deviances = [sums.deviance, null_deviance_of_classes(&sums.class_weights)];
    Ok(MEstimate {
        kind: Kind::Multinomial,
        title: format!("Multinomial log-odds against {}", classes[0]),
        names,
        basis,
        parameters,
        jacobian,
        root,
        classical: Meat::Dispersion(1.0),
        row_gradients: sums.row_gradients,
        predictors: separate_predictors(q, classes.len() - 1),
        likelihood: Some((refits, deviances)),
    })
}
