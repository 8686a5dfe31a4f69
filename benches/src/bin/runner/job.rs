//! A job folder: its settings, its `.npy` inputs and its outputs.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use ndarray::{ArrayD, ArrayViewD};
use ndarray_npy::{ReadNpyError, ReadableElement, read_npy, write_npy};
use serde_json::Value;
use statlearn_core::faer::MatRef;
use statlearn_core::faer::sparse::{SparseColMat, SymbolicSparseColMat};
use statlearn_core::{Features, Float};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A task's name, and the function that runs it.
pub type Task = (&'static str, fn(&Job) -> Result);

const MOST_REPEATS: usize = 200;

pub struct Job {
    folder: PathBuf,
    spec: Value,
}

/// A matrix in the precision and the order of its file.
pub enum Matrix {
    Single(ArrayD<f32>),
    Double(ArrayD<f64>),
    Sparse(SparseColMat<usize, f64>),
}

impl Matrix {
    pub fn view(&self) -> Features<'_> {
        fn dense<T: Float>(array: &ArrayD<T>) -> Features<'_> {
            let (n, p) = (array.shape()[0], array.shape()[1]);
            let values = array.as_slice_memory_order().unwrap_or_default();
            if array.is_standard_layout() {
                MatRef::from_row_major_slice(values, n, p).into()
            } else {
                MatRef::from_column_major_slice(values, n, p).into()
            }
        }
        match self {
            Self::Single(array) => dense(array),
            Self::Double(array) => dense(array),
            Self::Sparse(matrix) => matrix.into(),
        }
    }
}

impl Job {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let spec = serde_json::from_str(&std::fs::read_to_string(folder.join("job.json"))?)?;
        Ok(Self { folder, spec })
    }

    pub fn task(&self) -> &str {
        self.spec["task"].as_str().unwrap_or_default()
    }

    /// A parameter, which is null if the job has none of that name.
    pub fn param(&self, name: &str) -> &Value {
        &self.spec["params"][name]
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.param(name).as_f64().ok_or_else(|| format!("the job needs a number {name}").into())
    }

    pub fn count(&self, name: &str) -> Result<usize> {
        Ok(self.number(name)? as usize)
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        self.param(name).as_str().ok_or_else(|| format!("the job needs a string {name}").into())
    }

    pub fn matrix(&self, name: &str) -> Result<Matrix> {
        if let Some(values) = self.optional(&format!("{name}_data"))? {
            let part = |part: &str| self.indices(&format!("{name}_{part}"));
            let (shape, starts, rows) = (part("shape")?, part("indptr")?, part("indices")?);
            let pattern =
                SymbolicSparseColMat::new_unsorted_checked(shape[0], shape[1], starts, None, rows);
            return Ok(Matrix::Sparse(SparseColMat::new(pattern, values)));
        }
        Ok(match self.read_as(name)? {
            Some(array) => Matrix::Single(array),
            None => Matrix::Double(self.array(name)?),
        })
    }

    pub fn vector(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.array(name)?.flatten().to_vec())
    }

    pub fn optional(&self, name: &str) -> Result<Option<Vec<f64>>> {
        self.path(name).exists().then(|| self.vector(name)).transpose()
    }

    pub fn labels(&self, name: &str) -> Result<Vec<i64>> {
        Ok(statlearn_core::labels_from_floats(&self.vector(name)?)?)
    }

    pub fn indices(&self, name: &str) -> Result<Vec<usize>> {
        self.labels(name)?.into_iter().map(|index| Ok(index.try_into()?)).collect()
    }

    /// Repeats `call` until the budget is spent, records each time and returns the last result.
    pub fn time<T>(&self, mut call: impl FnMut() -> statlearn_core::Result<T>) -> Result<T> {
        let mut left = self.spec["budget"].as_f64().unwrap_or(0.0);
        let mut seconds = Vec::new();
        loop {
            let started = Instant::now();
            let result = black_box(call()?);
            let spent = started.elapsed().as_secs_f64();
            seconds.push(spent);
            left -= spent;
            if left <= 0.0 || seconds.len() == MOST_REPEATS {
                self.write("seconds", &[seconds.len()], &seconds)?;
                return Ok(result);
            }
        }
    }

    /// Writes an output whose values are in row-major order.
    pub fn write(&self, name: &str, shape: &[usize], values: &[f64]) -> Result {
        let path = self.folder.join("out").join(format!("{name}.npy"));
        Ok(write_npy(path, &ArrayViewD::from_shape(shape, values)?)?)
    }

    /// An input that is no array.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.file(&format!("{name}.npy"))
    }

    /// The array, if its file holds that type.
    fn read_as<T: ReadableElement>(&self, name: &str) -> Result<Option<ArrayD<T>>> {
        match read_npy(self.path(name)) {
            Ok(array) => Ok(Some(array)),
            Err(ReadNpyError::WrongDescriptor(_)) => Ok(None),
            Err(error) => Err(format!("{name}.npy: {error}").into()),
        }
    }

    fn array(&self, name: &str) -> Result<ArrayD<f64>> {
        if let Some(array) = self.read_as::<f32>(name)? {
            return Ok(array.mapv(f64::from));
        }
        if let Some(array) = self.read_as::<i64>(name)? {
            return Ok(array.mapv(|value| value as f64));
        }
        self.read_as(name)?.ok_or_else(|| format!("{name}.npy must be f64, f32 or i64").into())
    }
}
