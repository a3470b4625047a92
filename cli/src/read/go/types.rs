//! What the source declares, and the type of each value. Other modules are not read, so their members are unknown.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Index;

use super::code::{File, Function, Id, Node, Role, Symbol, Term, Variable};

/// Further than this, a chain of types or values is not followed.
const MAX_DEPTH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type<'s> {
    /// A named type, a struct, an interface or a function of the source.
    Own(Id),
    Foreign(Symbol<'s>),
    /// Something that this package of another module holds or returns.
    From(&'s str),
}

pub struct Types<'s> {
    pub files: &'s [File<'s>],
    globals: HashMap<Symbol<'s>, Id>,
    /// By the declaration of the receiver's type.
    methods: HashMap<Id, Vec<Id>>,
    known: RefCell<HashMap<Id, Option<Type<'s>>>>,
}

impl<'s> Index<Id> for Types<'s> {
    type Output = Node<'s>;

    fn index(&self, id: Id) -> &Node<'s> {
        &self.files[id.file as usize].nodes[id.index as usize]
    }
}

impl<'s> Types<'s> {
    pub fn new(files: &'s [File<'s>]) -> Self {
        let (globals, methods, known) = Default::default();
        let mut types = Self { files, globals, methods, known };
        let declarations = || files.iter().flat_map(|file| file.declarations.iter().map(move |id| (file.package, *id)));
        for (package, id) in declarations() {
            if types.receiver(id).is_none() {
                types.globals.insert(Symbol { package, name: types.name(id) }, id);
            }
        }
        for (file, imported) in files.iter().flat_map(|file| file.dot_imports.iter().map(move |it| (file, *it))) {
            for (_, id) in declarations().filter(|(package, _)| *package == imported) {
                if types.receiver(id).is_none() {
                    types.globals.entry(Symbol { package: file.package, name: types.name(id) }).or_insert(id);
                }
            }
        }
        for (_, id) in declarations() {
            if let Some(Type::Own(owner)) = types.receiver(id).and_then(|receiver| types.of(receiver)) {
                types.methods.entry(owner).or_default().push(id);
            }
        }
        types
    }

    pub fn term(&self, id: Id) -> &'s Term<'s> {
        &self.files[id.file as usize].nodes[id.index as usize].term
    }

    pub fn function(&self, id: Id) -> Option<&'s Function<'s>> {
        if let Term::Function(function) = self.term(id) { Some(function) } else { None }
    }

    pub fn receiver(&self, id: Id) -> Option<Id> {
        self.function(id)?.receiver
    }

    /// The last word of what a node names or declares.
    pub fn name(&self, id: Id) -> &'s str {
        match self.term(id) {
            Term::Variable(Variable { name, .. })
            | Term::Name(Symbol { name, .. })
            | Term::Member(_, name)
            | Term::Type { name, .. } => name,
            Term::Function(function) => function.name,
            _ => "",
        }
    }

    pub fn global(&self, symbol: Symbol<'s>) -> Option<Id> {
        self.globals.get(&symbol).copied()
    }

    pub fn methods_of(&self, owner: Id) -> &[Id] {
        self.methods.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// The variable, field, function or type of the source that a node stands for.
    pub fn declaration(&self, id: Id) -> Option<Id> {
        self.declaration_within(id, MAX_DEPTH)
    }

    fn declaration_within(&self, id: Id, depth: usize) -> Option<Id> {
        match *self.term(id) {
            Term::Name(symbol) => self.global(symbol),
            Term::Member(whole, name) => self.member(self.within(whole, depth)?, name, 6),
            Term::Variable(_) | Term::Function(_) | Term::Type { .. } => Some(id),
            _ => None,
        }
    }

    /// The fields of a struct, or the methods and embedded types of an interface.
    pub fn members(&self, of: Id) -> &'s [Id] {
        match self.underlying(of).map(|it| if let Type::Own(id) = it { self.term(id) } else { &Term::Unknown }) {
            Some(Term::Struct(members) | Term::Interface(members)) => members,
            _ => &[],
        }
    }

    pub fn underlying(&self, of: Id) -> Option<Type<'s>> {
        let next = |it: &Type<'s>| match it {
            Type::Own(id) => {
                if let Term::Type { underlying, .. } = self.term(*id) {
                    self.of(*underlying)
                } else {
                    None
                }
            }
            _ => None,
        };
        std::iter::successors(Some(Type::Own(of)), next).take(8).last()
    }

    pub fn is_interface(&self, of: Id) -> bool {
        matches!(self.underlying(of), Some(Type::Own(id)) if matches!(self.term(id), Term::Interface(_)))
    }

    pub fn member(&self, of: Type<'s>, name: &str, depth: usize) -> Option<Id> {
        let (Type::Own(of), Some(depth)) = (of, depth.checked_sub(1)) else { return None };
        let members = self.members(of);
        let promoted = |member: &Id| match self.term(*member) {
            Term::Variable(Variable { role: Role::Embedded, .. }) | Term::Name(_) => {
                self.member(self.of(*member)?, name, depth)
            }
            _ => None,
        };
        let own = self.methods_of(of).iter().chain(members).find(|member| self.name(**member) == name);
        own.copied().or_else(|| members.iter().find_map(promoted))
    }

    pub fn of(&self, id: Id) -> Option<Type<'s>> {
        self.within(id, MAX_DEPTH)
    }

    fn within(&self, id: Id, depth: usize) -> Option<Type<'s>> {
        if let Some(known) = self.known.borrow().get(&id) {
            return *known;
        }
        let depth = depth.checked_sub(1)?;
        // A declaration that leads back to itself has no type.
        self.known.borrow_mut().insert(id, None);
        let found = self.work_out(id, depth);
        self.known.borrow_mut().insert(id, found);
        found
    }

    fn work_out(&self, id: Id, depth: usize) -> Option<Type<'s>> {
        match *self.term(id) {
            Term::Variable(Variable { like: of, .. }) | Term::Literal { of, .. } => self.within(of?, depth),
            Term::Asserted { of, .. } => self.within(of, depth),
            Term::Name(symbol) => self.global(symbol).map_or(Some(Type::Foreign(symbol)), |it| self.within(it, depth)),
            Term::Member(whole, _) => match (self.declaration_within(id, depth), self.within(whole, depth)?) {
                (Some(member), _) => self.within(member, depth),
                (None, Type::Foreign(Symbol { package, .. }) | Type::From(package)) => Some(Type::From(package)),
                // It is promoted from an embedded type of another module.
                (None, Type::Own(own)) => Some(Type::From(self.embedded_package(own).unwrap_or_default())),
            },
            Term::Call { callee, ref arguments } => match (self.term(callee), self.name(callee)) {
                (Term::Name(_), "new" | "make" | "append") => self.within(*arguments.first()?, depth),
                (Term::Member(original, _), "DeepCopy") => self.within(*original, depth),
                _ => self.result(callee, 0, depth),
            },
            Term::Result { call, position } => match *self.term(call) {
                Term::Call { callee, .. } => self.result(callee, position, depth),
                _ => None,
            },
            Term::Function(_) | Term::Type { .. } | Term::Struct(_) | Term::Interface(_) => Some(Type::Own(id)),
            _ => None,
        }
    }

    fn embedded_package(&self, of: Id) -> Option<&'s str> {
        self.members(of).iter().find_map(|member| match (self.term(*member), self.of(*member)?) {
            (Term::Variable(Variable { role: Role::Embedded, .. }), Type::Foreign(symbol)) => Some(symbol.package),
            _ => None,
        })
    }

    pub fn is_conversion(&self, callee: Id) -> bool {
        self.declaration(callee).is_some_and(|declared| matches!(self.term(declared), Term::Type { .. }))
    }

    fn result(&self, callee: Id, position: usize, depth: usize) -> Option<Type<'s>> {
        match self.within(callee, depth)? {
            own @ Type::Own(_) if self.is_conversion(callee) => Some(own),
            Type::Own(own) => match self.underlying(own)? {
                Type::Own(function) => self.within(*self.function(function)?.results.get(position)?, depth),
                _ => None,
            },
            Type::Foreign(Symbol { package, .. }) | Type::From(package) => Some(Type::From(package)),
        }
    }
}
