//! A program that was written against 0.1.0. It must compile and pass unchanged in every release.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test may panic")]

use clusterfit_policy::admission::decide;
use clusterfit_policy::cluster::{
    Access, Authorizer, Cause, Cluster, Crd, Freshness, Kubewarden, Lookup, LookupError, Namespace, Permission, Source,
    Verb,
};
use clusterfit_policy::decision::{Decision, Finding, Outcome, Remedy, Report};
use clusterfit_policy::grant::{Grant, RBAC_GROUP, Subject};
use clusterfit_policy::ids::IdRange;
use clusterfit_policy::json::{Change, Keys, Path, Reader, read_struct, splice};
use clusterfit_policy::namespaces::{Block, Pool, RangeAnnotations, RangeKey};
use clusterfit_policy::object::Object;
use clusterfit_policy::owners::{built_in_kinds, regular_plural, split_api_version};
use clusterfit_policy::pods::profile::scc::UserRule;
use clusterfit_policy::pods::profile::{IdProfile, Names, Scc, builtin};
use clusterfit_policy::pods::spec::VOLUME_TYPES;
use clusterfit_policy::pods::{ImageUser, skips_scc, template_locations};
use clusterfit_policy::request::{AUTHENTICATED, Kind, Operation, Origin, Request, Resource, User};
use clusterfit_policy::rule::Rule;
use clusterfit_policy::settings::{Action, Settings};
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{message, protocol};

const DEPLOYMENT: &str = r#"{"metadata":{"name":"web"},"spec":{"template":{"spec":{"serviceAccountName":"web","securityContext":{"runAsUser":65534},"containers":[{"name":"app"}]}}}}"#;

struct Shop;

impl Cluster for Shop {
    fn namespace(&self, name: &str, _: Freshness) -> Lookup<Namespace> {
        let ranges: RangeAnnotations = Block::parse("1000750000/10000").unwrap().annotations();
        Ok(Namespace { name: name.into(), ranges, run_level: String::new() })
    }

    fn namespaces(&self) -> Lookup<Vec<Namespace>> {
        Ok(Vec::new())
    }

    fn sccs(&self) -> Lookup<Vec<Scc>> {
        Ok(builtin::all().collect())
    }

    fn crd(&self, _: &str) -> Lookup<Option<Crd>> {
        Ok(None)
    }

    fn crds(&self) -> Lookup<Vec<Crd>> {
        Ok(Vec::new())
    }

    fn can_i(&self, access: &Access, _: Freshness) -> Lookup<bool> {
        Ok(access.permission.verb == Verb::Delete)
    }

    fn image_user(&self, image: &str) -> Lookup<ImageUser> {
        Err(LookupError::new(Source::Registry, image, Cause::NoCluster))
    }
}

fn decided(origin: Origin, action: Action) -> Decision {
    let request = Request {
        origin,
        uid: "1".into(),
        operation: Operation::Create,
        kind: Kind { group: "apps".into(), kind: "Deployment".into() },
        resource: Resource { group: "apps".into(), plural: "deployments".into() },
        subresource: "".into(),
        namespace: "shop".into(),
        name: "web".into(),
        user: User { name: "dana".into(), groups: vec![AUTHENTICATED.into()] },
        object: Object::parse(DEPLOYMENT, false).unwrap(),
        old_object: None,
    };
    let mut settings = Settings::parse("{}").unwrap();
    settings.pods.action = action;
    assert_eq!(template_locations(&request.kind, &settings.pods).len(), 1);
    decide(&request, &settings, &Shop).unwrap()
}

