//! A search as an estimator.

use std::fmt;

use statlearn_core::dataset::{FitFrame, Frame, Rows, Watched};
use statlearn_core::{Brief, Data, Fit, Monitor, Result, Splits, Step, Takes};

use super::search::GridSearch;
use super::search_result::Search;

/// An estimator whose fit is a whole [`GridSearch`]. It can end a pipeline, and to cross-validate it
/// is nested cross-validation.
#[derive(Clone)]
pub struct Tuned<C, Build, Split, Score> {
    search: GridSearch<C>,
    build: Build,
    split: Split,
    score: Score,
    /// What a formula before it has asked of every candidate.
    omits_intercept: bool,
    sparse_before: Option<Takes>,
}

impl<C: Sync> GridSearch<C> {
    /// The search as an estimator. `build` and `score` are as for [`fit`](Self::fit), and `split` divides
    /// whatever rows the estimator is given.
    pub fn estimator<Y, E: Fit<Y>, Build, Split, Score>(
        self,
        build: Build,
        split: Split,
        score: Score,
    ) -> Tuned<C, Build, Split, Score>
    where
        Build: Fn(&C) -> E,
        Split: Fn(Data<'_, Y>) -> Result<Splits>,
        Score: Fn(&E::Model, Data<'_, Y>) -> Result<f64>,
    {
        Tuned { search: self, build, split, score, omits_intercept: false, sparse_before: None }
    }

    /// [`estimator`](Self::estimator), where the candidates start from a table.
    pub fn table_estimator<T, E: FitFrame<T>, Build, Split, Score>(
        self,
        build: Build,
        split: Split,
        score: Score,
    ) -> Tuned<C, Build, Split, Score>
    where
        Build: Fn(&C) -> E,
        Split: Fn(&T) -> Result<Splits>,
        Score: Fn(&E::Model, &T) -> Result<f64>,
    {
        Tuned { search: self, build, split, score, omits_intercept: false, sparse_before: None }
    }
}

impl<C, Y, E, Build, Split, Score> Fit<Y> for Tuned<C, Build, Split, Score>
where
    C: Clone + Sync,
    Y: Clone + Sync,
    E: Fit<Y> + Step,
    Build: Fn(&C) -> E + Sync,
    Split: Fn(Data<'_, Y>) -> Result<Splits>,
    Score: Fn(&E::Model, Data<'_, Y>) -> Result<f64> + Sync,
{
    type Model = Search<C, E::Model>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<Self::Model> {
        let Self { build, omits_intercept, sparse_before, .. } = self;
        let adapted = |candidate: &C| {
            let estimator = build(candidate);
            let estimator =
                if *omits_intercept { estimator.without_intercept() } else { estimator };
            sparse_before.iter().fold(estimator, |estimator, &next| estimator.for_sparse(next))
        };
        self.search.clone().fit(adapted, data, &(self.split)(data)?, &self.score)
    }
}

impl<C, T, E, Build, Split, Score> FitFrame<T> for Tuned<C, Build, Split, Score>
where
    C: Clone + Sync,
    T: Frame,
    E: FitFrame<T>,
    Build: Fn(&C) -> E + Sync,
    Split: Fn(&T) -> Result<Splits>,
    Score: Fn(&E::Model, &T) -> Result<f64> + Sync,
{
    type Model = Search<C, E::Model>;

    fn fit_frame(&self, frame: &T, rows: Rows, monitor: Monitor<'_>) -> Result<Self::Model> {
        let watched = Watched::with_monitor(frame, monitor);
        self.search.clone().fit_rows(
            &self.build,
            &watched,
            rows,
            &(self.split)(frame)?,
            &self.score,
        )
    }
}

impl<C, Build, Split, Score> Tuned<C, Build, Split, Score> {
    /// Runs the search on [`Data`].
    pub fn fit_with<Y>(&self, data: Data<'_, Y>) -> Result<<Self as Fit<Y>>::Model>
    where
        Self: Fit<Y>,
    {
        Fit::fit_with(self, data)
    }

    /// Runs the search on a table.
    pub fn fit_table<T>(&self, table: &T) -> Result<<Self as FitFrame<T>>::Model>
    where
        Self: FitFrame<T>,
    {
        self.fit_frame(table, Rows::All, Monitor::default())
    }
}

impl<C: Clone + Sync, E: Step, Build: Fn(&C) -> E + Clone, Split: Clone, Score: Clone> Step
    for Tuned<C, Build, Split, Score>
{
    type Target = E::Target;

    fn takes(&self, next: Takes) -> Takes {
        let takes = |candidate| {
            let estimator = (self.build)(candidate);
            if self.omits_intercept {
                estimator.without_intercept().takes(next)
            } else {
                estimator.takes(next)
            }
        };
        self.search.candidates().iter().map(takes).min().unwrap_or(Takes::Dense)
    }

    fn for_sparse(&self, next: Takes) -> Self {
        Self { sparse_before: Some(next), ..self.clone() }
    }

    fn omits_intercept(&self) -> bool {
        self.omits_intercept
            || self
                .search
                .candidates()
                .iter()
                .all(|candidate| (self.build)(candidate).omits_intercept())
    }

    fn without_intercept(&self) -> Self {
        Self { omits_intercept: true, ..self.clone() }
    }
}

impl<C: fmt::Debug, Build, Split, Score> fmt::Debug for Tuned<C, Build, Split, Score> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuned").field("search", &Brief(&self.search)).finish_non_exhaustive()
    }
}
