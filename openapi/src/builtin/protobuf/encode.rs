//! JSON to protobuf messages in one pass, with no tree in between.
//!
//! Each field is encoded as it arrives. When its struct ends, the pieces are put in the order of
//! their numbers, with the zero values that Go writes and JSON leaves out.

use std::ops::Range;
use std::{fmt, mem};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::DateTime;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::wire::{close, open, put_bytes, put_varint};
use crate::builtin::rows::{Alternative, BuiltinType, Form, Ty};

/// The buffers of an encoder, which it keeps from one object to the next.
#[derive(Default)]
pub(super) struct Messages {
    out: Vec<u8>,
    /// Where in `out` each field of each open struct is.
    pieces: Vec<Range<usize>>,
    unordered: Vec<u8>,
}

impl Messages {
    /// Appends `json` to `out` as the field `number`.
    pub fn append(
        &mut self,
        t: &BuiltinType,
        number: u8,
        json: &[u8],
        out: &mut Vec<u8>,
    ) -> serde_json::Result<()> {
        let json = str::from_utf8(json).map_err(de::Error::custom)?;
        mem::swap(&mut self.out, out);
        let outcome =
            self.field(number, t.ty()).deserialize(&mut serde_json::Deserializer::from_str(json));
        mem::swap(&mut self.out, out);
        outcome
    }

    fn field(&mut self, number: u8, ty: Ty) -> FieldSeed<'_> {
        FieldSeed { messages: self, number, ty }
    }

    /// Writes the field `number` as a message that `fill` gives the fields of.
    fn message<T>(&mut self, number: u8, fill: impl FnOnce(&mut Self) -> T) -> T {
        let start = open(number, &mut self.out);
        let outcome = fill(self);
        close(start, &mut self.out);
        outcome
    }

    /// Writes a zero value, unless something was written after `start`.
    fn or_zero(&mut self, start: usize, number: u8, ty: Ty) {
        if self.out.len() > start {
            return;
        }
        match ty.form() {
            Form::Bytes | Form::List(_) | Form::Map(_) => {}
            Form::Bool | Form::Int32 | Form::Int64 => put_varint(number, 0, &mut self.out),
            Form::Double => prost::encoding::double::encode(number.into(), &0.0, &mut self.out),
            Form::Quantity => self.message(number, |this| put_bytes(1, b"0", &mut this.out)),
            Form::IntOrString => self.int_or_string(number, Ok(0)),
            Form::Struct(t) => self.message(number, |this| {
                let (start, first) = this.open_struct(&t);
                this.close_struct(&t, start, first);
            }),
            _ => put_bytes(number, b"", &mut self.out),
        }
    }

    fn int_or_string(&mut self, number: u8, value: Result<i64, &str>) {
        self.message(number, |this| {
            put_varint(1, value.is_err().into(), &mut this.out);
            put_varint(2, value.unwrap_or(0), &mut this.out);
            put_bytes(3, value.err().unwrap_or("").as_bytes(), &mut this.out);
        });
    }

    /// Returns where its bytes start, and where its pieces do.
    fn open_struct(&mut self, t: &BuiltinType) -> (usize, usize) {
        let first = self.pieces.len();
        self.pieces.resize(first + t.fields().len(), 0..0);
        (self.out.len(), first)
    }

    fn close_struct(&mut self, t: &BuiltinType, start: usize, first: usize) {
        let mut unordered = mem::take(&mut self.unordered);
        unordered.clear();
        unordered.extend_from_slice(&self.out[start..]);
        self.out.truncate(start);

        // The number and the start of each inlined struct that is open.
        let mut inlined: Vec<(u8, usize)> = Vec::new();
        let fields = t.fields();
        for index in fields.iter().map(|field| usize::from(field.by_number)) {
            let Some((&number, outer)) = fields[index].number_path().split_last() else { continue };
            let shared =
                inlined.iter().zip(outer).take_while(|(open, next)| open.0 == **next).count();
            inlined.drain(shared..).rev().for_each(|(_, start)| close(start, &mut self.out));
            inlined.extend(outer[shared..].iter().map(|&next| (next, open(next, &mut self.out))));

            let piece = self.pieces[first + index].clone();
            if !piece.is_empty() {
                self.out.extend_from_slice(&unordered[piece.start - start..piece.end - start]);
            } else if !fields[index].is_pointer() {
                self.or_zero(self.out.len(), number, fields[index].ty);
            }
        }
        inlined.into_iter().rev().for_each(|(_, start)| close(start, &mut self.out));
        self.pieces.truncate(first);
        self.unordered = unordered;
    }

    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        t: &BuiltinType,
        mut map: A,
    ) -> Result<(), A::Error> {
        let (start, first) = self.open_struct(t);
        let position = |name: &str| t.fields().iter().position(|field| field.name.is(name));
        while let Some(index) = map.next_key_seed(Key(position))? {
            let numbered =
                index.and_then(|index| Some((index, *t.fields()[index].number_path().last()?)));
            let Some((index, number)) = numbered else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let before = self.out.len();
            map.next_value_seed(self.field(number, t.fields()[index].ty))?;
            self.pieces[first + index] = before..self.out.len();
        }
        self.close_struct(t, start, first);
        Ok(())
    }

    fn entries<'de, A: MapAccess<'de>>(
        &mut self,
        number: u8,
        ty: Ty,
        mut map: A,
    ) -> Result<(), A::Error> {
        while let Some(entry) = map.next_key_seed(Key(|key: &str| {
            let entry = open(number, &mut self.out);
            put_bytes(1, key.as_bytes(), &mut self.out);
            entry
        }))? {
            let before = self.out.len();
            match ty.form() {
                // Protobuf has no map of lists, so the list is the first field of a message.
                Form::List(_) => self.message(2, |this| map.next_value_seed(this.field(1, ty)))?,
                _ => map.next_value_seed(self.field(2, ty))?,
            }
            self.or_zero(before, 2, ty);
            close(entry, &mut self.out);
        }
        Ok(())
    }
}

