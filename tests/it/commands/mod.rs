//! The subcommands that work on files and stores.
