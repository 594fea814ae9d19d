//! Brings a commit that stopped part-way to an end: wholly new if it was done, else wholly old.
//!
//! A failed commit and a recovery after a kill both come here. It can itself be stopped and run
//! again, and it overwrites nothing that someone else has changed meanwhile.

use std::fs;

use super::apply::write_slot;
use super::plan::{Plan, SLOT_PREFIX, Step};
use crate::text;
use crate::workspace::change::{Change, Side};
use crate::workspace::disk::{self, checkpoint};
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::history::History;
use crate::workspace::history::record::{Journal, Phase};
use crate::workspace::path;
use crate::workspace::status::Kind;

/// Removes what the commit took out, and files its record in the history.
pub fn finish(plan: &Plan<'_>, history: &History) -> Result<()> {
    let mut deleted =
        plan.steps.iter().filter(|step| matches!(step.change, Change::Delete { .. })).peekable();
    if deleted.peek().is_some() {
        deleted.try_for_each(|step| plan.remove(&step.slot))?;
        plan.sync_folders()?;
    }
    Ok(history.keep(plan.commit)?)
}

/// Takes back each step that was taken, and drops the record.
pub fn roll_back(plan: &Plan<'_>, journal: &mut Journal) -> Result<()> {
    let back_to = |journal: &mut Journal, phase| -> Result<()> {
        plan.sync_folders()?;
        journal.enter(phase)?;
        Ok(journal.sync()?)
    };
    if journal.phase == Phase::Done {
        back_to(journal, Phase::Attaching)?;
    }
    if journal.phase == Phase::Attaching {
        plan.steps.iter().try_for_each(|step| reset(plan, step))?;
        plan.steps.iter().rev().try_for_each(|step| take_out(plan, step))?;
        back_to(journal, Phase::Detaching)?;
    }
    if journal.phase == Phase::Detaching {
        plan.leaving()
            .into_iter()
            .rev()
            .try_for_each(|(step, before)| put_back(plan, step, before))?;
        back_to(journal, Phase::Preparing)?;
    }
    for step in plan
        .steps
        .iter()
        .filter(|step| matches!(step.change, Change::Create { .. } | Change::Rewrite { .. }))
    {
        plan.remove(&step.slot)?;
    }
    plan.sync_folders()?;
    checkpoint()?;
    Ok(fs::remove_file(&plan.commit.file)?)
}

/// Takes back a mode or a time, and opens a new folder that its mode has shut.
fn reset(plan: &Plan<'_>, step: &Step<'_>) -> Result<()> {
    let Some(now) = plan.disk.status(step.change.path()).optional()? else { return Ok(()) };
    let wanted = match step.change {
        Change::Adjust { before, after }
            if now.kind == after.kind
                && (after.has_mode(now.mode) || before.has_mode(now.mode)) =>
        {
            let modified = before.modified.filter(|_| after.modified == Some(now.modified));
            Side { modified, ..before.clone() }
        }
        Change::Create { after }
            if now.kind == Kind::Folder
                && now.mode == after.mode
                && !plan.exists(&step.slot)? =>
        {
            Side { mode: now.mode | 0o700, ..after.clone() }
        }
        _ => return Ok(()),
    };
    plan.adjust(step.change.path(), &wanted)?.as_ref().map_or(Ok(()), disk::sync)
}

fn take_out(plan: &Plan<'_>, step: &Step<'_>) -> Result<()> {
    let Some(after) = step.change.after() else { return Ok(()) };
    match step.change {
        Change::Rewrite { before, .. } if plan.holds(&after.path, after)? => {
            // A copy that an earlier try left half written.
            plan.remove(&step.slot)?;
            let bytes = plan.commit.saved(before)?.ok_or(Fault::NotFound)?;
            let (replaced, _) = plan.disk.open(&after.path)?;
            disk::sync(&write_slot(plan, &step.slot, before, bytes, Some(&replaced))?)?;
            // Windows may refuse to replace a file that is open.
            drop(replaced);
            plan.rename_over(&step.slot, &after.path)
        }
        Change::Create { .. } if !plan.exists(&step.slot)? && plan.holds(&after.path, after)? => {
            let in_use = after.kind == Kind::Folder && !plan.disk.entries(&after.path)?.is_empty();
            if in_use { Ok(()) } else { plan.rename(&after.path, &step.slot) }
        }
        Change::Move { .. } if !plan.exists(&step.slot)? && plan.exists(&after.path)? => {
            plan.rename(&after.path, &step.slot)
        }
        _ => Ok(()),
    }
}

fn put_back(plan: &Plan<'_>, step: &Step<'_>, before: &Side) -> Result<()> {
    if !plan.exists(&step.slot)? {
        return Ok(());
    }
    match plan.rename(&step.slot, &before.path) {
        Err(
            Fault::Exists | Fault::NotEmpty | Fault::NotFound | Fault::NotFolder | Fault::LinkLoop,
        ) => {
            let (folder, slot_name) = path::split(&step.slot);
            let name = text::head(path::split(&before.path).1, 48);
            let beside = path::join(
                folder,
                &format!("{name}.recovered-{}", slot_name.trim_start_matches(SLOT_PREFIX)),
            );
            text::warn(format_args!(
                "something else is now at {}; what was there is kept as {beside}",
                before.path
            ));
            plan.rename(&step.slot, &beside)
        }
        other => other,
    }
}
