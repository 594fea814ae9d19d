//! The tools that show and undo what was committed.

use std::collections::HashSet;

use toolcell::tool::history::{self, Commit};
use toolcell_sdk::{Error, Page, Result, bail, ensure, tool};

wit_bindgen::generate!({ path: "../../wit/history.wit", world: "historian" });

/// Of an undone commit's paths, in the reply.
const MAX_NAMED: usize = 20;

/// List the commits this server made, with ids, and their net diff.
#[tool(access = read)]
fn show_changes(
    /// Only this file or folder.
    #[path]
    path: Option<String>,
    /// Only this commit.
    id: Option<String>,
    /// First line of the reply, from 1.
    offset: Option<u32>,
) -> Result<String> {
    let commits = history::commits(path.as_deref()).map_err(Error::msg)?;
    let undone = undone(&commits);
    let listed = commits.iter().filter(|commit| {
        !commit.changes.is_empty() && id.as_ref().is_none_or(|id| *id == commit.id)
    });
    let listed: Vec<_> = listed.collect();
    if listed.is_empty() && id.is_none() {
        return Ok(format!(
            "No changes were committed{}.",
            path.map(|path| format!(" in {path}")).unwrap_or_default()
        ));
    }
    let standing =
        listed.iter().filter(|commit| stands(commit, &undone)).map(|commit| commit.id.clone());
    let ids = id.map_or_else(|| standing.collect(), |id| vec![id]);
    let diff = history::diff(&ids, path.as_deref()).map_err(Error::msg)?;

    let list: Vec<_> = listed.iter().map(|commit| headline(commit, &undone)).collect();
    let diff = if diff.is_empty() { "No net change." } else { &diff };
    let lines = list.iter().map(String::as_str).chain([""]).chain(diff.split_terminator('\n'));
    let mut page = Page::new();
    for (index, line) in lines.enumerate().skip(offset.unwrap_or(1).saturating_sub(1) as usize) {
        if !page.push_line(line) {
            let (next, cut) = if page.is_empty() {
                (index + 2, "That line is too long; read the file. ")
            } else {
                (index + 1, "")
            };
            return Ok(
                page.finish_with(&format!("{cut}More follows: call again with offset {next}."))
            );
        }
    }
    Ok(page.finish())
}

/// Revert the last commit this server made, byte for byte. Refused if a file changed since.
#[tool(access = write)]
fn undo_changes(
    /// This commit instead.
    id: Option<String>,
    /// Every commit this server made.
    all: Option<bool>,
) -> Result<String> {
    let commits = history::commits(None).map_err(Error::msg)?;
    let undone = undone(&commits);
    let standing = commits
        .iter()
        .rev()
        .filter(|commit| stands(commit, &undone))
        .map(|commit| commit.id.clone());
    let ids: Vec<_> = match (id, all.unwrap_or(false)) {
        (Some(_), true) => bail!("give id or all, not both"),
        (Some(id), _) if undone.contains(id.as_str()) => {
            bail!("commit {id} is already undone; show_changes lists the others")
        }
        (Some(id), _) => vec![id],
        (None, all) => standing.take(if all { usize::MAX } else { 1 }).collect(),
    };
    ensure!(!ids.is_empty(), "there is nothing to undo; show_changes lists what was committed");
    history::undo(&ids).map_err(Error::msg)?;

    let chosen: HashSet<_> = ids.iter().collect();
    let changes: Vec<_> = commits
        .iter()
        .rev()
        .filter(|commit| chosen.contains(&commit.id))
        .flat_map(|commit| &commit.changes)
        .collect();
    let mut reply = match &ids[..] {
        [id] => format!("Undid commit {id}"),
        _ => format!("Undid {} commits", ids.len()),
    };
    reply.extend(changes.iter().take(MAX_NAMED).flat_map(|change| ["\n  reverted: ", change]));
    if changes.len() > MAX_NAMED {
        reply += &format!("\n  and {} more", changes.len() - MAX_NAMED);
    }
    Ok(reply)
}

/// The commits that a later one reverses, unless that was itself reversed.
fn undone(commits: &[Commit]) -> HashSet<&str> {
    let mut undone = HashSet::new();
    for commit in commits.iter().rev() {
        if !undone.contains(commit.id.as_str()) {
            undone.extend(commit.undoes.iter().map(String::as_str));
        }
    }
    undone
}

/// An undo is not itself a change to take back, so repeated undos go further into the past.
fn stands(commit: &Commit, undone: &HashSet<&str>) -> bool {
    commit.undoes.is_empty() && !undone.contains(commit.id.as_str())
}

fn headline(commit: &Commit, undone: &HashSet<&str>) -> String {
    let what = match (&commit.undoes[..], &commit.changes[..]) {
        ([id], _) => format!("undid {id}"),
        (ids @ [_, ..], _) => format!("undid {} commits", ids.len()),
        (_, [only]) => only.clone(),
        (_, changes) => format!("{} changes", changes.len()),
    };
    format!(
        "{} {} {}: {what}{}",
        commit.id,
        commit.time,
        commit.tool,
        if undone.contains(commit.id.as_str()) { " (undone)" } else { "" }
    )
}

toolcell_sdk::export!(show_changes, undo_changes);
