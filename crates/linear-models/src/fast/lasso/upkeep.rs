//! When a quadratic model is taken afresh, and how low its rows' curvatures may be.

const HIGHEST_FLOOR: f64 = 1e-6;
const LOWEST_FLOOR: f64 = 1e-100;
/// A solve that takes more steps than this is held back by something.
const MANY_ROUNDS: usize = 8;

#[derive(Debug)]
pub(crate) struct Upkeep {
    /// The steps that fresh curvatures would have spared.
    wasted: f64,
    floor: f64,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self { wasted: f64::MAX, floor: HIGHEST_FLOOR }
    }
}

impl Upkeep {
    /// Whether fresh curvatures, at the `cost` of so many steps, have been paid for.
    pub(crate) fn is_due(&self, cost: f64) -> bool {
        self.wasted >= cost
    }

    /// Notes that the curvatures are being taken afresh, and returns their floor as a share of their mean.
    ///
    /// A floor keeps the step finite where rows are fitted all but exactly. But on a row with huge
    /// entries it makes the model far too stiff, so it sinks while steps are many and rises when one
    /// overshoots.
    pub(crate) fn refresh(&mut self) -> f64 {
        self.wasted = 0.0;
        self.floor
    }

    pub(crate) fn note_round(&mut self, round: usize) {
        self.wasted += f64::from(round > 1);
        if round >= MANY_ROUNDS {
            self.floor = (0.1 * self.floor).max(LOWEST_FLOOR);
        }
    }

    pub(crate) fn note_halvings(&mut self, halvings: f64, cost: f64) {
        self.wasted += halvings * cost / 2.0;
        self.floor = (self.floor * (4.0 * halvings).exp2()).min(HIGHEST_FLOOR);
    }
}
