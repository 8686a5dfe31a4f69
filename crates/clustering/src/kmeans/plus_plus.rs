//! Greedy k-means++ (Arthur and Vassilvitskii, 2007), in a form that can ignore outliers.

use rand::RngExt;
use statlearn_compute::arg_min;
use statlearn_core::{Monitor, Random, Result};

use super::centers::Centers;
use super::fast::{Route, SeedDistances};
use super::points::Points;

/// Draws the first center by weight. Each later one is the best of a few trials, which are drawn with
/// probability proportional to w·D², where D is a row's distance from the nearest center so far. The
/// best trial is the one that leaves the least potential φ = Σ w·D².
///
/// The share `trim` of the weight with the largest D is never drawn.
pub(super) fn plus_plus(
    points: &Points<'_>,
    route: &Route,
    k: usize,
    trim: f64,
    random: &mut Random,
    monitor: Monitor<'_>,
) -> Result<Centers> {
    // As many as scikit-learn takes.
    let n_trials = 2 + (k as f64).ln() as usize;
    let mut centers = Centers::zeros(k, points.n_features())?;
    let mut trials = Centers::zeros(n_trials, points.n_features())?;
    let mut distances = SeedDistances::new(points, route, n_trials)?;
    for cluster in 0..k {
        monitor.step("starting center", cluster, Some(k))?;
        if cluster == 0 {
            trials.resize(1);
            points.copy_row(distances.draw_by_weight(random.random()), trials.get_mut(0));
        } else {
            trials.resize(n_trials);
            for trial in 0..n_trials {
                let row = distances.draw_by_squared_distance(random.random());
                points.copy_row(row, trials.get_mut(trial));
            }
        }
        let best = arg_min(distances.potentials_with(&trials));
        distances.accept(best);
        centers.get_mut(cluster).copy_from_slice(trials.get(best));
        if trim > 0.0 {
            distances.ignore_farthest(trim);
        }
    }
    Ok(centers)
}
