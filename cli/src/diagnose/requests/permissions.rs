//! RBAC's own refusals, which name the sender and the permission. Anyone can write such a line into a log or an event,
//! so the server is asked again, and only a modest grant is offered.

use anyhow::Result;
use clusterfit_policy::text::{Shown, is_shell_word};
use clusterfit_policy::{Subject, User};

use super::complaints::{Complaint, Source};
use super::modesty::modest;
use super::rights::Rights;
use super::trace::{Missing, Trace};
use crate::diagnose::answer::Problem;
use crate::diagnose::refusal::Need;
use crate::model::Question;

pub fn of_request(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str, needs: &[Need]) -> Result<Trace> {
    let Some(user) = own_account(rights, complaint, sender)? else { return Ok(of_a_stranger(sender)) };
    let mut missing = Vec::new();
    for need in needs {
        if rights.is_closed(&need.namespace) {
            return Ok(Trace::Moot);
        }
        let Need { namespace, group, resource, name, verb } = need;
        let answer = rights.allows_now(Question { user: &user, verb, group, resource, namespace, name })?;
        if answer != Some(true) {
            let permission = modest(rights, complaint, &user, need)?;
            missing.push(Missing { need: need.clone(), permission, is_confirmed: answer.is_some() });
        }
    }
    Ok(match missing.is_empty() {
        true => Trace::Settled(format!("has been refused a request, but {} may send it now", Subject::of(&user))),
        false => Trace::Forbids(Subject::of(&user), missing),
    })
}

/// The cure is to hold what the role gives, which is far less than `escalate` or `bind`.
pub fn of_role(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str, needs: &[Need]) -> Result<Trace> {
    let Some(user) = own_account(rights, complaint, sender)? else { return Ok(of_a_stranger(sender)) };
    let Some(child) = rights.child(complaint).filter(|_| !needs.is_empty()) else {
        let cause = format!("is held up by a role that gives more than {} holds", Subject::of(&user));
        let advice = "give that account the role's rules, which the whole message lists";
        return Ok(Trace::advising(Problem::MissingPermission, cause, advice));
    };
    let namespace = rights.workplace(complaint, child)?;
    if rights.may(&user, "escalate", child, "", namespace)? {
        return Ok(Trace::Settled(format!("has been refused a role, but {} may escalate now", Subject::of(&user))));
    }
    let needs = needs.iter().map(|need| Need { namespace: namespace.to_owned(), ..need.clone() });
    of_request(rights, complaint, sender, &Vec::from_iter(needs))
}

/// The sender, if it is the account of the pod that has logged, or one that may be the object's controller.
fn own_account(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str) -> Result<Option<User>> {
    let named = User { name: sender.to_owned(), groups: Vec::new() };
    let Some((home, name)) = named.as_service_account().filter(|_| is_shell_word(sender)) else { return Ok(None) };
    let user = User::service_account(home, name).authenticated();
    let is_own = match &complaint.source {
        Source::Log(own) => own.name == user.name,
        Source::Object(resource, _) => rights.reads(&user, resource, complaint.namespace())?,
    };
    Ok(is_own.then_some(user))
}

fn of_a_stranger(sender: &str) -> Trace {
    Trace::Settled(format!("tells of a refusal of {}, who does not run it, so no grant is offered", Shown(sender)))
}
