//! Signs that a kind is an owner, where the reference may be set by a library that is not read.

use super::code::{Id, Symbol, Term};
use super::kinds::Kinds;
use super::program::{Call, Program};
use super::types::Type;

/// Each sign, with the value that it is about.
pub fn owner_hints(program: &Program<'_>, kinds: &Kinds<'_, '_>) -> Vec<(Id, Id)> {
    let of_call = |call: &Call<'_>| watched(program, call).or_else(|| handed_to_library(program, kinds, call));
    let in_calls = program.calls.iter().filter_map(|call| Some((call.callee, of_call(call)?)));
    // Older controllers name the owner in their handler.
    in_calls.chain(program.writes_of("OwnerType").map(|(_, write)| (write.id, write.value))).collect()
}

/// The owner in `For(owner).Owns(child)`, or in the handler that this stands for.
fn watched(program: &Program<'_>, call: &Call<'_>) -> Option<Id> {
    let subject = |id| match program.term(id) {
        Term::Call { callee, arguments } if program.name(*callee) == "For" => arguments.first().copied(),
        _ => None,
    };
    match program.name(call.callee) {
        "Owns" => program.holders(call.callee).find_map(subject),
        name if name.ends_with("EnqueueRequestForOwner") => call.arguments.get(2).copied(),
        _ => None,
    }
}

/// The operator's own resource, where it goes to a third party's function with an object of Kubernetes.
fn handed_to_library(program: &Program<'_>, kinds: &Kinds<'_, '_>, call: &Call<'_>) -> Option<Id> {
    let (Type::Foreign(Symbol { package, .. }) | Type::From(package)) = program.of(call.callee)? else { return None };
    let is_logger = |name: &str| name.starts_with("log") || ["glog", "klog", "slog", "zerolog"].contains(&name);
    let host = package.split('/').next()?;
    let is_third_party = host.contains('.') && !host.ends_with("k8s.io") && !package.split('/').any(is_logger);
    is_third_party.then_some(())?;
    let is_own = |id: &&Id| matches!(program.of(**id), Some(Type::Own(_)));
    let objects = || call.arguments.iter().filter(|id| kinds.by_type(**id).is_some());
    objects().find(|id| !is_own(id)).and(objects().find(is_own)).copied()
}
