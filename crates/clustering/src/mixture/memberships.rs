//! What a family is told of an E-step.

use statlearn_compute::parallel;
use statlearn_core::{Monitor, Result};

use super::fast::lines::Lines;

/// With fewer samples, a component's fit is over before another thread could take it on.
const FEWEST_SAMPLES_FOR_THREADS: usize = 2048;

/// The result of an E-step: how much of each sample's weight belongs to each component.
#[derive(Clone, Copy)]
pub struct Memberships<'a> {
    pub(super) lines: &'a Lines,
    pub(super) kept: &'a [f64],
    pub(super) totals: &'a [f64],
    pub(super) shares: &'a [f64],
    pub(super) hard: bool,
    pub(super) monitor: Monitor<'a>,
}

statlearn_core::brief_debug!(Memberships<'a> { totals, shares, hard });

impl<'a> Memberships<'a> {
    /// The weight that each sample gives to one component; empty if there is no such component.
    pub fn of(&self, component: usize) -> &'a [f64] {
        self.lines.iter().nth(component).unwrap_or_default()
    }

    /// The total weight of each component.
    pub fn totals(&self) -> &'a [f64] {
        self.totals
    }

    /// The weight of each sample after trimming.
    pub fn kept(&self) -> &'a [f64] {
        self.kept
    }

    /// The mixing shares that the E-step used.
    pub fn shares(&self) -> &'a [f64] {
        self.shares
    }

    /// Whether each sample belongs wholly to one component.
    pub fn is_hard(&self) -> bool {
        self.hard
    }

    /// The components that have weight.
    pub(crate) fn filled(&self) -> impl Iterator<Item = usize> {
        (0..self.totals.len()).filter(|&component| self.totals[component] > 0.0)
    }

    /// The parameters `fitted` to the components that have weight, with the others as they were.
    pub(crate) fn with_empty<P: Clone>(&self, fitted: Vec<P>, previous: &[P]) -> Vec<P> {
        let mut fitted = fitted.into_iter();
        let next =
            |j: usize| if self.totals[j] > 0.0 { fitted.next() } else { previous.get(j).cloned() };
        (0..self.totals.len()).filter_map(next).collect()
    }

    /// Calls `fit(component, previous)` for each component that has weight, and keeps the others.
    pub(crate) fn fit_each<P: Clone + Send + Sync>(
        &self,
        previous: &[P],
        fit: impl Fn(usize, Option<&P>) -> Result<P> + Sync,
    ) -> Result<Vec<P>> {
        let k = self.totals.len();
        let one = |component: usize| match previous.get(component) {
            Some(parameters) if self.totals[component] == 0.0 => Ok(parameters.clone()),
            parameters => {
                self.monitor.step("component", component, Some(k))?;
                fit(component, parameters)
            }
        };
        if self.kept.len() < FEWEST_SAMPLES_FOR_THREADS {
            (0..k).map(one).collect()
        } else {
            parallel::map(0..k, one).into_iter().collect()
        }
    }
}
