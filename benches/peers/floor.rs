//! The least that the requests can cost: a bare socket, no judging and no evidence.
//!
//! `floor ADDRESS FILE` sends a POST for each `PATH SIZE` line of the file.

use std::{
    env,
    error::Error,
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [address, file] = arguments.as_slice() else {
        return Err("usage: floor ADDRESS FILE".into());
    };
    let mut open = None;
    for line in fs::read_to_string(file)?.lines() {
        let (path, size) = line.split_once(' ').ok_or("a line must be PATH SIZE")?;
        let body = "a".repeat(size.parse()?);
        let request = format!(
            "POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {size}\r\n\r\n{body}"
        );
        let mut connection = match open.take() {
            Some(connection) => connection,
            None => BufReader::new(TcpStream::connect(address)?),
        };
        connection.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while connection.read_line(&mut head)? > "\r\n".len() {}
        // A 204 has no body, and after anything else nginx hangs up.
        open = head.starts_with("HTTP/1.1 204").then_some(connection);
    }
    Ok(())
}
