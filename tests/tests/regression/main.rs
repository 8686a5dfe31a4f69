//! Applied regression from formulas, against R's packages, adelie, and the theory's coverage.

mod absorbed;
mod coverage;
mod inference;
mod models;
mod printing;

use serde_json::Value;
use statlearn::data::Table;
use statlearn::linear_models::{Anova, Estimates, Family, Glm, Interval, Result};
use statlearn_tests::numbers;

/// One model of one data set, with what another program gave for it.
struct Case(Value);

impl Case {
    /// The cases of one file, or of one part of regression.json.
    fn all(part: &str) -> Vec<Self> {
        let text = match part {
            "fixest" => include_str!("../../reference/regression_fixest.json"),
            "adelie" => include_str!("../../reference/group_lasso.json"),
            _ => include_str!("../../reference/regression.json"),
        };
        let file: Value = serde_json::from_str(text).unwrap();
        let cases = file.as_array().or(file[part].as_array()).unwrap();
        assert!(cases.len() >= 3);
        cases.iter().cloned().map(Self).collect()
    }

    fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap()
    }

    fn texts(&self, key: &str) -> Vec<&str> {
        self.0[key].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }

    fn number(&self, key: &str) -> f64 {
        self.0[key].as_f64().unwrap()
    }

    fn table(&self) -> Result<Table> {
        Table::read(format!(
            "{}/reference/regression/{}.csv",
            env!("CARGO_MANIFEST_DIR"),
            self.text("data")
        ))
    }

    fn family(&self) -> Family {
        match self.text("model") {
            "gaussian" => Family::gaussian(),
            "binomial" => Family::binomial(),
            "poisson" => Family::poisson(),
            "quasi_poisson" => Family::quasi_poisson(),
            "quasi_binomial" => Family::quasi_binomial(),
            "tweedie" => Family::tweedie(1.5),
            other => panic!("{other} is no family"),
        }
    }

    fn glm(&self) -> Glm {
        Glm::new(self.family())
    }

    /// Asserts a relative error within the tolerance, for the figures at a JSON pointer. Those under
    /// `least` are judged by their absolute error.
    #[track_caller]
    fn assert_above(&self, key: &str, actual: &[f64], tolerance: f64, least: f64) {
        let expected = numbers(self.0.pointer(&format!("/{key}")).unwrap());
        let is_close = |(a, e): (&f64, &f64)| (a - e).abs() <= tolerance * e.abs().max(least);
        assert!(
            actual.len() == expected.len() && actual.iter().zip(&expected).all(is_close),
            "{key} of {} ({}):\n{actual:?}, but expected\n{expected:?}",
            self.text("formula"),
            self.text("model")
        );
    }

    #[track_caller]
    fn assert(&self, key: &str, actual: &[f64], tolerance: f64) {
        self.assert_above(key, actual, tolerance, 0.0);
    }
}

fn values(estimates: &Estimates) -> Vec<f64> {
    estimates.terms().iter().map(|term| term.estimate).collect()
}

fn p_values(anova: &Anova) -> Vec<f64> {
    anova.rows().iter().map(|row| row.test.unwrap().p_value).collect()
}

fn bounds(intervals: &[Interval]) -> Vec<f64> {
    intervals.iter().flat_map(|interval| [interval.lower, interval.upper]).collect()
}
