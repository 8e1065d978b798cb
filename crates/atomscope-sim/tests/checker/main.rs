//! The machine finds each fault in a faulty kernel, and nothing in its correct twin.

mod advice;
mod axioms;
mod control;
mod cuda;
mod faults;
mod forgetting;
mod host;
mod litmus;
mod overtaking;
mod programs;
mod races;
mod relation;
mod reports;
mod schedules;
mod search;
mod unwritten;
mod warps;

use std::collections::BTreeSet;

use atomscope_sim::{
    Config, Coverage, Error, Finding, FindingKind, Launch, Machine, Module, Search, Work,
};

/// Where the results of [`Test::actors`] go, in words from the start of the buffer.
const RESULTS: usize = 32;

/// A kernel `test` with a zeroed buffer at `%m`, and how to launch it.
///
/// `%t`, `%b`, `%g` and `%dev` are the indices of the thread, its block, the thread in the grid and
/// the device. `%own` is the address of word `%g` of the buffer, and `%sown` that of word `%t` of
/// the shared array `s`. `%r0` to `%r7`, `%d0` to `%d3`, `%h`, `%p` and `%q` are free.
#[derive(Clone, Debug)]
struct Test {
    body: String,
    globals: &'static str,
    target: u32,
    launch: Launch,
    config: Config,
    bytes: u64,
}

/// Which thread an actor is: its device, block and index.
#[derive(Clone, Copy, Debug)]
struct At(u32, u32, u32);

const FIRST: At = At(0, 0, 0);
const NEXT_LANE: At = At(0, 0, 1);
const NEXT_WARP: At = At(0, 0, 32);
const NEXT_BLOCK: At = At(0, 1, 0);
const THIRD_BLOCK: At = At(0, 2, 0);
const FOURTH_BLOCK: At = At(0, 3, 0);
const NEXT_DEVICE: At = At(1, 0, 0);

#[derive(Debug)]
struct Run {
    result: Result<(), Error>,
    words: Vec<u32>,
    findings: Vec<Finding>,
    notes: Vec<Finding>,
    forgot: Vec<String>,
}

/// What a search came to.
#[derive(Debug)]
struct Searched {
    states: Vec<Vec<u32>>,
    findings: Vec<Finding>,
    coverage: Coverage,
}

impl Test {
    fn new(blocks: u32, threads: u32, body: &str) -> Self {
        let launch = Launch::new([blocks, 1, 1], [threads, 1, 1]);
        let bytes = 4 * u64::from(blocks * threads).max(64);
        Self {
            body: body.into(),
            globals: "",
            target: 90,
            launch,
            config: Config::default(),
            bytes,
        }
    }

