//! The corners of the syntax.

use atomscope_sim::{Error, Module};
use atomscope_testkit::{cuda, needs};

use crate::{Run, kernel, parse};

pub(crate) const SAMPLE: &str = include_str!("syntax.ptx");

fn assert_runs_as_the_sample(module: &Module) {
    let expected = (0..6).map(|t: u32| {
        let (number, minus_two) = ([16, 8, 2, 10, 5, 7][t as usize], (-2f32).to_bits());
        [
            number,
            minus_two,
            8,
            16,
            3 * t + 4,
            t + 32,
            (t + 1) << 8,
            2 - t % 2,
            (2 << t) - 1,
            t.min(1),
        ]
    });
    let output = Run::new(module, "test", 1, 6).output::<[u32; 10]>(&[0u8], 6);
    assert_eq!(output, expected.collect::<Vec<_>>());
}

#[test]
fn the_sample_runs() {
    assert_runs_as_the_sample(&parse(SAMPLE));
}

#[test]
fn the_sample_runs_as_windows_would_save_it() {
    let text = format!("\u{feff}{}\0", SAMPLE.replace('\n', "\r\n"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_runs_as_the_sample(&Module::parse(&bytes).unwrap());
}

#[needs(cuda_tools)]
#[test]
fn the_sample_is_real_ptx_and_its_cubin_is_refused() {
    let cubin = cuda::ptxas(SAMPLE, 100).unwrap_or_else(|error| panic!("{error}"));
    let error = Module::parse(&cubin).unwrap_err();
    assert!(error.cause().contains("cubin") && error.remedy().contains("PTX"), "{error}");
}

#[test]
fn a_location_leads_through_the_calls_that_it_was_inlined_into() {
    let body = ".loc 1 30 1\n.loc 1 20 2, function_name f, inlined_at 1 30 1\n\
                .loc 2 10 3, function_name g+4, inlined_at 1 20 2\ntrap;";
    let module = parse(&kernel(r#".file 1 "C:\\caf\303\251.cu" .file 2 "lib" "inner.h""#, body));
    let result = Run::new(&module, "test", 1, 1).outcome::<u8>(&[0u8], 1).result;
    let Err(Error::Fault(finding)) = result else { panic!("{result:?}") };
    let sources: Vec<_> = finding.places[0].sources.iter().map(ToString::to_string).collect();
    assert_eq!(sources, ["lib/inner.h:10:3", "C:\\caf\u{e9}.cu:20:2", "C:\\caf\u{e9}.cu:30:1"]);
}
