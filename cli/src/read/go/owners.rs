//! The places where the source sets an owner reference, and whether that blocks.

use std::collections::BTreeSet;

use super::code::{Id, Role, Term};
use super::hints::owner_hints;
use super::kinds::Kinds;
use super::program::{Call, Program};
use super::types::Type;
use crate::model::{Blocks, GoKind, OwnerSite};

const BLOCK: &str = "BlockOwnerDeletion";

/// A function of a common library that makes a reference, with the positions of its arguments.
struct Setter {
    name: &'static str,
    owner: usize,
    child: Option<usize>,
    blocks: Blocks,
}

const fn setter(name: &'static str, owner: usize, child: Option<usize>, blocks: Blocks) -> Setter {
    Setter { name, owner, child, blocks }
}

const SETTERS: [Setter; 12] = [
    // controller-runtime
    setter("SetControllerReference", 0, Some(1), Blocks::Yes),
    setter("SetOwnerReference", 0, Some(1), Blocks::No),
    // apimachinery, and Knative's kmeta
    setter("NewControllerRef", 0, None, Blocks::Yes),
    // presslabs/controller-util
    setter("NewObjectSyncer", 1, Some(2), Blocks::Yes),
    // manifestival
    setter("InjectOwner", 0, None, Blocks::Yes),
    // redhat-cop/operator-utils
    setter("CreateOrUpdateResource", 1, Some(3), Blocks::Yes),
    setter("CreateOrUpdateResources", 1, Some(3), Blocks::Yes),
    setter("CreateResourceIfNotExists", 1, Some(3), Blocks::Yes),
    setter("CreateResourcesIfNotExist", 1, Some(3), Blocks::Yes),
    setter("CreateOrUpdateTemplatedResources", 1, None, Blocks::Yes),
    // RHsyseng/operator-utils
    setter("WithOwnerController", 0, None, Blocks::Yes),
    // openstack-k8s-operators/lib-common
    setter("NewHelper", 0, None, Blocks::Perhaps),
];

/// Where a reference is made.
struct Site {
    at: Id,
    /// Each says which kind the owner is.
    owners: Vec<Id>,
    /// The object that gets the reference, or the reference itself.
    carrier: Id,
    blocks: Blocks,
}

pub fn owner_sites(program: &Program<'_>, kinds: &Kinds<'_, '_>) -> Vec<OwnerSite> {
    let mut sites = Vec::from_iter(program.calls.iter().filter_map(|call| by_library(program, *call)));
    adjust_by_flags(program, &mut sites);
    // Such a reference is no controller, so it does not explain the children that are watched.
    sites.retain(|site| site.blocks != Blocks::No || !is_called(program, site.at, "SetOwnerReference"));
    sites.extend(by_hand(program));
    let in_templates = in_claim_templates(program);
    let resolved = |site: &Site| OwnerSite {
        kinds: most_exact(site.owners.iter().flat_map(|owner| kinds.of(*owner)).collect()),
        blocks: site.blocks,
        is_in_claim_template: in_templates(site),
        place: program.place(site.at),
    };
    let mut found = Vec::from_iter(sites.iter().map(resolved));
    let is_untyped = |site: &&Site| site.owners.iter().all(|owner| kinds.may_be_any(*owner));
    found.extend(sites.iter().filter(is_untyped).map(|site| OwnerSite { kinds: Vec::new(), ..resolved(site) }));
    let unexplained = |hint: &OwnerSite| {
        let is_named = |kind: &GoKind| found.iter().flat_map(|it| &it.kinds).any(|it| it.name == kind.name);
        !hint.kinds.is_empty() && !hint.kinds.iter().any(is_named)
    };
    let unseen = |(at, owner)| resolved(&Site { at, owners: vec![owner], carrier: at, blocks: Blocks::Unseen });
    let unseen = Vec::from_iter(owner_hints(program, kinds).into_iter().map(unseen).filter(unexplained));
    found.extend(unseen);
    found
}

/// A type says more than a name does.
fn most_exact(mut kinds: BTreeSet<GoKind>) -> Vec<GoKind> {
    let typed = Vec::from_iter(kinds.extract_if(.., |kind| !kind.package.is_empty()));
    kinds.retain(|named| !typed.iter().any(|kind| kind.name.eq_ignore_ascii_case(&named.name)));
    typed.into_iter().chain(kinds).collect()
}

fn is_called(program: &Program<'_>, call: Id, name: &str) -> bool {
    matches!(program.term(call), Term::Call { callee, .. } if program.name(*callee) == name)
}

