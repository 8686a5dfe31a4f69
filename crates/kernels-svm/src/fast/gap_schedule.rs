//! When coordinate descent computes its duality gap, which costs a pass over all rows.

/// The first check comes when the KKT violation is this many times the gap's tolerance, or at LIBLINEAR's
/// default tolerance if that is less.
const FIRST_TARGET_OVER_TOLERANCE: f64 = 1e3;
const MAX_FIRST_TARGET: f64 = 0.1;
/// Rounding can keep the violation above its target, so there is a check after this many passes anyway.
const MAX_PASSES_BETWEEN_CHECKS: usize = 1000;
/// After a check, a row stays out if it meets its KKT condition by this fraction of the margin.
const SAFE_DISTANCE: f64 = 0.1;
/// A violation beyond this many times the target shows that shrinking dropped a row wrongly.
const WRONGLY_DROPPED: f64 = 4.0;
/// A failed check multiplies the target by the tolerance over the gap, within these limits.
const MIN_TIGHTENING: f64 = 0.1;
const MAX_TIGHTENING: f64 = 0.5;

/// Each task of a check has sums as long as a plane, so there are few, and none is small.
pub(crate) fn rows_per_task(n_rows: usize) -> usize {
    const MAX_TASKS: usize = 4;
    const MIN_ROWS: usize = 4096;
    n_rows.div_ceil(MAX_TASKS).max(MIN_ROWS)
}

pub(crate) struct GapSchedule {
    tolerance: f64,
    /// The KKT violation at which the gap is checked next.
    target: f64,
    /// It is also checked once a pass has met no more of a gap than this.
    gap_target: f64,
}

impl GapSchedule {
    pub fn new(tolerance: f64) -> Self {
        let target = MAX_FIRST_TARGET.min(FIRST_TARGET_OVER_TOLERANCE * tolerance);
        Self { tolerance, target, gap_target: tolerance }
    }

    pub fn is_due(&self, passes: usize, kkt_violation: f64, met_gap: f64) -> bool {
        kkt_violation <= self.target
            || met_gap.abs() < self.gap_target
            || passes.is_multiple_of(MAX_PASSES_BETWEEN_CHECKS)
    }

    /// Learns from a check that failed, and returns the rows to go on with.
    pub fn unshrink(&mut self, rows: &[usize], kkt_violations: &[f64], gap: f64) -> Vec<usize> {
        let largest_violation = kkt_violations.iter().copied().fold(0.0, f64::max);
        let tightening = (self.tolerance / gap).clamp(MIN_TIGHTENING, MAX_TIGHTENING);
        self.gap_target *= tightening;
        if largest_violation <= WRONGLY_DROPPED * self.target {
            self.target *= tightening;
        }
        let entries = rows.iter().zip(kkt_violations);
        entries
            .filter(|&(_, &violation)| violation >= -SAFE_DISTANCE)
            .map(|(&row, _)| row)
            .collect()
    }
}
