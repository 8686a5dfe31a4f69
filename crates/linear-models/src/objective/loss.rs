//! The loss of a linear predictor, which sees only the targets, their weights and their offsets.

use std::borrow::Cow;
use std::ops::Range;

use statlearn_compute::simd::{Simd, Vector, lanes};
use statlearn_compute::{dispatch, parallel, slices};
use statlearn_core::faer::MatMut;
use statlearn_core::{Data, EncodedLabels, Error, ErrorKind, Label, Result, check};

use super::family::{Distribution, Family, Link};
use super::softmax;

/// A row whose loss has a smaller slope than this may be on its way to being fitted exactly.
pub(crate) const SATURATED: f64 = 1e-5;

/// Where the loss is not convex, this share of Fisher's information stands in for its curvature.
const CONCAVE_FLOOR: f64 = 1e-3;

/// The longest Newton step in η that one row may ask for. Far on the wrong side of a logarithmic
/// link the loss is linear, and an infinite step could not be cut back.
const LONGEST_STEP: f64 = 1e8;

/// The roundings in one row's loss.
const ROUNDINGS: f64 = 8.0;

/// What one linear predictor costs, in multiply-adds: its curvature, its loss and gradient, and all of those.
const CURVATURE_WORK: usize = 32;
const GRADIENT_WORK: usize = 48;
const DERIVATIVES_WORK: usize = 64;

/// How two classes are modelled. More always have a linear predictor each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum TwoClasses {
    /// One linear predictor, the log-odds of the second.
    LogOdds,
    Softmax,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Kind {
    Family(Family),
    /// The multinomial loss over this many classes, whose codes are the targets.
    Softmax(usize),
}

impl Kind {
    /// The logistic or the multinomial loss.
    pub(crate) fn of_classes(
        n_classes: usize,
        two_classes: TwoClasses,
        has_offsets: bool,
    ) -> Result<Self> {
        if n_classes < 2 {
            let message = "y holds only one class; a classifier needs at least two";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        if n_classes == 2 && two_classes == TwoClasses::LogOdds {
            return Ok(Self::Family(Family::binomial()));
        }
        if has_offsets {
            let message = "a multinomial model does not take offsets; leave them out";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Self::Softmax(n_classes))
    }
}

/// Half the weighted deviance.
#[derive(Debug, Clone)]
pub(crate) struct Loss<'a> {
    pub kind: Kind,
    pub y: Cow<'a, [f64]>,
    /// The sample weights times the binomial trials.
    pub weights: Option<Cow<'a, [f64]>>,
    pub offsets: Option<Cow<'a, [f64]>>,
}

/// The loss, and its derivative in each predictor, one output after another.
#[derive(Debug, Clone)]
pub(crate) struct Evaluation {
    pub loss: f64,
    pub row_gradients: Vec<f64>,
}

/// Each row's unweighted derivatives under a family.
#[derive(Debug, Clone, Default)]
pub(crate) struct RowDerivatives {
    pub loss: Vec<f64>,
    pub gradient: Vec<f64>,
    pub expected: Vec<f64>,
    pub observed: Vec<f64>,
}

impl<'a> Loss<'a> {
    /// Checks the targets of data whose lengths have been checked.
    pub(crate) fn new(family: Family, data: Data<'a, f64>) -> Result<Self> {
        family.check()?;
        let mut loss = Self::unchecked(Kind::Family(family), data.y().into(), data.without_y());
        if let Some(trials) = data.trial_counts() {
            loss.count_trials(trials)?;
        }
        family.check_targets(&loss.y)?;
        Ok(loss)
    }

