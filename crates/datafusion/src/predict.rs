//! Predictions from a saved model: `statlearn_predict` and `statlearn_classify`.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, RecordBatch, StringArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{ScalarValue, exec_err};
use datafusion::error::Result as EngineResult;
use datafusion::functions::core::expr_fn::named_struct;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
    ident, lit,
};
use statlearn::clustering::{KMeansModel, MixtureModel};
use statlearn::data::{Column, Table};
use statlearn::decomposition::PcaModel;
use statlearn::formula::TableModel;
use statlearn::linear_models::{LinearModel, LogisticModel};
use statlearn::stream::Stage;
use statlearn::{Class, Error, ErrorKind, PipelineModel, Result, StandardizeModel, saved};

use crate::errors::for_engine;

type Predictor = dyn Fn(&Table) -> Result<Vec<Column>> + Send + Sync;

/// A table model as `saved::to_bytes` wrote it, whose predictions are expressions of a query.
///
/// The model is linear, logistic, k-means, a Gaussian mixture or PCA, perhaps after `Standardize`, PCA
/// or both. It travels with the query, so a cluster needs no copy.
#[derive(Clone)]
pub struct SavedModel {
    bytes: Vec<u8>,
    /// Those that it reads.
    columns: Vec<String>,
    predictor: Arc<Predictor>,
}

impl SavedModel {
    /// Loads a model.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let by_last_step = [
            Self::ending_in::<LinearModel>,
            Self::ending_in::<LogisticModel<Class>>,
            Self::ending_in::<KMeansModel>,
            Self::ending_in::<MixtureModel>,
            Self::ending_in::<PcaModel>,
        ];
        by_last_step.iter().find_map(|load| load(bytes)).ok_or_else(|| {
            let message = "these bytes are damaged, or not a table model that is linear, logistic, k-means, a Gaussian mixture or PCA";
            Error::new(ErrorKind::SavedModel, message)
        })
    }

    fn ending_in<M: Stage>(bytes: &[u8]) -> Option<Self> {
        Self::of_type::<M>(bytes)
            .or_else(|| Self::of_type::<PipelineModel<StandardizeModel, M>>(bytes))
            .or_else(|| Self::of_type::<PipelineModel<PcaModel, M>>(bytes))
            .or_else(|| {
                Self::of_type::<PipelineModel<PipelineModel<StandardizeModel, PcaModel>, M>>(bytes)
            })
    }

    fn of_type<M: Stage>(bytes: &[u8]) -> Option<Self> {
        let model: TableModel<M> = saved::from_bytes(bytes).ok()?;
        let columns = model.columns();
        Some(Self {
            bytes: bytes.to_vec(),
            columns,
            predictor: Arc::new(move |table| model.prediction_columns(table)),
        })
    }

    /// A regression's prediction, or the cluster.
    pub fn prediction(&self) -> Expr {
        self.call(Output::Number, None)
    }

    /// A classifier's prediction.
    pub fn class(&self) -> Expr {
        self.call(Output::Class, None)
    }

    /// Any number among the model's `prediction_columns`, such as `probability_yes` or `PC2`.
    pub fn column(&self, name: &str) -> Expr {
        self.call(Output::Number, Some(name))
    }

    /// The model as a parameter of SQL, for `DataFrame::with_param_values`.
    pub fn parameter(&self) -> ScalarValue {
        ScalarValue::BinaryView(Some(self.bytes.clone()))
    }

    fn call(&self, output: Output, column: Option<&str>) -> Expr {
        let row =
            named_struct(self.columns.iter().flat_map(|name| [lit(name), ident(name)]).collect());
        let arguments = [lit(self.parameter()), row].into_iter().chain(column.map(lit));
        ScalarUDF::from(Predict::new(output)).call(arguments.collect())
    }

    fn predict(&self, rows: &RecordBatch, output: Output, name: Option<&str>) -> Result<ArrayRef> {
        let predicted = Table::new((self.predictor)(&Table::from_record_batch(rows)?)?)?;
        let column = predicted.column(name.unwrap_or(predicted.names()[0]))?;
        let rows = 0..rows.num_rows();
        let message = match (output, column.is_numeric()) {
            (Output::Number, true) => {
                return Ok(Arc::new(Float64Array::from_iter(rows.map(|row| column.number(row)))));
            }
            (Output::Class, false) => {
                return Ok(Arc::new(StringArray::from_iter(rows.map(|row| column.text(row)))));
            }
            (Output::Number, false) => {
                "the model predicts classes; use statlearn_classify, or name a column of probabilities"
            }
            (Output::Class, true) => "the model predicts numbers; use statlearn_predict",
        };
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}

impl fmt::Debug for SavedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedModel").field("columns", &self.columns).finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Output {
    Number,
    Class,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Predict {
    output: Output,
    signature: Signature,
}

impl Predict {
    pub fn new(output: Output) -> Self {
        Self { output, signature: Signature::variadic_any(Volatility::Immutable) }
    }
}

impl ScalarUDFImpl for Predict {
    fn name(&self) -> &str {
        match self.output {
            Output::Number => "statlearn_predict",
            Output::Class => "statlearn_classify",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _arguments: &[DataType]) -> EngineResult<DataType> {
        Ok(match self.output {
            Output::Number => DataType::Float64,
            Output::Class => DataType::Utf8,
        })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> EngineResult<ColumnarValue> {
        use ColumnarValue::Scalar;
        use ScalarValue::{Binary, BinaryView, LargeBinary};
        let usage = || {
            exec_err!(
                "{} takes a saved model, a struct of its columns, and perhaps a column's name",
                self.name()
            )
        };
        let (model, row, name) = match &call.args[..] {
            [Scalar(model), row] => (model, row, None),
            [Scalar(model), row, Scalar(name)] if name.try_as_str().is_some() => {
                (model, row, name.try_as_str().flatten())
            }
            _ => return usage(),
        };
        let row = row.to_array(call.number_rows)?;
        let (Binary(Some(bytes)) | BinaryView(Some(bytes)) | LargeBinary(Some(bytes)), Some(rows)) =
            (model, row.as_struct_opt())
        else {
            return usage();
        };
        let predicted =
            SavedModel::new(bytes).and_then(|model| model.predict(&rows.into(), self.output, name));
        predicted.map(ColumnarValue::Array).map_err(for_engine)
    }
}
