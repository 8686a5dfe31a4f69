//! Mini-batch k-means (Sculley, 2010).

use statlearn_compute::ByRows;
use statlearn_core::{Data, Error, ErrorKind, Features, Result};

use super::cluster_sums::Geometry;
use super::estimator::KMeans;
use super::fast::sum_rows;
use super::model::KMeansModel;
use super::points::{ACCEPTS, Points};
use crate::trimming::Trimmer;

/// Mini-batch k-means, for rows that arrive a batch at a time: see [`KMeans::stream`].
///
/// The first batch is clustered in full, so make it large enough to show every cluster. After that,
/// each row goes to its nearest center, and each center is the mean of all the rows that it has
/// ever been given. With [`trim`](KMeans::trim), each batch loses that share of its rows. A batch
/// costs O(rows·p·k), and only the centers are kept. This is scikit-learn's
/// `MiniBatchKMeans(k, reassignment_ratio=0).partial_fit`.
///
/// ```
/// use statlearn_clustering::KMeans;
///
/// let mut stream = KMeans::new(2).start_from(&[[0.0], [10.0]]).stream();
/// stream.update(&[[0.0], [10.0]])?;
/// stream.update(&[[2.0], [11.0], [12.0]])?;
/// assert_eq!(stream.model()?.centers()[(1, 0)], 11.0);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KMeansStream {
    settings: KMeans,
    /// `None` before the first batch.
    learned: Option<Learned>,
}

#[derive(Clone)]
struct Learned {
    model: KMeansModel,
    /// The weight that each center has been given.
    weights: Vec<f64>,
}

statlearn_core::brief_debug!(Learned { model, weights });

impl KMeans {
    /// Begins mini-batch k-means with these settings, for rows that arrive a batch at a time.
    pub fn stream(self) -> KMeansStream {
        KMeansStream { settings: self, learned: None }
    }
}

impl KMeansStream {
    /// Learns from a batch of rows.
    pub fn update<'a>(&mut self, x: impl Into<Features<'a>>) -> Result<()> {
        self.update_with(Data::unlabeled(x))
    }

    /// Learns from a batch that may have weights. After an error, the stream is as it was.
    pub fn update_with(&mut self, data: Data<'_>) -> Result<()> {
        ACCEPTS.unsupervised(&data)?;
        let Learned { model, weights: earlier_weights } = match &self.learned {
            Some(learned) => learned,
            None => &Learned {
                model: self.settings.fit_with(data)?,
                weights: vec![0.0; self.settings.k],
            },
        };
        ACCEPTS.prediction(data.x(), model.n_features())?;
        model.names().check(data.x())?;
        let by_rows = ByRows::new(data.x())?;
        let mut points = Points::new(by_rows.view(), data.sample_weights())?;
        let labels = model.nearest(&points)?;
        let mut kept = Vec::new();
        if self.settings.trim > 0.0 {
            kept.resize(labels.len(), 0.0);
            let distances = model.distances_from(&points, &labels)?;
            Trimmer::new(self.settings.trim, points.weights).apply(&distances, &mut kept);
            points.weights = Some(&kept);
        }
        let mut centers = model.centers.clone();
        let mut sums = sum_rows(&points, &centers, &labels);
        // Each center is the mean of its earlier rows, so those add weight and no deviation.
        for (weight, earlier) in sums.weights.iter_mut().zip(earlier_weights) {
            *weight += earlier;
        }
        if !sums.move_centers(&mut centers, Geometry::Flat).is_finite() {
            return Err(data.x().non_finite_error());
        }
        let model = KMeansModel::from_centers(centers.as_mat())?.named(model.names())?;
        self.learned = Some(Learned { model, weights: sums.weights });
        Ok(())
    }

    /// The centers so far. It is an error before the first batch.
    pub fn model(&self) -> Result<&KMeansModel> {
        let message = "the stream has seen no rows yet; call update first";
        let learned = self.learned.as_ref().ok_or_else(|| Error::new(ErrorKind::Shape, message))?;
        Ok(&learned.model)
    }
}
