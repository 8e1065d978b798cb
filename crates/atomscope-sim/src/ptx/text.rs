//! From the bytes of a file to PTX text, whatever an editor or a tool did to its encoding.

use crate::ptx::error::LoadError;
use crate::ptx::limits;

const PASS_PTX: &str =
    "pass PTX text: compile with `nvcc -ptx`, or extract it with `cuobjdump -ptx`";

/// Decodes UTF-8, or what a byte order mark names, and drops closing NULs. A byte that is not
/// UTF-8, as in a Latin-1 comment, becomes U+FFFD.
/// Every line of the result ends in a bare line feed.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, LoadError> {
    if let Some(kind) = binary_kind(bytes) {
        return Err(LoadError::whole_file(format!("this is {kind}, not PTX"), PASS_PTX));
    }
    if bytes.len() > limits::FILE_BYTES {
        let cause = format!("the module is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(LoadError::whole_file(cause, "split it, or compile it without debug sections"));
    }
    // A crate for this would add four packages to every user's first build.
    let mut text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    text.truncate(text.trim_end_matches(|c: char| c == '\0' || c.is_ascii_whitespace()).len());
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if let Some(nul) = text.find('\0') {
        let line = 1 + text[..nul].matches('\n').count() as u32;
        let cause = "a NUL byte shows that this is not text, or is UTF-16 with no byte order mark";
        return Err(LoadError::at(line, cause, format!("save it as UTF-8, or {PASS_PTX}")));
    }
    Ok(text)
}

fn binary_kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x7F, b'E', b'L', b'F', ..] => Some("a cubin or another ELF file"),
        [0x50, 0xED, 0x55, 0xBA, ..] | [0xB1, 0x43, 0x62, 0x46, ..] => Some("a fatbin"),
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => Some("LLVM bitcode"),
        _ => None,
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::decode;

    const TEXT: &str = "// caf\u{e9}\n.version 8.0\n.target sm_80";

    #[test]
    fn every_encoding_reads_the_same() {
        let marked = format!("\u{feff}{}\r\n\0", TEXT.replace('\n', "\r\n"));
        let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(bytes).collect()
        };
        let files = [
            format!("{TEXT}\n\0\0").into_bytes(),
            TEXT.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            wide(&marked, u16::to_le_bytes),
            wide(&marked, u16::to_be_bytes),
        ];
        for file in files {
            assert_eq!(decode(&file).as_deref(), Ok(TEXT), "{file:?}");
        }
        let latin_1: Vec<_> = TEXT.chars().map(|c| c as u8).collect();
        assert_eq!(decode(&latin_1), Ok(TEXT.replace('\u{e9}', "\u{fffd}")));
        for unmarked in [wide(TEXT, u16::to_le_bytes), wide(TEXT, u16::to_be_bytes)] {
            assert!(decode(&unmarked).unwrap_err().cause().contains("UTF-16 with no byte order"));
        }
    }

    #[test]
    fn binaries_are_named() {
        let cause = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
        assert!(cause(b"\x7fELF\x02\x01").contains("cubin"));
        assert!(cause(&0xBA55_ED50u32.to_le_bytes()).contains("fatbin"));
        assert!(cause(b"abc\ndef\0ghi").starts_with("line 2: a NUL byte"));
    }
}