/// Reads a JSON value and writes it as the field `number`. Null writes nothing.
struct FieldSeed<'a> {
    messages: &'a mut Messages,
    number: u8,
    ty: Ty,
}

impl<'de> DeserializeSeed<'de> for FieldSeed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        if !matches!(self.ty.form(), Form::Json | Form::RawExtension | Form::FieldsV1) {
            return json.deserialize_any(self);
        }
        if let Some(raw) = Option::<&RawValue>::deserialize(json)? {
            self.messages
                .message(self.number, |this| put_bytes(1, raw.get().as_bytes(), &mut this.out));
        }
        Ok(())
    }
}

impl FieldSeed<'_> {
    fn misfit<E: de::Error>(&self, found: &str) -> Result<(), E> {
        Err(E::invalid_type(de::Unexpected::Other(found), self))
    }
}

impl<'de> Visitor<'de> for FieldSeed<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}", self.ty)
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        match self.ty.form() {
            Form::Bool => put_varint(self.number, value.into(), &mut self.messages.out),
            Form::SchemaOr(Alternative::Flag) => {
                self.messages
                    .message(self.number, |this| put_varint(1, value.into(), &mut this.out));
            }
            _ => return self.misfit("boolean"),
        }
        Ok(())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        match self.ty.form() {
            Form::Int32 | Form::Int64 => put_varint(self.number, value, &mut self.messages.out),
            Form::IntOrString => self.messages.int_or_string(self.number, Ok(value)),
            _ => return self.visit_f64(value as f64),
        }
        Ok(())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        match value.try_into() {
            Ok(value) => self.visit_i64(value),
            Err(_) => self.visit_f64(value as f64),
        }
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        if self.ty.form() != Form::Double {
            return self.misfit("number");
        }
        prost::encoding::double::encode(self.number.into(), &value, &mut self.messages.out);
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let (number, form) = (self.number, self.ty.form());
        match form {
            Form::Text => put_bytes(number, text.as_bytes(), &mut self.messages.out),
            Form::IntOrString => self.messages.int_or_string(number, Err(text)),
            Form::Quantity => {
                self.messages.message(number, |this| put_bytes(1, text.as_bytes(), &mut this.out))
            }
            Form::Bytes => {
                let decode = |this: &mut Messages| STANDARD.decode_vec(text, &mut this.out);
                self.messages.message(number, decode).map_err(E::custom)?;
            }
            Form::Time | Form::MicroTime => {
                let instant = DateTime::parse_from_rfc3339(text).map_err(E::custom)?;
                self.messages.message(number, |this| {
                    put_varint(1, instant.timestamp(), &mut this.out);
                    put_varint(2, instant.timestamp_subsec_nanos().into(), &mut this.out);
                });
            }
            _ => return self.misfit("string"),
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let list = match self.ty.form() {
            Form::SchemaOr(Alternative::Schemas) => Ty::SCHEMAS,
            Form::SchemaOr(Alternative::Strings) => Ty::STRINGS,
            Form::List(item) => loop {
                let before = self.messages.out.len();
                if items.next_element_seed(self.messages.field(self.number, item))?.is_none() {
                    return Ok(());
                }
                self.messages.or_zero(before, self.number, item);
            },
            _ => return self.misfit("list"),
        };
        self.messages.message(self.number, |this| this.field(2, list).visit_seq(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.ty.form() {
            Form::Struct(t) => self.messages.message(self.number, |this| this.fields(&t, map)),
            Form::Map(entry) => self.messages.entries(self.number, entry, map),
            Form::SchemaOr(Alternative::Flag) => self.messages.message(self.number, |this| {
                put_varint(1, 1, &mut this.out);
                this.field(2, Ty::SCHEMA).visit_map(map)
            }),
            Form::SchemaOr(_) => {
                self.messages.message(self.number, |this| this.field(1, Ty::SCHEMA).visit_map(map))
            }
            _ => self.misfit("map"),
        }
    }
}

/// Hands the key of a map to a function, without copying it.
struct Key<F>(F);

impl<'de, T, F: FnOnce(&str) -> T> DeserializeSeed<'de> for Key<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<T, D::Error> {
        json.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for Key<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<T, E> {
        Ok(self.0(key))
    }
}
