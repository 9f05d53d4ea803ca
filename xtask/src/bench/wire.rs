//! The least that speaks LSP. It shares no code with aftercheck.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub const PATIENCE: Duration = Duration::from_mins(2);

pub struct Wire {
    server: Child,
    messages: mpsc::Receiver<Value>,
    settings: Value,
    requests: u64,
}

impl Wire {
    pub fn new(command: &mut Command, settings: Value) -> Result<Self> {
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut output = BufReader::new(server.stdout.take().context("no pipe")?);
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        Ok(Self { server, messages, settings, requests: 0 })
    }

    pub fn notify(&mut self, method: &str, params: &Value) -> Result<()> {
        self.send(json!({"method": method, "params": params}))
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}))?;
        loop {
            let mut message = self.receive(PATIENCE)?.context("the server does not answer")?;
            if message["id"] == self.requests && message["method"].is_null() {
                return Ok(message["result"].take());
            }
        }
    }

    /// The next message, which is answered if it is a request.
    pub fn receive(&mut self, limit: Duration) -> Result<Option<Value>> {
        let Ok(message) = self.messages.recv_timeout(limit) else { return Ok(None) };
        if message["method"].is_string() && !message["id"].is_null() {
            let setting =
                |item: &Value| self.settings[item["section"].as_str().unwrap_or_default()].clone();
            let result = message["params"]["items"]
                .as_array()
                .map(|items| items.iter().map(setting).collect::<Value>());
            self.send(json!({"id": message["id"], "result": result}))?;
        }
        Ok(Some(message))
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        let (input, body) = (self.server.stdin.as_mut().context("no pipe")?, message.to_string());
        Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }
}

impl Drop for Wire {
    /// Its children end when their input does.
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let headers = output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    serde_json::from_slice(&{
        let mut body = Vec::new();
        output.take(length).read_to_end(&mut body).ok()?;
        body
    })
    .ok()
}
