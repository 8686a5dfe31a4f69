//! Inference for a GLM: one pass for the information, and one for the scores.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statlearn_compute::slices::sum;
use statlearn_compute::{Design, as_column, product};
use statlearn_core::faer::Mat;
use statlearn_core::stream::{Chunk, Pass, Stage, Stream, matrix};
use statlearn_core::{Error, ErrorKind, Monitor, Result, merge_fields};
use statlearn_linalg_utils::stream::rows_of;
use statlearn_linalg_utils::{Moments, Rows};

use super::meats::{Meats, is_robust};
use super::table::{LogLikelihood, StreamedInference};
use super::weights::plan;
use crate::LinearModel;
use crate::inference::assumptions::{Assumptions, StandardErrors, WeightsAre};
use crate::inference::centered::Center;
use crate::inference::compute::{
    Totals, classical_estimates, heading, most_squared_score, null_deviance_at,
    require_regular_fit, score_of,
};
use crate::inference::information::Information;
use crate::inference::m_estimate::other_data;
use crate::inference::observations::{Observations, log_likelihood};
use crate::inference::sandwich::{Sandwich, Scores, adjust_for_leverage};
use crate::models::coefficients::Origin;
use crate::solvers::basis::squared_lengths;
use crate::solvers::glm::Settings;
use crate::stream::glm::fit_family;
use crate::stream::least_squares::Streamed;
use crate::stream::stages::Combinations;

/// A model, and what its rows' weights mean. As a stage, it weights the rows as IRLS does.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AtFit {
    model: LinearModel,
    meaning: Option<WeightsAre>,
}

impl AtFit {
    fn observations(&self, chunk: &Chunk) -> Result<Observations> {
        Observations::new(&self.model, chunk.data(), self.meaning)
    }
}

impl Stage for AtFit {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        Ok(Chunk { weights: self.observations(&chunk)?.curvatures(), trials: None, ..chunk })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct FitSums {
    totals: Totals,
    /// The moments under the weights of IRLS.
    moments: Moments,
    /// Σ w, and Σ w·y.
    targets: (f64, f64),
    n_densities: f64,
}

merge_fields!(FitSums { totals, moments, targets, n_densities });
merge_fields!(Totals { n_observations, deviance, pearson_squares });

impl Pass for AtFit {
    type Sums = FitSums;

    fn sum(&self, chunk: &Chunk) -> Result<FitSums> {
        let rows = self.observations(chunk)?;
        let curvatures = rows.curvatures();
        if !rows.deviance.is_finite() {
            return Err(other_data());
        }
        let moments = match curvatures.as_deref() {
            Some(weights) if !sum(weights).is_normal() => Moments::new(),
            weights => Rows { weights, ..rows_of(chunk, None) }.moments()?,
        };
        let loss = &rows.loss;
        Ok(FitSums {
            totals: Totals::of(&rows),
            moments,
            targets: (loss.total_weight(), rows.total(|row| loss.weight(row) * loss.y[row])),
            n_densities: rows.n_densities(),
        })
    }
}

/// The pass that needs the whole information, and the whole deviance.
#[derive(Serialize, Deserialize)]
pub(super) struct ScorePass {
    fit: AtFit,
    errors: StandardErrors,
    center: Vec<f64>,
    #[serde(with = "matrix")]
    root: Mat<f64>,
    null_intercept: f64,
    /// The dispersion at which the likelihood is taken.
    dispersion: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ScoreSums {
    score: Vec<f64>,
    null_deviance: f64,
    saturated_log_likelihood: f64,
    meats: Option<Meats>,
}

merge_fields!(ScoreSums { score, null_deviance, saturated_log_likelihood, meats });

impl ScorePass {
    fn meats(&self, chunk: &Chunk, rows: &Observations) -> Result<Meats> {
        let x = rows.x.view();
        let root = self.root.as_ref();
        let mut values = rows.each(|row| rows.prior(row) * rows.gradient(row));
        adjust_for_leverage(&mut values, self.errors, || {
            let whitening = root.submatrix(1, 1, root.nrows() - 1, root.ncols() - 1);
            let squares = squared_lengths(&Design::about(x, &self.center), whitening)?;
            Ok(rows.each(|row| {
                (root[(0, 0)].powi(2) + squares[row]) * rows.prior(row) * rows.expected(row)
            }))
        })?;
        let center = Center::at(self.center.clone());
        let copies = rows.each(|row| rows.copies(row));
        let scores = Scores {
            rows: center.of(x)?,
            values,
            copies,
            root,
            rank: 0,
            monitor: Monitor::default(),
        };
        Meats::of(&scores, &chunk.groups)
    }
}

impl Pass for ScorePass {
    type Sums = ScoreSums;

