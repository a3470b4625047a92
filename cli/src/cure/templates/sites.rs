//! The places where a template writes an ID, and their new texts.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::{IdField, Place};
use crate::text::Source;
use crate::text::template::{Action, Token, actions};

/// A member that no chart knows, so it shows where a map is copied to.
pub const MARK_FIELD: &str = "clusterfitSite";
const PRINTERS: [&str; 5] = ["toYaml", "toJson", "toPrettyJson", "mustToJson", "mustToYaml"];
const ON_OPENSHIFT: &str = r#".Capabilities.APIVersions.Has "security.openshift.io/v1""#;

pub enum Form {
    /// A line such as `runAsUser: 1001`. `value` is what follows the colon, without a comment.
    Line { field: IdField, value: Range<usize> },
    /// A map that is printed whole, as in `toYaml .Values.securityContext`.
    Copy,
}

pub struct Site {
    /// The template's path in its chart.
    pub file: String,
    /// The line without its indentation, or the map's expression.
    pub span: Range<usize>,
    pub form: Form,
    /// The expression that has `.Values` and `.Capabilities` there.
    root: String,
}

pub fn sites_in(file: &str, source: &Source) -> Vec<Site> {
    let text = &source.text;
    let actions = Vec::from_iter(actions(text));
    let site = |span: Range<usize>, form| Site {
        file: file.to_owned(),
        root: root_at(text, &actions, span.start),
        span,
        form,
    };
    let is_in_action = |at: usize| actions.iter().any(|action| action.span.start < at && at < action.span.end);
    let line = |(start, line): (usize, &str)| {
        let (key, rest) = line.split_once(": ")?;
        let field = IdField::ALL.into_iter().find(|field| field.key() == key)?;
        let (value, end) = (rest.split(" #").next()?.trim(), start + line.len());
        let value_start = end - rest.trim_start().len();
        let form = Form::Line { field, value: value_start..value_start + value.len() };
        (!value.is_empty() && !is_in_action(start) && !is_in_action(end)).then(|| site(start..end, form))
    };
    let copies = actions.iter().filter_map(|action| copied_context(text, action)).map(|span| site(span, Form::Copy));
    let mut all = Vec::from_iter(Place::lines(source).filter_map(line).chain(copies));
    all.sort_by_key(|site| site.span.start);
    all.dedup_by(|inner, outer| inner.span.start < outer.span.end);
    all
}

/// The operand of `toYaml X` or `X | toYaml`, if it or the key before it is a security context.
fn copied_context(text: &str, action: &Action) -> Option<Range<usize>> {
    let printer = action
        .tokens
        .iter()
        .position(|(token, span)| *token == Token::Word && PRINTERS.contains(&&text[span.clone()]))?;
    let operand = match printer.checked_sub(1).map(|before| &action.tokens[before]) {
        Some((Token::Pipe, _)) => action.pipeline_before(printer - 1)?,
        _ => action.operand_at(printer + 1)?,
    };
    let key =
        text[..action.span.start].lines().rev().find(|line| line.contains(':') && !line.trim_start().starts_with("{{"));
    let is_context = |text: &str| text.to_lowercase().contains("securitycontext");
    (is_context(&text[operand.clone()]) || key.is_some_and(is_context)).then_some(operand)
}

/// `$` is whatever a helper was called with, which may only hold the chart's context, as in `$.context.Values`.
fn root_at(text: &str, actions: &[Action], at: usize) -> String {
    let words = |action: &'_ Action| Vec::from_iter(action.tokens.iter().map(|(_, span)| &text[span.clone()]));
    let is_define = |action: &Action| words(action).first() == Some(&"define");
    let Some(start) = actions.iter().rposition(|action| action.span.start < at && is_define(action)) else {
        return "$".into();
    };
    let mut own = actions[start + 1..].iter().take_while(|action| !is_define(action)).flat_map(words);
    match own.find_map(|word| word.split_once(".Values")).map_or("", |(root, _)| root) {
        variable if variable.starts_with('$') => variable.to_owned(),
        fields => format!("${fields}"),
    }
}

impl Site {
    /// A number that is written out.
    pub fn literal(&self, text: &str) -> Option<(&'static str, u32)> {
        let Form::Line { field, value } = &self.form else { return None };
        Some((field.key(), text[value.clone()].parse().ok()?))
    }

    /// As one operand.
    fn expression(&self, text: &str) -> String {
        let written = &text[self.span.clone()];
        if written.contains(char::is_whitespace) { format!("({written})") } else { written.to_owned() }
    }

    /// With which a rendering shows where it goes.
    pub fn marked(&self, text: &str, mark: usize) -> String {
        match &self.form {
            Form::Line { field: IdField::SupplementalGroups, .. } => format!("supplementalGroups: [{mark}]"),
            Form::Line { field, .. } => format!("{}: {mark}", field.key()),
            Form::Copy => {
                format!(r#"(merge (dict "{MARK_FIELD}" {mark}) ({} | default dict))"#, self.expression(text))
            }
        }
    }

    /// With these fields left out on OpenShift. `key` is the value that takes the place of a literal.
    pub fn guarded(&self, source: &Source, fields: &BTreeSet<IdField>, key: Option<&str>) -> String {
        let (Self { root, span, .. }, text) = (self, &source.text);
        let written = &text[span.clone()];
        match &self.form {
            Form::Line { value, .. } => {
                let whole = source.whole_line(span.start);
                let next = format!(
                    "{}{}",
                    if text[whole.clone()].ends_with("\r\n") { "\r\n" } else { "\n" },
                    &text[whole.start..span.start]
                );
                let (before, after) = (&text[span.start..value.start], &text[value.end..span.end]);
                let line = key
                    .map_or(written.to_owned(), |key| format!("{before}{{{{ {root}.Values.{key} | int64 }}}}{after}"));
                format!("{{{{- if not ({root}{ON_OPENSHIFT}) }}}}{next}{line}{next}{{{{- end }}}}")
            }
            Form::Copy => {
                let written = self.expression(text);
                let names = Vec::from_iter(fields.iter().map(|field| format!("\"{}\"", field.key()))).join(" ");
                format!("(ternary (omit ({written} | default dict) {names}) {written} ({root}{ON_OPENSHIFT}))")
            }
        }
    }
}
