//! Newton's method on the slopes and all the effects, whose steps eliminate the effects.

use statlearn_compute::slices::{dot, sum};
use statlearn_compute::{Design, Frame, as_column, as_column_mut, parallel};
use statlearn_core::{Error, ErrorKind, Features, Monitor, Report, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::separation::rows_on_an_edge;
use crate::fast::absorbed::groups::Groups;
use crate::fast::absorbed::projection::Projection;
use crate::fast::absorbed::within::{Columns, PRECISE, Within};
use crate::fast::newton::refreshed::Factorised;
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::objective::loss::{Loss, SATURATED};
use crate::solvers::glm::Settings;
use crate::solvers::glm::separation::list_columns;
use crate::solvers::least_squares::InOrder;
use crate::solvers::smooth::{self, Smooth};

/// A Newton step needs only rough projections, since the next gradient corrects it.
const ROUGH: f64 = 1e-4;
/// A column is dependent if the factors and the earlier columns leave under this share of its squares:
/// the tolerance of R's `lm`.
const ABSORBED: f64 = 1e-14;
/// It is also if the earlier columns leave under this share of what the factors do, which is a
/// thousand roundings of the Gram matrix.
const EXPLAINED: f64 = 1e-13;
/// Where each column keeps this share, the normal equations need no refinement.
const WELL_CONDITIONED: f64 = 1e-3;
/// A column takes part in a separating direction if it has this share of the largest term.
const LEADING: f64 = 1e-2;
/// Newton's method leaves a separated row's gradient under this share of its weight, or else this share
/// of the objective.
const SUSPECT_OF_WEIGHT: f64 = 1e-6;
const SUSPECT_OF_OBJECTIVE: f64 = 1e-10;
/// What one row's loss costs, in multiply-adds.
const ROW_WORK: usize = 64;

/// The half-deviance and the ridge penalty. θ holds the centered columns' slopes, and then the effects.
struct Problem<'a> {
    columns: Columns<'a>,
    design: Design<'a>,
    summary: &'a ColumnSummary,
    groups: &'a Groups<'a>,
    loss: &'a Loss<'a>,
    l2: f64,
    monitor: Monitor<'a>,
}

/// The Hessian in block form: the effects' block, and the Gram matrix of the transformed columns.
struct Blocks<'a> {
    projection: Projection<'a>,
    within: Within,
    gram: InOrder,
    n_columns: usize,
    total_curvature: f64,
    /// The first working response's weighted squares, which bound the size of the rows' gradients.
    response_squares: f64,
}

impl Factorised for Blocks<'_> {
    fn solve(&self, b: &mut [f64]) -> Result<()> {
        let (slopes, effects) = b.split_at_mut(self.n_columns);
        for (j, slope) in slopes.iter_mut().enumerate() {
            *slope -= self.within.effects_on(j).zip(&*effects).map(|(a, b)| a * b).sum::<f64>();
        }
        self.gram.solve(slopes);
        let size: f64 =
            effects.iter().zip(&self.projection.per_weight).map(|(b, per)| b * b * per).sum();
        self.projection.solve(
            effects.as_chunks_mut().0,
            &[],
            [ROUGH.powi(2) * size],
            [self.response_squares],
        )?;
        self.subtract_columns(effects, slopes);
        Ok(())
    }

    fn total_curvature(&self) -> f64 {
        self.total_curvature
    }
}

impl Blocks<'_> {
    /// `effects −= A·slopes`.
    fn subtract_columns(&self, effects: &mut [f64], slopes: &[f64]) {
        for (j, slope) in slopes.iter().enumerate() {
            effects
                .iter_mut()
                .zip(self.within.effects_on(j))
                .for_each(|(effect, a)| *effect -= slope * a);
        }
    }
}

impl<'a> Problem<'a> {
    fn n_columns(&self) -> usize {
        self.design.n_columns()
    }

    /// The linear predictors without offsets, which `visit` may rewrite and sum band by band.
    fn predictors(
        &self,
        theta: &[f64],
        visit: impl Fn(std::ops::Range<usize>, &mut [f64]) -> [f64; 2] + Sync,
    ) -> (Vec<f64>, [f64; 2]) {
        let (slopes, effects) = theta.split_at(self.n_columns());
        let mut eta = vec![0.0; self.loss.n_rows()];
        if !slopes.is_empty() {
            self.design.add_times(as_column_mut(&mut eta), as_column(slopes));
        }
        let sums = parallel::sum_over_bands(
            as_column_mut(&mut eta),
            parallel::block_length(ROW_WORK),
            |rows, band| {
                self.groups.levels.add_effects(effects, rows.clone(), band);
                visit(rows, band)
            },
        );
        (eta, sums)
    }

