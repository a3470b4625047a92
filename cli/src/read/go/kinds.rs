//! Which Kubernetes kinds a value may be, or may name.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Id, Role, Symbol, Term, Variable};
use super::flow::Turn;
use super::markers::group_name;
use super::program::Program;
use super::types::Type;
use crate::model::GoKind;

const UNTYPED: [&str; 2] = ["Unstructured", "PartialObjectMetadata"];
/// How many types may be wrapped around a kind.
const WRAPPERS: usize = 4;
/// A member of an object that stands for the object.
const PARTS: [&str; 14] = [
    "ObjectMeta",
    "TypeMeta",
    "UID",
    "Kind",
    "Items",
    "GetObjectMeta",
    "GetUID",
    "GetKind",
    "GetObjectKind",
    "GroupVersionKind",
    "GroupKind",
    "Elem",
    "Name",
    "Interface",
];
/// They take an object, and return its kind or its metadata.
const LOOK_UPS: [&str; 8] =
    ["GVKForObject", "GroupVersionKindFor", "ObjectKinds", "Accessor", "TypeAccessor", "TypeFor", "TypeOf", "ValueOf"];

pub struct Kinds<'p, 's> {
    program: &'p Program<'s>,
    /// The API group of each package that names one.
    groups: HashMap<&'s str, &'s str>,
}

impl<'p, 's> Kinds<'p, 's> {
    pub fn new(program: &'p Program<'s>) -> Self {
        let is_group_version =
            |whole| matches!(program.of(whole), Some(Type::Foreign(it)) if it.name == "GroupVersion");
        let is_global = |id: Id| program.function(program[id].within).is_none();
        let written = program.writes_of("Group").filter(|(whole, _)| is_group_version(*whole) && is_global(*whole));
        let written =
            written.filter_map(|(_, it)| Some((program.file(it.id).package, *program.texts(it.value).first()?)));
        let marked = program.files.iter().filter_map(|file| Some((file.package, group_name(file)?)));
        Self { program, groups: marked.chain(written).collect() }
    }

    /// The value is an object, a part of one, a `GroupVersionKind` or a kind's name.
    pub fn of(&self, value: Id) -> BTreeSet<GoKind> {
        let program = self.program;
        let mut kinds = BTreeSet::new();
        for step in program.trail_by(value, |id| self.turn(id)) {
            kinds.extend(
                self.by_type(step.id).or_else(|| self.by_client(step.id)).or_else(|| self.by_name(step.id, None)),
            );
            let member = |name| program.writes_into(step.id).iter().filter(move |it| program.name(it.target) == name);
            let group = member("Group").find_map(|write| program.texts(write.value).first().copied());
            let names = member("Kind").flat_map(|write| program.trail(write.value));
            kinds.extend(names.filter_map(|name| self.by_name(name.id, group)));
        }
        kinds
    }

    /// Whether the value may be an object whose kind only the running program knows.
    pub fn may_be_any(&self, value: Id) -> bool {
        let is_untyped = |id| matches!(self.program.of(id), Some(Type::Foreign(it)) if UNTYPED.contains(&it.name));
        self.program.trail_by(value, |id| self.turn(id)).iter().any(|step| is_untyped(step.id))
    }

    fn turn(&self, id: Id) -> Turn {
        let program = self.program;
        let (callee, arguments) = match *program.term(id) {
            _ if self.by_type(id).is_some() => return Turn::Stop,

            Term::Call { callee, ref arguments } if program.callees(id).is_empty() => (callee, &arguments[..]),
            _ => (id, &[][..]),
        };
        match (program.term(callee), arguments) {
            (Term::Member(whole, name), []) if PARTS.contains(name) => {
                let is_own_field = program.declaration(callee).is_some_and(|it| !program.writes_to(it).is_empty());
                if is_own_field && self.by_type(*whole).is_none() { Turn::Follow } else { Turn::Instead(*whole) }
            }
            (_, [object, ..]) if LOOK_UPS.contains(&program.name(callee)) => Turn::Instead(*object),
            _ => Turn::Follow,
        }
    }

