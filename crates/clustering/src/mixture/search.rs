//! The best fit to rows from several k-means starts.
//!
//! A component whose rows share a value, as in a 0/1 column, has an unbounded likelihood, so the
//! likeliest fit is often a useless one. The starts therefore compete on *smoothed* rows, in which each
//! value is spread over the interval that it stands for. There a collapse gains next to nothing. The
//! winner then goes on to the maximum for the rows as they are.

use std::hash::{DefaultHasher, Hash, Hasher};

use statlearn_compute::parallel;
use statlearn_core::{Assignments, Error, ErrorKind, Result};

use super::em::{Em, Path, Problem, Step};
use super::scaling::{Scaler, Scaling};
use super::{Component, MixtureModel, Samples, Settings, Start, starts};
use crate::restarts;

/// The starts that run first. The best of them is the rival that later starts have to catch.
const FIRST_STARTS: usize = 3;
/// Later starts run this many at a time.
const BATCH: usize = 8;
/// The starts that are kept, in case the best ends singular for want of regularisation.
const MOST_KEPT: usize = 10;
/// The gain for each unit of weight at which a start is near enough to its maximum to be compared.
const SEARCH_TOLERANCE: f64 = 1e-4;
/// A start is given up if this many more iterations, each gaining as much as the last, would leave it
/// behind its rival.
const HORIZON: f64 = 20.0;
/// Clusters are well apart if sharing rows between them adds less than this to the mean log-density.
const LEAST_OVERLAP: f64 = 1e-3;
/// A collapse has spoilt the clusters if it moves more than this share of the weight.
const MOST_MOVED: f64 = 0.02;

struct Search<'a, C: Component> {
    problem: Problem<'a, C>,
    /// The family for the smoothed rows, if it has one.
    smoothed: Option<C>,
    scaler: Scaler<'a>,
}

/// Where one start has led.
struct Candidate<P> {
    start: usize,
    path: Path<P>,
    /// Lower is better: the number of unusable components, and then minus the score.
    loss: (usize, f64),
    assignments: Assignments,
}

pub(super) fn best_fit<C: Component>(
    problem: Problem<'_, C>,
    rows: Samples<'_, [f64]>,
) -> Result<MixtureModel<C>> {
    let search = Search::new(problem, rows);
    let (candidates, mut failure) = search.run_starts()?;
    for candidate in candidates {
        match search.finish(candidate) {
            Err(error) if error.kind() == ErrorKind::Degenerate => failure = Some(error),
            outcome => return outcome,
        }
    }
    Err(failure.expect("each start gives a candidate or an error"))
}

/// The score by which a start from this partition would be compared: the log-likelihood of the smoothed
/// rows, less what small components gain by being small.
pub(super) fn score<C: Component>(
    problem: Problem<'_, C>,
    rows: Samples<'_, [f64]>,
    partition: &Assignments,
) -> Result<f64> {
    Ok(-Search::new(problem, rows).candidate(0, partition, None)?.loss.1)
}

type Candidates<C> = Vec<Candidate<<C as Component>::Parameters>>;

impl<'a, C: Component> Search<'a, C> {
    fn new(problem: Problem<'a, C>, rows: Samples<'a, [f64]>) -> Self {
        let scaler = Scaler::new(rows, problem.weights);
        let widths: Vec<f64> = scaler.columns.iter().map(|column| column.rounding_width).collect();
        Self { smoothed: problem.family.smoothed(&widths), problem, scaler }
    }

    /// The best starts in order, and the first error of those that degenerated.
    fn run_starts(&self) -> Result<(Candidates<C>, Option<Error>)> {
        let (settings, size) = (self.problem.settings, self.problem.size());
        let (mut candidates, mut failure): (Candidates<C>, _) = (Vec::new(), None);
        let mut seen = Vec::new();
        let first = 0..FIRST_STARTS.min(settings.n_starts());
        let later = parallel::blocks(first.end..settings.n_starts(), BATCH);
        for batch in std::iter::once(first).chain(later) {
            let is_first = batch.start == 0;
            let partitions = restarts::each(batch.collect(), size, |start| {
                self.partition(start).map(|partition| (start, partition))
            });
            let mut new = Vec::new();
            for (start, partition) in without_degenerate(partitions, &mut failure)? {
                let fingerprint = fingerprint(&partition, self.problem.weights);
                if !seen.contains(&fingerprint) {
                    seen.push(fingerprint);
                    new.push((start, partition));
                }
            }
            // Other families, such as latent classes, cross long plateaus, so each start runs to its end.
            let leader = candidates.first().filter(|it| it.loss.0 == 0 && self.smoothed.is_some());
            let rival = leader.map(|leader| -leader.loss.1);
            let outcomes = restarts::each(new, size, |(start, partition)| {
                self.candidate(start, &partition, rival)
            });
            candidates.extend(without_degenerate(outcomes, &mut failure)?);
            candidates.sort_by(|a, b| a.loss.0.cmp(&b.loss.0).then(a.loss.1.total_cmp(&b.loss.1)));
            candidates.truncate(MOST_KEPT);
            if is_first && settings.restarts.is_none() && is_clear(&candidates) {
                break;
            }
        }
        Ok((candidates, failure))
    }

