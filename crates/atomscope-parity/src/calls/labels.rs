//! What a call is, in words, and the key that follows from them.

use atomscope::prelude::*;

#[cfg(not(atomscope_device))]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    /// Below 255, and different for each subject.
    pub subject_number: u32,
    pub subject: &'static str,
    pub size: usize,
    pub method: &'static str,
    pub order: &'static str,
    /// The order of a compare-and-swap that fails.
    pub failure: &'static str,
    pub scope: &'static str,
    pub space: &'static str,
}

#[cfg(not(atomscope_device))]
impl Label {
    pub(crate) fn key(self) -> u32 {
        let words = [self.method, self.order, self.failure, self.scope, self.space];
        key(self.subject_number, words.map(hash))
    }
}

/// The subject's number, then 24 bits of the words' hashes. A test shows that no two collide.
///
/// rustc interprets this for each call, so the loop over letters is apart, and runs once a word.
pub(super) const fn key(subject: u32, [method, order, failure, scope, space]: [u32; 5]) -> u32 {
    let markers = order ^ failure.rotate_left(7) ^ scope.rotate_left(13) ^ space.rotate_left(19);
    subject << 24 | (method ^ markers) >> 8
}

/// FNV-1a.
pub(super) const fn hash(word: &str) -> u32 {
    let (mut hash, mut bytes) = (0x811c_9dc5_u32, word.as_bytes());
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        bytes = rest;
    }
    hash
}

/// A marker's name.
pub(super) trait Named: Default {
    const NAME: &str;
    #[cfg(atomscope_device)]
    const HASH: u32 = hash(Self::NAME);
}

/// An order, and the one for a read that stands in for it.
pub(super) trait Orders: Order + Named {
    type Load: LoadOrder + Named;
}

macro_rules! named {
    ($($marker:ident $(reads $load:ident)?),*) => {$(
        impl Named for $marker {
            const NAME: &str = stringify!($marker);
        }

        $(impl Orders for $marker {
            type Load = $load;
        })?
    )*};
}

named!(Relaxed reads Relaxed, Acquire reads Acquire, Release reads Relaxed);
named!(AcqRel reads Acquire, SeqCst reads SeqCst);
named!(Thread, Block, Cluster, Device, System, Generic, Global, Shared);
