//! One face for everything under test: data in, a list of figures out.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use statlearn::{Data, Features, Result, labels_from_floats, saved};

/// What a subject can be exempt from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Check {
    /// No subject is exempt from this.
    Always,
    WeightsAsCopies,
    RowOrder,
    LabelNames,
    Shift,
    Units,
    UnitsByColumn,
    MillionRows,
    Progress,
    SmallOnOneThread,
}

pub const SHARED_FOLDS: &str = "even a small fold can be costly, so the threads always share them";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    None,
    /// No target, and features that are 0 or 1.
    Bits,
    Real,
    Positive,
    Count,
    Classes(usize),
}

/// The data, with what a subject needs to give the same figures when they are in disguise.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub data: Data<'a, f64>,
    /// What every feature has been multiplied by.
    pub unit: f64,
    /// Whether the classes go by names in the opposite order.
    pub renamed: bool,
}

impl Input<'_> {
    pub fn name_of(&self, class: i64) -> String {
        format!("class {}", if self.renamed { 9 - class } else { class })
    }

    /// Calls `fit` on the data with their targets as class names.
    pub fn labelled<R>(&self, fit: impl FnOnce(Data<'_, String>) -> Result<R>) -> Result<R> {
        let labels: Vec<String> = labels_from_floats(self.data.y())?
            .into_iter()
            .map(|class| self.name_of(class))
            .collect();
        fit(self.data.with_y(&labels))
    }
}

pub trait Model: Send + Sync {
    /// The same number of figures for each row, one row after another.
    fn apply(&self, x: Features<'_>) -> Result<Vec<f64>>;
    /// The figures that belong to no new row.
    fn summary(&self) -> Vec<f64>;
    fn takes_rows(&self) -> bool;
    fn to_json(&self) -> Result<String>;
    fn to_bytes(&self) -> Result<Vec<u8>>;
    /// Another model of the same type.
    fn load_json(&self, json: &str) -> Result<Box<dyn Model>>;
    fn load_bytes(&self, bytes: &[u8]) -> Result<Box<dyn Model>>;
}

type Apply<M> = Arc<dyn Fn(&M, Features<'_>) -> Result<Vec<f64>> + Send + Sync>;
type Summarise<M> = Arc<dyn Fn(&M) -> Vec<f64> + Send + Sync>;

struct Fitted<M> {
    model: M,
    apply: Option<Apply<M>>,
    summarise: Summarise<M>,
}

pub trait Saveable: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<M: Serialize + DeserializeOwned + Send + Sync + 'static> Saveable for M {}

impl<M: Saveable> Fitted<M> {
    fn with(&self, model: M) -> Box<dyn Model> {
        Box::new(Self { model, apply: self.apply.clone(), summarise: self.summarise.clone() })
    }
}

impl<M: Saveable> Model for Fitted<M> {
    fn apply(&self, x: Features<'_>) -> Result<Vec<f64>> {
        self.apply.as_ref().map_or(Ok(Vec::new()), |apply| apply(&self.model, x))
    }

    fn summary(&self) -> Vec<f64> {
        (self.summarise)(&self.model)
    }

    fn takes_rows(&self) -> bool {
        self.apply.is_some()
    }

    fn to_json(&self) -> Result<String> {
        saved::to_json(&self.model)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        saved::to_bytes(&self.model)
    }

    fn load_json(&self, json: &str) -> Result<Box<dyn Model>> {
        Ok(self.with(saved::from_json(json)?))
    }

    fn load_bytes(&self, bytes: &[u8]) -> Result<Box<dyn Model>> {
        Ok(self.with(saved::from_bytes(bytes)?))
    }
}

pub enum Outcome {
    Model(Box<dyn Model>),
    Figures(Vec<f64>),
}

impl Outcome {
    /// A model that is judged by what it gives for new rows.
    pub fn applying<M: Saveable>(
        model: M,
        apply: impl Fn(&M, Features<'_>) -> Result<Vec<f64>> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self::Model(Box::new(Fitted {
            model,
            apply: Some(Arc::new(apply)),
            summarise: Arc::new(|_| Vec::new()),
        })))
    }

    /// A model that takes no new rows.
    pub fn summarising<M: Saveable>(
        model: M,
        summarise: impl Fn(&M) -> Vec<f64> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self::Model(Box::new(Fitted { model, apply: None, summarise: Arc::new(summarise) })))
    }

    pub fn figures(&self, probe: Features<'_>) -> Result<Vec<f64>> {
        match self {
            Self::Model(model) => Ok([model.summary(), model.apply(probe)?].concat()),
            Self::Figures(figures) => Ok(figures.clone()),
        }
    }
}

pub struct Subject {
    pub name: String,
    pub target: Target,
    pub run: Box<dyn Fn(Input<'_>) -> Result<Outcome> + Send + Sync>,
    /// How closely two routes to the same answer agree.
    pub tolerance: f64,
    pub takes_sparse: bool,
    /// Whether it reads all of x, and not only one column as its scores.
    pub reads_matrix: bool,
    pub needs_columns: bool,
    pub exemptions: Vec<(Check, &'static str)>,
}

impl Subject {
    pub fn new(
        name: impl ToString,
        target: Target,
        run: impl Fn(Input<'_>) -> Result<Outcome> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.to_string(),
            target,
            run: Box::new(run),
            tolerance: 1e-9,
            takes_sparse: true,
            reads_matrix: true,
            needs_columns: true,
            exemptions: Vec::new(),
        }
    }

    pub fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// For a method that fits the intercept alone to features without columns.
    pub fn with_intercept_alone(self) -> Self {
        Self { needs_columns: false, ..self }
    }

    pub fn dense_only(self) -> Self {
        Self { takes_sparse: false, ..self }
    }

    pub fn exempt(mut self, checks: &[Check], reason: &'static str) -> Self {
        self.exemptions.extend(checks.iter().map(|&check| (check, reason)));
        self
    }

    /// For a method that adds up its columns' squares or penalises their slopes alike.
    pub fn with_common_unit(self) -> Self {
        self.exempt(
            &[Check::UnitsByColumn],
            "its objective weighs all columns alike, so their relative units matter",
        )
    }

    /// For a method that compares all pairs of rows.
    pub fn quadratic(self) -> Self {
        self.exempt(&[Check::MillionRows], "its cost grows with the square of the rows")
    }

    /// For a method that is one pass over the data.
    pub fn single_pass(self) -> Self {
        self.exempt(&[Check::Progress], "it reads its input once, at the speed of memory")
    }

    /// Whether it gives each row a place in a tree or a map, and so takes no weights.
    pub fn is_hierarchy(&self) -> bool {
        self.name.ends_with("Agglomerative")
            || ["Divisive", "Hdbscan", "ClassicalScaling"].contains(&self.name.as_str())
    }

    pub fn fit(&self, data: Data<'_, f64>) -> Result<Outcome> {
        (self.run)(Input { data, unit: 1.0, renamed: false })
    }
}
