//! The files that Helm leaves out of a chart. Its rules look like Git's, but `!` leaves out all that does not match.

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};

pub const FILE_NAME: &str = ".helmignore";
const BUILT_IN: &str = "templates/.?*";

pub struct HelmIgnore(Vec<Pattern>);

struct Pattern {
    glob: GlobMatcher,
    is_negated: bool,
    needs_folder: bool,
    /// Or else for its last name.
    is_for_whole_path: bool,
}

impl HelmIgnore {
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.lines().map(str::trim).chain([BUILT_IN]).zip(1..);
        let rules = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let parse = |(line, number)| Pattern::parse(line).with_context(|| format!("line {number} of {FILE_NAME}"));
        rules.map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn leaves_out(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.0.iter().any(|pattern| {
            let is_match = pattern.glob.is_match(if pattern.is_for_whole_path { path } else { name });
            (is_match && (is_folder || !pattern.needs_folder)) != pattern.is_negated
        })
    }
}

impl Pattern {
    fn parse(line: &str) -> Result<Self> {
        ensure!(!line.contains("**"), "Helm does not take ** there");
        let rule = line.strip_prefix('!').unwrap_or(line);
        let rule = rule.strip_suffix('/').unwrap_or(rule);
        // Go has no alternatives in braces.
        let glob = rule.strip_prefix('/').unwrap_or(rule).replace('{', "[{]").replace('}', "[}]");
        Ok(Self {
            glob: GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher(),
            is_negated: line.starts_with('!'),
            needs_folder: line.ends_with('/'),
            is_for_whole_path: rule.contains('/'),
        })
    }
}
