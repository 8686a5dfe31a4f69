//! Least squares in each group: `statlearn_ols(y, x1, x2, …)`.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Float64Array, ListArray, StringArray, StructArray, UInt64Array,
};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, Float64Type};
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, Signature, Volatility};
use statlearn::faer::{Mat, MatRef};
use statlearn::linear_models::Ols;
use statlearn::{Data, Error, ErrorKind, Moments, Result, saved};
use statlearn_linalg_utils::Cholesky;

use crate::errors::for_engine;

/// A group's rows come a few at a time, so this many are gathered before they are multiplied out.
const GATHERED_ROWS: usize = 256;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupedOls(Signature);

impl GroupedOls {
    pub fn new() -> Self {
        Self(Signature::user_defined(Volatility::Immutable))
    }
}

fn fields() -> Fields {
    let list = DataType::new_list(DataType::Float64, true);
    let types = [
        ("n", DataType::UInt64),
        ("coefficients", list.clone()),
        ("standard_errors", list),
        ("r_squared", DataType::Float64),
        ("error", DataType::Utf8),
    ];
    types.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)).collect()
}

impl AggregateUDFImpl for GroupedOls {
    fn name(&self) -> &str {
        "statlearn_ols"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn coerce_types(&self, arguments: &[DataType]) -> EngineResult<Vec<DataType>> {
        if arguments.len() < 2 || !arguments.iter().all(DataType::is_numeric) {
            return plan_err!(
                "statlearn_ols takes numbers: a response, and at least one predictor"
            );
        }
        Ok(vec![DataType::Float64; arguments.len()])
    }

    fn return_type(&self, _arguments: &[DataType]) -> EngineResult<DataType> {
        Ok(DataType::Struct(fields()))
    }

    fn state_fields(&self, arguments: StateFieldsArgs<'_>) -> EngineResult<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(
            format!("{}[moments]", arguments.name),
            DataType::LargeBinary,
            true,
        ))])
    }

    fn accumulator(&self, arguments: AccumulatorArgs<'_>) -> EngineResult<Box<dyn Accumulator>> {
        if arguments.is_distinct {
            return plan_err!("statlearn_ols does not take DISTINCT");
        }
        Ok(Box::new(Group::default()))
    }
}

#[derive(Debug, Default)]
struct Group {
    moments: Moments,
    /// Gathered rows.
    y: Vec<f64>,
    x: Vec<f64>,
    /// The moments from other partitions, which are merged in the order of their bytes.
    states: Vec<Vec<u8>>,
}

/// The intercept comes first. A constant predictor has no coefficient.
#[derive(Default)]
struct Fit {
    coefficients: Option<Vec<Option<f64>>>,
    standard_errors: Option<Vec<Option<f64>>>,
    r_squared: Option<f64>,
}

fn fit(moments: &Moments) -> Result<Fit> {
    let n = moments.total_weight();
    if n == 0.0 {
        return Err(Error::new(ErrorKind::Shape, "no row has all its values"));
    }
    let model = Ols::new().fit_moments(moments)?;
    let p = moments.n_features();
    let products = moments.cross_products();
    let slopes = model.coefficients();
    let kept = Vec::from_iter((0..p).filter(|j| !model.dependent_columns().contains(j)));
    let explained: f64 = (0..p).map(|j| slopes[j] * products[(j, p)]).sum();
    let unexplained = (products[(p, p)] - explained).max(0.0);
    let residual_df = n - 1.0 - kept.len() as f64;

    let gram = Mat::from_fn(kept.len(), kept.len(), |a, b| products[(kept[a], kept[b])]);
    let standard_errors =
        Cholesky::new(gram.as_ref()).filter(|_| residual_df > 0.0).map(|factor| {
            let means = moments.means();
            let mut solved = Vec::from_iter(kept.iter().map(|&j| means[j]));
            factor.solve(&mut solved);
            let of_intercept = n.recip()
                + kept.iter().zip(solved).map(|(&j, solved)| means[j] * solved).sum::<f64>();
            let error = |unscaled: f64| (unscaled * unexplained / residual_df).sqrt();
            let mut errors = vec![None; 1 + p];
            errors[0] = Some(error(of_intercept));
            kept.iter()
                .zip(factor.inverse_diagonal())
                .for_each(|(&j, unscaled)| errors[1 + j] = Some(error(unscaled)));
            errors
        });
    let slope = |j: usize| kept.contains(&j).then_some(slopes[j]);
    Ok(Fit {
        coefficients: Some(
            [Some(model.intercept())].into_iter().chain((0..p).map(slope)).collect(),
        ),
        standard_errors,
        r_squared: (products[(p, p)] > 0.0).then(|| 1.0 - unexplained / products[(p, p)]),
    })
}

impl Group {
    fn add_gathered(&mut self) -> Result<()> {
        if let Some(p) = self.x.len().checked_div(self.y.len()) {
            self.moments
                .add(Data::new(MatRef::from_row_major_slice(&self.x, self.y.len(), p), &self.y))?;
        }
        self.x.clear();
        self.y.clear();
        Ok(())
    }

    fn all_moments(&mut self) -> Result<&Moments> {
        self.add_gathered()?;
        self.states.sort_unstable();
        for state in self.states.drain(..) {
            self.moments.merge(&saved::from_bytes(&state)?)?;
        }
        Ok(&self.moments)
    }
}

impl Accumulator for Group {
    /// As SQL's own aggregates do, it passes over a row that has a null.
    fn update_batch(&mut self, values: &[ArrayRef]) -> EngineResult<()> {
        let columns =
            Vec::from_iter(values.iter().map(|column| column.as_primitive::<Float64Type>()));
        for row in
            (0..columns[0].len()).filter(|&row| columns.iter().all(|column| column.is_valid(row)))
        {
            self.y.push(columns[0].value(row));
            self.x.extend(columns[1..].iter().map(|column| column.value(row)));
            if self.y.len() == GATHERED_ROWS {
                self.add_gathered().map_err(for_engine)?;
            }
        }
        Ok(())
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        let bytes = self.all_moments().and_then(saved::to_bytes).map_err(for_engine)?;
        Ok(vec![ScalarValue::LargeBinary(Some(bytes))])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        self.states.extend(states[0].as_binary::<i64>().iter().flatten().map(Vec::from));
        Ok(())
    }

    /// A group that cannot be fitted gives its error as a value, and does not stop the others.
    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        let moments = self.all_moments().map_err(for_engine)?;
        let (fit, error) = match fit(moments) {
            Ok(fit) => (fit, None),
            Err(error) => (Fit::default(), Some(error.to_string())),
        };
        let list = |values| Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>([values]));
        let columns: Vec<ArrayRef> = vec![
            Arc::new(UInt64Array::from(vec![moments.total_weight() as u64])),
            list(fit.coefficients),
            list(fit.standard_errors),
            Arc::new(Float64Array::from(vec![fit.r_squared])),
            Arc::new(StringArray::from(vec![error])),
        ];
        Ok(ScalarValue::Struct(Arc::new(StructArray::try_new(fields(), columns, None)?)))
    }

    fn size(&self) -> usize {
        let n_values =
            self.x.capacity() + self.y.capacity() + self.moments.cross_products().nrows().pow(2);
        size_of::<Self>()
            + n_values * size_of::<f64>()
            + self.states.iter().map(Vec::len).sum::<usize>()
    }
}
