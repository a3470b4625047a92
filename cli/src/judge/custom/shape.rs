//! Finds pod templates and security contexts in a resource of an unknown kind, by their shape.

use serde_json::Value;

use super::draft::{Draft, Level};
use super::field::Field;

const HOST_NAMESPACES: [&str; 3] = ["hostNetwork", "hostPID", "hostIPC"];
const POD_ONLY: [&str; 3] = ["fsGroup", "supplementalGroups", "sysctls"];
const CONTAINER_ONLY: [&str; 5] =
    ["privileged", "capabilities", "allowPrivilegeEscalation", "readOnlyRootFilesystem", "procMount"];
const SHARED: [&str; 5] = ["runAsUser", "runAsGroup", "runAsNonRoot", "seLinuxOptions", "seccompProfile"];
/// Settings that mean one thing only, even outside a security context.
const UNMISTAKABLE: [&str; 2] = ["runAsUser", "fsGroup"];
const LISTS: [&str; 3] = ["containers", "initContainers", "volumes"];
/// Free text, selectors, what a controller reports back, and what Crossplane hands to a cloud.
const NEVER_SEARCHED: [&str; 7] =
    ["status", "metadata", "labels", "annotations", "matchLabels", "openAPIV3Schema", "forProvider"];

/// The fields that are worth searching below this one.
pub(super) fn children<'r>(field: &Field<'r>) -> Vec<(&'r str, Field<'r>)> {
    let members = field.members().filter(|(key, _)| !NEVER_SEARCHED.contains(key));
    members.chain(field.items().into_iter().map(|item| ("", item))).collect()
}

pub(super) fn pods(resource: &Value) -> Vec<Draft> {
    let mut drafts = Vec::new();
    search(&Field::root(resource), None, None, &mut drafts);
    drafts
}

/// `account` is the nearest service account that is named further up.
fn search<'r>(field: &Field<'r>, parent: Option<&Field<'r>>, account: Option<&'r str>, drafts: &mut Vec<Draft>) {
    let account = account_in(field.value).or(account);
    let is_pod = describes_pod(field);
    if is_pod {
        drafts.push(draft(field, parent, account));
    }
    for (key, child) in children(field) {
        let is_taken = is_pod && (is_context(key, &child) || (LISTS.contains(&key) && is_list_of_maps(child.value)));
        if !is_taken && (child.value.is_object() || child.value.is_array()) {
            search(&child, Some(field), account, drafts);
        }
    }
}

fn account_in(value: &Value) -> Option<&str> {
    let names = [&value["serviceAccountName"], &value["serviceAccount"], &value["serviceAccount"]["name"]];
    names.into_iter().filter_map(Value::as_str).find(|name| !name.is_empty())
}

fn is_list_of_maps(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_object))
}

fn has_containers(value: &Value) -> bool {
    let is_container = |item: &Value| item["image"].is_string() || item["securityContext"].is_object();
    ["containers", "initContainers"].iter().filter_map(|list| value[list].as_array()).flatten().any(is_container)
}

fn has_any(value: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| !value[key].is_null())
}

pub(super) fn is_context(key: &str, field: &Field<'_>) -> bool {
    (key == "securityContext" || key.ends_with("SecurityContext")) && field.value.is_object()
}

/// Whether a security context has anything that admission reads.
pub(super) fn has_settings(context: &Value) -> bool {
    [&POD_ONLY[..], &CONTAINER_ONLY, &SHARED].iter().any(|keys| has_any(context, keys))
}

fn describes_pod(field: &Field<'_>) -> bool {
    let value = field.value;
    has_containers(value)
        || field.members().any(|(key, member)| is_context(key, &member) && has_settings(member.value))
        || HOST_NAMESPACES.iter().any(|key| value[key] == true)
        || UNMISTAKABLE.iter().any(|key| value[key].is_i64())
        || value["privileged"] == true
        || value["volumes"]
            .as_array()
            .is_some_and(|volumes| volumes.iter().any(|volume| volume["hostPath"].is_object()))
}

fn draft(field: &Field<'_>, parent: Option<&Field<'_>>, account: Option<&str>) -> Draft {
    let mut draft = Draft::new(&field.path);
    let contexts = Vec::from_iter(field.members().filter(|(key, member)| is_context(key, member)));
    let has_pod_context = contexts.iter().any(|(key, _)| *key == "podSecurityContext");
    let level_of = |key: &str, context: &Field<'_>| match key {
        "podSecurityContext" => Level::Pod,
        "securityContext" if !has_pod_context && !has_any(context.value, &CONTAINER_ONLY) => Level::Pod,
        _ => Level::Main,
    };
    let is_main = |(key, context): &(&str, Field<'_>)| matches!(level_of(key, context), Level::Main);
    if !has_containers(field.value) || contexts.iter().any(is_main) || field.value["privileged"] == true {
        draft = draft.with_main_container(&field.path);
    }
    for key in UNMISTAKABLE.into_iter().filter(|key| field.value[key].is_i64()) {
        draft.set(Level::Pod, &format!("securityContext.{key}"), &field.member(key));
    }
    if field.value["privileged"] == true {
        draft.set(Level::Main, "securityContext.privileged", &field.member("privileged"));
    }
    for (key, context) in contexts.iter().filter(|(_, context)| context.value["enabled"] != false) {
        match (*key, level_of(key, context)) {
            ("securityContext" | "containerSecurityContext", level) | (_, level @ Level::Pod) => {
                for (setting, value) in context.members() {
                    let level = if POD_ONLY.contains(&setting) { Level::Pod } else { level };
                    draft.set(level, &format!("securityContext.{setting}"), &value);
                }
            }
            (_, Level::Main) => draft.add_context_as_container(context),
        }
    }
    for key in HOST_NAMESPACES.into_iter().chain(["hostUsers"]).filter(|key| field.value[key].is_boolean()) {
        draft.set(Level::Pod, key, &field.member(key));
    }
    draft.add_lists(field);
    if let Some(template) = parent.filter(|_| has_containers(field.value)) {
        draft.set_annotations(&template.at("metadata.annotations"));
    }
    account.into_iter().for_each(|account| draft.set_account(account));
    draft
}
