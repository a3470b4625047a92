//! A pool of equal blocks of IDs, and the MCS label of each.

use std::num::NonZeroU32;

use super::ids::IdRange;
use super::ranges::RangeAnnotations;
use crate::json::{Read, ReadError, Reader};

/// The largest ID that Kubernetes accepts in a pod.
const MAX_ID: u32 = i32::MAX as u32;
const MCS_STRIDE: u64 = 5;
/// There are this many labels of two categories out of 1,024, at that stride.
const MAX_BLOCKS: u32 = 104_756;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    first: u32,
    block_size: NonZeroU32,
    blocks: NonZeroU32,
}

/// One namespace's share of the IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub range: IdRange,
    number: u32,
}

fn digits(text: &str) -> Option<u32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

impl Pool {
    pub const OPENSHIFT: Self = Self {
        first: 1_000_000_000,
        block_size: NonZeroU32::new(10_000).unwrap(),
        blocks: NonZeroU32::new(100_000).unwrap(),
    };

    pub fn parse(text: &str) -> Option<Self> {
        let (first, rest) = text.split_once('-')?;
        let (last, block_size) = rest.split_once('/')?;
        let (first, last, block_size) = (digits(first)?, digits(last)?, NonZeroU32::new(digits(block_size)?)?);
        let blocks = NonZeroU32::new(last.checked_sub(first)?.checked_add(1)? / block_size)?;
        (first > 0 && last <= MAX_ID && blocks.get() <= MAX_BLOCKS).then_some(Self { first, block_size, blocks })
    }

    pub fn blocks(self) -> u32 {
        self.blocks.get()
    }

    pub fn span(self) -> IdRange {
        IdRange { min: self.first.into(), max: self.block(self.blocks().saturating_sub(1)).range.max }
    }

    fn block(self, number: u32) -> Block {
        let size = self.block_size.get();
        let min = self.first.saturating_add(number.saturating_mul(size));
        Block { range: IdRange { min: min.into(), max: min.saturating_add(size).saturating_sub(1).into() }, number }
    }

    /// The number of the block that holds `id`, or of the nearest one.
    fn number_of(self, id: i64) -> u32 {
        let span = self.span();
        let offset = id.min(span.max).max(span.min).saturating_sub(span.min);
        u32::try_from(offset).unwrap_or_default() / self.block_size
    }

    /// The block of the pool that is exactly this range.
    pub fn exact_block(self, range: IdRange) -> Option<Block> {
        Some(self.block(self.number_of(range.min))).filter(|block| block.range == range)
    }

    /// The first block that nothing in `used` overlaps, starting at the one that `seed` picks and going round.
    pub fn free_block(self, seed: u64, used: impl Iterator<Item = IdRange>) -> Option<Block> {
        let span = self.span();
        let mut taken: Vec<(u32, u32)> = used
            .filter(|range| range.overlaps(span))
            .map(|range| (self.number_of(range.min), self.number_of(range.max)))
            .collect();
        taken.sort_unstable();
        let first_free_from = |start: u32| {
            let step = |next: u32, &(first, last): &(u32, u32)| {
                if (first..=last).contains(&next) { last.saturating_add(1) } else { next }
            };
            Some(taken.iter().fold(start, step)).filter(|number| *number < self.blocks())
        };
        let start = u32::try_from(seed.checked_rem(self.blocks().into())?).ok()?;
        first_free_from(start).or_else(|| first_free_from(0)).map(|number| self.block(number))
    }
}

impl Block {
    /// A block that stands alone. In OpenShift's pool it gets the label that it would get there.
    pub fn parse(text: &str) -> Option<Self> {
        let (start, second) = text.split_once(['/', '-'])?;
        let (start, _) = (digits(start)?, digits(second)?);
        let range = IdRange::parse_block(text).filter(|range| start > 0 && range.max <= MAX_ID.into())?;
        let size = NonZeroU32::new(u32::try_from(range.size()).ok()?)?;
        let in_openshift_pool = Pool::OPENSHIFT.span().contains(range.min);
        let number = if in_openshift_pool { Pool::OPENSHIFT.number_of(range.min) } else { (start / size) % MAX_BLOCKS };
        Some(Self { range, number })
    }

    /// Category pairs are counted as (1,0), (2,0), (2,1), (3,0) and so on.
    fn mcs(self) -> String {
        let (mut high, mut low) = (1u64, MCS_STRIDE.saturating_mul(self.number.into()));
        while let Some(rest) = low.checked_sub(high) {
            (high, low) = (high.saturating_add(1), rest);
        }
        format!("s0:c{high},c{low}")
    }

    pub fn annotations(self) -> RangeAnnotations {
        let block = self.range.block_notation();
        RangeAnnotations { uids: Some(block.clone()), groups: Some(block), mcs: Some(self.mcs()) }
    }
}

impl<'a> Read<'a> for Pool {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        Self::parse(&reader.string().unwrap_or_default()).ok_or_else(|| {
            ReadError::new(format!(
                "must be first-last/blockSize, such as \"1000000000-1999999999/10000\", \
                 with IDs from 1 to {MAX_ID} and room for 1 to {MAX_BLOCKS} blocks"
            ))
        })
    }
}

impl<'a> Read<'a> for Block {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        Self::parse(&reader.string().unwrap_or_default()).ok_or_else(|| {
            ReadError::new(format!(
                "must be start/size or start-end, such as \"1000700000/10000\", with IDs from 1 to {MAX_ID}"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_the_ones_openshift_derives() {
        for (block, label) in
            [("1000000000/10000", "s0:c1,c0"), ("1000750000/10000", "s0:c27,c24"), ("1002170000/10000", "s0:c47,c4")]
        {
            assert_eq!(Block::parse(block).unwrap().mcs(), label);
        }
        assert_eq!(Block { range: IdRange::default(), number: MAX_BLOCKS - 1 }.mcs(), "s0:c1023,c1022");
    }

    #[test]
    fn allocation_steps_past_partial_overlaps_and_goes_round() {
        let pool = Pool::parse("100-149/10").unwrap();
        let free = |used: &[(i64, i64)]| {
            pool.free_block(3, used.iter().map(|&(min, max)| IdRange { min, max })).map(|block| block.range.min)
        };
        assert_eq!(free(&[]), Some(130));
        assert_eq!(free(&[(139, 139)]), Some(140));
        assert_eq!(free(&[(135, 9000), (1, 100)]), Some(110));
        assert_eq!(free(&[(135, 130), (500, 600)]), Some(130));
        assert_eq!(free(&[(109, 140)]), None);
    }

    #[test]
    fn pools_and_blocks_that_hold_root_or_nothing_are_refused() {
        for pool in ["0-99/10", "100-99/1", "100-105/10", "1-9/0", "1-4294967295/100000", "1-2000000/1", "1-9/1x"] {
            assert_eq!(Pool::parse(pool), None, "{pool}");
        }
        for block in ["0/10", "5/0", "9-3", "2147483647/2", "5/5,6/6", "5"] {
            assert_eq!(Block::parse(block), None, "{block}");
        }
    }
}
