//! Small programs, each as PTX and as events for [the axioms](crate::axioms).

use fastrand::Rng;

use crate::relation::EVENTS;
use crate::*;

const SCOPES: [&str; 3] = ["cta", "gpu", "sys"];
const CELLS: &str = "xyzf";
/// A step leaves what it reads in the register of its own number, and only so many are kept.
const REGISTERS: usize = 4;

/// Programs in which a read takes a write only if something overtakes that read. Chance alone would
/// hardly ever make one. `|` parts the threads, and `0=` or `0!` guards a step by whether the
/// thread's step 0 read zero or not.
pub(crate) const OVERTAKINGS: [&str; 9] = [
    // A fence that is left out.
    "st weak y; exch acq_rel y; st release x | ld weak x; 0= fence acq_rel; st relaxed y",
    "ld relaxed x; 0= fence sc; ld relaxed y; 2= st relaxed z | ld relaxed z; 0! st relaxed x \
     | st relaxed y; fence sc; ld relaxed f",
    "st relaxed y; st release f | ld relaxed x; ld relaxed f; 0= fence acquire; ld relaxed y; \
     3= st relaxed z | ld relaxed z; 0! st relaxed x",
    // An acquire that holds back a stale read, whichever write it takes of those that there are.
    "st relaxed y; exch release x | exch acquire x; ld relaxed y; 1= st relaxed z \
     | ld relaxed z; 0! st relaxed x",
    "st relaxed y; exch release x | exch relaxed x; fence acquire; ld relaxed y; 2= st relaxed z \
     | ld relaxed z; 0! st relaxed x",
    // A release, and an acquire, that work through another access.
    "ld relaxed x; 0= st release y; st relaxed y | ld acquire y; st relaxed x",
    "cas release x; st relaxed x; st relaxed z | ld acquire x; ld relaxed z; 1! st weak x",
    "st relaxed y; st release f | ld relaxed x; ld relaxed f; 0= ld acquire f; ld relaxed y; \
     3= st relaxed z | ld relaxed z; 0! st relaxed x",
    // A write that is left out.
    "ld relaxed x; 0= st relaxed y; ld relaxed y; 2= st relaxed z | ld relaxed z; 0! st relaxed x",
];

/// An access or a fence. A write stores its own index, and the first events write the zeros.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Event {
    /// `None` for an initial write.
    pub thread: Option<usize>,
    /// `None` for a fence.
    pub cell: Option<usize>,
    pub writes: bool,
    /// Where a read leaves its value.
    pub word: Option<usize>,
    /// An index into [`SCOPES`], unless it is weak.
    pub scope: Option<usize>,
    pub acquires: bool,
    pub releases: bool,
    pub is_sequential: bool,
    /// Whether it is the write of a swap, whose read is the event before.
    pub completes_swap: bool,
    /// Whether that write happens only if the read gets 0.
    pub compares: bool,
    /// A bit for each read that it depends on, and for each that decides whether and where it is.
    pub needs: u32,
    pub steering: u32,
    /// It happens only if the read with this index gets 0, or with `false` only if that does not.
    pub only_if: Option<(usize, bool)>,
    /// Unless the read with this index gets 0, it is to this other cell.
    pub moved_by: Option<(usize, usize)>,
    /// Whether it is the last read of a loop that waits for a value other than 0.
    pub spins: bool,
    /// Whether it comes after the barrier, in a thread that takes part in one.
    pub is_past_barrier: Option<bool>,
}

impl Event {
    /// Those that it may touch.
    pub(crate) fn cells(&self) -> impl Iterator<Item = usize> {
        self.cell.into_iter().chain(self.moved_by.map(|(_, cell)| cell))
    }
}

/// One instruction. What names an earlier step counts for nothing unless that reads.
#[derive(Clone, Copy, Default)]
struct Step {
    kind: &'static str,
    order: &'static str,
    scope: usize,
    cell: usize,
    /// An earlier step, and whether that must read zero.
    only_if: Option<(usize, bool)>,
    /// Whether a branch goes round it, in place of a guard.
    branches: bool,
    /// An earlier step, and the cell that it is to unless that reads zero.
    moved_by: Option<(usize, usize)>,
    /// An earlier step from whose result its value is worked out.
    fed_by: Option<usize>,
    /// Whether a load is repeated while it reads zero.
    spins: bool,
}

impl Step {
    fn parse(text: &'static str) -> Self {
        let mut words = text.split_whitespace().peekable();
        let guard = words.next_if(|word| word.ends_with(['=', '!']));
        Self {
            only_if: guard.map(|word| (word[..1].parse().unwrap(), word.ends_with('='))),
            kind: words.next().unwrap(),
            order: words.next().unwrap(),
            cell: words.next().map_or(0, |name| CELLS.find(name).unwrap()),
            scope: 2,
            ..Self::default()
        }
    }

    fn reads(&self) -> bool {
        ["ld", "exch", "cas"].contains(&self.kind)
    }

