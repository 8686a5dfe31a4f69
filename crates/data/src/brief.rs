//! Text and lists cut short, so that no message or `Debug` output grows with the data.

/// The entries that a list in `Debug` output shows.
pub(crate) const FEW: usize = 8;

const MOST_CHARACTERS: usize = 60;

/// Text on one line, without control characters.
pub(crate) fn shortened(text: &str) -> String {
    let (start, ellipsis) = cut(text);
    start.replace(char::is_control, " ") + ellipsis
}

pub(crate) fn quoted(text: &str) -> String {
    let (start, ellipsis) = cut(text);
    format!("{start:?}{ellipsis}")
}

fn cut(text: &str) -> (&str, &str) {
    text.char_indices().nth(MOST_CHARACTERS).map_or((text, ""), |(end, _)| (&text[..end], "…"))
}

/// The first entries with commas between them, and how many follow.
pub(crate) fn list(entries: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let n_hidden = entries.len().saturating_sub(most);
    let mut shown: Vec<String> = entries.take(most).collect();
    if n_hidden > 0 {
        shown.push(format!("and {n_hidden} more"));
    }
    shown.join(", ")
}
