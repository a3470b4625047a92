//! Roles, bindings and SCCs that their sender may not apply.

use super::objects::*;
use crate::support::*;

const DANA: &str = "kind: User, name: dana";
const REFUSED: &str = "refused - error:rbac-escalation";

fn role(kind: &str, name: &str, rule: &str) -> String {
    object(RBAC, kind, &format!("name: {name}"), &format!("rules: [{{{rule}}}]"))
}

fn as_dana(stored: &str, input: &str) -> Checked {
    check_on(stored, input, &["--as", "dana"])
}

fn project_admin() -> String {
    bind("name: admin", "admin", DANA)
}

/// A project admin who also has this rule.
fn admin_with(rule: &str) -> String {
    project_admin() + &role("ClusterRole", "more", rule) + &bind("name: more", "more", DANA)
}

#[test]
fn a_project_admin_cannot_grant_an_scc_and_the_binding_grants_nothing() {
    let checked = as_dana(&project_admin(), &(deployment(ROOT) + &binding("anyuid")));
    assert_eq!(checked.summary(), [ROOT_REFUSED, REFUSED]);
    assert!(
        checked
            .messages("rbac-escalation")
            .contains("use on securitycontextconstraints (security.openshift.io) named anyuid")
    );
    assert!(help(&checked).contains("have a cluster admin apply this object"));
    assert_eq!(as_dana(&project_admin(), &scc("own", "")).summary(), [REFUSED]);
}

#[test]
fn holding_it_or_the_verb_bind_or_being_cluster_admin_is_enough() {
    let input = deployment(ROOT) + &binding("anyuid");
    let may_bind = admin_with("apiGroups: ['*'], resources: [clusterroles], verbs: [bind]");
    for stored in [may_bind, project_admin() + &bind("name: own", "system:openshift:scc:anyuid", DANA)] {
        assert_eq!(as_dana(&stored, &input).summary(), ["admitted anyuid"]);
    }
    for group in ["system:cluster-admins", "system:masters"] {
        assert_eq!(check(&input, &["--as", "dana", "--as-group", group]).summary(), ["admitted anyuid"]);
    }
}

#[test]
fn escalate_covers_a_role_but_not_its_binding() {
    let nodes = role("Role", "nodes", "apiGroups: [''], resources: [nodes], verbs: [get]");
    let both = nodes + &bind("name: nodes", "nodes", "kind: User, name: erin").replace("ClusterRole", "Role");
    assert_eq!(found(&as_dana(&project_admin(), &both), "rbac-escalation"), ["error rules[0]", "error roleRef"]);
    let may_escalate = admin_with("apiGroups: ['*'], resources: [roles], verbs: [escalate]");
    assert_eq!(found(&as_dana(&may_escalate, &both), "rbac-escalation"), ["error roleRef"]);
    assert_eq!(as_dana(&project_admin(), &both.replace("[nodes]", "[pods]")).summary(), [""; 0]);
}

#[test]
fn nobody_lifts_themselves_and_what_is_stored_already_is_not_sent() {
    let lifting = bind("name: lift", "cluster-admin", DANA);
    assert_eq!(as_dana(&project_admin(), &(lifting + &binding("anyuid"))).summary(), [REFUSED, REFUSED]);
    assert_eq!(as_dana(&(project_admin() + &binding("anyuid")), &binding("anyuid")).summary(), [""; 0]);
}

#[test]
fn edit_may_write_no_binding_and_admin_no_cluster_role() {
    let viewer = bind("name: viewer", "view", "kind: User, name: erin");
    let as_editor = as_dana(&bind("name: edit", "edit", DANA), &viewer);
    assert!(as_editor.messages("rbac-escalation").contains("does not hold create on rolebindings"));
    assert_eq!(as_dana(&project_admin(), &viewer).code, 0);
    let pods = role("ClusterRole", "pods", "apiGroups: [''], resources: [pods], verbs: [get]");
    assert_eq!(as_dana(&project_admin(), &pods).summary(), [REFUSED]);
}

