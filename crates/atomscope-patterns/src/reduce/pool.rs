//! On the host, a table in which a float sum's values meet each other before they meet a total.
//!
//! A GPU gets that from its warps, whose lanes pool their values. Added one at a time, 2,000 ones
//! would leave an `f32` of 2^24 as it was.

use std::any::Any;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::fold::{Fold, Total};

/// The most indices that are held at once. So many fit a core's nearest caches.
const MOST_INDICES: usize = 1 << 10;

/// The most items in one partial sum, before that is itself a large total.
pub(crate) const MOST_ITEMS: usize = 1 << 16;

pub(crate) struct Pool<P> {
    /// By an index's hash, where in `held` it is, plus one. It is at most half full.
    places: Vec<u16>,
    held: Vec<(usize, P)>,
    items: usize,
}

impl<P: Copy> Pool<P> {
    /// For up to so many different indices. It takes more, but then empties more often.
    pub(crate) fn new(indices: usize) -> Self {
        let room = indices.clamp(1, MOST_INDICES).next_power_of_two();
        Self { places: vec![0; 4 * room], held: Vec::with_capacity(room), items: 0 }
    }

    /// Takes in an item. If there is no room, all that was held goes to `release` first.
    #[inline]
    pub(crate) fn push<A: Total>(
        &mut self,
        op: impl Fold<A, Partial = P>,
        (index, item): (usize, A::Item),
        mut release: impl FnMut(usize, P),
    ) {
        if self.items == MOST_ITEMS || 2 * self.held.len() == self.places.len() {
            self.drain(&mut release);
        }
        self.items += 1;
        let mut at = ((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
        loop {
            at = (at + 1) & (self.places.len() - 1);
            match usize::from(self.places[at]).checked_sub(1).map(|place| &mut self.held[place]) {
                Some((its, partial)) if *its == index => {
                    return op.step(partial, item, |earlier| release(index, earlier));
                }
                Some(_) => {}
                None => break,
            }
        }
        self.held.push((index, op.lift(item)));
        self.places[at] = self.held.len() as u16;
    }

    pub(crate) fn drain(&mut self, mut release: impl FnMut(usize, P)) {
        if std::mem::take(&mut self.items) > 0 {
            self.places.fill(0);
            self.held.drain(..).for_each(|(index, partial)| release(index, partial));
        }
    }
}

/// A pool that the lanes of a warp share. They are fibers of one OS thread.
pub(super) type SharedPool<P> = Rc<RefCell<Pool<P>>>;

/// What tells scatters apart: the targets' address and number, the private cells', and the warp.
type Key = [usize; 4];

thread_local! {
    static OPEN: RefCell<Vec<(Key, Weak<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

/// The pool that another lane of the warp has open for this key, or else a new one.
pub(super) fn shared<P: Copy + 'static>(key: Key, indices: usize) -> SharedPool<P> {
    OPEN.with_borrow_mut(|open| {
        open.retain(|(_, pool)| pool.strong_count() > 0);
        let mut alike = open.iter().filter(|(its, _)| *its == key);
        alike.find_map(|(_, pool)| pool.upgrade()?.downcast().ok()).unwrap_or_else(|| {
            let pool = Rc::new(RefCell::new(Pool::new(indices)));
            open.push((key, Rc::downgrade(&pool) as Weak<dyn Any>));
            pool
        })
    })
}
