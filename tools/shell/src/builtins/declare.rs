//! `declare` and its like, and `unset`.

use std::rc::Rc;

use bstr::ByteSlice;

use super::switches::saved_switches;
use crate::run::{Elements, Flow, Place, Shell, split_subscript};
use crate::state::{Key, Value, Variable};
use crate::syntax::{Element, Parser};
use crate::text::{Bytes, Letters, Quotes, quote};

/// In the order in which bash shows them.
pub const ATTRIBUTES: &str = "aAinrtxlu";

/// `name=(…)` among the arguments.
pub struct Array<'a> {
    pub name: &'a str,
    pub appends: bool,
    pub elements: &'a [Element],
}

/// What a command asks for each of its names.
#[derive(Default)]
struct Wishes {
    on: Letters,
    off: Letters,
    is_local: bool,
}

pub fn declare(shell: &mut Shell, mut args: &[Bytes], arrays: &[Array]) -> Flow {
    let wishes = wishes(shell, &mut args)?;
    if wishes.on.has(b'f') || wishes.on.has(b'F') {
        return functions(shell, args, &wishes);
    }
    if args.is_empty() && wishes.on == Letters::default() && shell.builtin != Some("local") {
        return super::switches::set(shell, &[]);
    }
    if args.is_empty() {
        let wanted = wishes.on.among(ATTRIBUTES);
        let shown = shell.state.variables.iter().filter(|(name, variable)| match shell.builtin {
            Some("local") => shell.state.variables.is_local(name),
            _ => wanted.bytes().all(|letter| variable.attributes.has(letter)),
        });
        return shell.print_lines(shown.map(|(name, variable)| declaration(name, variable)));
    }
    if wishes.on.has(b'p') && matches!(shell.builtin, Some("declare" | "typeset" | "local")) {
        return shell.for_each(args, |shell, name| {
            match shell.state.variable(&name.to_str_lossy()) {
                Some(variable) => shell.print_lines([declaration(&name.to_str_lossy(), &variable)]),
                None => Err(shell.fail(1, format_args!("{}: not found", name.as_bstr()))),
            }
        });
    }
    // All are expanded before any is assigned, as the other arguments were.
    let mut expanded = Vec::new();
    for Array { name, appends, elements } in arrays {
        let is_map = wishes.is_map(shell, name);
        expanded.push((name.as_bytes(), *appends, shell.expand_elements(elements, is_map)?));
    }
    shell.for_each(args, |shell, arg| {
        let array =
            expanded.iter().position(|(name, ..)| *name == arg).map(|at| expanded.remove(at));
        let name = split_subscript(arg).0;
        let is_global = wishes.on.has(b'g');
        is_global.then(|| shell.state.variables.swap_with_global(name));
        let flow =
            wishes.grant(shell, arg, array.map(|(_, appends, elements)| (appends, elements)));
        is_global.then(|| shell.state.variables.swap_with_global(name));
        flow.map(|()| 0)
    })
}

fn wishes(shell: &Shell, args: &mut &[Bytes]) -> Flow<Wishes> {
    let mut wishes = Wishes::default();
    let known = if matches!(shell.builtin, Some("export" | "readonly")) {
        "aAfnp"
    } else {
        "aAfFgilnprtux"
    };
    while let Some([sign @ (b'-' | b'+'), letters @ ..]) = args.first().map(|arg| &arg[..])
        && !letters.is_empty()
    {
        *args = &args[1..];
        if letters == b"-" {
            break;
        }
        for letter in letters {
            if !known.as_bytes().contains(letter) {
                return Err(shell.lacks(format_args!("-{}", letters.as_bstr())));
            }
            if *sign == b'-' { &mut wishes.on } else { &mut wishes.off }.set(*letter, true);
        }
    }
    if wishes.on.has(b'n') && !wishes.on.among("aAi").is_empty() {
        return Err(shell.lacks("-n with -a, -A or -i"));
    }
    match shell.builtin {
        Some("export") if wishes.on.has(b'n') => {
            wishes.on.set(b'n', false);
            wishes.off.set(b'x', true);
        }
        Some("export") => wishes.on.set(b'x', true),
        Some("readonly") => wishes.on.set(b'r', true),
        Some("local") if !shell.state.variables.is_in_function() => {
            return Err(shell.fail(1, "can only be used in a function"));
        }
        _ => wishes.is_local = !wishes.on.has(b'g'),
    }
    Ok(wishes)
}

