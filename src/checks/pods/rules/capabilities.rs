//! `capabilities`: every added one must be allowed, and the SCC's own adds and drops are merged in.
//! Names are compared literally; `ALL` is no wildcard here.

use std::collections::BTreeSet;

use crate::checks::pods::trial::{Field, Trial, owned};
use crate::json::{Text, Value};
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::model::spec::Capabilities;
use crate::verdict::violations::Fault;

fn has(written: &[Text<'_>], name: &str) -> bool {
    written.iter().any(|listed| listed == name)
}

/// The SCC's default adds that the container has neither added nor dropped.
fn extra_adds<'s>(written: &Capabilities<'_>, scc: &'s Scc) -> impl Iterator<Item = &'s str> {
    scc.default_add_capabilities.iter().filter(|name| !has(&written.drop, name) && !has(&written.add, name))
}

/// Whether the container has this capability added once the defaults are in.
pub(super) fn adds(written: &Capabilities<'_>, scc: &Scc, name: &str) -> bool {
    has(&written.add, name) || extra_adds(written, scc).any(|extra| extra == name)
}

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let is_allowed = |name: &str| scc.allowed_capabilities.covers(name) || scc.default_add_capabilities.has(name);
    for (scope, container) in trial.pod.containers() {
        let written = &container.security.capabilities;
        let (add, drop) =
            (Field::Security(scope, &["capabilities", "add"]), Field::Security(scope, &["capabilities", "drop"]));
        let refused = || written.add.iter().filter(|name| !is_allowed(name));
        if refused().next().is_some() {
            trial.violate(Rule::Capabilities, add, &|| {
                let allowed = scc.allowed_capabilities.iter().chain(scc.default_add_capabilities.iter());
                Fault::Capabilities { found: owned(refused().map(AsRef::as_ref)), allowed: owned(allowed) }
            });
        }

        let extra_drops = || scc.required_drop_capabilities.iter().filter(|name| !has(&written.drop, name));
        let (add_grows, drop_grows) = (extra_adds(written, scc).next().is_some(), extra_drops().next().is_some());
        // If either list grows, both are rewritten, sorted and without repeats.
        let is_rewritten =
            |grows: bool, names: &[Text<'_>]| grows || ((add_grows || drop_grows) && !names.is_sorted_by(|a, b| a < b));
        if is_rewritten(add_grows, &written.add) {
            trial.fill(Rule::Capabilities, add, &|| Some(merged(&written.add, &mut extra_adds(written, scc))));
        }
        if is_rewritten(drop_grows, &written.drop) {
            trial.fill(Rule::Capabilities, drop, &|| Some(merged(&written.drop, &mut extra_drops())));
        }
    }
}

fn merged<'n>(written: &'n [Text<'_>], extra: &mut dyn Iterator<Item = &'n str>) -> Value {
    let names: BTreeSet<&str> = written.iter().map(AsRef::as_ref).chain(extra).collect();
    Value::List(names.into_iter().map(Value::from).collect())
}
