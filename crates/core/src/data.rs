//! Features with their targets and weights.

use std::ops::ControlFlow;

use crate::features::pick;
use crate::{Error, ErrorKind, Features, Monitor, OwnedFeatures, Progress, Result, Series};

/// Everything that a fit can be given: features, targets, weights, binomial trials and a progress
/// callback. It borrows them all, and is checked by the estimator that gets it.
///
/// ```
/// use std::ops::ControlFlow;
/// use statlearn_core::{Data, Progress};
///
/// let show = |progress: Progress| {
///     eprintln!("{} {}", progress.stage, progress.done);
///     ControlFlow::Continue(())
/// };
/// let data = Data::new(&[[1.0], [2.0]], &["no", "yes"]).weights(&[3.0, 1.0]).progress(&show);
/// assert_eq!(data.total_weight(), 4.0);
/// ```
pub struct Data<'a, Y = ()> {
    x: Features<'a>,
    y: &'a [Y],
    weights: Option<&'a [f64]>,
    trials: Option<&'a [f64]>,
    monitor: Monitor<'a>,
    /// The name of a part that could not be borrowed as a slice, which the estimator reports.
    strided: Option<&'static str>,
}

crate::brief_debug!(Data<'a, Y> { x, y, weights, trials });

impl<Y> Clone for Data<'_, Y> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Y> Copy for Data<'_, Y> {}

impl<'a> Data<'a> {
    /// Features without targets.
    pub fn unlabeled(x: impl Into<Features<'a>>) -> Self {
        Self::new(x, &[])
    }
}

impl<'a, Y> Data<'a, Y> {
    /// Features with a target for each row: a number, or a class label.
    pub fn new(x: impl Into<Features<'a>>, y: &'a (impl Series<Item = Y> + ?Sized)) -> Self {
        Self {
            x: x.into(),
            y: y.contiguous().unwrap_or_default(),
            weights: None,
            trials: None,
            monitor: Monitor::default(),
            strided: y.contiguous().is_none().then_some("y"),
        }
    }

    /// Sets a weight for each row. Weight 3 means three copies of the row, and 0 means none.
    #[must_use]
    pub fn weights(self, weights: &'a (impl Series<Item = f64> + ?Sized)) -> Self {
        let strided = weights.contiguous().is_none().then_some("weights").or(self.strided);
        Self { weights: Some(weights.contiguous().unwrap_or_default()), strided, ..self }
    }

    /// Sets the number of binomial trials in each row, of which `y` counts the successes.
    #[must_use]
    pub fn trials(self, trials: &'a (impl Series<Item = f64> + ?Sized)) -> Self {
        let strided = trials.contiguous().is_none().then_some("trials").or(self.strided);
        Self { trials: Some(trials.contiguous().unwrap_or_default()), strided, ..self }
    }

    /// Sets a callback that long fits call, from any thread. `ControlFlow::Break` cancels the fit.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        self.with_monitor(Monitor::new(callback))
    }

    /// The features.
    pub fn x(&self) -> Features<'a> {
        self.x
    }

    /// The targets; empty for unlabeled data.
    pub fn y(&self) -> &'a [Y] {
        self.y
    }

    /// The weights, if any were set.
    pub fn sample_weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The binomial trials, if any were set.
    pub fn trial_counts(&self) -> Option<&'a [f64]> {
        self.trials
    }

    /// The handle through which a solver reports progress.
    pub fn monitor(&self) -> Monitor<'a> {
        self.monitor
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The sum of the weights, or the number of rows without any.
    pub fn total_weight(&self) -> f64 {
        self.weights.map_or(self.n_rows() as f64, |weights| weights.iter().sum())
    }

    /// The same data with other features.
    #[must_use]
    pub fn with_x(self, x: Features<'a>) -> Self {
        Self { x, ..self }
    }

    /// The same data with other targets.
    pub fn with_y<Z>(self, y: &'a [Z]) -> Data<'a, Z> {
        let Self { x, weights, trials, monitor, strided, .. } = self;
        Data { x, y, weights, trials, monitor, strided }
    }

    /// The same data without targets.
    pub fn without_y(self) -> Data<'a> {
        self.with_y(&[])
    }

    /// The same data, reporting to another fit's callback.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor<'a>) -> Self {
        Self { monitor, ..self }
    }

    /// Requires that every part could be borrowed.
    pub(crate) fn check_contiguous(&self) -> Result<()> {
        let Some(part) = self.strided else { return Ok(()) };
        let message = format!(
            "the values of {part} are not side by side, as in a column of a row-major array, so Data \
             cannot borrow them; pass a copy from to_vec()"
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Without the trials, offsets and absorbed factors, which belong to a pipeline's last step.
    pub(crate) fn for_transform(self) -> Self {
        Self { x: self.x.columns_only(), trials: None, ..self }
    }

    /// A copy of the given rows, which may repeat. It has no progress callback.
    pub fn select(&self, rows: &[usize]) -> Result<OwnedData<Y>>
    where
        Y: Clone,
    {
        self.check_contiguous()?;
        let x = self.x.select(rows)?;
        let y = (!self.y.is_empty()).then_some(self.y);
        Ok(OwnedData {
            x,
            y: pick("y", y, self.n_rows(), rows)?.unwrap_or_default(),
            weights: pick("weights", self.weights, self.n_rows(), rows)?,
            trials: pick("trials", self.trials, self.n_rows(), rows)?,
        })
    }
}

/// The owned counterpart of [`Data`], from [`Data::select`].
#[derive(Clone)]
pub struct OwnedData<Y = ()> {
    x: OwnedFeatures,
    y: Vec<Y>,
    weights: Option<Vec<f64>>,
    trials: Option<Vec<f64>>,
}

crate::brief_debug!(OwnedData<Y> { x, y, weights, trials });

impl<Y> OwnedData<Y> {
    /// Features with their targets, and perhaps weights and binomial trials.
    pub fn new(
        x: OwnedFeatures,
        y: Vec<Y>,
        weights: Option<Vec<f64>>,
        trials: Option<Vec<f64>>,
    ) -> Self {
        Self { x, y, weights, trials }
    }

    /// Borrows it.
    pub fn view(&self) -> Data<'_, Y> {
        let weights = self.weights.as_deref();
        let trials = self.trials.as_deref();
        Data { weights, trials, ..Data::new(&self.x, &self.y) }
    }
}
