//! When EM ends. Under some rules of trimming the objective can fall, and the iterates can cycle.

use super::component::MixtureParameters;
use super::e_step::EStepSums;
use super::settings::Settings;
use super::trimming::Trimming;

/// How far back a repeated state is looked for.
const LONGEST_CYCLE: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Settled,
    Cycled,
}

/// Enough of an iterate to know it again.
struct State {
    objective: f64,
    kept_signature: f64,
}

pub(super) struct History<P> {
    tolerance: f64,
    can_fall: bool,
    states: Vec<State>,
    /// The highest objective with its parameters, if the objective can fall.
    best: Option<(f64, MixtureParameters<P>)>,
}

impl<P: Clone> History<P> {
    pub fn new(settings: &Settings) -> Self {
        let can_fall = settings.trim > 0.0 && settings.rule != Trimming::Weighted;
        Self { tolerance: settings.tolerance, can_fall, states: Vec::new(), best: None }
    }

    /// Takes note of an iterate that EM has left.
    pub fn record(&mut self, objective: f64, sums: &EStepSums) {
        self.states.push(State { objective, kept_signature: sums.kept_signature });
    }

    /// Keeps these parameters if they are the best so far, and later ones might be worse.
    pub fn offer(&mut self, objective: f64, parameters: &MixtureParameters<P>) {
        if self.can_fall && self.best.as_ref().is_none_or(|(highest, _)| objective > *highest) {
            self.best = Some((objective, parameters.clone()));
        }
    }

    pub fn into_best(self) -> Option<MixtureParameters<P>> {
        self.best.map(|(_, parameters)| parameters)
    }

    pub fn negligible_gain(&self, sums: &EStepSums) -> f64 {
        self.tolerance * sums.kept_weight()
    }

    /// Whether a new iterate repeats the last one, or an earlier one.
    pub fn ending(&self, objective: f64, sums: &EStepSums) -> Option<Ending> {
        let negligible = self.negligible_gain(sums);
        let is_as_good = |state: &State| (objective - state.objective).abs() <= negligible;
        if !self.can_fall {
            return is_as_good(self.states.last()?).then_some(Ending::Settled);
        }
        let keeps_the_same = |state: &State| state.kept_signature == sums.kept_signature;
        let is_repeated = |state: &State| is_as_good(state) && keeps_the_same(state);
        if is_repeated(self.states.last()?) {
            return Some(Ending::Settled);
        }
        let recent = &self.states[self.states.len().saturating_sub(LONGEST_CYCLE)..];
        let cycle = &recent[recent.iter().position(is_repeated)?..];
        (!cycle.iter().all(keeps_the_same)).then_some(Ending::Cycled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(rule: Trimming, states: &[(f64, f64)]) -> Option<Ending> {
        let sums = |kept_signature| EStepSums {
            counts: vec![10.0],
            kept_signature,
            ..EStepSums::default()
        };
        let settings = Settings { trim: 0.1, rule, tolerance: 0.01, ..Settings::new(1) };
        let mut history = History::<()>::new(&settings);
        let (&(objective, signature), earlier) = states.split_last().unwrap();
        earlier.iter().for_each(|state| history.record(state.0, &sums(state.1)));
        history.ending(objective, &sums(signature))
    }

    #[test]
    fn the_tolerance_is_for_each_unit_of_weight() {
        assert_eq!(ending(Trimming::Weighted, &[(5.0, 1.0), (5.09, 2.0)]), Some(Ending::Settled));
        assert_eq!(ending(Trimming::Weighted, &[(5.0, 1.0), (5.11, 1.0)]), None);
    }

    #[test]
    fn a_cycle_returns_to_an_objective_through_another_kept_set() {
        let rule = Trimming::BestComponent;
        assert_eq!(ending(rule, &[(5.0, 1.0), (5.0, 1.0)]), Some(Ending::Settled));
        assert_eq!(ending(rule, &[(5.0, 1.0), (5.0, 2.0)]), None);
        assert_eq!(ending(rule, &[(5.0, 1.0), (7.0, 2.0), (5.0, 1.0)]), Some(Ending::Cycled));
        assert_eq!(ending(rule, &[(5.0, 1.0), (7.0, 1.0), (5.0, 1.0)]), None);
    }
}
