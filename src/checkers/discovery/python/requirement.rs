//! One dependency of a Python project, as its manifests write it.

/// The name at the start of a requirement, in the one spelling of PEP 503.
pub(crate) fn required_name(requirement: &str) -> String {
    let mut words = requirement.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    words.next().unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}
