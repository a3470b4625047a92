//! Finds where a JSON value ends, checking its syntax on the way. Most of a request is skipped, so most
//! of the module's instructions are spent here.

use std::num::NonZeroUsize;

/// Twice what Kubewarden's host passes on, and far less than the stack holds.
pub(super) const MAX_DEPTH: u32 = 256;

/// The position after a value, or none if the text is invalid. It fits one register.
pub(super) type End = Option<NonZeroUsize>;

#[inline(always)]
fn next(at: usize) -> usize {
    at.wrapping_add(1)
}

/// The next byte that is not white space, and its position. The end of the text reads as 0.
#[inline(always)]
pub(super) fn token(bytes: &[u8], at: usize) -> (u8, usize) {
    match bytes.get(at) {
        Some(&byte) if byte > b' ' => (byte, at),
        _ => {
            let at = end_of_space(bytes, at);
            (bytes.get(at).copied().unwrap_or(0), at)
        }
    }
}

#[inline(never)]
fn end_of_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at = next(at);
    }
    at
}

#[inline(always)]
pub(super) fn value(bytes: &[u8], at: usize, depth_left: u32) -> End {
    match token(bytes, at) {
        (b'"', at) => string(bytes, at),
        (b'{', at) => collection(bytes, at, b'}', depth_left),
        (b'[', at) => collection(bytes, at, b']', depth_left),
        (_, at) => word(bytes, at),
    }
}

fn collection(bytes: &[u8], open: usize, close: u8, depth_left: u32) -> End {
    let depth_left = depth_left.checked_sub(1)?;
    let (first, mut at) = token(bytes, next(open));
    if first == close {
        return NonZeroUsize::new(next(at));
    }
    loop {
        if close == b'}' {
            let (b'"', key) = token(bytes, at) else { return None };
            let (b':', colon) = token(bytes, string(bytes, key)?.get()) else { return None };
            at = next(colon);
        }
        match token(bytes, value(bytes, at, depth_left)?.get()) {
            (b',', comma) => at = next(comma),
            (byte, end) => return NonZeroUsize::new(next(end)).filter(|_| byte == close),
        }
    }
}

/// `at` is the opening quote.
#[inline(always)]
pub(super) fn string(bytes: &[u8], at: usize) -> End {
    let mut at = end_of_plain_run(bytes, next(at));
    while bytes.get(at) != Some(&b'"') {
        at = end_of_plain_run(bytes, escape(bytes, at)?.get());
    }
    NonZeroUsize::new(next(at))
}

fn escape(bytes: &[u8], at: usize) -> End {
    let length = match bytes.get(at..)? {
        [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
        [b'\\', b'u', digits @ ..] if digits.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
        _ => return None,
    };
    NonZeroUsize::new(at.wrapping_add(length))
}

/// The position of the next quote, backslash or control character, testing eight bytes at a time.
#[inline(always)]
pub(super) fn end_of_plain_run(bytes: &[u8], mut at: usize) -> usize {
    const fn each(byte: u8) -> u64 {
        u64::from_ne_bytes([byte; 8])
    }
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Flipping bit 1 moves the quote next to the controls, so one subtraction finds both.
        let quote_or_control = (word ^ const { each(2) }).wrapping_sub(const { each(0x21) });
        let backslash = (word ^ const { each(b'\\') }).wrapping_sub(const { each(1) });
        let stops = (quote_or_control | backslash) & !word & const { each(0x80) };
        if stops != 0 {
            return at.wrapping_add((stops.trailing_zeros() / 8) as usize);
        }
        at = at.wrapping_add(8);
    }
    while bytes.get(at).is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        at = next(at);
    }
    at
}

/// A number, `true`, `false` or `null`.
fn word(bytes: &[u8], at: usize) -> End {
    let length = match bytes.get(at..)? {
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => 4,
        [b'f', b'a', b'l', b's', b'e', ..] => 5,
        [b'-', ..] => return number(bytes, next(at)),
        _ => return number(bytes, at),
    };
    NonZeroUsize::new(at.wrapping_add(length))
}

fn number(bytes: &[u8], at: usize) -> End {
    let mut at = if bytes.get(at) == Some(&b'0') { next(at) } else { digits(bytes, at)?.get() };
    if bytes.get(at) == Some(&b'.') {
        at = digits(bytes, next(at))?.get();
    }
    match bytes.get(at..)? {
        [b'e' | b'E', b'+' | b'-', ..] => digits(bytes, at.wrapping_add(2)),
        [b'e' | b'E', ..] => digits(bytes, next(at)),
        _ => NonZeroUsize::new(at),
    }
}

fn digits(bytes: &[u8], start: usize) -> End {
    let mut at = start;
    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
        at = next(at);
    }
    NonZeroUsize::new(at).filter(|_| at > start)
}
