//! Streams, events, copies, mapped memory, and calls that a machine refuses.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use atomscope_sim::{ModuleId, Progress, Stream};

use crate::*;

const INCREMENT: &str = "ld.u32 %r0, [%own]; add.u32 %r0, %r0, 1; st.u32 [%own], %r0;";
const WAIT: &str = "spin: ld.acquire.sys.u32 %r0, [%m]; setp.eq.u32 %p, %r0, 0; @%p bra spin;";

type Change<T> = fn(&mut T);

struct Host {
    machine: Machine,
    buffer: u64,
    streams: [Stream; 2],
}

impl Host {
    fn new() -> Self {
        let mut config = Config::default();
        (config.devices, config.memory_limit, config.compute_capability) = (2, 1 << 20, Some(90));
        let mut machine = Machine::new(config).unwrap();
        let buffer = machine.alloc(0, 256).unwrap();
        let streams = [0, 0].map(|device| machine.create_stream(device).unwrap());
        Self { machine, buffer, streams }
    }

    fn load(&mut self, body: &str) -> ModuleId {
        self.machine.load(0, &Test::new(1, 1, body).module()).unwrap()
    }

    fn launch(&mut self, stream: usize, body: &str) {
        let (module, launch) = (self.load(body), Launch::new([1; 3], [1; 3]));
        self.machine
            .launch(self.streams[stream], module, "test", &launch, &parameters(self.buffer, 0))
            .unwrap();
    }

    fn finish(&mut self) -> (u32, Vec<Finding>) {
        self.machine.synchronize(Work::All).unwrap();
        (words(&self.machine, self.buffer, 1)[0], self.machine.take_findings())
    }
}

#[test]
fn work_on_two_streams_races_unless_something_orders_it() {
    let steps: [fn(&mut Host, usize); 3] = [
        |host, stream| host.launch(stream, INCREMENT),
        |host, stream| host.machine.fill(host.streams[stream], host.buffer, &[1], 3).unwrap(),
        |host, stream| {
            host.machine.copy(host.streams[stream], host.buffer + 128, host.buffer, 8).unwrap()
        },
    ];
    let orders: [(Change<Host>, bool); 5] = [
        (|_| {}, false),
        (|host| assert_eq!(host.machine.run(u64::MAX), Ok(Progress::Done)), false),
        (|host| host.machine.synchronize(host.streams[1]).unwrap(), false),
        (|host| host.machine.synchronize(host.streams[0]).unwrap(), true),
        (
            |host| {
                let event = host.machine.record(host.streams[0]).unwrap();
                host.machine.wait(host.streams[1], event).unwrap();
            },
            true,
        ),
    ];
    for (first, second) in
        steps.iter().flat_map(|first| steps.iter().map(move |second| (first, second)))
    {
        for (order, is_enough) in orders {
            let mut host = Host::new();
            first(&mut host, 0);
            order(&mut host);
            second(&mut host, 1);
            let (_, findings) = host.finish();
            assert_eq!(findings.is_empty(), is_enough, "{findings:?}");
            findings.iter().for_each(|finding| {
                assert_says(finding, &["different streams", "record an event"])
            });
        }
    }
}

#[test]
fn one_stream_runs_in_order() {
    let mut host = Host::new();
    host.machine.fill(host.streams[0], host.buffer, &40u32.to_le_bytes(), 2).unwrap();
    (0..2).for_each(|_| host.launch(0, INCREMENT));
    let event = host.machine.record(host.streams[0]).unwrap();
    assert_eq!(host.machine.event_time(event), None);
    assert_eq!(host.finish(), (42, vec![]));
    assert_eq!(host.machine.event_time(event), Some(host.machine.counters().steps));
}

#[test]
fn a_machine_that_is_never_idle_drops_old_work_but_no_race_and_no_wanted_time() {
    let mut host = Host::new();
    let (module, launch) = (host.load(INCREMENT), Launch::new([1; 3], [1; 3]));
    let (machine, words) = (&mut host.machine, [host.buffer, host.buffer + 4]);
    let increment = |machine: &mut Machine, stream, word| {
        machine.launch(stream, module, "test", &launch, &parameters(word, 0)).unwrap();
        machine.record(stream).unwrap()
    };
    // The host never waits for this, so nothing may be dropped until it has.
    let stray = machine.create_stream(0).unwrap();
    increment(machine, stray, host.buffer + 8);
    let mut events = [0, 1].map(|side| increment(machine, host.streams[side], words[side]));
    machine.run(u64::MAX).unwrap();
    let (first, time) = (events[0], machine.event_time(events[0]));
    for round in 0..12_000 {
        let side = round % 2;
        machine.synchronize(events[side]).unwrap();
        events[side] = increment(machine, host.streams[side], words[side]);
        machine.keep_event_times([first]);
        if round == 5000 || round == 11_999 {
            assert_eq!(machine.take_findings(), []);
            let word = if round == 5000 { host.buffer + 8 } else { words[1 - side] };
            events[side] = increment(machine, host.streams[side], word);
            machine.run(u64::MAX).unwrap();
            assert_says(&machine.take_findings()[0], &["different streams"]);
            machine.synchronize(stray).unwrap();
        }
    }
    assert_eq!((machine.event_time(first), time.is_some()), (time, true));
}

