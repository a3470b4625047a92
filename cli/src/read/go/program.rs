//! The code that an operator runs, with who calls what and who writes what.

use std::collections::HashMap;
use std::ops::Deref;

use super::code::{File, Id, Term};
use super::reach::Reach;
use super::types::{Type, Types};
use crate::model::Place;

/// The arguments are in the order of the callee's parameters.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    pub id: Id,
    pub callee: Id,
    pub arguments: &'s [Id],
}

#[derive(Clone, Copy)]
pub struct Write {
    pub id: Id,
    pub target: Id,
    pub value: Id,
}

pub struct Program<'s> {
    types: Types<'s>,
    reach: Reach,
    pub calls: Vec<Call<'s>>,
    pub writes: Vec<Write>,
    /// By the variable or field.
    writes_to: HashMap<Id, Vec<Write>>,
    /// By the value whose member is written.
    writes_into: HashMap<Id, Vec<Write>>,
    callers: HashMap<Id, Vec<Call<'s>>>,
    callees: HashMap<Id, Vec<Id>>,
    /// By a variable of a package.
    mentions: HashMap<Id, Vec<Id>>,
}

impl<'s> Deref for Program<'s> {
    type Target = Types<'s>;

    fn deref(&self) -> &Types<'s> {
        &self.types
    }
}

impl<'s> Program<'s> {
    /// It knows the calls that name their function or method. [`Self::link`] adds those through a variable.
    pub fn new(files: &'s [File<'s>]) -> Self {
        let types = Types::new(files);
        let reach = Reach::of(&types);
        let (calls, writes, writes_to, writes_into, callers, callees, mentions) = Default::default();
        let mut program = Self { types, reach, calls, writes, writes_to, writes_into, callers, callees, mentions };
        let mut methods: HashMap<&str, Vec<Id>> = HashMap::new();
        for id in Vec::from_iter(program.nodes()) {
            match *program.term(id) {
                Term::Call { callee, ref arguments } => program.calls.push(Call { id, callee, arguments }),
                Term::Name(symbol) => {
                    let variable = program.global(symbol).filter(|it| matches!(program.term(*it), Term::Variable(_)));
                    variable.into_iter().for_each(|variable| program.mentions.entry(variable).or_default().push(id));
                }
                Term::Write { target, value } => program.add(Write { id, target, value }),
                Term::Function(ref it) if it.receiver.is_some() => methods.entry(it.name).or_default().push(id),
                Term::Literal { is_list: false, ref items, .. } => {
                    let Some(Type::Own(of)) = program.of(id) else { continue };
                    for (&target, &value) in program.members(of).iter().zip(items) {
                        program.add(Write { id, target, value });
                    }
                }
                _ => {}
            }
        }
        for call in program.calls.clone() {
            let namesakes = methods.get(program.name(call.callee)).map_or(&[][..], Vec::as_slice);
            program.link(call, program.named_by(call, namesakes));
        }
        program
    }

    fn add(&mut self, write: Write) {
        self.writes.push(write);
        if let Some(declared) = self.declaration(write.target) {
            self.writes_to.entry(declared).or_default().push(write);
        }
        if let Term::Member(whole, _) = self.term(write.target) {
            self.writes_into.entry(*whole).or_default().push(write);
        }
    }

    fn named_by(&self, call: Call<'s>, namesakes: &[Id]) -> Vec<Id> {
        let declared = self.declaration(call.callee).filter(|declared| self.function(*declared).is_some());
        let Term::Member(receiver, _) = *self.term(call.callee) else { return declared.into_iter().collect() };
        let arity = match declared.and_then(|it| self.function(it)) {
            Some(method) if method.receiver.is_some() => return declared.into_iter().collect(),
            Some(of_interface) => of_interface.parameters.len(),
            None if self.of(receiver).is_none() => call.arguments.len(),
            None => return Vec::new(),
        };
        // The types of the parameters tell the implementations of an interface from their namesakes.
        let signature = |method: Id| {
            let parameters = self.function(method).into_iter().flat_map(|it| &it.parameters);
            Vec::from_iter(parameters.map(|parameter| match self.of(*parameter) {
                Some(Type::Own(of)) if !self.is_interface(of) => self.name(of),
                _ => "",
            }))
        };
        let agrees = |(one, other): (&str, &str)| one == other || one.is_empty() || other.is_empty();
        let fits = |method: &Id| {
            let own = signature(*method);
            own.len() == arity && declared.is_none_or(|declared| own.into_iter().zip(signature(declared)).all(agrees))
        };
        namesakes.iter().copied().filter(fits).collect()
    }

    pub fn link(&mut self, call: Call<'s>, functions: Vec<Id>) {
        if !functions.is_empty() {
            functions.iter().for_each(|function| self.callers.entry(*function).or_default().push(call));
            self.callees.insert(call.id, functions);
        }
    }

    pub fn callers(&self, function: Id) -> &[Call<'s>] {
        self.callers.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Where a function is called, or a variable of a package is read.
    pub fn uses(&self, declaration: Id) -> Vec<Id> {
        let mentions = self.mentions.get(&declaration).into_iter().flatten().copied();
        self.callers(declaration).iter().map(|call| call.id).chain(mentions).collect()
    }

    pub fn callees(&self, call: Id) -> &[Id] {
        self.callees.get(&call).map_or(&[], Vec::as_slice)
    }

    pub fn writes_to(&self, declared: Id) -> &[Write] {
        self.writes_to.get(&declared).map_or(&[], Vec::as_slice)
    }

    pub fn writes_into(&self, whole: Id) -> &[Write] {
        self.writes_into.get(&whole).map_or(&[], Vec::as_slice)
    }

    /// The writes to a member of this name, as Go or as JSON spells it, each with the value that has the member.
    pub fn writes_of<'p>(&'p self, name: &'p str) -> impl Iterator<Item = (Id, Write)> + 'p {
        self.writes.iter().filter_map(move |write| match *self.term(write.target) {
            Term::Member(whole, member) if member.eq_ignore_ascii_case(name) => Some((whole, *write)),
            _ => None,
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = Id> {
        self.reach.nodes(self.files)
    }

    pub fn file(&self, id: Id) -> &'s File<'s> {
        &self.files[id.file as usize]
    }

    /// The node, up to the end of its first line.
    pub fn place(&self, id: Id) -> Place {
        let (source, span) = (self.file(id).source, &self[id].span);
        let start = span.start as usize;
        Place { source: source.clone(), span: start..source.whole_line(start).end.min(span.end as usize) }
    }
}
