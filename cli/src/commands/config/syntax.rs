//! Reading the values of the configuration file, with errors that name a line.

use anyhow::Result;
use clusterfit_policy::text::Shown;

use crate::text::Source;
use crate::text::yaml::{Data, Node};

/// A scalar as it is written, so that `4.20` does not become `4.2`.
pub(super) fn scalar(source: &Source, key: &str, node: &Node) -> Result<String> {
    let node = node.resolved();
    let text = match node.data {
        Data::Number(_) => source.text.get(node.span.clone()).map(str::to_owned),
        _ => node.text(),
    };
    text.ok_or_else(|| {
        source.error(node.span.start, format!("{} needs a text, a number, true or false here", Shown(key)))
    })
}

/// Says that a word is not one of those that may stand there, and names the one that was probably meant.
pub(super) fn unknown<'k>(word: &str, what: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    const SIMILAR_ENOUGH: f64 = 0.8;
    let scored = known.into_iter().map(|known| (strsim::jaro(&word.to_lowercase(), known), known));
    match scored.filter(|(score, _)| *score >= SIMILAR_ENOUGH).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, meant)) => format!("{} is not a known {what}; did you mean {meant}?", Shown(word)),
        None => format!("{} is not a known {what}", Shown(word)),
    }
}
