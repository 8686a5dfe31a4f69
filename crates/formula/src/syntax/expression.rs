//! Expressions, and their one spelling, by which equal variables are known.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Not,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Plus,
    Minus,
    Times,
    Over,
    In,
    Quotient,
    Modulo,
    Colon,
    Power,
}

impl Operator {
    /// Each with its symbol, which comes before any other that it starts with.
    pub const SYMBOLS: [(&str, Self); 19] = [
        ("|", Self::Or),
        ("&", Self::And),
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("!", Self::Not),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("<", Self::Less),
        (">", Self::Greater),
        ("+", Self::Plus),
        ("-", Self::Minus),
        ("^", Self::Power),
        ("**", Self::Power),
        ("*", Self::Times),
        ("/", Self::Over),
        ("%in%", Self::In),
        ("%/%", Self::Quotient),
        ("%%", Self::Modulo),
        (":", Self::Colon),
    ];

    /// How tightly a sign binds: less than a power, and more than anything else.
    pub const SIGN: u8 = 9;

    /// How tightly it binds, as in R.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Not => 3,
            Self::Equal
            | Self::Unequal
            | Self::AtMost
            | Self::AtLeast
            | Self::Less
            | Self::Greater => 4,
            Self::Plus | Self::Minus => 5,
            Self::Times | Self::Over => 6,
            Self::In | Self::Quotient | Self::Modulo => 7,
            Self::Colon => 8,
            Self::Power => Self::SIGN + 1,
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = Self::SYMBOLS.iter().find(|(_, operator)| operator == self);
        f.write_str(entry.map_or("", |(symbol, _)| symbol))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expression {
    pub form: Form,
    /// Its bytes in the formula.
    pub span: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    Number(f64),
    Boolean(bool),
    Text(String),
    Name(String),
    /// All other columns.
    Dot,
    Bracket(Box<Expression>),
    Unary(Operator, Box<Expression>),
    /// Operators of one precedence, from left to right. A long sum is so no deep tree.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
    Call(String, Vec<Argument>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Argument {
    pub name: Option<String>,
    pub value: Expression,
}

impl Expression {
    /// A column, at no place in any formula.
    pub fn column(name: &str) -> Self {
        Self { form: Form::Name(name.to_owned()), span: 0..0 }
    }

    /// Its name in a table of results: as it is written, but a column without back-quotes.
    pub fn label(&self) -> String {
        match &self.form {
            Form::Name(name) => name.clone(),
            _ => self.to_string(),
        }
    }

    /// The arguments, if it is a call of this function.
    pub fn call_of(&self, function: &str) -> Option<&[Argument]> {
        match &self.form {
            Form::Call(name, arguments) if name == function => Some(arguments),
            _ => None,
        }
    }

    /// Adds the names in it to a list.
    pub fn collect_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        match &self.form {
            Form::Name(name) => names.push(name),
            Form::Bracket(inner) | Form::Unary(_, inner) => inner.collect_names(names),
            Form::Chain(first, rest) => {
                first.collect_names(names);
                rest.iter().for_each(|(_, operand)| operand.collect_names(names));
            }
            Form::Call(_, arguments) => arguments.iter().for_each(|a| a.value.collect_names(names)),
            Form::Number(_) | Form::Boolean(_) | Form::Text(_) | Form::Dot => {}
        }
    }
}

pub(super) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

fn quoted(text: &str, quote: char) -> String {
    format!("{quote}{}{quote}", text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}")))
}

/// A name as a formula must write it.
pub(crate) fn backquoted(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(is_in_name)
        && !matches!(name, "TRUE" | "FALSE" | "Inf");
    if is_plain { name.into() } else { quoted(name, '`').into() }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Number(f64::INFINITY) => f.write_str("Inf"),
            Form::Number(number) => write!(f, "{number}"),
            Form::Boolean(value) => f.write_str(if *value { "TRUE" } else { "FALSE" }),
            Form::Text(text) => f.write_str(&quoted(text, '"')),
            Form::Name(name) => f.write_str(&backquoted(name)),
            Form::Dot => f.write_str("."),
            Form::Bracket(inner) => write!(f, "({inner})"),
            Form::Unary(operator, inner) => write!(f, "{operator}{inner}"),
            Form::Chain(first, rest) => {
                write!(f, "{first}")?;
                rest.iter().try_for_each(|(operator, operand)| match operator {
                    Operator::Over
                    | Operator::Power
                    | Operator::Colon
                    | Operator::Modulo
                    | Operator::Quotient => {
                        write!(f, "{operator}{operand}")
                    }
                    _ => write!(f, " {operator} {operand}"),
                })
            }
            Form::Call(function, arguments) => {
                write!(f, "{function}(")?;
                for (index, Argument { name, value }) in arguments.iter().enumerate() {
                    f.write_str(if index > 0 { ", " } else { "" })?;
                    name.iter().try_for_each(|name| write!(f, "{name} = "))?;
                    write!(f, "{value}")?;
                }
                f.write_str(")")
            }
        }
    }
}
