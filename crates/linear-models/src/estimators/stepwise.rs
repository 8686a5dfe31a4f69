//! Forward and backward selection of terms.

use statlearn_compute::parallel;
use statlearn_core::{Data, DesignTerm, Error, ErrorKind, Number, Result, Step, impl_fit};

use super::glm::Glm;
use super::least_squares::Ols;
use crate::fast::subset_squares::SubsetSquares;
use crate::inference::WeightsAre;
use crate::inference::anova::design_terms;
use crate::models::stepwise_model::{Selected, StepwiseModel};
use crate::objective::family::Family;
use crate::objective::loss::Loss;
use crate::settings::{linear_step, setters};

/// Criteria that differ by less than this are equal.
const ROUNDING: f64 = 1e-9;
/// A term joins only for this gain, which is so much larger that no steps can go round in a circle.
const LEAST_GAIN: f64 = 1e-4;

/// What selection minimises: −2·log-likelihood, plus a price for each coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Criterion {
    /// Akaike's: the price is 2.
    #[default]
    Aic,
    /// Schwarz's: the price is log n, where n is the total weight.
    Bic,
}

/// Which steps selection may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Direction {
    /// From no term, it only adds.
    Forward,
    /// From all terms, it only drops.
    Backward,
    /// From all terms, it drops, and may add again.
    #[default]
    Both,
}

/// Stepwise selection: adds or drops the term that lowers the criterion most, until none does.
///
/// A term of the features' names moves whole, and an interaction is never in the model without the
/// terms that it contains. Weights count observations. Each step fits each candidate; for least
/// squares, from one Gram matrix. It matches R's `step` and `MASS::stepAIC`.
///
/// ```
/// use statlearn_linear_models::{Criterion, Ols};
///
/// let x: Vec<[f64; 2]> = (0..40).map(f64::from).map(|i| [i, (i * i).cos()]).collect();
/// let y: Vec<f64> = x.iter().map(|row| row[0] + row[0].sin()).collect();
/// assert_eq!(Ols::new().stepwise().criterion(Criterion::Bic).fit(&x, &y)?.columns(), [0]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Stepwise {
    glm: Glm,
    criterion: Criterion,
    direction: Direction,
}

impl Glm {
    /// Selects among the terms, by the AIC and in both directions.
    pub fn stepwise(self) -> Stepwise {
        Stepwise { glm: self, criterion: Criterion::Aic, direction: Direction::Both }
    }
}

impl Ols {
    /// Selects among the terms, by the AIC and in both directions.
    pub fn stepwise(self) -> Stepwise {
        Glm::new(Family::gaussian()).intercept(!self.omits_intercept()).stepwise()
    }
}

impl Stepwise {
    setters! {
        /// Sets the criterion.
        criterion(criterion: Criterion) => criterion = criterion;
        /// Sets the direction.
        direction(direction: Direction) => direction = direction;
    }

    /// Fits data with weights, trials, offsets or absorbed factors.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<StepwiseModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<StepwiseModel> {
        let x = data.x();
        self.glm.check_for_selection(data)?;
        let terms = design_terms(x.column_names(), x.n_columns());
        let loss = Loss::new(self.glm.family, data)?;
        let squares = SubsetSquares::new(x, &loss, !self.glm.omits_intercept(), data.monitor())?;
        let criterion =
            |is_in: &[bool]| self.criterion_of(data, squares.as_ref(), &columns_of(&terms, is_in));

        let mut is_in = vec![self.direction != Direction::Forward; terms.len()];
        let mut steps = vec![("start".to_owned(), criterion(&is_in)?)];
        loop {
            data.monitor().step("step", steps.len() - 1, None)?;
            let after = |term: usize| {
                let mut changed = is_in.clone();
                changed[term] = !is_in[term];
                let step = format!("{} {}", if is_in[term] { '-' } else { '+' }, terms[term].name);
                criterion(&changed)
                    .map_err(|error| error.within(&step))
                    .map(|value| (term, step, value))
            };
            let movable = Vec::from_iter(
                (0..terms.len()).filter(|&term| self.can_move(&terms, &is_in, term)),
            );
            let work = if squares.is_some() { x.n_columns() } else { x.n_rows() }
                .saturating_mul(x.n_columns().pow(2));
            let candidates = parallel::map_sized(movable, work, after)
                .into_iter()
                .collect::<Result<Vec<_>>>()?;
            // A term that changes nothing may leave, and may not join.
            let current = steps[steps.len() - 1].1;
            let gains = |&(term, _, value): &(usize, String, f64)| {
                value < current + if is_in[term] { ROUNDING } else { -LEAST_GAIN }
            };
            let Some((term, step, value)) =
                candidates.into_iter().filter(gains).min_by(|a, b| a.2.total_cmp(&b.2))
            else {
                break;
            };
            is_in[term] = !is_in[term];
            steps.push((step, value));
        }

        let columns = columns_of(&terms, &is_in);
        let selected = Selected::new(x, &columns)?;
        StepwiseModel::new(
            self.glm.fit_with(data.with_x(selected.view(x)))?,
            columns,
            x.n_columns(),
            x.column_names().clone(),
            steps,
        )
    }

    /// Whether the direction and the principle of marginality let a term leave or join.
    fn can_move(&self, terms: &[DesignTerm], is_in: &[bool], term: usize) -> bool {
        let mut others = terms.iter().zip(is_in);
        if is_in[term] {
            self.direction != Direction::Forward
                && !others.any(|(other, &is_in)| is_in && other.contains(&terms[term]))
        } else {
            self.direction != Direction::Backward
                && others.all(|(other, &is_in)| is_in || !terms[term].contains(other))
        }
    }

    fn criterion_of(
        &self,
        data: Data<'_, f64>,
        squares: Option<&SubsetSquares>,
        columns: &[usize],
    ) -> Result<f64> {
        let (log_likelihood, n_parameters) = match squares {
            Some(squares) => squares.likelihood(columns),
            None => {
                let selected = Selected::new(data.x(), columns)?;
                let data = data.with_x(selected.view(data.x()));
                let fit = self.glm.fit_with(data)?.inference_with(data, WeightsAre::Counts)?;
                (fit.log_likelihood(), fit.n_parameters())
            }
        };
        if log_likelihood.is_nan() {
            return Err(Error::setting(
                "the family",
                self.glm.family,
                "one with a likelihood, for the AIC or the BIC",
            ));
        }
        let price = match self.criterion {
            Criterion::Aic => 2.0,
            Criterion::Bic => data.total_weight().ln(),
        };
        if log_likelihood.is_infinite() {
            let message = "the model fits exactly, so its likelihood is infinite; select forward, or among fewer columns";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        Ok(price * n_parameters as f64 - 2.0 * log_likelihood)
    }
}

fn columns_of(terms: &[DesignTerm], is_in: &[bool]) -> Vec<usize> {
    terms
        .iter()
        .zip(is_in)
        .filter(|pair| *pair.1)
        .flat_map(|(term, _)| term.columns.clone())
        .collect()
}

impl_fit!(Stepwise, Y: Number => StepwiseModel);
linear_step!(Stepwise: f64, glm.settings.intercept);
