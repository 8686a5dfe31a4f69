//! A fitted model as a stage, which replaces a chunk's features with their predictions.

use statlearn_core::stream::{Chunk, Stage};
use statlearn_core::{Class, Names, OwnedFeatures, Result};

use crate::{LinearModel, LogisticModel};

const PREDICTION: &str = "prediction";

/// The fitted mean.
impl Stage for LinearModel {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        Ok(Chunk { x: OwnedFeatures::row_major(self.predict(&chunk.x)?, 1)?, ..chunk })
    }

    fn names_after(&self, _before: &Names) -> Names {
        Names::new([PREDICTION])
    }
}

/// The place of the predicted class among the response's, and then each class's probability.
impl Stage for LogisticModel<Class> {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let probabilities = self.probabilities(&chunk.x)?;
        let mut values = Vec::new();
        for (row, code) in
            self.fitted.class_codes(chunk.x.view(), self.threshold)?.into_iter().enumerate()
        {
            values.push(f64::from(self.classes[code as usize].place()));
            values.extend(probabilities.row(row).iter());
        }
        Ok(Chunk { x: OwnedFeatures::row_major(values, 1 + self.classes.len())?, ..chunk })
    }

    fn names_after(&self, _before: &Names) -> Names {
        Names::new(
            [PREDICTION.to_owned()]
                .into_iter()
                .chain(self.classes.iter().map(Class::probability_name)),
        )
    }
}
