//! `Content-Length` framing.

use std::io;

use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::model::json::parse_leniently;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_LINE_BYTES: u64 = 64 << 10;

pub(crate) fn frame(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// The next message, or `None` at the end of the stream. Whatever else a server prints is skipped.
pub(crate) async fn read(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Value>> {
    let mut length = None;
    while let Some(line) = read_line(reader).await? {
        if let Some((_, number)) = line.to_ascii_lowercase().rsplit_once("content-length:") {
            length = number.trim().parse::<u64>().ok();
        } else if let Some(length) = length.take_if(|_| line.trim().is_empty()) {
            return read_body(reader, length).await.map(Some);
        }
    }
    Ok(None)
}

/// One line, or as much of it as is worth holding. Bad UTF-8 does not end the stream.
pub(crate) async fn read_line(
    reader: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let read = reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await?;
    Ok((read > 0).then(|| String::from_utf8_lossy(&line).into_owned()))
}

async fn read_body(reader: &mut (impl AsyncBufRead + Unpin), length: u64) -> io::Result<Value> {
    if length > MAX_MESSAGE_BYTES {
        return Err(io::Error::other(format!(
            "it sent a message of {length} bytes, and the limit is {} MB",
            MAX_MESSAGE_BYTES >> 20
        )));
    }
    let mut body = Vec::new();
    if (reader.take(length).read_to_end(&mut body).await? as u64) < length {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its last message was cut off"));
    }
    // Skipping a message could lose a publish and leave an earlier one standing as current.
    parse_leniently(&body)
        .map_err(|error| io::Error::other(format!("it sent a message that is not JSON ({error})")))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use serde_json::json;
    use tokio::io::BufReader;

    use super::*;

    fn read_all(bytes: &[u8], chunk: usize) -> io::Result<Vec<Value>> {
        let mut reader = BufReader::with_capacity(chunk, bytes);
        std::iter::from_fn(|| read(&mut reader).now_or_never().unwrap().transpose()).collect()
    }

    #[test]
    fn headers_may_vary_in_case_order_and_line_ending() {
        let bytes =
            b"content-length:1\nContent-Type: x\n\n1Content-Type: x\r\nCONTENT-LENGTH: 1\r\n\r\n2";
        assert_eq!(read_all(bytes, 8).unwrap(), [json!(1), json!(2)]);
    }

    #[test]
    fn a_huge_or_cut_off_message_is_an_error() {
        assert!(read_all(b"Content-Length: 99999999999\r\n\r\n", 8).is_err());
        assert!(read_all(b"Content-Length: 9\r\n\r\n1", 8).is_err());
    }

    #[test]
    fn a_broken_character_costs_only_itself() {
        let body = [br#""\ud83d \ud83d\ude00 \\ud83d "#.as_slice(), b"\xff\""].concat();
        let bytes = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat();
        assert_eq!(read_all(&bytes, 8).unwrap(), [json!("\u{fffd} 😀 \\ud83d \u{fffd}")]);
    }

    proptest! {
        #[test]
        fn messages_survive_junk_and_any_chunking(
            parts in prop::collection::vec((any::<Vec<u8>>(), any::<String>()), 0..6),
            chunk in 1..64usize,
        ) {
            let messages: Vec<_> = parts.iter().map(|(_, text)| json!({"text": text})).collect();
            let framed = parts.iter().zip(&messages).map(|((junk, _), message)| [junk.clone(), frame(message)].concat());
            prop_assert_eq!(read_all(&framed.collect::<Vec<_>>().concat(), chunk).unwrap(), messages);
        }

        #[test]
        fn no_body_panics(body in r#"(\\|u|d83d|de00|é|"){0,12}"#) {
            let bytes = format!("Content-Length: {}\r\n\r\n{body}", body.len());
            let messages = read_all(bytes.as_bytes(), 8);
            prop_assert!(messages.is_err() || messages.unwrap().len() == 1);
        }
    }
}
