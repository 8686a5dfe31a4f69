//! Some rows of a stream.

use crate::{Data, OwnedFeatures};

/// Rows that are in memory together.
#[derive(Debug, Clone)]
pub struct Chunk {
    /// The features, with any offsets.
    pub x: OwnedFeatures,
    /// The response, or the numbers of its classes; empty without one.
    pub y: Vec<f64>,
    /// The rows' weights.
    pub weights: Option<Vec<f64>>,
    /// The binomial trials.
    pub trials: Option<Vec<f64>>,
    /// The factors by which standard errors are clustered.
    pub groups: Vec<Groups>,
    /// The number of the first row. See [`Chunks::is_numbered`](super::Chunks::is_numbered).
    pub first_row: u64,
}

/// One factor on the rows of a chunk. Another chunk has other codes for the same labels.
#[derive(Debug, Clone)]
pub struct Groups {
    /// The label of each code.
    pub labels: Vec<String>,
    /// Each row's code.
    pub codes: Vec<u32>,
}

impl Chunk {
    /// Features alone.
    pub fn new(x: OwnedFeatures) -> Self {
        Self { x, y: Vec::new(), weights: None, trials: None, groups: Vec::new(), first_row: 0 }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The weight of a row.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The number that a row has in the stream.
    pub fn number_of(&self, row: usize) -> u64 {
        self.first_row.wrapping_add(row as u64)
    }

    /// Whether any row counts.
    pub(super) fn has_weight(&self) -> bool {
        let has_trials = |row: usize| self.trials.as_ref().is_none_or(|trials| trials[row] != 0.0);
        (0..self.n_rows()).any(|row| self.weight(row) != 0.0 && has_trials(row))
    }

    /// Borrows it as an estimator takes it.
    pub fn data(&self) -> Data<'_, f64> {
        let data = Data::new(&self.x, &self.y);
        let data = self.weights.as_ref().map_or(data, |weights| data.weights(weights));
        self.trials.as_ref().map_or(data, |trials| data.trials(trials))
    }

    /// The same rows with other columns. They keep their offsets.
    #[must_use]
    pub fn with_columns(self, x: OwnedFeatures) -> Self {
        Self { x: x.with_rows_of(self.x.view()), ..self }
    }
}
