//! Damages the daemon's replies on their way to its clients.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use super::binary::Binary;

/// Starts the daemon, and puts a relay in front of its socket that changes each reply.
pub fn garble_replies(binary: &Binary, garble: impl Fn(&str) -> String + Send + 'static) {
    binary.run("check a.toy");
    let run = fs::read_dir(binary.project.state_dir().join("run")).unwrap();
    let mut files = run.map(|entry| entry.unwrap().path());
    let socket = files.find(|path| path.extension().unwrap() == "sock").unwrap();
    let real = socket.with_extension("real");
    fs::rename(&socket, &real).unwrap();
    let relay = UnixListener::bind(socket).unwrap();
    std::thread::spawn(move || {
        for mut client in relay.incoming().flatten() {
            let (mut daemon, mut request) = (UnixStream::connect(&real).unwrap(), String::new());
            BufReader::new(&client).read_line(&mut request).unwrap();
            daemon.write_all(request.as_bytes()).unwrap();
            for reply in BufReader::new(daemon).lines().map_while(Result::ok) {
                // The client hangs up at the first line that it cannot understand.
                let _ = writeln!(client, "{}", garble(&reply));
            }
        }
    });
}

pub fn misspell(key: &'static str) -> impl Fn(&str) -> String {
    move |reply| reply.replace(&format!("\"{key}\":"), &format!("\"{key}x\":"))
}
