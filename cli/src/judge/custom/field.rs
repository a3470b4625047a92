//! A value in a custom resource, together with its path.

use clusterfit_policy::json::Path;
use serde_json::Value;

#[derive(Clone)]
pub(super) struct Field<'r> {
    pub path: Path,
    /// Null if the field is absent.
    pub value: &'r Value,
}

impl<'r> Field<'r> {
    pub fn root(value: &'r Value) -> Self {
        Self { path: Path::default(), value }
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null() && self.value != ""
    }

    pub fn member(&self, key: &str) -> Self {
        Self { path: self.path.clone().key(key.to_owned()), value: &self.value[key] }
    }

    /// The field below this one, with dots between the keys. The empty text is this field.
    pub fn at(&self, keys: &str) -> Self {
        keys.split_terminator('.').fold(self.clone(), |field, key| field.member(key))
    }

    pub fn items(&self) -> Vec<Self> {
        let item = |(index, value)| Self { path: self.path.clone().index(index), value };
        self.value.as_array().into_iter().flatten().enumerate().map(item).collect()
    }

    pub fn members(&self) -> impl Iterator<Item = (&'r str, Self)> {
        self.value.as_object().into_iter().flatten().map(|(key, _)| (key.as_str(), self.member(key)))
    }

    /// Like [`Self::at`], where `*` stands for each item of a list. Absent fields are left out.
    pub fn select(&self, keys: &str) -> Vec<Self> {
        let step = |fields: Vec<Self>, key| {
            let below = |field: &Self| if key == "*" { field.items() } else { vec![field.member(key)] };
            fields.iter().flat_map(below).filter(Self::is_set).collect()
        };
        keys.split_terminator('.').fold(vec![self.clone()], step)
    }
}
