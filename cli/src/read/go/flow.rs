//! Follows a value back through variables, fields, parameters and results to where it starts.

use std::collections::{HashSet, VecDeque};

use super::code::{Id, Role, Term, Variable};
use super::guards::Guard;
use super::program::{Call, Program, Write};

/// A value with more behind it than this is followed no further.
const MAX_STEPS: usize = 100_000;
/// Past this many implementations of a method, their parameters are not told apart by the call.
const MAX_CALLEES: usize = 4;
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
        let (mut steps, mut seen, mut looked_at) = (Vec::new(), HashSet::new(), 0);
        while let Some(at) = pending.pop_front() {
            if !seen.insert((at.id, at.guard, at.calls.last().map(|(_, call)| call.id))) {
                continue;
            }
            let earlier = match turn(at.id) {
                Turn::Follow if looked_at < MAX_STEPS => self.before(&at),
                Turn::Instead(id) => vec![Position { id, ..at.clone() }],
                Turn::Follow | Turn::Stop => Vec::new(),
            };
            steps.push(Step { id: at.id, guard: at.guard, is_start: earlier.is_empty() });
            looked_at += earlier.len();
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

    /// The number that a node is, if the source says so.
    pub fn number(&self, id: Id) -> Option<i64> {
        self.number_within(id, 4)
    }

    fn number_within(&self, id: Id, sums: usize) -> Option<i64> {
        let only = |operand| match Vec::from_iter(self.trail(operand).into_iter().filter(|step| step.is_start))[..] {
            [start] => self.number_within(start.id, sums.checked_sub(1)?),
            _ => None,
        };
        match *self.term(id) {
            Term::Int(number) => Some(number),
            Term::Text(digits) => digits.parse::<u32>().ok().map(i64::from),
            Term::Sum(left, right) => only(left)?.checked_add(only(right)?),
            _ => None,
        }
    }

    /// What a value is reached through: for `a.b().c`, the call, the method, `a`, and what `a` is given first.
    pub fn holders(&self, id: Id) -> impl Iterator<Item = Id> {
        let holder = |id: &Id| match *self.term(*id) {
            Term::Member(whole, _) | Term::Call { callee: whole, .. } => Some(whole),
            Term::Variable(Variable { like, .. }) => like,
            _ => None,
        };
        std::iter::successors(Some(id), holder).take(200)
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
            let calls = if self.callees(call.id).len() > MAX_CALLEES {
                Vec::new()
            } else {
                kept.chain([(*function, call)]).collect()
            };
            Some(Position { id, guard: at.guard, calls })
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
            (_, [_]) if matches!(name, "new" | "any" | "To" | "Of" | "P" | "Ref") => arguments,
            (_, [_]) if name.contains("Ptr") || name.contains("Pointer") => arguments,
            (_, [text, ..]) if matches!(name, "Atoi" | "ParseInt") => std::slice::from_ref(text),
            // A flag's default.
            (_, [_, default, _]) if is_scalar => std::slice::from_ref(default),
            _ => &[],
        }
    }
}
