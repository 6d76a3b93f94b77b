//! A minimal HTTP/1.1 server side. It is handwritten so that a reply can be delayed, endless or truncated.

use std::io::{self, BufRead, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use crate::call::Call;
use crate::reply::{BodyEnd, Reply};

/// Reads one request. Returns `None` if the client has closed the connection.
pub(crate) fn read_request(reader: &mut impl BufRead) -> io::Result<Option<Call>> {
    let mut lines = reader.lines();
    let Some(first) = lines.next().transpose()? else { return Ok(None) };
    let mut call = Call { path: first.split(' ').nth(1).unwrap_or_default().to_owned(), ..Call::default() };
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        call.headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let mut body = vec![0; call.get_header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body)?;
    call.body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Some(call))
}

/// Writes `reply`. Returns whether the connection can be reused.
pub(crate) fn write_reply(mut stream: &TcpStream, reply: &Reply) -> io::Result<bool> {
    thread::sleep(reply.delay);
    let mut bytes = format!("HTTP/1.1 {} Mock\r\n", reply.status).into_bytes();
    for (name, value) in &reply.headers {
        write!(bytes, "{name}: {value}\r\n")?;
    }
    match reply.body_end {
        BodyEnd::Endless => write!(bytes, "connection: close\r\n\r\n")?,
        _ => write!(bytes, "content-length: {}\r\n\r\n", reply.body.len())?,
    }
    bytes.extend(&reply.body[..reply.body.len() / if reply.body_end == BodyEnd::Truncated { 2 } else { 1 }]);
    stream.write_all(&bytes)?;
    if reply.body_end == BodyEnd::Endless {
        loop {
            thread::sleep(Duration::from_millis(20));
            stream.write_all(b" \n")?;
        }
    }
    Ok(reply.body_end == BodyEnd::Complete)
}
