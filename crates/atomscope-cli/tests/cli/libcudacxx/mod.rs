//! Our atomics beside libcu++'s `cuda::atomic_ref`, a judge that others wrote, on the simulator.

mod source;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use atomscope_sim::{Config, Finding, FindingKind, Launch, Machine, Module, Work};
use atomscope_testkit::{full, needs};

use self::source::{Call, Name};

#[rustfmt::skip]
const TYPES: [Name; 10] = [
    ("u8", "uint8_t"), ("i8", "int8_t"), ("u16", "uint16_t"), ("i16", "int16_t"), ("u32", "uint32_t"),
    ("i32", "int32_t"), ("u64", "uint64_t"), ("i64", "int64_t"), ("f32", "float"), ("f64", "double"),
];
/// The last three are for integers alone.
#[rustfmt::skip]
const OPS: [&str; 12] = [
    "load", "store", "swap", "compare_exchange", "add_fetch", "fetch_add", "fetch_sub", "fetch_min",
    "fetch_max", "fetch_and", "fetch_or", "fetch_xor",
];
const RELAXED: Name = ("Relaxed", "relaxed");
const ACQUIRE: Name = ("Acquire", "acquire");
const RELEASE: Name = ("Release", "release");
const ACQ_REL: Name = ("AcqRel", "acq_rel");
const SEQ_CST: Name = ("SeqCst", "seq_cst");
const BLOCK: Name = ("Block", "block");
const DEVICE: Name = ("Device", "device");
const SYSTEM: Name = ("System", "system");

/// Which threads use our library, by the parity of their numbers.
const THEIRS: u64 = 0;
const MIXED: u64 = 1;
const OURS: u64 = 3;

/// Each type and operation, with orders and scopes taken in turn: once, or five times over.
fn matrix() -> Vec<Call> {
    let mut calls = Vec::new();
    for round in 0..if full() { 5 } else { 1 } {
        for (row, ty) in TYPES.into_iter().enumerate() {
            let ops = &OPS[..if ty.0.starts_with('f') { 9 } else { 12 }];
            for (column, &op) in ops.iter().enumerate() {
                let orders: &[Name] = match op {
                    "load" => &[RELAXED, ACQUIRE, SEQ_CST],
                    "store" => &[RELAXED, RELEASE, SEQ_CST],
                    _ => &[RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST],
                };
                let order = orders[(round + row + column) % orders.len()];
                let scope = [BLOCK, DEVICE, SYSTEM][(round + row / 2 + column) % 3];
                calls.push(Call { ty, op, order, scope });
            }
        }
    }
    calls
}

/// The call that raises a flag, the one that reads it, and whether the two order what is around.
fn hand_overs() -> Vec<([Call; 2], bool)> {
    let pairs = [
        ([("store", RELEASE, DEVICE), ("load", ACQUIRE, DEVICE)], true),
        ([("store", SEQ_CST, SYSTEM), ("load", SEQ_CST, DEVICE)], true),
        ([("swap", ACQ_REL, DEVICE), ("fetch_or", ACQUIRE, SYSTEM)], true),
        ([("store", RELAXED, DEVICE), ("load", ACQUIRE, DEVICE)], false),
        ([("store", RELEASE, DEVICE), ("load", RELAXED, DEVICE)], false),
        ([("store", RELEASE, BLOCK), ("load", ACQUIRE, DEVICE)], false),
    ];
    let of = |ty| {
        pairs.map(|(ends, orders)| {
            (ends.map(|(op, order, scope)| Call { ty, op, order, scope }), orders)
        })
    };
    [0, 2, 4, 6].into_iter().flat_map(|index| of(TYPES[index])).collect()
}

