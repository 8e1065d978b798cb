//! The PTX that `atomscope-build` adds to a module, run by `atomscope check`.

use std::fs;
use std::path::Path;

use atomscope_testkit::device::Scratch;
use atomscope_testkit::{cuda, needs};
use serde_json::{Value, json};

use crate::{atomscope, exits_with};

#[needs(device, cuda_tools)]
#[test]
fn slices_compare_as_unsigned_bytes_up_to_their_length() {
    let source = r#"
#[unsafe(no_mangle)]
extern "ptx-kernel" fn kernel(a: &[u8; 4], b: &[u8; 4], length: usize, out: &mut [i32; 3]) {
    let (a, b) = (&a[..length], &b[..length]);
    *out = [i32::from(a == b), a.cmp(b) as i32, b.cmp(a) as i32];
}"#;
    let ptx = Scratch::new("comparing", source).compile(90).unwrap();
    assert!(ptx.contains("memcmp") && !ptx.contains(".extern"), "{ptx}");
    cuda::sass(&ptx, 90);
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("comparing.ptx");
    fs::write(&file, ptx).unwrap();

    for (length, expected) in [(0, [1, 0, 0]), (2, [1, 0, 0]), (3, [0, 1, -1]), (4, [0, 1, -1])] {
        let mut check = atomscope(&format!(
            "check --grid 1 --block 1 --json --arg u8[]=1,2,200,0 --arg u8[]=1,2,3,9 \
             --arg u64={length} --arg i32[3]"
        ));
        let report: Value = serde_json::from_str(&exits_with(0, check.arg(&file)).0).unwrap();
        assert_eq!(report["outcomes"][0]["buffers"][2], json!(expected), "length {length}");
    }
}
