//! An admission request.

use super::object::Object;
use crate::json::{Keys, Path, Read, ReadError, Reader, Text, read_enum, read_struct};
use crate::text::Shown;

pub const AUTHENTICATED: &str = "system:authenticated";
const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operation {
    #[default]
    Create,
    Update,
    Delete,
    Connect,
}
read_enum!(Operation { "CREATE" => Create, "UPDATE" => Update, "DELETE" => Delete, "CONNECT" => Connect });

#[derive(Clone, Debug, Default)]
pub struct Kind<'a> {
    pub group: Text<'a>,
    pub kind: Text<'a>,
}
read_struct!(Kind<'a> { "group" => group, "kind" => kind });

impl Kind<'_> {
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn is_pod(&self) -> bool {
        self.is("", "Pod")
    }

    pub fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Resource<'a> {
    pub group: Text<'a>,
    pub plural: Text<'a>,
}
read_struct!(Resource<'a> { "group" => group, "resource" => plural });

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}
read_struct!(User { "username" => name, "groups" => groups });

impl User {
    /// A service account as SCC admission sees it: with its own two groups, and not authenticated.
    pub fn service_account(namespace: &str, name: &str) -> Self {
        Self {
            name: [SERVICE_ACCOUNT_PREFIX, namespace, ":", name].concat(),
            groups: vec!["system:serviceaccounts".to_owned(), ["system:serviceaccounts:", namespace].concat()],
        }
    }

    pub fn authenticated(mut self) -> Self {
        self.groups.push(AUTHENTICATED.to_owned());
        self
    }

    /// The namespace and name, if the user is a service account.
    pub fn as_service_account(&self) -> Option<(&str, &str)> {
        let (namespace, name) = self.name.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':')?;
        (!namespace.is_empty() && !name.is_empty() && !name.contains(':')).then_some((namespace, name))
    }
}

/// What someone asks the API server to do with one object.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    pub uid: Text<'a>,
    pub operation: Operation,
    pub kind: Kind<'a>,
    pub resource: Resource<'a>,
    pub subresource: Text<'a>,
    /// Empty for a cluster-scoped object, except that a Namespace has its own name here.
    pub namespace: Text<'a>,
    pub name: Text<'a>,
    pub user: User,
    /// Empty on DELETE and CONNECT.
    pub object: Object<'a>,
    /// Present exactly on UPDATE.
    pub old_object: Option<Object<'a>>,
}

impl<'a> Request<'a> {
    /// Reads the `request` of an AdmissionReview.
    pub fn parse(json: &'a str) -> Result<Self, ReadError> {
        Reader::document(json, Keys::SkipUnknown)
    }

    /// The kind and name, for a message.
    pub fn describe(&self) -> String {
        let metadata = &self.object.metadata;
        let kind = Shown(&self.kind.kind);
        match [&metadata.name, &self.name, &metadata.generate_name].into_iter().find(|name| !name.is_empty()) {
            Some(name) => format!("{kind} {}", Shown(name)),
            None => kind.to_string(),
        }
    }
}

impl<'a> Read<'a> for Request<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut request = Self::default();
        let (mut operation, mut object) = (None, None);
        reader.object(|reader, key| match key.as_ref() {
            "uid" => reader.set(&mut request.uid),
            "operation" => reader.set(&mut operation),
            "kind" => reader.set(&mut request.kind),
            "resource" => reader.set(&mut request.resource),
            "subResource" => reader.set(&mut request.subresource),
            "namespace" => reader.set(&mut request.namespace),
            "name" => reader.set(&mut request.name),
            "userInfo" => reader.set(&mut request.user),
            "object" if reader.null()? => Ok(()),
            "object" => Object::read_as(reader, request.kind.is_pod()).map(|read| object = Some(read)),
            "oldObject" => reader.set(&mut request.old_object),
            _ => reader.skip(),
        })?;

        request.operation = operation.ok_or_else(|| ReadError::missing("operation"))?;
        if request.kind.kind.is_empty() {
            return Err(ReadError::missing("kind"));
        }
        if request.operation != Operation::Update {
            request.old_object = None;
        } else if request.old_object.is_none() {
            return Err(ReadError::missing("oldObject"));
        }
        if matches!(request.operation, Operation::Create | Operation::Update) {
            request.object = object.ok_or_else(|| ReadError::missing("object"))?;
            // The kind may have come after the object.
            if request.kind.is_pod() && request.object.pod_spec.is_none() {
                request.object = Object::parse(request.object.raw.text(), true)
                    .map_err(|error| error.under(Path::of(&["object"])))?;
            }
        }
        if request.namespace.is_empty() {
            request.namespace = request.object.metadata.namespace.clone();
        }
        Ok(request)
    }
}
