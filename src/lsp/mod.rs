//! The wire: framing, JSON-RPC, the process and the documents. Knows no server by name.

pub(crate) mod client;
pub(crate) mod decode;
mod error;
pub(crate) mod features;
pub(crate) mod framing;
mod handshake;
pub(crate) mod lookup;
pub(crate) mod process;
mod rpc;
pub(crate) mod state;

pub use self::error::ServerError;