impl Wishes {
    fn is_map(&self, shell: &Shell, name: &str) -> bool {
        let variables = &shell.state.variables;
        let is_new = self.is_local && variables.is_in_function() && !variables.is_local(name);
        self.on.has(b'A') || (!is_new && variables.get(name).is_some_and(Variable::is_map))
    }

    fn grant(&self, shell: &mut Shell, arg: &[u8], array: Option<(bool, Elements)>) -> Flow<()> {
        if arg == b"-" && shell.builtin == Some("local") {
            shell.state.variables.make_local("-");
            *shell.state.variables.entry("-") = saved_switches(shell.state.switches);
            return Ok(());
        }
        let (name, subscript, rest) = split_subscript(arg);
        let (appends, value) = match rest {
            [] if !name.is_empty() => (false, None),
            [b'=', value @ ..] if !name.is_empty() => (false, Some(value)),
            [b'+', b'=', value @ ..] if !name.is_empty() => (true, Some(value)),
            _ => return Err(shell.not_a_name(arg)),
        };
        if self.is_local && shell.state.variables.is_in_function() {
            shell.check_writable(name)?;
            shell.state.variables.make_local(name);
        }
        let is_reference = self.on.has(b'n') || self.off.has(b'n');
        let name = if is_reference { name.to_owned() } else { shell.whole(name)? };
        if value.is_some() || array.is_some() || self.off.has(b'r') {
            shell.check_writable(&name)?;
        }
        let attributes = self.set_attributes(shell, &name)?;
        match (value, array) {
            (_, Some((appends, elements))) => shell.assign_array(&name, elements, appends)?,
            (Some(target), _) if self.on.has(b'n') => refer(shell, &name, target)?,
            // As `declare -p` wrote it, and `eval` or quotes passed it on.
            (Some(text @ [b'(', .., b')']), _)
                if subscript.is_none() && (attributes.has(b'a') || attributes.has(b'A')) =>
            {
                let elements = Parser::new(text.into(), shell.state.line)
                    .array()
                    .map_err(|it| shell.misread(it))?;
                let elements = shell.expand_elements(&elements, attributes.has(b'A'))?;
                shell.assign_array(&name, elements, appends)?;
            }
            (Some(value), _) => {
                let subscript = subscript.map(|text| shell.expand_subscript(text)).transpose()?;
                let place = shell.place(&name, subscript)?;
                shell.assign(place, value.into(), appends)?;
            }
            (None, None) if subscript.is_some() && !attributes.has(b'A') => {
                shell.state.variables.entry(&name).attributes.set(b'a', true);
            }
            (None, None) => {}
        }
        if self.on.has(b'r') {
            shell.state.variables.entry(&name).attributes.set(b'r', true);
        }
        Ok(())
    }

    /// All but `r`, which must wait for the value. Gives those that it has now.
    fn set_attributes(&self, shell: &mut Shell, name: &str) -> Flow<Letters> {
        let old = shell.state.variables.entry(name).attributes;
        if [(b'a', b'A'), (b'A', b'a')]
            .iter()
            .any(|(has, other)| old.has(*has) && (self.on.has(*other) || self.off.has(*has)))
        {
            return Err(shell.fail(1, format_args!("{name}: cannot change the kind of an array")));
        }
        let variable = shell.state.variables.entry(name);
        for letter in ATTRIBUTES.bytes().filter(|letter| *letter != b'r') {
            let is_ousted = matches!(
                (letter, self.on.has(b'l'), self.on.has(b'u')),
                (b'u', true, _) | (b'l', _, true)
            );
            let is_on = (old.has(letter) || self.on.has(letter)) && !self.off.has(letter);
            variable.attributes.set(letter, is_on && !is_ousted);
        }
        if variable.count() > 0 && (self.on.has(b'a') || self.on.has(b'A')) {
            variable.make_array();
        }
        Ok(variable.attributes)
    }
}

fn refer(shell: &mut Shell, name: &str, target: &[u8]) -> Flow<()> {
    let (first, _, rest) = split_subscript(target);
    if first.is_empty() || !rest.is_empty() {
        shell.state.variables.entry(name).attributes.set(b'n', false);
        return Err(shell.not_a_name(target));
    }
    if first == name {
        return Err(shell.refuse(format_args!("{name}, a reference to its own name,")));
    }
    shell.state.variables.entry(name).value = Value::Text(Rc::new(target.into()));
    Ok(())
}

