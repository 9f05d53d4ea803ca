//! File URIs. Servers spell them in many ways, so files are always keyed by path.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The URI of an absolute path.
pub(crate) fn from_path(path: &Path) -> String {
    if cfg!(windows) {
        return from_windows_path(&path.to_string_lossy());
    }
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
}

/// The absolute path that a `file:` URI names on this machine, if it names one.
#[cfg(unix)]
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    let (_, path) = host_and_path(uri).filter(|(host, _)| host.is_empty())?;
    Some(normalize(std::ffi::OsString::from_vec(path).as_ref()))
}

#[cfg(windows)]
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    Some(normalize(to_windows_path(uri)?.as_ref())).filter(|it| it.is_absolute())
}

/// The host is empty for this machine.
fn host_and_path(uri: &str) -> Option<(&str, Vec<u8>)> {
    let (scheme, rest) = uri.split_once(':')?;
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let is_local = authority.is_empty() || authority.eq_ignore_ascii_case("localhost");
    let is_file = scheme.eq_ignore_ascii_case("file") && path.starts_with('/');
    // `?` and `#` stay part of the name: servers leave them unescaped more often than they add a query.
    is_file.then(|| (if is_local { "" } else { authority }, percent_decode_str(path).collect()))
}

fn from_windows_path(path: &str) -> String {
    let encoded = percent_encode(path.replace('\\', "/").as_bytes(), ESCAPED).to_string();
    match encoded.strip_prefix("//") {
        Some(share) => format!("file://{share}"),
        None => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
    }
}

/// Servers spell the drive letter in either case, and escape its colon or not.
#[cfg(any(windows, test))]
fn to_windows_path(uri: &str) -> Option<String> {
    let (host, path) = host_and_path(uri)?;
    let mut path = String::from_utf8(path).ok()?.replace('/', "\\");
    if !host.is_empty() {
        return Some(format!(r"\\{}{path}", percent_decode_str(host).decode_utf8().ok()?));
    }
    path.get_mut(1..3).filter(|drive| drive.ends_with(':'))?.make_ascii_uppercase();
    Some(path.split_off(1))
}

/// Resolves `.` and `..` without asking the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_of_a_windows_path_names_one_file() {
        for uri in
            ["file:///C:/a%20b/c.rs", "file:///c%3A/a b/c.rs", "file://localhost/c%3a/a%20b/c.rs"]
        {
            assert_eq!(to_windows_path(uri).unwrap(), r"C:\a b\c.rs");
        }
        assert_eq!(from_windows_path(r"C:\a b\c.rs"), "file:///C:/a%20b/c.rs");
        assert_eq!(from_windows_path(r"\\host\share\é"), "file://host/share/%C3%A9");
        assert_eq!(to_windows_path("file://host/share/%C3%A9").unwrap(), r"\\host\share\é");
        assert_eq!(to_windows_path(&from_windows_path(r"\\wsl$\a\b")).unwrap(), r"\\wsl$\a\b");
        assert_eq!(to_windows_path("file:///é/no-drive"), None);
    }

    #[test]
    fn spellings_of_one_file_agree() {
        for uri in [
            "file:///p/%5Bid%5D/caf%C3%A9%20x.ts",
            "file:///p/[id]/café x.ts",
            "FILE://LocalHost/p/%5bid%5d/caf%c3%a9 x.ts",
            "file:/p/./q/..//[id]/café x.ts",
        ] {
            assert_eq!(to_path(uri), Some("/p/[id]/café x.ts".into()), "{uri}");
        }
    }

    #[test]
    fn a_bad_escape_stays_text() {
        assert_eq!(to_path("file:///p/100%/%zz%4"), Some("/p/100%/%zz%4".into()));
    }

    #[test]
    fn other_machines_and_schemes_name_no_file() {
        for uri in
            ["file://host/p", "file://localhost:80/p", "untitled:/p", "file:p", "file://", ""]
        {
            assert_eq!(to_path(uri), None, "{uri}");
        }
    }

    proptest! {
        #[test]
        fn any_name_survives_the_round_trip(name in prop::collection::vec(1u8.., 1..24)) {
            let path = normalize(&Path::new("/").join(PathBuf::from(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name))));
            let uri = from_path(&path);
            prop_assert!(uri.bytes().all(|byte| byte.is_ascii_graphic()));
            prop_assert_eq!(to_path(&uri), Some(path));
        }

        #[test]
        fn any_uri_gives_an_absolute_path_or_none(rest in "\\PC{0,20}") {
            let uri = format!("file:/{rest}");
            prop_assert!(to_path(&uri).is_none_or(|path| path.is_absolute()));
        }
    }
}
