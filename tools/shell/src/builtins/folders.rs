//! `cd`, `pwd` and the stack of folders.

use std::io::{self, ErrorKind};

use toolcell_sdk::attributes::{self, Kind};

use crate::run::{Flow, Shell};
use crate::state::Switch;
use crate::text::Bytes;

pub fn cd(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "LPe")?;
    let stored = |name| {
        let value = shell.state.text(name).map(|value| value.to_vec());
        value.ok_or_else(|| shell.fail(1, format_args!("{name} not set")))
    };
    let target = match args {
        [] => stored("HOME")?,
        [back] if back == b"-" => stored("OLDPWD")?,
        [target] => target.clone(),
        _ => return Err(shell.fail(1, "too many arguments")),
    };
    enter(shell, &target, flags.has(b'P'))?;
    if args == [b"-"] { pwd(shell, &[]) } else { Ok(0) }
}

fn enter(shell: &mut Shell, target: &[u8], is_physical: bool) -> Flow<()> {
    let typed = if target.is_empty() { b"." } else { target };
    let is_physical = is_physical || shell.state.is_on(Switch::Physical);
    let find = || -> io::Result<(String, String)> {
        let physical = shell.path(typed)?;
        let logical =
            logical(&shell.state.pwd, &String::from_utf8_lossy(typed)).filter(|_| !is_physical);
        let path = logical.as_ref().unwrap_or(&physical);
        check_folder(path)?;
        let real = std::fs::canonicalize(path)?.to_string_lossy().into_owned();
        Ok((logical.unwrap_or_else(|| real.clone()), real))
    };
    let (pwd, cwd) = find().map_err(|error| shell.fail_on(target, &error))?;
    let old = std::mem::replace(&mut shell.state.pwd, pwd.clone());
    shell.state.cwd = cwd;
    shell.set("OLDPWD", old)?;
    shell.set("PWD", pwd)
}

fn check_folder(path: &str) -> io::Result<()> {
    match attributes::stat(path, true)?.kind {
        Kind::Folder => Ok(()),
        _ => Err(ErrorKind::NotADirectory.into()),
    }
}

/// Where `typed` leads if `..` undoes the name before it, link or not. None if that is no folder.
fn logical(from: &str, typed: &str) -> Option<String> {
    let mut path = if typed.starts_with('/') { "" } else { from.trim_end_matches('/') }.to_owned();
    for name in typed.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            check_folder(&format!("{path}/")).ok()?;
            path.truncate(path.rfind('/').unwrap_or(0));
        } else {
            path.extend(["/", name]);
        }
    }
    Some(if path.is_empty() { "/".into() } else { path })
}

pub fn pwd(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let is_physical = shell.flags(&mut args, "LP")?.has(b'P');
    shell.print_lines([if is_physical { &shell.state.cwd } else { &shell.state.pwd }.clone()])
}

fn refuse_places(shell: &Shell, args: &[Bytes]) -> Flow<()> {
    match args.iter().any(|arg| arg.starts_with(b"+")) {
        true => Err(shell.lacks("+N")),
        false => Ok(()),
    }
}

pub fn pushd(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "")?;
    refuse_places(shell, args)?;
    let target = match (args, shell.state.folders.first()) {
        ([target], _) => target.clone(),
        ([], Some(other)) => other.clone().into(),
        ([], None) => return Err(shell.fail(1, "no other directory")),
        _ => return Err(shell.fail(1, "too many arguments")),
    };
    let old = shell.state.pwd.clone();
    enter(shell, &target, false)?;
    shell.state.folders.splice(..usize::from(args.is_empty()), [old]);
    dirs(shell, &[])
}

pub fn popd(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "")?;
    refuse_places(shell, args)?;
    let top = shell.state.folders.first().cloned();
    let top = top.ok_or_else(|| shell.fail(1, "directory stack empty"))?;
    enter(shell, top.as_bytes(), false)?;
    shell.state.folders.remove(0);
    dirs(shell, &[])
}

pub fn dirs(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "clpv")?;
    refuse_places(shell, args)?;
    if flags.has(b'c') {
        shell.state.folders.clear();
        return Ok(0);
    }
    let all = shell.state.folder_stack().cloned();
    match (flags.has(b'v'), flags.has(b'p')) {
        (true, _) => {
            shell.print_lines(all.enumerate().map(|(at, folder)| format!("{at:2}  {folder}")))
        }
        (_, true) => shell.print_lines(all),
        _ => shell.print_lines([all.collect::<Vec<_>>().join(" ")]),
    }
}
