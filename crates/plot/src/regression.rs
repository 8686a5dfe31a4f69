//! Pictures of a regression's estimates and diagnostics.

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::distributions::normal_quantile;
use statlearn_linear_models::{Estimates, Inference, Residuals};

use crate::figure::{Figure, Point};
use crate::picture::{DEFAULT_HEIGHT, DEFAULT_WIDTH, Picture, panels};
use crate::points::marker_size;
use crate::residuals::{add_zero_line, trend};
use crate::style::Style;

/// The rows that stand out most get their numbers, as in R.
const N_NUMBERED: usize = 3;
/// The Cook's distance whose contour is drawn, and the points on it.
const INFLUENTIAL: f64 = 0.5;
const CONTOUR_POINTS: usize = 200;
/// The most coefficients in one picture.
const MAX_COEFFICIENTS: usize = 200;
/// In pixels: each coefficient's line, and the room above and below them.
const LINE_PITCH: u32 = 18;
const MARGINS: u32 = 100;

/// Each slope with its Wald interval at this level. An intercept is left out, since its size says
/// little and would hide the rest.
///
/// ```
/// let diabetes = statlearn_data::samples::diabetes();
/// let model = statlearn_linear_models::Ols::new().fit_with(diabetes.data())?;
/// let inference = model.inference(diabetes.data())?;
/// let svg = statlearn_plot::coefficients(&inference, 0.95)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn coefficients(estimates: &Estimates, level: f64) -> Result<Picture> {
    let terms = estimates.terms().into_iter().zip(estimates.confidence_intervals(level)?);
    let slopes = Vec::from_iter(terms.filter(|(term, _)| term.column.is_some()));
    if !(1..=MAX_COEFFICIENTS).contains(&slopes.len()) {
        return Err(Error::setting(
            "the number of slopes to draw",
            slopes.len(),
            format_args!("from 1 to {MAX_COEFFICIENTS}"),
        ));
    }
    // The first is at the top.
    let lines = || (0..).map(|index| -f64::from(index)).zip(&slopes);
    let x_label = format!("estimate, with its {}% interval", (1e8 * level).round() / 1e6);
    let mut figure = Figure::new("Coefficients", x_label, "");
    figure.line([[0.0, 0.5], [0.0, 0.5 - slopes.len() as f64]], Style::GUIDE.dashed());
    for (y, (_, interval)) in lines() {
        figure.line([[interval.lower, y], [interval.upper, y]], Style::series(0));
    }
    figure.markers(lines().map(|(y, (term, _))| [term.estimate, y]), Style::series(0).sized(4));
    figure.y_axis.ticks = Some(lines().map(|(y, (term, _))| (y, term.name.clone())).collect());
    let height = MARGINS + LINE_PITCH * slopes.len() as u32;
    Ok(Picture::new(figure).size(DEFAULT_WIDTH, height.max(DEFAULT_HEIGHT)))
}

/// A row that has a standardised residual.
struct Case {
    row: usize,
    predictor: f64,
    residual: f64,
    standardized: f64,
    leverage: f64,
    cook: f64,
}

/// The four plots of R's `plot.lm`: residuals against the fit, their normal quantiles, their spread
/// against the fit, and their leverage. The three most extreme rows have their numbers, from 0.
///
/// ```
/// let diabetes = statlearn_data::samples::diabetes();
/// let model = statlearn_linear_models::Ols::new().fit_with(diabetes.data())?;
/// let inference = model.inference(diabetes.data())?;
/// let svg = statlearn_plot::diagnostics(&inference)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
///
/// # Errors
///
/// If the fit is exact, so that no residual can be standardised.
pub fn diagnostics(inference: &Inference) -> Result<Picture> {
    let predictors = inference.linear_predictors();
    let residuals = inference.residuals(Residuals::Deviance);
    let cooks = inference.cooks_distances();
    let case = |(row, standardized): (usize, Option<f64>)| {
        let leverage = inference.leverages()[row];
        // A row of weight 0 has no leverage, and is no part of the fit.
        (leverage > 0.0).then_some(Case {
            row,
            predictor: predictors[row],
            residual: residuals[row],
            standardized: standardized?,
            leverage,
            cook: cooks[row]?,
        })
    };
    let mut cases =
        Vec::from_iter(inference.standardized_residuals().into_iter().enumerate().filter_map(case));
    if cases.is_empty() {
        return Err(Error::new(
            ErrorKind::Degenerate,
            "no residual can be standardised; is the fit exact?",
        ));
    }
    cases.sort_by(|a, b| a.standardized.total_cmp(&b.standardized));
    let figures = [
        against_fit(&cases),
        quantiles(&cases),
        spread(&cases),
        leverage(&cases, inference.rank()),
    ];
    panels(figures.map(Picture::new), 2)
}

