//! Sorts a native list by a list of keys, which may be the same list.
//!
//! The order is found first, as a list of indexes, so nothing has moved if a comparison must be left to CPython,
//! or if Ctrl-C is pressed. Where the keys have a total order, only the first `wanted` items need end in their places.

mod few;
mod timsort;

use self::timsort::Timsort;
use crate::cpython::{is_ctrl_c_waiting, minor_version};
use crate::memory::Address;

/// Either takes a few milliseconds.
const COMPARISONS_PER_POLL: u32 = 1 << 15;
const RANKS_PER_POLL: usize = 1 << 19;

/// It gives -1 if it cannot tell.
type Less = extern "C" fn(keys: Address, a: u32, b: u32) -> i32;
/// It gives false for a key with a NaN in it.
type Rank = extern "C" fn(keys: Address, index: usize, rank: &mut i64) -> bool;

pub(super) extern "C" fn sort_by_ints(
    items: Address,
    stride: usize,
    count: usize,
    keys: Address,
    is_reversed: bool,
    wanted: usize,
) -> bool {
    let ranks = (0..count).map(|index| keys.plus(index * 8).get::<i64>());
    sort_by_ranks(items, stride, ranks, is_reversed, wanted)
}

pub(super) extern "C" fn sort_by_floats(
    items: Address,
    stride: usize,
    count: usize,
    keys: Address,
    is_reversed: bool,
    wanted: usize,
) -> bool {
    let key = |index: usize| keys.plus(index * 8).get::<f64>();
    if (0..count).any(|index| key(index).is_nan()) {
        return arrange(
            items,
            stride,
            order_by(count, is_reversed, |a, b| Some(key(a as usize) < key(b as usize))),
        );
    }
    let rank = |index| {
        let magnitude = key(index).abs().to_bits() as i64;
        if key(index) < 0.0 { -magnitude } else { magnitude }
    };
    sort_by_ranks(items, stride, (0..count).map(rank), is_reversed, wanted)
}

pub(super) extern "C" fn sort_by_keys(
    items: Address,
    stride: usize,
    count: usize,
    keys: Address,
    is_reversed: bool,
    less: Less,
) -> bool {
    arrange(items, stride, order_by(count, is_reversed, |a, b| ask(less, keys, a, b)))
}

/// For keys with a total order, of which `rank` gives the first 64 bits. Only those that tie are compared.
pub(super) extern "C" fn sort_by_ranked_keys(
    items: Address,
    stride: usize,
    count: usize,
    keys: Address,
    is_reversed: bool,
    wanted: usize,
    less: Less,
    rank: Rank,
) -> bool {
    let rank_of = |index: usize| {
        let mut found = 0;
        rank(keys, index, &mut found).then_some(found)
    };
    if few::can_sort(count, stride)
        && few::sort_if_distinct(items, stride, (0..count).map(rank_of), is_reversed)
    {
        return true;
    }
    let Some(ranks) = (0..count).map(rank_of).collect::<Option<Vec<i64>>>() else {
        return sort_by_keys(items, stride, count, keys, is_reversed, less);
    };
    let settle_ties = |mut order: Vec<u32>| {
        let mut settled = 0;
        for tied in order.chunk_by_mut(|&a, &b| ranks[a as usize] == ranks[b as usize]) {
            if settled >= wanted {
                break;
            }
            settled += tied.len();
            if tied.len() == 1 {
                continue;
            }
            let is_less = |a: u32, b: u32| ask(less, keys, tied[a as usize], tied[b as usize]);
            let mut among = order_by(tied.len(), is_reversed, is_less)?;
            among.iter_mut().for_each(|index| *index = tied[*index as usize]);
            tied.copy_from_slice(&among);
        }
        Some(order)
    };
    arrange(items, stride, order_by_rank(ranks.iter().copied(), is_reversed, wanted).and_then(settle_ties))
}

fn ask(less: Less, keys: Address, a: u32, b: u32) -> Option<bool> {
    Some(less(keys, a, b)).filter(|answer| *answer >= 0).map(|answer| answer > 0)
}

fn sort_by_ranks(
    items: Address,
    stride: usize,
    ranks: impl ExactSizeIterator<Item = i64>,
    is_reversed: bool,
    wanted: usize,
) -> bool {
    if few::can_sort(ranks.len(), stride) {
        few::sort(items, stride, ranks, is_reversed);
        return true;
    }
    arrange(items, stride, order_by_rank(ranks, is_reversed, wanted))
}

/// Every stable sort agrees on keys that have a total order.
fn order_by_rank(
    ranks: impl ExactSizeIterator<Item = i64>,
    is_reversed: bool,
    wanted: usize,
) -> Option<Vec<u32>> {
    let indexes = 0..u32::try_from(ranks.len()).ok()?;
    let mut ranked: Vec<(i64, u32)> =
        ranks.map(|rank| if is_reversed { !rank } else { rank }).zip(indexes).collect();
    let rest = take_out_unwanted(&mut ranked, wanted);
    // After the first round, each sort only merges the sorted runs that it finds.
    let mut length = RANKS_PER_POLL;
    while length < ranked.len() {
        for part in ranked.chunks_mut(length) {
            part.sort_by_key(|(rank, _)| *rank);
            if is_ctrl_c_waiting() {
                return None;
            }
        }
        length *= 4;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Some(ranked.into_iter().map(|(_, index)| index).chain(rest).collect())
}

/// Gives the indexes of those that come after the first `wanted`, and tie with none of them.
fn take_out_unwanted(ranked: &mut Vec<(i64, u32)>, wanted: usize) -> Vec<u32> {
    if wanted >= ranked.len() / 2 {
        return Vec::new();
    }
    let mut ranks: Vec<i64> = ranked.iter().map(|(rank, _)| *rank).collect();
    let last = *ranks.select_nth_unstable(wanted.saturating_sub(1)).1;
    ranked.extract_if(.., |(rank, _)| *rank > last).map(|(_, index)| index).collect()
}

fn order_by(
    count: usize,
    is_reversed: bool,
    mut is_less: impl FnMut(u32, u32) -> Option<bool>,
) -> Option<Vec<u32>> {
    let mut comparisons = 0_u32;
    let is_less = |a, b| {
        comparisons = (comparisons + 1) % COMPARISONS_PER_POLL;
        if comparisons == 0 && is_ctrl_c_waiting() { None } else { is_less(a, b) }
    };
    let mut order: Vec<u32> = (0..u32::try_from(count).ok()?).collect();
    if is_reversed {
        order.reverse();
    }
    Timsort::new(is_less, minor_version() >= 13).sort(&mut order)?;
    if is_reversed {
        order.reverse();
    }
    Some(order)
}

fn arrange(items: Address, stride: usize, order: Option<Vec<u32>>) -> bool {
    let Some(order) = order else { return false };
    if stride == 0 || order.is_empty() {
        return true;
    }
    // SAFETY: the list has one item for each index, and nothing else looks at it during this call.
    let items = unsafe { std::slice::from_raw_parts_mut(items.0 as *mut u8, order.len() * stride) };
    let before = items.to_vec();
    for (item, index) in items.chunks_exact_mut(stride).zip(order) {
        item.copy_from_slice(&before[index as usize * stride..][..stride]);
    }
    true
}
