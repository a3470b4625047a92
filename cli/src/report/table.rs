//! The table of workloads that ends the text report.

use std::collections::{BTreeSet, HashSet};

use clap::builder::styling::{AnsiColor, Style};
use clusterfit_policy::text::{Shown, list};

use super::summary::{Standing, counted};
use super::uid::uids;
use crate::model::{BroadGrant, Judged, Pod};

/// Past this, the workloads that need the least attention are only counted.
const MAX_ROWS: usize = 500;
const EMPTY: &str = "-";

pub(super) struct Column {
    pub title: &'static str,
    pub cells: Vec<String>,
}

pub(super) fn render(objects: &[Judged<'_>]) -> String {
    let is_workload =
        |(object, standing): &(&Judged<'_>, Standing)| !object.pods.is_empty() || *standing == Standing::NotJudged;
    let mut rows = Vec::from_iter(objects.iter().map(|object| (object, Standing::of(object))).filter(is_workload));
    let left_out = rows.len().saturating_sub(MAX_ROWS);
    rows.sort_by_key(|(object, standing)| (*standing, object.broad_grant.is_none()));
    rows.truncate(MAX_ROWS);
    if rows.is_empty() {
        return String::new();
    }
    let style =
        |row: usize, column: &Column| if column.title == "VERDICT" { colour(rows[row].1) } else { Style::new() };
    let mut out = grid(&columns(&rows), rows.len(), &style);
    if left_out > 0 {
        out += &format!("... and {}, which --format json lists\n", counted(left_out, "more workload"));
    }
    out + "\n"
}

pub(super) fn grid(columns: &[Column], rows: usize, style: &dyn Fn(usize, &Column) -> Style) -> String {
    let widths = Vec::from_iter(columns.iter().map(Column::width));
    let line = |cells: Vec<(&str, Style)>| {
        let last = cells.iter().rposition(|(text, _)| !text.is_empty()).unwrap_or_default();
        let cell = |(index, (text, style)): (usize, &(&str, Style))| {
            let padding = if index == last { 0 } else { widths[index] + 2 - text.chars().count() };
            format!("{style}{text}{style:#}{:padding$}", "")
        };
        String::from_iter(cells[..=last].iter().enumerate().map(cell)) + "\n"
    };
    let mut out = line(columns.iter().map(|column| (column.title, Style::new().bold())).collect());
    for row in 0..rows {
        out += &line(columns.iter().map(|column| (column.cells[row].as_str(), style(row, column))).collect());
    }
    out
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().map(|cell| cell.chars().count()).fold(self.title.len(), usize::max)
    }
}

fn columns(rows: &[(&Judged<'_>, Standing)]) -> Vec<Column> {
    let column = |title, cell: &dyn Fn(&Judged<'_>, Standing) -> String| Column {
        title,
        cells: rows.iter().map(|(object, standing)| cell(object, *standing)).collect(),
    };
    let names = column("WORKLOAD", &|object, _| object.manifest.identity.describe());
    let namespaces = column("NAMESPACE", &|object, _| Shown(object.namespace.as_deref().unwrap_or(EMPTY)).to_string());
    let are_names_enough = HashSet::<_>::from_iter(names.cells.iter().zip(&namespaces.cells)).len() == rows.len();
    let files = (!are_names_enough).then(|| column("FILE", &|object, _| object.manifest.source().name.clone()));
    let notes = column("NOTE", &note);
    let columns = [
        Some(names),
        Some(namespaces).filter(|column| column.cells.iter().any(|cell| *cell != column.cells[0])),
        files,
        Some(column("VERDICT", &|_, standing| standing.name().to_owned())),
        Some(column("SCC", &|object, standing| {
            listed(running(object, standing).filter_map(Pod::choice).map(|choice| Shown(&choice.profile).to_string()))
        })),
        Some(column("UID", &|object, standing| listed(running(object, standing).flat_map(uids)))),
        Some(notes).filter(|column| column.cells.iter().any(|cell| !cell.is_empty())),
    ];
    columns.into_iter().flatten().collect()
}

fn running<'o>(object: &'o Judged<'_>, standing: Standing) -> impl Iterator<Item = &'o Pod> {
    object.pods.iter().filter(move |_| !matches!(standing, Standing::Refused | Standing::LikelyRefused))
}

fn listed<T: Ord + std::fmt::Display>(items: impl Iterator<Item = T>) -> String {
    let items = BTreeSet::from_iter(items);
    if items.is_empty() { EMPTY.to_owned() } else { list(items) }
}

fn note(object: &Judged<'_>, standing: Standing) -> String {
    let why = match (object.broad_grant.as_deref(), &object.choice) {
        _ if standing == Standing::Refused => None,
        (Some(BroadGrant { service_account, scc, covers_every_scc }), _) => {
            let what = if *covers_every_scc { "every SCC".to_owned() } else { Shown(scc).to_string() };
            Some(format!("only through a broad grant: service account {} may use {what}", Shown(service_account)))
        }
        (None, Some(choice)) if !choice.profile.starts_with("restricted") => Some(choice.reason.to_string()),
        _ => None,
    };
    let accepted =
        (!object.accepted.is_empty()).then(|| format!("{} accepted", counted(object.accepted.len(), "finding")));
    let made_by = object.made_by.as_ref().map(|made_by| made_by.describe());
    Vec::from_iter([made_by, why, accepted].into_iter().flatten()).join("; ")
}

fn colour(standing: Standing) -> Style {
    let colour = match standing {
        Standing::Refused | Standing::Repairable => AnsiColor::Red,
        Standing::LikelyRefused | Standing::NotJudged => AnsiColor::Yellow,
        Standing::Admitted => AnsiColor::Green,
    };
    colour.on_default().bold()
}
