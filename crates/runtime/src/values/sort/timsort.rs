//! A merge sort that makes the comparisons that CPython's does, so that the two agree even on keys with no
//! consistent order, such as NaNs and sets. Everything here gives `None` as soon as a comparison does.

/// How many wins in a row make a merge start to search ahead.
const STREAK: usize = 7;

struct Run {
    start: usize,
    length: usize,
    /// How deep its boundary with the next run lies in a perfectly balanced tree of merges.
    depth: u32,
}

pub(super) struct Timsort<Less> {
    is_less: Less,
    /// From CPython 3.13, a descending run may hold equal items.
    descends_through_ties: bool,
    streak: usize,
}

impl<Less: FnMut(u32, u32) -> Option<bool>> Timsort<Less> {
    pub(super) fn new(is_less: Less, descends_through_ties: bool) -> Self {
        Self { is_less, descends_through_ties, streak: STREAK }
    }

    pub(super) fn sort(&mut self, items: &mut [u32]) -> Option<()> {
        let total = items.len();
        let shortest = total.div_ceil(1 << (usize::BITS - total.leading_zeros()).saturating_sub(6));
        let (mut runs, mut start) = (Vec::<Run>::new(), 0);
        while start < total {
            let natural = self.take_run(&mut items[start..])?;
            let length = natural.max(shortest.min(total - start));
            self.insert_rest(&mut items[start..start + length], natural)?;
            if let Some(last) = runs.last() {
                let fraction =
                    |start: usize, length: usize| (((2 * start + length) as u128) << 63) / total as u128;
                let depth = (fraction(last.start, last.length) ^ fraction(start, length)).leading_zeros();
                while let Some(index) = runs.len().checked_sub(2).filter(|index| runs[*index].depth > depth) {
                    self.merge_runs(items, &mut runs, index)?;
                }
                runs.last_mut()?.depth = depth;
            }
            runs.push(Run { start, length, depth: 0 });
            start += length;
        }
        while let Some(index) = runs.len().checked_sub(2) {
            let prefers_earlier = index > 0 && runs[index - 1].length < runs[index + 1].length;
            self.merge_runs(items, &mut runs, index - usize::from(prefers_earlier))?;
        }
        Some(())
    }

    /// Where the stretch from `from` ends in which each item is, or each is not, less than the one before.
    fn stretch(&mut self, items: &[u32], from: usize, descends: bool) -> Option<usize> {
        let mut end = from;
        while end < items.len() && (self.is_less)(items[end], items[end - 1])? == descends {
            end += 1;
        }
        Some(end)
    }

    /// The length of the run at the start, which is left ascending.
    fn take_run(&mut self, items: &mut [u32]) -> Option<usize> {
        let mut end = self.stretch(items, 1, false)?;
        if end == items.len()
            || (end > 1 && (!self.descends_through_ties || (self.is_less)(items[0], items[end - 1])?))
        {
            return Some(end);
        }
        if !self.descends_through_ties {
            end = self.stretch(items, 2, true)?;
            items[..end].reverse();
            return Some(end);
        }
        // Each group of ties is reversed twice, and so keeps its order.
        items[..end].reverse();
        let mut ties = end;
        end += 1;
        while end < items.len() {
            if (self.is_less)(items[end], items[end - 1])? {
                items[ties..end].reverse();
                ties = end;
            } else if (self.is_less)(items[end - 1], items[end])? {
                break;
            }
            end += 1;
        }
        items[ties..end].reverse();
        items[..end].reverse();
        self.stretch(items, end, false)
    }

    fn insert_rest(&mut self, items: &mut [u32], sorted: usize) -> Option<()> {
        for index in sorted..items.len() {
            let item = items[index];
            let place = bisect(0, index, |middle| Some(!(self.is_less)(item, items[middle])?))?;
            items.copy_within(place..index, place + 1);
            items[place] = item;
        }
        Some(())
    }

