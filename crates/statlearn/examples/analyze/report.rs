//! The report, as plain text and as one HTML page.

use std::fmt::Display;

use html_escape::encode_text;
use statlearn::Result;
use statlearn::plot::Picture;

const STYLE: &str = "body { font: 16px/1.5 sans-serif; color: #222; max-width: 1060px; margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 1px solid #ccc; margin-top: 1.6em } p { max-width: 50em }
pre { background: #f6f6f6; padding: 1em; overflow-x: auto; font-size: 14px }
figure { display: inline-block; margin: 0; max-width: 100%; vertical-align: top } figure > svg { max-width: 100%; height: auto }";

enum Block {
    Heading(String),
    Paragraph(String),
    Table(String),
    /// The name of its file, and its SVG.
    Picture(&'static str, String),
}

#[derive(Default)]
pub struct Report(Vec<Block>);

impl Report {
    pub fn heading(&mut self, text: impl Display) {
        self.0.push(Block::Heading(text.to_string()));
    }

    pub fn say(&mut self, text: impl Display) {
        self.0.push(Block::Paragraph(text.to_string()));
    }

    /// Text whose columns line up.
    pub fn table(&mut self, text: impl Display) {
        self.0.push(Block::Table(text.to_string().trim_end().to_owned()));
    }

    pub fn picture(&mut self, name: &'static str, picture: Picture) -> Result<()> {
        self.0.push(Block::Picture(name, picture.to_svg()?));
        Ok(())
    }

    /// A picture of which two fit side by side.
    pub fn small_picture(&mut self, name: &'static str, picture: Picture) -> Result<()> {
        self.picture(name, picture.size(520, 400))
    }

    pub fn pictures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|block| {
            if let Block::Picture(name, svg) = block { Some((*name, &**svg)) } else { None }
        })
    }

    pub fn to_text(&self) -> String {
        let text = |block: &Block| match block {
            Block::Heading(text) => format!("\n== {text}\n\n"),
            Block::Paragraph(text) | Block::Table(text) => format!("{text}\n\n"),
            Block::Picture(..) => String::new(),
        };
        self.0.iter().map(text).collect()
    }

    pub fn to_html(&self, title: &str) -> String {
        let html = |block: &Block| match block {
            Block::Heading(text) => format!("<h2>{}</h2>\n", encode_text(text)),
            Block::Paragraph(text) => format!("<p>{}</p>\n", encode_text(text)),
            Block::Table(text) => format!("<pre>\n{}</pre>\n", encode_text(text)),
            Block::Picture(_, svg) => format!("<figure>{svg}</figure>"),
        };
        let title = encode_text(title);
        let body = String::from_iter(self.0.iter().map(html));
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
             <style>{STYLE}</style>\n<h1>{title}</h1>\n{body}</html>\n"
        )
    }
}