    /// Turns counts of successes into shares, each weighted by its trials.
    fn count_trials(&mut self, trials: &[f64]) -> Result<()> {
        let family = self.family();
        if family.distribution() != Distribution::Binomial {
            let message = format!("trials need the binomial family, but this is the {family}");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        check::finite("y", &self.y)?;
        if let Some(row) =
            (0..trials.len()).find(|&row| !(0.0..=trials[row]).contains(&self.y[row]))
        {
            let message = format!(
                "y[{row}] is {}, but must be from 0 to its {} trials",
                self.y[row], trials[row]
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        let weights = Vec::from_iter((0..trials.len()).map(|row| self.weight(row) * trials[row]));
        check::weights(&weights, trials.len()).map_err(|error| error.within("with the trials"))?;
        let share = |(successes, &trials): (&f64, &f64)| {
            if trials > 0.0 { successes / trials } else { 0.0 }
        };
        self.y = self.y.iter().zip(trials).map(share).collect();
        self.weights = Some(weights.into());
        Ok(())
    }

    /// The classes, and their logistic or multinomial loss.
    pub(crate) fn for_classes<L: Label>(
        data: Data<'a, L>,
        two_classes: TwoClasses,
    ) -> Result<(Vec<L>, Self)> {
        let EncodedLabels { classes, codes } =
            EncodedLabels::weighted(data.y(), data.sample_weights());
        let kind = Kind::of_classes(classes.len(), two_classes, data.x().row_offsets().is_some())?;
        Ok((
            classes,
            Self::unchecked(kind, codes.into_iter().map(f64::from).collect(), data.without_y()),
        ))
    }

    pub(crate) fn unchecked(kind: Kind, y: Cow<'a, [f64]>, data: Data<'a>) -> Self {
        let weights = data.sample_weights().map(Cow::from);
        let offsets = data.x().row_offsets().map(Cow::from);
        Self { kind, y, weights, offsets }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Loss<'static> {
        let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
        let weights = self.weights.as_deref().map(pick);
        let offsets = self.offsets.as_deref().map(pick);
        Loss { kind: self.kind, y: pick(&self.y), weights, offsets }
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.y.len()
    }

    /// The number of linear predictors for each row.
    pub(crate) fn n_outputs(&self) -> usize {
        if let Kind::Softmax(n_classes) = self.kind { n_classes } else { 1 }
    }

    /// The family; under the softmax, that of one class against the rest.
    pub(crate) fn family(&self) -> Family {
        if let Kind::Family(family) = self.kind { family } else { Family::binomial() }
    }

    pub(crate) fn is_squared(&self) -> bool {
        self.kind == Kind::Family(Family::gaussian())
    }

    pub(crate) fn is_logistic(&self) -> bool {
        self.kind == Kind::Family(Family::binomial())
    }

    /// The same loss, without a copy.
    pub(crate) fn borrowed(&self) -> Loss<'_> {
        let weights = self.weights.as_deref().map(Cow::from);
        let offsets = self.offsets.as_deref().map(Cow::from);
        Loss { kind: self.kind, y: Cow::Borrowed(&self.y), weights, offsets }
    }

    /// A copy that borrows nothing.
    pub(crate) fn into_owned(self) -> Loss<'static> {
        let owned = |values: Cow<'_, [f64]>| Cow::Owned(values.into_owned());
        let Self { kind, y, weights, offsets } = self;
        Loss { kind, y: owned(y), weights: weights.map(owned), offsets: offsets.map(owned) }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn offset(&self, row: usize) -> f64 {
        self.offsets.as_ref().map_or(0.0, |offsets| offsets[row])
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.as_deref().map_or(self.n_rows() as f64, slices::sum)
    }

    /// The least weight above 0.
    pub(crate) fn least_weight(&self) -> f64 {
        let Some(weights) = &self.weights else { return 1.0 };
        weights.iter().copied().filter(|&weight| weight > 0.0).fold(f64::MAX, f64::min)
    }

    pub(crate) fn weighted_mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let counted = (0..self.n_rows()).filter(|&row| self.weight(row) > 0.0);
        counted.map(|row| self.weight(row) * value(row)).sum::<f64>() / self.total_weight()
    }

    /// y less the offsets: the targets of least squares.
    pub(crate) fn shifted_targets(&self) -> Cow<'_, [f64]> {
        match &self.offsets {
            Some(offsets) => self.y.iter().zip(&**offsets).map(|(y, offset)| y - offset).collect(),
            None => Cow::Borrowed(&self.y),
        }
    }

    /// The best intercepts without slopes or offsets, moved to allow for the offsets. They are not
    /// finite where the mean of y is outside the link's domain.
    pub(crate) fn null_intercepts(&self) -> Vec<f64> {
        let Kind::Family(family) = self.kind else {
            let mut logs = self.class_weights();
            slices::ln_in_place(&mut logs);
            let mean = slices::sum(&logs) / logs.len() as f64;
            return logs.iter().map(|log| log - mean).collect();
        };
        let offsets = self.offsets.as_deref().unwrap_or(&[0.0]);
        // Outside the log-like links, only a positive η gives a valid mean.
        let offset = match family.link() {
            _ if self.offsets.is_none() => 0.0,
            Link::Log => {
                let top = offsets.iter().copied().fold(f64::MIN, f64::max);
                top + self.weighted_mean(|row| (offsets[row] - top).exp()).ln()
            }
            link if link.is_sigmoid() || self.is_squared() => {
                self.weighted_mean(|row| offsets[row])
            }
            _ => offsets.iter().copied().fold(f64::MAX, f64::min),
        };
        vec![family.link().predictor(self.weighted_mean(|row| self.y[row])) - offset]
    }

