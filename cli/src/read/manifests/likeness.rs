//! Whether a file that cannot be parsed is meant to be a manifest.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use regex::Regex;

use crate::text::{Source, pattern};

/// A manifest shows what it is long before this.
const START_BYTES: u64 = 8 << 20;
/// Tools whose own files only borrow the form of an object.
const NOT_FOR_CLUSTERS: [&str; 3] = ["backstage.io/", "skaffold/", "kustomize.config.k8s.io/"];

static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let field = r#"(?mR)(^[\s--\r\n]*|[{,]\s*)["'“]?(apiVersion|kind|metadata|spec|containers)["'”]?[ \t]*:[ \t\xA0]*["'“]?([^\s"'”,]*)"#;
    pattern(field)
});
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\S+/)?v\d|^[{$<@%#]"));

/// A file that cannot even be opened may be anything.
pub fn looks_like_manifest(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    // UTF-16 without a byte-order mark has a zero beside each letter.
    read.is_err() || Source::decode("", &start).0.text.replace('\0', "").split("\n---").any(is_like_object)
}

fn is_like_object(document: &str) -> bool {
    let is_content = |line: &&str| line.trim_start().starts_with(|c: char| c.is_alphanumeric() || "\"'“".contains(c));
    let outermost = document.lines().filter(is_content).map(|line| line.len() - line.trim_start().len()).min();
    let mut lines =
        document.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    let is_action = |line: &str| ["{{", "{%", "{#"].iter().any(|mark| line.starts_with(mark));
    // Without indentation to go by, a field counts at any depth.
    let is_flow = lines.next().is_some_and(|line| line.starts_with(['{', '[']) && !is_action(line));

    let fields = Vec::from_iter(FIELD.captures_iter(document).map(|found| found.extract::<3>().1));
    let is_outermost = |before: &str| is_flow || (before.trim().is_empty() && Some(before.len()) == outermost);
    let values =
        |name| fields.iter().filter(move |[before, key, _]| *key == name && is_outermost(before)).map(|it| it[2]);
    if values("apiVersion").any(|version| NOT_FOR_CLUSTERS.iter().any(|tool| version.contains(tool))) {
        return false;
    }
    let [has_kind, has_metadata, has_spec] = ["kind", "metadata", "spec"].map(|name| values(name).next().is_some());
    let has_version = values("apiVersion").any(|version| VERSION.is_match(version));
    let has_known_kind = values("kind").any(|kind| built_in_kinds().any(|known| known.kind == kind));
    let has_pods = has_spec && fields.iter().any(|[_, key, _]| *key == "containers");
    (has_version && (has_kind || has_metadata || has_spec))
        || (has_known_kind && (has_metadata || has_spec))
        || has_pods
}
