//! The records of a protobuf message.

use std::fmt::Display;
use std::iter;

use prost::encoding::{WireType, decode_varint, encode_key, encode_varint};

pub(super) const MAGIC: &[u8] = b"k8s\0";

/// What is wrong with a message.
pub(super) struct Fault(pub String);

impl Fault {
    pub fn proto(cause: impl Display) -> Self {
        Self(format!("proto: {cause}"))
    }

    fn truncated() -> Self {
        Self("unexpected EOF".to_owned())
    }
}

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub number: u32,
    wire_type: WireType,
    /// The value of a varint.
    varint: u64,
    /// The value of any other wire type.
    bytes: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn varint(&self, name: &str) -> Result<u64, Fault> {
        self.check(WireType::Varint, name).map(|()| self.varint)
    }

    pub fn fixed64(&self, name: &str) -> Result<u64, Fault> {
        self.check(WireType::SixtyFourBit, name)?;
        self.bytes.try_into().map(u64::from_le_bytes).map_err(|_| Fault::truncated())
    }

    pub fn bytes(&self, name: &str) -> Result<&'a [u8], Fault> {
        self.check(WireType::LengthDelimited, name).map(|()| self.bytes)
    }

    /// Go takes any bytes for a string, and replaces the invalid ones when it writes JSON.
    pub fn text(&self, name: &str) -> Result<String, Fault> {
        self.bytes(name).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// This record, or if it is a packed list of numbers, a record for each.
    pub fn unpacked(self, is_number: bool) -> impl Iterator<Item = Result<Self, Fault>> {
        let is_packed = is_number && self.wire_type == WireType::LengthDelimited;
        let mut packed = Records::new(if is_packed { self.bytes } else { &[] });
        let numbers = iter::from_fn(move || {
            let varint = (!packed.rest.is_empty()).then(|| packed.varint())?;
            Some(varint.map(|varint| Self { wire_type: WireType::Varint, varint, ..self }))
        });
        (!is_packed).then_some(Ok(self)).into_iter().chain(numbers)
    }

    fn check(&self, wire_type: WireType, name: &str) -> Result<(), Fault> {
        if self.wire_type == wire_type {
            return Ok(());
        }
        let found = self.wire_type as u8;
        Err(Fault::proto(format_args!("wrong wireType = {found} for field {name}")))
    }
}

/// Iterates over the records of a message, and ends after an error.
pub(super) struct Records<'a> {
    rest: &'a [u8],
}

impl<'a> Records<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self { rest: message }
    }

    fn read(&mut self) -> Result<Record<'a>, Fault> {
        let key = self.varint()?;
        let number = u32::try_from(key >> 3).ok().filter(|&number| number > 0);
        let number =
            number.ok_or_else(|| Fault::proto(format_args!("illegal tag {}", key >> 3)))?;
        let (wire_type, varint, length) = match WireType::try_from(key & 7) {
            Ok(wire_type @ WireType::Varint) => (wire_type, self.varint()?, 0),
            Ok(wire_type @ WireType::LengthDelimited) => (wire_type, 0, self.varint()?),
            Ok(wire_type @ WireType::SixtyFourBit) => (wire_type, 0, 8),
            Ok(wire_type @ WireType::ThirtyTwoBit) => (wire_type, 0, 4),
            // No Kubernetes type has ever had a group.
            _ => return Err(Fault::proto(format_args!("illegal wireType {}", key & 7))),
        };
        let bytes = usize::try_from(length).ok().and_then(|length| self.rest.split_off(..length));
        Ok(Record { number, wire_type, varint, bytes: bytes.ok_or_else(Fault::truncated)? })
    }

    fn varint(&mut self) -> Result<u64, Fault> {
        const LONGEST: usize = 10;
        let fits = self.rest.len() >= LONGEST;
        decode_varint(&mut self.rest)
            .map_err(|_| if fits { Fault::proto("integer overflow") } else { Fault::truncated() })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.read().inspect_err(|_| self.rest = &[]))
    }
}

pub(super) fn put_varint(number: u8, value: i64, out: &mut Vec<u8>) {
    encode_key(number.into(), WireType::Varint, out);
    encode_varint(value.cast_unsigned(), out);
}

pub(super) fn put_bytes(number: u8, bytes: &[u8], out: &mut Vec<u8>) {
    encode_key(number.into(), WireType::LengthDelimited, out);
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Begins a field whose length isn't known yet, and returns where its content starts.
pub(super) fn open(number: u8, out: &mut Vec<u8>) -> usize {
    put_bytes(number, &[], out);
    out.len()
}

/// Fills in the length of the field that was opened at `start`.
pub(super) fn close(start: usize, out: &mut Vec<u8>) {
    let end = out.len();
    let extra = prost::length_delimiter_len(end - start) - 1;
    if extra > 0 {
        out.resize(end + extra, 0);
        out.copy_within(start..end, start + extra);
    }
    encode_varint((end - start) as u64, &mut &mut out[start - 1..]);
}
