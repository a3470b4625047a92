//! Go code, reduced to what says where a value comes from.
//!
//! A pointer stands for what it points to, and a slice or a map for its elements. Statements have no order.

use std::ops::Range;
use std::sync::Arc;

use super::guards::Guard;
use crate::text::Source;

/// A node, among those of all files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub file: u32,
    pub index: u32,
}

/// What a package declares, by the package's import path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'s> {
    pub package: &'s str,
    pub name: &'s str,
}

pub struct Node<'s> {
    pub term: Term<'s>,
    pub span: Range<u32>,
    /// The declaration of the package that it is part of.
    pub within: Id,
    /// What must hold in that declaration for it to run.
    pub guard: Guard,
}

pub enum Term<'s> {
    Int(i64),
    Text(&'s str),
    Sum(Id, Id),
    Bool(bool),
    Nil,
    /// Also a constant, a field or a result. Each use of a local one is this same node.
    Variable(Variable<'s>),
    Name(Symbol<'s>),
    Member(Id, &'s str),
    Call {
        callee: Id,
        arguments: Vec<Id>,
    },
    /// A later result of a call.
    Result {
        call: Id,
        position: usize,
    },
    Asserted {
        value: Id,
        of: Id,
    },
    /// `T{...}`. Its keyed elements are writes to its members, and `items` are the others.
    Literal {
        of: Option<Id>,
        is_list: bool,
        items: Vec<Id>,
    },
    Write {
        target: Id,
        value: Id,
    },
    Function(Box<Function<'s>>),
    /// The declaration of a named type.
    Type {
        name: &'s str,
        underlying: Id,
    },
    Struct(Vec<Id>),
    /// Its methods are functions with no body, and the rest are embedded.
    Interface(Vec<Id>),
    Unknown,
}

pub struct Variable<'s> {
    pub name: &'s str,
    /// Its type, or else the first value that it is given.
    pub like: Option<Id>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Embedded,
    Receiver { function: Id },
    Parameter { function: Id, position: usize, is_variadic: bool },
}

pub struct Function<'s> {
    /// Empty for a closure or a function's type.
    pub name: &'s str,
    pub receiver: Option<Id>,
    pub parameters: Vec<Id>,
    pub results: Vec<Id>,
}

pub struct File<'s> {
    pub source: &'s Arc<Source>,
    pub package: &'s str,
    pub is_program: bool,
    pub imports: Vec<&'s str>,
    /// The packages whose names it uses as its own.
    pub dot_imports: Vec<&'s str>,
    pub nodes: Vec<Node<'s>>,
    /// Each is followed by its own nodes.
    pub declarations: Vec<Id>,
    pub comments: Vec<Range<usize>>,
    /// Where the parser first lost its way.
    pub unreadable_at: Option<usize>,
}
