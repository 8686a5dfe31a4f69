//! The fit of a model with absorbed factors, without the rows that they separate.

use statlearn_compute::ByRows;
use statlearn_compute::slices::{dot, sum};
use statlearn_core::{Error, ErrorKind, Factors, Features, Monitor, Result};

use super::levels::Levels;
use super::newton::{Minimum, minimise};
use super::peeling::set_aside_separated;
use super::rank::rank;
use super::separation::{self, rows_on_an_edge};
use crate::fast::absorbed::groups::Groups;
use crate::models::coefficients::{Coefficients, Origin};
use crate::models::effects::{Effect, Effects};
use crate::objective::loss::Loss;
use crate::solvers::glm::{Settings, can_reach_edge};

/// Minimises the loss plus l2·‖slopes‖²/2. The factors take the intercept's place.
pub(crate) fn fit(
    x: Features<'_>,
    factors: &Factors,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    require_supported(loss, settings)?;
    let groups = Groups::new(Levels::new(factors)?);
    let mut loss = loss.borrowed();
    let infinite = set_aside_separated(&groups.levels, &mut loss);
    let by_rows = ByRows::new(x)?;
    let x = by_rows.view().names(x.column_names());

    let mut outcome = minimise(x, &groups, &loss, settings, monitor);
    let suspects = match &mut outcome {
        Ok(minimum) => std::mem::take(&mut minimum.suspects),
        Err(error) if may_be_due_to_separation(error) => rows_on_an_edge(&loss).collect(),
        Err(_) => Vec::new(),
    };
    let mut rates = Vec::new();
    if let Some(found) = separation::find(&groups, &loss, suspects, monitor)? {
        let mut weights = Vec::from_iter((0..loss.n_rows()).map(|row| loss.weight(row)));
        found.rows.iter().for_each(|&row| weights[row] = 0.0);
        loss.weights = Some(weights.into());
        rates = found.direction;
        outcome = minimise(x, &groups, &loss, settings, monitor);
    }
    let Minimum { theta, center, dependent, mut report, .. } = outcome?;

    let rank = rank(&groups, loss.weights.as_deref());
    if !rank.is_exact {
        report = report.with_note("the absorbed factors' degrees of freedom are an upper bound");
    }
    let (slopes, values) = theta.split_at(x.n_columns());
    let (intercept, mut effects) = centered_effects(&groups.levels, values, &loss);
    for (effect, rate) in effects.iter_mut().zip(rates).filter(|pair| pair.1 != 0.0) {
        if let Effect::Finite(value) = *effect {
            *effect = Effect::Receding { value, rate };
        }
    }
    infinite.into_iter().for_each(|(level, effect)| effects[level] = effect);
    let mut levels = vec![Vec::new(); groups.levels.factors.len()];
    for factor in &groups.levels.factors {
        levels[factor.place] = effects[factor.levels.clone()].to_vec();
    }
    Coefficients {
        needs_offsets: loss.offsets.is_some(),
        origin: if settings.l2 == 0.0 { Origin::Likelihood } else { Origin::Other },
        dependent,
        report,
        effects: Some(Effects { names: factors.names().to_vec(), levels, rank: rank.value - 1 }),
        ..Coefficients::new(vec![intercept - dot(&center, slopes)], slopes.to_vec(), true)
    }
    .checked()
    .map_err(|_| x.non_finite_error())
}

fn may_be_due_to_separation(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Separation | ErrorKind::NotConverged | ErrorKind::Numerical)
}

fn require_supported(loss: &Loss<'_>, settings: &Settings) -> Result<()> {
    let what = if loss.n_outputs() > 1 {
        "a multinomial model"
    } else if settings.firth {
        "Firth's penalty"
    } else if can_reach_edge(loss) {
        "a link under which a mean can reach the edge of its domain"
    } else {
        return Ok(());
    };
    let message = format!("factors cannot be absorbed with {what}; make them ordinary terms");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// The sum of the factors' mean effects, and each factor's effects less their mean.
fn centered_effects(levels: &Levels<'_>, values: &[f64], loss: &Loss<'_>) -> (f64, Vec<Effect>) {
    let counts = levels.totals(|_| 1.0);
    let weights = loss.weights.as_deref().map(|weights| levels.totals(|row| weights[row]));
    let weights = weights.as_ref().unwrap_or(&counts);
    let mut all = vec![Effect::Absent; values.len()];
    let mut intercept = 0.0;
    for range in levels.factors.iter().map(|factor| factor.levels.clone()) {
        let mean =
            dot(&values[range.clone()], &weights[range.clone()]) / sum(&weights[range.clone()]);
        intercept += mean;
        for level in range.filter(|&level| counts[level] > 0.0) {
            all[level] =
                Effect::Finite(if weights[level] > 0.0 { values[level] - mean } else { 0.0 });
        }
    }
    (intercept, all)
}
