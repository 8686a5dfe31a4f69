//! GLMs and logistic regression on a stream: the first pass, and the choice of solver.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use statlearn_core::faer::MatRef;
use statlearn_core::stream::{Chunk, Merge, Pass, Sample, Stream, Thinning};
use statlearn_core::{
    Class, DEFAULT_SEED, Error, ErrorKind, Features, Names, Result, check, merge_fields,
};
use statlearn_linalg_utils::Moments;
use statlearn_linalg_utils::stream::rows_of;

use super::directions::Greatest;
use super::least_squares::{Streamed, fit_squared};
use super::newton;
use super::stages::{Barrier, Combinations, Recoded, Targets, loss_of};
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::loss::{Kind, Loss, TwoClasses};
use crate::solvers::glm::rank::{self, Columns};
use crate::solvers::glm::{Settings, can_reach_edge, first_approaching, follow_barriers};
use crate::solvers::least_squares::{LeastSquares, RowSums};
use crate::solvers::shape::{best_shape, fit_with_shape, shape_score};
use crate::{Family, LinearModel};

/// The pass before Newton's method.
#[derive(Serialize, Deserialize)]
pub(super) struct FirstPass {
    kind: Kind,
    thinning: Thinning,
}

/// What it finds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Overview {
    pub(super) sample: Sample,
    pub(crate) moments: Moments,
    /// For each column, a bound on its values and one on their negatives.
    pub(super) ends: Greatest,
    least_weight: Least,
    /// Σ w·y.
    weighted_targets: f64,
    /// Under the softmax, the weight of each class.
    class_weights: Vec<f64>,
    can_reach_edge: bool,
}

#[derive(Serialize, Deserialize)]
struct Least(f64);

impl Merge for Least {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0 = self.0.min(later.0);
        Ok(())
    }
}

merge_fields!(Overview {
    sample,
    moments,
    ends,
    least_weight,
    weighted_targets,
    class_weights,
    can_reach_edge
});

fn ends(x: Features<'_>, means: &[f64]) -> Greatest {
    // A sparse column may hold zeros that are not stored.
    let mut radii = Vec::from_iter(means.iter().map(|mean| f64::from(x.is_sparse()) * mean.abs()));
    x.for_each_stored(|_, j, value| {
        let distance = (value - means[j]).abs();
        radii[j] = if distance > radii[j] { distance } else { radii[j] };
    });
    Greatest(
        means.iter().zip(radii).flat_map(|(mean, radius)| [radius + mean, radius - mean]).collect(),
    )
}

impl Pass for FirstPass {
    type Sums = Overview;

    fn sum(&self, chunk: &Chunk) -> Result<Overview> {
        let loss = loss_of(chunk, self.kind);
        let is_softmax = matches!(self.kind, Kind::Softmax(_));
        let moments = rows_of(chunk, None).moments()?;
        Ok(Overview {
            sample: self.thinning.sum(chunk)?,
            ends: ends(chunk.x.view(), &moments.means()),
            moments,
            least_weight: Least(loss.least_weight()),
            weighted_targets: (0..chunk.n_rows()).map(|row| chunk.weight(row) * chunk.y[row]).sum(),
            class_weights: if is_softmax { loss.class_weights() } else { Vec::new() },
            can_reach_edge: can_reach_edge(&loss),
        })
    }
}

impl Overview {
    fn of(stream: &Stream<'_>, kind: Kind) -> Result<Self> {
        stream.check_width(1)?;
        let mut thinning = Thinning::of(stream, DEFAULT_SEED)?;
        let overview = stream.run(FirstPass { kind, thinning })?;
        if overview.sample.n_rows() > 0 {
            return Ok(overview);
        }
        // Then so few rows have any weight that all of them can be held.
        thinning.chance = 1.0;
        stream.run(FirstPass { kind, thinning })
    }

    pub(super) fn least_weight(&self) -> f64 {
        self.least_weight.0
    }

    fn target_mean(&self) -> f64 {
        self.weighted_targets / self.moments.total_weight()
    }

