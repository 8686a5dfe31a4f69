//! Digits with a decimal mark, and perhaps groups of thousands.

/// The decimal mark. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn from_is_comma(is_comma: bool) -> Self {
        if is_comma { Self::Comma } else { Self::Point }
    }

    /// The finite number that digits without a sign stand for.
    pub fn read(self, digits: &str) -> Option<f64> {
        let with_point = self.to_point(digits);
        let (whole, fraction) = with_point.split_at(with_point.find('.').unwrap_or(digits.len()));
        let value: f64 = if whole.contains(is_group_separator) {
            fast_float2::parse(ungrouped(whole)? + fraction).ok()?
        } else {
            fast_float2::parse(&*with_point).ok()?
        };
        value.is_finite().then_some(value)
    }

    /// The text as it would be written with a decimal point.
    pub fn to_point(self, text: &str) -> std::borrow::Cow<'_, str> {
        let swap = |c| match c {
            ',' => '.',
            '.' => ',',
            other => other,
        };
        if self == Self::Point { text.into() } else { text.chars().map(swap).collect() }
    }
}

fn is_group_separator(c: char) -> bool {
    matches!(c, ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}')
}

/// The digits of `1,234,567`, or of India's `12,34,567`.
fn ungrouped(whole: &str) -> Option<String> {
    let groups: Vec<&str> = whole.split(is_group_separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let has_middle_of = |length: usize| middle.iter().all(|group| group.len() == length);
    let is_indian = has_middle_of(2) && first.len() <= 2 && !whole.contains(' ');
    let digits = groups.concat();
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && (has_middle_of(3) || is_indian)
        && last.len() == 3
        && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_grouped.then_some(digits)
}

/// What is known of a file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Known(Mark),
    /// No number has shown it, but `1.250` is taken for a fraction.
    PresumedPoint,
    /// No number has shown it, and the delimiter suggests that it could be a comma.
    Unknown,
}

impl Decimal {
    /// The mark that reads these digits, unless that is in doubt.
    pub fn mark_for(self, digits: &str) -> Option<Mark> {
        match self {
            Self::Known(mark) => Some(mark),
            _ if !digits.contains([',', '.']) => Some(Mark::Point),
            Self::PresumedPoint if !digits.contains(',') => Some(Mark::Point),
            Self::PresumedPoint => Self::shown_by(digits).filter(|&mark| mark == Mark::Point),
            Self::Unknown => Self::shown_by(digits),
        }
    }

    /// The mark, if only one can read these digits.
    pub fn shown_by(digits: &str) -> Option<Mark> {
        match (Mark::Point.read(digits), Mark::Comma.read(digits)) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// The byte that surely starts a fraction.
    pub fn byte(self) -> Option<u8> {
        match self {
            Self::Known(Mark::Comma) => Some(b','),
            Self::Known(Mark::Point) | Self::PresumedPoint => Some(b'.'),
            Self::Unknown => None,
        }
    }
}
