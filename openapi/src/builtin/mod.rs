//! The kinds that are Go structs upstream: their JSON form and their protobuf form.