    /// A loss with the null model of all the rows, apart from their offsets, which are the `sample`'s.
    pub(super) fn null_loss<'a>(&'a self, sample: &'a Loss<'a>) -> Loss<'a> {
        match sample.kind {
            Kind::Family(_) => {
                Loss { y: vec![self.target_mean(); sample.n_rows()].into(), ..sample.borrowed() }
            }
            kind @ Kind::Softmax(n_classes) => {
                let y = (0..n_classes).map(|class| class as f64).collect();
                Loss { kind, y, weights: Some(self.class_weights.as_slice().into()), offsets: None }
            }
        }
    }
}

/// A stream of checked targets, after its first pass.
struct Surveyed<'a> {
    stream: Stream<'a>,
    kind: Kind,
    overview: Overview,
}

impl<'a> Surveyed<'a> {
    fn new(stream: Stream<'a>, kind: Kind) -> Result<Self> {
        Overview::of(&stream, kind).map(|overview| Self { stream, kind, overview })
    }

    fn fit(&self, settings: &Settings) -> Result<Coefficients> {
        self.stream.check_width(self.n_outputs())?;
        if let Some(start) = &settings.start {
            check::length("start", start.len(), (self.stream.n_columns() + 1) * self.n_outputs())?;
            check::finite("start", start)?;
        }
        let (Kind::Family(family), true) = (self.kind, self.overview.can_reach_edge) else {
            return self.fit_interior(settings);
        };
        let fit_moved = |share: f64, settings: &Settings| {
            let moved =
                self.stream.then(Barrier { family, share, mean: self.overview.target_mean() });
            Self::new(moved, self.kind)?.fit_interior(settings)
        };
        let approaching = |now: &Coefficients, before: Option<&Coefficients>| {
            let model = |fitted: &Coefficients| LinearModel { fitted: fitted.clone(), family };
            Ok(self.stream.run(Approaching { now: model(now), before: before.map(model) })?.0)
        };
        follow_barriers(settings, fit_moved, approaching)
    }

    fn fit_interior(&self, settings: &Settings) -> Result<Coefficients> {
        if settings.l2 == 0.0 {
            rank::fit_independent(self, settings)
        } else {
            self.fit_all(settings)
        }
    }
}

impl Columns for Surveyed<'_> {
    fn n_outputs(&self) -> usize {
        if let Kind::Softmax(n_classes) = self.kind { n_classes } else { 1 }
    }

    fn names(&self) -> &Names {
        &self.stream.outline().names
    }

    fn rows(&self) -> impl RowSums {
        Streamed::new(&self.stream, &self.overview.moments)
    }

    fn fit_all(&self, settings: &Settings) -> Result<Coefficients> {
        newton::fit(&self.stream, &self.overview, self.kind, settings)
    }

    fn fit_some(&self, kept: &[usize], settings: &Settings) -> Result<Coefficients> {
        let selected = self.stream.then(Combinations::select(self.stream.n_columns(), kept));
        Self::new(selected, self.kind)?.fit_all(settings)
    }

    fn fit_combinations(
        &self,
        center: &[f64],
        matrix: MatRef<'_, f64>,
        settings: &Settings,
    ) -> Result<Coefficients> {
        let combined =
            self.stream.then(Combinations { center: center.to_vec(), matrix: matrix.to_owned() });
        Self::new(combined, self.kind)?.fit_all(settings)
    }
}

/// The pass of [`first_approaching`].
#[derive(Serialize, Deserialize)]
pub(super) struct Approaching {
    now: LinearModel,
    before: Option<LinearModel>,
}

/// The first such row's number, and its y.
#[derive(Serialize, Deserialize)]
pub(super) struct First(Option<(u64, f64)>);

impl Merge for First {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0 = self.0.or(later.0);
        Ok(())
    }
}

impl Pass for Approaching {
    type Sums = First;

    fn sum(&self, chunk: &Chunk) -> Result<First> {
        let loss = loss_of(chunk, Kind::Family(self.now.family));
        let before = self.before.as_ref().map(|model| &model.fitted);
        let row = first_approaching(chunk.x.view(), &loss, &self.now.fitted, before)?;
        Ok(First(row.map(|row| (chunk.number_of(row), chunk.y[row]))))
    }
}

/// The pass of [`shape_score`].
#[derive(Serialize, Deserialize)]
pub(super) struct ShapeScore {
    model: LinearModel,
    log_shape: f64,
}

impl Pass for ShapeScore {
    type Sums = f64;

    fn sum(&self, chunk: &Chunk) -> Result<f64> {
        let loss = loss_of(chunk, Kind::Family(self.model.family));
        Ok(shape_score(chunk.x.view(), &loss, &self.model)?(self.log_shape))
    }
}

