//! What a prediction keeps of each row's decision values.

use std::ops::Range;

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Features, Result, try_zeros};

#[derive(Clone, Copy)]
pub(crate) enum Output<'a> {
    Values,
    /// The number of the class that this elects. A lone value elects by its sign.
    Winner(&'a (dyn Fn(&[f64]) -> usize + Sync)),
    /// So many figures, which this makes from the values.
    Converted(usize, Convert<'a>),
}

type Convert<'a> = &'a (dyn Fn(&[f64], &mut [f64]) + Sync);
type EvaluateBlock<'a> = &'a (dyn Fn(Features<'_>, Range<usize>, &mut [f64]) -> Result<()> + Sync);

impl Output<'_> {
    /// The outputs, one row after another. `evaluate` gets zeros for `n_values` values of each row in
    /// a `block`.
    pub fn collect(
        self,
        x: Features<'_>,
        block: usize,
        n_values: usize,
        evaluate: EvaluateBlock<'_>,
    ) -> Result<Vec<f64>> {
        let width = match self {
            Self::Values => n_values,
            Self::Winner(_) => 1,
            Self::Converted(width, _) => width,
        };
        let by_rows = ByRows::new(x)?;
        let mut outputs = try_zeros("the predictions", x.n_rows(), width)?;
        let run = |(index, outputs): (usize, &mut [f64])| {
            let rows = index * block..index * block + outputs.len() / width;
            let by_row = |outputs: &mut [f64], convert: Convert<'_>| {
                let mut values = try_zeros("the decision values", rows.len(), n_values)?;
                evaluate(by_rows.view(), rows.clone(), &mut values)?;
                let pairs = values.chunks_exact(n_values).zip(outputs.chunks_exact_mut(width));
                pairs.for_each(|(from, to)| convert(from, to));
                Ok(())
            };
            match self {
                Self::Values => evaluate(by_rows.view(), rows.clone(), outputs),
                Self::Winner(_) if n_values == 1 => {
                    evaluate(by_rows.view(), rows.clone(), outputs)?;
                    outputs.iter_mut().for_each(|value| *value = f64::from(*value > 0.0));
                    Ok(())
                }
                Self::Winner(elect) => by_row(outputs, &|values, to| to[0] = elect(values) as f64),
                Self::Converted(_, convert) => by_row(outputs, convert),
            }
        };
        let outcomes = parallel::map(outputs.chunks_mut(block * width).enumerate(), run);
        outcomes.into_iter().collect::<Result<()>>().map(|()| outputs)
    }
}
