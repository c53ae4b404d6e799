//! Tokens.

use super::ast::BinaryOp;
use super::keywords::Keyword;
use super::{Names, Symbol};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// The spelling of a name, keyword or number.
    pub symbol: Symbol,
    /// Where it is written or, for the body of a macro, where that macro is used.
    pub span: Span,
    pub follows_space: bool,
    pub starts_line: bool,
    /// It names a macro that was being expanded when it was met, so it is never replaced.
    pub spent: bool,
}

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, span: Span) -> Token {
        Token { kind, symbol, span, follows_space: false, starts_line: false, spent: false }
    }

    pub fn end(span: Span) -> Token {
        Token::new(Kind::End, Symbol::NONE, span)
    }

    /// How it is written. A stray character or quoted text is not kept, and gives `?`.
    pub fn spelling(&self, names: &Names) -> String {
        match self.kind {
            Kind::Name | Kind::Keyword(_) | Kind::Number => names[self.symbol].to_owned(),
            Kind::Assign(Some(op)) => format!("{}=", op.text()),
            other => other.text().unwrap_or("?").to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, Eq)]
#[repr(u8)]
pub enum Kind {
    Name,
    /// Only the parser tells these from names.
    Keyword(Keyword),
    /// Anything that starts as a number does. The parser reads its value.
    Number,
    /// Text in double quotes, which only `#include` takes.
    Quoted,
    Operator(BinaryOp),
    /// `=`, or an operator with `=`.
    Assign(Option<BinaryOp>),
    Increment,
    Decrement,
    Bang,
    Tilde,
    Question,
    Colon,
    Semicolon,
    Comma,
    Dot,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Hash,
    Paste,
    /// A character that GLSL does not have.
    Stray,
    /// The end of the expansion of the macro that the token names. It never leaves the preprocessor.
    EndOfMacro,
    End,
}

/// The derived comparison is too large to inline. This one shrinks to a test of one byte against punctuation.
impl PartialEq for Kind {
    #[inline(always)]
    fn eq(&self, other: &Kind) -> bool {
        match (self, other) {
            (Kind::Keyword(a), Kind::Keyword(b)) => a == b,
            (Kind::Operator(a), Kind::Operator(b)) => a == b,
            (Kind::Assign(a), Kind::Assign(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Kind {
    /// How punctuation is written.
    pub fn text(self) -> Option<&'static str> {
        Some(match self {
            Kind::Operator(op) => op.text(),
            Kind::Assign(None) => "=",
            Kind::Increment => "++",
            Kind::Decrement => "--",
            Kind::Bang => "!",
            Kind::Tilde => "~",
            Kind::Question => "?",
            Kind::Colon => ":",
            Kind::Semicolon => ";",
            Kind::Comma => ",",
            Kind::Dot => ".",
            Kind::OpenParen => "(",
            Kind::CloseParen => ")",
            Kind::OpenBracket => "[",
            Kind::CloseBracket => "]",
            Kind::OpenBrace => "{",
            Kind::CloseBrace => "}",
            Kind::Hash => "#",
            Kind::Paste => "##",
            _ => return None,
        })
    }
}

impl BinaryOp {
    /// Operators with a higher number bind more tightly.
    pub(super) fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Or => 1,
            Xor => 2,
            And => 3,
            BitOr => 4,
            BitXor => 5,
            BitAnd => 6,
            Eq | Ne => 7,
            Lt | Gt | Le | Ge => 8,
            Shl | Shr => 9,
            Add | Sub => 10,
            Mul | Div | Rem => 11,
        }
    }
}
