//! The API server's refusals, as controllers pass them on in events, statuses and logs. None of that text is trusted.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{BLOCKING_REFUSED, Subresource};
use crate::text::pattern;
use crate::text::secrets::Secrets;

const DELETE_REFUSED: &str = "cannot set an ownerRef on a resource";
const UNMAPPED: &str = "cannot find RESTMapping for APIVersion ";
const NO_SCC: &str = "unable to validate against any security context constraint";
const UNUSABLE: &str = "not usable by user or serviceaccount";
/// A refused role stands for every combination of its verbs and resources, and each costs a request.
const MAX_NEEDS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub ground: Ground,
    /// The resource of the refused object, such as `deployments.apps`.
    pub child: Option<String>,
    pub child_name: Option<String>,
    /// The one that a controller's log names beside the error.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ground {
    Owner(OwnerError),
    Subresource(Subresource),
    /// RBAC does not allow the request.
    Rbac {
        user: String,
        needs: Vec<Need>,
    },
    /// A role or a binding would give what its sender does not hold. The server does not say in which namespace.
    Escalation {
        user: String,
        needs: Vec<Need>,
    },
    Scc {
        /// The SCCs that the sender could not use.
        unusable: Vec<String>,
        /// Whether all that is wrong is a fixed ID other than root's.
        is_over_ids: bool,
    },
    PodSecurity {
        level: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OwnerError {
    Finalizers,
    Delete,
    UnknownKind { api_version: String, kind: String },
}

/// One verb on one thing. Empty text stands for no namespace and for no name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub namespace: String,
    pub group: String,
    /// A plural, or `plural/subresource`.
    pub resource: String,
    pub name: String,
    pub verb: String,
}

impl Refusal {
    pub fn find(text: &str) -> Option<Self> {
        static CHILD: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"([a-z0-9.-]+)(?: "([^"\s]{1,253})")? is forbidden: "#));
        static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"[\s",{](?:Request\.N|n)amespace"?(?:=|: ?)"?([a-z0-9][a-z0-9-]{0,62})(?:["\s,}]|$)"#)
        });
        let text = unescaped(text);
        let child = CHILD.captures(&text);
        let part = |index| child.as_ref()?.get(index).map(|found| found.as_str().to_owned());
        let ground = owner_error(&text)
            .map(Ground::Owner)
            .or_else(|| Subresource::refused_in(&text).map(Ground::Subresource))
            .or_else(|| escalation(&text))
            .or_else(|| rbac(&text, part(2)))
            .or_else(|| of_a_pod(&text))?;
        let namespace = NAMESPACE.captures(&text).map(|found| found[1].to_owned());
        Some(Self { ground, child: part(1), child_name: part(2), namespace })
    }
}

/// Without the escapes of JSON, logfmt, klog and Python, however many of them have wrapped the error.
fn unescaped(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\+(u0022|u0027|["'nt])"#));
    let plain = |found: &regex::Captures<'_>| match &found[1] {
        "\"" | "u0022" => "\"",
        "'" | "u0027" => "'",
        _ => " ",
    };
    ESCAPE.replace_all(text, plain).into_owned()
}

fn owner_error(text: &str) -> Option<OwnerError> {
    if text.contains(BLOCKING_REFUSED) {
        return Some(OwnerError::Finalizers);
    }
    if text.contains(DELETE_REFUSED) {
        return Some(OwnerError::Delete);
    }
    let (api_version, rest) = text.split_once(UNMAPPED)?.1.split_once(" Kind ")?;
    Some(OwnerError::UnknownKind { api_version: api_version.to_owned(), kind: rest.split(':').next()?.to_owned() })
}

fn rbac(text: &str, name: Option<String>) -> Option<Ground> {
    static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"User "([^"]+)" cannot ([a-z*]+) resource "([A-Za-z0-9./*-]+)" in API group "([a-z0-9.*-]*)" "#,
            r#"(?:in the namespace "([a-z0-9-]{1,63})"|at the cluster scope)"#
        ))
    });
    let found = FORBIDDEN.captures(text)?;
    let [user, verb, resource, group, namespace] =
        [1, 2, 3, 4, 5].map(|index| found.get(index).map_or("", |it| it.as_str()).to_owned());
    let need = Need { namespace, group, resource, name: name.unwrap_or_default(), verb };
    let doing = |verb: &str| Need { verb: verb.to_owned(), ..need.clone() };
    // These would be refused next.
    let needs = match &*need.verb {
        "list" if text.contains("reflector") || text.contains("Failed to watch") => vec![doing("list"), doing("watch")],
        "get" if text.contains("resource lock") => {
            vec![doing("get"), doing("update"), Need { name: String::new(), ..doing("create") }]
        }
        _ => vec![need],
    };
    Some(Ground::Rbac { user, needs })
}

fn escalation(text: &str) -> Option<Ground> {
    static SENDER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"user "([^"]+)" \(groups=[^)]*\) is attempting to grant RBAC permissions"#));
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\{APIGroups:\[(.*?)\], Resources:\[(.*?)\],(?: ResourceNames:\[(.*?)\],)? Verbs:\[(.*?)\]\}")
    });
    let user = SENDER.captures(text)?[1].to_owned();
    let mut needs = Vec::new();
    for rule in RULE.captures_iter(text).take(MAX_NEEDS) {
        let words = |index| rule.get(index).map_or("", |it| it.as_str()).split(' ').map(|it| it.trim_matches('"'));
        let things =
            words(1).flat_map(|group| words(2).flat_map(move |it| words(3).map(move |name| (group, it, name))));
        let all = things.flat_map(|(group, resource, name)| words(4).map(move |verb| [group, resource, name, verb]));
        needs.extend(all.take(MAX_NEEDS - needs.len()).map(|parts| {
            let [group, resource, name, verb] = parts.map(str::to_owned);
            Need { namespace: String::new(), group, resource, name, verb }
        }));
    }
    Some(Ground::Escalation { user, needs })
}

