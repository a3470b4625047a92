//! The flags that a chart is rendered with.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::model::Options;
use crate::read::Sources;
use crate::read::charts::HelmFlags;
use crate::text::{Patterns, say};
use crate::tools::helm::Assignment;

#[derive(Args)]
#[command(next_help_heading = "Charts")]
pub struct ChartFlags {
    /// A values file for the chart; may be repeated, and the last one prevails
    #[arg(long, short = 'f', value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// Values for the chart, as Helm takes them; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// As --set, but the value stays a string
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// As --set, but the value is JSON
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// As --set-string, but commas and backslashes have no special meaning
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
    /// As --set, but the value is read from a file
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// The name of the Helm release, which most names in a chart start with [default: release-name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    release_name: Option<String>,
    /// The version of an oci:// chart [default: the latest]
    #[arg(long, alias = "version", value_name = "VERSION")]
    chart_version: Option<String>,
    /// Pull an oci:// chart without TLS
    #[arg(long)]
    plain_http: bool,
}

impl ChartFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.values.iter()
    }

    pub fn gather(&self, paths: &[PathBuf], excluded: &Patterns, options: &Options) -> Result<Sources> {
        let sources = Sources::gather(paths, excluded, &self.for_helm(), options)?;
        sources.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        Ok(sources)
    }

    fn for_helm(&self) -> HelmFlags {
        let by_flag = [
            ("--set", &self.set),
            ("--set-string", &self.set_string),
            ("--set-json", &self.set_json),
            ("--set-literal", &self.set_literal),
            ("--set-file", &self.set_file),
        ];
        let assignments = by_flag
            .into_iter()
            .flat_map(|(flag, texts)| texts.iter().map(move |text| Assignment { flag, text: text.clone() }));
        HelmFlags {
            values: self.values.clone(),
            assignments: assignments.collect(),
            release_name: self.release_name.clone(),
            chart_version: self.chart_version.clone(),
            plain_http: self.plain_http,
        }
    }
}
