//! The two snippets that write a debug log, in the format that `atomscope-patterns` reads.

use super::{
    Error, Scope, Snippet, Type,
    registers::names,
    request::first_version,
    text::{Text, put},
};
use crate::backends::cuda::lowering::Target;
use alloc::format;

// The kinds of entry, which go above the tag and the thread in an entry's first word.
const MARKER: u64 = 1;
const UNSIGNED: u64 = 2;
const SIGNED: u64 = 3;
const F32: u64 = 4;
const F64: u64 = 5;

/// The registers of a debug log, to which a kernel appends markers and values.
///
/// The log is a zeroed buffer of `u64`s in global memory. Word 0 counts the entries, and each takes
/// a slot of two words with one relaxed atomic add. One that does not fit is counted and dropped.
/// `atomscope_patterns::Log` reads it, and kernels written in Rust can share it.
///
/// ```
/// use atomscope::emit::{DebugLog, Scope, Type};
///
/// let log = DebugLog { address: "%rd1", words: "%rd2", slot: "" };
/// let body = [log.marker(1, Scope::Device)?, log.value(2, Type::F32, "%f1", Scope::Device)?];
/// assert!(body.iter().all(|snippet| snippet.text().matches("atom.").count() == 1));
/// # Ok::<(), atomscope::emit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugLog<'a> {
    /// The buffer's address in the global space: 64 bits.
    pub address: &'a str,
    /// Its length in words: 64 bits. With 0, logging is off.
    pub words: &'a str,
    /// Gets the entry's slot, or all ones if it was dropped: 64 bits. It may be empty.
    pub slot: &'a str,
}

impl DebugLog<'_> {
    /// Records that this thread got here. `scope` must cover all who write to the log.
    ///
    /// # Errors
    ///
    /// If a register is missing or has a bad name.
    pub fn marker(&self, tag: u16, scope: Scope) -> Result<Snippet, Error> {
        let mut text = Text::new(Type::U64, first_version(70)?);
        text.put("mov.b64 #d_bits, 0;");
        self.append(text, MARKER, tag, scope)
    }

    /// Records the number in the register `value`.
    ///
    /// # Errors
    ///
    /// As for [`marker`](Self::marker), or unless `ty` is `f32`, `f64`, `bool`, a pointer or an
    /// integer of up to 64 bits.
    pub fn value(&self, tag: u16, ty: Type, value: &str, scope: Scope) -> Result<Snippet, Error> {
        let kind = match ty {
            Type::F32 => F32,
            Type::F64 => F64,
            Type::Bool | Type::Ptr => UNSIGNED,
            _ if ty.size() > 8 || !ty.is_integer() => return Err(Error::Log { ty }),
            _ if ty.is_signed() => SIGNED,
            _ => UNSIGNED,
        };
        let mut text = Text::new(ty, first_version(70)?);
        put!(text, "mov.bW #w_v, {};", names("value", value, 1)?[0]);
        match (8 * ty.size(), if ty.is_signed() { 's' } else { 'u' }) {
            (64, _) => text.put("mov.b64 #d_bits, #d_v;"),
            (bits, sign) => put!(text, "cvt.{sign}64.{sign}{bits} #d_bits, #w_v;"),
        }
        if ty == Type::Bool {
            text.put("min.u64 #d_bits, #d_bits, 1;");
        }
        self.append(text, kind, tag, scope)
    }

    /// Appends an entry whose second word is `#d_bits`.
    fn append(&self, mut text: Text, kind: u64, tag: u16, scope: Scope) -> Result<Snippet, Error> {
        let (address, words) =
            (names("address", self.address, 1)?[0], names("words", self.words, 1)?[0]);
        let slot = names("slot", self.slot, usize::from(!self.slot.is_empty()))?;
        // The snippet serves every architecture, so it has the oldest one's scopes.
        let access = format!("relaxed.{}.global", Target { sm: 70, ptx: 60 }.level(scope).name());
        put!(
            text,
            "mov.b64 #d_given, -1; setp.eq.u64 #p_skip, {words}, 0; @#p_skip bra ^logged;
             atom.{access}.add.u64 #d_slot, [{address}], 1;
             sub.u64 #d_room, {words}, 1; shr.u64 #d_room, #d_room, 1;
             setp.ge.u64 #p_skip, #d_slot, #d_room; @#p_skip bra ^logged;"
        );
        thread_id(&mut text);
        put!(
            text,
            "cvt.u64.u32 #d_header, #r_thread; or.b64 #d_header, #d_header, {:#x};
             mad.lo.u64 #d_entry, #d_slot, 16, {address};
             st.{access}.b64 [#d_entry+16], #d_bits; st.{access}.b64 [#d_entry+8], #d_header;
             mov.b64 #d_given, #d_slot; ^logged:",
            kind << 48 | u64::from(tag) << 32
        );
        if let [slot] = slot[..] {
            put!(text, "mov.b64 {slot}, #d_given;");
        }
        Ok(text.finish())
    }
}

/// Sets `#r_thread` to the low 32 bits of the thread's number in the grid.
fn thread_id(text: &mut Text) {
    text.put("mov.u32 #r_thread, %ctaid.z;");
    for index in ["ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"] {
        put!(
            text,
            "mov.u32 #r_size, %n{index}; mov.u32 #r_index, %{index};
             mad.lo.u32 #r_thread, #r_thread, #r_size, #r_index;"
        );
    }
}
