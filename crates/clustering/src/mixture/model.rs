//! A fitted mixture.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use statlearn_compute::parallel;
use statlearn_compute::simd::{Aligned, padded};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Assignments, Error, ErrorKind, Features, OwnedFeatures, Predict, Probabilities, Report, Result,
    check, random_stream, try_mat, try_zeros,
};

use super::expectation::{is_possible, no_density};
use super::posterior::{BLOCK, Posterior, fact};
use super::{Component, Draw, IntoSamples, Samples, Start, Trimming};
use crate::Gaussian;

/// One iteration of EM. The sums run over the weight that its E-step kept.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Iteration {
    /// Σ log Σⱼ πⱼp(x | Θⱼ), at the E-step.
    pub log_likelihood: f64,
    /// Σ log p(x | Θⱼ) for each sample's likeliest component alone, without the shares.
    pub own_log_likelihood: f64,
    /// The lower bound F(q, Θ) = Σ q·log(πp/q), plus any log-prior, after the E-step. For soft EM
    /// it touches the log-likelihood; for hard EM it is the classification likelihood.
    pub bound_after_e: f64,
    /// F for the same q and the new parameters.
    pub bound_after_m: f64,
}

/// What a fit leaves besides the parameters.
#[derive(Debug, Clone)]
pub(super) struct Training {
    pub assignments: Assignments,
    pub log_likelihood: f64,
    pub classification_likelihood: f64,
    pub kept_weight: f64,
    pub hard: bool,
    pub trim: f64,
    pub rule: Trimming,
    pub cutoffs: Vec<f64>,
    pub trace: Vec<Iteration>,
    pub report: Report,
}

/// The shares and components that [`Mixture`](super::Mixture) found, or that were given.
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
#[derive(Debug, Clone)]
pub struct MixtureModel<C: Component = Gaussian> {
    family: C,
    shares: Vec<f64>,
    components: Vec<C::Parameters>,
    posterior: Posterior,
    pub(super) training: Training,
}

/// `k` shares that sum to 1.
pub(super) fn normalized(shares: &[f64], k: usize) -> Result<Vec<f64>> {
    check::weights(shares, k).map_err(|error| error.within("shares"))?;
    let total: f64 = shares.iter().sum();
    Ok(shares.iter().map(|share| share / total).collect())
}

/// The number of components that emptied or collapsed.
pub(super) fn n_degenerate<C: Component>(
    family: &C,
    shares: &[f64],
    components: &[C::Parameters],
) -> usize {
    let pairs = shares.iter().zip(components);
    pairs.filter(|&(&share, parameters)| share == 0.0 || family.is_collapsed(parameters)).count()
}

impl<C: Component> MixtureModel<C> {
    pub(super) fn fitted(
        family: C,
        (shares, components): Start<C::Parameters>,
        training: Training,
    ) -> Self {
        let posterior = Posterior::new(&shares, training.hard, training.rule);
        Self { family, shares, components, posterior, training }
    }

    /// A model with known components, and shares in these proportions. It has seen no training
    /// samples, so its log-likelihood is 0.
    pub fn new(family: C, shares: &[f64], components: &[C::Parameters]) -> Result<Self> {
        let shares = normalized(shares, components.len())?;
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
        Ok(Self::fitted(family, (shares, components.to_vec()), training))
    }

    /// The family of the components.
    pub fn family(&self) -> &C {
        &self.family
    }

    /// The mixing shares π, which sum to 1.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// The parameters of each component.
    pub fn components(&self) -> &[C::Parameters] {
        &self.components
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
        self.shares.len() - 1 + self.family.n_parameters(&self.components)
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

    pub(crate) fn n_degenerate(&self) -> usize {
        n_degenerate(&self.family, &self.shares, &self.components)
    }

    /// The likeliest component of each sample. After a trimmed fit, samples that fit worse than
    /// every kept one are marked as trimmed.
    pub fn predict<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<Assignments>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let mut codes = vec![0; data.view().len()];
        let run = self.run_length(data.view());
        self.evaluate(data.view(), &self.posterior, codes.chunks_mut(run), &|codes, _, facts| {
            for ((code, &label), &misfit) in
                codes.iter_mut().zip(&*facts[fact::LABEL]).zip(&*facts[fact::MISFIT])
            {
                let beyond = self
                    .training
                    .cutoffs
                    .get(label as u32 as usize)
                    .is_some_and(|&cutoff| misfit > cutoff);
                *code = if beyond { Assignments::TRIMMED } else { label as u32 };
            }
        })?;
        Assignments::from_codes(codes, self.shares.len())
    }