#[test]
fn kernels_hand_over_what_precedes_them_to_what_follows() {
    let mut host = Host::new();
    host.launch(0, WAIT);
    host.launch(0, "ld.u32 %r0, [%m+4]; st.u32 [%m], %r0;");
    host.launch(1, "st.u32 [%m+4], 7;");
    host.launch(1, "st.release.sys.u32 [%m], 1;");
    assert_eq!(host.finish(), (7, vec![]));
}

#[test]
fn a_dependent_launch_is_ordered_only_by_its_wait() {
    const WAIT: &str = "griddepcontrol.wait;";
    const TRIGGER: &str = "griddepcontrol.launch_dependents;";
    let chains: [(&[&[&str]], bool); 6] = [
        (&[&[INCREMENT]], false),
        (&[&[WAIT, INCREMENT]], true),
        (&[&[INCREMENT, WAIT]], false),
        (&[&[TRIGGER], &[WAIT, INCREMENT]], true),
        (&[&[TRIGGER, WAIT], &[INCREMENT]], false),
        (&[&[WAIT, TRIGGER], &[INCREMENT]], true),
    ];
    for (chain, is_ordered) in chains {
        let mut host = Host::new();
        host.machine.fill(host.streams[0], host.buffer, &[0], 4).unwrap();
        let mut launch = Launch::new([1; 3], [1; 3]);
        launch.dependent = true;
        // A fill before the first is a whole dependency.
        for body in [[INCREMENT].as_slice()].iter().chain(chain) {
            let (module, bytes) = (host.load(&body.concat()), parameters(host.buffer, 0));
            host.machine.launch(host.streams[0], module, "test", &launch, &bytes).unwrap();
        }
        let (_, findings) = host.finish();
        assert_eq!(findings.is_empty(), is_ordered, "{chain:?}: {findings:?}");
        findings.iter().for_each(|finding| assert_says(finding, &["griddepcontrol.wait"]));
    }
}

#[test]
fn a_pause_holds_its_stream_until_the_host_resumes_it() {
    let mut host = Host::new();
    host.launch(0, INCREMENT);
    let pause = host.machine.pause(host.streams[0]).unwrap();
    host.launch(0, INCREMENT);
    assert_eq!(host.machine.advance(Work::All, u64::MAX), Ok(Progress::Stuck));
    assert_eq!(words(&host.machine, host.buffer, 1), [1]);
    host.machine.resume(pause).unwrap();
    assert_eq!(host.finish(), (2, vec![]));

    let pause = host.machine.pause(host.streams[0]).unwrap();
    assert_says(host.machine.synchronize(Work::All).unwrap_err(), &["resume the stream"]);
    host.machine.resume(pause).unwrap();
}

#[test]
fn a_bound_variable_is_the_hosts_allocation() {
    let mut host = Host::new();
    let test = Test::new(1, 1, "st.global.u32 [v], 9;").with(|t| t.globals = ".global .u32 v;");
    let module = host.machine.load(0, &test.module()).unwrap();
    host.machine.bind(module, "v", host.buffer).unwrap();
    host.machine.launch(host.streams[0], module, "test", &test.launch, &parameters(0, 0)).unwrap();
    assert_eq!(host.finish(), (9, vec![]));
    assert_says(host.machine.bind(module, "s", host.buffer).unwrap_err(), &["no variable `s`"]);
}

#[test]
fn the_host_can_end_a_spin_or_give_up_and_carry_on() {
    let mut host = Host::new();
    host.launch(0, WAIT);
    assert_eq!(host.machine.advance(Work::All, 10), Ok(Progress::Running));
    assert_eq!(host.machine.advance(Work::All, u64::MAX), Ok(Progress::Stuck));
    assert_says(host.machine.synchronize(Work::All).unwrap_err(), &["deadlock: threads spin"]);
    host.machine.take_findings();

    host.launch(0, WAIT);
    assert_eq!(host.machine.advance(Work::All, u64::MAX), Ok(Progress::Stuck));
    host.machine.write(host.buffer, &[3]).unwrap();
    assert_eq!(host.finish(), (3, vec![]));
}

#[test]
fn atomics_on_mapped_memory_are_atomic_to_host_threads() {
    let cell = AtomicU32::new(0);
    let mut host = Host::new();
    // SAFETY: the cell outlives the machine, and is touched only by atomics.
    host.buffer = unsafe { host.machine.map_host(NonNull::from(&cell).cast(), 4) }.unwrap();
    host.launch(0, "more: red.relaxed.sys.add.u32 [%m], 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 20000; @%p bra more;");
    let added = std::thread::scope(|scope| {
        let device = scope.spawn(|| host.machine.synchronize(Work::All));
        (0..)
            .take_while(|_| !device.is_finished())
            .inspect(|_| _ = cell.fetch_add(1, Ordering::Relaxed))
            .count()
    });
    assert_eq!(host.finish(), (20_000 + added as u32, vec![]));
}