static BUILT: LazyLock<(Vec<Call>, Module)> = LazyLock::new(|| {
    let mut calls = matrix();
    for call in hand_overs().into_iter().flat_map(|(ends, _)| ends) {
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    let module = Module::parse(source::ptx(&calls).as_bytes()).unwrap();
    (calls, module)
});

fn number(call: Call) -> u64 {
    BUILT.0.iter().position(|&other| other == call).unwrap() as u64
}

enum Argument<'a> {
    Number(u64),
    Buffer(&'a mut [u64]),
}

fn launch(
    kernel: &str,
    [blocks, threads]: [u32; 2],
    seed: u64,
    arguments: &mut [Argument<'_>],
) -> Vec<Finding> {
    let mut config = Config::default();
    config.seed = seed;
    let mut machine = Machine::new(config).unwrap();
    let mut upload = |argument: &Argument<'_>| match argument {
        Argument::Number(number) => *number,
        Argument::Buffer(words) => {
            let address = machine.alloc(0, 8 * words.len() as u64).unwrap();
            machine.write(address, bytemuck::cast_slice(words)).map(|()| address).unwrap()
        }
    };
    let parameters: Vec<_> = arguments.iter().map(&mut upload).collect();
    let (module, stream) = (machine.load(0, &BUILT.1).unwrap(), machine.create_stream(0).unwrap());
    let shape = Launch::new([blocks, 1, 1], [threads, 1, 1]);
    machine.launch(stream, module, kernel, &shape, bytemuck::cast_slice(&parameters)).unwrap();
    machine.synchronize(Work::All).unwrap();
    for (argument, address) in arguments.iter_mut().zip(parameters) {
        if let Argument::Buffer(words) = argument {
            machine.read(address, bytemuck::cast_slice_mut(words)).unwrap();
        }
    }
    machine.take_findings()
}

/// Makes a call with each pair of operands, on a cell for each or on one for all.
fn apply(
    call: Call,
    sides: u64,
    blocks: u32,
    cells: &mut [u64],
    operands: &[[u64; 2]],
) -> Vec<u64> {
    use Argument::{Buffer, Number};
    let (mut results, mut flat) = (vec![0; operands.len()], operands.concat());
    let stride = if cells.len() == 1 { 0 } else { 8 };
    let mut arguments = [
        Number(number(call)),
        Number(sides),
        Buffer(cells),
        Number(stride),
        Buffer(&mut flat),
        Buffer(&mut results),
    ];
    let findings =
        launch("apply", [blocks, operands.len() as u32 / blocks], number(call), &mut arguments);
    assert!(findings.is_empty(), "{call:?}, sides {sides}: {}", findings[0]);
    results
}

fn mask(call: Call) -> u64 {
    u64::MAX >> (64 - call.bits())
}

/// The bytes of a cell's word that are not the cell's.
fn neighbours(call: Call) -> u64 {
    0xA5C3_96E1_5A3C_691E & !mask(call)
}

fn encode(call: Call, value: f64) -> u64 {
    if call.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn decode(call: Call, bits: u64) -> f64 {
    if call.bits() == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn edge_values(call: Call) -> Vec<u64> {
    let top = 1 << (call.bits() - 1);
    if !call.is_float() {
        let patterns = [0x5555_5555_5555_5555, 0x0123_4567_89AB_CDEF].map(|bits| bits & mask(call));
        return [
            [0, 1, 2, top - 1, top, top + 1, mask(call) - 1, mask(call)].as_slice(),
            &patterns,
        ]
        .concat();
    }
    let numbers = [0.0, 1.0, 0.1, 16_777_216.0, f32::MAX.into(), f64::INFINITY, f64::NAN];
    let positive = numbers.map(|number| encode(call, number)).into_iter().chain([1]);
    positive.flat_map(|bits| [bits, bits ^ top]).collect()
}

/// Why the two libraries may differ on a cell and an operand, given what ours returned and left.
/// The porting page lists each reason.
fn excuse(
    call: Call,
    [cell, x]: [u64; 2],
    ours: [u64; 2],
    theirs: [u64; 2],
) -> Option<&'static str> {
    if !call.is_float() || (ours[1] ^ theirs[1]) & !mask(call) != 0 {
        return None;
    }
    let [cell, x, left] = [cell, x, ours[1]].map(|bits| decode(call, bits));
    let is_flushed = call.bits() == 32 && [cell, x].iter().any(|&n| (n as f32).is_subnormal());
    let is_same = |i: usize| {
        ours[i] == theirs[i] || decode(call, ours[i]).is_nan() && decode(call, theirs[i]).is_nan()
    };
    match call.op {
        "fetch_min" | "fetch_max" if ours[0] != theirs[0] => None,
        "fetch_min" | "fetch_max" if cell.is_nan() && !x.is_nan() => {
            (!left.is_nan()).then_some("a NaN loses")
        }
        "fetch_min" | "fetch_max" if cell == 0.0 && x == 0.0 => {
            (left.is_sign_negative() == (call.op == "fetch_min")).then_some("-0 is below +0")
        }
        "add_fetch" if is_flushed && ours[1] == theirs[1] && ours[0] == ours[1] & mask(call) => {
            Some("add_fetch returns what was stored")
        }
        "load" | "store" | "swap" | "compare_exchange" => None,
        _ => (is_same(0) && is_same(1)).then_some("any NaN"),
    }
}

#[needs(device, cuda_tools)]
#[test]
fn the_same_inputs_give_the_same_bits_but_where_we_mean_to_differ() {
    let (mut excuses, mut wrong) = (BTreeSet::new(), Vec::new());
    for call in matrix() {
        let values = edge_values(call);
        let inputs: Vec<_> =
            values.iter().flat_map(|&cell| values.iter().map(move |&x| [cell, x])).collect();
        let operands: Vec<_> = inputs.iter().map(|&[_, x]| [x, 7]).collect();
        let [ours, theirs] = [OURS, THEIRS].map(|sides| {
            let mut cells: Vec<_> =
                inputs.iter().map(|[cell, _]| cell | neighbours(call)).collect();
            let results = apply(call, sides, 1, &mut cells, &operands);
            Vec::from_iter(results.into_iter().zip(cells).map(<[u64; 2]>::from))
        });
        for ((input, ours), theirs) in inputs.into_iter().zip(ours).zip(theirs) {
            match excuse(call, input, ours, theirs) {
                _ if ours == theirs => {}
                Some(excuse) => _ = excuses.insert(excuse),
                None => wrong.push(format!("{call:?} of {input:x?}: {ours:x?}, not {theirs:x?}")),
            }
        }
    }
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(40)].join("\n")
    );
    excuses.remove("any NaN");
    assert_eq!(
        Vec::from_iter(excuses),
        ["-0 is below +0", "a NaN loses", "add_fetch returns what was stored"]
    );
}

