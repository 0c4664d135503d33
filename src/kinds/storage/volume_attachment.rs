//! VolumeAttachment.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::prelude::*;
use openapi::view::storage_v1::{VolumeAttachment, VolumeAttachmentMut, VolumeAttachmentSource};
use serde_json::Value;

use super::provisioning::{MAX_MAP_BYTES, size_error};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::kinds::core::volume::sources;
use crate::kinds::core::{checks, persistent_volume};
use crate::registry::Kind;

const MAX_MESSAGE_BYTES: usize = 1024;

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "volumeattachments", VolumeAttachments).into()
}

struct VolumeAttachments;

impl Strategy for VolumeAttachments {
    fn apply_defaults(&self, object: &mut Value) {
        let mut attachment = VolumeAttachmentMut::of(object);
        if let Some(spec) = attachment.spec().source().inline_volume_spec().get_mut() {
            persistent_volume::spec::apply_defaults(spec);
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        VolumeAttachmentMut::of(object).status().clear();
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        if request.subresource().is_some() {
            status::keep_metadata(new, old);
        }
        // MutableCSINodeAllocatableCount is off by default in 1.34.
        let mut attachment = VolumeAttachmentMut::of(new);
        if let Some(mut error) = attachment.status().attach_error().get_mut() {
            error.error_code().clear();
        }
        if let Some(mut error) = attachment.status().detach_error().get_mut() {
            error.error_code().clear();
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        if subresource.is_some() { &[&["metadata"], &["spec"]] } else { &[&["status"]] }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let (mut errors, spec) = (errors(object), VolumeAttachment::of(object).spec());
        sources::csi_driver_name(spec.attacher(), &mut errors);
        errors.extend(checks::if_set(spec.source().persistent_volume_name(), dns1123_subdomain));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let changed = VolumeAttachment::of(new).spec().immutable(VolumeAttachment::of(old).spec());
        // Upstream reports each fault twice.
        [errors(new), errors(new), Vec::from_iter(changed)].concat()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column {
                format: "name".into(),
                ..Column::text("Attacher", "The driver that attaches.")
            },
            Column::text("PV", "The volume."),
            Column::text("Node", "The Node to attach it to."),
            Column::typed("boolean", "Attached", "Whether that is done."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let attachment = VolumeAttachment::of(object);
        let spec = attachment.spec();
        vec![
            object.name().into(),
            spec.attacher().value().into(),
            spec.source().persistent_volume_name().or_zero().value().into(),
            spec.node_name().value().into(),
            attachment.status().attached().value().into(),
            age_cell(object, now),
        ]
    }
}

fn errors(object: &Value) -> Vec<FieldError> {
    let attachment = VolumeAttachment::of(object);
    let (spec, status) = (attachment.spec(), attachment.status());
    let mut errors = metadata::errors(object, false, dns1123_subdomain);
    errors.extend(spec.attacher().non_empty());
    errors.extend(source_errors(spec.source()));
    errors.extend(spec.node_name().check(dns1123_subdomain));
    errors.extend(size_error(status.attachment_metadata()));
    let messages =
        [status.attach_error(), status.detach_error()].map(|each| each.or_zero().message());
    let too_long = messages.into_iter().filter(|message| message.len() > MAX_MESSAGE_BYTES);
    // Upstream names the wrong limit.
    errors.extend(too_long.map(|message| message.too_long(MAX_MAP_BYTES)));
    errors
}

fn source_errors(source: VolumeAttachmentSource) -> Vec<FieldError> {
    const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
    match (source.inline_volume_spec().get(), source.persistent_volume_name().get()) {
        (None, None) => vec![source.required(ONE)],
        (Some(_), Some(_)) => vec![source.forbidden(ONE)],
        (Some(inline), None) => persistent_volume::spec::inline_errors(inline),
        (None, Some(name)) if name.is_empty() => {
            vec![name.required("must specify non empty persistentVolumeName")]
        }
        (None, Some(_)) => Vec::new(),
    }
}
