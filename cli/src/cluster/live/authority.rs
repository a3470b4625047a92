//! Puts access questions to the cluster, in the way that the person logged in is allowed to.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use clusterfit_policy::User;
use k8s_openapi::api::authorization::v1::{
    LocalSubjectAccessReview, ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
    SelfSubjectRulesReview, SelfSubjectRulesReviewSpec, SubjectAccessReview, SubjectAccessReviewSpec,
    SubjectAccessReviewStatus,
};
use k8s_openapi::api::rbac::v1 as rbac;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::cluster::rbac::PolicyRule;
use crate::model::{Authority, INSTALLER, Question};
use crate::tools::Memo;
use crate::tools::api_server::{Api, Failure, Reason, if_visible};

pub struct Reviewer {
    api: Arc<Api>,
    me: User,
    answers: Memo<Vec<String>, Result<Option<bool>, Failure>>,
    /// By namespace. One request answers most of the hundreds of questions that a Role raises.
    own_rules: Memo<String, Result<Arc<[PolicyRule]>, Failure>>,
    /// After one failure nothing more is asked, or each question would wait for the time limit.
    failure: OnceLock<Failure>,
}

impl Reviewer {
    pub fn new(api: Arc<Api>, me: User) -> Self {
        Self { api, me, answers: Memo::default(), own_rules: Memo::default(), failure: OnceLock::new() }
    }

    /// Whether the person logged in may do this.
    pub fn may(&self, verb: &str, group: &str, resource: &str, namespace: &str, name: &str) -> Result<bool, Failure> {
        Ok(self.answer(Question { user: &self.me, verb, group, resource, namespace, name })? == Some(true))
    }

    /// Whether they may ask what others may do in this namespace, or cluster-wide if it is empty.
    pub fn may_ask_about_others(&self, namespace: &str) -> Result<bool, Failure> {
        let resource = if namespace.is_empty() { "subjectaccessreviews" } else { "localsubjectaccessreviews" };
        self.may("create", "authorization.k8s.io", resource, namespace, "")
    }

    fn answer(&self, question: Question<'_>) -> Result<Option<bool>, Failure> {
        let Question { user, verb, group, resource, namespace, name } = question;
        let is_mine = user.name == self.me.name;
        let groups = user.groups.iter().map(String::as_str).filter(|_| !is_mine);
        let key = [verb, group, resource, namespace, name, &user.name].into_iter().chain(groups).map(str::to_owned);
        self.answers.get(key.collect(), || {
            self.failure.get().cloned().map_or(Ok(()), Err)?;
            let answer = if is_mine { self.about_me(question).map(Some) } else { self.about_another(question) };
            answer.map_err(|failure| self.failure.get_or_init(|| failure).clone())
        })
    }

    fn about_me(&self, question: Question<'_>) -> Result<bool, Failure> {
        let Question { verb, group, resource, namespace, name, .. } = question;
        if [verb, group, resource, namespace, name] != ["*", "*", "*", "", ""] && self.may("*", "*", "*", "", "")? {
            return Ok(true);
        }
        let grants = |rule: &PolicyRule| {
            rule.has_verb(verb)
                && rule.covers(group, resource)
                && (rule.names.is_empty() || rule.names.iter().any(|it| it == name))
        };
        if !namespace.is_empty()
            && self.own_rules.get(namespace.to_owned(), || self.rules_in(namespace))?.iter().any(grants)
        {
            return Ok(true);
        }
        let spec =
            SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes(question)), ..Default::default() };
        verdict(self.api.review(None, &SelfSubjectAccessReview { spec, ..Default::default() })?.status)
    }

    fn rules_in(&self, namespace: &str) -> Result<Arc<[PolicyRule]>, Failure> {
        let spec = SelfSubjectRulesReviewSpec { namespace: Some(namespace.to_owned()) };
        let review = if_visible(self.api.review(None, &SelfSubjectRulesReview { spec, ..Default::default() }))?;
        let rules = review.and_then(|review| review.status).into_iter().flat_map(|status| status.resource_rules);
        let rules = rules.map(|rule| rbac::PolicyRule {
            verbs: rule.verbs,
            api_groups: rule.api_groups,
            resources: rule.resources,
            resource_names: rule.resource_names,
            non_resource_urls: None,
        });
        Ok(rules.map(PolicyRule::from).collect())
    }

    fn about_another(&self, question: Question<'_>) -> Result<Option<bool>, Failure> {
        let user = question.user;
        let spec = |question| SubjectAccessReviewSpec {
            user: Some(user.name.clone()),
            groups: Some(user.groups.clone()),
            resource_attributes: Some(attributes(question)),
            ..Default::default()
        };
        if user.name == INSTALLER {
            return Ok(Some(false));
        }
        if self.may_ask_about_others("")? {
            let review = SubjectAccessReview { spec: spec(question), ..Default::default() };
            return verdict(self.api.review(None, &review)?.status).map(Some);
        }
        // What a service account may not do in its own namespace, it may not do cluster-wide either.
        let home = user.as_service_account().map_or("", |(namespace, _)| namespace);
        let namespace = if question.namespace.is_empty() { home } else { question.namespace };
        if !self.may_ask_about_others(namespace)? {
            return Ok(None);
        }
        let metadata = ObjectMeta { namespace: Some(namespace.to_owned()), ..Default::default() };
        let review =
            LocalSubjectAccessReview { metadata, spec: spec(Question { namespace, ..question }), status: None };
        let is_allowed = verdict(self.api.review(Some(namespace), &review)?.status)?;
        Ok((!is_allowed || namespace == question.namespace).then_some(is_allowed))
    }
}

impl Authority for Arc<Reviewer> {
    fn allows(&self, question: Question<'_>) -> Result<Option<bool>> {
        Ok(self.answer(question)?)
    }

    fn failure(&self) -> Option<String> {
        self.failure.get().map(ToString::to_string)
    }
}

fn attributes(Question { verb, group, resource, namespace, name, .. }: Question<'_>) -> ResourceAttributes {
    let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
    let [verb, group, resource, subresource, namespace, name] =
        [verb, group, resource, subresource, namespace, name].map(|text| (!text.is_empty()).then(|| text.to_owned()));
    ResourceAttributes { verb, group, resource, subresource, namespace, name, ..Default::default() }
}

fn verdict(status: Option<SubjectAccessReviewStatus>) -> Result<bool, Failure> {
    let unanswered = || Failure::new(Reason::Rejected, "the server left an access review unanswered");
    status.map(|status| status.allowed).ok_or_else(unanswered)
}
