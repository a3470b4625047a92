//! The numbers that the source writes into a pod's security context.

use std::collections::BTreeMap;

use super::code::{Id, Term};
use super::guards::Guard;
use super::program::{Program, Write};
use super::types::Type;
use crate::model::{FixedId, IdField};

/// How many callers up a question about the platform is looked for.
const CALLERS: usize = 3;

pub fn fixed_ids(program: &Program<'_>) -> Vec<FixedId> {
    let removals = removals(program);
    let mut found = BTreeMap::new();
    for field in IdField::ALL {
        // A struct of the operator's own matters where it is copied into a pod, and a trail leads back through it.
        for (context, write) in
            program.writes_of(field.key()).filter(|(_, it)| program.declaration(it.target).is_none())
        {
            let is_removed = |removal: &Removal| removal.undoes(program, field, context, write);
            let is_optional = is_optional(program, write.id) || removals.iter().any(is_removed);
            for step in program.trail(write.value) {
                if let Some(value) = program.number(step.id) {
                    let is_conditional = is_optional || step.guard != Guard::Default;
                    let (place, defined_at) = (program.place(write.id), program.place(step.id));
                    let id = FixedId { field, value, is_conditional, place, defined_at };
                    let known = found.entry((write.id, value)).or_insert(id);
                    known.is_conditional &= is_conditional;
                }
            }
        }
    }
    found.into_values().collect()
}

fn is_context(program: &Program<'_>, id: Id) -> bool {
    matches!(program.of(id), Some(Type::Foreign(it)) if it.name.contains("SecurityContext"))
}

/// Any branch around the use of a security context counts. Further up, branches are about the whole pod.
fn is_optional(program: &Program<'_>, id: Id) -> bool {
    let declaration = program[id].within;
    let is_about_context = program.name(declaration).contains("ecurityContext")
        || is_context(program, declaration)
        || program.function(declaration).is_some_and(|it| it.results.iter().any(|result| is_context(program, *result)));
    program[id].guard != Guard::Default
        || depends_on_platform(program, id, CALLERS)
        || (is_about_context && is_each_use(program, id, |at| program[at].guard != Guard::Default))
}

fn depends_on_platform(program: &Program<'_>, id: Id, levels: usize) -> bool {
    program[id].guard == Guard::Platform
        || (levels > 0 && is_each_use(program, id, |at| depends_on_platform(program, at, levels - 1)))
}

/// Of the declaration around the node, if that is used at all.
fn is_each_use(program: &Program<'_>, id: Id, holds: impl Fn(Id) -> bool) -> bool {
    let uses = program.uses(program[id].within);
    !uses.is_empty() && uses.into_iter().all(holds)
}

/// Code that takes an ID, or a whole security context, out again or replaces it.
struct Removal {
    at: Id,
    field: Option<IdField>,
    is_in_container: bool,
    /// Whether it may undo what another function of its package has written.
    reaches_far: bool,
}

fn removals(program: &Program<'_>) -> Vec<Removal> {
    let removal = |write: &Write| {
        let name = program.name(write.target);
        let field = IdField::ALL.into_iter().find(|field| field.key().eq_ignore_ascii_case(name));
        let is_first_value = match *program.term(write.target) {
            Term::Member(whole, _) => matches!(program.term(whole), Term::Literal { .. }),
            _ => false,
        };
        (!is_first_value && (field.is_some() || name == "SecurityContext" || is_context(program, write.target)))
            .then_some(())?;
        let (is_nil, guard) = (matches!(program.term(write.value), Term::Nil), program[write.id].guard);
        let reaches_far = is_nil && depends_on_platform(program, write.id, CALLERS);
        let is_in_container =
            program.holders(write.target).any(|it| program.name(it).to_lowercase().ends_with("containers"));
        // A choice is only a way to opt out.
        (guard == Guard::Platform || (is_nil && guard == Guard::Default)).then_some(Removal {
            at: write.id,
            field,
            is_in_container,
            reaches_far,
        })
    };
    program.writes.iter().filter_map(removal).collect()
}

impl Removal {
    fn undoes(&self, program: &Program<'_>, field: IdField, context: Id, write: Write) -> bool {
        if self.is_in_container
            && matches!(program.of(context), Some(Type::Foreign(it)) if it.name == "PodSecurityContext")
        {
            return false;
        }
        let is_later_in_function = program[self.at].within == program[write.id].within && write.id < self.at;
        let is_in_package = program.file(self.at).package == program.file(write.id).package;
        self.field.is_none_or(|removed| removed == field)
            && (is_later_in_function || (self.reaches_far && is_in_package))
    }
}