/// The command that would make it again.
fn declaration(name: &str, variable: &Variable) -> String {
    let attributes = Some(variable.attributes.among(ATTRIBUTES)).filter(|it| !it.is_empty());
    let value = written(variable, Quotes::Double).map(|value| format!("={value}"));
    format!("declare -{} {name}{}", attributes.as_deref().unwrap_or("-"), value.unwrap_or_default())
}

/// Its value as an assignment would have it.
pub fn written(variable: &Variable, quotes: Quotes) -> Option<String> {
    let element = |(key, value): (Key, Rc<Bytes>)| {
        let key = key.into_text();
        let is_plain = quote(&key, Quotes::IfNeeded).as_bytes() == key && key != b"@";
        let key = if is_plain { key.to_str_lossy().into() } else { quote(&key, Quotes::Double) };
        format!("[{key}]={}", quote(&value, Quotes::Double))
    };
    let elements = variable.entries().into_iter().map(element);
    match &variable.value {
        Value::Unset => None,
        Value::Text(text) => Some(quote(text, quotes)),
        Value::List(_) => Some(format!("({})", elements.collect::<Vec<_>>().join(" "))),
        Value::Map(..) => Some(format!("({})", elements.map(|it| it + " ").collect::<String>())),
    }
}

fn functions(shell: &mut Shell, args: &[Bytes], wishes: &Wishes) -> Flow {
    let exports = wishes.on.has(b'x') || wishes.off.has(b'x');
    let all: Vec<Bytes> = shell.state.functions.keys().map(|name| name.clone().into()).collect();
    if wishes.on.has(b'r') || (exports && args.is_empty()) {
        return Err(shell.lacks("this use of -f"));
    }
    shell.for_each(if args.is_empty() { &all } else { args }, |shell, name| {
        let name = name.to_str_lossy();
        match Rc::make_mut(&mut shell.state.functions).get_mut(&*name) {
            None if exports => Err(shell.fail(1, format_args!("{name}: not a function"))),
            None => Ok(1),
            Some(defined) if exports => {
                defined.exported = wishes.on.has(b'x');
                function_source(shell, &name).map(|_| 0)
            }
            Some(_) if !wishes.on.has(b'F') => shell.print(function_source(shell, &name)?),
            Some(defined) if args.is_empty() || wishes.on.has(b'p') => {
                let flags = if defined.exported { "fx" } else { "f" };
                shell.print(format!("declare -{flags} {name}\n"))
            }
            Some(_) => shell.print(format!("{name}\n")),
        }
    })
}

/// Its definition, with its body as it was written.
pub fn function_source(shell: &Shell, name: &str) -> Flow<Bytes> {
    let body = shell.state.functions.get(name).and_then(|it| it.function.source.as_deref());
    let unseen =
        || shell.refuse(format_args!("copying {name}, whose here-document starts after its end,"));
    Ok([name.as_bytes(), b" () \n", body.ok_or_else(unseen)?, b"\n"].concat())
}

pub fn unset(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "fnv")?;
    shell.for_each(args, |shell, arg| {
        let name = arg.to_str_lossy();
        let is_variable = shell.state.variables.get(split_subscript(arg).0).is_some();
        if flags.has(b'f') || !(flags.has(b'v') || is_variable) {
            Rc::make_mut(&mut shell.state.functions).remove(&*name);
            return Ok(0);
        }
        let place = match split_subscript(arg) {
            _ if flags.has(b'n') => match shell.state.variables.get(&name) {
                Some(variable) if variable.attributes.has(b'n') => {
                    Place { name: name.into(), key: None }
                }
                _ => return Ok(0),
            },
            (name, Some(b"@" | b"*"), [])
                if !shell.state.variables.get(name).is_some_and(Variable::is_map) =>
            {
                let name = shell.whole(name)?;
                return shell.assign_array(&name, Elements::new(), false).map(|()| 0);
            }
            _ => shell.place_named(arg)?,
        };
        shell.check_writable(&place.name)?;
        match &place.key {
            Some(Key::Index(..0)) => {
                return Err(shell.fail(1, format_args!("{}: bad array subscript", place.name)));
            }
            Some(key) => shell.state.variables.entry(&place.name).remove(key),
            None => shell.state.variables.unset(&place.name),
        }
        Ok(0)
    })
}
