//! How much the checker remembers, and what it has had to forget.

/// The bounds on the checker's records, which [`Config::history`](crate::Config::history) scales.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// For how many writes a cell's history is long, and for how many it is kept at all where no
    /// check needs it. So a small launch shows every stale value, and a large one stays fast.
    pub generous_writes: u64,
    pub detailed_writes: u64,
    /// How many reads are kept beyond the few that each cell has room for: in all, and in a page.
    pub extra_reads: u64,
    pub page_reads: usize,
    /// How many teams are remembered as having read a write.
    pub observers: usize,
    /// For how many locations a thread tells its releases, and its unacquired reads, apart.
    pub locations: usize,
    /// How many copies and fills a region remembers.
    pub transfers: usize,
}

impl Limits {
    pub(crate) fn new(history: u32) -> Self {
        let (wide, narrow) = (u64::from(history), history as usize);
        Self {
            generous_writes: 4096 * wide,
            detailed_writes: 32_768 * wide,
            extra_reads: 65_536 * wide,
            page_reads: narrow.saturating_mul(1024),
            observers: narrow.saturating_mul(16),
            locations: narrow.saturating_mul(16),
            transfers: narrow.saturating_mul(4096),
        }
    }
}

/// Something that was forgotten, and that a later check may have needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Brief,
    Depth,
    Readers,
    Observers,
    Locations,
    Transfers,
    Findings,
    Torn,
    Fences,
}

impl Loss {
    const ALL: [Self; 9] = [
        Self::Brief,
        Self::Depth,
        Self::Readers,
        Self::Observers,
        Self::Locations,
        Self::Transfers,
        Self::Findings,
        Self::Torn,
        Self::Fences,
    ];

    fn words(self, limits: &Limits) -> String {
        let raise = |what: String| format!("{what}; --history raises that");
        match self {
            Self::Brief => raise(format!(
                "the older values of locations, after {} contended writes, so fewer reads were stale",
                limits.detailed_writes
            )),
            Self::Depth => {
                "the oldest writes to a location that has had many, so a race with one, \
                            or a read of one, could not show; --exhaustive keeps all"
                    .into()
            }
            Self::Readers => {
                raise("some of the many readers of a location that was then written".into())
            }
            Self::Observers => raise(format!(
                "who had read a write, past {} warps, so it was taken to precede everything",
                limits.observers
            )),
            Self::Locations => raise(format!(
                "which location a thread's release or read was for, past {}, so it counted for all",
                limits.locations
            )),
            Self::Transfers => raise(format!(
                "the copies and fills of a buffer before its last {}",
                limits.transfers
            )),
            Self::Fences => raise(format!(
                "the order of the `fence.sc`s of a warp's lanes, after {}, so each followed all",
                limits.detailed_writes
            )),
            Self::Findings => "the findings after the first 200; mend those first".into(),
            Self::Torn => "the older values for a read that spans separate narrower writes; \
                           --exhaustive keeps all"
                .into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Losses(u16);

impl Losses {
    #[inline]
    pub(crate) fn add(&mut self, loss: Loss) {
        self.add_if(true, loss);
    }

    #[inline]
    pub(crate) fn add_if(&mut self, is_lost: bool, loss: Loss) {
        self.0 |= u16::from(is_lost) << loss as u8;
    }

    pub(crate) fn words(self, limits: &Limits) -> Vec<String> {
        let lost = Loss::ALL.into_iter().filter(|&loss| self.0 >> loss as u8 & 1 != 0);
        lost.map(|loss| loss.words(limits)).collect()
    }
}
