//! Pictures of clusterings.

use statlearn_clustering::{Component, InertiaCurve, Iteration, KMeansModel, MixtureModel};
use statlearn_core::{Features, Result};

use crate::contours::contours;
use crate::figure::{Figure, Point};
use crate::picture::Picture;
use crate::points::{add_clusters, clusters_figure, plane_figure, plane_points};
use crate::regions::{GRID_COLUMNS, Grid, places_along};
use crate::style::{Shape, Style};

/// Enough for an ellipse to look smooth.
const ELLIPSE_POINTS: usize = 120;
/// The percentages of the rows that a density's contours enclose.
const ENCLOSED: [usize; 4] = [25, 50, 75, 95];

fn add_centers(figure: &mut Figure, centers: Vec<Point>) {
    figure.markers(centers, Style { shape: Shape::Cross, ..Style::INK.sized(7) }).named("center");
}

/// The [`clusters`](crate::clusters) that k-means gives the rows of `x`, with their centers.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::KMeans::new(2).fit(&geyser.x)?;
/// let svg = statlearn_plot::kmeans_clusters(&model, &geyser.x)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn kmeans_clusters<'a>(model: &KMeansModel, x: impl Into<Features<'a>>) -> Result<Picture> {
    let x = x.into();
    let mut figure = clusters_figure("k-means", x, &model.predict(x)?)?;
    add_centers(&mut figure, plane_points(model.centers().into())?);
    Ok(Picture::new(figure))
}

/// The [`clusters`](crate::clusters) that a Gaussian mixture gives the rows of `x`, with their centers and the
/// ellipses that hold the share `level` of each.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::Mixture::new(2).fit(&geyser.x)?;
/// let svg = statlearn_plot::mixture_clusters(&model, &geyser.x, 0.95)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn mixture_clusters<'a>(
    model: &MixtureModel,
    x: impl Into<Features<'a>>,
    level: f64,
) -> Result<Picture> {
    let x = x.into();
    let mut figure = clusters_figure("Gaussian mixture", x, &model.predict(x)?)?;
    let mut centers = Vec::new();
    for component in 0..model.components().len() {
        let ellipse = model.ellipse(component, [0, 1], level)?;
        let mut outline: Vec<Point> = ellipse.outline(ELLIPSE_POINTS).collect();
        outline.push(outline[0]);
        figure.line(outline, Style::series(component).solid());
        centers.push(ellipse.center);
    }
    add_centers(&mut figure, centers);
    Ok(Picture::new(figure))
}

/// The density of any mixture over the rows of `x`. With two columns, its contours enclose 25, 50, 75
/// and 95% of the rows. With one, it is a curve above them.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::Mixture::new(2).fit(&geyser.x)?;
/// let svg = statlearn_plot::mixture_density(&model, &geyser.x)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn mixture_density<'a, C: Component<Sample = [f64]>>(
    model: &MixtureModel<C>,
    x: impl Into<Features<'a>>,
) -> Result<Picture> {
    let x = x.into();
    let clusters = model.predict(x)?;
    if x.n_columns() == 1 {
        let places = places_along(x)?;
        let densities = model.log_densities(Features::column(&places))?.into_iter().map(f64::exp);
        let mut figure = plane_figure("Density of the mixture", x);
        figure.y_axis.label = "density".to_owned();
        add_clusters(
            &mut figure,
            plane_points(x)?.into_iter().map(|[x, _]| [x, 0.0]).collect(),
            &clusters,
        )?;
        figure
            .line(places.into_iter().zip(densities).map(Point::from), Style::INK.sized(2))
            .named("density");
        return Ok(Picture::new(figure));
    }
    let grid = Grid::over(x)?;
    let on_grid = model.log_densities(Features::from(&grid.centers()))?;
    let mut of_rows = model.log_densities(x)?;
    of_rows.sort_by(|a, b| b.total_cmp(a));
    let mut figure = clusters_figure("Density of the mixture", x, &clusters)?;
    for (index, percent) in ENCLOSED.into_iter().enumerate() {
        let style = Style::INK.sized(2).tinted(1.0 - index as f64 / (ENCLOSED.len() + 1) as f64);
        for line in contours(&on_grid, GRID_COLUMNS, of_rows[of_rows.len() * percent / 100]) {
            figure.line(line.into_iter().map(|cell| grid.center_of(cell)), style);
        }
        figure.line([], style).named(format!("{percent}% of rows"));
    }
    Ok(Picture::new(figure))
}

/// The log-likelihood of a mixture's trace, and EM's lower bound. Each M-step raises the bound, and
/// the next E-step lifts it to the likelihood of the same parameters. Any log-prior counts in both.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::Mixture::new(2).fit(&geyser.x)?;
/// let svg = statlearn_plot::em_trace(model.trace())?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn em_trace(trace: &[Iteration]) -> Result<Picture> {
    let steps = || (1..).map(f64::from).zip(trace);
    let likelihoods = steps().map(|(at, step)| [at, step.log_likelihood.max(step.bound_after_e)]);
    let bounds =
        steps().flat_map(|(at, step)| [[at, step.bound_after_e], [at + 1.0, step.bound_after_m]]);
    let mut figure = Figure::new("EM", "iteration", "log-likelihood");
    figure.line(likelihoods, Style::series(0)).named("log-likelihood");
    // No likelihood is known after the last M-step.
    figure
        .line(bounds.take((2 * trace.len()).saturating_sub(1)), Style::series(1).solid().sized(1))
        .named("lower bound");
    figure.x_axis.is_count = true;
    Ok(Picture::new(figure))
}

/// What hard EM raises: the likelihood of each row under its own component, with that component's
/// share and without.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::Mixture::new(2).hard().fit(&geyser.x)?;
/// let svg = statlearn_plot::hard_em_trace(model.trace())?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn hard_em_trace(trace: &[Iteration]) -> Result<Picture> {
    let curve = |figure: fn(&Iteration) -> f64| {
        (1..).map(f64::from).zip(trace).map(move |(at, step)| [at, figure(step)])
    };
    let mut figure = Figure::new("Hard EM", "iteration", "log-likelihood");
    figure.line(curve(|step| step.own_log_likelihood), Style::series(0)).named("own component");
    figure.line(curve(|step| step.bound_after_e), Style::series(1)).named("with its share");
    figure.x_axis.is_count = true;
    Ok(Picture::new(figure))
}

/// The within-cluster sum of squares at each k, with its elbow.
///
/// ```
/// use statlearn_clustering::{Data, KMeans};
///
/// let iris = statlearn_data::samples::iris();
/// let curve = KMeans::new(1).inertia_curve(Data::unlabeled(&iris.x), 1..=8)?;
/// let svg = statlearn_plot::elbow(&curve)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn elbow(curve: &InertiaCurve) -> Result<Picture> {
    let points: Vec<Point> =
        curve.ks().iter().zip(curve.inertias()).map(|(&k, &inertia)| [k as f64, inertia]).collect();
    let mut figure = Figure::new("Elbow", "k", "within-cluster sum of squares");
    figure.curve_over_counts(&points, curve.elbow(), "elbow");
    Ok(Picture::new(figure))
}
