//! Real data are awkward in ways that leave the answer well defined, so every subject must give one.

use statlearn::Data;
use statlearn::faer::Mat;
use statlearn_tests::normal;

use crate::cases::Case;
use crate::for_each_subject;
use crate::subject::{Check, Target};

const N_ROWS: usize = 150;
const N_COLUMNS: usize = 4;

pub struct Awkward {
    pub name: &'static str,
    pub case: Case,
    weights: Option<Vec<f64>>,
}

impl Awkward {
    pub fn data(&self) -> Data<'_, f64> {
        self.weights.as_ref().map_or(self.case.data(), |weights| self.case.data().weights(weights))
    }
}

const ONE_MEMBER: &str = "a category with one member";
const DEPENDENT: &str = "columns dependent up to rounding";
const WEIGHTS: &str = "weights over 12 decades";

/// Each kind of awkwardness that the target allows.
pub fn awkward_cases(target: Target, seed: u64) -> Vec<Awkward> {
    let plain = || Case::new(target, N_ROWS, N_COLUMNS);
    let noise = normal(100 + seed, N_ROWS * N_COLUMNS);
    let odd_row = 17 + seed as usize;
    let with_x = |name, entry: &dyn Fn(&Mat<f64>, usize, usize) -> f64| {
        let case = plain();
        let x = Mat::from_fn(N_ROWS, N_COLUMNS, |i, j| entry(&case.x, i, j));
        Awkward { name, case: Case { x, ..case }, weights: None }
    };

    let unsorted = plain();
    let mut order: Vec<usize> = (0..N_ROWS).collect();
    order.sort_by(|&a, &b| unsorted.y[a].total_cmp(&unsorted.y[b]));
    let mut sorted = with_x("rows sorted by class", &|x, i, j| x[(order[i], j)]);
    sorted.case.y = order.iter().map(|&row| unsorted.y[row]).collect();
    let weights = noise[..N_ROWS].iter().map(|z| 1e6_f64.powf((9.0 * z).sin())).collect();
    let mut cases = vec![
        sorted,
        Awkward { name: WEIGHTS, case: plain(), weights: Some(weights) },
        with_x(ONE_MEMBER, &|x, i, j| if j == 3 { f64::from(i == odd_row) } else { x[(i, j)] }),
    ];
    if target == Target::Bits {
        return cases;
    }
    cases.extend([
        with_x("a wild x", &|x, i, j| {
            if (i, j) == (odd_row, 0) { 99_999_999.0 } else { x[(i, j)] }
        }),
        with_x("heavy tails", &|x, i, j| x[(i, j)] * (2.0 * noise[i * N_COLUMNS + j]).exp()),
        with_x(DEPENDENT, &|x, i, j| {
            if j == 3 { 0.1 * x[(i, 0)] + 0.7 * x[(i, 1)] } else { x[(i, j)] }
        }),
    ]);
    if matches!(target, Target::Real | Target::Positive | Target::Count) {
        let mut case = plain();
        case.y[odd_row] = 999_999.0;
        cases.push(Awkward { name: "a wild y", case, weights: None });
    }
    cases
}

/// The few pairs of a subject and a case that have no answer, with the words of their errors.
fn refusal(subject: &str, case: &str) -> Option<&'static str> {
    match (subject, case) {
        ("Logistic" | "multinomial Logistic" | "probit Glm" | "logistic inference", ONE_MEMBER) => {
            Some("column 3 can separate row 1")
        }
        ("Ordinal", ONE_MEMBER) => Some("column 3 can separate some classes"),
        ("Moments", DEPENDENT) => Some("dependent"),
        ("comparison of clusterings", WEIGHTS) => Some("not whole numbers"),
        _ => None,
    }
}

#[test]
fn awkward_data_are_fitted() {
    for_each_subject(Check::Always, |subject| {
        for awkward in (0..2).flat_map(|seed| awkward_cases(subject.target, seed)) {
            let name = awkward.name;
            if name == WEIGHTS && subject.is_hierarchy() {
                continue;
            }
            match (awkward.case.figures_of(subject, awkward.data()), refusal(&subject.name, name)) {
                (Ok(figures), None) if figures.iter().all(|figure| figure.is_finite()) => {}
                (Err(error), Some(words)) if error.to_string().contains(words) => {}
                (outcome, _) => return Err(format!("{name} gave {outcome:?}").into()),
            }
        }
        Ok(())
    });
}
