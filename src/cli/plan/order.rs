//! The order in which resources are planned.

use std::{collections::HashMap, hash::Hash, mem::replace};

/// For each of `keys`, the length of its longest chain of `needs` among them. A need that would close a circle
/// does not count.
pub fn depths<K: Eq + Hash>(keys: &[&K], needs: &[Vec<K>]) -> Vec<usize> {
    let positions: HashMap<&K, usize> = keys.iter().copied().zip(0..).collect();
    let needs_of = |at: usize| needs[at].iter().filter_map(|key| positions.get(key).copied());
    let (mut depths, mut is_entered) = (vec![None; keys.len()], vec![false; keys.len()]);
    // A chain may be longer than the call stack is deep.
    let mut stack: Vec<_> = (0..keys.len()).map(|at| (at, false)).collect();
    while let Some((at, are_needs_done)) = stack.pop() {
        if are_needs_done {
            depths[at] = Some(needs_of(at).filter_map(|need| Some(depths[need]? + 1)).max().unwrap_or(0));
        } else if !replace(&mut is_entered[at], true) {
            stack.push((at, true));
            stack.extend(needs_of(at).map(|need| (need, false)));
        }
    }
    depths.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    fn depths(needs: &[Vec<usize>]) -> Vec<usize> {
        let keys: Vec<_> = (0..needs.len()).collect();
        super::depths(&keys.iter().collect::<Vec<_>>(), needs)
    }

    #[test]
    fn each_comes_after_all_that_it_needs() {
        assert_eq!(depths(&[vec![1, 3], vec![2], vec![], vec![2, 1], vec![99]]), [3, 1, 0, 2, 0]);
        let chain: Vec<_> = (0..100_000).map(|at| (at > 0).then(|| at - 1).into_iter().collect()).collect();
        assert!(depths(&chain).into_iter().eq(0..100_000));
    }

    #[test]
    fn a_circle_is_cut_and_what_needs_it_comes_later() {
        assert_eq!(depths(&[vec![1], vec![2], vec![1], vec![3]]), [1, 0, 1, 0]);
    }
}
