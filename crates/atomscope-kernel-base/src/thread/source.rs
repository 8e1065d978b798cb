//! Which lane a shuffle reads.

/// A lane by its number, or by where it is from this one. A GPU has an instruction for each.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Lane(u32),
    Below(u32),
    Above(u32),
    Xor(u32),
}

impl Source {
    /// The lane that `own` reads: itself, if the source is not in `mask`. From such a lane the
    /// hardware's result is unpredictable.
    #[inline(always)]
    pub(crate) fn within(self, mask: u32, own: u32) -> u32 {
        let source = match self {
            Self::Lane(lane) => lane,
            Self::Below(delta) => own.wrapping_sub(delta.min(32)),
            Self::Above(delta) => own + delta.min(32),
            Self::Xor(bits) => own ^ bits,
        };
        if mask.checked_shr(source).is_some_and(|bits| bits & 1 == 1) { source } else { own }
    }
}
