//! The host's side of the debug log.

use std::fmt;

use super::{F32, F64, LogValue, MARKER, SIGNED, UNSIGNED};

/// What kernels wrote to a [`DebugLog`](crate::DebugLog). It prints as a line for each entry.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Log {
    /// The entries in the order of their slots, which keeps the order of each thread's own.
    pub entries: Vec<LogEntry>,
    /// How many more were counted: those that did not fit, and any whose thread took a slot and
    /// was stopped before it wrote there.
    pub dropped: u64,
}

/// One entry of a [`Log`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogEntry {
    /// The slot that the writer was given.
    pub slot: usize,
    /// The low 32 bits of the writer's `Ctx::global_id`.
    pub thread: u32,
    /// The writer's own label for the place or the value.
    pub tag: u16,
    /// The value, or `None` for a marker.
    pub value: Option<LogValue>,
}

impl Log {
    /// The length of a buffer of `u64` with room for this many entries.
    pub const fn words_for(entries: usize) -> usize {
        entries.saturating_mul(2).saturating_add(1)
    }

    /// Decodes a log's words, once the kernels that write it have ended.
    pub fn read(words: &[u64]) -> Self {
        let Some((&count, rest)) = words.split_first() else { return Self::default() };
        let slots = rest.as_chunks().0.iter().take(count as usize).enumerate();
        let entries: Vec<_> = slots.filter_map(|(slot, &words)| decode(slot, words)).collect();
        Self { dropped: count - entries.len() as u64, entries }
    }
}

fn decode(slot: usize, [header, bits]: [u64; 2]) -> Option<LogEntry> {
    let value = match header >> 48 {
        MARKER => None,
        UNSIGNED => Some(LogValue::Unsigned(bits)),
        SIGNED => Some(LogValue::Signed(bits.cast_signed())),
        F32 => Some(LogValue::F32(f32::from_bits(bits as u32))),
        F64 => Some(LogValue::F64(f64::from_bits(bits))),
        _ => return None,
    };
    Some(LogEntry { slot, thread: header as u32, tag: (header >> 32) as u16, value })
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.iter().try_for_each(|entry| writeln!(f, "{entry}"))?;
        match self.dropped {
            0 => Ok(()),
            1 => writeln!(f, "1 entry dropped"),
            dropped => writeln!(f, "{dropped} entries dropped"),
        }
    }
}

impl fmt::Display for LogEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {}: tag {}", self.thread, self.tag)?;
        self.value.map_or(Ok(()), |value| write!(f, " = {value}"))
    }
}

impl fmt::Display for LogValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::F32(value) => fmt::Debug::fmt(value, f),
            Self::F64(value) => fmt::Debug::fmt(value, f),
        }
    }
}
