//! A grant as text that is ready to apply.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::model::access::Permission;
use crate::model::grant::{Grant, RBAC_GROUP, Subject};
use crate::model::stock;
use crate::text::{Shown, Yaml, is_shell_word, list, name_part, name_suffix};

impl Grant {
    /// OpenShift has a ClusterRole for each of its own SCCs.
    pub fn stock_role(&self) -> Option<String> {
        self.scc().filter(|scc| stock::NAMES.contains(scc)).map(stock::cluster_role)
    }

    /// The name of the binding, and of the role if we write one. The hash keeps a later grant from
    /// overwriting this one when both are applied.
    pub fn object_name(&self) -> String {
        let what = self.scc().map_or_else(|| self.permission.rule_resource(), str::to_owned);
        let name = format!("{}-{}", name_part(self.subject.name()), name_part(&what));
        let is_unambiguous = self.stock_role().is_some()
            && matches!(&self.subject, Subject::ServiceAccount { namespace, name }
                if Some(namespace) == self.permission.namespace.as_ref() && *name == name_part(name));
        if is_unambiguous {
            return name;
        }
        let identity = format!("{} {} {}", self.subject, self.permission, Vec::from_iter(self.names.clone()).join(" "));
        format!("{}-{}", name.trim_start_matches('-'), name_suffix(&identity))
    }

    /// One kubectl command, where a stock role exists and every name is safe in a shell.
    pub fn command(&self) -> Option<String> {
        self.arguments(&self.object_name()).map(|arguments| format!("kubectl {arguments}"))
    }

    /// That command without its program, for a binding of this name.
    pub fn arguments(&self, name: &str) -> Option<String> {
        let role = self.stock_role()?;
        let namespace = self.permission.namespace.as_deref()?;
        let (flag, subject) = match &self.subject {
            Subject::User(name) => ("user", name.clone()),
            Subject::ServiceAccount { namespace, name } => ("serviceaccount", format!("{namespace}:{name}")),
        };
        (is_shell_word(namespace) && is_shell_word(&subject))
            .then(|| format!("-n {namespace} create rolebinding {name} --clusterrole={role} --{flag}={subject}"))
    }

    /// The role, unless a stock one exists, and its binding, as YAML documents that each start with `---`.
    pub fn manifests(&self, annotations: &[(&str, String)]) -> String {
        self.documents(&self.object_name(), &self.rule(self.permission.verb.as_str()), annotations)
    }

    /// One role and one binding for grants of one subject in one namespace, of which none is of an SCC.
    pub fn joint_manifests(grants: &[&Self]) -> String {
        let [first, others @ ..] = grants else { return String::new() };
        if others.is_empty() {
            return first.manifests(&[]);
        }
        let mut verbs: BTreeMap<String, (&Self, Vec<&str>)> = BTreeMap::new();
        for grant in grants {
            verbs.entry(grant.rule("")).or_insert((grant, Vec::new())).1.push(grant.permission.verb.as_str());
        }
        let rules: String = verbs.values().map(|(grant, verbs)| grant.rule(&verbs.join(", "))).collect();
        let (subject, what) = (name_part(first.subject.name()), name_part(&first.permission.rule_resource()));
        let name = format!("{subject}-{what}-{}", name_suffix(&format!("{} {rules}", first.subject)));
        first.documents(name.trim_start_matches('-'), &rules, &[])
    }

    fn documents(&self, name: &str, rules: &str, annotations: &[(&str, String)]) -> String {
        let annotations = annotations.iter().map(|(key, value)| format!("{}: {}", Yaml(key), Yaml(value)));
        let annotations = match Vec::from_iter(annotations).join(", ") {
            entries if entries.is_empty() => entries,
            entries => format!(", annotations: {{{entries}}}"),
        };
        let (scope, namespace) = match &self.permission.namespace {
            Some(namespace) => ("Role", format!(", namespace: {}", Yaml(namespace))),
            None => ("ClusterRole", String::new()),
        };
        let head = |kind: &str| {
            format!(
                "---\napiVersion: {RBAC_GROUP}/v1\nkind: {kind}\nmetadata: {{name: {}{namespace}{annotations}}}\n",
                Yaml(name)
            )
        };
        let (role, role_kind, role_name) = match self.stock_role() {
            Some(stock) => (String::new(), "ClusterRole", stock),
            None => (format!("{}rules:\n{rules}", head(scope)), scope, name.to_owned()),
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

    /// As an item of a role's `rules`.
    pub fn rule(&self, verbs: &str) -> String {
        let Permission { group, .. } = &self.permission;
        let resource = self.permission.rule_resource();
        let rule = format!("- apiGroups: [{}]\n  resources: [{}]\n  verbs: [{verbs}]\n", Yaml(group), Yaml(&resource));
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
