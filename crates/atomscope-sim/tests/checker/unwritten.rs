//! Values that nothing meant: from fresh memory, absent lanes, unfinished copies and next arrays.

use FindingKind::{OutOfBounds, StackOverflow, Uninitialized};

use crate::*;

/// Runs a kernel on memory as a driver gives it, perhaps clears that first, and downloads it.
fn on_fresh_memory(body: &str, clears: bool, downloads: bool) -> Vec<Finding> {
    let (test, mut machine) = (Test::new(1, 2, body), Machine::new(Config::default()).unwrap());
    let (module, stream) =
        (machine.load(0, &test.module()).unwrap(), machine.create_stream(0).unwrap());
    let [buffer, copy] = [(); 2].map(|()| machine.alloc_unwritten(0, 64).unwrap());
    machine.fill(stream, buffer, &[0], if clears { 4 } else { 0 }).unwrap();
    machine.launch(stream, module, "test", &test.launch, &parameters(buffer, 0)).unwrap();
    machine.copy(stream, copy, buffer, 64).unwrap();
    let mut host = [0u8; 64];
    // SAFETY: nothing else touches the array until the machine is dropped.
    let address =
        unsafe { machine.map_host(std::ptr::NonNull::from(&mut host).cast(), 64) }.unwrap();
    machine.copy(stream, address, copy, if downloads { 64 } else { 0 }).unwrap();
    machine.synchronize(stream).unwrap();
    machine.take_findings()
}

#[test]
fn a_sum_into_fresh_memory_is_a_finding_once_it_is_used() {
    let add = "red.add.u32 [%m], 1;";
    assert_says(
        &on_fresh_memory(add, false, true)[0],
        &["uninitialized", "byte 0 of", "reaches the host", "red.add"],
    );
    assert_eq!(on_fresh_memory(add, false, false), []);
    assert_eq!(on_fresh_memory(add, true, true), []);
    let ticket = "atom.add.u32 %r0, [%m], 1; st.u32 [%own+8], %r0;";
    assert_eq!(on_fresh_memory(ticket, false, false)[0].kind, Uninitialized);
    assert_eq!(on_fresh_memory(ticket, true, true), []);
}

#[test]
fn a_value_from_an_absent_lane_is_a_finding_once_it_is_used() {
    let test = |guard| {
        Test::new(
            1,
            40,
            &format!(
                "shfl.sync.down.b32 %r0, %t, 4, 31, -1; setp.lt.u32 %p, %t, 36; {guard} st.u32 [%own], %r0;"
            ),
        )
    };
    assert_says(test("").finds(Uninitialized), &["took no part in a shuffle"]);
    assert_eq!(test("@%p").is_clean()[35], 39);
}

#[test]
fn an_asynchronous_copy_must_be_waited_for() {
    let test = |wait, word| {
        Test::new(1, 1, &format!(
        "st.u32 [%m], 5; st.u32 [%m+4], 6; cp.async.ca.shared.global [s], [%m], 4; cp.async.commit_group;
         cp.async.ca.shared.global [s+4], [%m+4], 4; cp.async.commit_group; {wait}
         ld.shared.u32 %r0, [s+{word}]; st.u32 [%m+8], %r0;"))
    };
    assert_says(test("", 0).finds(Uninitialized), &["wait for each `cp.async`"]);
    test("cp.async.wait_group 1;", 4).finds(Uninitialized);
    assert_eq!(test("cp.async.wait_group 1;", 0).is_clean()[2], 5);
    assert_eq!(test("cp.async.wait_all;", 4).is_clean()[2], 6);
}

#[test]
fn an_overrun_of_a_shared_array_misses_the_next() {
    let test = |offset| {
        let body =
            format!("st.shared.u32 [a], 1; st.shared.u32 [b], 1; st.shared.u32 [{offset}], 2;");
        Test::new(1, 1, &body).with(|test| test.globals = ".shared .u32 a[8]; .shared .u32 b[8];")
    };
    assert_says(
        test("a+32").finds(OutOfBounds),
        &["offset 32 of the shared variable `a`, which has 32"],
    );
    assert_says(test("b+-4").finds(OutOfBounds), &["offset -4 of the shared variable `b`"]);
    test("a+28").is_clean();
}

#[test]
fn deep_recursion_overflows_a_gpu_s_stack() {
    let globals = ".func down(.param .b32 left) { .local .b8 frame[184]; .reg .b32 %n; .reg .pred %z;
        ld.param.b32 %n, [left]; st.local.b32 [frame], %n; setp.eq.u32 %z, %n, 0; @%z ret; sub.u32 %n, %n, 1;
        { .param .b32 a; st.param.b32 [a], %n; call down, (a); } ret; }";
    let test = |depth| {
        let body = format!("{{ .param .b32 a; st.param.b32 [a], {depth}; call down, (a); }}");
        Test::new(1, 1, &body).with(|test| test.globals = globals)
    };
    assert_says(test(200).finds(StackOverflow), &["1024 bytes", "cuCtxSetLimit"]);
    test(4).is_clean();
    test(200).with(|test| test.config.stack_bytes = 40 << 10).is_clean();
}

#[test]
fn a_vector_register_packs_and_unpacks() {
    let body = ".reg .v2 .u32 %v; mov.b64 %v, 0x200000001; mov.b64 %d0, %v; st.u64 [%m], %d0;";
    assert_eq!(Test::new(1, 1, body).is_clean()[..2], [1, 2]);
}
