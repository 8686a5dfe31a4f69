//! A number as people write it: `$1,200.00`, `3,5 €`, `12%`, `(88.5)`, `5 kg`, `200 b`.

use super::Mark;

const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];

pub struct Amount<'a> {
    /// With their decimal mark, groups and exponent.
    pub digits: &'a str,
    is_negative: bool,
    /// Empty if there is none, like the flag.
    pub unit: &'a str,
    pub flag: &'a str,
}

impl<'a> Amount<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let cell = enclosed(cell, '\'', '\'').unwrap_or(cell);
        let (cell, flag) = split_flag(cell);
        let Some(first_digit) = cell.find(|c: char| c.is_ascii_digit()) else {
            return accountants_zero(cell, flag);
        };
        let start = first_digit - usize::from(cell[..first_digit].ends_with(['.', ',']));
        let last_digit = cell.rfind(|c: char| c.is_ascii_digit())?;
        let end = last_digit + 1 + usize::from(&cell[last_digit + 1..] == ".");
        let before = &cell[..start];
        let digits = &cell[start..end];
        let after = &cell[end..];

        let is_sign = |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c);
        let prefix = before.trim_matches(|c| is_sign(c) || c == '+' || c == '(');
        let suffix = after.trim_matches(|c| is_sign(c) || c == ')');
        let unit = match (prefix, suffix) {
            ("", "") => "",
            (prefix, "") if is_currency(prefix) || prefix == "%" => prefix,
            ("", suffix) if is_unit(suffix, after.starts_with(char::is_whitespace)) => suffix,
            _ => return None,
        };
        let is_negative = is_negative(before, digits, after)?;
        let is_number = Mark::Point.read(digits).or_else(|| Mark::Comma.read(digits)).is_some();
        is_number.then_some(Self { digits, is_negative, unit, flag })
    }

    pub fn value(&self, mark: Mark) -> Option<f64> {
        mark.read(self.digits).map(|value| if self.is_negative { -value } else { value })
    }

    /// Whether its unit is a mere word, so that it may be text, as `12 Main` is.
    pub fn has_worded_unit(&self) -> bool {
        self.unit.contains(char::is_alphabetic) && !is_currency(self.unit)
    }
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Parts a value from a footnote's mark, or from the letters with which Eurostat flags a value as
/// estimated, provisional and so on.
pub fn split_flag(cell: &str) -> (&str, &str) {
    const MOST_FLAGS: usize = 3;
    let unmarked = cell.trim_end_matches(['*', '†', '‡']);
    if unmarked.len() < cell.len() {
        return (unmarked.trim_end(), &cell[unmarked.len()..]);
    }
    let unflagged = cell.trim_end_matches(['b', 'c', 'd', 'e', 'f', 'n', 'p', 'r', 's', 'u', 'z']);
    let flag = &cell[unflagged.len()..];
    let is_flag = (1..=MOST_FLAGS).contains(&flag.len()) && unflagged.ends_with(' ');
    if is_flag && !is_unit_of_flag_letters(flag) {
        (unflagged.trim_end(), flag)
    } else {
        (cell, "")
    }
}

fn is_unit_of_flag_letters(word: &str) -> bool {
    ["sec", "pcs", "ppb", "bps", "fps", "ns", "bp"].contains(&word)
}

/// In an accounting format, zero is a dash beside the currency.
fn accountants_zero<'a>(cell: &'a str, flag: &'a str) -> Option<Amount<'a>> {
    let unit = cell.strip_suffix(MINUS_SIGNS).or_else(|| cell.strip_prefix(MINUS_SIGNS))?.trim();
    is_currency(unit).then_some(Amount { digits: "0", is_negative: false, unit, flag })
}

/// `None` if the signs and brackets around the digits make no sense.
fn is_negative(before: &str, digits: &str, after: &str) -> Option<bool> {
    let n_minus_before = before.matches(MINUS_SIGNS).count();
    let n_minus_after = after.matches(MINUS_SIGNS).count();
    let n_brackets = before.matches('(').count();
    let n_negations = n_minus_before + n_minus_after + n_brackets;
    // `18-` is an open range, and `2.25-` an amount.
    let is_range = n_minus_after > 0 && !digits.contains(['.', ',']);
    let is_sound = n_negations + before.matches('+').count() <= 1
        && n_brackets == after.matches(')').count()
        && !is_range;
    is_sound.then_some(n_negations == 1)
}

pub fn is_currency(text: &str) -> bool {
    const CODES: [&str; 10] =
        ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK"];
    let is_symbol = |c: char| matches!(c, '$' | '£' | '¥' | '¢' | '₠'..='₿');
    // `US$` and `R$` name a country first.
    let is_country = |country: &str| country.len() <= 2 && country.chars().all(char::is_uppercase);
    CODES.contains(&text) || text.strip_suffix(is_symbol).is_some_and(is_country)
}

/// Without a space before it, a word must not be that of a seat or a rank: `12A`, `3rd`.
fn is_unit(text: &str, follows_space: bool) -> bool {
    const MOST_BYTES: usize = 12;
    let is_word =
        text.len() <= MOST_BYTES && text.chars().all(|c| c.is_alphabetic() || "°/²³".contains(c));
    let is_abbreviation = text.len() > 1
        && !text.starts_with(char::is_uppercase)
        && !["st", "nd", "rd", "th"].contains(&text);
    is_currency(text)
        || text == "%"
        || text == "‰"
        || (is_word && (follows_space || is_abbreviation))
}
