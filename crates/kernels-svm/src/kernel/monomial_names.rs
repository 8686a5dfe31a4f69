//! The names of monomials, such as `age^2*dose`.

use statlearn_core::Names;

use crate::fast::monomials::Monomials;

/// More names than this would take more memory than the sparse rows that have so many columns.
const MOST_NAMED: usize = 1 << 18;

/// The name of each monomial, in the map's order; none if the features have none.
pub(super) fn monomial_names(monomials: &Monomials, features: &Names) -> Names {
    let Some(features) = features.columns().filter(|_| monomials.dimension <= MOST_NAMED) else {
        return Names::default();
    };
    let mut names = Vec::with_capacity(monomials.dimension);
    for degree in monomials.degrees() {
        // A monomial is the ascending list of its variables.
        let mut variables = vec![0; degree as usize];
        loop {
            names.push(name_of(&variables, features));
            let Some(place) = variables.iter().rposition(|&j| j + 1 < features.len()) else {
                break;
            };
            let next = variables[place] + 1;
            variables[place..].fill(next);
        }
    }
    Names::new(names)
}

fn name_of(variables: &[usize], features: &[String]) -> String {
    let power = |run: &[usize]| match run.len() {
        1 => features[run[0]].clone(),
        exponent => format!("{}^{exponent}", features[run[0]]),
    };
    let factors: Vec<String> = variables.chunk_by(|a, b| a == b).map(power).collect();
    if factors.is_empty() { "1".to_owned() } else { factors.join("*") }
}
