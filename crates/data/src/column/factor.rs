//! Text, as codes into its distinct values.

use super::strings::{Dictionary, Strings};

#[derive(Clone, Default)]
pub(crate) struct Factor {
    levels: Dictionary,
    /// For each row, the number of its level, or [`Factor::MISSING`].
    pub codes: Vec<u32>,
}

impl Factor {
    pub const MISSING: u32 = u32::MAX;

    /// The distinct values, in order of first appearance. Each is in some row.
    pub fn levels(&self) -> &Strings {
        self.levels.strings()
    }

    /// The code of a value, which the caller must then put in a row.
    #[inline]
    pub fn code(&mut self, text: Option<&str>) -> u32 {
        text.map_or(Self::MISSING, |text| self.levels.code(text))
    }

    #[inline]
    pub fn push(&mut self, text: Option<&str>) {
        let code = self.code(text);
        self.codes.push(code);
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        let code = *self.codes.get(row)?;
        (code != Self::MISSING).then(|| self.levels().get(code as usize))
    }

    /// The number of rows that have each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels().len()];
        for &code in self.codes.iter().filter(|&&code| code != Self::MISSING) {
            counts[code as usize] += 1;
        }
        counts
    }

    pub fn first_row_of(&self, code: usize) -> usize {
        self.codes.iter().take_while(|&&found| found as usize != code).count()
    }

    /// Looks each row's level up in a list that has an entry for each level.
    pub fn spread<'a, T: Copy>(
        &'a self,
        by_level: &'a [T],
        missing: T,
    ) -> impl Iterator<Item = T> + 'a {
        self.codes.iter().map(move |&code| by_level.get(code as usize).copied().unwrap_or(missing))
    }

    pub fn append(&mut self, other: &Self) {
        let codes: Vec<u32> = other.levels().iter().map(|level| self.levels.code(level)).collect();
        self.codes.extend(other.spread(&codes, Self::MISSING));
    }

    /// The same rows with each level replaced. Levels may merge, or become missing.
    pub fn relabel<'a>(mut self, new_levels: impl Iterator<Item = Option<&'a str>>) -> Self {
        self.levels = Dictionary::default();
        let new_codes: Vec<u32> = new_levels.map(|level| self.code(level)).collect();
        for code in &mut self.codes {
            *code = new_codes.get(*code as usize).copied().unwrap_or(Self::MISSING);
        }
        self
    }

    pub fn pick(&self, rows: &[usize]) -> Self {
        if rows.len() < self.levels().len() {
            return rows.iter().map(|&row| self.get(row)).collect();
        }
        // Each level is looked up once.
        let mut picked = Self { codes: Vec::with_capacity(rows.len()), ..Self::default() };
        let mut new_codes = vec![None; self.levels().len()];
        for &row in rows {
            let code = match new_codes.get_mut(self.codes[row] as usize) {
                Some(code) => *code.get_or_insert_with(|| picked.code(self.get(row))),
                None => Self::MISSING,
            };
            picked.codes.push(code);
        }
        picked
    }
}

impl<T: AsRef<str>> FromIterator<Option<T>> for Factor {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(values: I) -> Self {
        let mut factor = Self::default();
        values.into_iter().for_each(|value| factor.push(value.as_ref().map(T::as_ref)));
        factor
    }
}
