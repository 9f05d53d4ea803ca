//! What TypeScript's numbered errors are about.

use crate::model::diagnostic::Diagnostic;

/// Whether it is the scanner's or the parser's.
pub(super) fn is_of_syntax(error: &Diagnostic) -> bool {
    code(error).is_some_and(|code| (1002..1200).contains(&code))
}

pub(super) fn is_of_implicit_any(error: &Diagnostic) -> bool {
    code(error).is_some_and(|code| (7000..7100).contains(&code))
}

pub(super) fn code(error: &Diagnostic) -> Option<u32> {
    error.code.as_deref()?.parse().ok()
}
