//! Many short strings in one allocation.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

#[derive(Clone, Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.text[start..self.ends[index]]
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}

/// Distinct strings, numbered in order of first appearance.
#[derive(Clone, Default)]
pub(crate) struct Dictionary {
    strings: Strings,
    codes: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Dictionary {
    pub fn strings(&self) -> &Strings {
        &self.strings
    }

    /// The number of a string, which is added if it is new.
    #[inline]
    pub fn code(&mut self, text: &str) -> u32 {
        let Self { strings, codes, hasher } = self;
        let hash = hasher.hash_one(text);
        if let Some(&code) = codes.find(hash, |&code| strings.get(code as usize) == text) {
            return code;
        }
        let code = strings.len() as u32;
        strings.push(text);
        codes.insert_unique(hash, code, |&code| hasher.hash_one(strings.get(code as usize)));
        code
    }
}
