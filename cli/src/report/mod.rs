//! The output formats of `check`.

mod causes;
mod context;
mod cures;
mod defaults;
mod diagnostic;
mod github;
mod json;
mod junit;
mod repository;
mod sarif;
mod short;
mod summary;
mod table;
mod text;
mod uid;

use anyhow::Result;
use clap::ValueEnum;

pub use self::context::Context;
pub use self::diagnostic::{Diagnostic, Severity};
pub use self::summary::Summary;
use crate::judged::Judged;
use crate::terminal;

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
    render_in(format, objects, &Context::new(failing))
}

/// To standard output.
pub fn print(format: Format, objects: &[Judged<'_>], context: &Context) -> Result<()> {
    match format {
        Format::Json => terminal::print_json(&json::report(objects, context)),
        _ => terminal::print_styled(&render_in(format, objects, context)?),
    }
}

pub fn render_in(format: Format, objects: &[Judged<'_>], context: &Context) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(objects, context),
        Format::Short => short::render(objects),
        Format::Json => serde_json::to_string_pretty(&json::report(objects, context))? + "\n",
        Format::Sarif => serde_json::to_string_pretty(&sarif::log(objects))? + "\n",
        Format::Junit => junit::report(objects, context.failing).to_string()?,
        Format::Github => github::render(objects),
    })
}
