//! What a call is, in words, and the key that follows from them.

use atomscope::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    /// Below 255, and different for each subject.
    pub subject_number: u32,
    #[cfg_attr(atomscope_device, allow(dead_code))]
    pub subject: &'static str,
    #[cfg_attr(atomscope_device, allow(dead_code))]
    pub size: usize,
    pub method: &'static str,
    pub order: &'static str,
    /// The order of a compare-and-swap that fails.
    pub failure: &'static str,
    pub scope: &'static str,
    pub space: &'static str,
}

impl Label {
    /// The subject's number, then 24 bits of an FNV hash. A test shows that no two collide.
    pub(super) const fn key(self) -> u32 {
        let words = [self.method, self.order, self.failure, self.scope, self.space];
        let (mut hash, mut word) = (0x811c_9dc5_u32, 0);
        while word < words.len() {
            let mut bytes = words[word].as_bytes();
            while let [byte, rest @ ..] = bytes {
                hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
                bytes = rest;
            }
            word += 1;
        }
        self.subject_number << 24 | hash >> 8
    }
}

#[cfg(atomscope_device)]
pub(super) const fn subject_of(key: u32) -> u32 {
    key >> 24
}

/// A marker's name.
pub(super) trait Named: Default {
    const NAME: &str;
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
