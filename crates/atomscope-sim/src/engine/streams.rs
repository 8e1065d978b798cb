//! Streams and events, and the order that they put between operations.

use std::collections::VecDeque;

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
    /// When each finished command did.
    times: Vec<u64>,
    is_busy: bool,
    /// What precedes its next command.
    clock: Clock,
    /// The part of that which precedes a dependent launch.
    early: Clock,
    /// Its clock after each of its latest commands, back to when the machine was last at rest.
    marks: Vec<Clock>,
    last_operation: Option<u32>,
}

impl Queue {
    fn finished(&self) -> u64 {
        self.times.len() as u64
    }
}

#[derive(Debug, Default)]
pub(crate) struct Streams {
    queues: Vec<Queue>,
    /// Those that have had a command since the machine was last at rest.
    used: Vec<Stream>,
    /// Those with commands that have not started.
    waiting: Vec<Stream>,
    /// What the host has waited for.
    host: Clock,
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
        if queue.commands.is_empty() {
            if queue.marks.is_empty() && !queue.is_busy {
                self.used.push(stream);
            }
            self.waiting.push(stream);
        }
        queue.commands.push_back((command, self.host.clone()));
        queue.issued += 1;
        Ok(())
    }

    /// Lets the pause that ends at `event` pass, unless it has been dropped.
    pub(crate) fn resume(&mut self, event: Event) -> Result<(), Error> {
        self.validate(event)?;
        let queue = &mut self.queues[event.stream.0 as usize];
        let index = queue.commands.len().checked_sub((queue.issued - event.position) as usize + 1);
        if let Some((Command::Pause { is_resumed }, _)) = index.map(|i| &mut queue.commands[i]) {
            *is_resumed = true;
        }
        Ok(())
    }

    /// What precedes a dependent launch on this stream.
    pub(super) fn early(&mut self, stream: Stream) -> &mut Clock {
        &mut self.queues[stream.0 as usize].early
    }

    pub(super) fn has_launches(&self) -> bool {
        let mut commands = self.waiting.iter().flat_map(|&stream| &self.queue(stream).commands);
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
        let times = &self.queues.get(event.stream.0 as usize)?.times;
        event.position.checked_sub(1).map_or(Some(0), |index| times.get(index as usize).copied())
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
        let can_start = |stream: &Stream| match self.queue(*stream).commands.front() {
            _ if self.queue(*stream).is_busy => false,
            Some((Command::Wait(event), _)) => self.has_passed(*event),
            Some((Command::Pause { is_resumed }, _)) => *is_resumed,
            front => front.is_some(),
        };
        let startable: Vec<_> = self.waiting.iter().copied().filter(can_start).collect();
        let stream = rng.choice(startable)?;
        let (command, mut clock) = self.queues[stream.0 as usize].commands.pop_front()?;
        if let Command::Wait(event) = command {
            clock.join(&self.clock_at(event));
        }
        let queue = &mut self.queues[stream.0 as usize];
        if queue.commands.is_empty() {
            self.waiting.retain(|&other| other != stream);
        }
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
        queue.times.push(now);
        queue.is_busy = false;
    }

    /// Lets events that have passed precede what the host queues next. Returns whether the machine
    /// is at rest: the host has waited for everything.
    pub(super) fn host_waited(&mut self, events: &[Event]) -> bool {
        for &event in events {
            self.host.join(&self.clock_at(event));
            self.drop_marks_before(event);
        }
        self.used.iter().all(|&stream| {
            let queue = self.queue(stream);
            queue.finished() == queue.issued
                && queue.last_operation.is_none_or(|last| self.host.knows_operation(stream.0, last))
        })
    }

    /// Drops the clocks of a stream's commands before one that the host has waited for, since all
    /// that it queues from now on follows them anyway. Those of waits that are queued are kept.
    fn drop_marks_before(&mut self, event: Event) {
        if self.queue(event.stream).marks.len() < 1024 {
            return;
        }
        let commands = self.waiting.iter().flat_map(|&stream| &self.queue(stream).commands);
        let awaited = commands.filter_map(|(command, _)| match command {
            Command::Wait(other) if other.stream == event.stream => Some(other.position),
            _ => None,
        });
        let first = awaited.fold(event.position, u64::min);
        let queue = &mut self.queues[event.stream.0 as usize];
        let kept = (queue.finished() - first) as usize + 1;
        queue.marks.drain(..queue.marks.len().saturating_sub(kept));
    }

    /// Drops all commands and clocks. Every event counts as passed.
    pub(super) fn clear(&mut self, now: u64) {
        for stream in self.used.drain(..) {
            let queue = &mut self.queues[stream.0 as usize];
            let Queue { device, issued, mut times, .. } = std::mem::take(queue);
            times.resize(issued as usize, now);
            *queue = Queue { device, issued, times, ..Queue::default() };
        }
        self.waiting.clear();
        self.host = Clock::default();
    }
}

fn foreign(what: &str) -> Error {
    Error::InvalidValue(format!("the {what} is another machine's; use one that this machine made"))
}
