//! Progress reports, and cancelling.

use std::fmt;
use std::ops::ControlFlow;

use crate::{Error, ErrorKind, Result};

/// How far a fit has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted, such as `"iteration"` or `"fold"`.
    pub stage: &'static str,
    /// How many of them are done.
    pub done: usize,
    /// How many there are, where that is known.
    pub total: Option<usize>,
}

type Callback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// A solver's handle on the callback of [`Data::progress`](crate::Data::progress), if one is set.
#[derive(Clone, Copy, Default)]
pub struct Monitor<'a>(Option<Callback<'a>>);

impl<'a> Monitor<'a> {
    /// A handle on this callback.
    pub fn new(callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self(Some(callback))
    }

    /// Reports progress. The error, of kind [`Cancelled`](ErrorKind::Cancelled), means stop.
    #[inline]
    pub fn step(&self, stage: &'static str, done: usize, total: Option<usize>) -> Result<()> {
        if self.0.is_some_and(|callback| callback(Progress { stage, done, total }).is_break()) {
            return Err(Error::new(ErrorKind::Cancelled, format!("cancelled at {stage} {done}")));
        }
        Ok(())
    }
}

impl fmt::Debug for Monitor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("has_callback", &self.0.is_some()).finish()
    }
}
