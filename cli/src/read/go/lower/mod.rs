//! From tree-sitter's syntax tree to [`File`], with each name tied to its variable or its package.

mod declarations;
mod expressions;
mod statements;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::{Captures, Regex};
use tree_sitter::{Node as Syntax, Parser};

use super::code::{File, Id, Node, Role, Term, Variable};
use super::guards::Guard;
use super::packages::{GoFile, Packages};
use crate::text::pattern;

/// Deeper code counts as unreadable, so that no file can exhaust the stack.
const MAX_DEPTH: usize = 250;

static NEW: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bnew\((\*?(?:\[|map\b|chan\b)[^(){}]*\)|(?:struct|func|interface)\b)?"));

pub fn lower<'s>(number: u32, file: &'s GoFile, packages: &'s Packages) -> Result<File<'s>> {
    let text = &file.source.text;
    // The grammar takes only a type in `new`. Under another name it is a call, which takes Go 1.26's values too.
    let parsed =
        NEW.replace_all(text, |it: &Captures<'_>| if it.get(1).is_some() { it[0].into() } else { "neW(".to_owned() });
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_go::LANGUAGE.into())?;
    let tree = parser.parse(parsed.as_bytes(), None).with_context(|| format!("cannot parse {}", file.source.name))?;
    let (nodes, declarations, comments) = Default::default();
    let (source, package, is_program) = (&file.source, file.package.as_str(), file.package_name == "main");
    let unreadable_at = first_error(tree.root_node());
    let (imports, locals, results, depth) = Default::default();
    let mut lowering = Lowering {
        file: File {
            source,
            package,
            is_program,
            imports: Vec::new(),
            dot_imports: Vec::new(),
            nodes,
            declarations,
            comments,
            unreadable_at,
        },
        text,
        packages,
        imports,
        locals,
        results,
        within: Id { file: number, index: 0 },
        guard: Guard::Default,
        builds_context: false,
        depth,
    };
    lowering.source_file(tree.root_node());
    Ok(lowering.file)
}

fn first_error(root: Syntax<'_>) -> Option<usize> {
    let with_error = |syntax: &Syntax<'_>| syntax.children(&mut syntax.walk()).position(|child| child.has_error());
    let below = std::iter::successors(Some(root), |it| it.child(with_error(it).filter(|_| !it.is_error())? as u32));
    // The grammar misses a semicolon that Go lets one leave out.
    below
        .last()
        .filter(|last| last.is_error() || (last.is_missing() && last.kind().len() == 1))
        .map(|it| it.start_byte())
}

struct Lowering<'s> {
    file: File<'s>,
    text: &'s str,
    packages: &'s Packages,
    /// The import path behind each name.
    imports: HashMap<&'s str, &'s str>,
    /// The innermost last.
    locals: Vec<(&'s str, Id)>,
    /// Of the function that is being read.
    results: Vec<Id>,
    within: Id,
    guard: Guard,
    /// Whether that function is about IDs, so that leaving it early leaves out the IDs and not the pod.
    builds_context: bool,
    depth: usize,
}

impl<'s> Lowering<'s> {
    fn words(&self, syntax: Syntax<'_>) -> &'s str {
        &self.text[syntax.byte_range()]
    }

    fn add(&mut self, syntax: Syntax<'_>, term: Term<'s>) -> Id {
        let Range { start, end } = syntax.byte_range();
        let id = self.next_id();
        self.file.nodes.push(Node { term, span: start as u32..end as u32, within: self.within, guard: self.guard });
        id
    }

    fn next_id(&self) -> Id {
        Id { index: self.file.nodes.len() as u32, ..self.within }
    }

    fn term(&mut self, id: Id) -> &mut Term<'s> {
        &mut self.file.nodes[id.index as usize].term
    }

    fn write(&mut self, syntax: Syntax<'_>, target: Id, value: Id) {
        self.add(syntax, Term::Write { target, value });
    }

    fn variable(&mut self, name: Syntax<'_>, like: Option<Id>, role: Role) -> Id {
        self.add(name, Term::Variable(Variable { name: self.words(name), like, role }))
    }

    fn local(&mut self, name: Syntax<'_>, like: Option<Id>, role: Role) -> Id {
        let id = self.variable(name, like, role);
        self.locals.push((self.words(name), id));
        id
    }

    fn find_local(&self, name: &str) -> Option<Id> {
        self.locals.iter().rfind(|(known, _)| *known == name).map(|(_, id)| *id)
    }

    /// The variables and the guard that `inside` adds end with it.
    fn scoped<T>(&mut self, guard: Guard, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.locals.len(), self.guard);
        self.guard = self.guard.max(guard);
        let result = inside(self);
        self.locals.truncate(outer.0);
        self.guard = outer.1;
        result
    }

    fn deeper<T>(&mut self, syntax: Syntax<'_>, inside: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH {
            self.file.unreadable_at.get_or_insert(syntax.start_byte());
            return None;
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        Some(result)
    }

    /// Its named children but the comments, which are kept for their markers.
    fn parts<'t>(&mut self, syntax: Syntax<'t>) -> Vec<Syntax<'t>> {
        let mut parts = Vec::from_iter(syntax.named_children(&mut syntax.walk()));
        let comments = parts.extract_if(.., |part| part.kind() == "comment").map(|comment| comment.byte_range());
        self.file.comments.extend(comments.filter(|comment| self.text[comment.clone()].contains('+')));
        parts
    }
}

fn fields<'t>(syntax: Syntax<'t>, field: &str) -> Vec<Syntax<'t>> {
    syntax.children_by_field_name(field, &mut syntax.walk()).filter(Syntax::is_named).collect()
}
