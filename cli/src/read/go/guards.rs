//! What the conditions around a statement say about when it runs.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node as Syntax;

use crate::text::pattern;

/// The later, the less certain it is that the code runs on OpenShift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Guard {
    /// It runs if nobody sets anything, so that each flag is false and each field empty.
    Default,
    /// It takes an option, or a field of the resource.
    Choice,
    /// The code asks which platform it is on.
    Platform,
}

static PLATFORM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i:openshift|securitycontextconstraint|routeapi|\bocp|\bscc|\bokd)|OCP|SCC|Ocp|Scc"));
/// Both branches of these are the ordinary course of a reconciler.
static COURSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(err|ok|found|exists)\b|Err\b|NotFound|(?i:(securitycontext|secctx|\bp?sc) [!=]= nil)")
});

impl Guard {
    /// Of the code that runs if the condition holds, or if it does not.
    pub fn of(condition: Syntax<'_>, holds: bool, text: &str) -> Self {
        Self::of_case(&text[condition.byte_range()], Self::by_default(condition, holds, text, 16))
    }

    /// `otherwise` holds unless the words ask about the platform.
    pub fn of_case(words: &str, otherwise: Self) -> Self {
        if PLATFORM.is_match(words) { Self::Platform } else { otherwise }
    }

    fn by_default(condition: Syntax<'_>, holds: bool, text: &str, depth: u8) -> Self {
        let part = |field| condition.child_by_field_name(field);
        let of = |part: Option<Syntax<'_>>, holds| match (part, depth.checked_sub(1)) {
            (Some(part), Some(depth)) => Self::by_default(part, holds, text, depth),
            _ => Self::Choice,
        };
        let with_nothing =
            part("right").is_some_and(|it| matches!(&text[it.byte_range()], "nil" | "0" | "\"\"" | "false"));
        let is_true_by_default = match part("operator").map(|operator| operator.kind()) {
            _ if condition.kind() == "parenthesized_expression" => return of(condition.named_child(0), holds),
            Some("!") => return of(part("operand"), !holds),
            Some(operator @ ("&&" | "||")) => {
                let (left, right) = (of(part("left"), holds), of(part("right"), holds));
                return if (operator == "&&") == holds { left.max(right) } else { left.min(right) };
            }
            _ if COURSE.is_match(&text[condition.byte_range()]) => holds,
            Some("==") => with_nothing,
            Some("!=") => !with_nothing,
            Some("<" | "<=") => true,
            _ => false,
        };
        if is_true_by_default == holds { Self::Default } else { Self::Choice }
    }
}
