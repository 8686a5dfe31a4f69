//! The checks that every estimator makes at its door.

use crate::{Data, Error, ErrorKind, Features, Result, check};

/// What a method can honour. Its checks turn everything else, and any mismatch of lengths, into an
/// error.
///
/// They do not read the values of `x`, which a solver can check as it goes:
/// see [`Features::check_finite`].
#[derive(Debug, Clone, Copy)]
pub struct Accepts {
    method: &'static str,
    sparse: bool,
    weights: bool,
    offsets: bool,
    trials: bool,
    absorbed: bool,
    intercept_alone: bool,
}

impl Accepts {
    /// A method, named for messages, that takes dense features and weights.
    pub const fn dense(method: &'static str) -> Self {
        Self {
            method,
            sparse: false,
            weights: true,
            offsets: false,
            trials: false,
            absorbed: false,
            intercept_alone: false,
        }
    }

    /// A method that takes dense or sparse features, and weights.
    pub const fn any_layout(method: &'static str) -> Self {
        Self { sparse: true, ..Self::dense(method) }
    }

    /// It takes no weights.
    #[must_use]
    pub const fn without_weights(self) -> Self {
        Self { weights: false, ..self }
    }

    /// It takes offsets.
    #[must_use]
    pub const fn with_offsets(self) -> Self {
        Self { offsets: true, ..self }
    }

    /// It takes binomial trials.
    #[must_use]
    pub const fn with_trials(self) -> Self {
        Self { trials: true, ..self }
    }

    /// It takes factors to absorb.
    #[must_use]
    pub const fn with_absorbed(self) -> Self {
        Self { absorbed: true, ..self }
    }

    /// It takes features without any column, and fits the intercept alone.
    #[must_use]
    pub const fn with_intercept_alone(self) -> Self {
        Self { intercept_alone: true, ..self }
    }

    /// Checks training data that must have a target for each row.
    pub fn supervised<Y>(&self, data: &Data<'_, Y>) -> Result<()> {
        self.unsupervised(&data.without_y())?;
        check::length("y", data.y().len(), data.n_rows())
    }

    /// Checks training data without targets.
    pub fn unsupervised(&self, data: &Data<'_>) -> Result<()> {
        data.check_contiguous()?;
        let n_rows = data.n_rows();
        let n_columns = data.x().n_columns();
        if n_rows == 0 || (n_columns == 0 && !self.intercept_alone) {
            let missing = if n_rows == 0 { "rows" } else { "columns" };
            let message = format!("x has no {missing}; {} needs at least one", self.method);
            return Err(Error::new(ErrorKind::Shape, message));
        }
        self.features(data.x())?;
        if let Some(weights) = data.sample_weights() {
            self.allow(self.weights, "weights; leave them out")?;
            check::weights(weights, n_rows)?;
        }
        if let Some(trials) = data.trial_counts() {
            self.allow(self.trials, "binomial trials; use a binomial Glm")?;
            check::length("trials", trials.len(), n_rows)?;
            check::each("trials", trials, "finite and at least 0", |m| m >= 0.0 && m.is_finite())?;
        }
        Ok(())
    }

    /// Checks new rows, of which there may be none, for a model of `n_features` columns.
    #[inline]
    pub fn prediction(&self, x: Features<'_>, n_features: usize) -> Result<()> {
        if x.n_columns() != n_features {
            let message = format!(
                "x has {} columns, but the {} model was fitted on {n_features}",
                x.n_columns(),
                self.method
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        self.features(x)
    }

    fn features(&self, x: Features<'_>) -> Result<()> {
        self.allow(self.sparse || !x.is_sparse(), "sparse features; convert them with to_dense()")?;
        if let Some(offsets) = x.row_offsets() {
            self.allow(self.offsets, "offsets; leave them out")?;
            check::length("offsets", offsets.len(), x.n_rows())?;
            check::finite("offsets", offsets)?;
        }
        if let Some(factors) = x.absorbed() {
            self.allow(self.absorbed, "absorbed factors; make them ordinary terms")?;
            factors.check_rows(x.n_rows())?;
        }
        x.column_names().check_length(x.n_columns())
    }

    fn allow(&self, allowed: bool, what: &str) -> Result<()> {
        if allowed {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, format!("{} does not take {what}", self.method)))
    }
}
