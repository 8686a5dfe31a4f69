//! The lasso and the elastic net under squared loss, from one pass, with or without cross-validation.

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, Folds, Pass, Stream};
use statlearn_core::{Error, KFold, Result};
use statlearn_linalg_utils::Moments;
use statlearn_linalg_utils::stream::{MomentsPass, shifted_targets};

use crate::Family;
use crate::fast::lasso::moments_path;
use crate::solvers::path::continuation::continued;
use crate::solvers::path::folds::{HeldOut, counted_folds, from_moments};
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::weak_lambda;
use crate::solvers::path::settings::Settings;
use crate::solvers::path::solutions::SparsePath;

/// The pass that finds the moments of each fold.
#[derive(Serialize, Deserialize)]
pub(super) struct FoldMoments(Folds);

impl Pass for FoldMoments {
    type Sums = Vec<Moments>;

    fn sum(&self, chunk: &Chunk) -> Result<Vec<Moments>> {
        let mut members = vec![Vec::new(); self.0.n_folds()];
        (0..chunk.n_rows()).for_each(|row| members[self.0.of(chunk.number_of(row))].push(row));
        let y = shifted_targets(chunk);
        let data = chunk.data().with_x(chunk.x.view().without_offsets()).with_y(&y);
        let of_fold = |rows: &Vec<usize>| {
            let mut moments = Moments::new();
            moments.add(data.select(rows)?.view()).map(|()| moments)
        };
        members.iter().map(of_fold).collect()
    }
}

fn check(settings: &Settings, grid: &Grid, stream: &Stream<'_>) -> Result<()> {
    grid.check()?;
    settings.check(stream.n_columns())?;
    if settings.family != Family::gaussian() {
        return Err(Error::setting(
            "family",
            settings.family,
            "the Gaussian for a streamed lasso; Glm takes a ridge penalty",
        ));
    }
    super::glm::require_no_trials(stream)?;
    statlearn_core::check::at_least("the number of columns", stream.n_columns(), 1)
}

pub(crate) fn path(settings: &Settings, grid: &Grid, stream: &Stream<'_>) -> Result<SparsePath> {
    check(settings, grid, stream)?;
    let moments = MomentsPass { has_target: true }.over(stream)?;
    let mut path = moments_path::solve(settings, &moments, grid, stream.monitor())?;
    path.needs_offsets = stream.outline().has_offsets;
    Ok(path)
}

/// The path on all rows, and each fold's errors along it.
pub(crate) fn cross_validate(
    settings: &Settings,
    grid: &Grid,
    folds: &KFold,
    stream: &Stream<'_>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    check(settings, grid, stream)?;
    let folds = folds.for_stream(stream)?;
    stream.check_width(folds.n_folds().isqrt())?;
    let folds = stream.run(FoldMoments(folds))?;
    let solve = |grid: &Grid| {
        let (mut path, held_out) = from_moments(settings, &folds, grid, stream.monitor())?;
        path.needs_offsets = stream.outline().has_offsets;
        Ok((path, counted_folds(held_out)?))
    };
    let weak = |path: &SparsePath| {
        let mut all = Moments::new();
        folds.iter().try_for_each(|fold| all.merge(fold))?;
        Ok(weak_lambda(settings, &all.summary()?, 2.0 * path.null_loss, all.total_weight()))
    };
    continued(grid, solve, weak)
}
