//! Reads one JSON-RPC frame, and says precisely what is wrong with a bad one.

use std::fmt;

use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage,
    ClientRequest, ErrorData, InitializeRequestParams, JsonRpcMessage, JsonRpcVersion2_0,
    RequestId,
};
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// The most messages in one batch, whose replies are all held until the last is ready.
const BATCH_MESSAGES: usize = 256;

pub enum Frame {
    Message(Box<ClientJsonRpcMessage>),
    Rejected(Rejection),
    /// A notification or response that cannot be read. Neither may be answered.
    Ignored,
}

/// An error for a frame that never reaches the handler.
pub struct Rejection {
    id: Option<RequestId>,
    error: Box<ErrorData>,
}

impl Rejection {
    pub fn new(id: Option<RequestId>, error: ErrorData) -> Self {
        Self { id, error: Box::new(error) }
    }

    pub fn invalid(id: Option<RequestId>, reason: impl Into<String>) -> Self {
        Self::new(id, ErrorData::invalid_request(reason.into(), None))
    }

    fn not_json(cause: impl fmt::Display) -> Self {
        Self::new(None, ErrorData::parse_error(format!("not JSON: {cause}"), None))
    }

    /// JSON-RPC wants `"id": null` where the id is unknown; rmcp would leave it out.
    pub fn to_json(&self) -> Vec<u8> {
        json!({"jsonrpc": "2.0", "id": self.id, "error": self.error}).to_string().into_bytes()
    }
}

/// Why a request of more than `limit` bytes is refused.
pub fn too_large(limit: usize) -> String {
    format!("a request may be at most {} MiB (limits.request_mib in policy)", limit >> 20)
}

/// `bytes` without a byte order mark and the white space around it.
pub fn trim(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii()
}

/// Reads a trimmed frame that is not a batch.
pub fn parse(bytes: &[u8]) -> Frame {
    let parsed = str::from_utf8(bytes).map_err(Rejection::not_json).and_then(|text| {
        if !text.starts_with('{') {
            return Err(misshapen(text, "a message is a JSON object"));
        }
        tool_call(text).map_or_else(|| any_message(text), |call| Ok(Some(call)))
    });
    match parsed {
        Ok(Some(message)) => Frame::Message(Box::new(message)),
        Ok(None) => Frame::Ignored,
        Err(rejection) => Frame::Rejected(rejection),
    }
}

/// A well-formed `tools/call`, in one pass. rmcp's parser copies a frame once for every kind of
/// request that it tries, which would cost more than running a small tool.
fn tool_call(text: &str) -> Option<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        #[serde(rename = "jsonrpc")]
        _version: JsonRpcVersion2_0,
        #[serde(rename = "method")]
        _method: CallToolRequestMethod,
        id: RequestId,
        params: CallToolRequestParams,
    }
    let Call { id, mut params, .. } = serde_json::from_str(text).ok()?;
    let meta = params.meta.take();
    let mut request = CallToolRequest::new(params);
    if let Some(meta) = meta {
        request.extensions.insert(meta);
    }
    Some(JsonRpcMessage::request(request.into(), id))
}

/// A frame's members, unread, so that no depth or content can hide its id.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    jsonrpc: Option<&'a RawValue>,
    method: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

/// Tells a member that is `null` from one that is absent.
fn present<'de, D: Deserializer<'de>>(member: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(member).map(Some)
}

fn read<'a, T: Deserialize<'a>>(member: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(member?.get()).ok()
}

fn any_message(text: &str) -> Result<Option<ClientJsonRpcMessage>, Rejection> {
    let envelope: Envelope = serde_json::from_str(text).map_err(|error| misshapen(text, error))?;
    let id: Option<RequestId> = read(envelope.id);
    let is_response = envelope.result.is_some() || envelope.error.is_some();
    if is_response && envelope.method.is_none() {
        // Whoever waits for an unreadable answer should not wait for its time limit.
        let unreadable = ErrorData::invalid_request("the response cannot be read", None);
        let fallback = id.map(|id| JsonRpcMessage::error(unreadable, Some(id)));
        return Ok(serde_json::from_str(text).ok().or(fallback));
    }
    let Some(method) = read::<String>(envelope.method) else {
        return Err(Rejection::invalid(id, "a request needs a `method` that is a string"));
    };
    if envelope.id.is_none() {
        return Ok(serde_json::from_str(text).ok());
    }
    let fault = if id.is_none() {
        "`id` must be a string or an integer"
    } else if read::<JsonRpcVersion2_0>(envelope.jsonrpc).is_none() {
        "`jsonrpc` must be \"2.0\""
    } else if is_response {
        "a request has no `result` or `error`"
    } else if envelope.params.is_some_and(|params| !params.get().starts_with(['{', '['])) {
        "`params` must be an object"
    } else {
        return request(text).map(Some).map_err(|cause| {
            let reason = format!("invalid parameters for {method}: {cause}");
            Rejection::new(id, ErrorData::invalid_params(reason, None))
        });
    };
    Err(Rejection::invalid(id, fault))
}

fn request(text: &str) -> serde_json::Result<ClientJsonRpcMessage> {
    let message = serde_json::from_str(text)?;
    // rmcp takes a bad `initialize` for an unknown method, and would blame a missing `_meta`.
    if let JsonRpcMessage::Request(request) = &message
        && let ClientRequest::CustomRequest(custom) = &request.request
        && custom.method == "initialize"
    {
        InitializeRequestParams::deserialize(custom.params.as_ref().unwrap_or(&Value::Null))?;
    }
    Ok(message)
}

/// -32600 for JSON of the wrong shape, -32700 for anything else.
fn misshapen(text: &str, reason: impl fmt::Display) -> Rejection {
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Rejection::invalid(None, reason.to_string()),
        Err(cause) => Rejection::not_json(cause),
    }
}

/// The messages of a trimmed frame that starts with `[`.
pub fn batch(bytes: &[u8], allowed: bool) -> Result<Vec<&RawValue>, Rejection> {
    let count =
        serde_json::from_slice::<Vec<IgnoredAny>>(bytes).map_err(Rejection::not_json)?.len();
    if !allowed {
        return Err(Rejection::invalid(None, "only revision 2025-03-26 has batches"));
    }
    if !(1..=BATCH_MESSAGES).contains(&count) {
        let reason = format!("a batch holds 1 to {BATCH_MESSAGES} messages");
        return Err(Rejection::invalid(None, reason));
    }
    serde_json::from_slice(bytes).map_err(Rejection::not_json)
}

/// The id of a frame of which only the start is known.
pub fn id_at_start(start: &[u8]) -> Option<RequestId> {
    struct Search<'a>(&'a mut Option<RequestId>);

    impl<'de> de::Visitor<'de> for Search<'_> {
        type Value = ();

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(name) = members.next_key::<String>()? {
                if name == "id" {
                    let id = members.next_value()?;
                    // Only what follows shows that a number was not cut short.
                    members.next_key::<IgnoredAny>()?;
                    *self.0 = Some(id);
                    break;
                }
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    // The text is cut short, so this ends in an error whether or not it met the id.
    let _ = serde_json::Deserializer::from_slice(trim(start)).deserialize_map(Search(&mut id));
    id
}

/// The id of a frame of which only the end is known. The TypeScript SDK writes it last.
pub fn id_at_end(end: &[u8]) -> Option<RequestId> {
    memchr::memmem::rfind_iter(end, b"\"id\"").find_map(|at| {
        // This parses only if the member belongs to the outermost object.
        let object = [b"{", &end[at..]].concat();
        read(serde_json::from_slice::<Envelope>(&object).ok()?.id)
    })
}