fn by_library(program: &Program<'_>, Call { id, callee, arguments }: Call<'_>) -> Option<Site> {
    program.callees(id).is_empty().then_some(())?;
    let named = |id: Id| SETTERS.iter().find(|setter| setter.name == program.name(id));
    let held =
        || program.declaration(callee).and_then(|variable| program.trail(variable).iter().find_map(|it| named(it.id)));
    let setter = named(callee).or_else(held)?;
    // They follow the owner, the child and the scheme.
    let options = arguments.iter().skip(3).flat_map(|argument| program.trail(*argument));
    let mut flags = options.filter_map(|step| match program.term(step.id) {
        Term::Call { callee, arguments } if program.name(*callee).ends_with(BLOCK) => {
            blocks(program, *arguments.first()?)
        }
        _ => None,
    });
    let carrier = setter.child.map_or(Some(id), |child| arguments.get(child).copied())?;
    let mut owners = vec![*arguments.get(setter.owner).filter(|owner| !matches!(program.term(**owner), Term::Nil))?];
    owners.extend(arguments.get(1).filter(|_| setter.name == "NewControllerRef"));
    Some(Site { at: id, owners, carrier, blocks: flags.next().unwrap_or(setter.blocks) })
}

/// None if the flag is copied from another reference.
fn blocks(program: &Program<'_>, flag: Id) -> Option<Blocks> {
    let starts = program.trail(flag).into_iter().filter(|step| step.is_start);
    let each = starts.filter_map(|step| match program.term(step.id) {
        Term::Bool(true) => Some(Blocks::Yes),
        Term::Bool(false) | Term::Nil => Some(Blocks::No),
        Term::Member(_, BLOCK) => None,
        // A local flag that nothing sets.
        Term::Variable(it) if it.role == Role::Plain && program.function(program[step.id].within).is_some() => {
            Some(Blocks::No)
        }
        _ => Some(Blocks::Perhaps),
    });
    each.max()
}

/// Code that has a library make a reference may change its flag next, itself or in a function that it calls.
fn adjust_by_flags(program: &Program<'_>, sites: &mut [Site]) {
    let mut changes = Vec::new();
    for (reference, write) in program.writes_of(BLOCK) {
        let is_new = matches!(program.term(reference), Term::Literal { .. });
        if let Some(flag) = blocks(program, write.value).filter(|_| !is_new) {
            let calls = program.callers(program[write.id].within).iter();
            changes.extend(calls.flat_map(|call| call.arguments.iter().map(|changed| (call.id, *changed, flag))));
            changes.push((write.id, reference, flag));
        }
    }
    let is_variable = |id: &Id| matches!(program.term(*id), Term::Variable(_));
    for (change, changed, flag) in changes {
        let is_changed = |site: &&mut Site| {
            let child = program.holders(site.carrier).find(is_variable);
            let holds_it = |id| Some(id) == child || program.trail(id).iter().any(|step| step.id == site.at);
            program[site.at].within == program[change].within
                && site.at < change
                && program[change].guard <= program[site.at].guard
                && program.holders(changed).filter(is_variable).any(holds_it)
        };
        sites.iter_mut().filter(is_changed).for_each(|site| site.blocks = flag);
    }
}

/// A reference that is written field by field.
fn by_hand(program: &Program<'_>) -> Vec<Site> {
    let member = |reference, name| program.member_of(reference, name).into_iter().map(|write| write.value);
    let site = |at, reference, blocks| {
        let owners = Vec::from_iter(member(reference, "Kind").chain(member(reference, "UID")));
        (!owners.is_empty()).then_some(Site { at, owners, carrier: reference, blocks })
    };
    let is_of_kubernetes = |(reference, _): &(Id, _)| !matches!(program.of(*reference), Some(Type::Own(_)));
    let flagged = program.writes_of(BLOCK).filter(is_of_kubernetes);
    let flagged = flagged.filter_map(|(reference, write)| site(write.id, reference, blocks(program, write.value)?));
    let is_reference = |id| matches!(program.of(id), Some(Type::Foreign(it)) if it.name == "OwnerReference");
    let all = program.writes_of("UID").filter(|(reference, _)| is_reference(*reference));
    flagged.chain(all.filter_map(|(reference, write)| site(write.id, reference, Blocks::No))).collect()
}

/// The StatefulSet controller sends the references of a claim template, and not the operator.
fn in_claim_templates<'p>(program: &'p Program<'_>) -> impl Fn(&Site) -> bool + 'p {
    let values = |value| program.trail(value).into_iter().map(|step| step.id);
    let templates = program.writes_of("VolumeClaimTemplates").flat_map(|(_, write)| values(write.value));
    let is_variable = |id: &Id| matches!(program.term(*id), Term::Variable(_));
    let is_local = |id: &Id| program.function(program[*id].within).is_some();
    let templates = BTreeSet::from_iter(templates.filter(|id| is_variable(id) && is_local(id)));
    let holders = Vec::from_iter(program.writes_of("OwnerReferences").filter(|(claim, _)| {
        let whole = if let Term::Member(whole, "ObjectMeta") = program.term(*claim) { *whole } else { *claim };
        values(whole).any(|id| templates.contains(&id))
    }));
    let held = BTreeSet::from_iter(holders.into_iter().flat_map(|(_, write)| values(write.value)));
    move |site| templates.contains(&site.carrier) || held.contains(&site.carrier)
}
