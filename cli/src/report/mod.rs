//! The output formats of `check`.

mod advice;
mod causes;
mod context;
mod cures;
mod defaults;
mod diagnostic;
mod excerpt;
pub mod explain;
mod github;
mod hosted;
mod json;
mod json_cure;
mod junit;
mod new_rules;
mod repairs;
#[cfg(feature = "network")]
mod rollout;
mod sarif;
mod short;
mod steps;
mod summary;
mod table;
mod text;
mod uid;
mod values;
#[cfg(feature = "network")]
mod why;

use std::io::{self, Write};

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

pub use self::advice::advice;
pub use self::context::{Context, Detail};
pub use self::diagnostic::Diagnostic;
pub use self::repairs::{UIDS_UNSEEN, describe_repairs, describe_values};
pub use self::steps::{clause, cost, in_full};
pub use self::summary::Summary;
pub use self::values::{set_flag, values_warning};
use crate::model::{Judged, Severity};
use crate::text::terminal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Each cause once with its cures, and a table of the workloads
    #[default]
    Text,
    /// One line for each finding
    Short,
    /// Every object and finding, for programs
    Json,
    /// For code scanning
    Sarif,
    /// One test for each object
    Junit,
    /// Annotations on a pull request
    Github,
}

/// Text comes with colour codes, for the output stream to keep or strip.
pub fn render(format: Format, objects: &[Judged<'_>], failing: Severity) -> Result<String> {
    let mut out = Vec::new();
    write(format, objects, &Context::new(failing), &mut out)?;
    Ok(String::from_utf8(out)?)
}

/// To standard output.
pub fn print(format: Format, objects: &[Judged<'_>], context: &Context) -> Result<()> {
    match format {
        Format::Text => terminal::print_styled(&text::render(objects, context)),
        _ => terminal::print_with(|out| write(format, objects, context, out)),
    }
}

fn write(format: Format, objects: &[Judged<'_>], context: &Context, out: &mut impl Write) -> io::Result<()> {
    match format {
        Format::Text => out.write_all(text::render(objects, context).as_bytes()),
        Format::Short => short::write(objects, out),
        Format::Json => write_json(&json::report(objects, context), out),
        Format::Sarif => write_json(&sarif::log(objects, &context.failures), out),
        Format::Junit => junit::write(objects, context, out),
        Format::Github => github::write(objects, &context.failures, out),
    }
}

fn write_json(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
