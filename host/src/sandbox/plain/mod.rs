//! Components that know nothing of toolcell: each exported WIT function is a tool.

mod docs;
mod schema;
mod value;

use anyhow::{Context, Result};
use serde_json::Value;
use wasmtime::Store;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, Instance, Val};

use super::cell::Cell;
use super::given::Given;
use super::tool::{Access, Content, ToolSpec};
use crate::refusal::Word;
use docs::Docs;

/// The most that every client and model takes for a tool's name.
pub const MAX_NAME_CHARACTERS: usize = 64;

struct Function {
    interface: Option<String>,
    name: String,
    ty: ComponentFunc,
}

impl Function {
    /// Wassette's name for it, unless that is too long for a client.
    fn tool_name(&self) -> String {
        let whole =
            self.interface.iter().chain([&self.name]).cloned().collect::<Vec<_>>().join("_");
        let chosen = if whole.len() > MAX_NAME_CHARACTERS { &self.name } else { &whole };
        chosen.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
    }

    /// Entry points that are for a runtime or a build tool to call.
    fn is_plumbing(&self) -> bool {
        match (self.interface.as_deref(), self.name.as_str()) {
            (None, "wizer-initialize") | (Some("exports"), "init") => true,
            (interface, _) => interface.is_some_and(|name| name.starts_with("wasi:")),
        }
    }
}

fn functions(component: &Component) -> Vec<Function> {
    let (engine, mut found) = (component.engine(), Vec::new());
    let mut note = |interface: Option<&str>, name: &str, item| {
        if let ComponentItem::ComponentFunc(ty) = item {
            found.push(Function {
                interface: interface.map(str::to_owned),
                name: name.to_owned(),
                ty,
            });
        }
    };
    for (name, export) in component.component_type().exports(engine) {
        match export.ty {
            ComponentItem::ComponentInstance(interface) => interface
                .exports(engine)
                .for_each(|(function, export)| note(Some(name), function, export.ty)),
            item => note(None, name, item),
        }
    }
    found.retain(|function| !function.is_plumbing());
    found
}

pub(super) fn tools(component: &Component, wasm: &[u8], access: Access) -> Result<Vec<ToolSpec>> {
    let docs = Docs::of(wasm);
    let tool = |function: Function| {
        let Function { interface, name, ty } = &function;
        let input_schema = ty
            .results()
            .try_for_each(|ty| schema::of(&ty).map(drop))
            .and_then(|()| schema::of_parameters(ty.params()))
            .with_context(|| format!("the function `{name}` cannot be a tool"))?;
        let description = docs.function(interface.as_deref(), name).map(str::to_owned);
        Ok(ToolSpec {
            name: function.tool_name(),
            description: description.unwrap_or_else(|| format!("Calls the function `{name}`.")),
            input_schema: input_schema.into(),
            output_schema: None,
            access,
            paths: Vec::new(),
            command_lines: Vec::new(),
        })
    };
    functions(component).into_iter().map(tool).collect()
}

/// The inner error is an `err` that the function returned.
pub(super) async fn call(
    store: &mut Store<Cell>,
    instance: &Instance,
    tool: &str,
    arguments: &str,
) -> wasmtime::Result<Result<Content, String>> {
    let component = instance.instance_pre(&*store).component().clone();
    let missing = || Word::Failed.because(format!("the component has no function for {tool}"));
    let function = functions(&component).into_iter().find(|function| function.tool_name() == tool);
    let Function { interface, name, ty } = function.ok_or_else(missing)?;
    let interface = interface.and_then(|name| component.get_export_index(None, &*name));
    let index = component.get_export_index(interface.as_ref(), &*name).ok_or_else(missing)?;
    let function = instance.get_func(&mut *store, index).ok_or_else(missing)?;

    let arguments: Value = serde_json::from_str(arguments)?;
    let values = arguments.as_object().into_iter().flat_map(|members| members.values());
    store.data_mut().given = Given::new(values.filter_map(Value::as_str));
    let parameters = ty.params().map(|(name, ty)| {
        value::from_json(&arguments[name], &ty).ok_or_else(|| {
            Word::Invalid.because(format!("{name} holds a number that its type cannot."))
        })
    });
    let parameters = parameters.collect::<Result<Vec<_>, _>>()?;
    let mut results = vec![Val::Bool(false); ty.results().len()];
    function.call_async(store, &parameters, &mut results).await?;

    let text = |value: Option<Box<Val>>, bare: &str| {
        value.map_or(Ok(bare.to_owned()), |value| value::to_text(*value))
    };
    Ok(match results.pop() {
        Some(Val::Result(Err(error))) => Err(text(error, "the function returned an error")?),
        Some(Val::Result(Ok(value))) => Ok(Content::Text(text(value, "ok")?)),
        value => Ok(Content::Text(text(value.map(Box::new), "ok")?)),
    })
}
