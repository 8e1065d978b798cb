//! What the checker reports.

use std::fmt;

/// Something wrong in a kernel. `Display` gives the whole report, on several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of fault it is.
    pub kind: FindingKind,
    /// What happened, in one line. For a failed assertion or a panic it holds the message.
    pub message: String,
    /// Where: both accesses of a race, the earlier first, or each place that a deadlock waits at.
    pub places: Vec<Place>,
    /// Why that is wrong, or why two accesses do not synchronise.
    pub reason: String,
    /// The likely mend.
    pub remedy: String,
    /// The seed that replays it.
    pub seed: u64,
    /// If a search found it, what [`Search::replay`](crate::Search::replay) takes to replay it.
    pub choices: Option<String>,
}

impl Finding {
    /// Whether both are of one kind and at the same lines, whatever the threads and the seed.
    ///
    /// With no line info, nothing marks the copies that unrolling made. So there two races are the
    /// same if the same sorts of access, in the same kernels, meet in one buffer or variable.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let memory = self.raced_memory();
        let is_same_memory = memory.is_some() && memory == other.raced_memory();
        let covers = |a: &Self, b: &Self| {
            let has = |place: &Place| b.places.iter().any(|p| place.is_same_as(p, is_same_memory));
            a.places.iter().all(has)
        };
        self.kind == other.kind && covers(self, other) && covers(other, self)
    }

    /// The end of a race's message, which names the buffer or variable but not the byte.
    fn raced_memory(&self) -> Option<&str> {
        let (_, place) = self.message.split_once("byte ")?;
        Some(place.split_once(" of ")?.1).filter(|_| self.kind == FindingKind::Race)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.kind, self.message)?;
        for (number, place) in (1..).zip(&self.places) {
            writeln!(f, "  ({number}) {place}")?;
        }
        for (label, text) in [("why", &self.reason), ("mend", &self.remedy)] {
            if !text.is_empty() {
                writeln!(f, "  {label}: {text}")?;
            }
        }
        match &self.choices {
            Some(choices) => write!(f, "  replay: choices {choices}"),
            None => write!(f, "  replay: seed {}", self.seed),
        }
    }
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two accesses to one byte, one a write, that are neither ordered nor atomic to each other.
    Race,
    /// An access outside every allocation, or a write to read-only memory. It ends the launch.
    OutOfBounds,
    /// An address that is not a multiple of the access's size. It ends the launch.
    Misaligned,
    /// A value from unwritten memory, or from a lane that took no part in a shuffle, decided a
    /// branch or an address, or reached global memory or the host.
    Uninitialized,
    /// An `atom` or `red` on a thread's own stack, which PTX leaves undefined.
    StackAtomic,
    /// Misuse of a barrier or of a warp operation's mask.
    Barrier,
    /// Threads wait, or spin, for what can never happen. It ends the launch.
    Deadlock,
    /// A `trap`, a failed `assert` or a panic. It ends the launch.
    Trap,
    /// Recursion took more than [`Config::stack_bytes`](crate::Config::stack_bytes).
    StackOverflow,
    /// Two runs from one start ended in different states. See [`Reads`](crate::Reads).
    Outcomes,
}

impl FindingKind {
    pub(crate) fn can_end_a_run(self) -> bool {
        !matches!(self, Self::Race | Self::Uninitialized | Self::StackAtomic | Self::StackOverflow)
    }

    /// The name in reports and in JSON, such as `out-of-bounds`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Race => "race",
            Self::OutOfBounds => "out-of-bounds",
            Self::Misaligned => "misaligned",
            Self::Uninitialized => "uninitialized",
            Self::StackAtomic => "stack-atomic",
            Self::Barrier => "barrier",
            Self::Deadlock => "deadlock",
            Self::Trap => "trap",
            Self::StackOverflow => "stack-overflow",
            Self::Outcomes => "outcomes",
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An instruction and a thread that executed it, or else a queued copy or fill.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// What was done, with its order and scope: "Release store at Block scope".
    pub action: String,
    /// The kernel's name. It is empty for a copy or a fill.
    pub kernel: String,
    /// `None` for a copy or a fill.
    pub thread: Option<Thread>,
    /// The line of the PTX, counted from 1. It is 0 for a copy or a fill, and in AMD's code.
    pub ptx_line: u32,
    /// That line's text, or an AMD instruction with its place in its function.
    pub instruction: String,
    /// Where the PTX has line info: the line of source, then each call that led to it.
    pub sources: Vec<SourceLine>,
}

impl Place {
    /// The line of source to show a person: the innermost one that is not in a library.
    pub fn source(&self) -> Option<&SourceLine> {
        self.sources.iter().find(|line| !line.is_in_library()).or(self.sources.last())
    }

    /// Unrolling copies one line of source into many of PTX, which are all one place.
    fn is_same_as(&self, other: &Self, is_same_memory: bool) -> bool {
        let same_line = if self.sources.is_empty() && other.sources.is_empty() {
            is_same_memory
                || (self.ptx_line, &self.instruction) == (other.ptx_line, &other.instruction)
        } else {
            self.sources == other.sources
        };
        same_line && self.kernel == other.kernel && self.action == other.action
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.action)?;
        let Some(thread) = &self.thread else { return Ok(()) };
        write!(f, " by {thread} in `{}`", self.kernel)?;
        if let Some(source) = self.source() {
            write!(f, "\n      at {source}")?;
            let callers = self.sources.iter().skip_while(|line| *line != source).skip(1);
            for caller in callers.filter(|line| !line.is_in_library()) {
                write!(f, "\n      called from {caller}")?;
            }
        }
        match self.ptx_line {
            0 => write!(f, "\n      at {}", self.instruction),
            line => write!(f, "\n      PTX line {line}: {}", self.instruction),
        }
    }
}

/// A place in the source that the PTX was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The path, as the compiler wrote it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if unknown.
    pub column: u32,
}

impl SourceLine {
    /// Whether the path is that of Rust's or CUDA's own library, or of a registry's crate.
    fn is_in_library(&self) -> bool {
        const LIBRARIES: &[&str] = &[
            "/rustc/",
            "library/core/",
            "/registry/src/",
            "/include/cuda/",
            "/include/cccl/",
            "/include/cub/",
            "/include/cooperative_groups",
            "/include/crt/",
            "/include/device_atomic_functions",
            "-linux/include/",
            "/bin/../include/",
        ];
        let path = self.file.replace('\\', "/");
        LIBRARIES.iter().any(|part| path.contains(part))
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

/// One thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Thread {
    /// The device's index.
    pub device: u32,
    /// `blockIdx`.
    pub block: [u32; 3],
    /// `threadIdx`.
    pub thread: [u32; 3],
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} of block {}", Index(self.thread), Index(self.block))?;
        if self.device == 0 { Ok(()) } else { write!(f, " on device {}", self.device) }
    }
}

/// Shows an index as one number where it has one dimension.
pub(crate) struct Index(pub [u32; 3]);

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}
