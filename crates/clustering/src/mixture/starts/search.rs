//! The best fit to rows from several k-means starts.
//!
//! A component whose rows share a value, as in a 0/1 column, has an unbounded likelihood, so the
//! likeliest fit is often a useless one. The starts therefore compete on *smoothed* rows, in which each
//! value is spread over the interval that it stands for. There a collapse gains next to nothing. The
//! winner then goes on to the maximum for the rows as they are.

use std::cmp::Ordering;
use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::{Assignments, Error, ErrorKind, Result};

use super::distinct_rows::DistinctRows;
use super::partition::{fingerprint, partition};
use super::scaling::Scaler;
use crate::mixture::component::Component;
use crate::mixture::em::{Iterate, Path};
use crate::mixture::in_memory::InMemory;
use crate::mixture::model::MixtureModel;
use crate::mixture::problem::Problem;
use crate::mixture::samples::Rows;
use crate::restarts;

/// The starts that run first. The best of them sets the score that later starts have to reach.
const FIRST_STARTS: usize = 3;
/// Later starts run this many at a time.
const BATCH: usize = 8;
/// The starts that are kept, in case the best ends singular for want of regularisation.
const MOST_KEPT: usize = 10;
/// The gain for each unit of weight at which a start is near enough to its maximum to be compared.
const SEARCH_TOLERANCE: f64 = 1e-4;
/// A start is given up if this many more iterations, each gaining as much as the last, would leave it
/// behind the best.
const HORIZON: f64 = 20.0;
/// Clusters are well apart if sharing rows between them adds less than this to the mean log-density.
const LEAST_OVERLAP: f64 = 1e-3;
/// A collapse has spoilt the clusters if it moves more than this share of the weight.
const MOST_MOVED: f64 = 0.02;

pub(crate) fn best_fit_to_rows<C: Component>(
    problem: Problem<'_, C>,
    rows: Rows<'_>,
) -> Result<MixtureModel<C>> {
    let Winner { path, keeps_rounding } = match search_distinct_rows(problem, rows) {
        // Such an error names a row, and must do so by its number among all of them.
        Some(Err(error)) if error.kind() == ErrorKind::Numerical => {
            StartSearch::new(problem, rows).run()
        }
        Some(outcome) => outcome,
        None => StartSearch::new(problem, rows).run(),
    }?;
    let mut samples = problem.in_memory()?;
    let end = problem.em().e_step(&mut samples, path.end.parameters)?;
    let model = problem.model(&samples, Path { end, ..path })?;
    let note = "components would collapse on tied values and lose their clusters, so each spread \
                includes that of its column's rounding";
    Ok(if keeps_rounding { model.with_note(note) } else { model })
}

/// The search on the rows with their copies merged, if there are copies to merge.
fn search_distinct_rows<C: Component>(
    problem: Problem<'_, C>,
    rows: Rows<'_>,
) -> Option<Result<Winner<C::Parameters>>> {
    let distinct = DistinctRows::new(rows, problem.weights)?;
    let samples = problem.samples.with_rows(&distinct.values)?;
    let merged = Problem { samples, weights: Some(&distinct.weights), ..problem };
    let weight_of_a_row = weight_of_a_row(problem.weights);
    Some(StartSearch { weight_of_a_row, ..StartSearch::new(merged, samples.rows()?) }.run())
}

/// The score by which a start from this partition would be compared.
pub(crate) fn score_of_partition<C: Component>(
    problem: Problem<'_, C>,
    rows: Rows<'_>,
    partition: &Assignments,
) -> Result<f64> {
    Ok(StartSearch::new(problem, rows).run_start(0, partition, None)?.score)
}

struct StartSearch<'a, C: Component> {
    problem: Problem<'a, C>,
    /// The family for the smoothed rows, if it has one.
    smoothed: Option<C>,
    scaler: Scaler<'a>,
    weight_of_a_row: f64,
}

/// The best start, run to its end.
struct Winner<P> {
    path: Path<P>,
    /// Whether it ended on the smoothed rows.
    keeps_rounding: bool,
}

/// Where one start has led.
struct Candidate<P> {
    start: usize,
    path: Path<P>,
    assignments: Assignments,
    /// The components that emptied, or without smoothing, that collapsed.
    n_unusable: usize,
    /// The objective on the smoothed rows, less what small components gain by being small.
    score: f64,
}

/// The starts so far.
struct Ranking<P> {
    /// The best first.
    candidates: Vec<Candidate<P>>,
    /// The fingerprints of their partitions.
    seen: Vec<u64>,
    /// The error of the first start that degenerated.
    failure: Option<Error>,
}

