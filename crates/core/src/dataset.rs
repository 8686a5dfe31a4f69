//! What resampling needs of its rows, so that one loop serves both matrices and tables.

use std::ops::{ControlFlow, Deref};

use crate::{Data, Features, Fit, Monitor, OwnedData, Predict, Progress, Result, check};

/// Rows that are not features yet, such as a table's.
pub trait Frame: Sized + Sync {
    /// The number of rows.
    fn n_rows(&self) -> usize;

    /// A copy of the given rows, which may repeat.
    fn select_rows(&self, rows: &[usize]) -> Result<Self>;
}

/// An estimator that learns from a [`Frame`], as a formula does from a table.
pub trait FitFrame<T> {
    /// What it learns.
    type Model;

    /// Fits a model to these rows.
    fn fit_frame(&self, frame: &T, rows: Rows, monitor: Monitor<'_>) -> Result<Self::Model>;
}

/// A model that predicts something for each row of a [`Frame`].
pub trait PredictFrame<T> {
    /// The predictions for all rows.
    type Output;

    /// Predicts each row.
    fn predict_frame(&self, frame: &T) -> Result<Self::Output>;
}

/// Which of the user's rows a fit is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    /// All of them.
    All,
    /// The training part of a split. The other part may hold categories that this one lacks.
    Fold,
}

/// A [`Frame`] with a callback for progress.
#[derive(Debug)]
pub struct Watched<'a, T> {
    frame: &'a T,
    monitor: Monitor<'a>,
}

impl<'a, T> Watched<'a, T> {
    /// Joins them. `ControlFlow::Break` cancels the work.
    pub fn new(frame: &'a T, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { frame, monitor: Monitor::new(callback) }
    }

    /// A frame that reports to another fit's callback.
    pub fn with_monitor(frame: &'a T, monitor: Monitor<'a>) -> Self {
        Self { frame, monitor }
    }
}

impl<T> Clone for Watched<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Watched<'_, T> {}

impl<T> Deref for Watched<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.frame
    }
}

/// The forms in which a [`Dataset`] lends some of its rows for `'p`. The second parameter is always
/// left as it is: it tells the compiler that the data outlive the loan.
pub trait Lends<'p, Outlives = &'p Self> {
    /// The rows with their targets: [`Data`], or a reference to a frame.
    type Part: Copy;
    /// What a model predicts from: [`Features`], or a reference to a frame.
    type Input;
}

/// Some rows of the dataset `D`, with their targets.
pub type Part<'p, D> = <D as Lends<'p>>::Part;

/// Rows that can be divided into folds: [`Data`], a reference to a table, or a [`Watched`] table.
pub trait Dataset: for<'p> Lends<'p> + Sync {
    /// A copy of some rows.
    type Selection;

    /// The number of rows, if all that belongs to them is in order.
    fn checked_rows(&self) -> Result<usize>;

    /// Where progress is reported.
    fn monitor(&self) -> Monitor<'_>;

    /// A copy of the given rows.
    fn select(&self, rows: &[usize]) -> Result<Self::Selection>;

    /// Lends all the rows.
    fn whole(&self) -> Part<'_, Self>;

    /// Lends a selection.
    fn part<'p>(&'p self, rows: &'p Self::Selection, monitor: Monitor<'p>) -> Part<'p, Self>;

    /// A part without its targets.
    fn input<'p>(&'p self, part: Part<'p, Self>) -> <Self as Lends<'p>>::Input;
}

/// A [`Dataset`] that the estimator `E` can be fitted to.
pub trait Trains<E>: Dataset {
    /// What `E` learns from it.
    type Model;

    /// Fits the estimator to a part.
    fn train<'p>(
        &'p self,
        estimator: &E,
        part: Part<'p, Self>,
        rows: Rows,
        monitor: Monitor<'p>,
    ) -> Result<Self::Model>;
}

