//! Flux's `postBuild`: variables that are put into the text of what kustomize has built.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use anyhow::Result;
use clusterfit_policy::text::{Shown, list};
use regex::{Captures, Regex};

use crate::model::{File, Manifest, Remark};
use crate::text::{Source, pattern, yaml};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// `$$`, or `${NAME}` with any operation after the name. That may hold one more level of braces.
static USE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\$|\$\{(\w+)((?:[^{}]|\{[^{}]*\})*)\}"));

#[derive(Default)]
pub struct Variables {
    pub known: HashMap<String, String>,
    /// Whether more of them are in a Secret or a ConfigMap that could not be read.
    pub has_unknown: bool,
}

impl Variables {
    /// An object that is left with a variable of unknown value says so in a remark.
    pub fn apply(&self, built: &Source) -> Result<File> {
        let (mut text, mut open) = (String::new(), Vec::new());
        for piece in yaml::split(built)? {
            let written = &built.text[piece.span];
            let mut unknown = BTreeSet::new();
            let is_exempt = written.contains(&format!("{SWITCH}: disabled"));
            text += "---\n";
            let start = text.len();
            text += &if is_exempt { written.to_owned() } else { self.expand(written, &mut unknown) };
            open.extend((!unknown.is_empty()).then_some((start..text.len(), unknown)));
        }
        let mut file = File::parse(built.with_text(text))?;
        for (span, names) in open {
            let message = format!(
                "the value of {} is not in the repository, so this is judged with its default, or as it is written",
                list(names.iter().map(|name| Shown(name)))
            );
            let is_meant = |it: &&mut Manifest| span.contains(&(it.document.piece.span.end - 1)) && shapes_pods(it);
            for manifest in file.manifests.iter_mut().filter(is_meant) {
                manifest.remarks.push(Remark { path: Default::default(), message: message.clone() });
            }
        }
        Ok(file)
    }

    fn expand(&self, text: &str, unknown: &mut BTreeSet<String>) -> String {
        let replace = |found: &Captures<'_>| {
            let Some(name) = found.get(1).map(|name| name.as_str()) else { return "$".to_owned() };
            let value = self.known.get(name).map(|value| value.replace('\n', ""));
            let is_open = value.is_none() && self.has_unknown;
            let (value, operation) = (value.unwrap_or_default(), &found[2]);
            let default = [":=", ":-", "="].iter().find_map(|sign| operation.strip_prefix(sign));
            let result = match default {
                Some(default) if value.is_empty() => Some(self.expand(default, unknown)),
                Some(_) => Some(value),
                None if is_open => None,
                None => operate(&value, operation),
            };
            unknown.extend((is_open || result.is_none()).then(|| name.to_owned()));
            result.unwrap_or_else(|| found[0].to_owned())
        };
        USE.replace_all(text, replace).into_owned()
    }
}

fn shapes_pods(manifest: &Manifest) -> bool {
    manifest.identity.kind == "HelmRelease" || manifest.lists_containers()
}

/// None for an operation of the shell's that is not imitated.
fn operate(value: &str, operation: &str) -> Option<String> {
    let replacement = |rest: &str, count| rest.split_once('/').map(|(old, new)| value.replacen(old, new, count));
    match operation.split_at_checked(1) {
        None => Some(value.to_owned()),
        Some(("^", "^")) => Some(value.to_uppercase()),
        Some((",", ",")) => Some(value.to_lowercase()),
        Some(("/", rest)) if !rest.contains(['\\', '$', '#', '%']) => match rest.strip_prefix('/') {
            Some(rest) => replacement(rest, usize::MAX),
            None => replacement(rest, 1),
        },
        Some((":", range)) => {
            let (start, count) = range.split_once(':').map_or((range, None), |(start, count)| (start, Some(count)));
            let count = count.map_or(Ok(usize::MAX), str::parse).ok()?;
            Some(value.chars().skip(start.parse().ok()?).take(count).collect())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_flux() {
        let known = HashMap::from([("A".to_owned(), "a.b.C".to_owned())]);
        let cases = [
            ("${A} $A $${A} ${B}.", "a.b.C $A ${A} ."),
            ("${B:=1} ${A:=1} ${B:-${A}}", "1 a.b.C a.b.C"),
            ("${A/./-} ${A//./-} ${A:2} ${A:2:1} ${A^^} ${A,,}", "a-b.C a-b-C b.C b A.B.C a.b.c"),
        ];
        let mut unknown = BTreeSet::new();
        for (text, expected) in cases {
            assert_eq!(Variables { known: known.clone(), has_unknown: false }.expand(text, &mut unknown), expected);
        }
        assert!(unknown.is_empty());
        assert_eq!(Variables { known, has_unknown: true }.expand("${A} ${B} ${C:=1}", &mut unknown), "a.b.C ${B} 1");
        assert_eq!(Vec::from_iter(unknown), ["B", "C"]);
    }
}
