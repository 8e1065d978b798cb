//! What holds for all input: no panic, layout means nothing, and sharing rows changes no value.

use atomscope_sim::Module;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::syntax::SAMPLE;
use crate::{Run, kernel, parse};

/// A module either loads, or is refused at a line that it has.
fn assert_loads_or_is_refused(bytes: &[u8]) {
    if let Some(line) = Module::parse(bytes).err().and_then(|error| error.line()) {
        let lines = 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count();
        assert!((1..=lines).contains(&(line as usize)));
    }
}

/// The sample cut before each blank and each mark of punctuation.
fn pieces() -> Vec<&'static str> {
    SAMPLE.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).collect()
}

#[test]
fn every_truncation_loads_or_is_refused() {
    (0..SAMPLE.len()).for_each(|end| assert_loads_or_is_refused(&SAMPLE.as_bytes()[..end]));
}

const REGISTERS: usize = 12;
const FUEL: u32 = 20;

/// A step of a program with arbitrary control flow. Odd values take branches and pass guards.
#[derive(Clone, Debug)]
enum Step {
    Mix { to: usize, from: [usize; 2], guard: Option<usize> },
    Print(usize),
    Jump { to: usize, guard: usize },
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    const LENGTH: usize = 24;
    let register = || 0..REGISTERS;
    let mix = (register(), [register(), register()], proptest::option::weighted(0.2, register()));
    let step = prop_oneof![
        5 => mix.prop_map(|(to, from, guard)| Step::Mix { to, from, guard }),
        2 => register().prop_map(Step::Print),
        2 => (0..LENGTH, register()).prop_map(|(to, guard)| Step::Jump { to, guard }),
    ];
    proptest::collection::vec(step, LENGTH)
}

/// Registers are first written where they are first named, so that their lifetimes differ.
/// `None` if the thread reads one that it jumped over the writing of.
fn interpret(steps: &[Step], thread: u32) -> Option<u32> {
    let (mut values, mut hash, mut fuel, mut at) = ([None; REGISTERS], thread, FUEL, 0);
    while let Some(step) = steps.get(at) {
        for register in first_named(steps, at) {
            values[register] = Some(hash >> (register % 4));
        }
        at += 1;
        match *step {
            Step::Mix { to, from: [a, b], guard } => {
                if guard.map_or(Some(1), |guard| values[guard])? % 2 == 1 {
                    values[to] = Some(values[a]?.wrapping_mul(3).wrapping_add(values[b]?));
                }
            }
            Step::Print(register) => hash = hash.wrapping_mul(31).wrapping_add(values[register]?),
            Step::Jump { to, guard } => {
                if values[guard]? % 2 == 1 && fuel > 0 {
                    (at, fuel) = (to, fuel - 1);
                }
            }
        }
    }
    Some(hash)
}

fn first_named(steps: &[Step], at: usize) -> impl Iterator<Item = usize> {
    let names = |step: &Step, register| match *step {
        Step::Mix { to, from, guard } => {
            to == register || from.contains(&register) || guard == Some(register)
        }
        Step::Print(named) | Step::Jump { guard: named, .. } => named == register,
    };
    (0..REGISTERS)
        .filter(move |&register| steps.iter().position(|step| names(step, register)) == Some(at))
}

fn compile(steps: &[Step]) -> String {
    let mut body = format!(
        ".reg .u32 v<{REGISTERS}>, hash, fuel; mov.u32 hash, %tid.x; mov.u32 fuel, {FUEL};\n"
    );
    let is_odd = |register| {
        format!(".reg .pred p; .reg .b32 bit; and.b32 bit, v{register}, 1; setp.ne.u32 p, bit, 0;")
    };
    for (at, step) in steps.iter().enumerate() {
        body += &format!("L{at}:");
        body.extend(first_named(steps, at).map(|r| format!("shr.u32 v{r}, hash, {};", r % 4)));
        body += &match *step {
            Step::Mix { to, from: [a, b], guard } => {
                let guard = guard.map(|guard| is_odd(guard) + "@p").unwrap_or_default();
                format!("{{ {guard} mad.lo.u32 v{to}, v{a}, 3, v{b}; }}\n")
            }
            Step::Print(register) => format!("mad.lo.u32 hash, hash, 31, v{register};\n"),
            Step::Jump { to, guard } => format!(
                "{{ {} setp.ne.and.u32 p, fuel, 0, p; @p sub.u32 fuel, fuel, 1; @p bra L{to}; }}\n",
                is_odd(guard)
            ),
        };
    }
    kernel(
        "",
        &(body + "mov.u32 %r0, %tid.x; mad.wide.u32 %out, %r0, 4, %out; st.u32 [%out], hash;"),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_load_or_are_refused(bytes: Vec<u8>, has_header: bool) {
        let header = if has_header { crate::HEADER } else { "" };
        assert_loads_or_is_refused(&[header.as_bytes(), &bytes].concat());
    }

    #[test]
    fn any_edit_loads_or_is_refused(edits in proptest::collection::vec(any::<(Index, Index, bool)>(), 1..4)) {
        let mut pieces = pieces();
        for (at, other, replaces) in edits {
            let (at, other) = (at.index(pieces.len()), *other.get(&pieces));
            pieces.splice(at..at + usize::from(replaces), [other]);
        }
        assert_loads_or_is_refused(pieces.concat().as_bytes());
    }

    #[test]
    fn literals_keep_their_value_in_any_layout(
        value: u64,
        radix in 0..4usize,
        blank in select(&[" ", "\t", "\r\n", "/* ; */", "// }\n"][..]),
    ) {
        let text = [format!("{value}"), format!("{value:#x}"), format!("0{value:o}"), format!("{value:#b}U")];
        let body = ["st.u64", "[", "%out", "]", ",", &text[radix], ";"].join(blank);
        prop_assert_eq!(Run::new(&parse(&kernel("", &body)), "test", 1, 1).output::<u64>(&[0u8], 1), [value]);
    }

    #[test]
    fn registers_keep_their_values_through_any_control_flow(steps in steps()) {
        let output = Run::new(&parse(&compile(&steps)), "test", 1, 32).output::<u32>(&[0u8], 32);
        for (thread, found) in (0..).zip(output) {
            prop_assert_eq!(found, interpret(&steps, thread).unwrap_or(found));
        }
    }
}
