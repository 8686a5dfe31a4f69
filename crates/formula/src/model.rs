//! A fitted pipeline that predicts from a table.

use std::fmt;
use std::ops::Deref;

use statlearn_core::dataset::PredictFrame;
use statlearn_core::faer::Mat;
use statlearn_core::{
    Assignments, Class, DecisionValues, Error, ErrorKind, Names, OwnedData, OwnedFeatures, Predict,
    Probabilities, Result, Transform, check,
};
use statlearn_data::design::Layout;
use statlearn_data::{Encoding, Table, TableReader};

use crate::response::{Response, Values, other_kind};
use crate::{Design, Target};

#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a model has only one")]
pub(crate) enum Encoded {
    Encoding(Encoding),
    Design(Design),
}

/// What a model predicts, in the form that a table's user wants: a [`Class`] becomes its label.
pub trait Answer {
    /// That form.
    type ForTable;

    /// Converts it.
    fn for_table(self) -> Self::ForTable;
}

impl Answer for Vec<Class> {
    type ForTable = Vec<String>;

    fn for_table(self) -> Vec<String> {
        self.iter().map(|class| class.name().to_owned()).collect()
    }
}

macro_rules! answers_as_they_are {
    ($($type:ty),+) => {$(
        impl Answer for $type {
            type ForTable = Self;

            fn for_table(self) -> Self {
                self
            }
        }
    )+};
}

answers_as_they_are!(Vec<f64>, Vec<bool>, Vec<usize>, Mat<f64>, Assignments);

/// A fitted [`TablePipeline`](crate::TablePipeline). It takes any table that has the training columns,
/// in any order and among any others, or [one record](Table::record).
///
/// It also has the methods of `M`, the model of the steps, such as `coefficients`. With the feature
/// `serde` the whole of it saves as one file. A classifier's labels are of the type [`Class`], so it
/// loads as, say, `TableModel<LogisticModel<Class>>`.
#[derive(Clone, PartialEq)]
pub struct TableModel<M> {
    pub(crate) encoded: Encoded,
    pub(crate) is_sparse: bool,
    pub(crate) response: Option<Response>,
    pub(crate) weights: Option<String>,
    pub(crate) model: M,
}

statlearn_core::brief_debug!(TableModel<M> { encoded, is_sparse, weights, model });

pub(crate) fn weights_in(table: &Table, column: Option<&str>) -> Result<Option<Vec<f64>>> {
    let Some(name) = column else { return Ok(None) };
    let weights = table.numbers(name)?;
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        let message = format!(
            "{}: the weight in column {name:?} is {}, but must be at least 0",
            table.mention(row),
            weights[row]
        );
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    Ok(Some(weights.to_vec()))
}

impl<M> TableModel<M> {
    /// The model of the steps, which takes [`features`](Self::features).
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The same pipeline with another model of its features, such as one point of a path.
    pub fn with_model<N>(&self, model: N) -> TableModel<N> {
        let Self { encoded, is_sparse, response, weights, .. } = self;
        TableModel {
            encoded: encoded.clone(),
            is_sparse: *is_sparse,
            response: response.clone(),
            weights: weights.clone(),
            model,
        }
    }

    /// The design, if the pipeline started with a formula.
    pub fn design(&self) -> Option<&Design> {
        if let Encoded::Design(design) = &self.encoded { Some(design) } else { None }
    }

    /// The encoding, if the pipeline started with an encoder.
    pub fn encoding(&self) -> Option<&Encoding> {
        if let Encoded::Encoding(encoding) = &self.encoded { Some(encoding) } else { None }
    }

    /// The names and terms of the features.
    pub fn names(&self) -> &Names {
        match &self.encoded {
            Encoded::Encoding(encoding) => encoding.names(),
            Encoded::Design(design) => design.names(),
        }
    }

    /// The name of each feature.
    pub fn feature_names(&self) -> &[String] {
        self.names().columns().unwrap_or_default()
    }

    /// The table's columns that its features are made of.
    pub fn columns(&self) -> Vec<String> {
        match &self.encoded {
            Encoded::Encoding(encoding) => encoding.columns(),
            Encoded::Design(design) => design.columns().to_vec(),
        }
    }

    /// A reader that reads new rows as the training rows were read.
    pub fn reader<'a>(&self) -> TableReader<'a> {
        match &self.encoded {
            Encoded::Encoding(encoding) => encoding.reader(),
            Encoded::Design(design) => design.reader(),
        }
    }

