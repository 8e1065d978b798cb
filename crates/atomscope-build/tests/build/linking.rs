//! What no kernel can reach is left out of a module.

use atomscope_testkit::device::Scratch;
use atomscope_testkit::{cuda, needs};

#[needs(device, cuda_tools)]
#[test]
fn unwrapping_leaves_no_formatting_code() {
    let source = r#"
#[derive(Debug)] pub struct A { pub x: usize, pub y: usize }
#[derive(Debug)] pub struct B { pub z: u32, pub w: u8 }
#[unsafe(no_mangle)]
extern "ptx-kernel" fn kernel(a: &Result<u32, A>, b: &Result<u32, B>, out: &mut u32) {
    *out = a.as_ref().unwrap() + b.as_ref().expect("b");
}"#;
    let ptx = Scratch::new("unwrapping", source).compile(90).unwrap();
    assert!(ptx.contains("trap;") && !ptx.contains(".func"), "{ptx}");
    cuda::sass(&ptx, 90);
}
