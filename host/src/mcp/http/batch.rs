//! Batches, which revision 2025-03-26 demands and rmcp's server does not take.

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use rmcp::model::ProtocolVersion;
use rmcp::transport::common::http_header::{
    EVENT_STREAM_MIME_TYPE, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID, JSON_MIME_TYPE,
};

use super::Response;
use super::gate::{count, respond};
use super::tenant::Tenant;
use crate::mcp::frame::{self, Frame, Rejection};

/// Hands the messages over one by one, and joins their streams of events into one.
pub async fn answer(tenant: &Tenant, head: http::request::Parts, body: Bytes) -> Response {
    let messages = match check(&head, &body) {
        Ok(messages) => messages,
        Err(why) => return respond(StatusCode::BAD_REQUEST, JSON_MIME_TYPE, why.to_json()),
    };
    // The batch itself has paid for its first message.
    if let Err(refusal) = messages.iter().skip(1).try_for_each(|_| count(tenant)) {
        return *refusal;
    }
    let mut streams = Vec::new();
    for message in messages {
        let response = tenant.answer(head.clone(), message).await;
        if response.headers().get(CONTENT_TYPE).is_some_and(|it| it == EVENT_STREAM_MIME_TYPE) {
            streams.push(BodyStream::new(response.into_body()));
        } else if response.status() != StatusCode::ACCEPTED {
            return response;
        }
    }
    if streams.is_empty() {
        return respond(StatusCode::ACCEPTED, JSON_MIME_TYPE, "");
    }
    // Each frame of these bodies is one whole event, so they can be mixed.
    let events = StreamBody::new(futures::stream::select_all(streams)).boxed_unsync();
    respond(StatusCode::OK, EVENT_STREAM_MIME_TYPE, "").map(|_| events)
}

/// The batch's messages, if all are sound. So none runs in a batch that is refused for another.
fn check(head: &http::request::Parts, body: &Bytes) -> Result<Vec<Bytes>, Rejection> {
    // That revision has no such header, and every later one requires it.
    let revision = head.headers.get(HEADER_MCP_PROTOCOL_VERSION);
    let allowed = revision.is_none_or(|it| it == ProtocolVersion::V_2025_03_26.as_str());
    let messages = frame::batch(body, allowed)?;
    if !head.headers.contains_key(HEADER_SESSION_ID) {
        return Err(Rejection::invalid(None, "a batch needs a session; send `initialize` alone"));
    }
    let sound = |message: &serde_json::value::RawValue| {
        let bytes = message.get().as_bytes();
        match frame::parse(bytes) {
            Frame::Message(_) => Some(Ok(body.slice_ref(bytes))),
            Frame::Rejected(why) => Some(Err(why)),
            Frame::Ignored => None,
        }
    };
    messages.into_iter().filter_map(sound).collect()
}