    /// The total weight of each class, for a loss whose targets are class codes.
    pub(crate) fn class_weights(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.n_outputs().max(2)];
        (0..self.n_rows()).for_each(|row| totals[self.y[row] as usize] += self.weight(row));
        totals
    }

    /// For a loss on classes, each one's code among the classes that have some weight.
    pub(crate) fn present_classes(&self) -> Vec<Option<usize>> {
        let mut codes = 0..;
        self.class_weights()
            .iter()
            .map(|&total| if total > 0.0 { codes.next() } else { None })
            .collect()
    }

    /// The multinomial loss over the classes that have a code. The rows of the others get weight 0.
    pub(crate) fn recoded(&self, codes: &[Option<usize>]) -> Self {
        let code = |row: usize| codes[self.y[row] as usize];
        let rows = 0..self.n_rows();
        Self {
            kind: Kind::Softmax(codes.iter().flatten().count()),
            y: rows.clone().map(|row| code(row).unwrap_or(0) as f64).collect(),
            weights: Some(rows.map(|row| code(row).map_or(0.0, |_| self.weight(row))).collect()),
            offsets: None,
        }
    }

    /// Replaces the predictors of some rows, one output after another and without offsets, with the
    /// loss's derivatives. Returns the loss, and the number of rows that are all but fitted exactly.
    pub(crate) fn differentiate(&self, rows: Range<usize>, eta: &mut [f64]) -> [f64; 2] {
        dispatch!(|simd| {
            let zero = Vector::zero(simd);
            let mut total = zero;
            let mut n_saturated = zero;
            for part in parallel::blocks(0..rows.len(), lanes(simd)) {
                let (y, weight, offset) =
                    self.load(simd, rows.start + part.start..rows.start + part.end);
                let counts = zero.lt(weight);
                let (loss, slope) = match self.kind {
                    Kind::Family(family) => {
                        let at = family.derivatives(
                            y,
                            Vector::load_partial(simd, &eta[part.clone()]) + offset,
                        );
                        counts.select(weight * at.gradient, zero).store_partial(&mut eta[part]);
                        (at.loss, at.gradient.abs())
                    }
                    Kind::Softmax(_) => {
                        softmax::differentiate(simd, eta, rows.len(), part, y, weight)
                    }
                };
                total += counts.select(weight * loss, zero);
                n_saturated +=
                    (counts & slope.lt(y.constant(SATURATED))).select(y.constant(1.0), zero);
            }
            [total.sum(), n_saturated.sum()]
        })
    }

    /// The loss and its derivatives, where `fill(output, rows, eta)` writes some predictors without
    /// offsets.
    pub(crate) fn evaluate(
        &self,
        fill: impl Fn(usize, Range<usize>, &mut [f64]) + Sync,
    ) -> Evaluation {
        let n = self.n_rows();
        let m = self.n_outputs();
        let differentiate = |rows: Range<usize>, band: &mut [f64]| {
            for (output, eta) in band.chunks_exact_mut(rows.len()).enumerate() {
                fill(output, rows.clone(), eta);
            }
            self.differentiate(rows, band)
        };
        let mut row_gradients = vec![0.0; n * m];
        let block = parallel::block_length(GRADIENT_WORK * m);
        let [loss, _] = if n <= block {
            differentiate(0..n, &mut row_gradients)
        } else {
            parallel::sum_over_bands(
                MatMut::from_column_major_slice_mut(&mut row_gradients, n, m),
                block,
                differentiate,
            )
        };
        Evaluation { loss, row_gradients }
    }

    /// The loss at predictors without offsets.
    pub(crate) fn value(&self, eta: &[f64]) -> f64 {
        self.evaluate(|output, rows, to| to.copy_from_slice(&eta[output * self.n_rows()..][rows]))
            .loss
    }

    /// Under a family, each row's weighted second derivative, kept positive for Newton's steps.
    pub(crate) fn curvatures(&self, eta: &[f64]) -> Vec<f64> {
        let family = self.family();
        let mut curvatures = eta.to_vec();
        parallel::for_each_chunk(
            &mut curvatures,
            parallel::block_length(CURVATURE_WORK),
            |first, chunk| {
                dispatch!(
                    |simd| for (index, values) in chunk.chunks_mut(lanes(simd)).enumerate() {
                        let row = first + index * lanes(simd);
                        let (y, weight, offset) = self.load(simd, row..row + values.len());
                        let at = family.derivatives(y, Vector::load_partial(simd, values) + offset);
                        let zero = y.constant(0.0);
                        let mut curvature = if family.is_convex() {
                            at.observed
                        } else {
                            at.observed.max(at.expected * y.constant(CONCAVE_FLOOR))
                        };
                        if family.link().is_logarithmic() {
                            curvature = curvature.max(at.gradient.abs() / y.constant(LONGEST_STEP));
                        }
                        zero.lt(weight).select(weight * curvature, weight).store_partial(values);
                    }
                );
            },
        );
        curvatures
    }

    /// Under a family, the rounding error of the loss at these predictors. Its terms can cancel: a
    /// Poisson row's are the size of its count, and their sum is about 1.
    pub(crate) fn rounding(&self, eta: &[f64]) -> f64 {
        let unit = f64::from(self.family().link().is_logarithmic());
        let size = |(h, eta): (&f64, &f64)| h * (unit + eta.abs()).powi(2);
        ROUNDINGS * f64::EPSILON * self.curvatures(eta).iter().zip(eta).map(size).sum::<f64>()
    }

    /// For each output, the sum of the rows' second derivatives.
    pub(crate) fn total_curvatures(&self, eta: &[f64]) -> Vec<f64> {
        if self.is_squared() {
            return vec![self.total_weight()];
        }
        if self.n_outputs() == 1 {
            return vec![slices::sum(&self.curvatures(eta))];
        }
        let mut row_gradients = eta.to_vec();
        self.differentiate(0..self.n_rows(), &mut row_gradients);
        self.class_curvatures(&row_gradients)
    }

    /// Under the softmax, each class's Σ w·p·(1 − p), which is above 0. It comes from the derivatives
    /// w·(p − y), since 1 − p would cancel where the fit is good.
    pub(crate) fn class_curvatures(&self, row_gradients: &[f64]) -> Vec<f64> {
        let mut terms: Vec<f64> = row_gradients.iter().map(|gradient| gradient.abs()).collect();
        let total = |terms: &mut [f64]| {
            match self.weights.as_deref() {
                Some(weights) => terms.iter_mut().zip(weights).for_each(|(term, weight)| {
                    *term *= 1.0 - *term / weight.max(f64::MIN_POSITIVE);
                }),
                None => terms.iter_mut().for_each(|term| *term *= 1.0 - *term),
            }
            slices::sum(terms).max(f64::MIN_POSITIVE)
        };
        terms.chunks_mut(self.n_rows()).map(total).collect()
    }

    /// Under a family, everything about each row. Rows of weight 0 may hold NaN.
    pub(crate) fn row_derivatives(&self, eta: &[f64]) -> RowDerivatives {
        let family = self.family();
        let n = self.n_rows();
        let [mut loss, mut gradient, mut expected, mut observed] = [(); 4].map(|()| vec![0.0; n]);
        let block = parallel::block_length(DERIVATIVES_WORK);
        let mut chunks = [&mut loss, &mut gradient, &mut expected, &mut observed]
            .map(|field| field.chunks_mut(block));
        let bands = parallel::blocks(0..n, block)
            .map(|rows| (rows, chunks.each_mut().map(|field| field.next().unwrap_or_default())));
        parallel::map(bands, |(band, mut fields)| {
            dispatch!(|simd| for rows in parallel::blocks(band.clone(), lanes(simd)) {
                let (y, _, offset) = self.load(simd, rows.clone());
                let at =
                    family.derivatives(y, Vector::load_partial(simd, &eta[rows.clone()]) + offset);
                for (field, values) in
                    fields.iter_mut().zip([at.loss, at.gradient, at.expected, at.observed])
                {
                    values.store_partial(&mut field[rows.start - band.start..]);
                }
            });
        });
        RowDerivatives { loss, gradient, expected, observed }
    }

    /// The targets, weights and offsets of up to a vector of rows. Spare lanes have weight 0.
    #[inline(always)]
    fn load<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
    ) -> (Vector<S, f64>, Vector<S, f64>, Vector<S, f64>) {
        let weights = match &self.weights {
            Some(weights) => &weights[rows.clone()],
            None => &[1.0; 16][..rows.len()],
        };
        let offsets = match &self.offsets {
            Some(offsets) => Vector::load_partial(simd, &offsets[rows.clone()]),
            None => Vector::zero(simd),
        };
        (Vector::load_partial(simd, &self.y[rows]), Vector::load_partial(simd, weights), offsets)
    }
}