    /// The weighted least squares of a response on the columns and the factors, with its Hessian.
    fn least_squares(&self, y: &[f64], weights: Option<&[f64]>) -> Result<(Vec<f64>, Blocks<'a>)> {
        let p = self.n_columns();
        let center = ColumnSummary::target_mean(y, weights)?;
        let columns = Columns { response: Some((y, center)), ..self.columns };
        let projection = Projection::new(self.groups, weights, self.monitor);
        let within = Within::new(columns, weights, &projection, &Within::default(), PRECISE)?;
        let mut gram = within.gram(columns, weights, &self.groups.levels)?;
        let total_curvature = weights.map_or(y.len() as f64, sum);
        (0..p).for_each(|j| gram[(j, j)] += self.l2);
        let floor = |j: usize| {
            let rounding =
                total_curvature * (self.summary.precision * self.summary.magnitude(j)).powi(2);
            let dependent =
                (ABSORBED * within.squares[j]).max(EXPLAINED * gram[(j, j)]).max(rounding);
            if self.l2 > 0.0 { 0.0 } else { dependent }
        };
        let factor = InOrder::new(gram.as_ref(), &Vec::from_iter((0..p).map(floor)));

        let mut theta = gram.col_as_slice(p)[..p].to_vec();
        factor.solve(&mut theta);
        theta.extend(within.effects_on(p));
        let response_squares = within.squares[p];
        let blocks = Blocks {
            projection,
            within,
            gram: factor,
            n_columns: p,
            total_curvature,
            response_squares,
        };
        let (slopes, effects) = theta.split_at_mut(p);
        blocks.subtract_columns(effects, slopes);
        effects[self.groups.n_others()..].iter_mut().for_each(|effect| *effect += center);
        Ok((theta, blocks))
    }

    /// One step of IRLS, from means that lie halfway between each y and the mean of all.
    fn first_step(&self) -> Result<(Vec<f64>, Blocks<'a>)> {
        let loss = self.loss;
        if loss.is_squared() {
            return self.least_squares(&loss.shifted_targets(), loss.weights.as_deref());
        }
        let mean = loss.weighted_mean(|row| loss.y[row]);
        let link = loss.family().link();
        let eta = parallel::from_fn(loss.n_rows(), ROW_WORK, |row| {
            link.predictor(0.5 * (loss.y[row] + mean)) - loss.offset(row)
        });
        let unit = loss.row_derivatives(&eta);
        let counted = |value: &(dyn Fn(usize) -> f64 + Sync)| {
            parallel::from_fn(eta.len(), ROW_WORK, |row| {
                if loss.weight(row) > 0.0 { value(row) } else { 0.0 }
            })
        };
        let response = counted(&|row| eta[row] - unit.gradient[row] / unit.expected[row]);
        let weights = counted(&|row| loss.weight(row) * unit.expected[row]);
        self.least_squares(&response, Some(&weights))
    }

    /// The size of each column's term in a linear predictor.
    fn terms(&self, theta: &[f64]) -> impl Iterator<Item = f64> {
        theta.iter().zip(&self.summary.deviations).map(|(slope, spread)| slope.abs() * spread)
    }
}

impl Likelihood for Problem<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let (row_gradients, [loss, n_saturated]) =
            self.predictors(&theta, |rows, eta| self.loss.differentiate(rows, eta));
        let slopes = &theta[..self.n_columns()];
        let mut gradient = Vec::from_iter(slopes.iter().map(|slope| self.l2 * slope));
        if !slopes.is_empty() {
            let of_loss = self.design.transpose_times(as_column(&row_gradients))?;
            gradient.iter_mut().zip(of_loss.col_as_slice(0)).for_each(|(to, from)| *to += from);
        }
        gradient.extend(self.groups.levels.totals(|row| row_gradients[row]));
        let value = loss + 0.5 * self.l2 * dot(slopes, slopes);
        let can_be_separated = self.l2 == 0.0 && self.loss.family().can_be_separated();
        // A row that is alone in its level is fitted exactly, without being on an edge.
        let is_saturated = |row: usize| {
            self.loss.family().direction_of_recession(self.loss.y[row]) != 0.0
                && row_gradients[row].abs() < SATURATED * self.loss.weight(row)
        };
        let has_saturated_row =
            can_be_separated && n_saturated > 0.0 && (0..row_gradients.len()).any(is_saturated);
        Ok(Point { theta, value, gradient, has_saturated_row })
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        let largest = at.theta[self.n_columns()..].iter().fold(0.0, |top: f64, a| top.max(a.abs()));
        let unit = f64::from(self.loss.family().link().is_logarithmic());
        Resolution::new(
            at.value.abs(),
            total_curvature,
            unit + largest + self.terms(&at.theta).sum::<f64>(),
        )
    }
}

