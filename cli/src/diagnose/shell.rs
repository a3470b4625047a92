//! Cures as commands for the user's own kubectl or oc. Whatever comes from the cluster is quoted.

use clusterfit_policy::Grant;
use serde_json::{Value, json};

use super::answer::ObjectName;
use crate::model::Input;
use crate::text::json_patch::Operation;
use crate::tools::api_server::Login;

pub struct Shell {
    /// The program, with the flags that lead it to the same cluster.
    start: String,
    /// Whether what it creates may exist by then.
    is_repeatable: bool,
}

fn quoted(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".to_owned(), Into::into)
}

/// JSON is full of double quotes, so it reads best in single ones.
fn quoted_json(value: &Value) -> String {
    format!("'{}'", value.to_string().replace('\'', r"\u0027"))
}

impl Shell {
    pub fn new(program: &str, login: &Login) -> Self {
        let file = login.kubeconfig.iter().map(|path| format!(" --kubeconfig={}", quoted(&path.to_string_lossy())));
        let context = login.context.iter().map(|name| format!(" --context={}", quoted(name)));
        Self { start: [program.to_owned()].into_iter().chain(file).chain(context).collect(), is_repeatable: false }
    }

    pub(super) fn repeatable(&self) -> Self {
        Self { start: self.start.clone(), is_repeatable: true }
    }

    fn creating(&self, command: String) -> String {
        if self.is_repeatable {
            format!("{command} --dry-run=client -o yaml | {} apply -f -", self.start)
        } else {
            command
        }
    }

    fn within(&self, namespace: Option<&str>) -> String {
        namespace.map_or(self.start.clone(), |namespace| format!("{} -n {}", self.start, quoted(namespace)))
    }

    /// `verb` may be several words.
    pub(super) fn on(&self, verb: &str, object: &ObjectName) -> String {
        format!(
            "{} {verb} {}",
            self.within(object.namespace.as_deref()),
            quoted(&format!("{}/{}", object.resource, object.name))
        )
    }

    pub(super) fn create_account(&self, namespace: Option<&str>, name: &str) -> String {
        self.creating(format!("{} create serviceaccount {}", self.within(namespace), quoted(name)))
    }

    pub(super) fn label_namespace(&self, namespace: &str, label: &str, value: &str) -> String {
        format!("{} label --overwrite namespace {} {label}={value}", self.start, quoted(namespace))
    }

    pub(super) fn annotate_claim(&self, namespace: &str, claim: &str, key: &str, value: &str) -> String {
        let (start, entry) = (self.within(Some(namespace)), quoted(&format!("{key}={value}")));
        format!("{start} annotate --overwrite persistentvolumeclaim {} {entry}", quoted(claim))
    }

    pub(super) fn patch(&self, object: &ObjectName, operations: Vec<Operation>) -> String {
        format!("{} --type=json -p {}", self.on("patch", object), quoted_json(&json!(operations)))
    }

    /// Deletes the object and creates a patched copy. `cascade` says what becomes of its children.
    pub(super) fn replace(&self, object: &ObjectName, operations: Vec<Operation>, cascade: &str) -> String {
        let (get, start, patch) = (self.on("get", object), &self.start, quoted_json(&json!(operations)));
        format!(
            "{get} -o json | {start} patch --local -f - --type=json -p {patch} -o json | \
             {start} replace --force --cascade={cascade} -f -"
        )
    }

    /// One line for each grant if all have one, and otherwise their YAML. `existing` holds the cluster's bindings.
    pub(super) fn grant(&self, grants: &[Grant], yaml: &str, existing: &Input) -> Vec<String> {
        let line = |grant: &Grant| {
            // A binding of that name may give another role, which cannot be changed.
            let is_free = |name: &String| {
                let mut bindings = existing.manifests().map(|it| &it.identity).filter(|it| it.kind == "RoleBinding");
                !bindings.any(|it| it.name == *name && it.namespace == grant.permission.namespace)
            };
            let stem = grant.object_name();
            let name =
                [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}"))).find(is_free)?;
            Some(self.creating(format!("{} {}", self.start, grant.arguments(&name)?)))
        };
        let lines: Option<Vec<String>> = grants.iter().map(line).collect();
        lines.unwrap_or_else(|| {
            vec![format!("{} apply -f - <<'EOF'\n{}\nEOF", self.start, yaml.trim_start_matches("---\n").trim_end())]
        })
    }
}
