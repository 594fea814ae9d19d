//! What a tool can return.

use schemars::JsonSchema;
use serde::Serialize;

use crate::bindings::exports::toolcell::tool::tools::{BlobResource, Media, TextResource};
use crate::{Content, Error, Reply, Result, ensure, schema};

/// A tool's return type: text, one or several [`Content`] blocks, [`Structured`] data, a whole
/// [`Reply`], nothing, or a `Result` of one of these.
pub trait IntoReply {
    fn into_reply(self) -> Result<Reply>;

    /// The JSON Schema of the reply's structured data, if it has any.
    fn output_schema() -> Option<String> {
        None
    }
}

/// A struct returned as structured data, with an output schema. The reply repeats it as text,
/// since some clients show the model only that.
#[derive(Debug, Clone, PartialEq)]
pub struct Structured<T>(pub T);

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn image(data: Vec<u8>, mime_type: &str) -> Self {
        Self::Image(Media { data, mime_type: mime_type.into() })
    }

    pub fn audio(data: Vec<u8>, mime_type: &str) -> Self {
        Self::Audio(Media { data, mime_type: mime_type.into() })
    }

    pub fn text_resource(uri: &str, text: String, mime_type: &str) -> Self {
        let mime_type = Some(mime_type.into());
        Self::TextResource(TextResource { uri: uri.into(), mime_type, text })
    }

    pub fn blob_resource(uri: &str, data: Vec<u8>, mime_type: &str) -> Self {
        let mime_type = Some(mime_type.into());
        Self::BlobResource(BlobResource { uri: uri.into(), mime_type, data })
    }
}

impl IntoReply for Reply {
    fn into_reply(self) -> Result<Reply> {
        Ok(self)
    }
}

impl IntoReply for Vec<Content> {
    fn into_reply(self) -> Result<Reply> {
        Ok(Reply { content: self, structured: None })
    }
}

impl IntoReply for Content {
    fn into_reply(self) -> Result<Reply> {
        vec![self].into_reply()
    }
}

impl IntoReply for String {
    fn into_reply(self) -> Result<Reply> {
        Content::Text(self).into_reply()
    }
}

impl IntoReply for &str {
    fn into_reply(self) -> Result<Reply> {
        Content::text(self).into_reply()
    }
}

impl IntoReply for () {
    fn into_reply(self) -> Result<Reply> {
        Vec::new().into_reply()
    }
}

impl<T: Serialize + JsonSchema> IntoReply for Structured<T> {
    fn into_reply(self) -> Result<Reply> {
        let json = serde_json::to_string(&self.0)?;
        ensure!(json.starts_with('{'), "structured data must be an object; wrap it in a struct");
        Ok(Reply { content: vec![Content::text(&json)], structured: Some(json) })
    }

    fn output_schema() -> Option<String> {
        Some(schema::of_output::<T>().to_string())
    }
}

impl<T: IntoReply, E: Into<Error>> IntoReply for Result<T, E> {
    fn into_reply(self) -> Result<Reply> {
        self.map_err(Into::into)?.into_reply()
    }

    fn output_schema() -> Option<String> {
        T::output_schema()
    }
}
