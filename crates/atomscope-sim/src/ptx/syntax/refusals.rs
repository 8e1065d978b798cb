//! Families of instructions that are out of scope. They are refused by name before their operands
//! are parsed, since those have a syntax of their own.

use crate::ptx::error::{LoadError, excerpt};

const TEXTURES: &str = "textures and surfaces";
const BULK_COPIES: &str = "bulk copies";

pub(super) fn check(line: u32, mnemonic: &str) -> Result<(), LoadError> {
    let (opcode, rest) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let family = match opcode {
        "mma" | "wmma" | "wgmma" | "ldmatrix" | "stmatrix" | "movmatrix" | "tcgen05" => {
            "tensor cores"
        }
        "tex" | "tld4" | "txq" | "istypep" | "suld" | "sust" | "sured" | "suq" => TEXTURES,
        "tensormap" => BULK_COPIES,
        "cp" | "st" if rest.contains("bulk") => BULK_COPIES,
        "multimem" => "multicast addresses",
        _ => return Ok(()),
    };
    Err(refuse(line, mnemonic, family))
}

pub(super) fn textures(line: u32, name: &str) -> LoadError {
    refuse(line, name, TEXTURES)
}

fn refuse(line: u32, name: &str, family: &str) -> LoadError {
    let cause = format!("`{}` is refused: {family} are not simulated", excerpt(name));
    LoadError::at(line, cause, "move the kernels that you want to check to a module without them")
}
