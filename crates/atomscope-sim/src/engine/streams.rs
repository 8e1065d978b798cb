//! Streams and events, and the order that they put between operations.

use std::collections::{BTreeSet, VecDeque};

use super::times::Times;
use super::{Queued, Transfer};
use crate::model::Clock;
use crate::{Error, Event, Stream, Work};

#[derive(Debug)]
pub(crate) enum Command {
    Launch(Box<Queued>),
    Transfer(Transfer),
    Wait(Event),
    /// It starts only when the host has resumed it.
    Pause {
        is_resumed: bool,
    },
}

#[derive(Debug, Default)]
struct Queue {
    device: u32,
    /// Those not yet started, each with what the host had waited for when it was queued.
    commands: VecDeque<(Command, Clock)>,
    issued: u64,
    times: Times,
    is_busy: bool,
    /// What precedes its next command.
    clock: Clock,
    /// The part of that which precedes a dependent launch.
    early: Clock,
    /// Its clock after each of its latest commands, back to when the machine was last at rest.
    marks: Vec<Clock>,
    last_operation: Option<u32>,
    /// Whether it is in [`Streams::unawaited`].
    is_unawaited: bool,
}

impl Queue {
    fn finished(&self) -> u64 {
        self.times.count()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Streams {
    queues: Vec<Queue>,
    /// Those that have had a command since the machine was last at rest.
    used: Vec<Stream>,
    /// Those whose last command the host may not have waited for.
    unawaited: Vec<Stream>,
    /// Those whose next command can start.
    startable: Vec<Stream>,
    /// Those whose next command waits for an event: its stream and its position, and then their own.
    blocked: BTreeSet<(u32, u64, u32)>,
    /// What the host has waited for.
    host: Clock,
    /// How many commands have been queued since times were last dropped.
    timed: usize,
}

impl Streams {
    pub(crate) fn create(&mut self, device: u32) -> Stream {
        self.queues.push(Queue { device, ..Queue::default() });
        Stream(self.queues.len() as u32 - 1)
    }

    fn queue(&self, stream: Stream) -> &Queue {
        &self.queues[stream.0 as usize]
    }

    /// The stream's device, if it is this machine's.
    pub(crate) fn device(&self, stream: Stream) -> Result<u32, Error> {
        let queue = self.queues.get(stream.0 as usize);
        queue.map(|queue| queue.device).ok_or_else(|| foreign("stream"))
    }

    pub(crate) fn record(&self, stream: Stream) -> Result<Event, Error> {
        self.device(stream).map(|_| Event { stream, position: self.queue(stream).issued })
    }

    pub(crate) fn validate(&self, event: Event) -> Result<(), Error> {
        let is_own =
            self.record(event.stream).is_ok_and(|latest| event.position <= latest.position);
        if is_own { Ok(()) } else { Err(foreign("event")) }
    }

    pub(crate) fn push(&mut self, stream: Stream, command: Command) -> Result<(), Error> {
        self.device(stream)?;
        let queue = &mut self.queues[stream.0 as usize];
        let is_first = queue.commands.is_empty() && !queue.is_busy;
        if is_first && queue.marks.is_empty() {
            self.used.push(stream);
        }
        if !std::mem::replace(&mut queue.is_unawaited, true) {
            self.unawaited.push(stream);
        }
        queue.commands.push_back((command, self.host.clone()));
        queue.issued += 1;
        self.timed += 1;
        if is_first {
            self.line_up(stream);
        }
        Ok(())
    }

    /// Files a stream that is not busy by what its next command waits for.
    fn line_up(&mut self, stream: Stream) {
        match self.queue(stream).commands.front() {
            None | Some((Command::Pause { is_resumed: false }, _)) => {}
            Some(&(Command::Wait(event), _)) if !self.has_passed(event) => {
                self.blocked.insert((event.stream.0, event.position, stream.0));
            }
            Some(_) => self.startable.push(stream),
        }
    }

    /// Lets the pause that ends at `event` pass, unless it has been dropped.
    pub(crate) fn resume(&mut self, event: Event) -> Result<(), Error> {
        self.validate(event)?;
        let queue = &mut self.queues[event.stream.0 as usize];
        let index = queue.commands.len().checked_sub((queue.issued - event.position) as usize + 1);
        if let Some((Command::Pause { is_resumed }, _)) = index.map(|i| &mut queue.commands[i])
            && !std::mem::replace(is_resumed, true)
            && (index == Some(0) && !queue.is_busy)
        {
            self.line_up(event.stream);
        }
        Ok(())
    }

    /// What precedes a dependent launch on this stream.
    pub(super) fn early(&mut self, stream: Stream) -> &mut Clock {
        &mut self.queues[stream.0 as usize].early
    }

    pub(super) fn has_launches(&self) -> bool {
        let mut commands = self.unawaited.iter().flat_map(|&stream| &self.queue(stream).commands);
        commands.any(|(command, _)| matches!(command, Command::Launch(_)))
    }

    /// Each stream's launch, if none has had any other command since the machine was last at rest.
    pub(super) fn lone_launches(&self) -> Option<Vec<(Stream, Queued)>> {
        let lone = |&stream: &Stream| {
            let queue = self.queue(stream);
            let is_lone = queue.commands.len() == 1 && queue.marks.is_empty() && !queue.is_busy;
            match queue.commands.front()? {
                (Command::Launch(queued), _) if is_lone => Some((stream, Queued::clone(queued))),
                _ => None,
            }
        };
        self.used.iter().map(lone).collect()
    }

    /// The points that the host waits for.
    pub(super) fn events(&self, work: Work) -> Result<Vec<Event>, Error> {
        let on = |device: Option<u32>| {
            let streams =
                self.used.iter().filter(|&&s| device.is_none_or(|d| self.queue(s).device == d));
            streams.map(|&stream| self.record(stream)).collect()
        };
        match work {
            Work::All => on(None),
            Work::Device(device) => on(Some(device)),
            Work::Stream(stream) => Ok(vec![self.record(stream)?]),
            Work::Event(event) => self.validate(event).map(|()| vec![event]),
        }
    }

    pub(super) fn has_passed(&self, event: Event) -> bool {
        self.queue(event.stream).finished() >= event.position
    }

    /// When an event passed, if it has.
    pub(crate) fn time_of(&self, event: Event) -> Option<u64> {
        self.queues.get(event.stream.0 as usize)?.times.at(event.position)
    }

    /// Drops the times of all events but these, if enough have piled up to be worth it.
    pub(crate) fn keep_times(&mut self, events: impl Iterator<Item = Event>) {
        if self.timed < 4096 + self.queues.len() {
            return;
        }
        let wanted: BTreeSet<_> = events.map(|event| (event.stream.0, event.position)).collect();
        for (stream, queue) in (0..).zip(&mut self.queues) {
            queue.times.keep(wanted.range((stream, 0)..=(stream, u64::MAX)).map(|&(_, at)| at));
        }
        self.timed = 0;
    }

    pub(super) fn used(&self) -> &[Stream] {
        &self.used
    }

    /// How far each of those has got, and the last operation of each that has had any.
    pub(super) fn progress(&self) -> (Vec<Event>, Vec<(Stream, u32)>) {
        let reached = |&stream: &Stream| Event { stream, position: self.queue(stream).finished() };
        let last = |&stream: &Stream| Some((stream, self.queue(stream).last_operation?));
        (self.used.iter().map(reached).collect(), self.used.iter().filter_map(last).collect())
    }

    /// Whether an operation precedes all that the host queues from now on.
    pub(super) fn host_follows(&self, stream: Stream, operation: u32) -> bool {
        self.host.knows_operation(stream.0, operation)
    }

    /// What precedes an event that has passed.
    fn clock_at(&self, event: Event) -> Clock {
        let queue = self.queue(event.stream);
        let index = queue.marks.len().checked_sub((queue.finished() - event.position) as usize + 1);
        index.map(|index| queue.marks[index].clone()).unwrap_or_default()
    }

    /// Whether more than one stream has been used since the machine was last at rest.
    pub(super) fn may_overlap(&self) -> bool {
        self.used.len() > 1
    }

    /// Starts a command that can start, and returns it with what precedes it.
    pub(super) fn start_next(
        &mut self,
        rng: &mut fastrand::Rng,
    ) -> Option<(Stream, Command, Clock)> {
        let index = rng.choice(0..self.startable.len())?;
        let stream = self.startable.swap_remove(index);
        let (command, mut clock) = self.queues[stream.0 as usize].commands.pop_front()?;
        if let Command::Wait(event) = command {
            clock.join(&self.clock_at(event));
        }
        let queue = &mut self.queues[stream.0 as usize];
        queue.is_busy = true;
        queue.clock.join(&clock);
        match command {
            Command::Pause { .. } => queue.early = queue.clock.clone(),
            _ => queue.early.join(&clock),
        }
        Some((stream, command, queue.clock.clone()))
    }

    /// Ends a stream's command. `acquired` is what its threads learnt of other streams' work.
    pub(super) fn finish(
        &mut self,
        stream: Stream,
        operation: Option<u32>,
        acquired: &Clock,
        now: u64,
    ) {
        let queue = &mut self.queues[stream.0 as usize];
        queue.clock.join(acquired);
        if let Some(operation) = operation {
            queue.clock.add_operation(stream.0, operation);
            queue.last_operation = Some(operation);
            queue.early = queue.clock.clone();
        }
        queue.marks.push(queue.clock.clone());
        queue.times.end_until(queue.finished() + 1, now);
        queue.is_busy = false;
        let passed = (stream.0, 0, 0)..=(stream.0, queue.finished(), u32::MAX);
        self.startable
            .extend(self.blocked.extract_if(passed, |_| true).map(|(.., own)| Stream(own)));
        self.line_up(stream);
    }

    /// Lets events that have passed precede what the host queues next. Returns whether the machine
    /// is at rest: the host has waited for everything.
    pub(super) fn host_waited(&mut self, events: &[Event]) -> bool {
        for &event in events {
            self.host.join(&self.clock_at(event));
            self.drop_marks_before(event);
        }
        while let Some(&stream) = self.unawaited.last() {
            let queue = &mut self.queues[stream.0 as usize];
            let is_known = |last| self.host.knows_operation(stream.0, last);
            if queue.finished() < queue.issued || !queue.last_operation.is_none_or(is_known) {
                return false;
            }
            queue.is_unawaited = false;
            self.unawaited.pop();
        }
        true
    }

    /// Drops the clocks of a stream's commands before one that the host has waited for, since all
    /// that it queues from now on follows them anyway. Those of waits that are queued are kept.
    fn drop_marks_before(&mut self, event: Event) {
        if self.queue(event.stream).marks.len() < 1024 {
            return;
        }
        let commands = self.unawaited.iter().flat_map(|&stream| &self.queue(stream).commands);
        let awaited = commands.filter_map(|(command, _)| match command {
            Command::Wait(other) if other.stream == event.stream => Some(other.position),
            _ => None,
        });
        self.drop_marks(Event { position: awaited.fold(event.position, u64::min), ..event });
    }

    /// Drops the clocks of a stream's commands before an event that has passed.
    pub(super) fn drop_marks(&mut self, event: Event) {
        let queue = &mut self.queues[event.stream.0 as usize];
        let kept = (queue.finished() - event.position) as usize + 1;
        queue.marks.drain(..queue.marks.len().saturating_sub(kept));
    }

    /// Drops all commands and clocks. Every event counts as passed.
    pub(super) fn clear(&mut self, now: u64) {
        for stream in self.used.drain(..) {
            let queue = &mut self.queues[stream.0 as usize];
            let Queue { device, issued, mut times, .. } = std::mem::take(queue);
            times.end_until(issued, now);
            *queue = Queue { device, issued, times, ..Queue::default() };
        }
        (self.unawaited, self.startable, self.blocked) = Default::default();
        self.host = Clock::default();
    }
}

fn foreign(what: &str) -> Error {
    Error::InvalidValue(format!("the {what} is another machine's; use one that this machine made"))
}
