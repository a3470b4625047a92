#![no_main]

use clusterfit_policy::model::ids::IdRange;
use clusterfit_policy::model::pool::{Block, Pool};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let used = IdRange::parse_blocks(text).unwrap_or_default();
    for range in used.iter().filter(|range| !range.is_empty()) {
        assert!(range.min >= 0 && range.max <= u32::MAX.into());
        assert!(range.size() > u32::MAX.into() || IdRange::parse_block(&range.block_notation()) == Some(*range));
    }
    if let Some(block) = Block::parse(text) {
        assert!(!block.range.is_empty() && !block.range.contains(0));
        assert_eq!(block.annotations().uid_block(), Some(block.range));
    }
    let Some((pool, used)) = text.split_once(' ') else { return };
    let (Some(pool), Some(used)) = (Pool::parse(pool), IdRange::parse_blocks(used)) else { return };
    if let Some(block) = pool.free_block(text.len() as u64, used.iter().copied()) {
        assert!(!block.range.contains(0) && used.iter().all(|range| !range.overlaps(block.range)));
        assert_eq!(pool.exact_block(block.range), Some(block));
    }
});
