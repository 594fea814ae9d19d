//! A web server on loopback that counts its connections.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Request {
    pub path: String,
    /// In lower case.
    pub headers: String,
    pub body: Vec<u8>,
}

/// The status line's end and any headers, then the body.
pub type Response = (String, Vec<u8>);

pub fn ok(body: impl Into<Vec<u8>>) -> Response {
    ("200 OK".to_owned(), body.into())
}

pub fn redirect(to: &str) -> Response {
    (format!("302 Found\r\nLocation: {to}"), Vec::new())
}

/// Promises `length` bytes. The server's own headers follow as the start of them, and no more comes.
pub fn unfinished(length: usize) -> Response {
    (format!("200 OK\r\nContent-Length: {length}\r\n\r\n"), Vec::new())
}

pub struct Server {
    pub port: u16,
    connections: Arc<AtomicUsize>,
}

impl Server {
    pub fn start(answer: impl Fn(Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { port: listener.local_addr().unwrap().port(), connections: Arc::default() };
        let (connections, answer) = (server.connections.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                connections.fetch_add(1, Ordering::SeqCst);
                let answer = answer.clone();
                std::thread::spawn(move || serve(stream, &*answer));
            }
        });
        server
    }

    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host())
    }

    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

fn serve(mut stream: TcpStream, answer: &dyn Fn(Request) -> Response) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers =
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n").to_lowercase();
    let length =
        headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let (status, body) = answer(Request { path, headers, body });
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body].concat()).ok()?;
    // The client hangs up first, so that an unfinished body is a pause and not an end.
    std::io::copy(&mut stream, &mut std::io::sink()).ok().map(drop)
}
