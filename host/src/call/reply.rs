//! Holds a reply to its limits, and adds what the host has to say.

use std::sync::Arc;

use super::{Content, Outcome, Reply};
use crate::policy::Limits;
use crate::refusal::Refusal;
use crate::sandbox::Ran;
use crate::text::{escape, head};
use crate::workspace::Workspace;

/// No reply needs more, and each costs a client work however small it is.
const MAX_BLOCKS: usize = 1000;
/// Of the files that lost a hard link, in the notice.
const MAX_NAMED: usize = 5;

/// What cannot be cut must fit, and is checked before anything is committed.
pub fn check_size(reply: &Reply, limits: &Limits) -> Result<(), Refusal> {
    let bytes = |block: &Content| match block {
        Content::Text(_) => 0,
        Content::Image(media) | Content::Audio(media) => media.data.len() + media.mime_type.len(),
        Content::TextResource(resource) => {
            resource.text.len()
                + resource.uri.len()
                + resource.mime_type.as_ref().map_or(0, String::len)
        }
        Content::BlobResource(resource) => {
            resource.data.len()
                + resource.uri.len()
                + resource.mime_type.as_ref().map_or(0, String::len)
        }
    };
    if reply.content.len() > MAX_BLOCKS
        || reply.content.iter().map(bytes).sum::<usize>() as u64 > limits.request_bytes()
    {
        let what = format_args!(
            "the reply has more than {MAX_BLOCKS} parts or {} MiB of data",
            limits.request_mib
        );
        return Err(Refusal::limit("request_mib", what));
    }
    if reply
        .structured
        .as_ref()
        .is_some_and(|value| value.to_string().chars().count() as u64 > limits.reply_characters)
    {
        let what = format_args!(
            "the structured reply is longer than {} characters",
            limits.reply_characters
        );
        return Err(Refusal::limit("reply_characters", what));
    }
    Ok(())
}

pub fn finish(ran: Arc<Ran>, workspace: &Workspace, limits: &Limits) -> Reply {
    let mut notices = ran.notices.clone();
    if let Some(unlinked) = ran
        .changes
        .as_ref()
        .map(|changes| &changes.unlinked)
        .filter(|unlinked| !unlinked.is_empty())
    {
        let names: Vec<_> =
            unlinked.iter().take(MAX_NAMED).map(|path| escape(workspace.display(path))).collect();
        let more = if unlinked.len() > MAX_NAMED { " and others" } else { "" };
        notices.push(format!(
            "Note: {}{more} had another hard link, which keeps the old contents.",
            names.join(", ")
        ));
    }
    let mut reply =
        Arc::try_unwrap(ran).map_or_else(|shared| shared.reply.clone(), |ran| ran.reply);

    let mut room = Some(limits.reply_characters as usize);
    reply.content.retain_mut(|block| {
        let Content::Text(text) = block else { return true };
        let Some(left) = room else { return false };
        room = (!cut(text, left)).then(|| left - text.chars().count());
        true
    });
    reply.content.extend((!notices.is_empty()).then(|| Content::Text(notices.join("\n"))));
    reply
}

/// A refusal may quote a tool's error or its output.
pub fn within_limit(mut outcome: Outcome, limits: &Limits) -> Outcome {
    if let Outcome::Refused(refusal) = &mut outcome {
        cut(
            &mut refusal.reason,
            (limits.reply_characters as usize).saturating_sub(refusal.word.as_str().len() + 2),
        );
    }
    outcome
}

/// Cuts `text` at a line so that it fits `room` with a note that says so. Gives whether it did.
fn cut(text: &mut String, room: usize) -> bool {
    if head(text, room).len() == text.len() {
        return false;
    }
    let note = format!(
        "[cut here, of {} lines in all. Ask for less at a time to get the rest.]",
        text.lines().count()
    );
    text.truncate(head(text, room.saturating_sub(note.len() + 1)).len());
    text.extend([if text.ends_with('\n') { "" } else { "\n" }, &note]);
    true
}
