//! The saved form of a k-means model.

use statlearn_core::saved::Named;
use statlearn_core::{Assignments, Features, Report, Result, check};

use super::lloyd::Solution;
use super::model::KMeansModel;

#[derive(serde::Serialize, serde::Deserialize)]
struct V1 {
    n_features: usize,
    centers: Vec<f64>,
    assignments: Assignments,
    inertia: f64,
    squared_cutoff: Option<f64>,
    report: Report,
}

impl KMeansModel {
    fn to_wire(&self) -> Named<V1> {
        let fitted = V1 {
            n_features: self.n_features(),
            centers: self.centers.values().to_vec(),
            assignments: self.assignments().clone(),
            inertia: self.inertia(),
            squared_cutoff: self.squared_cutoff,
            report: self.report().clone(),
        };
        Named::new(self.names(), fitted)
    }

    fn from_wire(wire: Named<V1>) -> Result<Self> {
        let (names, wire) = wire.split()?;
        let model = Self::from_centers(Features::row_major(&wire.centers, wire.n_features)?)?;
        check::length("centers", model.n_clusters(), wire.assignments.n_clusters())?;
        check::non_negative("inertia", wire.inertia)?;
        check::non_negative("squared_cutoff", wire.squared_cutoff.unwrap_or(0.0))?;
        let solution =
            Solution { centers: model.centers, inertia: wire.inertia, report: wire.report };
        Self::new(solution, wire.assignments, wire.squared_cutoff).named(&names)
    }
}

statlearn_core::saved_model!(
    KMeansModel as "KMeansModel",
    version 2 as Named<V1>,
    version 1 as V1 => Named::unnamed,
);
