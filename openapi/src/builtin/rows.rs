//! The rows of the generated tables.
//!
//! They hold positions and no pointers, so the loader has nothing to relocate, and a page of them
//! takes memory only once it is read.

/// A piece of the tables' one text: its offset in the upper 20 bits, and its length in the rest.
#[derive(Clone, Copy)]
pub(crate) struct Span(pub(super) u32);

/// A Go type, as its position in `TYPES`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ty(pub u16);

/// A struct's position, which is the same in `STRUCTS` and in `TYPES`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct StructId(pub u16);

pub(super) struct GoType {
    /// How Go's `reflect` spells it.
    pub name: Span,
    pub form: Form,
}

/// What the values of a Go type are like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Bool,
    Int32,
    Int64,
    Double,
    Text,
    Bytes,
    /// An instant, to the second.
    Time,
    /// An instant, to the microsecond.
    MicroTime,
    Quantity,
    IntOrString,
    /// Any JSON value, kept as it came. So are the next two.
    Json,
    RawExtension,
    FieldsV1,
    Struct(StructId),
    List(Ty),
    Map(Ty),
    /// A `JSONSchemaProps`, or something else in its place.
    SchemaOr(Alternative),
}

/// What may stand in the place of a schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alternative {
    Flag,
    Schemas,
    Strings,
}

/// A type that is a Go struct upstream: a kind, or a part of one.
pub struct BuiltinType {
    /// What the name of its OpenAPI definition starts with.
    pub(crate) package: Span,
    pub(super) name: Span,
    pub(super) api_version: Span,
    /// The OpenAPI keywords that don't follow from its fields, as a JSON object.
    pub(crate) keywords: Span,
    pub(crate) description: Span,
    pub(crate) id: StructId,
    pub(super) first_field: u16,
    pub(super) field_count: u8,
}

/// One field of a struct, or of a struct that is inlined in it.
pub(crate) struct Field {
    pub name: Span,
    pub go_name: Span,
    /// The OpenAPI keywords that don't follow from its type, as a JSON object.
    pub keywords: Span,
    pub description: Span,
    pub ty: Ty,
    /// The protobuf numbers of the inlined structs that hold it, its own, and then zeros. All are
    /// zero if the protobuf envelope carries it.
    pub numbers: [u8; 3],
    /// Which of its struct's fields would be in this place if they were sorted by `numbers`.
    pub by_number: u8,
    pub presence: Presence,
}

/// When Go writes a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Unless it has its zero value.
    OmitEmpty,
    /// If it was set, even to the zero value.
    Pointer,
    /// Always, and as null if it wasn't set.
    Nullable,
    Always,
}

/// What discovery says of a built-in resource, or of a subresource.
pub struct ApiResource {
    pub(super) api_version: Span,
    pub(super) name: Span,
    pub(super) singular: Span,
    pub(super) kind_api_version: Span,
    pub(super) kind: Span,
    pub(super) verbs: Span,
    pub(super) short_names: Span,
    pub(super) categories: Span,
    pub(super) storage_version_hash: Span,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// Whether a delete is answered with the object, and not with a Status.
    pub returns_deleted_object: bool,
}

pub(super) const fn t(name: u32, form: Form) -> GoType {
    GoType { name: Span(name), form }
}

pub(super) const fn s(texts: [u32; 5], id: u16, first_field: u16, field_count: u8) -> BuiltinType {
    BuiltinType {
        package: Span(texts[0]),
        name: Span(texts[1]),
        api_version: Span(texts[2]),
        keywords: Span(texts[3]),
        description: Span(texts[4]),
        id: StructId(id),
        first_field,
        field_count,
    }
}

pub(super) const fn f(
    texts: [u32; 4],
    ty: u16,
    numbers: [u8; 3],
    by_number: u8,
    presence: Presence,
) -> Field {
    Field {
        name: Span(texts[0]),
        go_name: Span(texts[1]),
        keywords: Span(texts[2]),
        description: Span(texts[3]),
        ty: Ty(ty),
        numbers,
        by_number,
        presence,
    }
}

pub(super) const fn r(
    texts: [u32; 9],
    namespaced: bool,
    returns_deleted_object: bool,
) -> ApiResource {
    ApiResource {
        api_version: Span(texts[0]),
        name: Span(texts[1]),
        singular: Span(texts[2]),
        kind_api_version: Span(texts[3]),
        kind: Span(texts[4]),
        verbs: Span(texts[5]),
        short_names: Span(texts[6]),
        categories: Span(texts[7]),
        storage_version_hash: Span(texts[8]),
        namespaced,
        returns_deleted_object,
    }
}
