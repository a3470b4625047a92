//! `--pull`, against registries that are played here and can be made to fail.

mod certificates;
mod configuration;
mod logins;
mod pulling;
mod server;
