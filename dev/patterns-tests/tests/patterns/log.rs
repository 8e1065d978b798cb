//! The debug log, written by a Rust kernel and by the emitter's snippets.

use atomscope::emit::{self, Scope, Type};
use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, Module};
use atomscope_patterns::{Log, LogValue};
use atomscope_patterns_tests::combining::trace;
use atomscope_testkit::{cuda, needs, on_executors};

use crate::weakened::swapped;
use crate::{any_grid, for_each_size};

/// What lies past the log's end.
const GUARD: u64 = 0xdead;

/// The kernel `trace`, made of snippets.
fn emitted_trace() -> String {
    let log = emit::DebugLog { address: "%log", words: "%len", slot: "%slot" };
    let value = |tag, ty, register| log.value(tag, ty, register, Scope::Device);
    let snippets = [
        log.marker(u16::MAX, Scope::Device),
        value(1, Type::U8, "%byte"),
        value(2, Type::I16, "%short"),
        value(3, Type::F32, "%float"),
        value(4, Type::F64, "%double"),
    ];
    let keep = |(entry, snippet): (usize, Result<_, _>)| {
        format!("{}st.global.u64 [%slots+{}], %slot;\n", snippet.unwrap(), 8 * entry)
    };
    let body: String = snippets.into_iter().enumerate().map(keep).collect();
    let place = |index| {
        format!(
            "mov.u32 %size, %n{index}; mov.u32 %at, %{index}; mad.lo.u32 %id, %id, %size, %at;\n"
        )
    };
    let id = ["ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"].map(place).concat();
    format!(
        ".version 6.3
        .target sm_70
        .address_size 64
        .visible .entry trace(.param .u64 log, .param .u64 all, .param .u64 len,
                              .param .u64 slots, .param .u64 threads) {{
            .reg .u64 %log, %len, %slots, %slot;
            .reg .u32 %id, %size, %at;
            .reg .b16 %byte, %short;
            .reg .f32 %float;
            .reg .f64 %double;
            ld.param.u64 %log, [log]; cvta.to.global.u64 %log, %log;
            ld.param.u64 %slots, [slots]; cvta.to.global.u64 %slots, %slots;
            ld.param.u64 %len, [len];
            mov.u32 %id, 0;
            {id}
            mad.wide.u32 %slots, %id, 40, %slots;
            cvt.u16.u32 %byte, %id; neg.s16 %short, %byte;
            cvt.rn.f32.u32 %float, %id; cvt.rn.f64.u32 %double, %id;
            {body}
            ret;
        }}"
    )
}

/// Runs `trace` on a log of `len` words that has counted `before`, and checks all that it wrote.
pub(crate) fn run_trace(
    exec: &Executor,
    grid: Grid,
    (len, before): (usize, u64),
    edited: Option<&Module>,
) -> Result<(), Error> {
    let threads = grid.blocks().count() * grid.threads().count();
    let mut start = [vec![0; len], vec![GUARD; 3]].concat();
    start[0] += before;
    let (mut words, mut slots) = (exec.upload(&start)?, exec.zeros(threads)?);
    exec.launch(grid, swapped(trace(&mut words, len, &mut slots), edited))?;
    let (words, slots) = (words.download()?, slots.download()?);
    assert_eq!(words[len..], [GUARD; 3]);

    let log = Log::read(&words[..len]);
    let room = if before > 0 { 0 } else { len.saturating_sub(1) / 2 };
    assert_eq!(log.entries.len(), room.min(5 * threads));
    let counted = if len == 0 { 0 } else { before + 5 * threads as u64 };
    assert_eq!(log.dropped, counted - log.entries.len() as u64);
    assert_eq!(slots.concat().iter().filter(|&&slot| slot != u64::MAX).count(), log.entries.len());
    for entry in log.entries {
        let id = entry.thread;
        let (call, value) = match entry.tag {
            u16::MAX => (0, None),
            1 => (1, Some(LogValue::Unsigned(u64::from(id) % 256))),
            2 => (2, Some(LogValue::Signed(-i64::from(id)))),
            3 => (3, Some(LogValue::F32(id as f32))),
            tag => (usize::from(tag), Some(LogValue::F64(id.into()))),
        };
        assert_eq!((entry.value, entry.slot as u64), (value, slots[id as usize][call]));
    }
    Ok(())
}

fn check_traces(exec: &Executor, edited: Option<&Module>) {
    for_each_size(exec, |rng, len| {
        let len = len * rng.usize(1..4);
        Ok(run_trace(exec, any_grid(rng), (len, 0), edited)?)
    });
    // A count, or a word's index, that had only 32 or 63 bits would come back into the log here.
    for before in [u64::from(u32::MAX) - 3, (1 << 60) - 3, (1 << 63) - 3] {
        run_trace(exec, Grid::new(2, 8), (99, before), edited).unwrap();
    }
}

#[on_executors]
fn entries_fit_or_are_counted(exec: &Executor) {
    check_traces(exec, None);
}

#[on_executors(ptx, nvidia)]
fn the_emitter_s_snippets_write_the_same_log(exec: &Executor) {
    check_traces(exec, Some(&Module::from_ptx(emitted_trace())));
}

#[needs(cuda_tools)]
#[test]
fn the_snippets_assemble_for_every_type_that_they_take() {
    let log = emit::DebugLog { address: "%d64", words: "%d64", slot: "" };
    let (mut body, mut refused) = (String::new(), Vec::new());
    for (&ty, &scope) in Type::ALL.iter().zip(Scope::ALL.iter().cycle()) {
        match log.value(1, ty, &format!("%d{}", ty.registers().1), scope) {
            Ok(snippet) => body += snippet.text(),
            Err(error) => {
                assert!(error.to_string().contains(&format!("cannot hold {ty}")), "{error}");
                refused.push(ty.size());
            }
        }
    }
    assert_eq!(Type::ALL.len() - refused.len(), 14);
    let head = ".visible .entry every_type(.param .u64 log) { .reg .b16 %d16; .reg .b32 %d32; .reg .b64 %d64;";
    let ptx = format!("{}\n{head}\nld.param.u64 %d64, [log];\n{body}ret; }}", emitted_trace());
    assert_eq!(cuda::sass(&ptx, 75).matches("ATOM").count(), 5 + 14);
}

#[test]
fn a_bad_register_is_refused() {
    let error = emit::DebugLog { address: "%rd1", ..Default::default() }.marker(0, Scope::Block);
    assert!(error.unwrap_err().to_string().contains("`words`"));
}

#[test]
fn the_reader_takes_any_words() {
    assert_eq!(Log::read(&[]), Log::default());
    let log = Log::read(&[u64::MAX, 0, 0, 3 << 48 | 9 << 32 | 7, u64::MAX, u64::MAX, 1, 1 << 48]);
    assert_eq!(
        log.to_string(),
        format!("thread 7: tag 9 = -1\n{} entries dropped\n", u64::MAX - 1)
    );
}
