//! The saved forms of the density models.

use serde::{Deserialize, Serialize};
use statlearn_core::{Assignments, Error, ErrorKind, Result, check, saved_model};

use super::condensed_tree::{CondensedTree, Node};
use super::dbscan_model::DbscanModel;
use super::hdbscan_model::HdbscanModel;
use super::k_distances::check_min_points;
use super::kept_rows::KeptRows;
use crate::saved_rows::{RowsV1, load_rows, save_rows};

fn save(kept: Option<&KeptRows>) -> Option<RowsV1> {
    kept.map(|kept| save_rows(&kept.rows, kept.metric))
}

fn load(wire: Option<RowsV1>, n_rows: usize) -> Result<Option<KeptRows>> {
    let loaded = wire.map(|wire| load_rows(wire, n_rows)).transpose()?;
    Ok(loaded.map(|(rows, metric)| KeptRows::new(rows, metric)))
}

#[derive(Serialize, Deserialize)]
struct DbscanV1 {
    radius: f64,
    assignments: Assignments,
    core_rows: Vec<usize>,
    cores: Option<RowsV1>,
}

impl DbscanModel {
    fn to_wire(&self) -> DbscanV1 {
        DbscanV1 {
            radius: self.radius,
            assignments: self.assignments.clone(),
            core_rows: self.core_rows.clone(),
            cores: save(self.kept.as_ref()),
        }
    }

    fn from_wire(DbscanV1 { radius, assignments, core_rows, cores }: DbscanV1) -> Result<Self> {
        check::non_negative("radius", radius)?;
        if core_rows.iter().any(|&row| assignments.get(row).is_none()) {
            return Err(Error::new(ErrorKind::SavedModel, "a core row is in no cluster"));
        }
        Ok(Self { radius, assignments, kept: load(cores, core_rows.len())?, core_rows })
    }
}

saved_model!(DbscanModel as "DbscanModel", version 1 as DbscanV1);

#[derive(Serialize, Deserialize)]
struct HdbscanV1 {
    /// Each cluster's parent and end.
    clusters: Vec<(Option<usize>, f64)>,
    last_clusters: Vec<u32>,
    departures: Vec<f64>,
    chosen: Vec<usize>,
    core_distances: Vec<f64>,
    min_points: usize,
    rows: Option<RowsV1>,
}

impl HdbscanModel {
    fn to_wire(&self) -> HdbscanV1 {
        HdbscanV1 {
            clusters: self.tree.clusters().iter().map(|it| (it.parent, it.end)).collect(),
            last_clusters: self.tree.last_clusters.clone(),
            departures: self.tree.distances.clone(),
            chosen: self.chosen.clone(),
            core_distances: self.core_distances.clone(),
            min_points: self.min_points,
            rows: save(self.kept.as_ref()),
        }
    }

    fn from_wire(wire: HdbscanV1) -> Result<Self> {
        let n_rows = wire.departures.len();
        let nodes: Vec<Node> =
            wire.clusters.iter().map(|&(parent, end)| Node { parent, end }).collect();
        let tree = CondensedTree::new(&nodes, wire.last_clusters, wire.departures)?;
        check::length("core_distances", wire.core_distances.len(), n_rows)?;
        check::finite("core_distances", &wire.core_distances)?;
        check_min_points(wire.min_points, n_rows)?;
        let model = Self::new(tree, &wire.chosen, wire.core_distances, wire.min_points)?;
        Ok(Self { kept: load(wire.rows, n_rows)?, ..model })
    }
}

saved_model!(HdbscanModel as "HdbscanModel", version 1 as HdbscanV1);
