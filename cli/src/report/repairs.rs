//! What `fix` says of each change that it has made.

use clusterfit_policy::text::list;

use super::steps::cost;
use super::values::{setting, values_warning};
use crate::cure::values::FoundValues;
use crate::judge::running::{Caveats, repair_caveats};
use crate::model::{Judged, Options};

pub const UIDS_UNSEEN: &str =
    "removing the UIDs was not checked against the files of the images; --pull or --image reads them";

pub fn describe_repairs(object @ Judged { manifest, repairs, .. }: &Judged<'_>, options: &Options) -> String {
    let fields = list(repairs.iter().map(|edit| &edit.path));
    let Caveats { notes, losses } = repair_caveats(object, options);
    let caveats = as_notes(notes.into_iter().chain(losses.iter().filter_map(cost)));
    format!("{}: {}: {fields}{caveats}", manifest.source().name, manifest.identity.describe())
}

pub fn describe_values(found: &FoundValues) -> String {
    let caveats = found.losses.iter().map(values_warning).chain(found.drops_uids_unseen.then(|| UIDS_UNSEEN.into()));
    format!("{}{}", list(found.values.changes.iter().map(setting)), as_notes(caveats))
}

fn as_notes(caveats: impl Iterator<Item = String>) -> String {
    caveats.map(|caveat| format!("\n  note: {caveat}")).collect()
}