    fn sum(&self, chunk: &Chunk) -> Result<ScoreSums> {
        let rows = self.fit.observations(chunk)?;
        let gradients = rows.each(|row| rows.loss.weight(row) * rows.gradient(row));
        Ok(ScoreSums {
            score: score_of(rows.x.view(), &self.center, &gradients)?,
            null_deviance: null_deviance_at(&rows.loss, self.null_intercept),
            saturated_log_likelihood: rows.saturated_log_likelihood(self.dispersion),
            meats: is_robust(self.errors).then(|| self.meats(chunk, &rows)).transpose()?,
        })
    }
}

impl LinearModel {
    /// Standard errors and tests of an unpenalised fit, from the stream that it was fitted to. They are
    /// clustered by any groups that the stream has.
    pub fn infer_from_stream(
        &self,
        stream: &Stream<'_>,
        assumptions: Assumptions,
    ) -> Result<StreamedInference> {
        require_regular_fit(&self.fitted)?;
        if self.fitted.origin == Origin::Firth {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "Firth's inference needs the rows in memory",
            ));
        }
        stream.check_width(1)?;
        let (plan, stream) = plan(stream, assumptions)?;
        let fit = AtFit { model: self.clone(), meaning: plan.meaning };
        let FitSums { totals, moments, targets: (weight, weighted_y), n_densities } =
            stream.run(fit.clone())?;
        if moments.total_weight() == 0.0 {
            return Err(other_data());
        }
        let mut basic = self.clone();
        let information =
            Information::new(&mut basic, Streamed::new(&stream.then(fit.clone()), &moments))?;
        let null_intercept = match (self.fitted.has_intercept, stream.outline().has_offsets) {
            (false, _) => 0.0,
            (true, false) => self.family.link().predictor(weighted_y / weight),
            (true, true) => {
                let no_columns = stream.then(Combinations::zeros(stream.n_columns()));
                fit_family(&no_columns, self.family, &Settings::DEFAULT)?.intercept()
            }
        };

        let dispersion = totals.deviance / n_densities;
        let root = information.root.as_ref();
        let center = information.center.point().to_vec();
        let sums = stream.run(ScorePass {
            fit,
            errors: plan.errors,
            center,
            root: root.to_owned(),
            null_intercept,
            dispersion,
        })?;
        let deviances = [totals.deviance, sums.null_deviance];
        let squared_score = product(root.transpose(), as_column(&sums.score)).squared_norm_l2();
        if squared_score > most_squared_score(self, &information, deviances) {
            return Err(other_data());
        }

        let likelihood = log_likelihood(self.family, totals.deviance, dispersion, || {
            sums.saturated_log_likelihood
        });
        let names = &stream.outline().names;
        let mut estimates =
            classical_estimates(&basic, names, &totals, &information, sums.null_deviance, &plan)?;
        estimates.refits = Some(Arc::new(LogLikelihood(likelihood)));
        if let Some(meats) = sums.meats {
            let sandwich = Sandwich {
                errors: plan.errors,
                n: totals.n_observations,
                rank: estimates.rank,
                df: estimates.test_df(),
            };
            estimates.covariance = meats.covariance(sandwich, root, &stream.outline().groups)?;
        }
        estimates.heading = heading(&estimates, self.family, &plan);
        Ok(StreamedInference(estimates))
    }
}