pub(crate) fn require_no_trials(stream: &Stream<'_>) -> Result<()> {
    if !stream.outline().has_trials {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Unsupported, "trials need a Glm of the binomial family"))
}

/// The stream with a column of zeros if it has none, and the settings for it.
fn with_a_column<'a>(stream: &Stream<'a>, settings: &Settings) -> Result<(Stream<'a>, Settings)> {
    settings.check()?;
    if settings.firth {
        return Err(Error::setting(
            "firth",
            true,
            "false for a stream, whose rows are too many for a bias to matter",
        ));
    }
    Ok(match stream.n_columns() {
        0 => (stream.then(Combinations::zeros(0)), Settings { start: None, ..settings.clone() }),
        _ => (stream.clone(), settings.clone()),
    })
}

/// The fit of [`with_a_column`] as one of the stream itself.
pub(crate) fn named(fitted: Coefficients, stream: &Stream<'_>) -> Coefficients {
    let fitted = if stream.n_columns() == 0 { fitted.without_slopes() } else { fitted };
    Coefficients { names: stream.outline().names.clone(), ..fitted }
}

pub(crate) fn fit_family(
    stream: &Stream<'_>,
    family: Family,
    settings: &Settings,
) -> Result<LinearModel> {
    family.check()?;
    let (columns, settings) = with_a_column(stream, settings)?;
    let fitted = if family == Family::gaussian() {
        require_no_trials(stream)?;
        fit_squared(&columns, LeastSquares { intercept: settings.intercept, ridge: settings.l2 })?
    } else {
        Surveyed::new(columns.then(Targets(family)), Kind::Family(family))?.fit(&settings)?
    };
    Ok(LinearModel { fitted: named(fitted, stream), family })
}

/// A negative binomial model whose shape is estimated, from the family's.
pub(crate) fn fit_shape(
    stream: &Stream<'_>,
    family: Family,
    settings: &Settings,
) -> Result<LinearModel> {
    family.check()?;
    let (columns, settings) = with_a_column(stream, settings)?;
    let surveyed =
        RefCell::new(Surveyed::new(columns.then(Targets(family)), Kind::Family(family))?);
    let fit = |family: Family, settings: &Settings| {
        surveyed.borrow_mut().kind = Kind::Family(family);
        surveyed.borrow().fit(settings)
    };
    let next_shape = |model: &LinearModel, start: f64| {
        let score = |log_shape: f64| {
            surveyed.borrow().stream.run(ShapeScore { model: model.clone(), log_shape })
        };
        best_shape(score, start)
    };
    let mean = surveyed.borrow().overview.target_mean();
    let LinearModel { fitted, family } = fit_with_shape(family, &settings, mean, fit, next_shape)?;
    Ok(LinearModel { fitted: named(fitted, stream), family })
}

/// The classes that have some weight, and their fit.
pub(crate) fn fit_classes(
    stream: &Stream<'_>,
    two_classes: TwoClasses,
    is_balanced: bool,
    settings: &Settings,
) -> Result<(Vec<Class>, Coefficients)> {
    let (columns, settings) = with_a_column(stream, settings)?;
    let mut classes = stream.outline().classes.clone();
    let mut surveyed = Surveyed::new(columns.clone(), Kind::Softmax(classes.len()))?;
    let totals = surveyed.overview.class_weights.clone();
    classes.retain(|class| totals[class.place() as usize] > 0.0);
    let kind = Kind::of_classes(classes.len(), two_classes, stream.outline().has_offsets)?;
    if is_balanced || classes.len() < totals.len() {
        let each = surveyed.overview.moments.total_weight() / classes.len() as f64;
        let mut recoded = vec![(0, 0.0); totals.len()];
        for (code, class) in classes.iter().enumerate() {
            let place = class.place() as usize;
            recoded[place] = (code, if is_balanced { each / totals[place] } else { 1.0 });
        }
        surveyed = Surveyed::new(columns.then(Recoded(recoded)), Kind::Softmax(classes.len()))?;
    }
    surveyed.kind = kind;
    let fitted = named(surveyed.fit(&settings)?, stream);
    Ok((
        classes,
        if is_balanced { Coefficients { origin: Origin::Other, ..fitted } } else { fitted },
    ))
}