/// Adds a point for each case, and the numbers of those of the greatest `size`.
fn add_cases(figure: &mut Figure, cases: &[Case], points: &[Point], size: fn(&Case) -> f64) {
    figure.markers(points.iter().copied(), Style::series(0).sized(marker_size(cases.len())));
    let mut order = Vec::from_iter(0..cases.len());
    order.sort_unstable_by(|&a, &b| size(&cases[b]).total_cmp(&size(&cases[a])));
    let numbered = order.iter().take(N_NUMBERED).map(|&at| (points[at], cases[at].row.to_string()));
    figure.labels(numbered, Style::INK);
}

fn against_fit(cases: &[Case]) -> Figure {
    let points = Vec::from_iter(cases.iter().map(|case| [case.predictor, case.residual]));
    let mut figure = Figure::new("Residuals against the fit", "linear predictor", "residual");
    add_zero_line(&mut figure, &points);
    add_cases(&mut figure, cases, &points, |case| case.residual.abs());
    figure.line(trend(points), Style::series(1).solid());
    figure
}

/// The cases are sorted. The places are Blom's.
fn quantiles(cases: &[Case]) -> Figure {
    let n = cases.len() as f64;
    let expected = |rank: usize| normal_quantile((rank as f64 + 0.625) / (n + 0.25));
    let points = Vec::from_iter(
        cases.iter().enumerate().map(|(rank, case)| [expected(rank), case.standardized]),
    );
    let mut figure = Figure::new("Normal quantiles", "normal quantile", "standardised residual");
    figure.line([0, cases.len() - 1].map(|rank| [expected(rank); 2]), Style::GUIDE.dashed());
    add_cases(&mut figure, cases, &points, |case| case.standardized.abs());
    figure
}

fn spread(cases: &[Case]) -> Figure {
    let points =
        Vec::from_iter(cases.iter().map(|case| [case.predictor, case.standardized.abs().sqrt()]));
    let mut figure =
        Figure::new("Spread against the fit", "linear predictor", "√|standardised residual|");
    add_cases(&mut figure, cases, &points, |case| case.standardized.abs());
    figure.line(trend(points), Style::series(1).solid());
    figure
}

/// Cook's distance is r²h/((1 − h)·rank) for the standardised Pearson residual r, which is drawn here.
fn leverage(cases: &[Case], rank: usize) -> Figure {
    let residual = |cook: f64, h: f64| (cook * rank as f64 * (1.0 - h) / h).sqrt();
    let point = |case: &Case| {
        [case.leverage, residual(case.cook, case.leverage).copysign(case.standardized)]
    };
    let points = Vec::from_iter(cases.iter().map(point));
    let mut figure = Figure::new(
        "Influence",
        format!("leverage (dashed: Cook's distance {INFLUENTIAL})"),
        "standardised residual",
    );
    figure.include([0.0, 0.0]);
    let [widest, tallest] =
        [0, 1].map(|axis| points.iter().map(|point| point[axis].abs()).fold(0.0, f64::max));
    figure.line([[0.0, 0.0], [widest, 0.0]], Style::GUIDE);
    for sign in [-1.0, 1.0] {
        let leverages =
            (1..=CONTOUR_POINTS).map(|step| widest * step as f64 / CONTOUR_POINTS as f64);
        let contour = leverages.map(|h| [h, sign * residual(INFLUENTIAL, h)]);
        figure
            .line(contour.filter(|[_, r]| r.abs() <= tallest), Style::series(1).dashed().sized(1));
    }
    add_cases(&mut figure, cases, &points, |case| case.cook);
    figure
}
