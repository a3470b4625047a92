//! Imports, variables, types and functions.

use tree_sitter::Node as Syntax;

use super::{Lowering, fields};
use crate::read::go::code::{Function, Id, Role, Term, Variable};
use crate::read::go::guards::Guard;
use crate::read::go::markers::default_numbers;

impl<'s> Lowering<'s> {
    pub(super) fn source_file(&mut self, root: Syntax<'_>) {
        let mut pending = vec![root];
        while let Some(syntax) = pending.pop() {
            match syntax.kind() {
                "import_spec" => self.import(syntax),
                "function_declaration" | "method_declaration" => self.declare(|this| this.function(syntax)),
                "type_spec" | "type_alias" => self.declare(|this| this.named_type(syntax)),
                "var_spec" | "const_spec" => self.globals(syntax),
                _ => pending.extend(self.parts(syntax).into_iter().rev()),
            }
        }
    }

    /// The first node that `declaration` adds stands for all of them.
    fn declare(&mut self, declaration: impl FnOnce(&mut Self) -> Id) {
        self.within = self.next_id();
        let id = self.scoped(Guard::Default, declaration);
        self.file.declarations.push(id);
    }

    fn import(&mut self, syntax: Syntax<'_>) {
        let Some(path) = syntax.child_by_field_name("path") else { return };
        let (path, names) = self.packages.imported(self.words(path).trim_matches(['"', '`']));
        self.file.imports.push(path);
        match syntax.child_by_field_name("name") {
            Some(alias) if alias.kind() == "dot" => self.file.dot_imports.push(path),
            Some(alias) => drop(self.imports.insert(self.words(alias), path)),
            None => names.into_iter().for_each(|name| _ = self.imports.entry(name).or_insert(path)),
        }
    }

    fn globals(&mut self, syntax: Syntax<'_>) {
        let values = syntax.child_by_field_name("value").map(|list| self.parts(list)).unwrap_or_default();
        for (position, name) in fields(syntax, "name").into_iter().enumerate() {
            self.declare(|this| {
                let id = this.variable(name, None, Role::Plain);
                let of = this.field(syntax, "type");
                let value = values.get(position).map(|value| this.expression(*value));
                value.into_iter().for_each(|value| this.write(syntax, id, value));
                *this.term(id) =
                    Term::Variable(Variable { name: this.words(name), like: of.or(value), role: Role::Plain });
                id
            });
        }
    }

    pub(super) fn named_type(&mut self, syntax: Syntax<'_>) -> Id {
        let id = self.add(syntax, Term::Unknown);
        let name = syntax.child_by_field_name("name").map_or("", |name| self.words(name));
        self.locals.push((name, id));
        self.type_parameters(syntax);
        if let Some(underlying) = self.field(syntax, "type") {
            *self.term(id) = Term::Type { name, underlying };
        }
        id
    }

    /// Each stands for its constraint.
    fn type_parameters(&mut self, syntax: Syntax<'_>) {
        let list = syntax.child_by_field_name("type_parameters").map(|list| self.parts(list));
        for parameter in list.into_iter().flatten() {
            let constraint = self.field(parameter, "type");
            let names = Vec::from_iter(fields(parameter, "name").into_iter().map(|name| self.words(name)));
            self.locals.extend(names.into_iter().filter_map(|name| Some((name, constraint?))));
        }
    }

    pub(super) fn structure(&mut self, syntax: Syntax<'_>) -> Id {
        let (mut members, list) = (Vec::new(), syntax.named_child(0).map(|list| self.parts(list)));
        for declaration in list.into_iter().flatten() {
            let (like, names) = (self.field(declaration, "type"), fields(declaration, "name"));
            for name in &names {
                let field = self.variable(*name, like, Role::Plain);
                self.marked_default(declaration, field);
                members.push(field);
            }
            if let (Some(of), true) = (like, names.is_empty()) {
                let name = match self.term(of) {
                    Term::Name(symbol) => symbol.name,
                    _ => "",
                };
                members.push(self.add(declaration, Term::Variable(Variable { name, like, role: Role::Embedded })));
            }
        }
        self.add(syntax, Term::Struct(members))
    }

    /// The API server fills in what a `+kubebuilder:default` above a field says.
    fn marked_default(&mut self, declaration: Syntax<'_>, field: Id) {
        let above = std::iter::successors(declaration.prev_named_sibling(), Syntax::prev_named_sibling);
        for comment in above.take_while(|above| above.kind() == "comment") {
            for (key, number) in default_numbers(self.words(comment)) {
                let target = key.map_or(field, |key| self.add(comment, Term::Member(field, key)));
                let value = self.add(comment, Term::Int(number));
                self.write(comment, target, value);
            }
        }
    }

    /// A declaration, a closure, a function's type or an interface's method.
    pub(super) fn function(&mut self, syntax: Syntax<'_>) -> Id {
        let function = self.add(syntax, Term::Unknown);
        let (name, result) = (syntax.child_by_field_name("name"), syntax.child_by_field_name("result"));
        let name = name.map_or("", |name| self.words(name));
        self.scoped(Guard::Default, |this| {
            this.type_parameters(syntax);
            let receiver = this.parameters(syntax.child_by_field_name("receiver"), |_, _| Role::Receiver { function });
            let role = |position, is_variadic| Role::Parameter { function, position, is_variadic };
            let parameters = this.parameters(syntax.child_by_field_name("parameters"), role);
            let results = match result.filter(|result| result.kind() != "parameter_list") {
                Some(only) => {
                    let like = Some(this.expression(only));
                    vec![this.add(only, Term::Variable(Variable { name: "", like, role: Role::Plain }))]
                }
                None => this.parameters(result, |_, _| Role::Plain),
            };
            if let Some(body) = syntax.child_by_field_name("body") {
                let is_about_context = |words: &str| words.contains("ecurityContext") || words.contains("int64");
                let builds_context =
                    is_about_context(name) || result.is_some_and(|it| is_about_context(this.words(it)));
                let outer = std::mem::replace(&mut this.results, results.clone());
                let outer_builds_context = std::mem::replace(&mut this.builds_context, builds_context);
                this.statement(body);
                (this.results, this.builds_context) = (outer, outer_builds_context);
            }
            let receiver = receiver.first().copied();
            *this.term(function) = Term::Function(Box::new(Function { name, receiver, parameters, results }));
        });
        function
    }

    fn parameters(&mut self, list: Option<Syntax<'_>>, role: impl Fn(usize, bool) -> Role) -> Vec<Id> {
        let mut parameters = Vec::new();
        for declaration in list.map(|list| self.parts(list)).into_iter().flatten() {
            let (like, names) = (self.field(declaration, "type"), fields(declaration, "name"));
            let is_variadic = declaration.kind() == "variadic_parameter_declaration";
            if names.is_empty() {
                let role = role(parameters.len(), is_variadic);
                parameters.push(self.add(declaration, Term::Variable(Variable { name: "", like, role })));
            }
            for name in names {
                parameters.push(self.local(name, like, role(parameters.len(), is_variadic)));
            }
        }
        parameters
    }
}
