//! NumPy's order of additions: a tree of halves, with eight running sums in each leaf.

use std::ops::Add;

use super::spread;

/// Adds up what `branch` gives for each start and length of at most a part.
pub(super) fn fold_halves<T: Add<Output = T>>(
    start: i64,
    length: i64,
    branch: &mut impl FnMut(i64, i64) -> T,
) -> T {
    if length <= spread::PART {
        return branch(start, length);
    }
    let half = first_half(length as usize) as i64;
    fold_halves(start, half, branch) + fold_halves(start + half, length - half, branch)
}

pub(super) fn first_half(length: usize) -> usize {
    length / 2 / 8 * 8
}

/// NumPy's order of additions, for one term or more.
#[inline]
pub(super) fn pairwise_sum<T: Copy + Add<Output = T>>(terms: &[T]) -> T {
    if terms.len() < 8 {
        terms[1..].iter().fold(terms[0], |sum, term| sum + *term)
    } else {
        long_pairwise_sum(terms)
    }
}

fn long_pairwise_sum<T: Copy + Add<Output = T>>(terms: &[T]) -> T {
    if terms.len() > 128 {
        let (left, right) = terms.split_at(first_half(terms.len()));
        return long_pairwise_sum(left) + long_pairwise_sum(right);
    }
    let (groups, rest) = terms.as_chunks::<8>();
    let mut s = groups[0];
    for group in &groups[1..] {
        s = std::array::from_fn(|lane| s[lane] + group[lane]);
    }
    let sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
    rest.iter().fold(sum, |sum, term| sum + *term)
}
