//! Host functions. As in NVIDIA's driver, one thread of ours runs them, each when its stream gets
//! there, and the stream waits until it returns.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use atomscope_sim as sim;
use parking_lot::Condvar;

use super::{Driver, Session, Stream, report};
use crate::abi::{Code, Result};

static DUE: Condvar = Condvar::new();
thread_local!(static IS_HOST_THREAD: Cell<bool> = const { Cell::new(false) });

/// It is given the point of the stream that it follows.
type Function = Box<dyn FnOnce(&mut Session, sim::Event) + Send>;

struct Call {
    after: sim::Event,
    pause: sim::Event,
    function: Function,
}

#[derive(Default)]
pub(super) struct HostCalls {
    queued: Vec<Call>,
    is_running: bool,
    pub has_thread: bool,
    /// Set at exit, when an interpreter's functions are gone, until the program waits again.
    pub are_suspended: bool,
}

impl Driver {
    /// Queues a function of the program's, which is told whether its context has had a fault.
    pub(crate) fn call_program(
        &mut self,
        stream: Stream,
        function: impl FnOnce(Result) + Send + 'static,
    ) -> Result {
        self.call_in_order(stream, move |s, after| {
            // It may tell another thread that the work is over, so that counts as a wait.
            let status = s.poll(stream.context, after).map(drop);
            s.unlocked(|| function(status));
        })
    }

    pub(super) fn call_in_order(
        &mut self,
        stream: Stream,
        function: impl FnOnce(&mut Session, sim::Event) + Send + 'static,
    ) -> Result {
        self.run_in_background()?;
        if !self.host_calls.has_thread {
            let thread = thread::Builder::new().name("atomscope-host".into()).stack_size(8 << 20);
            thread.spawn(serve).map_err(|_| Code::OPERATING_SYSTEM)?;
            self.host_calls.has_thread = true;
        }
        let (after, pause) =
            (self.machine.record(stream.queue)?, self.machine.pause(stream.queue)?);
        self.host_calls.queued.push(Call { after, pause, function: Box::new(function) });
        self.queued(0);
        DUE.notify_one();
        Ok(())
    }

    fn due_host_call(&self) -> Option<usize> {
        self.host_calls.queued.iter().position(|call| self.machine.event_time(call.after).is_some())
    }

    /// Whether a host function may yet release work that is stuck.
    pub(super) fn is_host_busy(&self) -> bool {
        self.host_calls.is_running || self.due_host_call().is_some()
    }

    pub(super) fn wake_host_thread(&self) {
        if self.due_host_call().is_some() {
            DUE.notify_one();
        }
    }
}

/// A host function that waited for work could wait for itself.
pub(super) fn refuse_wait_in_host_function() -> Result {
    if IS_HOST_THREAD.get() {
        let reason = "a host function must not wait for CUDA work; signal another thread instead";
        return Err(report::refuse(Code::NOT_PERMITTED, reason));
    }
    Ok(())
}

fn serve() {
    IS_HOST_THREAD.set(true);
    let Ok(mut s) = Session::open(false) else { return };
    loop {
        let Some(index) = s.due_host_call().filter(|_| !s.host_calls.are_suspended) else {
            DUE.wait(&mut s.driver);
            continue;
        };
        let Call { after, pause, function } = s.host_calls.queued.remove(index);
        s.host_calls.is_running = true;
        if catch_unwind(AssertUnwindSafe(|| function(&mut s, after))).is_err() {
            report::bug("a host function");
        }
        s.host_calls.is_running = false;
        s.machine.resume(pause).expect("the machine made the pause");
        s.released();
    }
}
