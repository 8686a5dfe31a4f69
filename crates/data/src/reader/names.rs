//! Which of a file's columns are read, and by what names.

use std::collections::HashSet;

use statlearn_core::Result;

use super::conventions::Role;
use super::settings::TableReader;
use crate::table::no_such_column;

impl TableReader<'_> {
    /// The places of the columns to read among a file's, in the order that the table will have.
    pub(crate) fn columns_to_read(&self, names: &[&str]) -> Result<Vec<usize>> {
        let places: hashbrown::HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let place = |name: &String| {
            let absent = || no_such_column(name, names.iter().copied());
            places.get(name.as_str()).copied().ok_or_else(absent)
        };
        self.required_columns.iter().try_for_each(|name| place(name).map(drop))?;
        let mut chosen: Vec<usize> = match &self.chosen_columns {
            Some(chosen) => chosen.iter().map(place).collect::<Result<_>>()?,
            None => (0..names.len()).collect(),
        };
        let mut seen = HashSet::new();
        chosen
            .retain(|&place| self.role(names[place]) != Some(Role::Skipped) && seen.insert(place));
        Ok(chosen)
    }
}

/// Makes names distinct: a second `x` becomes `x_2`, unless that is taken.
pub(crate) fn with_suffixes(mut names: Vec<String>) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut last_suffix = hashbrown::HashMap::<String, usize>::new();
    for name in &mut names {
        let suffix = last_suffix.entry_ref(name.as_str()).or_default();
        *suffix += 1;
        if *suffix > 1 {
            while !taken.insert(format!("{name}_{suffix}")) {
                *suffix += 1;
            }
            *name = format!("{name}_{suffix}");
        }
    }
    names
}
