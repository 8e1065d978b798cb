//! Binary relations on a few events.

use std::ops::{BitAnd, BitOr};

pub(crate) const EVENTS: usize = 20;
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Relation(pub [u32; EVENTS]);

impl Relation {
    pub(crate) fn has(&self, a: usize, b: usize) -> bool {
        self.0[a] >> b & 1 != 0
    }

    pub(crate) fn then(self, next: Self) -> Self {
        let reached = |mut row: u32| {
            let mut all = 0;
            while row != 0 {
                all |= next.0[row.trailing_zeros() as usize];
                row &= row - 1;
            }
            all
        };
        Self(self.0.map(reached))
    }

    pub(crate) fn closure(self) -> Self {
        let wider = self | self.then(self);
        if wider == self { self } else { wider.closure() }
    }

    pub(crate) fn is_irreflexive(self) -> bool {
        (0..EVENTS).all(|a| !self.has(a, a))
    }

    pub(crate) fn is_acyclic(self) -> bool {
        self.closure().is_irreflexive()
    }

    /// Every way to point each pair one way or, where it is not `required`, to leave it out.
    pub(crate) fn orientations(self, required: Self) -> Vec<Self> {
        let pairs = (0..EVENTS).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.filter(|&(a, b)| self.has(a, b)).fold(vec![NONE], |all, (a, b)| {
            let with = |a: usize, b: usize| {
                all.iter().copied().map(move |mut relation| {
                    relation.0[a] |= 1 << b;
                    relation
                })
            };
            with(a, b)
                .chain(with(b, a))
                .chain(all.iter().copied().filter(|_| !required.has(a, b)))
                .collect()
        })
    }
}

pub(crate) const NONE: Relation = Relation([0; EVENTS]);

impl BitOr for Relation {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | other.0[a]))
    }
}

impl BitAnd for Relation {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] & other.0[a]))
    }
}
