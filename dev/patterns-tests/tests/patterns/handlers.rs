//! A user's crate builds whether or not it has a panic handler of its own.

use atomscope_testkit::device::{Scratch, workspace};
use atomscope_testkit::needs;

const KERNEL: &str = r#"
use atomscope_kernel::prelude::*;

#[unsafe(no_mangle)]
extern "ptx-kernel" fn add(sums: &[atomscope_patterns::ExactSum<f32, Global>; 2], at: usize) {
    sums[at].add(1.0, Device);
}"#;

const HANDLER: &str = "#[panic_handler] fn own(_: &core::panic::PanicInfo) -> ! { loop {} }";

#[needs(device)]
#[test]
fn with_the_kernel_crate_s_handler_turned_off() {
    let kernel = workspace().join("crates/atomscope-kernel");
    let kernel = format!("atomscope-kernel = {{ path = {kernel:?}, default-features = false }}");
    // The second built when this crate forced the handler on, and so must still.
    for (name, handler) in [("own_handler", HANDLER), ("no_handler", "")] {
        let user = Scratch::new(name, &format!("{KERNEL}\n{handler}")).dependency(&kernel);
        let ptx =
            user.uses("atomscope-patterns", &[]).compile(70).unwrap_or_else(|e| panic!("{e}"));
        assert!(ptx.contains(".entry add("), "{ptx}");
        // The user's own loops, where ours traps.
        assert_eq!(ptx.contains("trap;"), handler.is_empty(), "{ptx}");
    }
}
