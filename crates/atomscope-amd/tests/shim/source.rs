//! The source of `shim.bc`: LLVM's assembly, with an arm for each instruction written by a loop.

use std::fmt::Write;

use atomscope_amd::{Op, Order, Scope, choice};

/// The functions that have one form. The launch's sizes are hidden arguments of the kernel, which
/// code object version 5 puts at fixed offsets. Every ROCm since 5 loads that version.
const FIXED: &str = r#"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@atomscope_shared = external hidden addrspace(3) global [0 x i8], align 16
@atomscope_spare = internal addrspace(3) global i32 poison, align 4

; 0x0f70: the count of vector accesses is 0, and the other two may be anything.
define linkonce_odr hidden void @__atomscope_shim_wait_for_memory() #0 {
  call void @llvm.amdgcn.s.waitcnt(i32 3952)
  ret void
}

define linkonce_odr hidden zeroext i16 @__atomscope_shim_bf16_from_f32(float %value) #0 {
  %narrow = fptrunc float %value to bfloat
  %bits = bitcast bfloat %narrow to i16
  ret i16 %bits
}

define linkonce_odr hidden i64 @__atomscope_shim_opaque(i64 %value) #0 {
  %same = call i64 asm "", "=v,0"(i64 %value) nounwind willreturn memory(none)
  ret i64 %same
}

; The back end takes any assembly to read the mask of lanes.
define linkonce_odr hidden void @__atomscope_shim_rejoin() convergent #0 {
  call void asm sideeffect "", ""() convergent nounwind willreturn memory(inaccessiblemem: readwrite)
  ret void
}

define linkonce_odr hidden zeroext i1 @__atomscope_shim_is_private(ptr %p) #0 {
  %is = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %is
}

; Two casts alone would cancel before the back end learnt the space from them. The call between them
; returns its argument and is removed only after that; alias analysis sees through it.
define linkonce_odr hidden ptr @__atomscope_shim_in_global(ptr %p) #0 {
  %global = addrspacecast ptr %p to ptr addrspace(1)
  %kept = call ptr addrspace(1) @llvm.strip.invariant.group.p1(ptr addrspace(1) %global)
  %flat = addrspacecast ptr addrspace(1) %kept to ptr
  ret ptr %flat
}

define linkonce_odr hidden ptr @__atomscope_shim_in_shared(ptr %p) #0 {
  %shared = addrspacecast ptr %p to ptr addrspace(3)
  %kept = call ptr addrspace(3) @llvm.strip.invariant.group.p3(ptr addrspace(3) %shared)
  %flat = addrspacecast ptr addrspace(3) %kept to ptr
  ret ptr %flat
}

define linkonce_odr hidden ptr @__atomscope_shim_dynamic_shared() #0 {
  ret ptr addrspacecast (ptr addrspace(3) @atomscope_shared to ptr)
}

define linkonce_odr hidden ptr @__atomscope_shim_spare_shared_word() #0 {
  ret ptr addrspacecast (ptr addrspace(3) @atomscope_spare to ptr)
}

define linkonce_odr hidden i32 @__atomscope_shim_block_count(i32 %axis) #0 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr inbounds i32, ptr addrspace(4) %hidden, i32 %axis
  %count = load i32, ptr addrspace(4) %at, align 4, !invariant.load !0, !noundef !0
  ret i32 %count
}

define linkonce_odr hidden i32 @__atomscope_shim_block_size(i32 %axis) #0 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %sizes = getelementptr inbounds i8, ptr addrspace(4) %hidden, i32 12
  %at = getelementptr inbounds i16, ptr addrspace(4) %sizes, i32 %axis
  %size = load i16, ptr addrspace(4) %at, align 2, !invariant.load !0, !noundef !0, !range !2
  %wide = zext i16 %size to i32
  ret i32 %wide
}

define linkonce_odr hidden i64 @__atomscope_shim_steady_counter() #0 {
  %count = call i64 @llvm.readsteadycounter()
  ret i64 %count
}

