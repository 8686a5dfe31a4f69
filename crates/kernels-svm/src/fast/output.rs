//! What a prediction keeps of each row's decision values, so that all of them are never held at once.

use std::ops::Range;

use statlearn_compute::{ByRows, parallel};
use statlearn_core::{Features, Result, try_zeros};

#[derive(Clone, Copy)]
pub(crate) enum Output<'a> {
    /// The decision values themselves.
    Values,
    /// The code of the class that the function picks from several values. A lone value picks by its sign.
    Class(&'a (dyn Fn(&[f64]) -> usize + Sync)),
    /// `width` numbers, which `convert` makes from the values.
    Converted { width: usize, convert: Convert<'a> },
}

type Convert<'a> = &'a (dyn Fn(&[f64], &mut [f64]) + Sync);
/// Writes the decision values of some rows, one row after another, over zeros.
type Evaluate<'a> = &'a (dyn Fn(Features<'_>, Range<usize>, &mut [f64]) -> Result<()> + Sync);

impl Output<'_> {
    /// The outputs, one row after another. Each row has `n_values` decision values, and each task takes
    /// `block` rows.
    pub fn collect(
        self,
        x: Features<'_>,
        block: usize,
        n_values: usize,
        evaluate: Evaluate<'_>,
    ) -> Result<Vec<f64>> {
        let width = match self {
            Self::Values => n_values,
            Self::Class(_) => 1,
            Self::Converted { width, .. } => width,
        };
        let by_rows = ByRows::new(x)?;
        let x = by_rows.view();
        let mut outputs = try_zeros("the predictions", x.n_rows(), width)?;
        let convert_rows = |rows: Range<usize>, outputs: &mut [f64], convert: Convert<'_>| {
            let mut values = try_zeros("the decision values", rows.len(), n_values)?;
            evaluate(x, rows, &mut values)?;
            for (from, to) in values.chunks_exact(n_values).zip(outputs.chunks_exact_mut(width)) {
                convert(from, to);
            }
            Ok(())
        };
        let tasks = parallel::blocks(0..x.n_rows(), block).zip(outputs.chunks_mut(block * width));
        let outcomes = parallel::map(tasks, |(rows, outputs)| match self {
            Self::Values => evaluate(x, rows, outputs),
            Self::Class(_) if n_values == 1 => {
                evaluate(x, rows, outputs)?;
                outputs.iter_mut().for_each(|value| *value = f64::from(*value > 0.0));
                Ok(())
            }
            Self::Class(pick) => convert_rows(rows, outputs, &|from, to| to[0] = pick(from) as f64),
            Self::Converted { convert, .. } => convert_rows(rows, outputs, convert),
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(outputs)
    }
}
