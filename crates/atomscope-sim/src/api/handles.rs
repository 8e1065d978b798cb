//! The handles and the plain results of a machine's calls.

/// A module loaded on one device, with its own copy of the module's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(crate) usize);

/// A queue of work on one device. Work on different streams is unordered, but for events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream(pub(crate) u32);

/// A point in a stream: all that was queued on it before [`record`](crate::Machine::record).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub(crate) stream: Stream,
    /// How many commands the stream had been given.
    pub(crate) position: u64,
}

/// The queued work that the host waits for. A [`Stream`] and an [`Event`] convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Everything.
    All,
    /// Every stream of one device.
    Device(u32),
    /// One stream.
    Stream(Stream),
    /// What an event stands for.
    Event(Event),
}

impl From<Stream> for Work {
    fn from(stream: Stream) -> Self {
        Self::Stream(stream)
    }
}

impl From<Event> for Work {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}

/// How far [`advance`](crate::Machine::advance) got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The work is finished, and precedes whatever the host queues next.
    Done,
    /// The steps ran out.
    Running,
    /// Every thread waits or spins. Only the host can end that, by a write, by more work or by
    /// [resuming](crate::Machine::resume) a stream.
    Stuck,
}

/// A range of the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The first byte's address.
    pub address: u64,
    /// The size in bytes.
    pub len: u64,
    /// The device that holds it, or `None` for mapped host memory.
    pub device: Option<u32>,
}

/// What a machine has executed since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Instructions, with a warp's counted once.
    pub steps: u64,
    /// Instructions, counted for each thread.
    pub instructions: u64,
    /// `atom` and `red` instructions, counted for each thread, failed compare-and-swaps included.
    pub atomics: u64,
    /// Those of `atomics` that went to shared memory.
    pub shared_atomics: u64,
    /// Grows whenever memory changes or a thread starts or exits, so it stands still during a spin.
    pub changes: u64,
}

impl Counters {
    fn zip(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            steps: with(self.steps, other.steps),
            instructions: with(self.instructions, other.instructions),
            atomics: with(self.atomics, other.atomics),
            shared_atomics: with(self.shared_atomics, other.shared_atomics),
            changes: with(self.changes, other.changes),
        }
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        self.zip(earlier, u64::saturating_sub)
    }

    pub(crate) fn add(&mut self, more: Self) {
        *self = self.zip(more, u64::saturating_add);
    }
}
