//! The effects of absorbed factors.

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Factors, Result};

/// What looking up one effect costs, in multiply-adds.
const LOOKUP_WORK: usize = 16;
/// A row whose levels' rates sum to less than this stays where it is, but for rounding.
pub(crate) const STILL: f64 = 1e-5;

/// What one level adds to the linear predictor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// No training row had the level.
    Absent,
    Finite(f64),
    /// All its responses were on one edge, once the rows of the earlier rounds' levels were set aside.
    Infinite {
        is_positive: bool,
        round: u32,
    },
    /// `value + t·rate` as t grows without bound, where only a combination of levels separates some
    /// rows. In all other training rows the rates cancel.
    Receding {
        value: f64,
        rate: f64,
    },
}

impl Effect {
    fn value(self) -> Option<f64> {
        match self {
            Self::Absent => None,
            Self::Finite(value) | Self::Receding { value, .. } => Some(value),
            Self::Infinite { is_positive: true, .. } => Some(f64::INFINITY),
            Self::Infinite { is_positive: false, .. } => Some(f64::NEG_INFINITY),
        }
    }
}

/// The effect of each level of the factors that a model [absorbed](crate::Features::absorb).
///
/// Each factor's effects average 0 over the training rows, and the intercept holds the rest.
///
/// ```
/// use statlearn_linear_models::{Factors, Features, Ols};
///
/// let firms = Factors::new().with("firm", [0, 0, 1, 1]);
/// let x = Features::from(&[[0.0], [1.0], [0.0], [1.0]]).absorb(&firms);
/// let model = Ols::new().fit(x, &[0.0, 2.0, 10.0, 12.0])?;
/// let effects = model.effects().unwrap().of("firm").unwrap();
/// assert!((effects[1].unwrap() - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Effects {
    pub(crate) names: Vec<String>,
    pub(crate) levels: Vec<Vec<Effect>>,
    pub(crate) rank: usize,
}

statlearn_core::brief_debug!(Effects { names, rank });

impl Effects {
    /// The name of each factor.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A factor's effects by code. A level without a training row has none. One whose counts were
    /// all 0, or whose trials were all failures or all successes, has an infinite one.
    ///
    /// Where only a combination of levels separates some rows, the effects are those of the other rows.
    pub fn of(&self, factor: &str) -> Option<Vec<Option<f64>>> {
        let place = self.names.iter().position(|name| name == factor)?;
        Some(self.levels[place].iter().map(|effect| effect.value()).collect())
    }

    /// The degrees of freedom that the finite effects use, beside the intercept's.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// Requires the factors of training, in their order.
    pub(crate) fn check<'a>(&self, factors: Option<&'a Factors>) -> Result<&'a Factors> {
        factors.filter(|factors| factors.names() == self.names).ok_or_else(|| {
            let message = format!(
                "the model absorbed the factors {:?}, so new rows need them too, in that order; \
                 set them with Features::absorb",
                self.names
            );
            Error::new(ErrorKind::Shape, message)
        })
    }

    /// Adds each row's effects to its linear predictor.
    pub(crate) fn add_to(&self, eta: &mut [f64], factors: &Factors) -> Result<()> {
        let block = parallel::block_length(LOOKUP_WORK * self.levels.len());
        let add = |(index, eta): (usize, &mut [f64])| {
            for (row, eta) in (index * block..).zip(eta) {
                *eta += self.total(factors, row)?;
            }
            Ok(())
        };
        parallel::map(eta.chunks_mut(block).enumerate(), add).into_iter().collect()
    }

    /// Of two infinite effects, that of the earlier round prevails, and either prevails over the rates.
    #[inline]
    fn total(&self, factors: &Factors, row: usize) -> Result<f64> {
        let mut total = 0.0;
        let mut total_rate = 0.0;
        let mut is_seen = true;
        let mut first_round = u32::MAX;
        for (factor, (levels, codes)) in self.levels.iter().zip(factors.codes()).enumerate() {
            match levels.get(codes[row] as usize) {
                Some(Effect::Finite(value)) => total += value,
                Some(Effect::Receding { value, rate }) => {
                    total += value;
                    total_rate += rate;
                }
                Some(&Effect::Infinite { is_positive, round }) => {
                    if round < first_round {
                        first_round = round;
                        total = if is_positive { f64::INFINITY } else { f64::NEG_INFINITY };
                    }
                }
                None if codes[row] == Factors::UNSEEN => is_seen = false,
                None | Some(Effect::Absent) => return Err(self.absent(factor, row, codes[row])),
            }
        }
        let recedes = is_seen && total.is_finite() && total_rate.abs() > STILL;
        Ok(if recedes { f64::INFINITY.copysign(total_rate) } else { total })
    }

    #[cold]
    fn absent(&self, factor: usize, row: usize, code: u32) -> Error {
        let message = format!(
            "row {row} has code {code} of the factor {:?}, which no training row had; use \
             Factors::UNSEEN to give it the average effect",
            self.names[factor]
        );
        Error::new(ErrorKind::InvalidData, message)
    }
}

#[cfg(feature = "serde")]
pub(super) mod wire {
    use statlearn_core::check;

    use super::{Effect, Effects, Error, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    enum EffectV1 {
        Absent,
        Finite(f64),
        Infinite(bool, u32),
        Receding(f64, f64),
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    pub(crate) struct EffectsV1 {
        factors: Vec<(String, Vec<EffectV1>)>,
        rank: usize,
    }

    impl Effects {
        pub(crate) fn to_wire(&self) -> EffectsV1 {
            let effect = |effect: &Effect| match *effect {
                Effect::Absent => EffectV1::Absent,
                Effect::Finite(value) => EffectV1::Finite(value),
                Effect::Infinite { is_positive, round } => EffectV1::Infinite(is_positive, round),
                Effect::Receding { value, rate } => EffectV1::Receding(value, rate),
            };
            let levels = self.levels.iter().map(|levels| levels.iter().map(effect).collect());
            EffectsV1 { factors: self.names.iter().cloned().zip(levels).collect(), rank: self.rank }
        }

        pub(crate) fn from_wire(EffectsV1 { factors, rank }: EffectsV1) -> Result<Self> {
            let effect = |effect| match effect {
                EffectV1::Absent => Ok(Effect::Absent),
                EffectV1::Finite(value) => {
                    check::number("an effect", value).map(|()| Effect::Finite(value))
                }
                EffectV1::Infinite(is_positive, round) => {
                    Ok(Effect::Infinite { is_positive, round })
                }
                EffectV1::Receding(value, rate) => {
                    check::number("an effect", value)?;
                    check::number("an effect's rate", rate)?;
                    Ok(Effect::Receding { value, rate })
                }
            };
            check::at_least("the number of absorbed factors", factors.len(), 1)?;
            let mut effects = Self { names: Vec::new(), levels: Vec::new(), rank };
            for (name, levels) in factors {
                effects.names.push(name);
                effects.levels.push(levels.into_iter().map(effect).collect::<Result<_>>()?);
            }
            if rank > effects.levels.iter().map(Vec::len).sum() {
                return Err(Error::setting("the effects' rank", rank, "at most their number"));
            }
            Ok(effects)
        }
    }
}