; No crate defines this.
declare hidden void @__atomscope_shim_needs_a_constant_order_and_scope()

attributes #0 = { alwaysinline nounwind }

!llvm.module.flags = !{!3}
!0 = !{}
; The address space of the stack.
!1 = !{i32 5, i32 6}
!2 = !{i16 1, i16 1025}
!3 = !{i32 1, !"amdhsa_code_object_version", i32 500}
"#;

/// One of a function's instructions: the constant that picks it, and its lines.
type Arm = (u32, String);

pub(crate) fn assembly() -> String {
    let mut text = FIXED.to_owned();
    let fences = ways(|order| order != Order::Monotonic).filter(|&(_, scope)| is_plain(scope));
    let fences = fences.map(|(o, s)| (simple(o, s), format!("fence {}\nret void", sync(o, s))));
    function(&mut text, "void", "fence(i32 %choice)", fences);
    for bytes in [1, 2, 4, 8] {
        word(&mut text, bytes);
    }
    text
}

fn word(text: &mut String, bytes: usize) {
    let (ty, align) = (format!("i{}", 8 * bytes), format!("align {bytes}"));
    // As C passes them.
    let wide = if bytes < 4 { format!("{ty} zeroext") } else { ty.clone() };
    let result = if bytes < 4 { format!("zeroext {ty}") } else { ty.clone() };
    let moves = |other: Order| {
        let alone = (Order::Monotonic, Scope::SingleThread);
        let ordered = ways(move |order| order != other && order != Order::AcqRel);
        ordered.filter(|&(_, scope)| is_plain(scope)).chain([alone])
    };

    let loads = moves(Order::Release).map(|(o, s)| {
        let load = format!("%old# = load atomic {ty}, ptr %cell {}, {align}", sync(o, s));
        (simple(o, s), format!("{load}\nret {ty} %old#"))
    });
    function(text, &result, &format!("load_{ty}(i32 %choice, ptr %cell)"), loads);

    let stores = moves(Order::Acquire).map(|(o, s)| {
        let store = format!("store atomic {ty} %new, ptr %cell {}, {align}", sync(o, s));
        (simple(o, s), format!("{store}\nret void"))
    });
    function(text, "void", &format!("store_{ty}(i32 %choice, ptr %cell, {wide} %new)"), stores);

    let operations = Op::ALL.iter().filter_map(|&op| Some((op, instruction(op, bytes)?)));
    let modifies = operations.flat_map(|(op, (name, as_type, negates))| {
        let (ty, align) = (&ty, &align);
        let operand = if negates { format!("%w# = fneg {as_type} %v#\n") } else { String::new() };
        let v = if negates { "%w#" } else { "%v#" };
        ways(|_| true).map(move |(o, s)| {
            let lines = format!(
                "%v# = bitcast {ty} %operand to {as_type}\n\
                 {operand}%old# = atomicrmw {name} ptr %cell, {as_type} {v} {}, {align}{}\n\
                 %bits# = bitcast {as_type} %old# to {ty}\n\
                 ret {ty} %bits#",
                sync(o, s),
                promises(s)
            );
            (choice(o, Order::Monotonic, s, op), lines)
        })
    });
    let head = format!("modify_{ty}(i32 %choice, ptr %cell, {wide} %operand)");
    function(text, &result, &head, modifies);

    let exchanges = ways(|_| true).flat_map(|(o, s)| {
        [Order::Monotonic, Order::Acquire, Order::SeqCst].map(|failure| {
            let lines = format!(
                "%pair# = cmpxchg ptr %cell, {ty} %current, {ty} %new {} {}, {align}{}\n\
                 %old# = extractvalue {{ {ty}, i1 }} %pair#, 0\n\
                 ret {ty} %old#",
                sync(o, s),
                order(failure),
                promises(s)
            );
            (choice(o, failure, s, Op::Xchg), lines)
        })
    });
    let head = format!("exchange_{ty}(i32 %choice, ptr %cell, {wide} %current, {wide} %new)");
    function(text, &result, &head, exchanges);
}

