//! One pass that shifts, checks and multiplies out a chunk of rows.

use faer::Mat;
use statlearn_compute::simd::Element;
use statlearn_compute::{
    ByRows, FillTile, Frame, gram, single_gram, slices, sparse_gram, weigh_rows,
};
use statlearn_core::{Accepts, Data, Features, Monitor, Number, Result, Sparse, Storage, check};

use super::cross_products::add_outer;
use super::{Moments, origin};

/// A sparse product costs about as much as this many dense ones.
const SPARSE_COST: usize = 40;

type Gram<T> = fn(usize, usize, FillTile<'_, T>) -> Result<Mat<f64>>;

/// Rows with their optional targets and weights, whose lengths and weights have been checked.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// The features.
    pub x: Features<'a>,
    /// A target for each row.
    pub y: Option<&'a [f64]>,
    /// A weight for each row, at least 0 and not all 0.
    pub weights: Option<&'a [f64]>,
    /// Where progress goes.
    pub monitor: Monitor<'a>,
}

impl Rows<'_> {
    /// The moments of these rows, of which there must be at least one.
    pub fn moments(&self) -> Result<Moments> {
        self.moments_by(gram)
    }

    /// The same in half the time, to the precision and within the range of `f32`.
    pub fn single_precision_moments(&self) -> Result<Moments> {
        self.moments_by(single_gram)
    }

    fn moments_by<T: Element>(&self, gram: Gram<T>) -> Result<Moments> {
        let (n, p) = self.x.shape();
        let by_rows = ByRows::new(self.x)?;
        let rows = Rows { x: by_rows.view(), ..*self };
        let sample = origin::sample_rows(n, self.weights);
        let mut start = origin::guess(self.x, &sample);
        start.extend(self.y.map(|y| origin::rough_mean(&sample, |row| y[row])));
        let width = start.len();
        let total_weight = self.weights.map_or(n as f64, slices::sum);
        let (sums, mut products) = origin::settle(&mut start, total_weight, |origin| {
            let products = rows.products_about(origin, gram)?;
            let sums = origin::Sums {
                values: (0..width).map(|j| products[(j, width)]).collect(),
                squares: (0..width).map(|j| products[(j, j)]).collect(),
            };
            if !slices::all_finite(&sums.squares) {
                check::finite("y", self.y.unwrap_or_default())?;
                return Err(self.x.non_finite_error());
            }
            Ok((sums, products))
        })?;
        origin::check_underflow(rows.x, self.weights, &start, &sums.squares)?;
        if let Some(y) = self.y {
            origin::check_underflow(
                Features::column(y),
                self.weights,
                &start[p..],
                &sums.squares[p..],
            )
            .map_err(|_| origin::too_small("y"))?;
        }

        let drift = sums.drift(total_weight);
        products.truncate(width, width);
        add_outer(&mut products, -total_weight, &drift);
        (0..width).for_each(|j| products[(j, j)] = products[(j, j)].max(0.0));
        Ok(Moments {
            total_weight,
            has_target: self.y.is_some(),
            precision: origin::precision_of(self.x),
            origin: start,
            drift,
            products,
        })
    }

    /// The weighted Gram matrix of [x − origin, y − origin, 1].
    fn products_about<T: Element>(&self, origin: &[f64], gram: Gram<T>) -> Result<Mat<f64>> {
        let (n, p) = self.x.shape();
        let width = origin.len() + 1;
        if let Storage::Sparse(sparse) = self.x.storage() {
            let work: usize = (0..n).map(|row| (sparse.n_stored_in(row) + 2).pow(2)).sum();
            if work.saturating_mul(SPARSE_COST) < n.saturating_mul(width.saturating_mul(width)) {
                return self.sparse_products(sparse, origin, work);
            }
        }
        let frame = Frame::shifted(origin[..p].to_vec());
        gram(n, width, &|rows, tile, stride| {
            self.monitor.step("row", rows.start, Some(n))?;
            frame.pack_rows(self.x, rows.clone(), tile, stride);
            if let Some(y) = self.y {
                for (line, y) in tile.chunks_exact_mut(stride).zip(&y[rows.clone()]) {
                    line[p] = T::from_f64(y - origin[p]);
                }
            }
            for line in tile.chunks_exact_mut(stride) {
                line[width - 1] = T::from_f64(1.0);
            }
            if let Some(weights) = self.weights {
                weigh_rows(tile, stride, &weights[rows]);
            }
            Ok(())
        })
    }

    fn sparse_products(&self, sparse: Sparse<'_>, origin: &[f64], work: usize) -> Result<Mat<f64>> {
        let (n, p) = self.x.shape();
        let shifted: Vec<usize> = (0..p).filter(|&j| origin[j] != 0.0).collect();

        sparse_gram(n, origin.len() + 1, work, self.monitor, &|row, entries| {
            entries.extend(shifted.iter().map(|&j| (j, -origin[j])));
            sparse.for_each_in(row, |j, value| match shifted.binary_search(&j) {
                Ok(position) => entries[position].1 += value,
                Err(_) => entries.push((j, value)),
            });
            entries.extend(self.y.map(|y| (p, y[row] - origin[p])));
            entries.push((origin.len(), 1.0));
            let root = self.weights.map_or(1.0, |weights| weights[row].sqrt());
            entries.iter_mut().for_each(|entry| entry.1 *= root);
        })
    }
}

impl Moments {
    /// Adds rows with their targets, for regression. After an error, nothing has changed.
    pub fn add<Y: Number>(&mut self, data: Data<'_, Y>) -> Result<()> {
        statlearn_core::check::length("y", data.y().len(), data.n_rows())?;
        self.add_rows(data.without_y(), Some(&Y::widen(data.y())))
    }

    /// Adds rows without targets. After an error, nothing has changed.
    pub fn add_unlabeled(&mut self, data: Data<'_>) -> Result<()> {
        self.add_rows(data, None)
    }

    fn add_rows(&mut self, data: Data<'_>, y: Option<&[f64]>) -> Result<()> {
        let weights = data.sample_weights();
        // A stream may well hold a chunk with nothing in it.
        let weighs_nothing = |w: &[f64]| w.len() == data.n_rows() && w.iter().all(|&w| w == 0.0);
        if data.n_rows() == 0 || weights.is_some_and(weighs_nothing) {
            return Ok(());
        }
        Accepts::any_layout("Moments").unsupervised(&data)?;
        self.merge(&Rows { x: data.x(), y, weights, monitor: data.monitor() }.moments()?)
    }
}