    fn any_order(kind: &str, rng: &mut Rng) -> &'static str {
        let orders: &[_] = match kind {
            "ld" => &["weak", "relaxed", "acquire", "acquire"],
            "st" => &["weak", "relaxed", "release", "release"],
            "exch" | "cas" => &["relaxed", "acquire", "release", "acq_rel"],
            _ => &["sc", "sc", "acq_rel", "acquire", "release"],
        };
        orders[rng.usize(..orders.len())]
    }

    fn random(rng: &mut Rng, earlier: &[Self]) -> Self {
        let (cell, scope) = (rng.usize(..2), [0, 1, 2, 2, 2][rng.usize(..5)]);
        let is_middle = earlier.len() == 1;
        let kinds = ["ld", "st", "ld", "st", "exch", if is_middle { "fence" } else { "ld" }];
        let kind = if is_middle && rng.bool() { "fence" } else { kinds[rng.usize(..kinds.len())] };
        let order = Self::any_order(kind, rng);
        let read = earlier.iter().rposition(Self::reads).filter(|_| rng.bool());
        let only_if = read.map(|read| (read, rng.bool()));
        let branches = only_if.is_some() && !rng.bool();
        Self { kind, order, scope, cell, only_if, branches, ..Self::default() }
    }

    /// Changes one thing about the step at this position.
    fn vary(&mut self, rng: &mut Rng, position: usize) {
        let (earlier, cell) = (rng.usize(..position.max(1)), rng.usize(..CELLS.len()));
        match rng.u8(..14) {
            0 | 1 => self.order = Self::any_order(self.kind, rng),
            2 => self.scope = rng.usize(..SCOPES.len()),
            3 => self.cell = cell,
            4 | 5 => {
                self.kind = rng.choice(["ld", "st", "exch", "cas", "fence"]).unwrap();
                self.order = Self::any_order(self.kind, rng);
            }
            6 | 7 => self.only_if = Some((earlier, rng.bool())).filter(|_| rng.u8(..4) > 0),
            8 => self.branches ^= true,
            9 => self.fed_by = Some(earlier),
            10 | 11 => self.spins = true,
            _ => self.moved_by = Some((self.only_if.take().map_or(earlier, |(at, _)| at), cell)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Program {
    pub places: [At; 3],
    pub cells: usize,
    pub events: Vec<Event>,
    code: [String; 3],
}

impl Program {
    fn any_places(rng: &mut Rng) -> [At; 3] {
        let second = [NEXT_WARP, NEXT_BLOCK][rng.usize(..2)];
        [FIRST, second, [NEXT_LANE, THIRD_BLOCK, NEXT_DEVICE][rng.usize(..3)]]
    }

    pub(crate) fn random(rng: &mut Rng) -> Self {
        let places = Self::any_places(rng);
        let threads = [3, 3, 2].map(|len| {
            let mut steps = Vec::new();
            (0..len).for_each(|_| steps.push(Step::random(rng, &steps)));
            steps
        });
        Self::new(places, 2, &threads, None).unwrap_or_else(|| Self::random(rng))
    }

    fn steps_of(text: &'static str) -> [Vec<Step>; 3] {
        let mut threads = text.split('|').map(|code| code.split(';').map(Step::parse).collect());
        [(); 3].map(|()| threads.next().unwrap_or_default())
    }

    /// One of [`OVERTAKINGS`], with its threads in these places.
    pub(crate) fn parse(text: &'static str, places: [At; 3]) -> Self {
        Self::new(places, CELLS.len(), &Self::steps_of(text), None).unwrap()
    }

    /// One of them with a few steps added or changed, and its threads anywhere.
    pub(crate) fn near_an_overtaking(rng: &mut Rng) -> Self {
        let mut threads = Self::steps_of(rng.choice(OVERTAKINGS).unwrap());
        for _ in 0..rng.u8(1..8) {
            let steps = &mut threads[rng.usize(..3)];
            let position = rng.usize(..=steps.len());
            if position == steps.len() || rng.u8(..10) == 0 {
                steps.insert(position, Step::random(rng, &steps[..position]));
            } else {
                steps[position].vary(rng, position);
            }
        }
        rng.shuffle(&mut threads);
        let (places, barrier) = match rng.u8(..4) {
            0 => {
                let neighbour = [NEXT_LANE, NEXT_WARP][rng.usize(..2)];
                let before = [0, 1].map(|thread| rng.usize(..=threads[thread].len()));
                ([FIRST, neighbour, NEXT_BLOCK], Some(before))
            }
            _ => (Self::any_places(rng), None),
        };
        let program = Self::new(places, CELLS.len(), &threads, barrier);
        program.unwrap_or_else(|| Self::near_an_overtaking(rng))
    }

    /// `None` if it is too large for brute force. The first two threads may meet at a barrier, each
    /// after so many steps.
    fn new(
        places: [At; 3],
        cells: usize,
        threads: &[Vec<Step>; 3],
        barrier: Option<[usize; 2]>,
    ) -> Option<Self> {
        let zero = |cell| Event { cell: Some(cell), writes: true, ..Event::default() };
        let events = (0..cells).map(zero).collect();
        let mut program = Self { places, cells, events, code: Default::default() };
        let mut barrier_needs = 0;
        for (thread, steps) in threads.iter().enumerate() {
            let (mut branched_on, meets_at) = (0, barrier.and_then(|at| at.get(thread).copied()));
            for number in 0..=steps.len() {
                if meets_at == Some(number) {
                    program.code[thread] += "barrier.sync 0;\n";
                    barrier_needs |= branched_on;
                }
                let (Some(step), first) = (steps.get(number), program.events.len()) else { break };
                if step.reads() && number >= REGISTERS || first + 2 > EVENTS {
                    return None;
                }
                program.add(thread, number, step, &mut branched_on);
                for event in &mut program.events[first..] {
                    event.is_past_barrier = meets_at.map(|at| at <= number);
                }
            }
        }
        for event in program.events.iter_mut().filter(|e| e.is_past_barrier == Some(true)) {
            event.needs |= barrier_needs;
        }
        let events = || program.events.iter();
        let writes = |cell| events().filter(|e| e.writes && e.cells().any(|c| c == cell)).count();
        let fences = events().filter(|e| e.is_sequential).count();
        ((0..cells).all(|cell| writes(cell) <= 4) && fences <= 3).then_some(program)
    }

    fn add(&mut self, thread: usize, number: usize, step: &Step, branched_on: &mut u32) {
        let Step { kind, order, cell, .. } = *step;
        // The index of an earlier step's read, and all that its result depends on.
        let read_of = |earlier: usize| {
            let word = (earlier < REGISTERS).then(|| result(thread, earlier))?;
            let index = self.events.iter().position(|event| event.word == Some(word))?;
            Some((index, 1 << index | self.events[index].needs))
        };
        let mut event = Event {
            thread: Some(thread),
            cell: (kind != "fence").then_some(cell),
            scope: (order != "weak").then_some(step.scope),
            acquires: ["acquire", "acq_rel", "sc"].contains(&order),
            releases: ["release", "acq_rel", "sc"].contains(&order),
            is_sequential: order == "sc",
            ..Event::default()
        };
        let index = self.events.len() + usize::from(step.reads());
        let (mut address, mut value) = (format!("[x+{}]", 4 * cell), index.to_string());
        let (mut opening, mut closing) = (String::new(), String::new());
        if let Some((earlier, other)) = step.moved_by.filter(|_| kind != "fence")
            && let Some((read, needs)) = read_of(earlier)
        {
            (event.moved_by, event.steering) = (Some((read, other)), needs);
            let [here, there] = [4 * cell, 4 * other];
            opening += &format!(
                "setp.eq.u32 %q, %r{earlier}, 0; selp.b64 %d0, {here}, {there}, %q; \
                 add.u64 %d0, %d0, %m; "
            );
            address = "[%d0]".into();
        }
        if let Some(earlier) = step.fed_by.filter(|_| !["ld", "fence"].contains(&kind))
            && let Some((_, needs)) = read_of(earlier)
        {
            event.needs = needs;
            opening += &format!("mad.lo.u32 %r5, %r{earlier}, 0, {value}; ");
            value = "%r5".into();
        }
        if let Some((earlier, is_zero)) = step.only_if
            && let Some((read, needs)) = read_of(earlier)
        {
            event.only_if = Some((read, is_zero));
            event.steering |= needs;
            opening += &format!("setp.{}.u32 %p, %r{earlier}, 0; ", ["ne", "eq"][is_zero as usize]);
            if step.branches {
                *branched_on |= needs;
                opening += &format!("@!%p bra over{number}; ");
                closing = format!("over{number}:");
            } else {
                opening += "@%p ";
            }
        }
        event.needs |= event.steering | *branched_on;
        if step.spins && kind == "ld" && event.only_if.is_none() {
            event.spins = true;
            *branched_on |= 1 << self.events.len() | event.needs;
            opening += &format!("again{number}: ");
            closing = format!("setp.eq.u32 %p, %r{number}, 0; @%p bra again{number};");
        }

        let read = Event { word: Some(result(thread, number)), releases: false, ..event };
        let write = Event { writes: true, acquires: false, ..event };
        let (compares, own) = (kind == "cas", self.events.len());
        let steering = event.steering | u32::from(compares) << own;
        let swap = Event { completes_swap: true, compares, steering, ..write };
        let (name, events, rest) = match kind {
            "ld" => (kind, vec![read], format!(".b32 %r{number}, {address}")),
            "st" => (kind, vec![write], format!(".b32 {address}, {value}")),
            "exch" => {
                ("atom", vec![read, swap], format!(".exch.b32 %r{number}, {address}, {value}"))
            }
            "cas" => {
                ("atom", vec![read, swap], format!(".cas.b32 %r{number}, {address}, 0, {value}"))
            }
            _ => (kind, vec![event], String::new()),
        };
        self.events.extend(events);
        let scope = event.scope.map(|scope| format!(".{}", SCOPES[scope])).unwrap_or_default();
        self.code[thread] += &format!("{opening}{name}.{order}{scope}{rest}; {closing}\n");
    }

    pub(crate) fn actors(&self) -> [(At, &str); 3] {
        [0, 1, 2].map(|thread| (self.places[thread], &*self.code[thread]))
    }
}