impl<'a, C: Component> StartSearch<'a, C> {
    fn new(problem: Problem<'a, C>, rows: Rows<'a>) -> Self {
        let scaler = Scaler::new(rows, problem.weights);
        let widths: Vec<f64> = scaler.columns.iter().map(|column| column.rounding_width).collect();
        let smoothed = problem.family.smoothed(&widths);
        Self { problem, smoothed, scaler, weight_of_a_row: weight_of_a_row(problem.weights) }
    }

    fn run(&self) -> Result<Winner<C::Parameters>> {
        let Ranking { candidates, mut failure, .. } = self.rank_starts()?;
        for candidate in candidates {
            match self.finish(candidate) {
                Err(error) if error.kind() == ErrorKind::Degenerate => failure = Some(error),
                outcome => return outcome,
            }
        }
        Err(failure.expect("each start gives a candidate or an error"))
    }

    fn smoothed_problem(&self) -> Problem<'_, C> {
        Problem { family: self.smoothed.as_ref().unwrap_or(self.problem.family), ..self.problem }
    }

    fn rank_starts(&self) -> Result<Ranking<C::Parameters>> {
        let settings = self.problem.settings;
        let mut ranking = Ranking { candidates: Vec::new(), seen: Vec::new(), failure: None };
        let n_first = FIRST_STARTS.min(settings.n_starts());
        self.run_batch(0..n_first, &mut ranking)?;
        if settings.restarts.is_none() && ranking.is_clear() {
            return Ok(ranking);
        }
        for batch in parallel::blocks(n_first..settings.n_starts(), BATCH) {
            self.run_batch(batch, &mut ranking)?;
        }
        Ok(ranking)
    }

    /// Runs those of some starts whose partitions are new.
    fn run_batch(&self, starts: Range<usize>, ranking: &mut Ranking<C::Parameters>) -> Result<()> {
        let cost = self.problem.start_cost();
        let partitions = restarts::each(starts.collect(), cost, |start| {
            Ok((start, partition(&self.problem, &self.scaler, start)?))
        });
        let mut partitions = ranking.without_degenerate(partitions)?;
        partitions.retain(|(_, partition)| ranking.is_new(partition, self.problem.weights));
        let to_reach = match ranking.candidates.first() {
            Some(best) if best.n_unusable == 0 && self.smoothed.is_some() => Some(best.score),
            // Other families, such as latent classes, cross long plateaus, so no start is given up.
            _ => None,
        };
        let outcomes = restarts::each(partitions, cost, |(start, partition)| {
            self.run_start(start, &partition, to_reach)
        });
        let candidates = ranking.without_degenerate(outcomes)?;
        ranking.candidates.extend(candidates);
        ranking.candidates.sort_by(Candidate::best_first);
        ranking.candidates.truncate(MOST_KEPT);
        Ok(())
    }

    /// Runs EM on the smoothed rows, for as long as it has a hope of the score `to_reach`.
    fn run_start(
        &self,
        start: usize,
        partition: &Assignments,
        to_reach: Option<f64>,
    ) -> Result<Candidate<C::Parameters>> {
        let mut problem = self.smoothed_problem();
        if self.smoothed.is_some() {
            problem.settings.tolerance = problem.settings.tolerance.max(SEARCH_TOLERANCE);
            // The other half is left for the winner.
            problem.settings.max_iterations /= 2;
        }
        let mut samples = problem.in_memory()?;
        let parameters = samples.start_from_partition(problem.family, partition)?;
        let path =
            problem.em().iterate(&mut samples, parameters, Vec::new(), &|_, now, gain| {
                to_reach.is_some_and(|score| now.objective + HORIZON * gain.abs() < score)
            })?;
        let Iterate { parameters, objective, .. } = &path.end;
        let (n_unusable, score) = match self.smoothed {
            Some(_) => (parameters.n_empty(), objective - self.optimism(&samples, &path.end)),
            None => (parameters.n_degenerate(problem.family), *objective),
        };
        Ok(Candidate { start, path, assignments: samples.assignments()?, n_unusable, score })
    }

    /// Goes on from a start to the maximum for the rows as they are.
    fn finish(&self, candidate: Candidate<C::Parameters>) -> Result<Winner<C::Parameters>> {
        let Candidate { start, path, assignments, .. } = candidate;
        let problem = self.problem;
        if self.smoothed.is_none() {
            return Ok(Winner { path, keeps_rounding: false });
        }
        let mut samples = problem.in_memory()?;
        if assignments.sizes().contains(&0) {
            // Smoothing has merged clusters that lie a step or two of rounding apart.
            let partition = partition(&problem, &self.scaler, start)?;
            let parameters = samples.start_from_partition(problem.family, &partition)?;
            let path = problem.em().run(&mut samples, parameters)?;
            return Ok(Winner { path, keeps_rounding: false });
        }
        let is_spoilt = |samples: &InMemory<'_, C>, now: &Iterate<C::Parameters>| {
            let has_moved = |new: Assignments| self.moved_share(&assignments, &new) > MOST_MOVED;
            now.parameters.n_degenerate(problem.family) > 0
                && samples.assignments().is_ok_and(has_moved)
        };
        let parameters = path.end.parameters;
        let exact = problem.em().iterate(
            &mut samples,
            parameters.clone(),
            path.trace.clone(),
            &|samples, now, _| is_spoilt(samples, now),
        )?;
        if !is_spoilt(&samples, &exact.end) {
            return Ok(Winner { path: exact, keeps_rounding: false });
        }
        let em = self.smoothed_problem().em();
        let path = em.iterate(&mut samples, parameters, path.trace, &|_, _, _| false)?;
        Ok(Winner { path, keeps_rounding: true })
    }

    /// What components gain only from being small. A component with d parameters fits about 2d/p rows
    /// almost perfectly, whatever they are, so those are credited with no more than the mean log-density of
    /// all rows. The correction fades out at twice that size.
    fn optimism(&self, samples: &InMemory<'_, C>, end: &Iterate<C::Parameters>) -> f64 {
        let problem = self.problem;
        let n_parameters = problem.family.n_parameters(&end.parameters.components);
        let free_rows =
            2.0 * n_parameters as f64 / (problem.settings.k * problem.samples.width()) as f64;
        let free_weight = free_rows * self.weight_of_a_row;
        let log_likelihoods = samples.log_likelihood_by_component();
        let mean = log_likelihoods.iter().sum::<f64>() / end.sums.kept_weight();
        let gain = |(log_likelihood, &count): (&f64, &f64)| {
            let discounted_weight = (2.0 * free_weight - count).clamp(0.0, count);
            discounted_weight * (log_likelihood / count - mean).max(0.0)
        };
        log_likelihoods
            .iter()
            .zip(&end.sums.counts)
            .filter(|(_, count)| **count > 0.0)
            .map(gain)
            .sum()
    }

    /// The share of the weight that two fits give to different components.
    fn moved_share(&self, a: &Assignments, b: &Assignments) -> f64 {
        let weight = |row: usize| self.problem.weight(row);
        let moved: f64 = (0..a.len()).filter(|&row| a.get(row) != b.get(row)).map(weight).sum();
        moved / (0..a.len()).map(weight).sum::<f64>()
    }
}

