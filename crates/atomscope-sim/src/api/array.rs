//! What a launcher knows about memory that the code does not say.

use std::ops::Range;

/// A name for some bytes as an array, so that a report can give the element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    name: String,
    bytes: Range<u64>,
    element_bytes: u64,
}

impl Array {
    /// `bytes` are addresses in global memory, or offsets in dynamic shared memory.
    pub fn new(name: impl Into<String>, bytes: Range<u64>, element_bytes: u64) -> Self {
        Self { name: name.into(), bytes, element_bytes: element_bytes.max(1) }
    }

    /// Names the byte `at`, if it is one of these.
    pub(crate) fn describe(&self, at: u64) -> Option<String> {
        let Self { name, bytes, element_bytes } = self;
        let offset = bytes.contains(&at).then(|| at - bytes.start)?;
        Some(match (offset / element_bytes, offset % element_bytes) {
            (index, 0) => format!("element {index} of {name}"),
            (index, byte) => format!("byte {byte} of element {index} of {name}"),
        })
    }
}
