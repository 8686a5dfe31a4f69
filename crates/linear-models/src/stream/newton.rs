//! Newton's method on a stream. A pass is dear, so each gives the Hessian too, and the first starts from
//! the fit of a sample.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use statlearn_compute::Design;
use statlearn_compute::slices::sum;
use statlearn_core::faer::Mat;
use statlearn_core::stream::{Chunk, Pass, Stage, Stream, matrix};
use statlearn_core::{Monitor, Result, merge_fields};
use statlearn_linalg_utils::stream::rows_of;
use statlearn_linalg_utils::{Moments, Rows};

use super::glm::Overview;
use super::least_squares::Streamed;
use super::stages::loss_of;
use crate::fast::newton::curvature::{Curvature, row_curvatures};
use crate::fast::newton::sampled_start::MOST_LOSS_RATIO;
use crate::fast::newton::softmax_hessian::SoftmaxHessian;
use crate::models::coefficients::Coefficients;
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::objective::loss::{Kind, Loss};
use crate::solvers::glm::problem::{Problem, resolved_share};
use crate::solvers::glm::{self, Settings, minimise_checked, start};
use crate::solvers::newton::{Accuracy, Hessian, Iteration};

/// A chunk with less curvature than this share of its weight has none: its squares could underflow.
const FLAT: f64 = 1e-100;
/// The longest move of a linear predictor over which the curvature changes about linearly.
const SHORT_MOVE: f64 = 0.1;

/// What makes a [`Problem`] of a chunk, without the penalty.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Coordinates {
    kind: Kind,
    intercept: bool,
    shift: Vec<f64>,
    spread: Vec<f64>,
}

impl Coordinates {
    pub(super) fn on<T>(
        &self,
        chunk: &Chunk,
        work: impl FnOnce(&Problem<'_>) -> Result<T>,
    ) -> Result<T> {
        let x = chunk.x.view();
        work(&Problem {
            x,
            design: Design::centered(x, &self.shift, &self.spread)?,
            loss: &loss_of(chunk, self.kind),
            intercept: self.intercept,
            l2: 0.0,
            shift: self.shift.clone(),
            spread: self.spread.clone(),
            has_wild_column: false,
            constant_columns: Vec::new(),
            resolved_share: 1.0,
            columns: None,
            monitor: Monitor::default(),
        })
    }
}

/// The pass that gives the loss at θ with its derivatives.
#[derive(Serialize, Deserialize)]
pub(super) struct Derivatives {
    coordinates: Coordinates,
    theta: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DerivativeSums {
    value: f64,
    gradient: Vec<f64>,
    has_saturated_row: bool,
    /// For one linear predictor, the moments under the rows' curvatures.
    moments: Moments,
    /// For several, the Hessian.
    softmax: Option<SoftmaxSums>,
}

#[derive(Serialize, Deserialize)]
struct SoftmaxSums {
    #[serde(with = "matrix")]
    hessian: Mat<f64>,
    total: f64,
}

merge_fields!(DerivativeSums { value, gradient, has_saturated_row, moments, softmax });
merge_fields!(SoftmaxSums { hessian, total });

impl Pass for Derivatives {
    type Sums = DerivativeSums;

    fn sum(&self, chunk: &Chunk) -> Result<DerivativeSums> {
        self.coordinates.on(chunk, |problem| {
            let point = problem.evaluate(self.theta.clone())?;
            let mut moments = Moments::new();
            let mut softmax = None;
            if point.is_valid() && problem.loss.n_outputs() > 1 {
                let (hessian, total) =
                    SoftmaxHessian::entries(problem, &self.theta, &problem.spread)?;
                softmax = Some(SoftmaxSums { hessian, total });
            } else if point.is_valid() {
                let curvatures = counted_curvatures(problem, &self.theta)?;
                if sum(&curvatures) > 0.0 {
                    moments =
                        Rows { weights: Some(&curvatures), ..rows_of(chunk, None) }.moments()?;
                }
            }
            let Point { value, gradient, has_saturated_row, .. } = point;
            Ok(DerivativeSums { value, gradient, has_saturated_row, moments, softmax })
        })
    }
}

fn counted_curvatures(problem: &Problem<'_>, theta: &[f64]) -> Result<Vec<f64>> {
    let mut curvatures = row_curvatures(problem, theta)?;
    if sum(&curvatures) < FLAT * problem.loss.total_weight() {
        curvatures.fill(0.0);
    }
    Ok(curvatures)
}

/// Weights each row by its curvature at θ.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Curvatures {
    coordinates: Coordinates,
    theta: Vec<f64>,
}

impl Stage for Curvatures {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let weights =
            self.coordinates.on(&chunk, |problem| counted_curvatures(problem, &self.theta))?;
        Ok(Chunk { weights: Some(weights), ..chunk })
    }
}

/// A GLM's objective on a stream.
pub(super) struct StreamedProblem<'a> {
    pub stream: &'a Stream<'a>,
    pub overview: &'a Overview,
    /// The same problem on the sample. It holds the coordinates and the penalty.
    pub sample: Problem<'a>,
    /// What the latest pass found.
    latest: RefCell<Option<DerivativeSums>>,
}

