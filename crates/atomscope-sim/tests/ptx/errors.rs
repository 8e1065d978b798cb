//! Bad input gets an error with its line and its cause.

use atomscope_sim::{LoadError, Module};

use crate::{HEADER, kernel};

/// The line of [`kernel`]'s body.
const BODY_LINE: u32 = 8;

#[track_caller]
fn assert_refused(ptx: &str, line: u32, cause: &str) {
    let error: LoadError = Module::parse(ptx.as_bytes()).expect_err(cause);
    assert!(error.cause().contains(cause), "expected {cause:?} in: {error}");
    assert_eq!(error.line(), Some(line), "{error}");
    assert!(!error.remedy().is_empty() && error.to_string().len() < 1000, "{error}");
}

#[test]
fn bad_instructions() {
    for (body, cause) in [
        ("frobnicate.u32 %r0;", "unknown instruction `frobnicate.u32`"),
        ("add.fast.u32 %r0, 1, 2;", "`.fast` is unknown"),
        ("ld.global.acquire.relaxed.gpu.u32 %r0, [%out];", "does not apply"),
        ("ld.acquire.u32 %r0, [%out];", ".gpu .sys is needed"),
        ("add %r0, 1, 2;", "the type is missing"),
        ("add.u32 %r0, 1;", "should be 3, not 2"),
        ("add.u32 %r0, %d0, 1;", "`%d0` is a .b64 where a .u32 is needed"),
        ("add.u32 %r4, 1, 1;", "`%r4` is not declared"),
        ("add.u32 %r0, 1.5, 1;", "a float stands where"),
        ("@%r0 ret;", "where a .pred is needed"),
        ("bra nowhere;", "`nowhere` is not declared"),
        ("{ inner: } bra inner;", "`inner` is not declared"),
        ("twice: twice: ret;", "defined twice"),
        ("st.param.u64 [out], %d0;", "read-only"),
        ("ld.shared.u64 %d0, [out];", "another state space"),
        ("bar.sync 16;", "from 0 to 15"),
        ("atom.add.s64 %d0, [%out], 1;", "no such atomic"),
        ("mov.u32 %r0, 1 / 0;", "no value"),
        ("mov.u64 %d0, 99999999999999999999;", "at most 64 bits"),
        ("mov.u32 %r0, \u{e9};", "cannot be part of PTX"),
        ("/* open", "comment never ends"),
    ] {
        assert_refused(&kernel("", body), BODY_LINE, cause);
    }
}

#[test]
fn what_is_out_of_scope_is_named() {
    for (body, cause) in [
        (
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%d0, %d1}, {%d2}, {%d3}, {%d0, %d1};",
            "tensor cores",
        ),
        ("wgmma.fence.sync.aligned;", "tensor cores"),
        ("tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%r0}];", "textures"),
        ("cp.async.bulk.commit_group;", "bulk copies"),
    ] {
        assert_refused(&kernel("", body), BODY_LINE, cause);
    }
    assert_refused(&kernel(".global .texref picture;", ""), 4, "textures");
}

#[test]
fn forms_that_the_target_lacks() {
    let old = |body| kernel("", body).replace("sm_100", "sm_80");
    assert_refused(
        &old("fence.acquire.gpu;"),
        BODY_LINE,
        "needs sm_90, but the module is for sm_80",
    );
    assert_refused(&old("fence.sc.cluster;"), BODY_LINE, "needs sm_90");
    let early = kernel("", "fence.release.gpu;").replace("8.8", "8.5");
    assert_refused(&early, BODY_LINE, "needs PTX 8.6, but the module is for PTX 8.5");
}

#[test]
fn bad_modules() {
    assert_refused("", 1, "starts with `.version`");
    assert_refused("fn main() {}", 1, "starts with `.version`");
    assert_refused(".version 12.0\n.target sm_80", 1, "PTX 12.0 is not supported");
    assert_refused(".version 8.0\n.target gfx90a", 2, "not an architecture");
    assert_refused(&HEADER.replace("64", "32"), 3, "32-bit addresses");
    assert_refused(kernel("", "ret;").trim_end_matches("}\n"), BODY_LINE, "the end of the file");
    assert_refused(
        &kernel(".extern .func far();", "call far;"),
        BODY_LINE,
        "not defined in this module",
    );
    assert_refused(&kernel(".func f(.param .b32 x) {}", "call f;"), BODY_LINE, "do not match");
    assert_refused(&kernel(".global .u8 two[2] = {1, 2, 3};", ""), 4, "more initial values");
}

#[test]
fn limits() {
    let deep = |open: &str| open.repeat(100_000);
    for (body, cause) in [
        (deep("{"), "nesting"),
        (format!("mov.u32 %r0, {}", deep("(")), "nesting"),
        (format!("mov.u32 %r0, {}", deep("-")), "nesting"),
        (format!("mov.u32 %r0, {}", deep("1?1:")), "nesting"),
        (format!("mov.u32 {}", deep("1,")), "items in a list"),
        (format!("{};", deep("x")), "unknown instruction"),
        (".reg .b32 %many<4000000000>;".into(), "registers in a function"),
        (".local .b8 stack[1000000];".into(), "local memory"),
        (".param .b8 argument[1000000];".into(), "bytes of parameters"),
        (".shared .b64 huge[4000000000][4000000000];".into(), "bytes in a variable"),
        (".global .b8 sparse[2][1000000000] = {{1}, {1}};".into(), "initial values"),
    ] {
        assert_refused(&kernel("", &body), BODY_LINE, cause);
    }
    let error = Module::parse(&vec![b' '; (64 << 20) + 1]).unwrap_err();
    assert!(error.cause().contains("larger than 64 MiB"), "{error}");
}
