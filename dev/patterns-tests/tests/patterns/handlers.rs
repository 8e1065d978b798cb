//! A user's crate builds whether or not it has a panic handler of its own.

use atomscope_testkit::device::{Gfx, Scratch, workspace};
use atomscope_testkit::needs;

const KERNEL: &str = r#"
use atomscope_kernel::prelude::*;

#[unsafe(no_mangle)]
extern "ptx-kernel" fn add(sums: &[atomscope_patterns::ExactSum<f32, Global>; 2], at: usize) {
    sums[at].add(1.0, Device);
}"#;

const HANDLER: &str = "#[panic_handler] fn own(_: &core::panic::PanicInfo) -> ! { loop {} }";

/// A crate that turns the kernel crate's handler off.
fn user(name: &str, source: &str) -> Scratch {
    let kernel = workspace().join("crates/atomscope-kernel");
    let kernel = format!("atomscope-kernel = {{ path = {kernel:?}, default-features = false }}");
    Scratch::new(name, source).dependency(&kernel).uses("atomscope-patterns", &[])
}

#[needs(device)]
#[test]
fn with_the_kernel_crate_s_handler_turned_off() {
    // The second built when this crate forced the handler on, and so must still.
    for (name, handler) in [("own_handler", HANDLER), ("no_handler", "")] {
        let ptx = user(name, &format!("{KERNEL}\n{handler}"))
            .compile(70)
            .unwrap_or_else(|e| panic!("{e}"));
        assert!(ptx.contains(".entry add("), "{ptx}");
        // The user's own loops, where ours traps.
        assert_eq!(ptx.contains("trap;"), handler.is_empty(), "{ptx}");
    }
}

/// There a panic traps where it happens, whichever handler there is.
#[needs(amd, clang)]
#[test]
fn with_it_turned_off_for_gfx942() {
    let kernel = KERNEL.replace("ptx-kernel", "gpu-kernel");
    for (name, handler) in [("amd_own_handler", HANDLER), ("amd_no_handler", "")] {
        let object = user(name, &format!("{kernel}\n{handler}")).compile_amd(Gfx::SAMPLE[0], false);
        let code = atomscope_testkit::clang::objdump(&object.unwrap_or_else(|e| panic!("{e}")));
        assert!(code.contains("<add>:") && code.contains("s_trap 2"), "{code}");
    }
}
