//! The comments from which controller-gen writes an operator's CRDs and its role.

use std::sync::LazyLock;

use regex::Regex;

use super::code::File;
use crate::model::{Marker, Place};
use crate::text::pattern;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^:?=|(\w+)"?:[ {\[]*)(\d+)\b"#));

/// The arguments of each marker that starts so, with its place.
fn marked<'s>(file: &File<'s>, start: &'static str) -> impl Iterator<Item = (&'s str, Place)> {
    let source = file.source;
    file.comments.iter().filter_map(move |span| {
        let arguments = source.text[span.clone()].strip_prefix("//")?.trim().strip_prefix(start)?;
        Some((arguments, Place { source: source.clone(), span: span.clone() }))
    })
}

pub fn group_name<'s>(file: &File<'s>) -> Option<&'s str> {
    marked(file, "+groupName=").next().map(|(group, _)| group)
}

/// The numbers in a `+kubebuilder:default`, each with its key if the default is an object.
pub fn default_numbers(comment: &str) -> impl Iterator<Item = (Option<&str>, i64)> {
    let default = comment.trim_start_matches(['/', ' ']).strip_prefix("+kubebuilder:default").unwrap_or_default();
    NUMBER
        .captures_iter(default)
        .filter_map(|found| Some((found.get(1).map(|key| key.as_str()), found[2].parse().ok()?)))
}

pub fn rbac_markers(file: &File<'_>) -> impl Iterator<Item = Marker> {
    marked(file, "+kubebuilder:rbac:").map(|(arguments, place)| {
        // A list is written `a;b` or `{a,b}`, so a part with no `=` goes on with the one before it.
        let values = |key: &str| {
            let mut parts = arguments.split(',').map(str::trim).skip_while(|part| part.split('=').next() != Some(key));
            let first = parts.next().and_then(|part| part.split_once('=')).map(|(_, value)| value);
            let items =
                first.into_iter().chain(parts.take_while(|part| !part.contains('='))).flat_map(|it| it.split(';'));
            Vec::from_iter(items.map(|item| item.trim_matches(['"', '{', '}', ' ']).to_owned()))
        };
        let groups = values("groups").into_iter().map(|group| if group == "core" { String::new() } else { group });
        let namespace = values("namespace").into_iter().next();
        Marker {
            groups: groups.collect(),
            resources: values("resources"),
            verbs: values("verbs"),
            names: values("resourceNames"),
            namespace,
            place,
        }
    })
}
