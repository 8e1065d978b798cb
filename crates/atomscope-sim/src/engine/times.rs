//! When the commands of a stream ended.

#[derive(Debug, Default)]
pub(super) struct Times {
    /// How many of the first have been dropped, and the position and time of those that were kept.
    dropped: u64,
    kept: Vec<(u64, u64)>,
    recent: Vec<u64>,
}

impl Times {
    /// How many commands have ended.
    pub(super) fn count(&self) -> u64 {
        self.dropped + self.recent.len() as u64
    }

    /// Ends each command up to the one at `position`.
    pub(super) fn end_until(&mut self, position: u64, now: u64) {
        self.recent.resize((position - self.dropped) as usize, now);
    }

    /// When the first `position` commands had ended. One that was dropped gets a later time.
    pub(super) fn at(&self, position: u64) -> Option<u64> {
        match position.checked_sub(self.dropped + 1) {
            Some(index) => self.recent.get(index as usize).copied(),
            None if position == 0 => Some(0),
            None => Some(self.kept[self.kept.partition_point(|&(at, _)| at < position)].1),
        }
    }

    /// Drops all but the latest, and those of these positions, which rise.
    pub(super) fn keep(&mut self, positions: impl Iterator<Item = u64>) {
        let count = self.count();
        let positions = positions.filter(|&position| position < count).chain([count]);
        let kept = positions.filter_map(|position| Some((position, self.at(position)?))).collect();
        *self = Self { dropped: count, kept, recent: Vec::new() };
    }
}
