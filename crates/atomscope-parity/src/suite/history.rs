//! Whether concurrent calls on one cell can be put in one order that explains what they returned.

use std::collections::{HashMap, HashSet};

/// For calls that return the old value, so that each is an edge from that to the value it stored.
///
/// An order is a path that uses every edge once. One exists exactly if each value is left as often
/// as it is entered, apart from the two ends, and every edge can be reached from the start.
pub(super) fn is_one_path(start: u128, end: u128, edges: &[(u128, u128)]) -> bool {
    let mut balance = HashMap::<u128, i32>::new();
    for &(from, to) in edges.iter().chain([&(end, start)]) {
        *balance.entry(from).or_default() += 1;
        *balance.entry(to).or_default() -= 1;
    }
    let (mut reached, mut open) = (HashSet::from([start]), vec![start]);
    while let Some(value) = open.pop() {
        let onward = edges.iter().filter(|&&(from, to)| from == value && reached.insert(to));
        open.extend(onward.map(|&(_, to)| to));
    }
    balance.values().all(|&count| count == 0)
        && edges.iter().all(|(from, _)| reached.contains(from))
}

/// For calls that return the new value, given as their operands and results.
///
/// It takes the next call greedily. That is exact if all operands are equal, or if `apply` only
/// ever moves one way, as `max` and `or` do, and the least result goes first.
pub(super) fn is_one_chain(
    start: u128,
    end: u128,
    mut calls: Vec<(u128, u128)>,
    apply: impl Fn(u128, u128) -> u128,
) -> bool {
    let mut value = start;
    while !calls.is_empty() {
        let fits = (0..calls.len()).filter(|&i| apply(value, calls[i].0) == calls[i].1);
        let is_before = |a: u128, b: u128| a != b && apply(a, b) == b;
        let least = fits.reduce(|a, b| if is_before(calls[b].1, calls[a].1) { b } else { a });
        let Some(next) = least else { return false };
        value = calls.swap_remove(next).1;
    }
    value == end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_revisit_a_value() {
        assert!(is_one_path(0, 2, &[(0, 2), (1, 0), (0, 1), (1, 1)]));
    }

    #[test]
    fn a_lost_update_a_wrong_end_and_a_stray_cycle_are_no_path() {
        assert!(!is_one_path(0, 1, &[(0, 1), (0, 1)]));
        assert!(!is_one_path(0, 1, &[(0, 1), (1, 2)]));
        assert!(!is_one_path(0, 1, &[(0, 1), (5, 6), (6, 5)]));
    }

    #[test]
    fn a_chain_of_maxima_is_found_in_any_order() {
        assert!(is_one_chain(0, 9, vec![(9, 9), (2, 5), (5, 5), (1, 9)], u128::max));
        assert!(!is_one_chain(0, 5, vec![(9, 9), (5, 5)], u128::max));
    }

    #[test]
    fn two_equal_sums_are_no_chain() {
        assert!(is_one_chain(0, 2, vec![(1, 2), (1, 1)], |a, b| a + b));
        assert!(!is_one_chain(0, 1, vec![(1, 1), (1, 1)], |a, b| a + b));
    }
}
