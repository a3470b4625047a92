//! How typed values come out of the reader.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{ReadError, Reader};

/// A string of the request: borrowed, unless it held an escape.
pub type Text<'a> = Cow<'a, str>;

pub trait Read<'a>: Sized {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError>;
}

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
        reader.array(|reader, _| T::read(reader).map(|item| items.push(item)))?;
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

/// Implements [`Read`] for a struct from its `"key" => field` pairs, starting from its default.
/// Keys in `ignoring` are known but not kept. The function after `then` checks or completes the result.
#[macro_export]
macro_rules! read_struct {
    ($name:ident $(<$lifetime:lifetime>)? { $($key:literal => $($field:ident).+),* $(,)? }
     $(ignoring [$($ignored:literal),+])? $(then $finish:path)?) => {
        impl<'a> $crate::json::Read<'a> for $name $(<$lifetime>)? {
            fn read(reader: &mut $crate::json::Reader<'a>) -> Result<Self, $crate::json::ReadError> {
                let mut value = Self::default();
                reader.object(|reader, key| match key.as_ref() {
                    $($key => reader.set(&mut value.$($field).+),)*
                    $($($ignored)|+ => reader.skip(),)?
                    _ => reader.unknown(&[$($key,)* $($($ignored,)+)?]),
                })?;
                $($finish(&mut value)?;)?
                Ok(value)
            }
        }
    };
}

/// Implements [`Read`] for an enum from its `"word" => Variant` pairs.
macro_rules! read_enum {
    ($name:ident { $($word:literal => $variant:ident),+ $(,)? } $(empty => $default:ident)?) => {
        impl<'a> $crate::json::Read<'a> for $name {
            fn read(reader: &mut $crate::json::Reader<'a>) -> Result<Self, $crate::json::ReadError> {
                match reader.string().as_deref() {
                    $(Ok($word) => Ok(Self::$variant),)+
                    $(Ok("") => Ok(Self::$default),)?
                    _ => Err($crate::json::ReadError::new(format!("must be one of: {}", [$($word),+].join(", ")))),
                }
            }
        }
    };
}

pub(crate) use read_enum;