    /// The responsibilities: a row for each sample, with the probability of each component.
    pub fn probabilities<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<Mat<f64>>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let (n, run) = (data.view().len(), self.run_length(data.view()));
        let mut result = try_mat("the responsibilities", n, self.shares.len())?;
        let mut runs: Vec<_> = (0..n.div_ceil(run)).map(|_| Vec::new()).collect();
        for column in result.col_iter_mut().filter_map(|column| column.try_as_col_major_mut()) {
            runs.iter_mut()
                .zip(column.as_slice_mut().chunks_mut(run))
                .for_each(|(run, piece)| run.push(piece));
        }
        let soft = Posterior { hard: false, ..self.posterior.clone() };
        self.evaluate(data.view(), &soft, runs.into_iter(), &|columns, lines, _| {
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
        let run = self.run_length(data.view());
        self.evaluate(data.view(), &self.posterior, result.chunks_mut(run), &|piece, _, facts| {
            piece.copy_from_slice(&facts[fact::MIXTURE][..piece.len()]);
        })?;
        Ok(result)
    }

    fn run_length(&self, samples: Samples<'_, C::Sample>) -> usize {
        let work = self.shares.len() * (samples.width() + 16).pow(2) / 2;
        parallel::block_length(work).min(4 * BLOCK).next_multiple_of(BLOCK)
    }

    /// Calls `write(output, responsibilities, facts)` for each run of samples and its output.
    fn evaluate<O: Send>(
        &self,
        samples: Samples<'_, C::Sample>,
        posterior: &Posterior,
        outputs: impl Iterator<Item = O>,
        write: Writer<'_, O>,
    ) -> Result<()> {
        self.family.check(&self.components, Some(samples))?;
        let (run, k) = (self.run_length(samples), self.shares.len());
        let of_run = |(index, output): (usize, O)| {
            let rows = index * run..samples.len().min((index + 1) * run);
            let mut buffer = Aligned::zeros((k + fact::COUNT) * padded::<f64>(rows.len()));
            let mut lines: Vec<_> = buffer.chunks_exact_mut(padded::<f64>(rows.len())).collect();
            let (lines, facts) = lines.split_at_mut(k);
            let log_densities = |rows, lines: &mut [&mut [f64]]| {
                self.family.log_densities(&self.components, samples.slice(rows), lines);
            };
            posterior.update(&log_densities, rows.clone(), lines, facts);
            write(output, lines, facts);
            let mut densities = rows.zip(&*facts[fact::MIXTURE]);
            densities
                .find(|(_, density)| !is_possible(**density))
                .map_or(Ok(()), |(sample, _)| Err(no_density(sample)))
        };
        match samples.len() <= 2 * run {
            true => outputs.enumerate().try_for_each(of_run),
            false => parallel::map(outputs.enumerate(), of_run).into_iter().collect(),
        }
    }
}

type Writer<'a, O> = &'a (dyn Fn(O, &[&mut [f64]], &[&mut [f64]]) + Sync);

impl<C: Draw> MixtureModel<C> {
    /// Draws `n` rows from the mixture, and tells which component each came from.
    pub fn sample(&self, n: usize, seed: u64) -> Result<(OwnedFeatures, Assignments)> {
        let chooser = WeightedIndex::new(&self.shares)
            .map_err(|cause| Error::new(ErrorKind::InvalidData, cause.to_string()))?;
        let (mut random, mut row) = (random_stream(seed, 0), Vec::new());
        self.family.draw(&self.components[0], &mut random, &mut row);
        let p = row.len();
        let (mut values, mut codes) =
            (try_zeros("the rows to draw", n, p)?, try_zeros("their labels", n, 1)?);
        values.clear();
        for code in &mut codes {
            let component = chooser.sample(&mut random);
            self.family.draw(&self.components[component], &mut random, &mut values);
            *code = component as u32;
        }
        check::finite("the drawn values", &values)?;
        Ok((
            OwnedFeatures::row_major(values, p)?,
            Assignments::from_codes(codes, self.shares.len())?,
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