    fn partition(&self, start: usize) -> Result<Assignments> {
        let Problem { family, settings, weights, monitor, .. } = self.problem;
        let scaling = Scaling::of_start(start, family.invariance());
        let scaled = self.scaler.apply(scaling)?;
        starts::partition(settings, start, (&scaled, self.scaler.columns.len()), weights, monitor)
    }

    fn smoothed_em(&self, settings: Settings) -> Result<Em<'_, C>> {
        let family = self.smoothed.as_ref().unwrap_or(self.problem.family);
        Em::new(Problem { family, settings, ..self.problem })
    }

    fn candidate(
        &self,
        start: usize,
        partition: &Assignments,
        rival: Option<f64>,
    ) -> Result<Candidate<C::Parameters>> {
        let mut settings = self.problem.settings;
        if self.smoothed.is_some() {
            settings.tolerance = settings.tolerance.max(SEARCH_TOLERANCE);
            // The other half is left for the winner.
            settings.max_iterations /= 2;
        }
        let mut em = self.smoothed_em(settings)?;
        let state = em.start_from_partition(partition)?;
        let is_hopeless = |step: Step<'_, C>| {
            rival.is_some_and(|rival| step.objective + HORIZON * step.gain.abs() < rival)
        };
        let path = em.iterate(state, Vec::new(), &is_hopeless)?;
        let loss = match self.smoothed {
            Some(_) => {
                let n_empty = path.state.0.iter().filter(|&&share| share == 0.0).count();
                (n_empty, em.optimism(&path.state.1) - path.objective)
            }
            None => (em.n_degenerate(&path.state), -path.objective),
        };
        Ok(Candidate { start, path, loss, assignments: em.assignments()? })
    }

    /// Goes on from a start to the maximum for the rows as they are.
    fn finish(&self, candidate: Candidate<C::Parameters>) -> Result<MixtureModel<C>> {
        let Candidate { start, mut path, assignments, .. } = candidate;
        let mut em = Em::new(self.problem)?;
        if self.smoothed.is_none() {
            em.evaluate_as(self.problem.family, &mut path)?;
            return em.into_model(path, None);
        }
        if assignments.sizes().contains(&0) {
            // Smoothing has merged clusters that lie a step or two of rounding apart.
            let state = em.start_from_partition(&self.partition(start)?)?;
            let path = em.run(state)?;
            return em.into_model(path, None);
        }
        let is_spoilt = |em: &Em<'_, C>, state: &Start<C::Parameters>| {
            let has_moved = |now: Assignments| self.moved_share(&assignments, &now) > MOST_MOVED;
            em.n_degenerate(state) > 0 && em.assignments().is_ok_and(has_moved)
        };
        let Path { state, trace, .. } = path;
        let path =
            em.iterate(state.clone(), trace.clone(), &|step| is_spoilt(step.em, step.state))?;
        if !is_spoilt(&em, &path.state) {
            return em.into_model(path, None);
        }
        em = self.smoothed_em(self.problem.settings)?;
        let mut path = em.iterate(state, trace, &|_| false)?;
        em.evaluate_as(self.problem.family, &mut path)?;
        let note = "components would collapse on tied values and lose their clusters, so each spread \
                    includes that of its column's rounding";
        em.into_model(path, Some(note))
    }

    /// The share of the weight that two fits give to different components.
    fn moved_share(&self, a: &Assignments, b: &Assignments) -> f64 {
        let weight = |row: usize| self.problem.weights.map_or(1.0, |weights| weights[row]);
        let moved: f64 = (0..a.len()).filter(|&row| a.get(row) != b.get(row)).map(weight).sum();
        moved / (0..a.len()).map(weight).sum::<f64>()
    }
}

/// Whether all starts so far have led to the same clusters, which lie well apart.
fn is_clear<P>(candidates: &[Candidate<P>]) -> bool {
    let Some(best) = candidates.first() else { return false };
    let Path { scores, kept_weight, .. } = best.path;
    let agrees =
        |other: &Candidate<P>| other.loss.1 - best.loss.1 <= SEARCH_TOLERANCE * kept_weight;
    best.loss.0 == 0
        && candidates.iter().all(agrees)
        && scores.mixture - scores.classification <= LEAST_OVERLAP * kept_weight
}

/// Without regularisation a start can end singular. That fails the fit only if all do.
fn without_degenerate<R>(outcomes: Vec<Result<R>>, failure: &mut Option<Error>) -> Result<Vec<R>> {
    let mut results = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(result) => results.push(result),
            Err(error) if error.kind() == ErrorKind::Degenerate => _ = failure.get_or_insert(error),
            Err(error) => return Err(error),
        }
    }
    Ok(results)
}

/// A hash of the groups of the rows that have weight, whatever the groups' numbers.
fn fingerprint(partition: &Assignments, weights: Option<&[f64]>) -> u64 {
    let mut first_rows = vec![None; partition.n_clusters()];
    let names: Vec<u32> = (0..partition.len())
        .filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0))
        .map(|row| {
            partition.get(row).map_or(u32::MAX, |j| *first_rows[j].get_or_insert(row as u32))
        })
        .collect();
    let mut hasher = DefaultHasher::new();
    names.hash(&mut hasher);
    hasher.finish()
}
