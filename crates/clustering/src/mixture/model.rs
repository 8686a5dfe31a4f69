//! A fitted mixture.

use std::fmt;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_core::faer::Mat;
use statlearn_core::{
    Assignments, Brief, Error, ErrorKind, Features, Names, OwnedFeatures, Predict, Probabilities,
    Report, Result, check, random_stream, try_mat, try_zeros,
};

use super::component::{Component, Draw, MixtureParameters, RowParameters};
use super::components::Gaussian;
use super::em::Iteration;
use super::fast::lines::cut_into_runs;
use super::fast::posterior::Posterior;
use super::fast::prediction::Prediction;
use super::samples::{IntoSamples, Samples};
use super::trimming::Trimming;

/// What a fit leaves besides the parameters.
#[derive(Clone)]
pub(super) struct Training {
    pub assignments: Assignments,
    pub log_likelihood: f64,
    pub classification_likelihood: f64,
    pub kept_weight: f64,
    pub hard: bool,
    pub trim: f64,
    pub rule: Trimming,
    /// The highest misfit that stayed in each cluster; empty without trimming.
    pub cutoffs: Vec<f64>,
    pub trace: Vec<Iteration>,
    pub report: Report,
}

/// The shares and components that [`Mixture`](crate::Mixture) found, or that were given.
///
/// Its methods take rows if the components are distributions of rows, and otherwise a list of samples.
///
/// ```
/// use statlearn_clustering::{Gaussian, GaussianParameters, MixtureModel};
///
/// let at = |mean| GaussianParameters::spherical(&[mean], 1.0);
/// let model = MixtureModel::new(Gaussian::default(), &[0.5, 0.5], &[at(0.0)?, at(1.0)?])?;
/// assert_eq!(model.probabilities(&[[0.5]])?[(0, 1)], 0.5);
/// assert!((model.log_densities(&[[1000.0]])?[0] + 499_002.112_086).abs() < 1e-6);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Clone)]
pub struct MixtureModel<C: Component = Gaussian> {
    family: C,
    parameters: MixtureParameters<C::Parameters>,
    posterior: Posterior,
    pub(super) training: Training,
    names: Names,
}

impl<C: Component> MixtureModel<C> {
    pub(super) fn fitted(
        family: C,
        parameters: MixtureParameters<C::Parameters>,
        training: Training,
    ) -> Self {
        let posterior = Posterior::new(&parameters.shares, training.hard, training.rule);
        Self { family, parameters, posterior, training, names: Names::default() }
    }

    pub(super) fn named(self, names: Names) -> Self {
        Self { names, ..self }
    }

    pub(super) fn with_note(mut self, note: &str) -> Self {
        self.training.report = self.training.report.with_note(note);
        self
    }

    /// A model with known components, and shares in these proportions. It has seen no training
    /// samples, so its log-likelihood is 0.
    pub fn new(family: C, shares: &[f64], components: &[C::Parameters]) -> Result<Self> {
        let given = MixtureParameters { shares: shares.to_vec(), components: components.to_vec() };
        let parameters = given.normalized("components", components.len())?;
        family.check(components, None)?;
        let training = Training {
            assignments: Assignments::from_codes(Vec::new(), components.len())?,
            log_likelihood: 0.0,
            classification_likelihood: 0.0,
            kept_weight: 1.0,
            hard: false,
            trim: 0.0,
            rule: Trimming::default(),
            cutoffs: Vec::new(),
            trace: Vec::new(),
            report: Report::new(0, true),
        };
        Ok(Self::fitted(family, parameters, training))
    }

    /// The family of the components.
    pub fn family(&self) -> &C {
        &self.family
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The number of components.
    pub fn n_clusters(&self) -> usize {
        self.shares().len()
    }

    /// The mixing shares π, which sum to 1.
    pub fn shares(&self) -> &[f64] {
        &self.parameters.shares
    }

    /// The parameters of each component.
    pub fn components(&self) -> &[C::Parameters] {
        &self.parameters.components
    }

    /// The likeliest component of each training sample, and which were trimmed.
    pub fn assignments(&self) -> &Assignments {
        &self.training.assignments
    }

    /// The log-likelihood of the training samples that were not trimmed.
    pub fn log_likelihood(&self) -> f64 {
        self.training.log_likelihood
    }

    /// Σ w·maxⱼ log πⱼp(x | Θⱼ) over the same samples, which hard EM maximises.
    pub fn classification_likelihood(&self) -> f64 {
        self.training.classification_likelihood
    }

    /// The number d of free parameters, shares included.
    pub fn n_parameters(&self) -> usize {
        self.n_clusters() - 1 + self.family.n_parameters(self.components())
    }

    /// −2·log-likelihood + 2d. Lower is better.
    pub fn aic(&self) -> f64 {
        2.0 * (self.n_parameters() as f64 - self.log_likelihood())
    }

    /// −2·log-likelihood + d·ln n, where n is the kept weight. Lower is better, as in scikit-learn;
    /// mclust has the opposite sign.
    pub fn bic(&self) -> f64 {
        self.n_parameters() as f64 * self.training.kept_weight.ln() - 2.0 * self.log_likelihood()
    }

    /// BIC with the classification likelihood, which penalises overlap. Lower is better.
    pub fn icl(&self) -> f64 {
        self.bic() + 2.0 * (self.log_likelihood() - self.classification_likelihood())
    }

    /// Each iteration of the best start. In the first iterations of a random start, each density is
    /// averaged, in logarithms, over the rounding of the row.
    pub fn trace(&self) -> &[Iteration] {
        &self.training.trace
    }

    /// How the best start ended.
    pub fn report(&self) -> &Report {
        &self.training.report
    }

    pub(super) fn n_degenerate(&self) -> usize {
        self.parameters.n_degenerate(&self.family)
    }

    /// The likeliest component of each sample. After a trimmed fit, samples that fit worse than
    /// every kept one are marked as trimmed.
    pub fn predict<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<Assignments>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let mut codes = vec![0; data.view().len()];
        let prediction = self.prediction(data.view())?;
        let runs = codes.chunks_mut(prediction.run_length());
        prediction.for_each_run(&self.posterior, runs, &|codes, _, scores| {
            for ((code, &label), &misfit) in
                codes.iter_mut().zip(&*scores.label).zip(&*scores.misfit)
            {
                let cutoff = self.training.cutoffs.get(label as u32 as usize);
                let is_trimmed = cutoff.is_some_and(|&cutoff| misfit > cutoff);
                *code = if is_trimmed { Assignments::TRIMMED } else { label as u32 };
            }
        })?;
        Assignments::from_codes(codes, self.n_clusters())
    }