#[test]
fn a_refusal_has_its_finding_and_its_grant() {
    let decision = decided(Origin::ApiServer, Action::Deny);
    let Report { outcome, findings, remedies, .. } = &decision.reports[0];
    let Finding { rule, path, problem, .. } = &findings[0];
    assert_eq!(
        (outcome, *rule, problem.as_str()),
        (&Outcome::Refused, Rule::RunAsUser, "is 65534; allowed: 1000750000-1000759999")
    );
    assert_eq!(*path, Path::of(&["spec", "template", "spec", "securityContext", "runAsUser"]));
    let grant: &Grant = remedies.iter().flat_map(Remedy::grants).next().unwrap();
    assert_eq!(grant.subject, Subject::ServiceAccount { namespace: "shop".into(), name: "web".into() });
    assert!(grant.manifests(&[("a", "b")]).contains(RBAC_GROUP));
    assert!(message::full(decision.reports.iter()).contains(&grant.command().unwrap()));
}

#[test]
fn each_origin_keeps_its_meaning() {
    assert!(
        decided(Origin::Audit, Action::Warn).is_refused() && !decided(Origin::ApiServer, Action::Warn).is_refused()
    );
    let repaired = decided(Origin::Manifest, Action::Repair);
    assert_eq!(repaired.choices[0].profile, "restricted-v2");
    assert!(repaired.repairs().all(|edit| edit.change == Change::Remove));
    let mut patched = String::new();
    splice(Object::parse(DEPLOYMENT, false).unwrap().raw, repaired.repairs(), &mut patched).unwrap();
    assert_eq!(patched, DEPLOYMENT.replace(r#""runAsUser":65534"#, ""));
}

#[derive(Default)]
struct Reply {
    accepted: bool,
    message: String,
}
read_struct!(Reply { "accepted" => accepted, "message" => message });

#[test]
fn the_protocol_can_be_called_as_functions() {
    let payload = format!(
        r#"{{"settings":{{"pods":{{"action":"deny"}}}},"request":{{"operation":"CREATE","namespace":"shop","userInfo":{{"username":"dana"}},"kind":{{"group":"apps","kind":"Deployment"}},"object":{DEPLOYMENT}}}}}"#
    );
    let reply = protocol::validate(payload.as_bytes(), &Kubewarden::new(|_, _, _| Err("no host".into())));
    let reply: Reply = Reader::document(&reply, Keys::SkipUnknown).unwrap();
    assert!(!reply.accepted && reply.message.contains("no host"));
    assert!(protocol::validate_settings(b"{}").contains(r#""valid":true"#));
    assert_eq!(
        protocol::VERSION,
        serde_json::to_string(&kubewarden_policy_sdk::metadata::ProtocolVersion::V1).unwrap()
    );
}

#[test]
fn the_helpers_are_where_they_were() {
    let scc = builtin::named("nonroot-v2").unwrap();
    assert_eq!(
        (scc.run_as_user.rule, scc.gap(), &scc.users),
        (Some(UserRule::MustRunAsNonRoot), None, &Names::default())
    );
    assert!(VOLUME_TYPES.iter().any(|known| scc.allows_volume(known.in_scc)) && IdProfile::default().name.is_empty());
    assert_eq!(IdRange::parse_block("5/2"), Some(IdRange { min: 5, max: 6 }));
    assert_eq!((Pool::OPENSHIFT.blocks(), RangeKey::Mcs.annotation()), (100_000, "openshift.io/sa.scc.mcs"));
    assert!(skips_scc(&Shop.namespace("default", Freshness::Cached).unwrap()));
    assert!(built_in_kinds().any(|served| served.plural() == regular_plural("Pod")));
    assert_eq!((split_api_version("apps/v1"), list([Shown("a b")])), (("apps", "v1"), "\"a b\"".to_owned()));
    assert!(Shop.image_user("a").unwrap_err().cure().contains("pods.images.users"));
    assert_eq!(Action::Warn.on_violation(), Outcome::Warned);
    let (authorizer, user) = (Authorizer::new(&Shop), User::service_account("shop", "web"));
    assert_eq!(
        authorizer.allows(&Access::new(&user, Permission::use_scc("shop"), "anyuid"), Freshness::Cached),
        Ok(false)
    );
    assert!(authorizer.has_refused());
}
