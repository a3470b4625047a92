//! Follows a value back through variables, fields, parameters and results to where it starts.

use std::collections::{HashSet, VecDeque};

use super::code::{Id, Role, Term, Variable};
use super::guards::Guard;
use super::program::{Call, Program, Write};

/// A value with more behind it than this is followed no further.
const MAX_STEPS: usize = 20_000;
const MAX_CALLS: usize = 8;

/// A node that the value passes through.
#[derive(Clone, Copy)]
pub struct Step {
    pub id: Id,
    /// What must hold for it to arrive.
    pub guard: Guard,
    /// Whether nothing is known to come before it.
    pub is_start: bool,
}

/// What to do at a node.
pub enum Turn {
    Follow,
    Stop,
    /// Follow this one in its place.
    Instead(Id),
}

/// A node, and the calls whose results have led to it. Their arguments alone fill the parameters that come next.
#[derive(Clone)]
struct Position<'s> {
    id: Id,
    guard: Guard,
    calls: Vec<(Id, Call<'s>)>,
}

impl<'s> Program<'s> {
    pub fn trail(&self, value: Id) -> Vec<Step> {
        self.trail_by(value, |_| Turn::Follow)
    }

    pub fn trail_by(&self, value: Id, turn: impl Fn(Id) -> Turn) -> Vec<Step> {
        let mut pending = VecDeque::from([Position { id: value, guard: Guard::Default, calls: Vec::new() }]);
        let (mut steps, mut seen) = (Vec::new(), HashSet::new());
        while let Some(at) = pending.pop_front() {
            if !seen.insert((at.id, at.guard, at.calls.last().map(|(_, call)| call.id))) {
                continue;
            }
            let earlier = match turn(at.id) {
                Turn::Follow if steps.len() < MAX_STEPS => self.before(&at),
                Turn::Instead(id) => vec![Position { id, ..at.clone() }],
                Turn::Follow | Turn::Stop => Vec::new(),
            };
            steps.push(Step { id: at.id, guard: at.guard, is_start: earlier.is_empty() });
            pending.extend(earlier);
        }
        steps
    }

    /// The writes to a member of the value. A struct of another module has no field to which they could be tied.
    pub fn member_of(&self, value: Id, name: &str) -> Vec<Write> {
        let writes = self.trail(value).into_iter().flat_map(|step| self.writes_into(step.id));
        writes.filter(|write| self.name(write.target).eq_ignore_ascii_case(name)).copied().collect()
    }

    pub fn texts(&self, value: Id) -> Vec<&'s str> {
        let text = |step: Step| if let Term::Text(text) = self.term(step.id) { Some(*text) } else { None };
        self.trail(value).into_iter().filter_map(text).collect()
    }

    /// Ties each call of a variable to the functions that it may hold.
    pub fn with_function_values(mut self) -> Self {
        for call in self.calls.clone() {
            if self.declaration(call.callee).is_some_and(|it| matches!(self.term(it), Term::Variable(_))) {
                let held = self.trail(call.callee).into_iter().map(|step| step.id);
                let functions = held.filter(|id| self.function(*id).is_some()).collect();
                self.link(call, functions);
            }
        }
        self
    }

    fn before(&self, at: &Position<'s>) -> Vec<Position<'s>> {
        let next = |id| Position { id, ..at.clone() };
        match *self.term(at.id) {
            Term::Variable(Variable { role, .. }) => {
                let writes = self.writes_to(at.id);
                // A function that picks another value by the platform may replace any that it had.
                let is_picked =
                    |it: &Write| self[it.id].guard == Guard::Platform && self[it.id].within == self[at.id].within;
                let least = if writes.iter().any(is_picked) { Guard::Platform } else { at.guard };
                let written = |it: &Write| Position { guard: least.max(self[it.id].guard), ..next(it.value) };
                writes.iter().map(written).chain(self.passed(role, at)).collect()
            }
            // Any code may write a field or a global.
            Term::Name(_) | Term::Member(..) => {
                self.declaration(at.id).map(|id| Position { calls: Vec::new(), ..next(id) }).into_iter().collect()
            }
            Term::Asserted { value, .. } => vec![next(value)],
            Term::Literal { ref items, .. } => items.iter().copied().map(next).collect(),
            Term::Call { .. } => self.returned(at.id, 0, at),
            Term::Result { call, position } => self.returned(call, position, at),
            _ => Vec::new(),
        }
    }

    fn passed(&self, role: Role, at: &Position<'s>) -> Vec<Position<'s>> {
        let (Role::Receiver { function } | Role::Parameter { function, .. }) = role else { return Vec::new() };
        let given = |call: &Call<'s>| match (role, self.term(call.callee)) {
            (Role::Parameter { position, is_variadic, .. }, _) => {
                call.arguments.iter().skip(position).take(if is_variadic { usize::MAX } else { 1 }).copied().collect()
            }
            (_, Term::Member(receiver, _)) => vec![*receiver],
            _ => Vec::new(),
        };
        let (callers, outer) = match at.calls.iter().rposition(|(called, _)| *called == function) {
            Some(last) => (std::slice::from_ref(&at.calls[last].1), &at.calls[..last]),
            None => (self.callers(function), &[][..]),
        };
        let from = |call: &Call<'s>| {
            // Nearly every call is in some branch, and what matters there is only the platform.
            let guard = if self[call.id].guard == Guard::Platform { Guard::Platform } else { at.guard };
            given(call).into_iter().map(move |id| Position { id, guard, calls: outer.to_vec() })
        };
        callers.iter().flat_map(from).collect()
    }

    fn returned(&self, id: Id, position: usize, at: &Position<'s>) -> Vec<Position<'s>> {
        let Term::Call { callee, ref arguments } = *self.term(id) else { return Vec::new() };
        let call = Call { id, callee, arguments };
        let result = |function: &Id| {
            let kept = at.calls.iter().skip(usize::from(at.calls.len() == MAX_CALLS)).copied();
            let id = *self.function(*function)?.results.get(position)?;
            Some(Position { id, guard: at.guard, calls: kept.chain([(*function, call)]).collect() })
        };
        let handed_on = if position == 0 { self.handed_on(call) } else { &[] };
        let handed_on = handed_on.iter().map(|id| Position { id: *id, ..at.clone() });
        self.callees(id).iter().filter_map(result).chain(handed_on).collect()
    }

    /// What a conversion or another module's function is known to return of its own arguments.
    fn handed_on(&self, Call { id, callee, arguments }: Call<'s>) -> &'s [Id] {
        let name = self.name(callee);
        let is_scalar = ["int", "uint", "bool", "string"].iter().any(|it| name.to_ascii_lowercase().starts_with(it));
        match (self.term(callee), arguments) {
            (Term::Member(receiver, _), _) if name.starts_with("DeepCopy") => std::slice::from_ref(receiver),
            _ if !self.callees(id).is_empty() => &[],
            (Term::Member(receiver, _), _) if name.starts_with("With") => std::slice::from_ref(receiver),
            _ if matches!(name, "append" | "Deref" | "Or") || name.contains("Deref") || self.is_conversion(callee) => {
                arguments
            }
            (Term::Name(_), [_]) if is_scalar && name != "Intn" => arguments,
            (_, [_]) if matches!(name, "new" | "any" | "To" | "Of" | "P" | "Ptr" | "ToPtr" | "Pointer" | "Ref") => {
                arguments
            }
            // A flag's default.
            (_, [_, default, _]) if is_scalar => std::slice::from_ref(default),
            _ => &[],
        }
    }
}
