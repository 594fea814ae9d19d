//! The commands that say, or decide, what a name means.

use std::collections::BTreeSet;
use std::rc::Rc;

use bstr::ByteSlice;

use super::declare::function_source;
use super::{ALL, find};
use crate::run::{Flow, Program, Shell, offered};
use crate::state::{PATH, Switch};
use crate::syntax::KEYWORDS;
use crate::text::{Bytes, Quotes, quote};

enum Meaning {
    Alias(Bytes),
    Keyword,
    Function,
    Builtin,
    File(Program),
}

/// In the order in which the shell tries them.
fn meanings(shell: &Shell, name: &str) -> Vec<Meaning> {
    let alias =
        shell.state.aliases.get(name.as_bytes()).filter(|_| shell.state.is_on(Switch::Aliases));
    let own = [
        alias.cloned().map(Meaning::Alias),
        KEYWORDS.contains(&name).then_some(Meaning::Keyword),
        shell.state.functions.contains_key(name).then_some(Meaning::Function),
        // bash has no `which` of its own.
        find(name.as_bytes()).filter(|_| name != "which").map(|_| Meaning::Builtin),
    ];
    own.into_iter().flatten().chain(shell.find_programs(name).map(Meaning::File)).collect()
}

fn describe(shell: &Shell, name: &str, meaning: &Meaning) -> Flow {
    let description = match meaning {
        Meaning::Alias(text) => format!("aliased to `{}'", text.as_bstr()),
        Meaning::Keyword => "a shell keyword".into(),
        Meaning::Function => "a function".into(),
        Meaning::Builtin => "a shell builtin".into(),
        Meaning::File(path) => path.clone(),
    };
    shell.print(format!("{name} is {description}\n"))?;
    if matches!(meaning, Meaning::Function) {
        shell.print(function_source(shell, name)?)
    } else {
        Ok(0)
    }
}

pub fn type_(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "afptP")?;
    shell.for_each(args, |shell, name| {
        let name = name.to_str_lossy();
        let mut found = meanings(shell, &name);
        found.retain(|meaning| match meaning {
            Meaning::File(_) => true,
            Meaning::Function if flags.has(b'f') => false,
            _ => !flags.has(b'P'),
        });
        let is_brief = !flags.letters.among("ptP").is_empty();
        if found.is_empty() {
            return if is_brief {
                Ok(1)
            } else {
                Err(shell.fail(1, format_args!("{name}: not found")))
            };
        }
        found.iter().take(if flags.has(b'a') { usize::MAX } else { 1 }).try_fold(0, |_, meaning| {
            match meaning {
                _ if !is_brief => describe(shell, &name, meaning),
                Meaning::File(path) if !flags.has(b't') => shell.print_lines([path.clone()]),
                _ if !flags.has(b't') => Ok(0),
                Meaning::Alias(_) => shell.print("alias\n"),
                Meaning::Keyword => shell.print("keyword\n"),
                Meaning::Function => shell.print("function\n"),
                Meaning::Builtin => shell.print("builtin\n"),
                Meaning::File(_) => shell.print("file\n"),
            }
        })
    })
}

pub fn command(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "pvV")?;
    if flags.has(b'p') && shell.state.text("PATH").is_none_or(|path| **path != PATH.as_bytes()) {
        return Err(shell.lacks("-p, once PATH has changed,"));
    }
    if !flags.has(b'v') && !flags.has(b'V') {
        return shell.deeper(|shell| shell.run_builtin_or_program(args));
    }
    let mut status = u8::from(!args.is_empty());
    for name in args.iter().map(|name| name.to_str_lossy()) {
        status = match meanings(shell, &name).first() {
            None => status,
            Some(meaning) if flags.has(b'V') => describe(shell, &name, meaning)?,
            Some(Meaning::Alias(text)) => shell.print_lines([alias_line(name.as_bytes(), text)])?,
            Some(Meaning::File(path)) => shell.print_lines([path.clone()])?,
            Some(_) => shell.print_lines([name.into()])?,
        };
    }
    Ok(status)
}

pub fn builtin(shell: &mut Shell, args: &[Bytes]) -> Flow {
    match args.first().filter(|name| find(name).is_none()) {
        Some(name) => Err(shell.fail(1, format_args!("{}: not a shell builtin", name.as_bstr()))),
        None => shell.deeper(|shell| shell.run_builtin_or_program(args)),
    }
}

pub fn which(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let most = if shell.flags(&mut args, "a")?.has(b'a') { usize::MAX } else { 1 };
    let status = shell.for_each(args, |shell, name| {
        let found: Vec<_> = shell.find_programs(&name.to_str_lossy()).take(most).collect();
        if found.is_empty() { Ok(1) } else { shell.print_lines(found) }
    })?;
    Ok(status.max(u8::from(args.is_empty())))
}

/// Nothing is remembered, so it only checks that the commands exist.
pub fn hash(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "r")?;
    shell.for_each(args, |shell, name| {
        match !name.contains(&b'/') && meanings(shell, &name.to_str_lossy()).is_empty() {
            true => Err(shell.fail(1, format_args!("{}: not found", name.as_bstr()))),
            false => Ok(0),
        }
    })
}

pub fn help(shell: &mut Shell, args: &[Bytes]) -> Flow {
    if !args.is_empty() {
        return Err(shell.lacks("a topic (try NAME --help)"));
    }
    let offered = offered();
    let names: BTreeSet<&str> =
        offered.iter().map(|name| &name[..]).chain(ALL.iter().map(|it| it.0)).collect();
    shell.print_lines([names.into_iter().collect::<Vec<_>>().join(" ")])
}

fn alias_line(name: &[u8], text: &[u8]) -> String {
    format!("alias {}={}", name.as_bstr(), quote(text, Quotes::Code))
}

pub fn alias(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    if shell.flags(&mut args, "p")?.has(b'p') || args.is_empty() {
        shell.print_lines(shell.state.aliases.iter().map(|(name, text)| alias_line(name, text)))?;
    }
    shell.for_each(args, |shell, arg| {
        match (arg.split_once_str("="), shell.state.aliases.get(arg)) {
            (Some((name @ [_, ..], text)), _) => {
                Rc::make_mut(&mut shell.state.aliases).insert(name.into(), text.into());
                Ok(0)
            }
            (_, Some(text)) => shell.print_lines([alias_line(arg, text)]),
            _ => Err(shell.fail(1, format_args!("{}: not found", arg.as_bstr()))),
        }
    })
}

pub fn unalias(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    if shell.flags(&mut args, "a")?.has(b'a') {
        shell.state.aliases = Rc::default();
    }
    shell.for_each(args, |shell, name| match Rc::make_mut(&mut shell.state.aliases).remove(name) {
        Some(_) => Ok(0),
        None => Err(shell.fail(1, format_args!("{}: not found", name.as_bstr()))),
    })
}
