//! A dendrogram as Newick text.

use std::fmt::{Display, Write};

use statlearn_core::{Result, check};

use super::dendrogram::Dendrogram;

/// A name with one of these, or with white space, is quoted. Unquoted, an underscore is a space.
const RESERVED: &str = "()[]':;,_";

/// What is still to be written.
enum Pending {
    Node(usize),
    /// The length of a branch, and the character that follows it.
    Branch(f64, char),
}

impl Dendrogram {
    /// The tree as Newick text, with the leaves named by their numbers. A branch is as long as the
    /// difference between the heights at its ends.
    pub fn to_newick(&self) -> String {
        self.newick(|leaf| leaf.to_string())
    }

    /// As [`to_newick`](Self::to_newick), with a name for each leaf, quoted where the format needs it.
    /// The format has no line breaks in names, so they and other control characters become spaces.
    pub fn to_newick_with(&self, names: &[impl Display]) -> Result<String> {
        check::length("names", names.len(), self.n_leaves())?;
        Ok(self.newick(|leaf| escape(&names[leaf].to_string())))
    }

    fn newick(&self, name: impl Fn(usize) -> String) -> String {
        let height = |node| self.merge_of(node).map_or(0.0, |merge| merge.height);
        let root = 2 * self.merges().len();
        let mut text = String::new();
        let mut stack = vec![Pending::Node(root)];
        while let Some(pending) = stack.pop() {
            match pending {
                // Writing to a string cannot fail.
                Pending::Branch(length, end) => write!(text, ":{length}{end}").unwrap_or_default(),
                Pending::Node(node) => match self.merge_of(node) {
                    None => text.push_str(&name(node)),
                    Some(merge) => {
                        text.push('(');
                        for (child, end) in [(merge.right, ')'), (merge.left, ',')] {
                            stack.push(Pending::Branch(merge.height - height(child), end));
                            stack.push(Pending::Node(child));
                        }
                    }
                },
            }
        }
        text + ";"
    }
}

fn escape(name: &str) -> String {
    let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let name = name.replace(is_break, " ");
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || RESERVED.contains(c)) {
        return format!("'{}'", name.replace('\'', "''"));
    }
    name
}
