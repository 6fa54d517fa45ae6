//! Sorts a few items by counting those that go before each, with no allocation and no branch to mispredict.

use crate::memory::Address;

const MOST_ITEMS: usize = 16;
const MOST_WORDS: usize = 64;

pub(super) fn can_sort(count: usize, stride: usize) -> bool {
    count <= MOST_ITEMS && stride.is_multiple_of(8) && count * stride <= MOST_WORDS * 8
}

/// It does nothing if a rank is missing, or if two tie.
pub(super) fn sort_if_distinct(
    items: Address,
    stride: usize,
    given: impl ExactSizeIterator<Item = Option<i64>>,
    is_reversed: bool,
) -> bool {
    let (count, mut ranks) = (given.len(), [0; MOST_ITEMS]);
    if count < 2 {
        return true;
    }
    for (index, rank) in given.enumerate() {
        let Some(rank) = rank.filter(|rank| !ranks[..index].contains(rank)) else { return false };
        ranks[index] = rank;
    }
    sort(items, stride, ranks[..count].iter().copied(), is_reversed);
    true
}

pub(super) fn sort(
    items: Address,
    stride: usize,
    given: impl ExactSizeIterator<Item = i64>,
    is_reversed: bool,
) {
    let (count, words) = (given.len(), stride / 8);
    let (mut ranks, mut sorted) = ([0; MOST_ITEMS], [0_u64; MOST_WORDS]);
    for (slot, rank) in ranks.iter_mut().zip(given) {
        *slot = if is_reversed { !rank } else { rank };
    }
    for (index, &rank) in ranks[..count].iter().enumerate() {
        let earlier = ranks[..index].iter().filter(|&&other| other <= rank).count();
        let position = earlier + ranks[index + 1..count].iter().filter(|&&other| other < rank).count();
        for word in 0..words {
            sorted[position * words + word] = items.plus(index * stride + word * 8).get();
        }
    }
    if count * stride != 0 {
        items.copy_from(Address::of(sorted.as_ptr()), count * stride);
    }
}
