//! One end of a conversation in lines of JSON-RPC.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::AMPLE;

pub struct Peer {
    writer: Box<dyn Write>,
    lines: mpsc::Receiver<String>,
}

impl Peer {
    pub fn new(reader: impl Read + Send + 'static, writer: impl Write + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { writer: Box::new(writer), lines }
    }

    pub fn of(child: &mut Child) -> Self {
        Self::new(child.stdout.take().unwrap(), child.stdin.take().unwrap())
    }

    pub fn say(&mut self, line: impl std::fmt::Display) {
        self.writer.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn line(&self) -> String {
        self.lines.recv_timeout(AMPLE).unwrap()
    }

    pub fn hear(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    pub fn request(&mut self, id: u32, method: &str, params: &Value) {
        self.say(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }

    #[cfg(unix)]
    pub fn reply(&mut self, request: &Value, result: &Value) {
        self.say(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }

    pub fn call(&mut self, method: &str, params: &Value) -> Value {
        self.request(900, method, params);
        let response = self.hear();
        assert_eq!(response["id"], 900, "{response}");
        response
    }
}