    /// Each actor runs its own code, in which `[x]`, `[y]` and `[z]` are the buffer's first 16-byte
    /// cells. Actor `n` leaves `%r0` to `%r3` from word `RESULTS + 4 * n`. Other threads exit.
    fn actors(actors: &[(At, &str)]) -> Self {
        let mut body =
            String::from("mad.lo.u32 %r7, %dev, 1024, %b; mad.lo.u32 %r7, %r7, 1024, %t;\n");
        for (n, (At(device, block, thread), _)) in actors.iter().enumerate() {
            body += &format!(
                "setp.eq.u32 %p, %r7, {}; @%p bra actor{n};\n",
                (device * 1024 + block) * 1024 + thread
            );
        }
        for (n, (_, code)) in actors.iter().enumerate() {
            let code = code.replace("[x", "[%m").replace("[y", "[%m+16").replace("[z", "[%m+32");
            let results = 4 * (RESULTS + 4 * n);
            body += &format!(
                "ret;\nactor{n}: {{\n{code}\n}}\nst.v4.u32 [%m+{results}], {{%r0, %r1, %r2, \
                 %r3}};\n"
            );
        }
        let count =
            |index: fn(&At) -> u32| actors.iter().map(|(at, _)| index(at) + 1).max().unwrap();
        Self::new(count(|at| at.1), count(|at| at.2), &body)
            .with(|test| test.config.devices = count(|at| at.0))
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn in_clusters_of(self, blocks: u32) -> Self {
        self.with(|test| {
            test.launch.cluster = Some([blocks, 1, 1]);
            test.launch.grid[0] = test.launch.grid[0].next_multiple_of(blocks);
        })
    }

    fn module(&self) -> Module {
        let Self { target, globals, body, .. } = self;
        let ptx = format!(
            ".version 8.8\n.target sm_{target}\n.address_size 64\n.shared .align 16 .b8 s[1024];\n{globals}\n\
             .visible .entry test(.param .u64 buffer, .param .u32 device) {{\n\
             .reg .b32 %r<8>, %t, %b, %g, %dev, %sown; .reg .b64 %d<4>, %m, %own; .reg .b16 %h; .reg .pred %p, %q;\n\
             ld.param.u64 %m, [buffer]; ld.param.u32 %dev, [device];\n\
             mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %g, %ntid.x; mad.lo.u32 %g, %g, %b, %t;\n\
             mad.wide.u32 %own, %g, 4, %m; mov.u32 %sown, s; mad.lo.u32 %sown, %t, 4, %sown;\n\
             mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r2, 0; mov.u32 %r3, 0;\n{body}\nret;\n}}\n"
        );
        Module::parse(ptx.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{ptx}"))
    }

    /// One run for each seed.
    fn runs(&self, seeds: u64) -> impl Iterator<Item = Run> {
        let module = self.module();
        (0..seeds).map(move |seed| self.run(&module, "test", seed))
    }

    fn run(&self, module: &Module, entry: &str, seed: u64) -> Run {
        let mut config = self.config.clone();
        config.seed = seed;
        self.run_on(&mut Machine::new(config).unwrap(), module, entry)
    }

    fn search(&self) -> Searched {
        self.search_with(Search::default())
    }

    fn search_with(&self, search: Search) -> Searched {
        let (module, mut machine) = (self.module(), Machine::new(self.config.clone()).unwrap());
        let (mut states, mut findings) = (Vec::new(), Vec::new());
        machine.start_search(search).unwrap();
        loop {
            let run = self.run_on(&mut machine, &module, "test");
            findings.extend(run.findings);
            states.extend(run.result.is_ok().then_some(run.words));
            if !machine.next_outcome() {
                return Searched { states, findings, coverage: machine.finish_search() };
            }
        }
    }

    fn run_on(&self, machine: &mut Machine, module: &Module, entry: &str) -> Run {
        let buffer = machine.alloc(0, self.bytes).unwrap();
        machine.set_name(buffer, "the buffer").unwrap();
        for device in 0..self.config.devices {
            let (id, stream) =
                (machine.load(device, module).unwrap(), machine.create_stream(device).unwrap());
            machine.launch(stream, id, entry, &self.launch, &parameters(buffer, device)).unwrap();
        }
        let result = machine.synchronize(Work::All);
        let words = words(machine, buffer, self.bytes as usize / 4);
        machine.free(buffer).unwrap();
        Run {
            result,
            words,
            findings: machine.take_findings(),
            notes: machine.take_notes(),
            forgot: machine.take_forgotten(),
        }
    }

    /// Asserts that every run finishes with no finding, and returns the last one's buffer.
    #[track_caller]
    fn is_clean(&self) -> Vec<u32> {
        self.runs(20).map(Run::clean).last().unwrap()
    }

    /// Asserts that some run has a finding, that all are of this kind, and returns the first.
    #[track_caller]
    fn finds(&self, kind: FindingKind) -> Finding {
        let findings: Vec<_> = self.runs(20).flat_map(|run| run.findings).collect();
        for finding in &findings {
            assert_eq!(finding.kind, kind, "{finding}");
        }
        findings.into_iter().next().unwrap_or_else(|| panic!("no {kind} in:\n{}", self.body))
    }

    /// Every combination of values that these words end with, over many runs.
    fn outcomes<const N: usize>(&self, words: [usize; N]) -> BTreeSet<[u32; N]> {
        let outcome = |run: Run| run.result.map(|()| words.map(|word| run.words[word])).unwrap();
        self.runs(600).map(outcome).collect()
    }
}

impl Run {
    #[track_caller]
    fn clean(self) -> Vec<u32> {
        assert!(self.findings.is_empty(), "{}", self.findings[0]);
        self.result.unwrap();
        self.words
    }
}

/// The word in which an actor leaves a register.
const fn result(actor: usize, register: usize) -> usize {
    RESULTS + 4 * actor + register
}

fn parameters(buffer: u64, device: u32) -> Vec<u8> {
    [&buffer.to_le_bytes()[..], &device.to_le_bytes()].concat()
}

fn words(machine: &Machine, address: u64, count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    machine.read(address, bytemuck::cast_slice_mut(&mut words)).unwrap();
    words
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
