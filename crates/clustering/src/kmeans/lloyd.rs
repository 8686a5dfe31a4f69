//! Lloyd's algorithm (1982): give each row to its nearest center, and move each center to the mean
//! of its rows.

use statlearn_core::{Monitor, Report, Result};

use super::centers::Centers;
use super::cluster_sums::{ClusterSums, Geometry};

/// The rows as Lloyd's algorithm sees them: centers go in, and sums come out.
pub(super) trait Observations {
    /// Gives each row to its nearest center, the first of equals.
    ///
    /// `previous` holds the sums of the last assignment, about these same centers. Rows that remember
    /// their clusters can update those, and others can ignore them.
    fn assign(&mut self, centers: &Centers, previous: Option<ClusterSums>) -> Result<Assigned>;

    /// Puts the center of each `empty` cluster on the row that is farthest from its own center, and
    /// gives it that row with any copies. Returns the new sums.
    fn relocate(&mut self, centers: &mut Centers, empty: &[usize]) -> Result<ClusterSums>;
}

/// The result of an assignment step.
pub(super) struct Assigned {
    pub sums: ClusterSums,
    /// Whether any cluster may have gained or lost a row.
    pub has_changed: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Stopping {
    pub max_iterations: usize,
    /// The share of the inertia that moving the centers must gain.
    pub tolerance: f64,
}

/// Centers, none of whose clusters is empty, with the inertia of the rows' last assignment to them.
pub(super) struct Solution {
    pub centers: Centers,
    pub inertia: f64,
    pub report: Report,
}

pub(super) fn lloyd(
    rows: &mut impl Observations,
    mut centers: Centers,
    geometry: Geometry,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Solution> {
    let mut sums = rows.assign(&centers, None)?.sums;
    let mut iterations = 0;
    let mut relocations = 0;
    let mut converged = false;
    while !converged && iterations < stopping.max_iterations {
        monitor.step("iteration", iterations, None)?;
        let empty = sums.empty_clusters();
        if !empty.is_empty() {
            sums = rows.relocate(&mut centers, &empty)?;
            relocations += empty.len();
        }
        let decrease = sums.move_centers(&mut centers, geometry);
        let assigned = rows.assign(&centers, Some(sums))?;
        sums = assigned.sums;
        iterations += 1;
        let is_settled = !assigned.has_changed || decrease < stopping.tolerance * sums.inertia;
        converged = is_settled && empty.is_empty() && sums.empty_clusters().is_empty();
    }
    // If the iterations ran out, the last assignment can have emptied a cluster too.
    while let empty @ [_, ..] = &sums.empty_clusters()[..] {
        sums = rows.relocate(&mut centers, empty)?;
        sums = rows.assign(&centers, Some(sums))?.sums;
        relocations += empty.len();
    }
    let mut report = Report::new(iterations, converged);
    if relocations > 0 {
        let note = format!("an empty cluster moved to a far row {relocations} times");
        report = report.with_note(note);
    }
    Ok(Solution { centers, inertia: sums.inertia, report })
}

#[cfg(test)]
mod tests {
    use statlearn_core::Features;

    use super::*;

    /// Numbers in chunks, of which nothing is remembered from one pass to the next.
    struct Chunks(&'static [&'static [f64]]);

    impl Observations for Chunks {
        fn assign(&mut self, centers: &Centers, _: Option<ClusterSums>) -> Result<Assigned> {
            let mut sums = ClusterSums::zeros(centers);
            for chunk in self.0 {
                let mut own = ClusterSums::zeros(centers);
                for value in *chunk {
                    let deviation = |cluster: usize| value - centers.get(cluster)[0];
                    let distances = (0..centers.k()).map(|cluster| deviation(cluster).abs());
                    let nearest = statlearn_compute::arg_min(distances);
                    own.weights[nearest] += 1.0;
                    own.deviations_mut(nearest)[0] += deviation(nearest);
                    own.inertia += deviation(nearest).powi(2);
                }
                sums.merge(&own);
            }
            Ok(Assigned { sums, has_changed: true })
        }

        fn relocate(&mut self, _: &mut Centers, _: &[usize]) -> Result<ClusterSums> {
            panic!("no cluster of these numbers empties")
        }
    }

    #[test]
    fn chunks_that_only_give_sums_are_clustered() {
        let mut chunks = Chunks(&[&[0.0, 10.0], &[1.0, 14.0, 2.0]]);
        let start = Centers::from_features(Features::column(&[0.0, 1.0])).unwrap();
        let stopping = Stopping { max_iterations: 10, tolerance: 1e-9 };
        let solution =
            lloyd(&mut chunks, start, Geometry::Flat, stopping, Monitor::default()).unwrap();
        assert_eq!([solution.centers.get(0), solution.centers.get(1)], [[1.0], [12.0]]);
        assert_eq!(solution.inertia, 10.0);
        assert!(solution.report.converged());
    }
}
