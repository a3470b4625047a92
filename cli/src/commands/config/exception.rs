//! One accepted exception, and what it matches.

use std::fmt::{self, Display};
use std::path::Path;

use anyhow::{Result, ensure};
use clusterfit_policy::Rule;
use clusterfit_policy::text::Shown;
use globset::{GlobBuilder, GlobMatcher};

use super::syntax::{scalar, unknown};
use crate::model::Judged;
use crate::text::Source;
use crate::text::yaml::Node;

const KEYS: [&str; 5] = ["rule", "object", "namespace", "file", "reason"];
/// Far more than a path needs, and little enough for any pattern to compile.
const PATTERN_BYTES: usize = 512;

#[derive(Debug)]
pub struct Exception {
    pub rule: Rule,
    pub reason: String,
    /// `Kind/name`, or a name of any kind.
    object: Option<GlobMatcher>,
    namespace: Option<GlobMatcher>,
    /// From the folder of the configuration file.
    file: Option<GlobMatcher>,
    /// The file and the line where it is written.
    place: String,
}

impl Exception {
    pub(super) fn read(source: &Source, node: &Node) -> Result<Self> {
        let error = |problem: &str| source.error(node.span.start, problem);
        ensure!(node.is_map(), error("an exception needs the keys rule, reason, and object or file"));
        if let Some((key, entry)) = node.entries().into_iter().find(|(key, _)| !KEYS.contains(key)) {
            return Err(source.error(entry.key_span.start, unknown(key, "key of an exception", KEYS)));
        }
        let text = |key| node.get(key).map(|value| scalar(source, key, value)).transpose();
        let error_at = |key, problem: String| source.error(node.get(key).unwrap_or(node).span.start, problem);
        let pattern = |key, tidy: fn(&str) -> String| -> Result<Option<GlobMatcher>> {
            let Some(text) = text(key)? else { return Ok(None) };
            let pattern = tidy(text.trim());
            ensure!(
                (1..=PATTERN_BYTES).contains(&pattern.len()),
                error_at(key, format!("{key} needs a pattern of 1 to {PATTERN_BYTES} bytes"))
            );
            let glob = GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(key == "object").build();
            let glob =
                glob.map_err(|error| error_at(key, format!("{} is not a pattern: {}", Shown(&text), error.kind())))?;
            Ok(Some(glob.compile_matcher()))
        };

        let id = text("rule")?.ok_or_else(|| error("this exception names no rule"))?;
        let rule = Rule::ALL.iter().copied().find(|rule| rule.id() == id);
        let exception = Self {
            rule: rule.ok_or_else(|| error_at("rule", unknown(&id, "rule", Rule::ALL.iter().map(|rule| rule.id()))))?,
            reason: text("reason")?.unwrap_or_default().trim().to_owned(),
            // Reports print an object as `Kind name`, and people copy that.
            object: pattern("object", |text| text.replace(' ', "/"))?,
            namespace: pattern("namespace", str::to_owned)?,
            file: pattern("file", |text| text.trim_start_matches("./").trim_end_matches('/').to_owned())?,
            place: format!("{}:{}", source.name, source.line(node.span.start)),
        };
        ensure!(!exception.reason.is_empty(), error("this exception gives no reason; say why the finding is accepted"));
        ensure!(
            exception.object.is_some() || exception.file.is_some(),
            error("this exception needs an object, such as Deployment/web, or a file, such as vendor/**")
        );
        Ok(exception)
    }

    pub(super) fn covers_object(&self, object: &Judged<'_>) -> bool {
        let identity = &object.manifest.identity;
        let is_named = |pattern: &GlobMatcher| {
            pattern.is_match(format!("{}/{}", identity.kind, identity.name)) || pattern.is_match(&identity.name)
        };
        self.object.as_ref().is_none_or(is_named)
            && self
                .namespace
                .as_ref()
                .is_none_or(|pattern| object.namespace.as_ref().is_some_and(|name| pattern.is_match(name)))
    }

    /// A pattern that matches a folder covers all that is in it.
    pub(super) fn covers_one_of<'p>(&self, mut files: impl Iterator<Item = &'p Path>) -> bool {
        self.file.as_ref().is_none_or(|pattern| files.any(|file| file.ancestors().any(|path| pattern.is_match(path))))
    }
}

impl Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the exception to {}", self.place, self.rule)?;
        for (word, pattern) in [("for", &self.object), ("in namespace", &self.namespace), ("in", &self.file)] {
            pattern.iter().try_for_each(|pattern| write!(f, " {word} {}", Shown(pattern.glob().glob())))?;
        }
        Ok(())
    }
}
