//! Dates and times as they are written.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;

use crate::Kind;
use crate::column::times::{self, Nanos, SECOND};

/// A date, a time or both.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    pub kind: Kind,
    pub nanos: Nanos,
}

/// The readings of a cell that looks like a date or a time.
#[derive(Clone, Copy)]
pub enum Written {
    Unambiguous(Moment),
    /// `05/01/2024`. At least one of the readings exists.
    Numbered {
        day_first: Option<Moment>,
        month_first: Option<Moment>,
    },
    /// `05/01/24`, which shows neither its century nor which number is the year.
    ShortYear,
}

impl Moment {
    /// `None` if there is neither a date nor a time.
    fn new(date: Option<Date>, time: Option<Time>, offset_seconds: Option<i32>) -> Option<Self> {
        let kind = match (date, time, offset_seconds) {
            (Some(_), None, None) => Kind::Date,
            (None, Some(_), None) => Kind::Time,
            (Some(_), Some(_), None) => Kind::DateTime,
            (Some(_), Some(_), Some(_)) => Kind::Timestamp,
            _ => return None,
        };
        let nanos = date.map_or(0, times::of_date) + time.map_or(0, times::of_time)
            - Nanos::from(offset_seconds.unwrap_or(0)) * SECOND;
        times::to_civil(nanos).map(|_| Self { kind, nanos })
    }

    pub fn with_format(cell: &str, format: &str) -> Option<Self> {
        let mut parts = strtime::parse(format, cell).ok()?;
        if let Some(instant) = parts.timestamp() {
            return Some(Self { kind: Kind::Timestamp, nanos: instant.as_nanosecond() });
        }
        // A month stands for its first day.
        if parts.month().is_some() && parts.day().is_none() {
            parts.set_day(Some(1)).ok()?;
        }
        let has_date = parts.year().is_some() || parts.month().is_some();
        let date = if has_date { Some(parts.to_date().ok()?) } else { None };
        let time = if parts.hour().is_some() { Some(parts.to_time().ok()?) } else { None };
        Self::new(date, time, parts.offset().map(|offset| offset.seconds()))
    }
}

impl Written {
    pub fn parse(cell: &str) -> Option<Self> {
        let (date, clock) = split_at_clock(without_weekday(cell));
        let (time, offset) = match clock {
            Some(clock) => parse_clock(clock).map(|(time, offset)| (Some(time), offset))?,
            None => (None, None),
        };
        if date.is_empty() {
            return Moment::new(None, time, offset).map(Self::Unambiguous);
        }
        let moment = |year: &str, month: Option<i8>, day: &str| {
            let date = Date::new(small_number(year, 4)?, month?, small_number(day, 2)?).ok()?;
            Moment::new(Some(date), time, offset)
        };
        let is_year = |part: &str| part.len() == 4 && small_number::<i16>(part, 4).is_some();
        let month = |part: &str| small_number(part, 2).or_else(|| month_of_name(part));
        match three_parts(date)? {
            [year, middle, day] if is_year(year) => {
                moment(year, month(middle), day).map(Self::Unambiguous)
            }
            [first, second, year] if is_year(year) => {
                let day_first = moment(year, month(second), first);
                let month_first = moment(year, month(first), second);
                let is_named = date.contains(char::is_alphabetic);
                let any = day_first.or(month_first)?;
                Some(if is_named {
                    Self::Unambiguous(any)
                } else {
                    Self::Numbered { day_first, month_first }
                })
            }
            // With other separators, three small numbers are as often a version or a score.
            [first, second, year]
                if year.len() == 2 && (date.contains('/') || month_of_name(second).is_some()) =>
            {
                let year = format!("20{year}");
                let any =
                    moment(&year, month(second), first).or(moment(&year, month(first), second));
                any.map(|_| Self::ShortYear)
            }
            _ => None,
        }
    }
}

fn without_weekday(cell: &str) -> &str {
    let is_weekday =
        |word: &str| strtime::parse(if word.len() == 3 { "%a" } else { "%A" }, word).is_ok();
    match cell.split_once(' ') {
        Some((word, rest))
            if word.starts_with(char::is_alphabetic) && is_weekday(word.trim_end_matches(',')) =>
        {
            rest
        }
        _ => cell,
    }
}

/// The clock starts with the digits before the first colon.
fn split_at_clock(cell: &str) -> (&str, Option<&str>) {
    let Some(colon) = cell.find(':') else { return (cell, None) };
    let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    (date.trim_end_matches(['T', ' ', ',']), Some(&cell[date.len()..]))
}

fn three_parts(date: &str) -> Option<[&str; 3]> {
    if !date.starts_with(char::is_alphanumeric) || !date.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_named = || date.contains(char::is_alphabetic);
    // SAS and Stata write `05JAN2024`.
    if date.len() == "05JAN2024".len() && date.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return is_named().then(|| [&date[..2], &date[2..5], &date[5..]]);
    }
    if date.contains([' ', ',']) && !date.contains('.') && !is_named() {
        return None;
    }
    let mut parts = date.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let three = [parts.next()?, parts.next()?, parts.next()?];
    parts.next().is_none().then_some(three)
}

fn small_number<T: std::str::FromStr>(part: &str, most_digits: usize) -> Option<T> {
    let is_digits = part.len() <= most_digits && part.bytes().all(|byte| byte.is_ascii_digit());
    part.parse().ok().filter(|_| is_digits)
}

fn month_of_name(name: &str) -> Option<i8> {
    let format = if name.len() == 3 { "%b" } else { "%B" };
    name.starts_with(char::is_alphabetic).then(|| strtime::parse(format, name).ok()?.month())?
}

/// A time of day, and its offset from UTC in seconds.
fn parse_clock(clock: &str) -> Option<(Time, Option<i32>)> {
    // The offset before a zone's name in brackets says all that is needed.
    let clock = clock.split_once('[').map_or(clock, |(clock, _)| clock);
    let zone_start = clock.find(['Z', 'U', 'G', '+', '-']).unwrap_or(clock.len());
    let (time, zone) = clock.split_at(zone_start);
    let offset = match zone {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(0),
        _ => {
            let offset = |format: &&str| strtime::parse(format, zone).ok()?.offset();
            Some(["%:z", "%z", "%:::z"].iter().find_map(offset)?.seconds())
        }
    };
    let time = time.trim_end();
    // `1:5` is a ratio.
    time.split(':').nth(1).filter(|minutes| minutes.len() >= 2)?;
    let formats = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S%.f %p"];
    let informal = || formats.iter().find_map(|format| Time::strptime(format, time).ok());
    Some((time.parse().ok().or_else(informal)?, offset))
}
