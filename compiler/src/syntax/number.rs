//! The values of numeric literals.

use super::limits::MAX_TOKEN_BYTES;

/// A literal's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(u32),
    Uint(u32),
    Float { value: f32, suffixed: bool },
}

/// Reads a token that starts as a number does, or says what is wrong with it.
pub fn read(text: &str) -> Result<Number, &'static str> {
    if text.len() > MAX_TOKEN_BYTES {
        return Err("it is longer than the limit on a token");
    }
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    if hexadecimal.is_none() && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
        return float(text);
    }
    let (digits, radix) = match hexadecimal {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    let unsigned = digits.strip_suffix(['u', 'U']);
    let digits = unsigned.unwrap_or(digits);
    match u32::from_str_radix(digits, radix) {
        Ok(value) if unsigned.is_some() => Ok(Number::Uint(value)),
        Ok(value) => Ok(Number::Int(value)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Err("it does not fit in 32 bits"),
        Err(_) if radix == 16 => Err("`0x` must be followed by hexadecimal digits"),
        Err(_) if digits.bytes().all(|byte| byte.is_ascii_digit()) => Err("a leading `0` makes it octal"),
        Err(_) if digits.ends_with(['f', 'F']) => Err("a float needs a point or an exponent"),
        Err(_) => Err("an integer's only suffix is `u`, and a name cannot start with a digit"),
    }
}

fn float(text: &str) -> Result<Number, &'static str> {
    if text.ends_with("lf") || text.ends_with("LF") {
        return Err("BVM does not support doubles");
    }
    let bare = text.strip_suffix(['f', 'F']);
    match bare.unwrap_or(text).parse() {
        Ok(value) => Ok(Number::Float { value, suffixed: bare.is_some() }),
        Err(_) => Err("an exponent needs digits, and a float's only suffix is `f`"),
    }
}
