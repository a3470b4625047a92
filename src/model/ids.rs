//! Ranges of user and group IDs, and OpenShift's notation for them.

use std::fmt::{self, Display};

use crate::json::read_struct;

/// Both ends count. A range whose `min` is above its `max` holds nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IdRange {
    pub min: i64,
    pub max: i64,
}
read_struct!(IdRange { "min" => min, "max" => max });

impl IdRange {
    pub const fn only(id: i64) -> Self {
        Self { min: id, max: id }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn contains(self, id: i64) -> bool {
        self.min <= id && id <= self.max
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.max(other.min) <= self.max.min(other.max)
    }

    /// Parses `start/size` or `start-end` as OpenShift does, ignoring whatever follows the second number.
    pub fn parse_block(text: &str) -> Option<Self> {
        let (start, rest) = leading_number(text)?;
        let max = if text.contains('/') {
            let (size, _) = leading_number(rest.strip_prefix('/')?)?;
            // OpenShift lets the end wrap around, which makes `0/0` admit every ID. Here it holds none.
            let last = size.checked_sub(1).and_then(|span| start.checked_add(span));
            last.map_or(-1, i64::from)
        } else {
            leading_number(rest.strip_prefix('-')?)?.0.into()
        };
        Some(Self { min: start.into(), max })
    }

    /// Parses blocks with commas between them.
    pub fn parse_blocks(text: &str) -> Option<Vec<Self>> {
        text.split(',').map(Self::parse_block).collect()
    }

    /// The range as `start/size`.
    pub fn block_notation(self) -> String {
        format!("{}/{}", self.min, self.size())
    }

    pub fn size(self) -> i64 {
        self.max.saturating_sub(self.min).saturating_add(1).max(0)
    }
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let text = text.trim_start_matches([' ', '\t']);
    let (digits, rest) = text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())?;
    Some((digits.parse().ok()?, rest))
}

impl Display for IdRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.size() {
            0 => f.write_str("nothing (the range is empty)"),
            1 => write!(f, "{}", self.min),
            _ => write!(f, "{}-{}", self.min, self.max),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_notations_include_both_ends() {
        for text in ["1000/10", "1000-1009", " 01000/ 10", "1000/10,5/5", "1000-1009 anything"] {
            assert_eq!(IdRange::parse_block(text), Some(IdRange { min: 1000, max: 1009 }), "{text}");
        }
    }

    #[test]
    fn empty_reversed_and_overflowing_blocks_hold_nothing() {
        for text in ["0/0", "5/0", "9-3", "4294967290/100"] {
            let range = IdRange::parse_block(text).unwrap();
            assert!(range.is_empty() && !range.contains(0) && !range.contains(range.min), "{text}");
        }
    }

    #[test]
    fn malformed_blocks_are_refused() {
        for text in ["", "5", "+5/5", "5 /5", "1-2,3/4", "4294967296/1", "0x10/5", "5/"] {
            assert_eq!(IdRange::parse_block(text), None, "{text}");
        }
    }
}
