//! The runner protocol: reading a job, timing a call and writing its outputs.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use ndarray::{Array, Array1, Array2, ArrayD, Dimension};
use ndarray_npy::{ReadNpyError, read_npy, write_npy};
use serde_json::Value;

pub type Result<T = (), E = Box<dyn Error>> = std::result::Result<T, E>;

const MAX_REPEATS: usize = 200;
const MAX_BYTES: usize = 8_000_000_000;

/// Whether a peer may allocate this many `f64` values.
pub fn fits_in_memory(values: usize) -> bool {
    values <= MAX_BYTES / size_of::<f64>()
}

pub struct Job {
    folder: PathBuf,
    params: Value,
    budget: f64,
    pub task: String,
}

impl Job {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let json: Value = serde_json::from_slice(&fs::read(folder.join("job.json"))?)?;
        Ok(Self {
            folder,
            params: json["params"].clone(),
            budget: json["budget"].as_f64().ok_or("the job has no budget")?,
            task: json["task"].as_str().ok_or("the job has no task")?.into(),
        })
    }

    /// Whether the job is dense and uses none of the protocol's optional inputs.
    pub fn is_plain(&self) -> bool {
        !["x_data", "weights", "offset"].iter().any(|name| self.input(name).exists())
            && self.params["intercept"] != false
            && self.params["inference"] != true
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        Ok(self.params[name].as_f64().ok_or(format!("{name} must be a number"))?)
    }

    pub fn count(&self, name: &str) -> Result<usize> {
        let count = self.params[name].as_u64().ok_or(format!("{name} must be a count"))?;
        Ok(count.try_into()?)
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        Ok(self.params[name].as_str().ok_or(format!("{name} must be a string"))?)
    }

    pub fn is_f32(&self, name: &str) -> bool {
        read_npy::<_, ArrayD<f32>>(self.input(name)).is_ok()
    }

    pub fn vector(&self, name: &str) -> Result<Array1<f64>> {
        self.read(name)
    }

    /// A row-major matrix, whatever its order in the file.
    pub fn matrix(&self, name: &str) -> Result<Array2<f64>> {
        Ok(self.read(name)?.as_standard_layout().into_owned())
    }

    /// Repeats `call` until the budget is spent, writes the times and returns the last result.
    pub fn time<T, E>(&self, mut call: impl FnMut() -> Result<T, E>) -> Result<T>
    where
        E: Into<Box<dyn Error>>,
    {
        let mut seconds = Vec::new();
        loop {
            let start = Instant::now();
            let result = black_box(call()).map_err(Into::into)?;
            seconds.push(start.elapsed().as_secs_f64());
            if seconds.len() == MAX_REPEATS || seconds.iter().sum::<f64>() >= self.budget {
                self.write("seconds", &[seconds.len()], seconds)?;
                return Ok(result);
            }
        }
    }

    /// Writes an output from its values in row-major order.
    pub fn write(
        &self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = f64>,
    ) -> Result {
        let array = ArrayD::from_shape_vec(shape, values.into_iter().collect())?;
        let out = self.folder.join("out");
        fs::create_dir_all(&out)?;
        Ok(write_npy(out.join(format!("{name}.npy")), &array)?)
    }

    pub fn write_coef(&self, intercept: f64, slopes: impl IntoIterator<Item = f64>) -> Result {
        let coef: Vec<f64> = [intercept].into_iter().chain(slopes).collect();
        self.write("coef", &[coef.len()], coef)
    }

    pub fn write_value(&self, value: f64) -> Result {
        self.write("value", &[1], [value])
    }

    fn input(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.npy"))
    }

    /// Reads an `f64`, `f32` or `i64` array as `f64`.
    fn read<D: Dimension>(&self, name: &str) -> Result<Array<f64, D>> {
        let path = self.input(name);
        let array = match read_npy(&path) {
            Err(ReadNpyError::WrongDescriptor(_)) => read_npy(&path)
                .map(|a: Array<f32, D>| a.mapv(f64::from))
                .or_else(|_| read_npy(&path).map(|a: Array<i64, D>| a.mapv(|v| v as f64))),
            other => other,
        };
        Ok(array.map_err(|error| format!("{name}.npy: {error}"))?)
    }
}
