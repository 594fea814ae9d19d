//! The report for a person: servers by file and scope, each finding with its fix, then a count.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Policy, Report, Row};
use crate::clients::audit::finding::{Finding, Flag, Level};
use crate::clients::audit::fleet::Verdict;
use crate::clients::command_line;
use crate::clients::machine::Machine;
use crate::text::escape;

const BOLD: Style = Style::new().bold();
/// Characters in `AUTO-APPROVE`, the longest flag.
const LABEL_WIDTH: usize = 12;
/// Characters up to which a column is padded. One long cell does not push every row aside.
const WIDEST_COLUMN: usize = 60;

impl Report {
    pub fn write_table(&self, out: &mut impl Write, machine: &Machine) -> io::Result<()> {
        let same_place = |a: &Row, b: &Row| (&a.file, &a.project) == (&b.file, &b.project);
        for rows in self.servers.chunk_by(same_place) {
            write_section(out, rows, machine)?;
        }
        if let Some(policy) = &self.policy {
            write_policy(out, policy, machine)?;
        }
        for unread in &self.unreadable {
            let style = colour(Level::Error);
            writeln!(out, "{style}{}{style:#}", escape(&unread.to_string()))?;
        }
        if self.offline {
            writeln!(out, "Offline: no registry was asked whether the packages exist.")?;
        }
        writeln!(out, "{BOLD}{}{BOLD:#}", self.count_line())
    }
}

fn write_section(out: &mut impl Write, rows: &[Row], machine: &Machine) -> io::Result<()> {
    let Row { file, host_name, scope, project, .. } = &rows[0];
    let project = project.as_ref().map(|it| format!(" {}", machine.show(it))).unwrap_or_default();
    let file = machine.show(file);
    writeln!(out, "{BOLD}{}{BOLD:#} ({host_name}, {scope}{})", escape(&file), escape(&project))?;

    let cells = rows.iter().map(|row| {
        let name = format!("{}{}", row.name, if row.disabled { " (disabled)" } else { "" });
        let target = match (&row.command, &row.url) {
            (Some(argv), _) => command_line(argv),
            (_, url) => url.clone().unwrap_or_else(|| "(defined elsewhere)".into()),
        };
        [name, target].map(|cell| escape(&cell).into_owned())
    });
    let cells: Vec<_> = cells.collect();
    let [name_width, target_width] = [0, 1].map(|column| {
        let widths = cells.iter().map(|row| row[column].chars().count());
        widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or_default()
    });
    for (row, [name, target]) in rows.iter().zip(&cells) {
        let line = format!("  {name:name_width$}  {target:target_width$}  {}", row.flag_line());
        writeln!(out, "{}", line.trim_end())?;
        let findings: Vec<_> =
            row.findings.iter().filter(|finding| finding.fix.is_some()).collect();
        for alike in findings.chunk_by(|a, b| a.fix == b.fix) {
            write_findings(out, alike)?;
        }
        if let Some(decision) = row.policy.as_ref().filter(|it| it.verdict == Verdict::Allowed) {
            write_line(out, Style::new(), "policy", &decision.reason)?;
        }
    }
    writeln!(out)
}

fn write_policy(out: &mut impl Write, policy: &Policy, machine: &Machine) -> io::Result<()> {
    let files: Vec<_> = policy.files.iter().map(|file| machine.show(file)).collect();
    writeln!(out, "{BOLD}Fleet policy{BOLD:#} ({})", escape(&files.join(", ")))?;
    writeln!(
        out,
        "  By the rules of {}. Remote or MDM settings would override these files.",
        policy.models
    )?;
    for hole in &policy.holes {
        let message =
            format!("{} ({}, line {})", hole.finding.message, machine.show(&hole.file), hole.line);
        write_findings(
            out,
            &[&Flag::Policy.with(message, hole.finding.fix.clone().unwrap_or_default())],
        )?;
    }
    writeln!(out)
}

/// Findings that share one fix.
fn write_findings(out: &mut impl Write, findings: &[&Finding]) -> io::Result<()> {
    for Finding { flag, message, .. } in findings {
        write_line(out, colour(flag.level()), &flag.to_string(), message)?;
    }
    let fix = findings.first().and_then(|finding| finding.fix.as_deref()).unwrap_or_default();
    write_line(out, Style::new(), "", &format!("fix: {fix}"))
}

fn write_line(out: &mut impl Write, style: Style, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "    {style}{label:LABEL_WIDTH$}{style:#}  {}", escape(text))
}

fn colour(level: Level) -> Style {
    match level {
        Level::Note => Style::new(),
        Level::Warning => AnsiColor::Yellow.on_default(),
        Level::Error => AnsiColor::Red.on_default(),
    }
}
