//! The project's own tasks.

mod setup;

fn main() -> atomscope_build::internal::Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("setup") => setup::all(),
        _ => Err(atomscope_build::internal::Error("usage: cargo xtask setup".into())),
    }
}
