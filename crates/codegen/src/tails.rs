//! Lets a function's exits share the code that stores what they have in common.
//!
//! Neighbouring exits save nearly the same values. Written out in full, they would be a quarter of all the code.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

/// It stores some parcels, and goes on to the branch that holds it.
#[derive(Debug, PartialEq)]
pub struct Branch {
    pub parcels: Vec<usize>,
    pub entry: Entry,
}

/// What leads to a branch.
#[derive(Debug, PartialEq)]
pub enum Entry {
    Stub(usize),
    Branches(Vec<Branch>),
}

/// Takes the parcels of each stub. The way from a stub to the root passes each of its parcels once, and no others.
pub fn share(stubs: &[Vec<usize>]) -> Vec<Branch> {
    split(stubs.iter().cloned().enumerate().collect())
}

fn split(mut stubs: Vec<(usize, Vec<usize>)>) -> Vec<Branch> {
    let mut branches = Vec::new();
    while let Some(commonest) = commonest(&stubs) {
        let mut group: Vec<_> = stubs.extract_if(.., |(_, parcels)| parcels.contains(&commonest)).collect();
        let is_common = |parcel: &usize| group.iter().all(|(_, parcels)| parcels.contains(parcel));
        let common: Vec<usize> = group[0].1.iter().copied().filter(is_common).collect();
        group.iter_mut().for_each(|(_, parcels)| parcels.retain(|parcel| !common.contains(parcel)));
        branches.push(Branch { parcels: common, entry: Entry::Branches(split(group)) });
    }
    branches.extend(stubs.into_iter().map(|(stub, parcels)| Branch { parcels, entry: Entry::Stub(stub) }));
    branches
}

/// Gives nothing if no two stubs have a parcel in common.
fn commonest(stubs: &[(usize, Vec<usize>)]) -> Option<usize> {
    let mut counts = FxHashMap::<usize, u32>::default();
    stubs.iter().flat_map(|(_, parcels)| parcels).for_each(|parcel| *counts.entry(*parcel).or_default() += 1);
    let shared = counts.into_iter().filter(|(_, count)| *count > 1);
    shared.max_by_key(|&(parcel, count)| (count, Reverse(parcel))).map(|(parcel, _)| parcel)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_parcels_are_stored_once() {
        let stub = |index, parcels: &[usize]| Branch { parcels: parcels.to_vec(), entry: Entry::Stub(index) };
        let tail =
            |parcels: &[usize], inner| Branch { parcels: parcels.to_vec(), entry: Entry::Branches(inner) };
        let inner = tail(&[2], vec![stub(0, &[]), stub(2, &[4])]);
        assert_eq!(
            share(&[vec![0, 1, 2], vec![1, 0, 3], vec![2, 4, 0, 1], vec![5]]),
            [tail(&[0, 1], vec![inner, stub(1, &[3])]), stub(3, &[5])]
        );
    }
}
