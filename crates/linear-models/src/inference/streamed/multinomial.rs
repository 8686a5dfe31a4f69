//! Inference for a classifier: that of a binomial GLM, or of a multinomial model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statlearn_compute::product;
use statlearn_compute::slices::sum;
use statlearn_core::faer::Mat;
use statlearn_core::stream::{Chunk, Pass, Stream, matrix};
use statlearn_core::{Class, Monitor, Result, merge_fields};
use statlearn_linalg_utils::stream::MomentsPass;

use super::meats::Meats;
use super::table::{LogLikelihood, StreamedInference};
use super::weights::plan;
use crate::inference::assumptions::{Assumptions, Plan, StandardErrors, WeightsAre};
use crate::inference::centered::Center;
use crate::inference::compute::require_regular_fit;
use crate::inference::m_estimate::{other_data, per_copy};
use crate::inference::multinomial::{Sums, m_estimate};
use crate::inference::sandwich::{Sandwich, Scores};
use crate::objective::loss::Kind;
use crate::solvers::basis::Basis;
use crate::solvers::least_squares::LeastSquares;
use crate::stream::least_squares::Streamed;
use crate::stream::stages::{Combinations, Recoded, loss_of};
use crate::{Family, LinearModel, LogisticModel};

/// The pass that gives the information on a [`Basis`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Information {
    model: LogisticModel<Class>,
    meaning: Option<WeightsAre>,
    /// The basis, but for its column of ones.
    basis: Combinations,
}

#[derive(Serialize, Deserialize)]
pub(super) struct InformationSums {
    #[serde(with = "matrix")]
    information: Mat<f64>,
    gradient: Vec<f64>,
    deviance: f64,
    class_weights: Vec<f64>,
    n_observations: f64,
}

merge_fields!(InformationSums { information, gradient, deviance, class_weights, n_observations });

impl Information {
    /// A chunk on the basis, with its sums and each row's number of observations.
    fn on_basis(&self, chunk: &Chunk) -> Result<(Mat<f64>, Sums, Vec<f64>)> {
        let fitted = &self.model.fitted;
        let mut z = self.basis.of(chunk)?;
        z.subcols_mut(0, usize::from(fitted.has_intercept)).fill(1.0);
        let loss = loss_of(chunk, Kind::Softmax(fitted.n_outputs()));
        let sums = Sums::new(fitted, chunk.x.view(), (&z).into(), &loss)?;
        let weights = chunk.weights.as_deref().map(Into::into);
        let plan = Plan {
            meaning: self.meaning,
            errors: StandardErrors::Classical,
            clusters: None,
            weights,
        };
        Ok((z, sums, plan.copies(chunk.n_rows())))
    }
}

impl Pass for Information {
    type Sums = InformationSums;

    fn sum(&self, chunk: &Chunk) -> Result<InformationSums> {
        let (_, Sums { information, gradient, deviance, class_weights, .. }, copies) =
            self.on_basis(chunk)?;
        Ok(InformationSums {
            information,
            gradient,
            deviance,
            class_weights,
            n_observations: sum(&copies),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ScorePass {
    fit: Information,
    #[serde(with = "matrix")]
    root: Mat<f64>,
}

impl Pass for ScorePass {
    type Sums = Meats;

    fn sum(&self, chunk: &Chunk) -> Result<Meats> {
        let (z, sums, copies) = self.fit.on_basis(chunk)?;
        let origin = Center::at(vec![0.0; z.ncols()]);
        let values = per_copy(sums.row_gradients, &copies);
        let rows = origin.of((&z).into())?;
        Meats::of(
            &Scores {
                rows,
                values,
                copies,
                root: self.root.as_ref(),
                rank: 0,
                monitor: Monitor::default(),
            },
            &chunk.groups,
        )
    }
}

impl LogisticModel<Class> {
    /// As [`LinearModel::infer_from_stream`]. The terms are log-odds against the first class.
    pub fn infer_from_stream(
        &self,
        stream: &Stream<'_>,
        assumptions: Assumptions,
    ) -> Result<StreamedInference> {
        // A class that the model lacks had no weight.
        let code = |class: &Class| (self.classes.binary_search(class).unwrap_or(0), 1.0);
        let classes = &stream.outline().classes;
        let stream = if *classes == self.classes {
            stream
        } else {
            &stream.then(Recoded(classes.iter().map(code).collect()))
        };
        if self.fitted.n_outputs() > 1 {
            return self.infer_multinomial(stream, assumptions);
        }
        let model = LinearModel { fitted: self.fitted.clone(), family: Family::binomial() };
        let mut inference = model.infer_from_stream(stream, assumptions)?;
        inference.0.heading +=
            &format!("\nLog-odds of {:?} against {:?}", self.classes[1], self.classes[0]);
        Ok(inference)
    }

    fn infer_multinomial(
        &self,
        stream: &Stream<'_>,
        assumptions: Assumptions,
    ) -> Result<StreamedInference> {
        require_regular_fit(&self.fitted)?;
        stream.check_width(self.classes.len())?;
        let (plan, stream) = plan(stream, assumptions)?;
        let intercept = self.fitted.has_intercept;
        let moments = MomentsPass { has_target: false }.over(&stream)?;
        let factor =
            LeastSquares { intercept, ridge: 0.0 }.factor(Streamed::new(&stream, &moments))?;
        let center = factor.center().to_vec();
        let basis = Basis::without_rows(factor, intercept.into())?;
        let matrix = basis.to_coefficients.subrows(1, center.len()).to_owned();

        let fit = Information {
            model: self.clone(),
            meaning: plan.meaning,
            basis: Combinations { center, matrix },
        };
        let InformationSums { information, gradient, deviance, class_weights, n_observations } =
            stream.run(fit.clone())?;
        if !deviance.is_finite() {
            return Err(other_data());
        }
        let sums =
            Sums { information, gradient, deviance, class_weights, row_gradients: Vec::new() };
        let classes = Vec::from_iter(self.classes.iter().map(Class::to_string));
        let likelihood = Arc::new(LogLikelihood(-0.5 * deviance));
        let estimate =
            m_estimate(&self.fitted, &classes, &stream.outline().names, &basis, sums, likelihood)?;
        let root = product(estimate.predictors.as_ref(), estimate.root.as_ref());
        let robust = |sandwich: Sandwich| {
            let meats = stream.run(ScorePass { fit, root: root.clone() })?;
            meats.covariance(sandwich, root.as_ref(), &stream.outline().groups)
        };
        estimate.with_covariance(&plan, n_observations, robust).map(StreamedInference)
    }
}