impl StreamedProblem<'_> {
    pub(super) fn coordinates(&self) -> Coordinates {
        let Problem { loss, intercept, shift, spread, .. } = &self.sample;
        Coordinates {
            kind: loss.kind,
            intercept: *intercept,
            shift: shift.clone(),
            spread: spread.clone(),
        }
    }

    /// The Hessian at the point that was evaluated last.
    fn curvature(&self, theta: &[f64]) -> Result<Curvature<'static>> {
        let sums = self.latest.take().expect("a point is evaluated before its Hessian is taken");
        if let Some(SoftmaxSums { hessian, total }) = sums.softmax {
            return SoftmaxHessian::factorise(&self.sample, hessian, total).map(Curvature::Softmax);
        }
        if sums.moments.total_weight() == 0.0 {
            return Err(crate::solvers::smooth::singular());
        }
        let weighted =
            self.stream.then(Curvatures { coordinates: self.coordinates(), theta: theta.to_vec() });
        Curvature::of_rows(
            &self.sample,
            Streamed::new(&weighted, &sums.moments),
            sums.moments.total_weight(),
        )
    }

    /// The user's start, or the sample's fit unless it misleads, or else the null model.
    fn first_point(&self, settings: &Settings) -> Result<Point> {
        let Problem { x, loss, .. } = self.sample;
        if let Some(given) = &settings.start {
            return start::given_point(self, &self.sample, given);
        }
        let null = start::null_theta(&self.sample, &self.overview.null_loss(loss))?;
        // Whatever is wrong with the sample, all the rows will say better.
        if let Ok(fitted) = glm::fit(x, loss, settings, Monitor::default()) {
            let theta = self.sample.theta_from(&fitted.as_start());
            let on_sample = self.sample.evaluate(theta.clone())?.value;
            let point = self.evaluate(theta)?;
            if point.is_valid() && point.value <= MOST_LOSS_RATIO * on_sample {
                return Ok(point);
            }
        }
        let point = self.evaluate(null)?;
        if point.is_valid() { Ok(point) } else { Err(start::no_start(loss)) }
    }
}

impl Likelihood for StreamedProblem<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let mut sums = self
            .stream
            .run(Derivatives { coordinates: self.coordinates(), theta: theta.clone() })?;
        let gradient = std::mem::take(&mut sums.gradient);
        let point =
            Point { theta, value: sums.value, gradient, has_saturated_row: sums.has_saturated_row };
        self.latest.replace(Some(sums));
        Ok(self.sample.penalised(point))
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        self.sample.resolution(at, total_curvature)
    }

    /// Under a logarithmic link, a short step changes a row's curvature by about the share by which it
    /// moves the row's linear predictor (Bach, 2010).
    fn contraction(&self, step: &[f64]) -> Option<f64> {
        let loss = self.sample.loss;
        // The softmax's Hessian is damped, which slows its last step too.
        let is_known = loss.family().link().is_logarithmic() && loss.n_outputs() == 1;
        Some(self.bound_on_moves(step)).filter(|&bound| is_known && bound <= SHORT_MOVE)
    }
}

/// The exact Hessian at every point, which makes Newton's method IRLS.
struct Exact<'a> {
    problem: &'a StreamedProblem<'a>,
    curvature: Curvature<'static>,
}

impl Hessian for Exact<'_> {
    fn newton_step(&self, gradient: &[f64]) -> Result<Vec<f64>> {
        let mut step = Vec::from_iter(gradient.iter().map(|entry| -entry));
        self.curvature.solve(&mut step).map(|()| step)
    }

    fn total_curvature(&self) -> f64 {
        self.curvature.total()
    }

    fn accuracy(&self) -> Accuracy {
        Accuracy { is_exact: true, is_best: true, is_volatile: self.problem.sample.has_wild_column }
    }

    fn update(&mut self, iteration: &Iteration<'_>) -> Result<bool> {
        let Some(accepted) = iteration.accepted else { return Ok(false) };
        self.curvature = self.problem.curvature(&accepted.point.theta)?;
        Ok(true)
    }
}

/// Fits columns of full rank, or any with a penalty.
pub(super) fn fit(
    stream: &Stream<'_>,
    overview: &Overview,
    kind: Kind,
    settings: &Settings,
) -> Result<Coefficients> {
    let data = overview.sample.data();
    let loss = Loss::unchecked(kind, data.y().into(), data.without_y());
    let summary = overview.moments.summary()?;
    let mut sample = Problem::new(data.x(), &loss, settings, &summary, Monitor::default())?;
    sample.resolved_share = resolved_share(overview.least_weight(), summary.total_weight);
    let names = stream.outline().names.clone();
    sample.columns.get_or_insert_with(|| ((0..stream.n_columns()).collect(), names));
    let problem = StreamedProblem { stream, overview, sample, latest: RefCell::new(None) };

    let at = problem.first_point(settings)?;
    let mut hessian = Exact { problem: &problem, curvature: problem.curvature(&at.theta)? };
    minimise_checked(
        &problem,
        &mut hessian,
        at,
        problem.sample.stopping_for(settings.stopping),
        stream.monitor(),
    )
}