#[needs(device, cuda_tools)]
#[test]
fn the_two_share_a_cell_in_one_launch() {
    for call in matrix().into_iter().filter(|call| call.op.contains("fetch")) {
        let of = |number: u64| if call.is_float() { encode(call, number as f64) } else { number };
        let is_sum = call.op.contains("add") || call.op.contains("sub");
        let operand = |thread: u64| of(if is_sum { 1 } else { ((thread * 37 + 11) % 101) | 8 });
        let operands: Vec<_> = (0..96).map(|thread| [operand(thread), 0]).collect();
        let blocks = if call.scope == BLOCK { 1 } else { 2 };
        let [mixed, alone] = [MIXED, THEIRS].map(|sides| {
            let mut cell = [of(60) | neighbours(call)];
            let results = apply(call, sides, blocks, &mut cell, &operands);
            // Each step of a sum is seen by just one thread.
            assert!(!is_sum || BTreeSet::from_iter(results).len() == 96, "{call:?}");
            cell
        });
        assert_eq!(mixed, alone, "{call:?}");
    }
}

#[needs(device, cuda_tools)]
#[test]
fn either_hands_data_to_the_other_just_if_the_orders_and_scopes_suffice() {
    use Argument::{Buffer, Number};
    for (ends, is_ordered) in hand_overs() {
        for (we_raise, seed) in (0..2).flat_map(|side| (0..5).map(move |seed| (side, seed))) {
            let ([raise, read], mut words) = (ends.map(number), [0; 3]);
            let mut arguments = [Number(raise), Number(read), Number(we_raise), Buffer(&mut words)];
            let findings = launch("hand_over", [2, 1], seed, &mut arguments);
            assert_eq!(findings.is_empty(), is_ordered, "{ends:?}, {we_raise}: {findings:#?}");
            assert!(findings.iter().all(|finding| finding.kind == FindingKind::Race));
            assert!(words[2] == 42 || !is_ordered, "{ends:?}");
        }
    }
}
