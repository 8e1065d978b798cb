//! The chooser: every choice of an execution graph is made here, so it can be listed or replayed.
//!
//! Points are numbered as a run meets them, and only those with a choice are kept.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use super::event::Placement;

#[derive(Clone, Debug)]
struct Choice {
    /// `None` if the read waits for a write that is still to come.
    taken: Option<usize>,
    count: usize,
    /// Whether some run from here had a later write that the read might have taken.
    may_wait: bool,
    /// The options of an access, kept so that a replay need not check them again.
    placements: Option<Rc<[Placement]>>,
}

impl Choice {
    const ONLY: Self = Self { taken: Some(0), count: 1, may_wait: false, placements: None };

    /// Whether waiting is still to be tried. A read with no option waits anyway.
    fn is_open(&self) -> bool {
        self.may_wait && self.taken.is_some() && self.count > 0
    }
}

/// The choices of one run, and those still to be tried beside them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path {
    choices: BTreeMap<u32, Choice>,
    next: u32,
    /// The points before this one are as they were in the last run.
    changed: u32,
    /// With none, a new point takes its first option.
    random: Option<fastrand::Rng>,
}

impl Path {
    pub(crate) fn sampled(random: fastrand::Rng) -> Self {
        Self { random: Some(random), ..Self::default() }
    }

    /// Reads what `Display` writes.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let choice = |word: &str| {
            let (point, taken) = word.split_once(':')?;
            let taken = if taken == "w" { None } else { Some(taken.parse().ok()?) };
            Some((point.parse().ok()?, Choice { taken, count: 0, ..Choice::ONLY }))
        };
        let words = text.split(',').filter(|_| text != "0");
        Some(Self { choices: words.map(choice).collect::<Option<_>>()?, ..Self::default() })
    }

    pub(super) fn rewind(&mut self) {
        self.next = 0;
    }

    /// Moves on to the next run, depth first. Returns `false` if there is none.
    pub(crate) fn advance(&mut self) -> bool {
        while let Some(mut last) = self.choices.last_entry() {
            self.changed = *last.key();
            let choice = last.get_mut();
            match choice.taken {
                Some(taken) if taken + 1 < choice.count => choice.taken = Some(taken + 1),
                Some(_) if choice.is_open() => choice.taken = None,
                _ => {
                    last.remove();
                    continue;
                }
            }
            return true;
        }
        false
    }

    /// Makes one read at random wait, and drops the choices after it. Returns `false` if none may.
    pub(crate) fn delay_one(&mut self) -> bool {
        let open = self.choices.iter().filter(|(_, c)| c.is_open());
        let open: Vec<_> = open.map(|(&point, _)| point).collect();
        let Some(point) = self.random.as_mut().and_then(|random| random.choice(open)) else {
            return false;
        };
        self.choices.retain(|&other, _| other <= point);
        self.choices.entry(point).and_modify(|choice| choice.taken = None);
        self.changed = point;
        true
    }

    /// Whether a replayed run met each of its points, and had each option that it was told to take.
    pub(crate) fn was_followed(&self) -> bool {
        let fits = |choice: &Choice| choice.taken.is_none_or(|taken| taken < choice.count.max(1));
        self.choices.iter().all(|(&point, choice)| point < self.next && fits(choice))
    }

    pub(super) fn new_point(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    /// Whether an earlier run has been this way, and so has done what there is to learn from it.
    pub(super) fn is_known(&self, point: u32) -> bool {
        point < self.changed
    }

    pub(super) fn waits_at(&self, point: u32) -> bool {
        self.choices.get(&point).is_some_and(|choice| choice.taken.is_none())
    }

    pub(super) fn allow_wait(&mut self, point: u32) {
        self.choices.entry(point).or_insert(Choice::ONLY).may_wait = true;
    }

    /// How many options a point had in an earlier run.
    pub(super) fn count_at(&self, point: u32) -> Option<usize> {
        self.choices.get(&point).map(|choice| choice.count).filter(|&count| count > 0)
    }

    pub(super) fn placements_at(&self, point: u32) -> Option<Rc<[Placement]>> {
        self.choices.get(&point)?.placements.clone()
    }

    /// Picks one of `count` options.
    pub(super) fn pick(&mut self, point: u32, count: usize) -> usize {
        let random = &mut self.random;
        let choice = self.choices.entry(point).or_insert_with(|| {
            let taken = random.as_mut().map_or(0, |random| random.usize(..count.max(1)));
            Choice { taken: Some(taken), ..Choice::ONLY }
        });
        choice.count = count;
        choice.taken.unwrap_or(0).min(count.saturating_sub(1))
    }

    pub(super) fn place(&mut self, point: u32, options: Rc<[Placement]>) -> Option<Placement> {
        let placement = options.get(self.pick(point, options.len())).cloned();
        self.choices.entry(point).and_modify(|choice| choice.placements = Some(options));
        placement
    }
}

/// Each point that did not take its first option, as in `3:1,7:w`; or `0` if there is none.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |(point, choice): (&u32, &Choice)| match choice.taken {
            Some(0) => None,
            Some(taken) => Some(format!("{point}:{taken}")),
            None => Some(format!("{point}:w")),
        };
        let words: Vec<_> = self.choices.iter().filter_map(word).collect();
        if words.is_empty() { f.write_str("0") } else { f.write_str(&words.join(",")) }
    }
}
