//! What checking costs where thousands of threads wait for each other, and what a proof does.

use anyhow::{Result, ensure};
use atomscope_sim::{Config, Launch, Machine, Module, Search};

use crate::Size;
use crate::report::{Row, Target};
use crate::timing::{in_turn, per_item};

const UNIT: &str = "ns/thread";
const BLOCK: u32 = 256;

/// Each thread adds 1 to word 1, under the lock in word 0.
pub(crate) const LOCK: &str = "
    spin: atom.acquire.gpu.cas.b32 %r, [%m], 0, 1; setp.ne.u32 %p, %r, 0; @%p bra spin;
    ld.u32 %r, [%m+4]; add.u32 %r, %r, 1; st.u32 [%m+4], %r; st.release.gpu.u32 [%m], 0;";

/// Each thread adds 1 to word 1, and then passes ten grid barriers that count in word 0.
const BARRIERS: &str = "
    red.add.u32 [%m+4], 1; mov.u32 %r, %tid.x; setp.ne.u32 %follows, %r, 0; mov.u32 %blocks, %nctaid.x;
    round: add.u32 %goal, %goal, %blocks; barrier.sync 0; @%follows bra past;
    red.release.gpu.add.u32 [%m], 1;
    wait: ld.acquire.gpu.u32 %r, [%m]; setp.lt.u32 %p, %r, %goal; @%p bra wait;
    past: barrier.sync 0; mul.lo.u32 %r, %blocks, 10; setp.lt.u32 %p, %goal, %r; @%p bra round;";

#[derive(Clone, Copy, PartialEq)]
enum How {
    Unchecked,
    Checked,
    Searched,
}

/// A kernel `k`, whose one parameter is an address and is in `%m`.
pub(crate) fn ptx(body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 words) {{
         .reg .b64 %m; .reg .b32 %r, %goal, %blocks; .reg .pred %p, %follows;
         ld.param.u64 %m, [words]; mov.u32 %goal, 0; {body} }}"
    )
}

pub(crate) fn module(body: &str) -> Result<Module> {
    Ok(Module::parse(ptx(body).as_bytes())?)
}

/// The cost of one launch, for each of its threads.
fn cost(body: &str, [blocks, threads]: [u32; 2], how: How) -> Result<f64> {
    let (mut config, mut launch) =
        (Config::default(), Launch::new([blocks, 1, 1], [threads, 1, 1]));
    (config.races, launch.cooperative) = (how != How::Unchecked, body == BARRIERS);
    let mut machine = Machine::new(config)?;
    let module = machine.load(0, &module(body)?)?;
    let (stream, words) = (machine.create_stream(0)?, machine.alloc(0, 8)?);
    if how == How::Searched {
        machine.start_search(Search::default())?;
    }
    machine.launch(stream, module, "k", &launch, &words.to_le_bytes())?;
    let (cost, ended) = per_item((blocks * threads) as usize, || machine.synchronize(stream));
    let mut count = [0; 4];
    ended.and_then(|()| machine.read(words + 4, &mut count))?;
    ensure!(
        u32::from_le_bytes(count) == blocks * threads && machine.take_findings().is_empty(),
        "a kernel that waits went wrong"
    );
    ensure!(
        how != How::Searched || !machine.next_outcome() && machine.finish_search().exhaustive,
        "the search was no proof"
    );
    Ok(cost)
}

pub(crate) fn rows(Size { items, repeats }: Size) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, body, most) in [("A lock", LOCK, 100), ("Ten grid barriers", BARRIERS, 200)] {
        let blocks = (items >> 16).clamp(10, most) as u32;
        let [unchecked, checked, tenth] = in_turn(
            repeats,
            [
                &mut || cost(body, [blocks, BLOCK], How::Unchecked),
                &mut || cost(body, [blocks, BLOCK], How::Checked),
                &mut || cost(body, [blocks / 10, BLOCK], How::Checked),
            ],
        )?;
        let name = format!("{name}, {} threads checked", blocks * BLOCK);
        rows.push(Row::new(
            &name,
            UNIT,
            &checked,
            ("checks off", &unchecked),
            Target::AtMost(10.0),
        ));
        rows.push(Row::new(
            &name,
            UNIT,
            &checked,
            ("a tenth of the threads", &tenth),
            Target::AtMost(1.5),
        ));
    }
    let [proof] = in_turn(repeats, [&mut || Ok(4.0 * cost(LOCK, [2, 2], How::Searched)? / 1e6)])?;
    let limit = ("10 s", &vec![10_000.0; repeats][..]);
    rows.push(Row::new(
        "A lock among 4 threads, proved",
        "ms/launch",
        &proof,
        limit,
        Target::AtMost(1.0),
    ));
    Ok(rows)
}
