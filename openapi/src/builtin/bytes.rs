//! Byte strings in JSON, read as leniently as Go reads them.

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};

const LENIENT: GeneralPurpose =
    GeneralPurpose::new(&alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

/// Rewrites base64 as Go would write it back, or returns the offset that Go reports as illegal.
pub(super) fn canonicalize(text: &mut String) -> Result<(), usize> {
    if STANDARD.decode(&text).is_ok() {
        return Ok(());
    }
    let symbols = || text.bytes().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n'));
    let unwrapped: Vec<u8> = symbols().map(|(_, byte)| byte).collect();
    let bytes = LENIENT.decode(unwrapped).map_err(|_| illegal_offset(symbols(), text.len()))?;
    *text = STANDARD.encode(bytes);
    Ok(())
}

fn illegal_offset(mut symbols: impl Iterator<Item = (usize, u8)>, length: usize) -> usize {
    let mut in_group = 0;
    while let Some((offset, byte)) = symbols.next() {
        match (byte, in_group) {
            (b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/', _) => {
                in_group = (in_group + 1) % 4;
            }
            (b'=', 2) => {
                return match symbols.next() {
                    Some((_, b'=')) => symbols.next().map_or(length, |(offset, _)| offset),
                    Some((offset, _)) => offset - 1,
                    None => length,
                };
            }
            (b'=', 3) => return symbols.next().map_or(length, |(offset, _)| offset),
            _ => return offset,
        }
    }
    length - in_group
}
