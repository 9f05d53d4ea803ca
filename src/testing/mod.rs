//! A scriptable language server, for tests of timing and faults.
//!
//! It checks a toy language, in which each line is one statement:
//!
//! | Statement | Effect |
//! |---|---|
//! | `error TEXT`, `warning TEXT` | A problem with that message, wherever the word stands in the line. |
//! | `def NAME` | Declares a name for all files with the same extension. |
//! | `use NAME` | An error unless some file declares the name. |
//! | `item`, `max N` | `max` is an error if all files together have more than `N` items. |
//! | `syntax` | An error that hides all others in its file. |
//! | `wait PATH` | Holds the answer back until that file exists. |
//! | `crash` | Ends the server. |
//! | `misbehave` | Sets off the script's [`Fault`]. |
//!
//! ```
//! use aftercheck::testing::Script;
//! use aftercheck::{LanguageServer, ServerOptions};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), aftercheck::ServerError> {
//! let (reader, writer) = Script::pull().connect();
//! let server = LanguageServer::attach(reader, writer, ServerOptions::new("/project")).await?;
//! server.open("a.toy", "toy", "use missing")?;
//! assert_eq!(server.diagnostics("a.toy").await?.diagnostics.len(), 1);
//! # Ok(())
//! # }
//! ```
//!
//! For a [`Workspace`](crate::Workspace), which starts processes, the binary
//! `aftercheck-fake-server` takes a script as its argument, in JSON.

mod faults;
mod language;
#[cfg(feature = "cli")]
mod restart;
mod script;

pub use self::faults::Fault;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use self::restart::saved_and_loaded;
pub use self::script::{Channel, Script};