    /// A table's features, as the first step takes them.
    pub fn features(&self, table: &Table) -> Result<OwnedFeatures> {
        let layout = if self.is_sparse { Layout::Sparse } else { Layout::Dense };
        match &self.encoded {
            Encoded::Encoding(encoding) => encoding.transform_as(table, layout),
            Encoded::Design(design) => design.transform_as(table, layout),
        }
    }

    /// A table's features, response and weights, for any method of the model that takes `Data`.
    pub fn data<Y: Target>(&self, table: &Table) -> Result<OwnedData<Y>> {
        let (y, trials) = match Y::IS_CLASSES {
            Some(_) => Y::of(self.left_side()?.values(table)?).ok_or_else(|| {
                Error::new(
                    ErrorKind::Unsupported,
                    "ask for data::<Class> of a classifier, and data::<f64> of a regression",
                )
            })?,
            None => Default::default(),
        };
        Ok(OwnedData::new(
            self.features(table)?,
            y,
            weights_in(table, self.weights.as_deref())?,
            trials,
        ))
    }

    fn left_side(&self) -> Result<&Response> {
        self.response.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "an unsupervised model has no response")
        })
    }

    /// A regression's response in a table, on the scale of its predictions: `log(price)` if that is
    /// the left side, and the share of successes for `cbind`.
    pub fn response(&self, table: &Table) -> Result<Vec<f64>> {
        match self.left_side()?.values(table)? {
            Values::Numbers { y, trials: None } => Ok(y),
            Values::Numbers { y, trials: Some(trials) } => {
                check::each("the number of trials", &trials, "positive", |trials| trials > 0.0)?;
                Ok(y.iter().zip(trials).map(|(successes, trials)| successes / trials).collect())
            }
            Values::Classes(_) => Err(other_kind("classes", "labels")),
        }
    }

    /// The left side of the formula, or the encoder's target.
    pub fn response_name(&self) -> Result<String> {
        Ok(self.left_side()?.name())
    }

    /// A classifier's response in a table, as its predictions name the classes.
    pub fn labels(&self, table: &Table) -> Result<Vec<String>> {
        self.left_side()?.labels(table)
    }

    /// A classifier's classes, in the order of their levels and of the columns of
    /// [`probabilities`](Self::probabilities).
    pub fn class_names(&self) -> Result<Vec<String>> {
        match self.left_side()? {
            response if response.is_classes => response.classes(),
            _ => Err(other_kind("numbers", "response")),
        }
    }

    /// Predicts each row: a number, a label or a cluster.
    ///
    /// # Errors
    ///
    /// If a column is absent or of another kind, or has a gap or a new category that was not allowed.
    /// The message names the line.
    pub fn predict(&self, table: &Table) -> Result<<M::Output as Answer>::ForTable>
    where
        M: Predict<Output: Answer>,
    {
        self.model.predict(self.features(table)?.view()).map(Answer::for_table)
    }

    /// A row for each row of the table, and a column for each [class](Self::class_names).
    pub fn probabilities(&self, table: &Table) -> Result<Mat<f64>>
    where
        M: Probabilities,
    {
        self.model.probabilities(self.features(table)?.view())
    }

    /// Each row's probability of one class.
    pub fn probability_of(&self, class: &str, table: &Table) -> Result<Vec<f64>>
    where
        M: Probabilities,
    {
        let classes = self.class_names()?;
        let Some(column) = classes.iter().position(|known| known == class) else {
            let must_be = format_args!("one of {:?}", statlearn_core::Brief(&classes));
            return Err(Error::setting("the class", format_args!("{class:?}"), must_be));
        };
        let probabilities = self.probabilities(table)?;
        check::length("each row of probabilities", probabilities.ncols(), classes.len())?;
        Ok(probabilities.col_as_slice(column).to_vec())
    }

    /// The last step's decision values.
    pub fn decision_values(&self, table: &Table) -> Result<Mat<f64>>
    where
        M: DecisionValues,
    {
        self.model.decision_values(self.features(table)?.view())
    }

    /// A table after every step.
    pub fn transform(&self, table: &Table) -> Result<OwnedFeatures>
    where
        M: Transform,
    {
        self.model.transform(self.features(table)?.view())
    }
}

impl<M> Deref for TableModel<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

impl<M: Predict<Output: Answer>> PredictFrame<Table> for TableModel<M> {
    type Output = <M::Output as Answer>::ForTable;

    fn predict_frame(&self, table: &Table) -> Result<Self::Output> {
        self.predict(table)
    }
}

impl<M: fmt::Display> fmt::Display for TableModel<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.encoded {
            Encoded::Encoding(encoding) => {
                writeln!(f, "Encoding of a table: {} features", encoding.n_features())?
            }
            Encoded::Design(design) => writeln!(f, "{design}")?,
        }
        self.model.fmt(f)
    }
}