fn of_a_pod(text: &str) -> Option<Ground> {
    static LEVEL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"violates PodSecurity "(baseline|restricted):"#));
    static CLOSED: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"provider "([a-z0-9.-]+)": Forbidden: {UNUSABLE}"#)));
    static FAULT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"([\w\]]+): (?:Invalid value|Required value|Forbidden): ([^:]*)"));
    let Some((_, reasons)) = text.split_once(NO_SCC) else {
        return LEVEL.captures(text).map(|found| Ground::PodSecurity { level: found[1].to_owned() });
    };
    let unusable = CLOSED.captures_iter(reasons).take(MAX_NEEDS).map(|found| found[1].to_owned()).collect();
    let faults = Vec::from_iter(FAULT.captures_iter(reasons).filter(|fault| &fault[1] != "hostUsers"));
    let is_an_id =
        |fault: &regex::Captures<'_>| &fault[1] == "fsGroup" || (&fault[1] == "runAsUser" && &fault[2] != "0");
    Some(Ground::Scc { unusable, is_over_ids: !faults.is_empty() && faults.iter().all(is_an_id) })
}

/// OpenShift lists every SCC that the pod may not use, and hides the one that matters among them.
pub fn without_unusable_sccs(message: &str) -> String {
    let Some((start, providers)) = message.split_once("[provider ") else { return message.to_owned() };
    let is_opted_out =
        |provider: &str| provider.starts_with("restricted-v3") && providers.contains("Host Users must be set");
    let providers = providers.trim_end_matches(']').split(", provider ");
    let telling = providers.filter(|provider| !provider.contains(UNUSABLE) && !is_opted_out(provider));
    format!("{start}{}", Vec::from_iter(telling).join("; "))
}

/// The part of a long line that holds the refusal.
pub fn excerpt(text: &str) -> String {
    static GROUPS: LazyLock<Regex> = LazyLock::new(|| pattern(r" \(groups=[^)]*\)"));
    // A credential that is cut in two would not be recognised.
    let text = without_unusable_sccs(&GROUPS.replace(&unescaped(&Secrets::default().hide(text)), ""));
    let at = [" is forbidden: ", " is invalid: "].iter().find_map(|words| text.find(words));
    match text.floor_char_boundary(at.map_or(0, |at| at.saturating_sub(100))) {
        0 => text,
        start => format!("...{}", &text[start..]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As it is, and as zap, klog within JSON, and Python's client print it.
    fn wrapped(error: &str) -> [String; 4] {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        [
            error.to_owned(),
            format!(r#"{{"msg":"Reconciler error","error":{}}}"#, quoted(error)),
            quoted(&format!("E0101 err={}", quoted(&format!("failed to create: {error}")))),
            format!("b'{{\"message\":{}}}'", quoted(error).replace('\\', r"\\").replace('\'', r"\'")),
        ]
    }

    #[test]
    fn a_refusal_is_read_however_it_is_wrapped() {
        let need = |namespace: &str, name: &str, verb: &str| Need {
            namespace: namespace.into(),
            group: "apps".into(),
            resource: "deployments".into(),
            name: name.into(),
            verb: verb.into(),
        };
        let cases = [
            (format!("{BLOCKING_REFUSED}: , <nil>"), Ground::Owner(OwnerError::Finalizers)),
            (
                r#"User "a" cannot get resource "deployments" in API group "apps" in the namespace "shop""#.into(),
                Ground::Rbac { user: "a".into(), needs: vec![need("shop", "web", "get")] },
            ),
            (
                "user \"a\" (groups=[\"b\"]) is attempting to grant RBAC permissions not currently held:\n\
                 {APIGroups:[\"apps\"], Resources:[\"deployments\"], Verbs:[\"get\" \"list\"]}"
                    .into(),
                Ground::Escalation { user: "a".into(), needs: vec![need("", "", "get"), need("", "", "list")] },
            ),
            (
                format!(
                    "{NO_SCC}: [provider \"anyuid\": Forbidden: {UNUSABLE}, provider restricted-v2: \
                     .containers[0].runAsUser: Invalid value: 0: must be in the ranges: [1, 2]]"
                ),
                Ground::Scc { unusable: vec!["anyuid".into()], is_over_ids: false },
            ),
            (r#"violates PodSecurity "baseline:latest": x"#.into(), Ground::PodSecurity { level: "baseline".into() }),
        ];
        for (error, ground) in cases {
            let (child, child_name) = (Some("deployments.apps".into()), Some("web".into()));
            let expected = Some(Refusal { ground, child, child_name, namespace: None });
            for line in wrapped(&format!("deployments.apps \"web\" is forbidden: {error}")) {
                assert_eq!(Refusal::find(&line), expected, "{line}");
            }
        }
    }

    #[test]
    fn a_quota_and_a_warning_are_none() {
        assert_eq!(Refusal::find(r#"pods "web" is forbidden: exceeded quota"#), None);
        assert_eq!(Refusal::find(r#"would violate PodSecurity "restricted:latest": hostPort"#), None);
    }
}
