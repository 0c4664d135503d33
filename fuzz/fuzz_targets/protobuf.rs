//! The first byte picks a kind. The rest is a whole body, and also the message in an envelope.
#![no_main]

use openapi::builtin;

const KINDS: [(&str, &str); 9] = [
    ("v1", "Namespace"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("v1", "Event"),
    ("events.k8s.io/v1", "Event"),
    ("coordination.k8s.io/v1", "Lease"),
    ("autoscaling/v1", "Scale"),
    ("authorization.k8s.io/v1", "SelfSubjectAccessReview"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
];
const MAGIC: &[u8] = b"k8s\0";
/// The tag of the envelope's field `raw`.
const RAW: u8 = 0x12;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let (api_version, kind) = KINDS[usize::from(choice) % KINDS.len()];
    let r#type = builtin::find(api_version, kind).expect("the kind is built in");
    let _ = builtin::decode_protobuf(rest, r#type);

    let length = [rest.len() as u8 | 0x80, (rest.len() >> 7) as u8];
    let _ = builtin::decode_protobuf(&[MAGIC, &[RAW], &length, rest].concat(), r#type);
});