/// Writes a function that switches on `%choice`. In an arm, `#` stands for its number.
fn function(text: &mut String, result: &str, head: &str, arms: impl Iterator<Item = Arm>) {
    let (mut cases, mut blocks) = (String::new(), String::new());
    for (code, lines) in arms {
        writeln!(cases, "i32 {code}, label %arm{code}").unwrap();
        writeln!(blocks, "arm{code}:\n{}", lines.replace('#', &code.to_string())).unwrap();
    }
    *text += &format!(
        "define linkonce_odr hidden {result} @__atomscope_shim_{head} #0 {{\n\
         switch i32 %choice, label %unknown [\n{cases}]\n{blocks}unknown:\n\
         call void @__atomscope_shim_needs_a_constant_order_and_scope()\nunreachable\n}}\n"
    );
}

/// Each allowed order at each scope that has other threads in it.
fn ways(allows: impl Fn(Order) -> bool) -> impl Iterator<Item = (Order, Scope)> {
    let scopes = Scope::ALL.iter().filter(|&&scope| scope != Scope::SingleThread);
    let orders = Order::ALL.iter().copied().filter(move |&order| allows(order));
    orders.flat_map(move |order| scopes.clone().map(move |&scope| (order, scope)))
}

fn simple(order: Order, scope: Scope) -> u32 {
    choice(order, Order::Monotonic, scope, Op::Xchg)
}

fn is_plain(scope: Scope) -> bool {
    !matches!(scope, Scope::CoarseWorkgroup | Scope::CoarseAgent)
}

/// LLVM's name for the operation, the type that it works on, and whether the operand is negated
/// first. `None` if the word does not have it.
fn instruction(op: Op, bytes: usize) -> Option<(String, String, bool)> {
    let name = format!("{op:?}").to_lowercase();
    let float = match (op, bytes) {
        (Op::FAdd | Op::FSub, 2) => "half",
        (Op::FAdd | Op::FSub, 4) => "float",
        (Op::FAdd | Op::FSub, 8) => "double",
        (Op::FAddBf16 | Op::FSubBf16, 2) => "bfloat",
        (Op::FAddBf16 | Op::FSubBf16, 4) => "<2 x bfloat>",
        (Op::FAddF16x2 | Op::FSubF16x2, 4) => "<2 x half>",
        _ if name.starts_with('f') => return None,
        _ => return Some((name.replace("wrap", "_wrap"), format!("i{}", 8 * bytes), false)),
    };
    // No hardware subtracts floats atomically, but much of it adds those of 4 and 8 bytes.
    let negates = name.starts_with("fsub") && bytes > 2;
    Some((if negates { "fadd" } else { &name[..4] }.into(), float.into(), negates))
}

fn order(order: Order) -> &'static str {
    match order {
        Order::Monotonic => "monotonic",
        Order::Acquire => "acquire",
        Order::Release => "release",
        Order::AcqRel => "acq_rel",
        Order::SeqCst => "seq_cst",
    }
}

fn sync(with: Order, scope: Scope) -> String {
    let scope = match scope {
        Scope::SingleThread => "syncscope(\"singlethread\")",
        Scope::Workgroup | Scope::CoarseWorkgroup => "syncscope(\"workgroup\")",
        Scope::Agent | Scope::CoarseAgent => "syncscope(\"agent\")",
        Scope::System => "",
    };
    format!("{scope} {}", order(with))
}

/// The caller has ruled out the stack, for which LLVM would otherwise test.
fn promises(scope: Scope) -> &'static str {
    if is_plain(scope) {
        return ", !noalias.addrspace !1";
    }
    ", !noalias.addrspace !1, !amdgpu.no.fine.grained.memory !0, !amdgpu.no.remote.memory !0"
}