    fn by_name(&self, id: Id, group: Option<&str>) -> Option<GoKind> {
        let Term::Text(name) = self.program.term(id) else { return None };
        let is_kind = name.starts_with(char::is_alphabetic) && name.chars().all(char::is_alphanumeric);
        is_kind.then(|| GoKind { name: (*name).into(), group: group.map(str::to_owned), package: String::new() })
    }

    /// What `client.Deployments(namespace).Get(name)` returns, where the client is another module's.
    fn by_client(&self, id: Id) -> Option<GoKind> {
        let program = self.program;
        let method = |id: Id| match *program.term(id) {
            Term::Call { callee, .. } if program.callees(id).is_empty() => match *program.term(callee) {
                Term::Member(receiver, name) => Some((receiver, name)),
                _ => None,
            },
            _ => None,
        };
        let (collection, _) = method(id).filter(|(_, verb)| matches!(*verb, "Get" | "List" | "Create" | "Update"))?;
        let (_, plural) = method(collection).filter(|(_, plural)| plural.ends_with('s'))?;
        Some(GoKind { name: plural.into(), group: None, package: String::new() })
    }

    /// The kinds whose objects the code makes or takes.
    pub fn all(&self) -> BTreeSet<GoKind> {
        let is_object = |id: &Id| matches!(self.program.term(*id), Term::Literal { .. } | Term::Variable(_));
        let types =
            HashSet::<_>::from_iter(self.program.nodes().filter(is_object).filter_map(|id| self.program.of(id)));
        types.into_iter().filter_map(|of| self.named(of, WRAPPERS)).collect()
    }

    pub fn by_type(&self, id: Id) -> Option<GoKind> {
        self.named(self.program.of(id)?, WRAPPERS)
    }

    fn named(&self, of: Type<'s>, depth: usize) -> Option<GoKind> {
        let program = self.program;
        let Symbol { package, name } = match of {
            // Such a package also has `SchemeGroupVersion`, and constants such as `CertificateKind`.
            Type::Foreign(Symbol { package, name })
                if is_api_package(package)
                    && name.starts_with(char::is_uppercase)
                    && !name.contains("GroupVersion") =>
            {
                Symbol { package, name: name.trim_end_matches("Kind") }
            }
            Type::Own(own) => {
                let embedded = program.members(own).iter().filter(|member| {
                    matches!(program.term(**member), Term::Variable(Variable { role: Role::Embedded, .. }))
                });
                let is_meta = |member: &Id| matches!(program.name(*member), "ObjectMeta" | "ListMeta");
                let is_stored = |member: &Id| {
                    let source = &program.file(*member).source;
                    source.text[source.whole_line(program[*member].span.start as usize)].contains("\"metadata")
                };
                if !program.members(own).iter().any(|member| is_meta(member) && is_stored(member)) {
                    // A wrapper around a kind passes for it.
                    let inner = embedded.filter_map(|member| program.of(*member)).chain(program.underlying(own));
                    return inner.filter(|it| *it != of).find_map(|it| self.named(it, depth.checked_sub(1)?));
                }
                Symbol { package: program.file(own).package, name: program.name(own) }
            }
            _ => return None,
        };
        let name = name.strip_suffix("List").filter(|item| !item.is_empty()).unwrap_or(name);
        let group = self.groups.get(package).map(|group| (*group).to_owned());
        Some(GoKind { name: name.into(), group, package: package.into() })
    }
}

/// Such as `k8s.io/api/apps/v1`. The metadata that all kinds share is no kind.
fn is_api_package(path: &str) -> bool {
    let version = path.rsplit_once('/').and_then(|(_, last)| last.strip_prefix('v'));
    version.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
        && path.contains("api")
        && !path.contains("/meta/")
}
