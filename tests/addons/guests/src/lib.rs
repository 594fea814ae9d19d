//! Plain HTTP for the guests, with no redirects followed.

use std::io::{Read, Write};

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    Fields, FutureIncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
};

/// Begins a GET or, with a body, a POST.
pub fn begin(url: &str, body: &[u8]) -> Result<FutureIncomingResponse, String> {
    let rest = url.strip_prefix("http://").unwrap();
    let (authority, path) = rest.split_at(rest.find('/').unwrap());
    let length = [("content-length".to_owned(), body.len().to_string().into_bytes())];
    let request = OutgoingRequest::new(Fields::from_list(&length).unwrap());
    request.set_method(&if body.is_empty() { Method::Get } else { Method::Post }).unwrap();
    request.set_scheme(Some(&Scheme::Http)).unwrap();
    request.set_authority(Some(authority)).unwrap();
    request.set_path_with_query(Some(path)).unwrap();
    let outgoing = request.body().unwrap();
    let pending = outgoing_handler::handle(request, None).map_err(|error| error.to_string())?;
    let written = outgoing.write().unwrap().write_all(body);
    written.map_err(|error| error.to_string())?;
    // A request that has already failed says why when it is awaited.
    let _ = OutgoingBody::finish(outgoing, None);
    Ok(pending)
}

/// Gives the status and the body.
pub fn send(url: &str, body: &[u8]) -> Result<(u16, Vec<u8>), String> {
    let pending = begin(url, body)?;
    pending.subscribe().block();
    let response = pending.get().unwrap().unwrap().map_err(|error| error.to_string())?;
    let (incoming, mut bytes) = (response.consume().unwrap(), Vec::new());
    let read = incoming.stream().unwrap().read_to_end(&mut bytes);
    read.map_err(|error| error.to_string())?;
    Ok((response.status(), bytes))
}