#[test]
fn admin_has_what_is_aggregated_to_view() {
    let rule = "apiGroups: [example.com], resources: [widgets], verbs: [get]";
    let joining = role("ClusterRole", "widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}", rule);
    let code = |stored: String| as_dana(&stored, &role("Role", "widgets", rule)).code;
    assert_eq!([code(project_admin()), code(project_admin() + &joining)], [1, 0]);
}

#[test]
fn a_missing_fact_is_a_warning() {
    let warned = "admitted - warning:rbac-escalation";
    assert_eq!(check(deployment(ROOT) + &binding("anyuid"), &["--as", "dana"]).summary(), ["admitted anyuid", warned]);
    assert_eq!(as_dana(&project_admin(), &bind("name: a", "cluster-reader", DANA)).summary(), [warned]);
}

#[test]
fn a_role_that_stands_for_too_much_is_refused_at_once() {
    let words = Vec::from_iter((0..1000).map(|number| format!("w{number}"))).join(",");
    let huge = role(
        "Role",
        "huge",
        &format!("apiGroups: [{words}], resources: [{words}], resourceNames: [{words}], verbs: [get]"),
    );
    let stored = admin_with("apiGroups: ['*'], resources: ['*'], verbs: [get]");
    assert_eq!(as_dana(&stored, &huge).summary(), ["refused - error:limit-exceeded"]);
}

#[test]
fn a_service_accounts_own_rbac_is_taken_to_come_from_someone_else() {
    let stored = bind("name: admin", "admin", "kind: ServiceAccount, name: web");
    let summary = |input: String| check_on(&stored, &input, &["--as", "system:serviceaccount:shop:web"]).summary();
    assert_eq!(
        summary(deployment(ROOT) + &binding("anyuid")),
        ["admitted anyuid", "admitted - warning:rbac-escalation"]
    );
    assert_eq!(summary(binding("anyuid").replace("name: web", "name: other")), [REFUSED]);
}

#[test]
fn what_everyone_holds_on_openshift_may_be_granted() {
    let reading =
        |verb| role("Role", "a", &format!("apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [{verb}]"));
    assert_eq!(["list", "watch"].map(|verb| as_dana(&project_admin(), &reading(verb)).code), [0, 1]);
    assert_eq!(as_dana(&project_admin(), &bind("name: a", "system:image-puller", DANA)).summary(), [""; 0]);
}

#[test]
fn a_sender_whose_bindings_are_given_must_be_allowed_every_object() {
    let needs = |stored: &str, input: &str| found(&as_dana(stored, &(deployment("") + input)), "needs-admin");
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: a", "");
    let quota = object("v1", "ResourceQuota", "name: a", "");
    for input in [&crd, &quota, &shop("")] {
        assert_eq!(needs(&project_admin(), input), ["error "], "{input}");
    }
    assert_eq!(needs(&bind("name: a", "view", DANA), ""), ["error "]);
    let cluster_admin = bind("name: a", "cluster-admin", DANA).replace("RoleBinding", "ClusterRoleBinding");
    assert_eq!([needs(&cluster_admin, &crd), needs(&binding("anyuid"), &crd)], [[""; 0]; 2]);
}

#[test]
fn a_permission_that_may_be_in_an_unseen_role_is_a_warning() {
    let needs = |stored: String, input: &str| found(&as_dana(&stored, input), "needs-admin");
    let widget = object("example.com/v1", "Widget", "name: a", "");
    assert_eq!(needs(project_admin(), &widget), ["warning "]);
    assert_eq!(needs(bind("name: a", "deployer", DANA), &deployment("")), ["warning "]);
    let stored_admin = role("ClusterRole", "admin", "apiGroups: [apps], resources: ['*'], verbs: ['*']");
    assert_eq!(needs(project_admin() + &stored_admin, &widget), ["error "]);
}
