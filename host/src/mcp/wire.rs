//! Puts tools, replies and refusals in the shape that a revision knows.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{
    CallToolResult, ContentBlock, ErrorData, MetaObject, ProtocolVersion, ResourceContents, Tool,
    ToolAnnotations,
};

use crate::call::{Content, Listing, Reply};
use crate::refusal::{Refusal, Word};

/// The member of a result's `_meta` that holds a refusal's word.
pub const REFUSAL: &str = "toolcell/refusal";

fn has_structured_output(revision: &ProtocolVersion) -> bool {
    *revision >= ProtocolVersion::V_2025_06_18
}

pub fn tool(listing: Listing, revision: &ProtocolVersion) -> Tool {
    let mut hints = ToolAnnotations::new().read_only(listing.read_only);
    hints.destructive_hint = (!listing.read_only).then_some(true);
    let mut tool = Tool::new(listing.name, listing.description, listing.input_schema);
    // Sent at 2024-11-05 too, whose clients pass over what they do not know.
    tool.annotations = Some(hints.open_world(listing.open_world));
    tool.output_schema = listing.output_schema.filter(|_| has_structured_output(revision));
    tool
}

pub fn reply(reply: Reply, revision: &ProtocolVersion) -> CallToolResult {
    let blocks = reply.content.into_iter().map(|content| block(content, revision));
    let mut result = CallToolResult::success(blocks.collect());
    if let Some(structured) = reply.structured {
        // Some hosts give the model only the text.
        if !result.content.iter().any(|block| block.as_text().is_some()) {
            result.content.push(ContentBlock::text(structured.to_string()));
        }
        result.structured_content = has_structured_output(revision).then_some(structured);
    }
    result
}

fn block(content: Content, revision: &ProtocolVersion) -> ContentBlock {
    let base64 = |data: Vec<u8>| BASE64_STANDARD.encode(data);
    let blob = |uri, mime_type, data| {
        let blob = base64(data);
        let contents = ResourceContents::BlobResourceContents { uri, mime_type, blob, meta: None };
        ContentBlock::resource(contents)
    };
    match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(image) => ContentBlock::image(base64(image.data), image.mime_type),
        // The first revision has no audio block, and its clients reject a result that holds one.
        Content::Audio(audio) if *revision < ProtocolVersion::V_2025_03_26 => {
            blob("toolcell:audio".to_owned(), Some(audio.mime_type), audio.data)
        }
        Content::Audio(audio) => ContentBlock::audio(base64(audio.data), audio.mime_type),
        Content::BlobResource(it) => blob(it.uri, it.mime_type, it.data),
        Content::TextResource(it) => {
            ContentBlock::resource(ResourceContents::TextResourceContents {
                uri: it.uri,
                mime_type: it.mime_type,
                text: it.text,
                meta: None,
            })
        }
    }
}

/// Invalid arguments are a protocol error through 2025-06-18, and a result from then on.
pub fn refusal(refusal: &Refusal, revision: &ProtocolVersion) -> Result<CallToolResult, ErrorData> {
    if refusal.word == Word::Invalid && *revision <= ProtocolVersion::V_2025_06_18 {
        return Err(ErrorData::invalid_params(refusal.to_string(), None));
    }
    let mut meta = MetaObject::new();
    meta.insert(REFUSAL.to_owned(), refusal.word.as_str().into());
    let mut result = CallToolResult::error(vec![ContentBlock::text(refusal.to_string())]);
    result.meta = Some(meta);
    Ok(result)
}
