use statlearn::clustering::*;

use super::over;
use crate::subject::{Check, Outcome, Saveable, Subject, Target};

/// A mixture, judged by its density, which the order of its components does not change.
fn mixture<C>(name: &str, target: Target, estimator: Mixture<C>) -> Subject
where
    C: Component<Sample = [f64]> + 'static,
    MixtureModel<C>: Saveable,
{
    let estimator = estimator.tolerance(1e-13).max_iterations(400);
    Subject::new(name, target, move |input| {
        let volume = input.data.x().n_columns() as f64 * input.unit.ln();
        Outcome::applying(estimator.fit_with(input.data.without_y())?, move |model, x| {
            Ok(model.log_densities(x)?.into_iter().map(|log| log + volume).collect())
        })
    })
    .within(1e-5)
    .dense_only()
}

fn k_means(name: &str, estimator: KMeans) -> Subject {
    Subject::new(name, Target::None, move |input| {
        let unit = input.unit;
        Outcome::applying(estimator.fit_with(input.data.without_y())?, move |model, x| {
            Ok(over(over(model.squared_distances(x)?, unit), unit))
        })
    })
    .with_common_unit()
}

/// A hierarchy, judged by its highest merges. Copies of a row only add merges at height 0.
fn hierarchy(
    name: &str,
    power: i32,
    fit: impl Fn(Data<'_>) -> Result<Dendrogram> + Send + Sync + 'static,
) -> Subject {
    Subject::new(name, Target::None, move |input| {
        let unit = input.unit.powi(power);
        Outcome::summarising(fit(input.data.without_y())?, move |tree| {
            let mut heights = over(tree.heights(), unit);
            heights.sort_by(|a, b| b.total_cmp(a));
            heights.into_iter().take(20).collect()
        })
    })
    .dense_only()
    .with_common_unit()
    .quadratic()
    .exempt(
        &[Check::WeightsAsCopies],
        "a tree has one leaf for each row, which can be neither copied nor dropped",
    )
}

/// A figure for each row's cluster that the order of the clusters does not change; −1 for noise.
fn of_own_cluster(clusters: Assignments, figures: &[f64]) -> Vec<f64> {
    clusters.iter().map(|cluster| cluster.map_or(-1.0, |cluster| figures[cluster])).collect()
}

fn density_subjects() -> [Subject; 2] {
    let dbscan = Subject::new("Dbscan", Target::None, |input| {
        let model = Dbscan::new(0.41 * input.unit).fit_with(input.data.without_y())?;
        let mut shares = vec![0.0; model.n_clusters()];
        for (row, cluster) in model.assignments().iter().enumerate() {
            let weight = input.data.sample_weights().map_or(1.0, |weights| weights[row]);
            cluster.into_iter().for_each(|it| shares[it] += weight / input.data.total_weight());
        }
        Outcome::applying(model, move |model, x| Ok(of_own_cluster(model.predict(x)?, &shares)))
    });
    let hdbscan = Subject::new("Hdbscan", Target::None, |input| {
        let unit = input.unit;
        Outcome::applying(Hdbscan::new(5).fit_with(input.data.without_y())?, move |model, x| {
            let ends = model.chosen().iter().map(|&it| model.tree().clusters()[it].end / unit);
            Ok(of_own_cluster(model.predict(x)?, &Vec::from_iter(ends)))
        })
    })
    .exempt(
        &[Check::WeightsAsCopies, Check::MillionRows],
        "its tree has one leaf for each row, and takes no weights",
    );
    [dbscan, hdbscan].map(|subject| subject.dense_only().with_common_unit())
}

pub fn all() -> Vec<Subject> {
    let gaussian =
        |name, covariance| mixture(name, Target::None, Mixture::of(Gaussian::new(covariance), 3));
    let mut subjects = vec![
        k_means("KMeans", KMeans::new(3).restarts(3)),
        k_means("trimmed KMeans", KMeans::new(3).trim(0.02).restarts(2)),
        gaussian("Gaussian Mixture", Covariance::Full),
        gaussian("tied Mixture", Covariance::Tied),
        gaussian("diagonal Mixture", Covariance::Diagonal),
        gaussian("spherical Mixture", Covariance::Spherical).with_common_unit(),
        mixture("hard Mixture", Target::None, Mixture::new(3).hard()),
        mixture(
            "trimmed Mixture",
            Target::None,
            Mixture::of(Gaussian::new(Covariance::Tied), 3).trim(0.02).restarts(2),
        ),
        mixture("Laplace Mixture", Target::None, Mixture::of(Laplace::new(), 3).hard()),
        mixture(
            "elliptical Laplace Mixture",
            Target::None,
            Mixture::of(EllipticalLaplace::new(), 3),
        ),
        mixture("Bernoulli Mixture", Target::Bits, Mixture::of(Bernoulli, 3).restarts(2))
            .exempt(&[Check::Shift, Check::Units, Check::UnitsByColumn], "its features are 0 or 1"),
        hierarchy("Divisive", 1, |data| Divisive::new().fit_with(data)),
        hierarchy("Manhattan Agglomerative", 1, |data| {
            Agglomerative::new(Linkage::Average).metric(Metric::Manhattan).fit_with(data)
        }),
        hierarchy("correlation Agglomerative", 0, |data| {
            Agglomerative::new(Linkage::Complete).metric(Metric::Correlation).fit_with(data)
        }),
        hierarchy("cosine Agglomerative", 0, |data| {
            Agglomerative::new(Linkage::Single).metric(Metric::Cosine).fit_with(data)
        })
        .exempt(&[Check::Shift], "angles are measured from the origin"),
    ];
    subjects.extend(density_subjects());
    subjects.extend([
        Subject::new("KMedoids", Target::None, |input| {
            let unit = input.unit;
            let model = KMedoids::new(3).restarts(3).fit_with(input.data.without_y())?;
            Outcome::applying(model, move |model, x| Ok(over(model.distances(x)?, unit)))
        })
        .dense_only()
        .with_common_unit()
        .quadratic(),
        Subject::new("SphericalKMeans", Target::None, |input| {
            let model = SphericalKMeans::new(3).restarts(3).fit_with(input.data.without_y())?;
            Outcome::applying(model, |model, x| model.similarities(x))
        })
        .with_common_unit()
        .exempt(&[Check::Shift], "angles are measured from the origin"),
    ]);
    use Linkage::*;
    for linkage in [Single, Complete, Average, Weighted, Ward, Centroid, Median] {
        subjects.push(hierarchy(&format!("{linkage:?} Agglomerative"), 1, move |data| {
            Agglomerative::new(linkage).fit_with(data)
        }));
    }
    subjects
}
