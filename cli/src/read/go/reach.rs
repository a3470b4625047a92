//! Which declarations an operator's program can come to. A repository also holds tools, plugins and leftovers.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{File, Id, Symbol, Term, Variable};
use super::types::{Type, Types};

/// A program that calls one of these watches a cluster.
const WATCHING: [&str; 6] = [
    "NewControllerManagedBy",
    "NewManager",
    "AddEventHandler",
    "AddEventHandlerWithResyncPeriod",
    "NewInformer",
    "NewIndexerInformer",
];

pub struct Reach(BTreeSet<Id>);

impl Reach {
    /// Source that holds no whole operator is taken to run in full.
    pub fn of(types: &Types<'_>) -> Self {
        let mains = types.files.iter().filter(|file| file.is_program);
        let mains =
            BTreeSet::from_iter(mains.filter_map(|it| types.global(Symbol { package: it.package, name: "main" })));
        let search = Search::new(types);
        let operators = mains.into_iter().map(|main| search.from(main)).filter(Found::is_operator);
        let reached = BTreeSet::from_iter(operators.flat_map(|found| found.declarations));
        let all = || types.files.iter().flat_map(|file| &file.declarations).copied().collect();
        Self(if reached.is_empty() { all() } else { reached })
    }

    pub fn nodes<'r>(&'r self, files: &'r [File<'_>]) -> impl Iterator<Item = Id> + 'r {
        self.0.iter().flat_map(|declaration| nodes_of(files, *declaration))
    }
}

fn nodes_of<'f>(files: &'f [File<'_>], declaration: Id) -> impl Iterator<Item = Id> + 'f {
    let later = files[declaration.file as usize].nodes[declaration.index as usize..].iter();
    let own = (declaration.index..).zip(later).take_while(move |(_, node)| node.within == declaration);
    own.map(move |(index, _)| Id { index, ..declaration })
}

struct Search<'t, 's> {
    types: &'t Types<'s>,
    /// By package: what runs when it is imported.
    initial: HashMap<&'s str, Vec<Id>>,
    files: HashMap<&'s str, Vec<&'s File<'s>>>,
}

#[derive(Default)]
struct Found<'s> {
    declarations: HashSet<Id>,
    names: HashSet<&'s str>,
    /// The methods of reached types, until their name is used.
    waiting: HashMap<&'s str, Vec<Id>>,
}

impl Found<'_> {
    fn is_operator(&self) -> bool {
        WATCHING.iter().any(|name| self.names.contains(name))
    }
}

impl<'t, 's> Search<'t, 's> {
    fn new(types: &'t Types<'s>) -> Self {
        let mut search = Self { types, initial: HashMap::new(), files: HashMap::new() };
        for file in types.files {
            let is_initial = |declared: &&Id| match types.term(**declared) {
                Term::Variable(Variable { like: Some(value), .. })
                    if matches!(types.term(*value), Term::Call { .. }) =>
                {
                    true
                }
                _ => matches!(types.name(**declared), "init" | "_"),
            };
            search.initial.entry(file.package).or_default().extend(file.declarations.iter().filter(is_initial));
            search.files.entry(file.package).or_default().push(file);
        }
        search
    }

    fn from(&self, main: Id) -> Found<'s> {
        let (types, mut found) = (self.types, Found::default());
        let imported = self.imported_by(types.files[main.file as usize].package);
        let mut pending = Vec::from_iter(imported.iter().flat_map(|it| &self.initial[it]).copied().chain([main]));
        while let Some(declaration) = pending.pop() {
            if !found.declarations.insert(declaration) {
                continue;
            }
            for &method in types.methods_of(declaration) {
                match found.names.contains(types.name(method)) || self.may_serve_a_library(method) {
                    true => pending.push(method),
                    false => found.waiting.entry(types.name(method)).or_default().push(method),
                }
            }
            for id in nodes_of(types.files, declaration) {
                let name = match *types.term(id) {
                    Term::Name(symbol) => {
                        pending.extend(types.global(symbol));
                        symbol.name
                    }
                    Term::Member(_, name) => name,
                    _ => continue,
                };
                if found.names.insert(name) {
                    pending.extend(found.waiting.remove(name).unwrap_or_default());
                }
            }
        }
        found
    }

    fn imported_by(&self, package: &'s str) -> HashSet<&'s str> {
        let (mut imported, mut pending) = (HashSet::new(), vec![package]);
        while let Some(package) = pending.pop() {
            if let Some(files) = self.files.get(package).filter(|_| imported.insert(package)) {
                pending.extend(files.iter().flat_map(|file| &file.imports));
            }
        }
        imported
    }

    /// Such as `Reconcile`, which nothing here calls. No library asks for a part of a Kubernetes object, though.
    fn may_serve_a_library(&self, method: Id) -> bool {
        let first_result = self.types.function(method).and_then(|it| self.types.of(*it.results.first()?));
        let builds = matches!(first_result, Some(Type::Foreign(Symbol { package, .. }))
            if package.starts_with("k8s.io/api/") || package.ends_with("/meta/v1"));
        self.types.name(method).starts_with(char::is_uppercase) && !builds
    }
}
