//! The `autoscaling-apiserver` command.

fn main() {}
