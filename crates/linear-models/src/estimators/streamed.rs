//! The estimators that can be fitted to a stream.

use statlearn_core::stream::{FitStream, Stream};
use statlearn_core::{Class, KFold, Result, check};

use crate::solvers::glm::Settings;
use crate::solvers::path::grid::Grid;
use crate::stream::glm::{fit_classes, fit_family, fit_shape, named};
use crate::stream::lasso;
use crate::{
    ElasticNet, ElasticNetCv, ElasticNetPath, Family, Glm, Lasso, LinearModel, Logistic,
    LogisticModel, Ols, Path, PathCv, Ridge,
};

impl FitStream for Ols {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        self.ridge.fit_stream(stream)
    }
}

impl FitStream for Ridge {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        check::non_negative("lambda", self.lambda)?;
        let settings = Settings { intercept: self.intercept, l2: self.lambda, ..Settings::DEFAULT };
        fit_family(stream, Family::gaussian(), &settings)
    }
}

impl FitStream for Glm {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        let fit = if self.estimate_shape { fit_shape } else { fit_family };
        fit(stream, self.family, &self.settings)
    }
}

impl FitStream for Logistic {
    type Model = LogisticModel<Class>;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<Self::Model> {
        self.threshold
            .map(|threshold| check::proper_fraction("threshold", threshold))
            .transpose()?;
        let (classes, fitted) =
            fit_classes(stream, self.two_classes, self.balanced, &self.settings)?;
        let model = LogisticModel { classes, fitted, threshold: 0.5 };
        match self.threshold {
            Some(threshold) => model.with_threshold(threshold),
            None => Ok(model),
        }
    }
}

impl FitStream for Lasso {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        self.net.fit_stream(stream)
    }
}

impl FitStream for ElasticNet {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        check::non_negative("lambda", self.lambda)?;
        let family = self.settings.family;
        if self.lambda == 0.0 {
            return fit_family(
                stream,
                family,
                &Settings { intercept: self.settings.intercept, ..Settings::DEFAULT },
            );
        }
        let path = lasso::path(&self.settings, &Grid::of(&[self.lambda]), stream)?;
        Ok(LinearModel { fitted: named(path.coefficients(0), stream), family })
    }
}

impl FitStream for ElasticNetPath {
    type Model = Path;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<Path> {
        let path = lasso::path(&self.settings, &self.grid, stream)?;
        Ok(self.regression(self.ordered(path), &stream.outline().names))
    }
}

impl ElasticNetPath {
    /// As [`cross_validate`](Self::cross_validate) under squared loss, in one pass over a stream.
    pub fn cross_validate_stream(&self, stream: &Stream<'_>, folds: &KFold) -> Result<PathCv> {
        let (path, errors) = lasso::cross_validate(&self.settings, &self.grid, folds, stream)?;
        Ok(PathCv::new(self.regression(self.ordered(path), &stream.outline().names), &errors))
    }
}

impl FitStream for ElasticNetCv {
    type Model = LinearModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<LinearModel> {
        Ok(self.path.cross_validate_stream(stream, &self.folds)?.model(self.rule))
    }
}
