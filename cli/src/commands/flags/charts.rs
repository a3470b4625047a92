//! The flags that a chart is rendered with.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::read::charts::HelmFlags;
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
    /// Use this folder or archive for the chart of this name, wherever a release or a dependency names it; may be repeated
    #[arg(long, value_name = "NAME=PATH", value_parser = copy_of_chart)]
    chart: Vec<(String, PathBuf)>,
    /// Download the charts, dependencies and remote bases that the input names, and keep them in the cache
    #[arg(long)]
    fetch: bool,
}

impl ChartFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.values.iter()
    }

    pub fn for_helm(&self) -> HelmFlags {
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
            copies: self.chart.clone(),
            fetches: self.fetch,
        }
    }
}

fn copy_of_chart(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text.split_once('=').context("write the chart's name, then = and the path of its copy")?;
    ensure!(PathBuf::from(path).exists(), "there is no such folder or archive");
    Ok((name.to_owned(), path.into()))
}
