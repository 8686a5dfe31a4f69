//! Parses tokens by the precedence of their operators.

use std::ops::Range;

use statlearn_core::{Error, Result};

use super::expression::{Argument, Expression, Form, Operator};
use super::place::{mistake, pointing_at};
use super::tokens::{Token, tokens};
use crate::limits;

/// `response ~ predictors | absorbed`.
#[derive(Debug)]
pub(crate) struct Sides {
    pub response: Option<Expression>,
    pub predictors: Expression,
    pub absorbed: Option<Expression>,
}

/// Without a `~`, the whole text is the right side.
pub(crate) fn parse(text: &str) -> Result<Sides> {
    limits::check("the formula's length in bytes", text.len(), limits::BYTES)?;
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, depth: 0 };
    let has_left_side =
        parser.tokens.iter().position(|(token, _)| *token == Token::Mark('~')) > Some(0);
    let response = has_left_side.then(|| parser.expression(0)).transpose()?;
    if !parser.take(&Token::Mark('~')) && has_left_side {
        return Err(parser.expected("an operator or ~"));
    }
    let side = Operator::Or.precedence() + 1;
    let predictors = parser.expression(side)?;
    let absorbed =
        parser.take(&Token::Operator(Operator::Or)).then(|| parser.expression(side)).transpose()?;
    if *parser.peek() != Token::End {
        return Err(parser.expected("an operator or the end"));
    }
    Ok(Sides { response, predictors, absorbed })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn span(&self) -> &Range<usize> {
        &self.tokens[self.next].1
    }

    /// Passes over the next token, if it is this one.
    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expected(&self, what: &str) -> Error {
        let hint = match self.peek() {
            Token::Atom(Form::Name(_)) => {
                "; write a column with a space in its name between back-quotes"
            }
            Token::Mark('=') => "; write == to compare",
            _ => "",
        };
        mistake(self.text, self.span(), format!("{what} was expected{hint}"))
    }

    /// An expression from `start` to the last token taken.
    fn ending_here(&self, start: usize, form: Form) -> Expression {
        Expression { form, span: start..self.tokens[self.next - 1].1.end }
    }

    fn binary_operator(&self) -> Option<Operator> {
        match *self.peek() {
            Token::Operator(operator) if operator != Operator::Not => Some(operator),
            _ => None,
        }
    }

    /// An expression whose operators all have at least this precedence.
    fn expression(&mut self, least: u8) -> Result<Expression> {
        let mut left = self.operand()?;
        while let Some(level) =
            self.binary_operator().map(Operator::precedence).filter(|&level| level >= least)
        {
            let mut rest = Vec::new();
            while let Some(operator) =
                self.binary_operator().filter(|next| next.precedence() == level)
            {
                self.next += 1;
                // Only powers group from the right.
                let right = if operator == Operator::Power {
                    self.nested(level)?
                } else {
                    self.expression(level + 1)?
                };
                rest.push((operator, right));
            }
            left = self.ending_here(left.span.start, Form::Chain(Box::new(left), rest));
        }
        Ok(left)
    }

    fn nested(&mut self, least: u8) -> Result<Expression> {
        self.depth += 1;
        limits::check("the formula's depth", self.depth, limits::DEPTH)
            .map_err(|error| pointing_at(self.text, self.span(), &error))?;
        let inner = self.expression(least)?;
        self.depth -= 1;
        Ok(inner)
    }

    fn operand(&mut self) -> Result<Expression> {
        let start = self.span().start;
        let token = self.peek().clone();
        let form = match token {
            Token::Atom(form) => {
                self.next += 1;
                match form {
                    Form::Name(name) if self.take(&Token::Mark('(')) => {
                        Form::Call(name, self.arguments()?)
                    }
                    form => form,
                }
            }
            Token::Mark('(') => {
                self.next += 1;
                let inner = self.nested(0)?;
                if !self.take(&Token::Mark(')')) {
                    return Err(self.expected("an operator or )"));
                }
                Form::Bracket(Box::new(inner))
            }
            Token::Operator(sign @ (Operator::Plus | Operator::Minus | Operator::Not)) => {
                self.next += 1;
                let least = if sign == Operator::Not { sign.precedence() } else { Operator::SIGN };
                Form::Unary(sign, Box::new(self.nested(least)?))
            }
            _ => return Err(self.expected("a column, a number or (")),
        };
        Ok(self.ending_here(start, form))
    }

    /// The arguments of a call, and its closing bracket.
    fn arguments(&mut self) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        while !self.take(&Token::Mark(')')) {
            if !arguments.is_empty() && !self.take(&Token::Mark(',')) {
                return Err(self.expected("an operator, a comma or )"));
            }
            let name = match &self.tokens[self.next..] {
                [(Token::Atom(Form::Name(name)), _), (Token::Mark('='), _), ..] => {
                    Some(name.clone())
                }
                _ => None,
            };
            self.next += if name.is_some() { 2 } else { 0 };
            arguments.push(Argument { name, value: self.nested(0)? });
        }
        Ok(arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With a bracket around every operation.
    fn grouped(expression: &Expression) -> String {
        match &expression.form {
            Form::Chain(first, rest) => {
                rest.iter().fold(grouped(first), |left, (operator, right)| {
                    format!("[{left}{operator}{}]", grouped(right))
                })
            }
            Form::Unary(operator, inner) => format!("[{operator}{}]", grouped(inner)),
            _ => expression.to_string(),
        }
    }

    #[test]
    fn operators_bind_as_in_r() {
        for (text, expected) in [
            ("a + b * c : d ^ 2 - e", "[[a+[b*[c:[d^2]]]]-e]"),
            ("-a^b^-c", "[-[a^[b^[-c]]]]"),
            ("a / b %in% c : d", "[a/[b%in%[c:d]]]"),
            ("!a < b & -c:d", "[[![a<b]]&[[-c]:d]]"),
        ] {
            assert_eq!(grouped(&parse(text).unwrap().predictors), expected);
        }
    }

    #[test]
    fn a_variable_has_one_spelling() {
        let parsed = parse("f( `x`**2L,k=c(1e1,.50) , 'a\"b',`a b`)").unwrap().predictors;
        assert_eq!(parsed.to_string(), r#"f(x^2, k = c(10, 0.5), "a\"b", `a b`)"#);
    }
}
