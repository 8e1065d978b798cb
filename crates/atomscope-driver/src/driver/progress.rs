//! When queued work runs.
//!
//! It runs while the program waits for it, so that as much as possible overlaps and one seed gives
//! one schedule. Three things also run it: a long backlog, the program's exit, and, since a program
//! can watch pinned memory without calling the driver, a thread that steps in when no one waits.

use std::panic::catch_unwind;
use std::thread;
use std::time::{Duration, Instant};

use atomscope_sim::{self as sim, Error, FindingKind, Progress};
use parking_lot::MutexGuard;

use super::{DRIVER, Driver, Handle, Memory, Session, host_calls, report};
use crate::abi::{Code, Result};

/// The steps between two chances for other host threads to call: some milliseconds.
const SLICE: u64 = 50_000;
/// How long work may be stuck, with nothing queued or changed, before it is a deadlock. Until then
/// another host thread may release it.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long queued work is left alone before the background thread runs it.
const IDLE: Duration = Duration::from_millis(20);
/// The memory that queued work may hold before it is run.
const BACKLOG_BYTES: u64 = 256 << 20;
/// What a command counts for in that, besides its data.
const COMMAND_BYTES: u64 = 4096;

pub(super) struct Activity {
    process: u32,
    /// When a call last queued or ran work.
    last_call: Instant,
    /// When work was first seen stuck, and the machine's count of changes then.
    stuck_since: Option<(Instant, u64)>,
    has_work: bool,
    has_background_thread: bool,
    backlog_bytes: u64,
    /// Allocations to free once their streams get there.
    frees: Vec<(sim::Event, u64)>,
}

impl Activity {
    pub(super) fn new() -> Self {
        // SAFETY: the handler takes no arguments and does not unwind.
        unsafe { libc::atexit(finish_at_exit) };
        Self {
            process: std::process::id(),
            last_call: Instant::now(),
            stuck_since: None,
            has_work: false,
            has_background_thread: false,
            backlog_bytes: 0,
            frees: Vec::new(),
        }
    }
}

impl Driver {
    /// Notes a new command that holds this many bytes until it has run.
    pub(crate) fn queued(&mut self, bytes: u64) {
        let activity = &mut self.activity;
        activity.backlog_bytes += COMMAND_BYTES + bytes;
        (activity.last_call, activity.stuck_since, activity.has_work) =
            (Instant::now(), None, true);
    }

    /// Notes that a stream which was paused can go on.
    pub(super) fn released(&mut self) {
        (self.activity.stuck_since, self.activity.has_work) = (None, true);
    }

    pub(crate) fn free_after(&mut self, event: sim::Event, address: u64) {
        self.activity.frees.push((event, address));
        self.queued(self.machine.allocation(address).map_or(0, |allocation| allocation.len));
    }

    pub(super) fn limit_backlog(&mut self) {
        if self.activity.backlog_bytes > BACKLOG_BYTES {
            self.run_what_can_run();
        }
    }

    /// Runs work that no one waits for. That orders nothing, so it hides no race.
    pub(crate) fn run_what_can_run(&mut self) {
        while self.run_unawaited() == Progress::Running {}
        self.activity.backlog_bytes = 0;
    }

    fn run_unawaited(&mut self) -> Progress {
        let result = self.machine.run(SLICE);
        let progress = self.settle(result).unwrap_or(Progress::Done);
        self.activity.has_work = progress != Progress::Done;
        progress
    }

    /// Reports what the machine has just found and printed. `None` after a fault.
    fn settle<T>(&mut self, result: std::result::Result<T, Error>) -> Option<T> {
        report::output(&self.machine.take_output());
        report::findings(self.machine.take_findings(), self.machine.take_notes());
        report::forgotten(self.machine.take_forgotten());
        self.machine
            .keep_event_times(self.events.objects.values().filter_map(|event| event.recorded));
        let is_due = |free: &mut (sim::Event, u64)| self.machine.event_time(free.0).is_some();
        for (_, address) in self.activity.frees.extract_if(.., is_due).collect::<Vec<_>>() {
            self.machine.free(address).expect("nothing else frees it");
        }
        self.wake_host_thread();
        let code = match result {
            Ok(value) => return Some(value),
            Err(Error::Fault(finding)) => fault_code(&finding),
            Err(error) => {
                report::problem("limit", &format!("limit: {error}"));
                Code::LAUNCH_TIMEOUT
            }
        };
        // The machine has dropped the work of every context.
        self.fail_contexts(code);
        None
    }

    pub(super) fn fail_contexts(&mut self, code: Code) {
        for context in self.contexts.objects.values_mut() {
            context.fault.get_or_insert(code);
        }
    }

