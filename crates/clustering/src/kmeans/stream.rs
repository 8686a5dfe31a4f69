//! Mini-batch k-means (Sculley, 2010).

use statlearn_compute::ByRows;
use statlearn_core::{Data, Error, ErrorKind, Features, Result};

use super::centers::Centers;
use super::points::Points;
use super::tally::Tally;
use super::{ACCEPTS, KMeans, KMeansModel};
use crate::trimming::Trimmer;

/// Mini-batch k-means, for rows that arrive a batch at a time: see [`KMeans::stream`].
///
/// The first batch is clustered in full, so make it large enough to show every cluster. After that,
/// each row goes to its nearest centre, and each centre is the mean of all the rows that it has
/// ever been given. With [`trim`](KMeans::trim), each batch loses that share of its rows. A batch
/// costs O(rows·p·k), and only the centres are kept. This is scikit-learn's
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
    /// The centres so far, and the weight that each has been given.
    state: Option<(KMeansModel, Vec<f64>)>,
}

impl KMeansStream {
    pub(super) fn new(settings: KMeans) -> Self {
        Self { settings, state: None }
    }

    /// Learns from a batch of rows.
    pub fn update<'a>(&mut self, x: impl Into<Features<'a>>) -> Result<()> {
        self.update_with(Data::unlabeled(x))
    }

    /// Learns from a batch that may have weights. After an error, the stream is as it was.
    pub fn update_with(&mut self, data: Data<'_>) -> Result<()> {
        ACCEPTS.unsupervised(&data)?;
        let first;
        let (model, seen) = match &self.state {
            Some(state) => state,
            None => {
                first = (self.settings.fit_with(data)?, vec![0.0; self.settings.k]);
                &first
            }
        };
        ACCEPTS.prediction(data.x(), model.n_features())?;
        let by_rows = ByRows::new(data.x())?;
        let mut points = Points::new(by_rows.view(), data.sample_weights())?;
        let labels = model.nearest(&points)?;
        let mut kept = Vec::new();
        if self.settings.trim > 0.0 {
            kept.resize(labels.len(), 0.0);
            let distances = model.measure(&points, &labels)?;
            Trimmer::new(self.settings.trim, points.weights).apply(&distances, &mut kept);
            points.weights = Some(&kept);
        }
        let mut centers = Centers::from_features(model.centers().into())?;
        let mut tally = Tally::new(&points, &centers, &labels);
        tally.weights_mut().iter_mut().zip(seen).for_each(|(weight, seen)| *weight += seen);
        if !tally.recenter(&mut centers).is_finite() {
            return Err(data.x().non_finite_error());
        }
        self.state = Some((KMeansModel::from_centers(centers.as_mat())?, tally.weights().to_vec()));
        Ok(())
    }

    /// The centres so far. It is an error before the first batch.
    pub fn model(&self) -> Result<&KMeansModel> {
        let message = "the stream has seen no rows yet; call update first";
        self.state
            .as_ref()
            .map(|state| &state.0)
            .ok_or_else(|| Error::new(ErrorKind::Shape, message))
    }
}
