//! Scalars as text and as words. Flags, JSON and CSV all spell them the same way.

use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use bvm::{Port, Role, Scalar};

/// The scalars in a text such as `1,2,3`, `[[1, 2], [3, 4]]` or `"nan"`.
pub fn scalars(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| matches!(c, '[' | ']' | '(' | ')' | ',') || c.is_whitespace());
    pieces.filter(|piece| !piece.is_empty()).map(|piece| piece.trim_matches('"'))
}

/// Appends the words of one value of a port.
pub fn parse_value(text: &str, port: &Port, words: &mut Vec<u32>) -> Result<()> {
    let start = words.len();
    for scalar in scalars(text) {
        words.push(parse(scalar, port.scalar)?);
    }
    let given = words.len() - start;
    if lacks_alpha(port, given) {
        words.push(OPAQUE);
    } else {
        ensure!(given == port.width(), "expected {}, found {given}", count(port.width(), "value"));
    }
    Ok(())
}

/// The alpha of a colour that is given as three numbers.
pub const OPAQUE: u32 = 1f32.to_bits();

/// Whether `given` numbers are a colour without its alpha.
pub fn lacks_alpha(port: &Port, given: usize) -> bool {
    port.role == Role::Color && port.width() == 4 && given == 3
}

/// The word that a text stands for.
pub fn parse(text: &str, scalar: Scalar) -> Result<u32> {
    ensure!(!text.is_empty(), "the value is missing");
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    match scalar {
        // Straight to `f32`: going through `f64` would round twice.
        Scalar::Float => match text.parse::<f32>() {
            Ok(x) if x.is_infinite() && text.ends_with(|c: char| c.is_ascii_digit()) => {
                bail!("{} is too large for a 32-bit float", quote(text))
            }
            Ok(x) => Ok(x.to_bits()),
            Err(_) => bail!("{} is not a number", quote(text)),
        },
        Scalar::Bool if is("true") || is("yes") => Ok(1),
        Scalar::Bool if is("false") || is("no") => Ok(0),
        _ => match text.parse().ok().and_then(|number| scalar.word(number)) {
            Some(word) => Ok(word),
            None => bail!("{} is not {}", quote(text), describe(scalar)),
        },
    }
}

/// The number that a text stands for, where its type is not known yet. It suits an integer and a float alike.
pub fn parse_number(text: &str) -> Result<f64> {
    let read_as = |scalar: Scalar| parse(text, scalar).map(|word| scalar.number(word));
    let rounded = read_as(Scalar::Float).or_else(|error| read_as(Scalar::Bool).or(Err(error)))?;
    // The exact number serves unless a float made from it, being rounded twice, would differ.
    Ok(text.parse().ok().filter(|&exact: &f64| exact as f32 == rounded as f32).unwrap_or(rounded))
}

/// What a value of a type must be, for messages.
pub fn describe(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Float => "a number",
        Scalar::Int => "a whole number from -2147483648 to 2147483647",
        Scalar::Uint => "a whole number from 0 to 4294967295",
        Scalar::Bool => "true or false",
    }
}

/// Writes the shortest text that reads back as `word`. A float that is not finite goes between `quotes`.
pub fn write(output: &mut impl Write, word: u32, scalar: Scalar, quotes: &str) -> io::Result<()> {
    match scalar {
        Scalar::Float => match f32::from_bits(word) {
            x if x.is_finite() => output.write_all(ryu::Buffer::new().format_finite(x).as_bytes()),
            x if x.is_nan() => write!(output, "{quotes}nan{quotes}"),
            x => write!(output, "{quotes}{x}{quotes}"),
        },
        Scalar::Int => write!(output, "{}", word.cast_signed()),
        Scalar::Uint => write!(output, "{word}"),
        Scalar::Bool => write!(output, "{}", word != 0),
    }
}

/// A user's text in a message, cut short if it is long.
pub fn quote(text: &str) -> String {
    let shown: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(60).is_some() { "…" } else { "" })
}

/// "1 value", "2 values".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
