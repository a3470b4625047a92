//! The RBAC that cures a refusal, as data and as text that is ready to apply.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::cluster::{Access, Permission};
use crate::pods::profile::builtin;
use crate::request::User;
use crate::text::{Shown, Yaml, is_shell_word, list, stable_hash};

pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    User(String),
    ServiceAccount { namespace: String, name: String },
}

impl Subject {
    pub fn of(user: &User) -> Self {
        match user.as_service_account() {
            Some((namespace, name)) => Self::ServiceAccount { namespace: namespace.into(), name: name.into() },
            None => Self::User(user.name.clone()),
        }
    }

    fn name(&self) -> &str {
        let (Self::User(name) | Self::ServiceAccount { name, .. }) = self;
        name
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) => write!(f, "user {}", Shown(name)),
            Self::ServiceAccount { namespace, name } => {
                write!(f, "service account {}:{}", Shown(namespace), Shown(name))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub subject: Subject,
    pub permission: Permission,
    /// The objects that it is limited to; none means all.
    pub names: BTreeSet<String>,
}

impl Grant {
    /// The least that turns the answer to this question into yes.
    pub fn answering(access: &Access) -> Self {
        let names = access.name.iter().cloned().collect();
        Self { subject: Subject::of(&access.user), permission: access.permission.clone(), names }
    }

    /// Joins grants that differ only in their names. SCCs keep a binding each.
    pub fn merge(grants: impl IntoIterator<Item = Grant>) -> Vec<Grant> {
        let mut merged: Vec<Grant> = Vec::new();
        for grant in BTreeSet::from_iter(grants) {
            match merged.last_mut() {
                Some(last)
                    if last.subject == grant.subject
                        && last.permission == grant.permission
                        && grant.scc().is_none() =>
                {
                    // An unlimited grant sorts first, and covers the rest.
                    if !last.names.is_empty() {
                        last.names.extend(grant.names);
                    }
                }
                _ => merged.push(grant),
            }
        }
        merged
    }

    /// The SCC that this grants the use of.
    pub fn scc(&self) -> Option<&str> {
        self.names.first().filter(|_| self.permission.is_scc_use()).map(String::as_str)
    }

    /// OpenShift has a ClusterRole for each of its own SCCs.
    fn stock_role(&self) -> Option<String> {
        self.scc().filter(|scc| builtin::NAMES.contains(scc)).map(builtin::cluster_role)
    }

    /// The name of the binding, and of the role if we write one. The hash keeps a later grant from
    /// overwriting this one when both are applied.
    fn object_name(&self) -> String {
        let word = |text: &str| -> String {
            let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
            text.chars().take(40).map(plain).collect::<String>().trim_matches('-').to_owned()
        };
        let what = self.scc().map_or_else(|| self.permission.rule_resource(), str::to_owned);
        let name = format!("{}-{}", word(self.subject.name()), word(&what));
        let is_unambiguous = self.stock_role().is_some()
            && matches!(&self.subject, Subject::ServiceAccount { namespace, name }
                if Some(namespace) == self.permission.namespace.as_ref() && *name == word(name));
        if is_unambiguous {
            return name;
        }
        let identity = format!("{} {} {}", self.subject, self.permission, Vec::from_iter(self.names.clone()).join(" "));
        format!("{}-{:06x}", name.trim_start_matches('-'), stable_hash(&identity) >> 40)
    }

    /// One kubectl command, where a stock role exists and every name is safe in a shell.
    pub fn command(&self) -> Option<String> {
        let role = self.stock_role()?;
        let namespace = self.permission.namespace.as_deref()?;
        let (flag, subject) = match &self.subject {
            Subject::User(name) => ("user", name.clone()),
            Subject::ServiceAccount { namespace, name } => ("serviceaccount", format!("{namespace}:{name}")),
        };
        let name = self.object_name();
        (is_shell_word(namespace) && is_shell_word(&subject)).then(|| {
            format!("kubectl -n {namespace} create rolebinding {name} --clusterrole={role} --{flag}={subject}")
        })
    }

    /// The role, unless a stock one exists, and its binding, as YAML documents that each start with `---`.
    pub fn manifests(&self, annotations: &[(&str, &str)]) -> String {
        let annotations = annotations.iter().map(|(key, value)| format!("{}: {}", Yaml(key), Yaml(value)));
        let annotations = match Vec::from_iter(annotations).join(", ") {
            entries if entries.is_empty() => entries,
            entries => format!(", annotations: {{{entries}}}"),
        };
        let name = self.object_name();
        let (scope, namespace) = match &self.permission.namespace {
            Some(namespace) => ("Role", format!(", namespace: {}", Yaml(namespace))),
            None => ("ClusterRole", String::new()),
        };
        let head = |kind: &str| {
            format!(
                "---\napiVersion: {RBAC_GROUP}/v1\nkind: {kind}\nmetadata: {{name: {}{namespace}{annotations}}}\n",
                Yaml(&name)
            )
        };
        let (role, role_kind, role_name) = match self.stock_role() {
            Some(stock) => (String::new(), "ClusterRole", stock),
            None => (format!("{}rules:\n{}", head(scope), self.rule()), scope, name.clone()),
        };
        let subject = match &self.subject {
            Subject::User(name) => format!("apiGroup: {RBAC_GROUP}, kind: User, name: {}", Yaml(name)),
            Subject::ServiceAccount { namespace, name } => {
                format!("kind: ServiceAccount, name: {}, namespace: {}", Yaml(name), Yaml(namespace))
            }
        };
        format!(
            "{role}{}roleRef: {{apiGroup: {RBAC_GROUP}, kind: {role_kind}, name: {}}}\nsubjects:\n- {{{subject}}}\n",
            head(&format!("{scope}Binding")),
            Yaml(&role_name),
        )
    }

    fn rule(&self) -> String {
        let Permission { group, verb, .. } = &self.permission;
        let resource = self.permission.rule_resource();
        let rule = format!("- apiGroups: [{}]\n  resources: [{}]\n  verbs: [{verb}]\n", Yaml(group), Yaml(&resource));
        if self.names.is_empty() {
            return rule;
        }
        let names: Vec<String> = self.names.iter().map(|name| Yaml(name).to_string()).collect();
        let choice = if self.scc().is_some() { "" } else { "  # drop this line to cover the whole kind" };
        format!("{rule}  resourceNames: [{}]{choice}\n", names.join(", "))
    }
}

/// The grant in one line, for a warning.
impl Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(command) = self.command() {
            return f.write_str(&command);
        }
        write!(f, "grant {} {}", self.subject, self.permission)?;
        if !self.names.is_empty() {
            write!(f, " (resourceNames: {})", list(self.names.iter().map(|name| Shown(name))))?;
        }
        Ok(())
    }
}
