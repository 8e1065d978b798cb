//! The `atomscope` command.

fn main() {}
