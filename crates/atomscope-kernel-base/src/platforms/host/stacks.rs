//! Fiber stacks, which are pooled: mapping one costs as much as a thousand switches.

use std::sync::Mutex;

use corosensei::stack::DefaultStack;

use crate::launch::lock;
use crate::{Error, ErrorKind};

/// Enough to print a backtrace from an unoptimised kernel. Untouched pages cost nothing.
const STACK_BYTES: usize = 512 << 10;
/// How many stacks outlive the launches that used them.
const MAX_POOLED: usize = 4096;

static POOL: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// One worker's spare stacks, which go back to the pool when it is done.
#[derive(Default)]
pub(super) struct Stacks(Vec<DefaultStack>);

impl Stacks {
    pub(super) fn take(&mut self) -> Result<DefaultStack, Error> {
        let spare = self.0.pop().or_else(|| lock(&POOL).pop());
        spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).map_err(|cause| {
            let message = format!(
                "no stack could be mapped for a waiting thread ({cause}): \
                 use smaller blocks, or run fewer launches at once"
            );
            Error::new(ErrorKind::OutOfMemory, message)
        })
    }

    pub(super) fn give(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = lock(&POOL);
        let kept = self.0.len().min(MAX_POOLED.saturating_sub(pool.len()));
        pool.extend(self.0.drain(..kept));
    }
}
