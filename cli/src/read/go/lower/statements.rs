//! Statements, which come to writes and to the guards around them.

use tree_sitter::Node as Syntax;

use super::{Lowering, fields};
use crate::read::go::code::{Id, Role, Term};
use crate::read::go::guards::Guard;

impl Lowering<'_> {
    pub(super) fn statement(&mut self, syntax: Syntax<'_>) {
        self.deeper(syntax, |this| match syntax.kind() {
            "block" | "for_statement" | "select_statement" | "communication_case" => {
                this.scoped(Guard::Default, |this| this.statements(syntax));
            }
            "statement_list" | "for_clause" | "labeled_statement" | "var_declaration" | "var_spec_list"
            | "const_declaration" | "type_declaration" | "ERROR" => this.statements(syntax),
            "var_spec" | "const_spec" => {
                let (of, names) = (this.field(syntax, "type"), fields(syntax, "name"));
                let values = this.values(syntax.child_by_field_name("value"), names.len());
                for (position, name) in names.into_iter().enumerate() {
                    this.define(name, of, values.get(position).copied());
                }
            }
            "type_spec" | "type_alias" => drop(this.named_type(syntax)),
            "short_var_declaration" | "assignment_statement" | "range_clause" => this.assignment(syntax),
            "return_statement" => this.returning(syntax),
            "if_statement" => this.branches(syntax),
            "expression_switch_statement" => this.scoped(Guard::Default, |this| this.switch(syntax)),
            "type_switch_statement" => this.scoped(Guard::Default, |this| this.type_switch(syntax)),
            _ => drop(this.expression(syntax)),
        });
    }

    fn statements(&mut self, syntax: Syntax<'_>) {
        self.parts(syntax).into_iter().for_each(|part| self.statement(part));
    }

    fn part(&mut self, syntax: Syntax<'_>, field: &str) {
        syntax.child_by_field_name(field).into_iter().for_each(|part| self.statement(part));
    }

    /// One call may give several.
    fn values(&mut self, list: Option<Syntax<'_>>, count: usize) -> Vec<Id> {
        let mut values = self.expressions(list);
        if let (Some(list), &[call]) = (list, &values[..]) {
            values.extend((1..count).map(|position| self.add(list, Term::Result { call, position })));
        }
        values
    }

    fn define(&mut self, name: Syntax<'_>, of: Option<Id>, value: Option<Id>) {
        let variable = self.local(name, of.or(value), Role::Plain);
        value.into_iter().for_each(|value| self.write(name, variable, value));
    }

    fn assignment(&mut self, syntax: Syntax<'_>) {
        let targets = syntax.child_by_field_name("left").map(|list| self.parts(list)).unwrap_or_default();
        let values = match syntax.kind() {
            "range_clause" => {
                vec![self.add(syntax, Term::Unknown)].into_iter().chain(self.field(syntax, "right")).collect()
            }
            _ => self.values(syntax.child_by_field_name("right"), targets.len()),
        };
        let operator = syntax.child_by_field_name("operator").map(|operator| operator.kind());
        for (target, value) in targets.into_iter().zip(values) {
            match operator {
                None => self.define(target, None, Some(value)),
                Some("=") => {
                    let target = self.assigned(target);
                    self.write(syntax, target, value);
                }
                Some(_) => {}
            }
        }
    }

    /// `object["key"]` is a member of an unstructured object.
    fn assigned(&mut self, target: Syntax<'_>) -> Id {
        let key = target.child_by_field_name("index").filter(|key| key.kind() == "interpreted_string_literal");
        let whole = self.expression(target);
        match key.map(|key| self.words(key).trim_matches('"')) {
            Some(key) if key.starts_with("runAs") || key == "fsGroup" => self.add(target, Term::Member(whole, key)),
            _ => whole,
        }
    }

    fn returning(&mut self, syntax: Syntax<'_>) {
        let values = self.values(syntax.named_child(0), self.results.len());
        // The zero beside an error is no value.
        let has_failed =
            matches!(values[..], [_, .., last] if !matches!(self.term(last), Term::Nil | Term::Bool(true)));
        for (result, value) in self.results.clone().into_iter().zip(values) {
            if !has_failed || !matches!(self.term(value), Term::Int(0)) {
                self.write(syntax, result, value);
            }
        }
    }

    fn branches(&mut self, syntax: Syntax<'_>) {
        let Some(condition) = syntax.child_by_field_name("condition") else { return };
        let [then, otherwise] = [true, false].map(|holds| Guard::of(condition, holds, self.text));
        self.scoped(Guard::Default, |this| {
            this.part(syntax, "initializer");
            this.expression(condition);
            this.scoped(then, |this| this.part(syntax, "consequence"));
            this.scoped(otherwise, |this| this.part(syntax, "alternative"));
        });
        let is_about_ids = otherwise == Guard::Platform || self.builds_context;
        if is_about_ids && syntax.child_by_field_name("consequence").is_some_and(leaves) {
            self.guard = self.guard.max(otherwise);
        }
    }

    fn switch(&mut self, syntax: Syntax<'_>) {
        self.part(syntax, "initializer");
        self.field(syntax, "value");
        let subject = syntax.child_by_field_name("value").map(|value| self.words(value));
        let cases = self.cases(syntax);
        let tested = |case: &Syntax<'_>| case.child_by_field_name("value").map(|value| self.words(value));
        let among_all = Guard::of_case(
            &String::from_iter(subject.into_iter().chain(cases.iter().filter_map(tested))),
            Guard::Choice,
        );
        for case in cases {
            let guard = match case.child_by_field_name("value").and_then(|list| list.named_child(0)) {
                _ if among_all == Guard::Platform => among_all,
                Some(condition) if subject.is_none() => Guard::of(condition, true, self.text),
                Some(_) => among_all,
                None => Guard::Default,
            };
            self.scoped(guard, |this| this.statements(case));
        }
    }

    fn type_switch(&mut self, syntax: Syntax<'_>) {
        self.part(syntax, "initializer");
        let Some(value) = self.field(syntax, "value") else { return };
        let alias = syntax.child_by_field_name("alias").and_then(|list| list.named_child(0));
        for case in self.cases(syntax) {
            self.scoped(Guard::Default, |this| {
                let narrowed = match fields(case, "type")[..] {
                    [only] => {
                        let of = this.expression(only);
                        this.add(only, Term::Asserted { value, of })
                    }
                    _ => value,
                };
                alias.into_iter().for_each(|alias| this.define(alias, None, Some(narrowed)));
                this.statements(case);
            });
        }
    }

    fn cases<'t>(&mut self, switch: Syntax<'t>) -> Vec<Syntax<'t>> {
        self.parts(switch).into_iter().filter(|part| part.kind().ends_with("_case")).collect()
    }
}

/// Whether the code after a block is skipped if the block runs.
fn leaves(block: Syntax<'_>) -> bool {
    let is_exit = |statement: Syntax<'_>| matches!(statement.kind(), "return_statement" | "continue_statement");
    block.named_children(&mut block.walk()).any(|list| list.named_children(&mut list.walk()).any(is_exit))
}
