//! Tables as text, CSV, Markdown and LaTeX.

use std::fmt;

/// Journals, and R, print no p-value below this.
const LEAST_PROBABILITY: f64 = 2e-16;
/// A p-value gets a star for each of these that it is under.
const STARS: [f64; 3] = [0.05, 0.01, 0.001];

/// Five significant digits, without an exponent where that is shorter.
pub(super) fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e7 => format!("{value:.*}", (4.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}

/// A number of observations or of degrees of freedom, which weights can make fractional.
pub(super) fn count(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { figure(value) }
}

pub(super) fn probability(value: f64) -> String {
    match value {
        ..LEAST_PROBABILITY => format!("< {LEAST_PROBABILITY:e}"),
        ..1e-4 => format!("{value:.1e}"),
        _ => format!("{value:.4}"),
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cell {
    Empty,
    Figure(f64),
    Count(f64),
    Probability(f64),
    /// An estimate, with the stars of its p-value.
    Starred(f64, Option<f64>),
    /// A standard error under its estimate.
    Bracketed(f64),
}

impl Cell {
    pub(super) fn of(kind: fn(f64) -> Self, value: Option<f64>) -> Self {
        value.filter(|value| !value.is_nan()).map_or(Self::Empty, kind)
    }

    /// The number and its stars.
    fn rounded(&self) -> (String, String) {
        let number = match *self {
            Self::Empty => String::new(),
            Self::Figure(value) | Self::Starred(value, _) => figure(value),
            Self::Count(value) => count(value),
            Self::Probability(value) => probability(value),
            Self::Bracketed(value) => format!("({})", figure(value)),
        };
        let Self::Starred(_, Some(p_value)) = *self else { return (number, String::new()) };
        (number, "*".repeat(STARS.iter().filter(|&&level| p_value < level).count()))
    }

    fn text(&self) -> String {
        let (number, stars) = self.rounded();
        number + &stars
    }

    fn exact(&self) -> String {
        match *self {
            Self::Empty => String::new(),
            Self::Count(value) => value.to_string(),
            Self::Figure(value)
            | Self::Probability(value)
            | Self::Starred(value, _)
            | Self::Bracketed(value) => {
                format!("{value:?}")
            }
        }
    }

    fn latex(&self) -> String {
        let (number, stars) = self.rounded();
        let number = match number.split_once('e') {
            _ if number.is_empty() => return number,
            Some((mantissa, rest)) => {
                let exponent = rest.trim_end_matches(')');
                format!(r"{mantissa} \times 10^{{{exponent}}}{}", &rest[exponent.len()..])
            }
            None => number.replace("inf", r"\infty"),
        };
        if stars.is_empty() { format!("${number}$") } else { format!("${number}$$^{{{stars}}}$") }
    }
}

/// A table of results, with a name for each row and column. It prints as aligned text.
///
/// In each format the names stay text, whatever characters they hold.
///
/// ```
/// use statlearn_linear_models::{Data, Ols};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
/// let table = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(["dose_mg"])?.table();
/// assert!(table.to_markdown().contains(r"| dose\_mg | 0.80000 |"));
/// assert!(table.to_csv().starts_with("term,estimate,std. error,t,p-value\n"));
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PrintedTable {
    header: Vec<String>,
    rows: Vec<(String, Vec<Cell>)>,
}

impl PrintedTable {
    /// The first heading is that of the rows' names.
    pub(super) fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { header: header.into_iter().map(|name| name.to_string()).collect(), rows: Vec::new() }
    }

    pub(super) fn push(&mut self, name: &str, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push((name.to_owned(), cells.into_iter().collect()));
    }

    /// The header and then each row.
    fn lines(&self, name: fn(&str) -> String, cell: fn(&Cell) -> String) -> Vec<Vec<String>> {
        let header = self.header.iter().map(|heading| name(heading)).collect();
        let row = |(first, cells): &(String, Vec<Cell>)| {
            [name(first)].into_iter().chain(cells.iter().map(cell)).collect()
        };
        [header].into_iter().chain(self.rows.iter().map(row)).collect()
    }

    /// CSV with every digit. A name that a spreadsheet would take for a formula, a number or a date
    /// gets an apostrophe before it.
    pub fn to_csv(&self) -> String {
        self.lines(csv_text, Cell::exact).iter().map(|line| line.join(",") + "\n").collect()
    }

    /// A table in GitHub's Markdown.
    pub fn to_markdown(&self) -> String {
        let mut lines = self.lines(markdown_text, |cell| cell.text().replace('*', r"\*"));
        let alignment = |column: usize| if column == 0 { ":--" } else { "--:" }.to_owned();
        lines.insert(1, (0..self.header.len()).map(alignment).collect());
        lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect()
    }

    /// A `tabular` environment, which needs no package.
    pub fn to_latex(&self) -> String {
        let lines = self.lines(latex_text, Cell::latex);
        let lines = Vec::from_iter(lines.iter().map(|line| line.join(" & ") + " \\\\\n"));
        format!(
            "\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}\n",
            "r".repeat(self.header.len() - 1),
            lines[0],
            lines[1..].concat()
        )
    }
}

fn on_one_line(name: &str) -> String {
    name.replace(char::is_control, " ")
}

fn csv_text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    let is_value =
        has_digit && (!name.contains(char::is_alphabetic) || name.trim().parse::<f64>().is_ok());
    let text = if is_formula || is_value { format!("'{name}") } else { name.to_owned() };
    // Some spreadsheets also split at semicolons and tabs.
    if text.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

fn markdown_text(name: &str) -> String {
    let escaped = |c: char| if r"\`*_[]<>|&~$".contains(c) { format!(r"\{c}") } else { c.into() };
    on_one_line(name).chars().map(escaped).collect()
}

fn latex_text(name: &str) -> String {
    let escaped = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{c}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${c}$"),
        // After the end of a row, these would be read as its options.
        '[' | '*' => format!("{{{c}}}"),
        'χ' => r"$\chi$".to_owned(),
        '²' => "$^2$".to_owned(),
        _ => c.into(),
    };
    on_one_line(name).chars().map(escaped).collect()
}

impl fmt::Display for PrintedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines(on_one_line, Cell::text);
        lines[0][0].clear();
        let width = |column: usize| {
            lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
        };
        let widths = Vec::from_iter((0..self.header.len()).map(width));
        let aligned = |line: &Vec<String>| {
            let padded = |(column, (cell, width)): (usize, (&String, &usize))| {
                let padding = " ".repeat(width - cell.chars().count());
                if column == 0 { format!("{cell}{padding}") } else { format!("  {padding}{cell}") }
            };
            line.iter()
                .zip(&widths)
                .enumerate()
                .map(padded)
                .collect::<String>()
                .trim_end()
                .to_owned()
        };
        f.write_str(&Vec::from_iter(lines.iter().map(aligned)).join("\n"))
    }
}