impl<'a> Smooth for Problem<'a> {
    type Factor = Blocks<'a>;

    fn factor(&self, theta: &[f64], last: Option<&Blocks<'a>>) -> Result<Option<Blocks<'a>>> {
        let Some(last) = last else { return Ok(Some(self.first_step()?.1)) };
        let curvatures = self.loss.curvatures(&self.predictors(theta, |_, _| [0.0; 2]).0);
        let weights = Some(&curvatures[..]);
        let projection = Projection::new(self.groups, weights, self.monitor);
        // What the factors all but absorb must still be resolved.
        let tolerance = (ROUGH * last.least_within_share().sqrt()).max(PRECISE);
        let within = Within::new(self.columns, weights, &projection, &last.within, tolerance)?;
        let mut gram = within.gram(self.columns, weights, &self.groups.levels)?;
        let mut floors = vec![f64::INFINITY; self.n_columns()];
        for &j in &last.gram.kept {
            gram[(j, j)] += self.l2;
            floors[j] = if self.l2 > 0.0 { 0.0 } else { ABSORBED * within.squares[j] };
        }
        let gram = InOrder::new(gram.as_ref(), &floors);
        let blocks =
            Blocks { projection, within, gram, total_curvature: sum(&curvatures), ..*last };
        Ok((blocks.gram.kept == last.gram.kept).then_some(blocks))
    }

    fn longest_move(&self, step: &[f64]) -> f64 {
        self.terms(step).fold(0.0, f64::max)
    }

    fn separation(&self, step: &[f64]) -> Error {
        let least = LEADING * self.longest_move(step);
        let leading = self.terms(step).enumerate().filter(|term| term.1 > least).map(|term| term.0);
        let message = format!(
            "no finite fit exists: with the absorbed factors, {} can separate some rows perfectly, so \
             the coefficients grow without bound. A penalty, such as l2(1.0), gives a finite fit",
            list_columns(leading, self.columns.x.column_names())
        );
        Error::new(ErrorKind::Separation, message)
    }
}

impl Blocks<'_> {
    /// The least share of a kept column's squares that the factors and the earlier columns leave.
    fn least_within_share(&self) -> f64 {
        self.gram.left().map(|(j, left)| left / self.within.squares[j]).fold(1.0, f64::min)
    }
}

pub(super) struct Minimum {
    /// The slopes of the columns about their `center`, and then the effects.
    pub theta: Vec<f64>,
    pub center: Vec<f64>,
    pub dependent: Vec<usize>,
    pub report: Report,
    /// The rows on an edge that are fitted all but exactly, and so may be separated.
    pub suspects: Vec<usize>,
}

pub(super) fn minimise(
    x: Features<'_>,
    groups: &Groups<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Minimum> {
    if loss.total_weight() == 0.0 {
        let message = "the absorbed levels alone predict every response exactly, as when all of a \
                       level's responses are the same, so nothing is left to fit";
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    let weights = loss.weights.as_deref();
    let summary = ColumnSummary::new(x, weights)?;
    let frame = Frame::shifted(summary.means.clone());
    let problem = Problem {
        columns: Columns { x, frame: &frame, response: None },
        design: summary.design(x, true)?,
        summary: &summary,
        groups,
        loss,
        l2: settings.l2,
        monitor,
    };

    let (mut theta, blocks) = problem.first_step()?;
    let dependent = blocks.gram.dependent();
    let mut report = Report::new(0, true);
    let mut suspects = Vec::new();
    if !loss.is_squared() || blocks.gram.least_share < WELL_CONDITIONED {
        if !loss.family().link().is_logarithmic() && !problem.evaluate(theta.clone())?.is_valid() {
            theta.fill(0.0);
            theta[x.n_columns() + groups.n_others()..].fill(loss.null_intercepts()[0]);
        }
        let stand_in =
            if loss.is_squared() { None } else { problem.factor(&theta, Some(&blocks))? };
        let minimum = smooth::minimise(
            &problem,
            theta,
            stand_in.or(Some(blocks)),
            settings.stopping,
            monitor,
        )?;
        theta = minimum.0.theta;
        report = minimum.1;
        if loss.family().can_be_separated() {
            let (gradients, _) =
                problem.predictors(&theta, |rows, eta| loss.differentiate(rows, eta));
            let least = SUSPECT_OF_OBJECTIVE * minimum.0.value.abs();
            let is_suspect = |&row: &usize| {
                gradients[row].abs() <= least.max(SUSPECT_OF_WEIGHT * loss.weight(row))
            };
            suspects.extend(rows_on_an_edge(loss).filter(is_suspect));
        }
    }
    Ok(Minimum { theta, center: summary.means.clone(), dependent, report, suspects })
}
