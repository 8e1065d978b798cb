//! What each thread read in one run, to tell where two runs parted.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Reporter;
use crate::model::{SiteId, ThreadId};
use crate::{Finding, FindingKind, Place, Thread};

/// How many reads are recorded.
const MAX_READS: usize = 1 << 21;

/// The values that a run's threads read from global and shared memory, in order. See
/// [`Machine::record_reads`](crate::Machine::record_reads).
#[derive(Clone, Debug, Default)]
pub struct Reads {
    reads: Vec<(Arc<Place>, Option<Thread>, u64)>,
    pub(super) places: FxHashMap<SiteId, Arc<Place>>,
    pub(crate) seed: u64,
    pub(crate) choices: Option<String>,
}

impl Reporter {
    pub(crate) fn record_read(&mut self, site: SiteId, thread: ThreadId, value: u64) {
        let Some(mut own) = self.reads.take_if(|own| own.reads.len() < MAX_READS) else { return };
        let place = own.places.entry(site).or_insert_with(|| Arc::new(self.place(site, thread)));
        own.reads.push((place.clone(), self.thread(thread), value));
        self.reads = Some(own);
    }
}

impl Reads {
    pub(super) fn append(&mut self, mut later: Self) {
        self.reads.append(&mut later.reads);
    }

    fn run(&self) -> String {
        let seed = || format!("seed {}", self.seed);
        self.choices.as_ref().map_or_else(seed, |choices| format!("choices {choices}"))
    }

    /// The finding that this run and `other` end in different states. It names the first read of
    /// this run that got another value there.
    pub fn parting(&self, other: &Self) -> Finding {
        let mut theirs = FxHashMap::<_, Vec<u64>>::default();
        for (place, thread, value) in other.reads.iter().rev() {
            theirs.entry((&place.kernel, place.ptx_line, thread)).or_default().push(*value);
        }
        let parted = self.reads.iter().find_map(|(place, thread, own)| {
            let value = theirs.get_mut(&(&place.kernel, place.ptx_line, thread))?.pop()?;
            (value != *own).then(|| (Place { thread: *thread, ..Place::clone(place) }, own, value))
        });
        let (own_run, other_run) = (self.run(), other.run());
        let reason = match &parted {
            Some((_, own, value)) => format!(
                "they part at (1), which reads {own:#x} with {own_run} and {value:#x} with {other_run}"
            ),
            None => format!(
                "no recorded read differs between {own_run} and {other_run}, so the order of writes \
                 decides, as with float additions or stores to one place"
            ),
        };
        Finding {
            kind: FindingKind::Outcomes,
            message: "two runs from one start end in different states".into(),
            places: parted.into_iter().map(|(place, ..)| place).collect(),
            reason,
            remedy: "make a thread wait for what it builds on, or combine with an operation whose \
                     order does not matter"
                .into(),
            seed: self.seed,
            choices: self.choices.clone(),
        }
    }
}
