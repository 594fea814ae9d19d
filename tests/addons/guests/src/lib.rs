//! Plain HTTP for the guests, with no redirects followed.

use std::io::{Read, Write};

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    Fields, FutureIncomingResponse, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
};

/// What is unusual about a request.
#[derive(Default)]
pub struct Manner {
    pub is_connect: bool,
    /// Of one more header's value.
    pub header_bytes: usize,
    pub first_byte_ms: Option<u64>,
    pub between_bytes_ms: Option<u64>,
}

/// Begins a GET or, with a body, a POST.
pub fn begin(url: &str, body: &[u8], manner: &Manner) -> Result<FutureIncomingResponse, String> {
    let rest = url.strip_prefix("http://").unwrap();
    let (authority, path) = rest.split_at(rest.find('/').unwrap());
    let headers = [
        ("content-length".to_owned(), body.len().to_string().into_bytes()),
        ("filler".to_owned(), vec![b'x'; manner.header_bytes]),
    ];
    let request =
        OutgoingRequest::new(Fields::from_list(&headers).map_err(|error| error.to_string())?);
    let method = if body.is_empty() { Method::Get } else { Method::Post };
    request.set_method(&if manner.is_connect { Method::Connect } else { method }).unwrap();
    let (options, nanoseconds) = (RequestOptions::new(), |ms| ms * 1_000_000);
    options.set_first_byte_timeout(manner.first_byte_ms.map(nanoseconds)).unwrap();
    options.set_between_bytes_timeout(manner.between_bytes_ms.map(nanoseconds)).unwrap();
    request.set_scheme(Some(&Scheme::Http)).unwrap();
    request.set_authority(Some(authority)).unwrap();
    request.set_path_with_query(Some(path)).unwrap();
    let outgoing = request.body().unwrap();
    let pending =
        outgoing_handler::handle(request, Some(options)).map_err(|error| error.to_string())?;
    let written = outgoing.write().unwrap().write_all(body);
    written.map_err(|error| error.to_string())?;
    // A request that has already failed says why when it is awaited.
    let _ = OutgoingBody::finish(outgoing, None);
    Ok(pending)
}

/// Gives the status and the body.
pub fn send(url: &str, body: &[u8]) -> Result<(u16, Vec<u8>), String> {
    finish(begin(url, body, &Manner::default())?)
}

pub fn finish(pending: FutureIncomingResponse) -> Result<(u16, Vec<u8>), String> {
    pending.subscribe().block();
    let response = pending.get().unwrap().unwrap().map_err(|error| error.to_string())?;
    let (incoming, mut bytes) = (response.consume().unwrap(), Vec::new());
    let read = incoming.stream().unwrap().read_to_end(&mut bytes);
    read.map_err(|error| error.to_string())?;
    Ok((response.status(), bytes))
}
