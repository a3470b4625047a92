//! Cures as commands for the user's own kubectl or oc. Whatever comes from the cluster is quoted.

use anyhow::Result;
use clusterfit_policy::Grant;
use serde_json::{Value, json};

use super::answer::ObjectName;
use crate::text::json_patch::Operation;
use crate::tools::api_server::Login;

pub struct Shell {
    /// The program, with the flags that lead it to the same cluster.
    start: String,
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
        Self { start: [program.to_owned()].into_iter().chain(file).chain(context).collect() }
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
        format!("{} create serviceaccount {}", self.within(namespace), quoted(name))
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

    /// A Job's template cannot change, so it is replaced by a copy, for which the server makes a new selector.
    pub(super) fn replace_job(&self, job: &ObjectName, json: &str, mut operations: Vec<Operation>) -> Result<String> {
        const GENERATED: [&str; 3] = [
            "/spec/selector",
            "/spec/template/metadata/labels/controller-uid",
            "/spec/template/metadata/labels/batch.kubernetes.io~1controller-uid",
        ];
        let stored: Value = serde_json::from_str(json)?;
        let generated =
            GENERATED.iter().filter(|path| stored.pointer(path).is_some() && stored["spec"]["manualSelector"] != true);
        operations.extend(generated.map(|path| Operation::Remove { path: path.to_string() }));
        let (get, start, patch) = (self.on("get", job), &self.start, quoted_json(&json!(operations)));
        Ok(format!(
            "{get} -o json | {start} patch --local -f - --type=json -p {patch} -o json | {start} replace --force -f -"
        ))
    }

    /// One line for each grant if all have one, and otherwise their YAML.
    pub(super) fn grant(&self, grants: &[Grant], yaml: &str) -> Vec<String> {
        let lines: Option<Vec<String>> =
            grants.iter().map(|grant| Some(format!("{} {}", self.start, grant.arguments()?))).collect();
        lines.unwrap_or_else(|| {
            vec![format!("{} apply -f - <<'EOF'\n{}\nEOF", self.start, yaml.trim_start_matches("---\n").trim_end())]
        })
    }
}