    /// How many items go before the key. The search starts at one end, and its steps double.
    fn gallop(&mut self, key: u32, items: &[u32], from_end: bool, is_after_ties: bool) -> Option<usize> {
        let mut goes_before = |index: usize| match is_after_ties {
            true => Some(!(self.is_less)(key, items[index])?),
            false => (self.is_less)(items[index], key),
        };
        let (count, mut passed, mut offset) = (items.len(), 0, 0);
        while offset < count && goes_before(if from_end { count - 1 - offset } else { offset })? != from_end {
            (passed, offset) = (offset + 1, 2 * offset + 1);
        }
        let offset = offset.min(count);
        if from_end {
            bisect(count - offset, count - passed, goes_before)
        } else {
            bisect(passed, offset, goes_before)
        }
    }

    fn merge_runs(&mut self, items: &mut [u32], runs: &mut Vec<Run>, index: usize) -> Option<()> {
        let second = runs.remove(index + 1);
        runs[index].length += second.length;
        let middle = second.start;
        let start =
            runs[index].start + self.gallop(items[middle], &items[runs[index].start..middle], false, true)?;
        if start == middle {
            return Some(());
        }
        let end =
            middle + self.gallop(items[middle - 1], &items[middle..middle + second.length], true, false)?;
        if end > middle {
            let (left, right) = (&items[start..middle], &items[middle..end]);
            let is_backward = left.len() > right.len();
            let mut merge =
                Merge { sides: [left, right], is_backward, merged: Vec::with_capacity(end - start) };
            self.merge(&mut merge)?;
            let merged = merge.finish();
            items[start..end].copy_from_slice(&merged);
        }
        Some(())
    }

    /// Works from the end at which the shorter run lies, until one run is as good as used up.
    fn merge(&mut self, merge: &mut Merge) -> Option<()> {
        let (shorter, longer) = (usize::from(merge.is_backward), usize::from(!merge.is_backward));
        merge.take(longer, 1);
        while !merge.is_done() {
            let (mut winner, mut wins) = (0, 0);
            while wins < self.streak {
                let side = if (self.is_less)(merge.next(1), merge.next(0))? { longer } else { shorter };
                (winner, wins) = (side, if side == winner { wins + 1 } else { 1 });
                merge.take(side, 1);
                if merge.is_done() {
                    return Some(());
                }
            }
            self.streak += 1;
            while wins > 0 {
                self.streak -= usize::from(self.streak > 1);
                wins = 0;
                for (side, other) in [(0, 1), (1, 0)] {
                    let before =
                        self.gallop(merge.next(other), merge.sides[side], merge.is_backward, side == 0)?;
                    let leap = if merge.is_backward { merge.sides[side].len() - before } else { before };
                    wins += usize::from(leap >= STREAK);
                    for (side, count) in [(side, leap), (other, 1)] {
                        merge.take(side, count);
                        if merge.is_done() {
                            return Some(());
                        }
                    }
                }
            }
            self.streak += 1;
        }
        Some(())
    }
}

struct Merge<'a> {
    /// What remains of the left and the right run.
    sides: [&'a [u32]; 2],
    is_backward: bool,
    merged: Vec<u32>,
}

impl Merge<'_> {
    fn next(&self, side: usize) -> u32 {
        let items = self.sides[side];
        items[if self.is_backward { items.len() - 1 } else { 0 }]
    }

    fn take(&mut self, side: usize, count: usize) {
        let items = self.sides[side];
        if self.is_backward {
            let (rest, taken) = items.split_at(items.len() - count);
            self.merged.extend(taken.iter().rev());
            self.sides[side] = rest;
        } else {
            self.merged.extend(&items[..count]);
            self.sides[side] = &items[count..];
        }
    }

    /// The far item of the shorter run is known to come last.
    fn is_done(&self) -> bool {
        let shorter = usize::from(self.is_backward);
        self.sides[shorter].len() <= 1 || self.sides[1 - shorter].is_empty()
    }

    fn finish(mut self) -> Vec<u32> {
        for side in [usize::from(!self.is_backward), usize::from(self.is_backward)] {
            self.take(side, self.sides[side].len());
        }
        if self.is_backward {
            self.merged.reverse();
        }
        self.merged
    }
}

fn bisect(
    mut low: usize,
    mut high: usize,
    mut goes_before: impl FnMut(usize) -> Option<bool>,
) -> Option<usize> {
    while low < high {
        let middle = low + (high - low) / 2;
        if goes_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Some(low)
}