    /// Whether an event has been reached, after one slice of work. If so, it precedes what follows.
    pub(crate) fn poll(&mut self, context: Handle, event: sim::Event) -> Result<Progress> {
        self.host_calls.are_suspended = false;
        let result = self.machine.advance(event, SLICE);
        let progress = self.settle(result).unwrap_or(Progress::Done);
        self.activity.last_call = Instant::now();
        if progress == Progress::Stuck && !self.is_host_busy() && self.time_stuck() > PATIENCE {
            return self.give_up(context, event).map(|()| Progress::Done);
        }
        self.usable(context).map(|_| progress)
    }

    fn time_stuck(&mut self) -> Duration {
        let (since, changes) = (&mut self.activity.stuck_since, self.machine.counters().changes);
        since.take_if(|(_, then)| *then != changes);
        since.get_or_insert_with(|| (Instant::now(), changes)).0.elapsed()
    }

    /// Has the machine report the deadlock.
    fn give_up(&mut self, context: Handle, event: sim::Event) -> Result {
        let result = self.machine.synchronize(event);
        self.settle(result);
        self.activity.stuck_since = None;
        self.usable(context).map(drop)
    }

    fn has_other_threads(&self) -> bool {
        let own = 1
            + usize::from(self.activity.has_background_thread)
            + usize::from(self.host_calls.has_thread);
        std::fs::read_dir("/proc/self/task").map_or(true, |threads| threads.count() > own)
    }

    fn finish_at_exit(&mut self) {
        self.host_calls.are_suspended = true;
        // The program may have freed registered memory by now, so then no step is taken.
        if self.allocations.values().all(|allocation| allocation.kind != Memory::Registered) {
            self.run_what_can_run();
        }
        let mut queues = self.streams.objects.values().map(|stream| stream.queue);
        let is_busy = |queue| {
            self.machine.record(queue).is_ok_and(|end| self.machine.event_time(end).is_none())
        };
        if queues.any(is_busy) {
            report::say("the program ended before some of its queued work, which was not checked");
        }
    }

    /// From now on the program can see work run with no call: in memory, or by a host function.
    pub(crate) fn run_in_background(&mut self) -> Result {
        if !self.activity.has_background_thread {
            let thread = thread::Builder::new().name("atomscope".into());
            let run = || catch_unwind(background).map_err(|_| report::bug("the background thread"));
            thread.spawn(run).map_err(|_| Code::OPERATING_SYSTEM)?;
            self.activity.has_background_thread = true;
        }
        Ok(())
    }
}

impl Session {
    /// Runs the machine until it reaches an event of this context.
    pub(crate) fn wait(&mut self, context: Handle, event: sim::Event) -> Result {
        host_calls::refuse_wait_in_host_function()?;
        loop {
            match self.poll(context, event)? {
                Progress::Done => return Ok(()),
                Progress::Stuck if !self.is_host_busy() && !self.has_other_threads() => {
                    return self.give_up(context, event);
                }
                Progress::Stuck => self.unlocked(|| thread::sleep(Duration::from_millis(1))),
                _ => MutexGuard::bump(&mut self.driver),
            }
        }
    }
}

fn fault_code(finding: &sim::Finding) -> Code {
    match finding.kind {
        FindingKind::OutOfBounds => Code::ILLEGAL_ADDRESS,
        FindingKind::Misaligned => Code::MISALIGNED_ADDRESS,
        FindingKind::StackAtomic => Code::INVALID_ADDRESS_SPACE,
        FindingKind::Deadlock => Code::LAUNCH_TIMEOUT,
        FindingKind::Trap if finding.message.contains("assert") => Code::ASSERT,
        _ => Code::LAUNCH_FAILED,
    }
}

fn background() {
    let mut pause = IDLE;
    loop {
        thread::sleep(pause);
        let Ok(mut session) = Session::open(false) else { return };
        pause = IDLE;
        while session.activity.has_work && session.activity.last_call.elapsed() >= IDLE {
            if session.run_unawaited() != Progress::Running {
                pause = Duration::from_millis(1);
                break;
            }
            MutexGuard::bump(&mut session.driver);
        }
    }
}

/// Checks the kernels that the program launched and never waited for.
extern "C" fn finish_at_exit() {
    let finish = || {
        let mut driver = DRIVER.get()?.as_ref()?.try_lock_for(Duration::from_secs(1))?;
        // A forked child does not own the work.
        if driver.activity.process == std::process::id() {
            driver.finish_at_exit();
        }
        Some(())
    };
    if catch_unwind(finish).is_err() {
        report::bug("exit");
    }
}
