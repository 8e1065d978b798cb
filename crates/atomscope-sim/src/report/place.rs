//! Describes an instruction and the thread that executed it.

use super::{Operation, Reporter, Site};
use crate::model::{SiteId, Stamp, ThreadId};
use crate::{Place, Thread};

impl Reporter {
    pub(crate) fn place(&self, site: SiteId, thread: ThreadId) -> Place {
        let site = &self.sites[site as usize];
        Place { thread: self.thread(thread), ..site.code.place(&site.spots) }
    }

    pub(super) fn thread(&self, id: ThreadId) -> Option<Thread> {
        match self.operation(id) {
            Operation::Launch(threads) => Some(threads.thread(id)),
            Operation::Transfer(_) => None,
        }
    }

    pub(super) fn place_of(&self, stamp: Stamp) -> Place {
        let Operation::Transfer(what) = self.operation(stamp.thread) else {
            return self.place(stamp.site(), stamp.thread);
        };
        let action =
            format!("{} by a queued {what}", if stamp.is_write() { "write" } else { "read" });
        let (kernel, instruction, sources) = Default::default();
        Place { action, kernel, thread: None, ptx_line: 0, instruction, sources }
    }

    /// The instruction that made a record, unless a copy or a fill did.
    pub(super) fn site_of(&self, stamp: Stamp) -> Option<&Site> {
        matches!(self.operation(stamp.thread), Operation::Launch(_))
            .then(|| &self.sites[stamp.site() as usize])
    }
}
