//! Macros that tie the keys of JSON to Rust types.

/// Implements `Read` for a struct from its `"key" => field` pairs, starting from its default.
/// Keys in `ignoring` are known but not kept. `keeping` bounds a list of these structs.
/// The function after `then` checks or completes the result.
#[macro_export]
macro_rules! read_struct {
    ($name:ident $(<$lifetime:lifetime>)? { $($key:literal => $($field:ident).+),* $(,)? }
     $(ignoring [$($ignored:literal),+])? $(keeping [$kept:expr])? $(then $finish:path)?) => {
        impl<'a> $crate::json::Read<'a> for $name $(<$lifetime>)? {
            $(const KEPT_IN_A_LIST: usize = $kept;)?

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

/// Implements `Read` for an enum from its `"word" => Variant` pairs.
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

/// Declares a struct of settings. Each key is written once, and gives the field, its reader and its JSON Schema.
/// Square brackets hold further attributes for `schemars`. The fields after `hidden` have no key.
macro_rules! declare_struct {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident $([$($schema:tt)*])? {
        $($(#[$field_meta:meta])* $key:literal => $field:ident: $type:ty $([$($field_schema:tt)*])?,)*
    } $(hidden { $($hidden:ident: $hidden_type:ty,)* })? $(then $finish:path)?) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields, $($($schema)*)?))]
        $visibility struct $name {
            $(
                $(#[$field_meta])*
                #[cfg_attr(feature = "schema", schemars(rename = $key, $($($field_schema)*)?))]
                pub $field: $type,
            )*
            $($(#[cfg_attr(feature = "schema", schemars(skip))] pub $hidden: $hidden_type,)*)?
        }
        $crate::read_struct!($name { $($key => $field),* } $(then $finish)?);
    };
}

/// Declares an enum of settings from its `"word" => Variant` pairs, with its reader and its JSON Schema.
macro_rules! declare_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $word:literal => $variant:ident,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $(#[$meta])*
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$variant_meta])* #[cfg_attr(feature = "schema", schemars(rename = $word))] $variant,)+
        }
        $crate::json::read_enum!($name { $($word => $variant),+ });
    };
}

pub(crate) use {declare_enum, declare_struct, read_enum};