/// A [`Dataset`] whose rows the model `M` can predict.
pub trait PredictedBy<M>: Dataset {
    /// What `M` predicts.
    type Output;

    /// Predicts each row of a part.
    fn predicted<'p>(&'p self, model: &M, part: Part<'p, Self>) -> Result<Self::Output>;
}

impl<'p, Y> Lends<'p> for Data<'_, Y> {
    type Part = Data<'p, Y>;
    type Input = Features<'p>;
}

impl<Y: Clone + Sync> Dataset for Data<'_, Y> {
    type Selection = OwnedData<Y>;

    fn checked_rows(&self) -> Result<usize> {
        if let Some(weights) = self.sample_weights() {
            check::weights(weights, self.n_rows())?;
        }
        Ok(self.n_rows())
    }

    fn monitor(&self) -> Monitor<'_> {
        Data::monitor(self)
    }

    fn select(&self, rows: &[usize]) -> Result<OwnedData<Y>> {
        Data::select(self, rows)
    }

    fn whole(&self) -> Part<'_, Self> {
        *self
    }

    fn part<'p>(&'p self, rows: &'p OwnedData<Y>, monitor: Monitor<'p>) -> Part<'p, Self> {
        rows.view().with_monitor(monitor)
    }

    fn input<'p>(&'p self, part: Part<'p, Self>) -> <Self as Lends<'p>>::Input {
        part.x()
    }
}

impl<Y: Clone + Sync, E: Fit<Y>> Trains<E> for Data<'_, Y> {
    type Model = E::Model;

    fn train<'p>(
        &'p self,
        estimator: &E,
        part: Part<'p, Self>,
        _rows: Rows,
        monitor: Monitor<'p>,
    ) -> Result<E::Model> {
        estimator.fit_with(part.with_monitor(monitor))
    }
}

impl<Y: Clone + Sync, M: Predict> PredictedBy<M> for Data<'_, Y> {
    type Output = M::Output;

    fn predicted<'p>(&'p self, model: &M, part: Part<'p, Self>) -> Result<M::Output> {
        model.predict(part.x())
    }
}

/// Makes a dataset of a pointer to a frame, given how to find its monitor.
macro_rules! frame_dataset {
    ($pointer:ty, $monitor:expr) => {
        impl<'p, T> Lends<'p> for $pointer {
            type Part = &'p T;
            type Input = &'p T;
        }

        impl<T: Frame> Dataset for $pointer {
            type Selection = T;

            fn checked_rows(&self) -> Result<usize> {
                Ok(T::n_rows(self))
            }

            fn monitor(&self) -> Monitor<'_> {
                $monitor(*self)
            }

            fn select(&self, rows: &[usize]) -> Result<T> {
                T::select_rows(self, rows)
            }

            fn whole(&self) -> Part<'_, Self> {
                self
            }

            fn part<'p>(&'p self, rows: &'p T, _monitor: Monitor<'p>) -> Part<'p, Self> {
                rows
            }

            fn input<'p>(&'p self, part: Part<'p, Self>) -> <Self as Lends<'p>>::Input {
                part
            }
        }

        impl<T: Frame, E: FitFrame<T>> Trains<E> for $pointer {
            type Model = E::Model;

            fn train<'p>(
                &'p self,
                estimator: &E,
                part: Part<'p, Self>,
                rows: Rows,
                monitor: Monitor<'p>,
            ) -> Result<E::Model> {
                estimator.fit_frame(part, rows, monitor)
            }
        }

        impl<T: Frame, M: PredictFrame<T>> PredictedBy<M> for $pointer {
            type Output = M::Output;

            fn predicted<'p>(&'p self, model: &M, part: Part<'p, Self>) -> Result<M::Output> {
                model.predict_frame(part)
            }
        }
    };
}

frame_dataset!(&T, |_| Monitor::default());
frame_dataset!(Watched<'_, T>, |watched: Self| watched.monitor);