#[test]
fn freed_memory_and_a_barred_peers_are_out_of_bounds() {
    let mut host = Host::new();
    host.launch(0, INCREMENT);
    host.machine.free(host.buffer).unwrap();
    assert_says(host.machine.synchronize(Work::All).unwrap_err(), &["out-of-bounds", "freed"]);

    host.buffer = host.machine.alloc(1, 4).unwrap();
    host.machine.set_peer_access(0, 1, false).unwrap();
    host.launch(0, INCREMENT);
    assert_says(host.machine.synchronize(Work::All).unwrap_err(), &["enable peer access"]);
    host.machine.set_peer_access(0, 1, true).unwrap();
    host.launch(0, INCREMENT);
    assert_eq!(host.finish().0, 1);
}

#[test]
fn atomics_are_counted_for_each_thread() {
    let mut host = Host::new();
    let module = host
        .load("red.add.u32 [%m], 1; setp.lt.u32 %p, %t, 3; @%p atom.shared.exch.b32 %r0, [s], 1;");
    let launch = Launch::new([2, 1, 1], [40, 1, 1]);
    host.machine
        .launch(host.streams[0], module, "test", &launch, &parameters(host.buffer, 0))
        .unwrap();
    assert_eq!(host.finish().0, 80);
    let counters = host.machine.counters();
    assert_eq!((counters.atomics, counters.shared_atomics), (86, 6));
    let alone = Launch::new([1, 1, 1], [1, 1, 1]);
    host.machine
        .launch(host.streams[0], module, "test", &alone, &parameters(host.buffer, 0))
        .unwrap();
    host.finish();
    assert_eq!(counters.instructions, 80 * (host.machine.counters().steps - counters.steps));
}

#[test]
fn a_launch_that_does_not_suit_is_refused_with_the_remedy() {
    let cases: [(Change<Launch>, &str); 7] = [
        (|launch| launch.block = [33, 32, 1], "use 1 to 1024"),
        (|launch| launch.grid = [0, 1, 1], "0 blocks"),
        (|launch| launch.grid = [u32::MAX; 3], "at most 65535"),
        (|launch| launch.shared_bytes = u32::MAX, "shared memory"),
        (|launch| launch.cluster = Some([2, 1, 1]), "do not tile"),
        (|launch| launch.cluster = Some([0, 1, 1]), "use 1 to 16"),
        (|launch| (launch.grid, launch.cooperative) = ([257, 1, 1], true), "launch at most 256"),
    ];
    let mut host = Host::new();
    let (module, plain, bytes) = (host.load(""), Launch::new([1; 3], [1; 3]), parameters(0, 0));
    let other_device = host.machine.create_stream(1).unwrap();
    let Host { machine, streams: [stream, _], .. } = &mut host;
    for (change, words) in cases {
        let mut launch = plain;
        change(&mut launch);
        assert_says(
            machine.launch(*stream, module, "test", &launch, &bytes).unwrap_err(),
            &[words],
        );
    }
    assert_says(
        machine.launch(*stream, module, "tset", &plain, &bytes).unwrap_err(),
        &["no kernel `tset`"],
    );
    assert_says(
        machine.launch(*stream, module, "test", &plain, &[]).unwrap_err(),
        &["takes 12 bytes"],
    );
    assert_says(
        machine.launch(other_device, module, "test", &plain, &bytes).unwrap_err(),
        &["device 1"],
    );
    machine.unload(module).unwrap();
    assert_says(
        machine.launch(*stream, module, "test", &plain, &bytes).unwrap_err(),
        &["not loaded"],
    );
}

#[test]
fn bad_values_are_errors() {
    let Host { mut machine, buffer, streams: [stream, _] } = Host::new();
    assert_says(machine.alloc(2, 1).unwrap_err(), &["no device 2"]);
    assert!(matches!(machine.alloc(0, u64::MAX), Err(Error::OutOfMemory(_))));
    assert_says(machine.write(buffer + 255, &[0; 2]).unwrap_err(), &["pass the end"]);
    assert_says(machine.copy(stream, buffer, u64::MAX, 2).unwrap_err(), &["no allocation"]);
    assert_says(machine.fill(stream, buffer, &[0; 4], u64::MAX).unwrap_err(), &["pass the end"]);
    assert_says(machine.free(buffer + 1).unwrap_err(), &["no allocation starts"]);
    let newer = Test::new(1, 1, "").with(|test| test.target = 100).module();
    assert!(matches!(machine.load(0, &newer), Err(Error::NewerTarget { .. })));
    assert_says(
        Machine::new(Config::default()).unwrap().synchronize(stream).unwrap_err(),
        &["another machine's"],
    );
}
