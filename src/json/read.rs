//! How the standard types come out of the reader.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::error::ReadError;
use super::reader::{Read, Reader, Text};

impl<'a> Read<'a> for bool {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.boolean()
    }
}

impl<'a> Read<'a> for i64 {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.integer()
    }
}

impl<'a> Read<'a> for Text<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.string()
    }
}

impl<'a> Read<'a> for String {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.string().map(Cow::into_owned)
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        if reader.null()? { Ok(None) } else { T::read(reader).map(Some) }
    }
}

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut items = Vec::new();
        reader.array(|reader, index| {
            if index < T::KEPT_IN_A_LIST { T::read(reader).map(|item| items.push(item)) } else { reader.skip() }
        })?;
        Ok(items)
    }
}

impl<'a, T: Read<'a>> Read<'a> for BTreeMap<String, T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut map = BTreeMap::new();
        reader.object(|reader, key| T::read(reader).map(|value| drop(map.insert(key.to_string(), value))))?;
        Ok(map)
    }
}
