//! Progress reports from inside a long computation.

use statlearn_core::{Monitor, Result};

/// The progress to repeat during a long computation, so that it can be cancelled.
#[derive(Clone, Copy, Default)]
pub(crate) struct Heartbeat<'a> {
    pub monitor: Monitor<'a>,
    pub iterations: usize,
}

impl Heartbeat<'_> {
    pub fn poll(self) -> Result<()> {
        self.monitor.step("iteration", self.iterations, None)
    }
}
