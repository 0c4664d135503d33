//! The records of a protobuf message, borrowed from its bytes.

use prost::encoding::{WireType, decode_key, decode_varint};

use super::ProtobufError;

/// One occurrence of a field.
pub(super) struct Record<'a> {
    pub number: u32,
    wire_type: WireType,
    /// The value of a varint.
    varint: u64,
    /// The value of any other wire type.
    bytes: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn varint(&self, name: &str) -> Result<u64, ProtobufError> {
        self.check(WireType::Varint, name).map(|()| self.varint)
    }

    pub fn fixed64(&self, name: &str) -> Result<u64, ProtobufError> {
        self.check(WireType::SixtyFourBit, name)?;
        self.bytes.try_into().map(u64::from_le_bytes).map_err(|_| ProtobufError::Truncated)
    }

    pub fn bytes(&self, name: &str) -> Result<&'a [u8], ProtobufError> {
        self.check(WireType::LengthDelimited, name).map(|()| self.bytes)
    }

    /// Go takes any bytes for a string, and replaces the invalid ones when it writes JSON.
    pub fn text(&self, name: &str) -> Result<String, ProtobufError> {
        self.bytes(name).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    fn check(&self, wire_type: WireType, name: &str) -> Result<(), ProtobufError> {
        if self.wire_type == wire_type {
            return Ok(());
        }
        let found = self.wire_type as u8;
        Err(ProtobufError::Malformed(format!("wrong wireType = {found} for field {name}")))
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

    fn read(&mut self) -> Result<Record<'a>, ProtobufError> {
        let (number, wire_type) = decode_key(&mut self.rest)
            .map_err(|_| ProtobufError::Malformed("illegal tag".to_owned()))?;
        let (varint, length) = match wire_type {
            WireType::Varint => (self.varint()?, 0),
            WireType::LengthDelimited => (0, self.varint()?),
            WireType::SixtyFourBit => (0, 8),
            WireType::ThirtyTwoBit => (0, 4),
            WireType::StartGroup | WireType::EndGroup => {
                return Err(ProtobufError::Malformed("groups are not supported".to_owned()));
            }
        };
        let bytes = usize::try_from(length).ok().and_then(|length| self.rest.split_off(..length));
        Ok(Record { number, wire_type, varint, bytes: bytes.ok_or(ProtobufError::Truncated)? })
    }

    fn varint(&mut self) -> Result<u64, ProtobufError> {
        decode_varint(&mut self.rest).map_err(|_| ProtobufError::Truncated)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, ProtobufError>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.read().inspect_err(|_| self.rest = &[]))
    }
}