/// 1, unless the weights are too small to be counts. Then it is their mean.
fn weight_of_a_row(weights: Option<&[f64]>) -> f64 {
    let Some(weights) = weights else { return 1.0 };
    let n_positive = weights.iter().filter(|&&weight| weight > 0.0).count();
    (weights.iter().sum::<f64>() / n_positive as f64).min(1.0)
}

impl<P> Candidate<P> {
    fn best_first(&self, other: &Self) -> Ordering {
        self.n_unusable.cmp(&other.n_unusable).then(other.score.total_cmp(&self.score))
    }
}

impl<P> Ranking<P> {
    fn is_new(&mut self, partition: &Assignments, weights: Option<&[f64]>) -> bool {
        let fingerprint = fingerprint(partition, weights);
        let is_new = !self.seen.contains(&fingerprint);
        self.seen.push(fingerprint);
        is_new
    }

    /// Whether all starts so far have led to the same clusters, which lie well apart.
    fn is_clear(&self) -> bool {
        let Some(best) = self.candidates.first() else { return false };
        let sums = &best.path.end.sums;
        let agrees = |other: &Candidate<P>| {
            best.score - other.score <= SEARCH_TOLERANCE * sums.kept_weight()
        };
        let overlap = sums.log_likelihood - sums.classification_likelihood;
        best.n_unusable == 0
            && self.candidates.iter().all(agrees)
            && overlap <= LEAST_OVERLAP * sums.kept_weight()
    }

    /// Without regularisation a start can end singular. That fails the fit only if all do.
    fn without_degenerate<R>(&mut self, outcomes: Vec<Result<R>>) -> Result<Vec<R>> {
        let mut results = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok(result) => results.push(result),
                Err(error) if error.kind() == ErrorKind::Degenerate => {
                    self.failure.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(results)
    }
}
