//! The machine code of the ready-made kernels whose speed is that of their inner loop.

use atomscope_kernel::Module;
use atomscope_patterns::PTX;
use atomscope_testkit::{cuda, needs};

/// The module's PTX with no entry but this one, which is quicker to load.
pub(crate) fn only(module: &Module, entry: &str) -> String {
    let mut parts = module.ptx(90).unwrap().split(".visible .entry ");
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let (body, rest) = part.split_at(part.find("\n}\n").unwrap() + 3);
        if body.starts_with(&format!("{entry}(")) {
            text = text + ".visible .entry " + body;
        }
        text += rest;
    }
    text
}

#[needs(device, cuda_tools)]
#[test]
fn sums_and_histograms_load_wide_and_neither_spill_nor_retry() {
    for entry in ["reduce_f32_Add", "reduce_ExactTotal_f32_Add", "histogram_u8_u32"] {
        let sass = cuda::sass(&only(&PTX, entry), 90);
        assert!(sass.matches(".E.128").count() >= 2, "{entry} has no pair of wide loads");
        for slow in ["STL", "LDL", ".CAS"] {
            assert!(!sass.contains(slow), "{entry} has {slow}");
        }
    }
}

#[needs(device)]
#[test]
fn a_scan_moves_a_whole_tile_by_four_whole_vectors_each_way() {
    for entry in ["sums_u32", "sums_f32", "sums_u64", "sums_f64", "minima_u32", "minima_f64"] {
        let ptx = only(&PTX, &format!("scan_{entry}"));
        let wide = |opcode| {
            let forms = ["v4.b32", "v2.b64"].map(|form| format!("{opcode}.{form}"));
            forms.iter().map(|form| ptx.matches(form).count()).sum::<usize>()
        };
        assert_eq!([wide("ld.global.nc"), wide("st.global")], [4, 4], "{entry}");
        assert!(!ptx.contains("used_bytes_mask"), "{entry} uses only a part of a vector");
    }
}

#[needs(device, cuda_tools)]
#[test]
fn a_byte_is_counted_in_about_four_instructions() {
    let sass = cuda::sass(&only(&PTX, "histogram_u8_u32"), 90);
    let lines = sass.lines().filter(|line| line.ends_with(';')).enumerate();
    let counts = Vec::from_iter(lines.filter(|(_, line)| line.contains("ATOMS")).map(|(at, _)| at));
    // Two loads have 32 bytes.
    let tightest = counts.windows(32).map(|run| run[31] - run[0]).min().unwrap();
    assert!(tightest <= 31 * 9 / 2, "{tightest} instructions for 31 bytes");
}

/// With a variable that they shared, the driver would have to compile them all at the first call.
#[needs(device)]
#[test]
fn the_ready_made_kernels_can_be_loaded_one_by_one() {
    let is_variable = |line: &&str| line.starts_with('.') && line.contains(".global ");
    let mut variables = PTX.ptx(90).unwrap().lines().filter(is_variable);
    assert_eq!(variables.find(|line| !line.contains(" anon_$_")), None);
}
