//! From the bytes of a file to PTX text, whatever an editor or a tool did to its encoding.

use crate::program::{LoadError, limits};

const PASS_PTX: &str =
    "pass PTX text: compile with `nvcc -ptx`, or extract it with `cuobjdump -ptx`";

/// Decodes UTF-8, UTF-16 or Latin-1, and drops a byte order mark and closing NULs.
/// Every line of the result ends in a bare line feed.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, LoadError> {
    if let Some(kind) = binary_kind(bytes) {
        return Err(LoadError::whole_file(format!("this is {kind}, not PTX"), PASS_PTX));
    }
    if bytes.len() > limits::FILE_BYTES {
        let cause = format!("the module is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(LoadError::whole_file(cause, "split it, or compile it without debug sections"));
    }
    let mut text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // PTX starts with ASCII, which shows UTF-16 that has no mark.
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        },
    };
    text.truncate(text.trim_end_matches(|c: char| c == '\0' || c.is_ascii_whitespace()).len());
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if let Some(nul) = text.find('\0') {
        let line = 1 + text[..nul].matches('\n').count() as u32;
        return Err(LoadError::at(line, "a NUL byte shows that this is not text", PASS_PTX));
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
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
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
            TEXT.chars().map(|c| c as u8).collect(),
            wide(&marked, u16::to_le_bytes),
            wide(&marked, u16::to_be_bytes),
            wide(TEXT, u16::to_le_bytes),
            wide(TEXT, u16::to_be_bytes),
        ];
        for file in files {
            assert_eq!(decode(&file).as_deref(), Ok(TEXT), "{file:?}");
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
