//! Values and types, which are read alike.

use tree_sitter::Node as Syntax;

use super::Lowering;
use crate::read::go::code::{Id, Symbol, Term};

impl<'s> Lowering<'s> {
    pub(super) fn field(&mut self, syntax: Syntax<'_>, field: &str) -> Option<Id> {
        syntax.child_by_field_name(field).map(|part| self.expression(part))
    }

    pub(super) fn expressions(&mut self, list: Option<Syntax<'_>>) -> Vec<Id> {
        let parts = list.map(|list| self.parts(list)).unwrap_or_default();
        parts.into_iter().map(|part| self.expression(part)).collect()
    }

    pub(super) fn expression(&mut self, syntax: Syntax<'_>) -> Id {
        self.deeper(syntax, |this| this.known(syntax)).flatten().unwrap_or_else(|| self.add(syntax, Term::Unknown))
    }

    fn known(&mut self, syntax: Syntax<'_>) -> Option<Id> {
        let (words, part) = (self.words(syntax), |field| syntax.child_by_field_name(field));
        let term = match syntax.kind() {
            "int_literal" => Term::Int(integer(words)?),
            "binary_expression" if part("operator")?.kind() == "+" => {
                Term::Sum(self.field(syntax, "left")?, self.field(syntax, "right")?)
            }
            "interpreted_string_literal" | "raw_string_literal" => Term::Text(words.trim_matches(['"', '`'])),
            "true" | "false" => Term::Bool(words == "true"),
            "nil" => Term::Nil,
            "identifier" | "type_identifier" => match self.find_local(words) {
                Some(local) => return Some(local),
                None => Term::Name(Symbol { package: self.file.package, name: words }),
            },
            "selector_expression" => self.selection(part("operand")?, part("field")?),
            "qualified_type" => self.selection(part("package")?, part("name")?),
            "call_expression" => {
                let (callee, types) = (self.field(syntax, "function")?, self.expressions(part("type_arguments")));
                let is_reflection =
                    matches!(self.term(callee), Term::Name(Symbol { package: "reflect", name: "TypeFor" }));
                let arguments = if is_reflection { types } else { self.expressions(part("arguments")) };
                return Some(self.call(syntax, callee, arguments));
            }
            // A generic function with one argument looks the same.
            "type_conversion_expression" => {
                let (callee, argument) = (self.field(syntax, "type")?, self.field(syntax, "operand")?);
                return Some(self.call(syntax, callee, vec![argument]));
            }
            "type_assertion_expression" => {
                Term::Asserted { value: self.field(syntax, "operand")?, of: self.field(syntax, "type")? }
            }
            "composite_literal" => return Some(self.literal(part("body")?, part("type"))),
            "func_literal" | "function_type" | "method_elem" => return Some(self.function(syntax)),
            "struct_type" => return Some(self.structure(syntax)),
            "interface_type" => Term::Interface(self.expressions(Some(syntax))),
            "slice_type" | "array_type" | "implicit_length_array_type" => return self.field(syntax, "element"),
            "map_type" | "channel_type" => return self.field(syntax, "value"),
            "unary_expression" if words.starts_with(['&', '*', '<']) => return self.field(syntax, "operand"),
            "index_expression"
            | "slice_expression"
            | "generic_type"
            | "type_instantiation_expression"
            | "parenthesized_expression"
            | "parenthesized_type"
            | "pointer_type"
            | "variadic_argument"
            | "literal_element"
            | "type_elem"
            | "type_constraint"
            | "type_arguments" => {
                return self.expressions(Some(syntax)).first().copied();
            }
            _ => {
                self.expressions(Some(syntax));
                return None;
            }
        };
        Some(self.add(syntax, term))
    }

    fn selection(&mut self, operand: Syntax<'_>, member: Syntax<'_>) -> Term<'s> {
        let (start, name) = (self.words(operand), self.words(member));
        match (self.find_local(start), self.imports.get(start)) {
            (Some(local), _) => Term::Member(local, name),
            (None, Some(package)) => Term::Name(Symbol { package, name }),
            (None, None) => Term::Member(self.expression(operand), name),
        }
    }

    fn call(&mut self, syntax: Syntax<'_>, callee: Id, arguments: Vec<Id>) -> Id {
        let (receiver, name) = match *self.term(callee) {
            Term::Member(receiver, name) => (Some(receiver), name),
            Term::Name(symbol) => (None, symbol.name),
            _ => (None, ""),
        };
        match (receiver, name.strip_prefix("With").or(name.strip_prefix("Set")), &arguments[..]) {
            // The call's own node starts where its chain does, which may be lines above.
            (Some(receiver), Some(field), [_, ..])
                if field.starts_with(char::is_uppercase) && field != "NestedField" =>
            {
                let written = syntax.child_by_field_name("function").and_then(|it| it.child_by_field_name("field"));
                let (at, built) = (written.unwrap_or(syntax), self.start_of_chain(receiver));
                let target = self.add(at, Term::Member(built, field));
                arguments.iter().for_each(|value| self.write(at, target, *value));
            }
            (_, Some("NestedField"), &[object, value, .., key]) => {
                if let Term::Text(key) = *self.term(key) {
                    let target = self.add(syntax, Term::Member(object, key));
                    self.write(syntax, target, value);
                }
            }
            // A flag's default.
            (_, _, [flag, .., default, _]) if name.ends_with("Var") || name.ends_with("VarP") => {
                self.write(syntax, *flag, *default);
            }
            _ => {}
        }
        self.add(syntax, Term::Call { callee, arguments })
    }

    /// What `a.WithB(b).WithC(c)` builds.
    fn start_of_chain(&mut self, mut built: Id) -> Id {
        while let Term::Call { callee, .. } = *self.term(built)
            && let Term::Member(receiver, name) = *self.term(callee)
            && name.starts_with("With")
        {
            built = receiver;
        }
        built
    }

    /// `of` is its type, which an element of a list takes from the list.
    fn literal(&mut self, body: Syntax<'_>, of: Option<Syntax<'_>>) -> Id {
        let element = of.and_then(|of| of.child_by_field_name("element").or(of.child_by_field_name("value")));
        let (of_id, is_list) = (of.map(|of| self.expression(of)), element.is_some());
        let (id, mut items) = (self.add(body, Term::Unknown), Vec::new());
        for part in self.parts(body) {
            let (key, value) = (part.child_by_field_name("key"), part.child_by_field_name("value").unwrap_or(part));
            let nested = value.named_child(0).filter(|inner| inner.kind() == "literal_value");
            let nested = nested.and_then(|inner| self.deeper(inner, |this| this.literal(inner, element)));
            let value = nested.unwrap_or_else(|| self.expression(value));
            if let Some(key) = key {
                let target = self.add(key, Term::Member(id, self.words(key).trim_matches('"')));
                self.write(part, target, value);
            }
            items.extend((is_list || key.is_none()).then_some(value));
        }
        *self.term(id) = Term::Literal { of: of_id, is_list, items };
        id
    }
}

fn integer(written: &str) -> Option<i64> {
    let digits = written.replace('_', "").to_ascii_lowercase();
    let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)];
    prefixes.into_iter().find_map(|(prefix, radix)| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok())
}
