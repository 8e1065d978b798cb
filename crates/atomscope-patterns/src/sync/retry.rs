//! The one loop in which a lane may wait for another lane of its warp.

use crate::backends::opaque;

/// Calls `attempt` until it succeeds, and `pause` between calls.
///
/// Where lanes run in lockstep, one that leaves a loop stands still until all have. So whatever the
/// others wait for must be done within `attempt`. A compiler would move the end of a successful
/// attempt out of the loop, if it could tell that the loop ends there.
#[inline(always)]
pub(crate) fn retry<T>(mut pause: impl FnMut(), mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        let outcome = attempt();
        if opaque(outcome.is_some()) {
            return outcome.expect("the attempt succeeded");
        }
        pause();
    }
}

/// A pause for a thread that is running and needs only a few more instructions.
///
/// On the host that thread has another core, or has lost its own, since a kernel's thread gives way
/// only when it asks to. On a GPU the next look goes to the L2 cache, which is pause enough.
#[inline(always)]
pub(crate) fn backoff() -> impl FnMut() {
    pauses_from(1)
}

/// A [`backoff`] for a thread that has run into another where both will work again at once.
///
/// Cores that take turns at a cache line spend nearly all their time fetching it. After a pause of a
/// microsecond or two, the other has done hundreds of operations with the line to itself.
#[inline(always)]
pub(crate) fn stand_back() -> impl FnMut() {
    pauses_from(MOST_SPINS)
}

/// After a pause this long, a host thread gives up its core instead.
const MOST_SPINS: u32 = 64;

#[inline(always)]
fn pauses_from(_spins: u32) -> impl FnMut() {
    #[cfg(atomscope_device)]
    return || ();
    #[cfg(not(atomscope_device))]
    {
        let mut spins = _spins;
        move || {
            if spins > MOST_SPINS {
                return std::thread::yield_now();
            }
            (0..spins).for_each(|_| std::hint::spin_loop());
            spins *= 2;
        }
    }
}
