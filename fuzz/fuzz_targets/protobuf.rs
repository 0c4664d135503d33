//! The first byte picks a kind. The rest is a whole body, and also the message in an envelope.
#![no_main]

use std::sync::LazyLock;

use openapi::builtin::{self, BuiltinType};

static KINDS: LazyLock<Vec<&BuiltinType>> =
    LazyLock::new(|| builtin::resources().filter_map(|resource| resource.r#type()).collect());
const MAGIC: &[u8] = b"k8s\0";
/// The tag of the envelope's field `raw`.
const RAW: u8 = 0x12;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let r#type = KINDS[usize::from(choice) % KINDS.len()];
    let _ = builtin::decode_protobuf(rest, r#type);

    let length = [rest.len() as u8 | 0x80, (rest.len() >> 7) as u8];
    let _ = builtin::decode_protobuf(&[MAGIC, &[RAW], &length, rest].concat(), r#type);
});
