//! Builds a snippet from templates.
//!
//! A template is statements that end in `;`, and labels that end in `:`, with these short forms:
//!
//! | Form | Stands for |
//! |---|---|
//! | `#p_x`, `#h_x`, `#r_x`, `#d_x`, `#q_x` | the snippet's register `x`: a predicate, or 16, 32, 64 or 128 bits |
//! | `#w_x` | the one of the value's width. A byte takes 16 bits; 16 bytes take `#d_x` and `#d_x_hi` |
//! | `.bW`, `.uW`, `.sW`, `.fW` | that width |
//! | `.T` | `.sW` or `.uW`, as the value is signed or not |
//! | `^x` | the snippet's label `x` |

use super::Type;
use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};
use core::fmt::{self, Write};

/// The prefix of every register that a snippet declares.
pub(super) const RESERVED: &str = "%as_";

/// The prefix of every label.
pub(super) const LABEL: &str = "$as_";

const CLASSES: [(char, &str); 5] =
    [('p', "pred"), ('h', "b16"), ('r', "b32"), ('d', "b64"), ('q', "b128")];

/// Statements to paste into a kernel: PTX, or inline assembly that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    text: String,
    version: u32,
}

impl Snippet {
    /// The statements, one on each line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The least `.version` of a module that holds the snippet, as major and minor.
    pub fn ptx_version(&self) -> (u32, u32) {
        (self.version / 10, self.version % 10)
    }

    pub(super) fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }
}

impl fmt::Display for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub(super) struct Text {
    ty: Type,
    lines: Vec<String>,
    declared: BTreeSet<String>,
    /// Registers for which one of the caller's stands.
    aliases: BTreeMap<String, String>,
    labels: u32,
    version: u32,
}

/// Adds a template to a [`Text`], with `format!`'s arguments.
macro_rules! put {
    ($text:expr, $($template:tt)*) => {{
        let template = alloc::format!($($template)*);
        $text.put(&template)
    }};
}
pub(super) use put;

impl Text {
    pub(super) fn new(ty: Type, version: u32) -> Self {
        let (lines, declared, aliases) = Default::default();
        Self { ty, lines, declared, aliases, labels: 0, version }
    }

    pub(super) fn needs(&mut self, version: u32) {
        self.version = self.version.max(version);
    }

    /// A label that is new in this snippet.
    pub(super) fn label(&mut self, name: &str) -> String {
        self.labels += 1;
        format!("^{name}{}", self.labels)
    }

    /// From now on, the caller's register `theirs` stands for `ours`, which starts with `#`.
    pub(super) fn alias(&mut self, ours: &str, theirs: &str) {
        self.aliases.insert(self.widths(ours).split_off(1), theirs.into());
    }

    pub(super) fn put(&mut self, template: &str) {
        for statement in self.widths(template).split_inclusive([';', ':']) {
            let mut parts = statement.trim().split('#');
            let mut line = parts.next().unwrap_or_default().replace('^', LABEL);
            for part in parts {
                let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                let (name, rest) = part.split_at(end.unwrap_or(part.len()));
                line += &self.register(name);
                line += &rest.replace('^', LABEL);
            }
            self.lines.extend((!line.is_empty()).then_some(line));
        }
    }

    fn widths(&self, template: &str) -> String {
        let (class, bits) = match self.ty.size() {
            1 | 2 => ("#h_", 16),
            4 => ("#r_", 32),
            _ => ("#d_", 64),
        };
        let signed = template.replace(".T ", if self.ty.is_signed() { ".sW " } else { ".uW " });
        ['b', 'u', 's', 'f'].iter().fold(signed.replace("#w_", class), |text, kind| {
            text.replace(&format!(".{kind}W"), &format!(".{kind}{bits}"))
        })
    }

    fn register(&mut self, name: &str) -> String {
        self.aliases.get(name).cloned().unwrap_or_else(|| {
            self.declared.insert(name.into());
            format!("{RESERVED}{name}")
        })
    }

    pub(super) fn finish(self) -> Snippet {
        let mut lines = Vec::new();
        for (class, ty) in CLASSES {
            let names = self.declared.iter().filter(|name| name.starts_with(class));
            let names: Vec<_> = names.map(|name| format!("{RESERVED}{name}")).collect();
            lines.extend((!names.is_empty()).then(|| format!(".reg .{ty} {};", names.join(", "))));
        }
        let has_scope = !lines.is_empty();
        let mut text = String::from(if has_scope { "{\n" } else { "" });
        for line in lines.iter().chain(&self.lines) {
            let indent = if has_scope && !line.ends_with(':') { "    " } else { "" };
            // Writing to a `String` cannot fail.
            let _ = writeln!(text, "{indent}{line}");
        }
        text += if has_scope { "}\n" } else { "" };
        Snippet { text, version: self.version }
    }
}