    /// The responsibilities: a row for each sample, with the probability of each component.
    pub fn probabilities<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<Mat<f64>>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let n = data.view().len();
        let mut result = try_mat("the responsibilities", n, self.n_clusters())?;
        let prediction = self.prediction(data.view())?;
        let length = prediction.run_length();
        let columns = result.col_iter_mut().filter_map(|column| column.try_as_col_major_mut());
        let columns = columns.map(|column| column.as_slice_mut());
        let runs = cut_into_runs(columns, n.div_ceil(length), length).into_iter();
        prediction.for_each_run(&self.posterior.soft(), runs, &|columns, lines, _| {
            for (column, line) in columns.into_iter().zip(lines) {
                column.copy_from_slice(&line[..column.len()]);
            }
        })?;
        Ok(result)
    }

    /// The logarithm of the mixture's density at each sample.
    pub fn log_densities<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<Vec<f64>>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let mut result = vec![0.0; data.view().len()];
        let prediction = self.prediction(data.view())?;
        let runs = result.chunks_mut(prediction.run_length());
        prediction.for_each_run(&self.posterior, runs, &|run, _, scores| {
            run.copy_from_slice(&scores.log_density[..run.len()]);
        })?;
        Ok(result)
    }

    fn prediction<'a>(&'a self, samples: Samples<'a, C::Sample>) -> Result<Prediction<'a, C>> {
        if let Some(rows) = samples.rows() {
            self.names.check(Features::from(rows.as_mat()).names(rows.names))?;
        }
        Ok(Prediction { family: &self.family, components: self.components(), samples })
    }
}

impl<C: Component<Parameters: RowParameters>> MixtureModel<C> {
    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.components()[0].n_features()
    }
}

impl<C: Component + fmt::Debug> fmt::Debug for MixtureModel<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MixtureModel")
            .field("family", &Brief(&self.family))
            .field("shares", &Brief(self.shares()))
            .field("components", &Brief(self.components()))
            .field("log_likelihood", &self.log_likelihood())
            .field("report", &Brief(self.report()))
            .finish_non_exhaustive()
    }
}

impl<C: Component> fmt::Display for MixtureModel<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mixture of {} components", self.n_clusters())?;
        if self.assignments().is_empty() {
            return Ok(());
        }
        let log_likelihood = self.log_likelihood();
        write!(f, ": log-likelihood {log_likelihood:.2}, BIC {:.2}; {}", self.bic(), self.report())
    }
}

impl<C: Draw> MixtureModel<C> {
    /// Draws `n` rows from the mixture, and tells which component each came from.
    pub fn sample(&self, n: usize, seed: u64) -> Result<(OwnedFeatures, Assignments)> {
        let chooser = WeightedIndex::new(self.shares())
            .map_err(|cause| Error::new(ErrorKind::InvalidData, cause.to_string()))?;
        let mut random = random_stream(seed, 0);
        // A first draw shows how long the rows are.
        let mut row = Vec::new();
        self.family.draw(&self.components()[0], &mut random, &mut row);
        let p = row.len();
        let mut values = try_zeros("the rows to draw", n, p)?;
        let mut codes = try_zeros("their labels", n, 1)?;
        values.clear();
        for code in &mut codes {
            let component = chooser.sample(&mut random);
            self.family.draw(&self.components()[component], &mut random, &mut values);
            *code = component as u32;
        }
        check::finite("the drawn values", &values)?;
        self.names.check_length(p)?;
        Ok((
            OwnedFeatures::row_major(values, p)?.with_names(self.names.clone()),
            Assignments::from_codes(codes, self.n_clusters())?,
        ))
    }
}

impl<C: Component<Sample = [f64]>> Predict for MixtureModel<C> {
    type Output = Assignments;

    fn predict(&self, x: Features<'_>) -> Result<Assignments> {
        MixtureModel::predict(self, x)
    }
}

impl<C: Component<Sample = [f64]>> Probabilities for MixtureModel<C> {
    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        MixtureModel::probabilities(self, x)
    }
}
