//! The delimiters.

/// What separates the fields of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delimiter {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// A tab.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Whitespace,
}

impl Delimiter {
    pub(super) const ALL: [Self; 5] =
        [Self::Comma, Self::Semicolon, Self::Tab, Self::Pipe, Self::Whitespace];

    /// The bytes that separate fields. Only for white space do the two differ.
    #[inline]
    pub(super) fn bytes(self) -> [u8; 2] {
        match self {
            Self::Comma => [b','; 2],
            Self::Semicolon => [b';'; 2],
            Self::Tab => [b'\t'; 2],
            Self::Pipe => [b'|'; 2],
            Self::Whitespace => *b" \t",
        }
    }

    #[inline]
    pub(super) fn ends_field(self, byte: u8) -> bool {
        let [first, second] = self.bytes();
        byte == first || byte == second || byte == b'\n'
    }

    #[inline]
    pub(super) fn is_padding(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'\r') && !self.ends_field(byte)
    }
}
