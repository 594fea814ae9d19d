//! Runs filters. Each hands its outputs, one at a time, to the rest of the program.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use utility::bail;

use crate::filter::{Filter, Primitive};
use crate::inputs::Inputs;
use crate::item::Item;
use crate::paths;
use crate::signal::{Outcome, Signal};
use crate::value::{Map, Value};

pub enum Scope<'a> {
    Root,
    /// Also stands for a label, by its address.
    Variable(&'a Value, &'a Scope<'a>),
    /// An argument, with the scope of its caller.
    Parameter(&'a Filter, &'a Scope<'a>, &'a Scope<'a>),
}

impl Scope<'_> {
    fn outer(&self, distance: usize) -> &Self {
        (0..distance).fold(self, |scope, _| match scope {
            Self::Variable(_, outer) | Self::Parameter(.., outer) => outer,
            Self::Root => scope,
        })
    }
}

type Emit<'a> = &'a mut dyn FnMut(Item) -> Outcome;

pub struct Machine {
    pub functions: Vec<Filter>,
    pub inputs: RefCell<Inputs>,
}

impl Machine {
    /// Only dispatches. The work is in small functions, which keeps deep recursion's frames small.
    pub fn run(&self, filter: &Filter, scope: &Scope, input: Item, emit: Emit) -> Outcome {
        match filter {
            Filter::Identity => emit(input),
            Filter::Constant(value) => emit(value.clone().into()),
            Filter::Variable(distance) | Filter::Parameter(distance) => {
                match scope.outer(*distance) {
                    Scope::Variable(value, _) => emit(Value::clone(value).into()),
                    Scope::Parameter(filter, scope, _) => self.run(filter, scope, input, emit),
                    Scope::Root => Ok(()),
                }
            }
            Filter::Index(parts, optional) => {
                self.each(&parts[1], scope, input, &mut |key, input| {
                    self.run(&parts[0], scope, input, &mut |target| match target.get(&key) {
                        Err(_) if *optional => Ok(()),
                        part => emit(part?),
                    })
                })
            }
            Filter::Iterate(optional) => iterate(&input, *optional, emit),
            Filter::Collect(items) => {
                let items = self.collect(items, scope, input)?;
                emit(items.into_iter().map(|item| item.value).collect::<Value>().into())
            }
            Filter::Object(entries) => self.object(entries, scope, &input, Map::default(), emit),
            Filter::Pipe(parts) => self
                .run(&parts[0], scope, input, &mut |item| self.run(&parts[1], scope, item, emit)),
            Filter::Comma(parts) => {
                self.run(&parts[0], scope, input.clone(), emit)?;
                self.run(&parts[1], scope, input, emit)
            }
            Filter::Alternative(parts) => self.alternative(parts, scope, input, emit),
            Filter::Math(operator, parts) => {
                self.each(&parts[1], scope, input, &mut |right, input| {
                    self.run(&parts[0], scope, input, &mut |left| {
                        emit(left.value.calculate(*operator, right.clone())?.into())
                    })
                })
            }
            Filter::Compare(operator, parts) => {
                self.each(&parts[1], scope, input, &mut |right, input| {
                    self.run(&parts[0], scope, input, &mut |left| {
                        emit(operator.run(&left.value.compare(&right), &Ordering::Equal).into())
                    })
                })
            }
            Filter::Update(parts) => emit(self.update(parts, scope, input.value)?.into()),
            Filter::Bind(parts) => self.each(&parts[0], scope, input, &mut |value, input| {
                self.run(&parts[1], &Scope::Variable(&value, scope), input, emit)
            }),
            Filter::If(parts) => self.each(&parts[0], scope, input, &mut |condition, input| {
                self.run(&parts[if condition.is_true() { 1 } else { 2 }], scope, input, emit)
            }),
            Filter::Try(parts) => match self.attempt(&parts[0], scope, input, emit)? {
                Some(error) => self.run(&parts[1], scope, error.into(), emit),
                None => Ok(()),
            },
            Filter::Fold(parts, extract) => {
                self.fold(parts, extract.as_deref(), scope, input, emit)
            }
            Filter::Label(body) => {
                let label = Scope::Variable(&Value::Null, scope);
                match self.run(body, &label, input, emit) {
                    Err(Signal::Break(target)) if target == address(&label) => Ok(()),
                    outcome => outcome,
                }
            }
            Filter::Break(distance) => Err(Signal::Break(address(scope.outer(*distance)))),
            Filter::Call { function, scope: distance, arguments } => self.call(
                &self.functions[*function],
                arguments,
                [scope, scope.outer(*distance)],
                input,
                emit,
            ),
            Filter::Pure(function, arguments) => {
                self.apply(arguments, scope, input, &[], &mut |input, values| {
                    emit(function(input, values)?.into())
                })
            }
            Filter::Primitive(primitive, arguments) => {
                self.primitive(*primitive, arguments, scope, input, emit)
            }
        }
    }

    /// Gives `then` each output of `filter`, and the input. It runs one output behind, so that with
    /// the last the input is no longer shared and `reduce … (…; . + [$x])` grows one array in place.
    /// A filter that reads inputs is not run ahead, since `then` may read them too.
    fn each(
        &self,
        filter: &Filter,
        scope: &Scope,
        input: Item,
        then: &mut dyn FnMut(Value, Item) -> Outcome,
    ) -> Outcome {
        let (mut held, reads) = (None, self.inputs.borrow().reads);
        let outcome = self.run(filter, scope, input.value.clone().into(), &mut |item| {
            let may_hold = self.inputs.borrow().reads == reads;
            held.take().map_or(Ok(()), |value| then(value, input.clone()))?;
            if may_hold {
                held = Some(item.value)
            } else {
                then(item.value, input.clone())?
            }
            Ok(())
        });
        held.map_or(Ok(()), |value| then(value, input)).and(outcome)
    }

    fn collect(&self, filter: &Filter, scope: &Scope, input: Item) -> Outcome<Vec<Item>> {
        let mut items = Vec::new();
        self.run(filter, scope, input, &mut |item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Gives the filter's own error, if it has one. An error further down the pipe is not its own.
    fn attempt(
        &self,
        filter: &Filter,
        scope: &Scope,
        input: Item,
        emit: Emit,
    ) -> Outcome<Option<Value>> {
        let mut downstream = false;
        match self
            .run(filter, scope, input, &mut |item| emit(item).inspect_err(|_| downstream = true))
        {
            Err(Signal::Error(error)) if !downstream => Ok(Some(error)),
            outcome => outcome.map(|()| None),
        }
    }

    fn alternative(
        &self,
        [first, second]: &[Filter; 2],
        scope: &Scope,
        input: Item,
        emit: Emit,
    ) -> Outcome {
        let mut found = false;
        self.run(first, scope, input.clone(), &mut |item| {
            found |= item.value.is_true();
            if item.value.is_true() { emit(item) } else { Ok(()) }
        })?;
        if found { Ok(()) } else { self.run(second, scope, input, emit) }
    }

    fn object(
        &self,
        entries: &[[Filter; 2]],
        scope: &Scope,
        input: &Item,
        map: Map,
        emit: Emit,
    ) -> Outcome {
        let [[key, value], rest @ ..] = entries else {
            return emit(Value::Object(Rc::new(map)).into());
        };
        self.each(key, scope, Item::from(input.value.clone()), &mut |key, copy| {
            let Value::String(key) = key else { bail!("Object keys must be strings") };
            self.run(value, scope, copy, &mut |item| {
                let mut map = map.clone();
                map.insert(key.clone(), item.value);
                self.object(rest, scope, input, map, emit)
            })
        })
    }

    /// Each part becomes the first output of `change`, or is deleted if there is none.
    fn update(
        &self,
        [parts, change]: &[Filter; 2],
        scope: &Scope,
        mut value: Value,
    ) -> Outcome<Value> {
        let found = self.collect(parts, scope, Item::root(value.clone()))?;
        let found = found.into_iter().map(|item| item.path()).collect::<Outcome<Vec<_>>>()?;
        let mut doomed = Vec::new();
        for path in &found {
            paths::update(&mut value, path, &mut |part| {
                let (old, here) = (std::mem::take(part), address(part));
                match self.run(change, scope, old.into(), &mut |new| {
                    *part = new.value;
                    Err(Signal::Break(here))
                }) {
                    Ok(()) => doomed.push(&path[..]),
                    Err(Signal::Break(target)) if target == here => {}
                    Err(signal) => return Err(signal),
                }
                Ok(())
            })?;
        }
        if !doomed.is_empty() {
            paths::delete(&mut value, doomed)?;
        }
        Ok(value)
    }

    fn fold(
        &self,
        [source, start, update]: &[Filter; 3],
        extract: Option<&Filter>,
        scope: &Scope,
        input: Item,
        emit: Emit,
    ) -> Outcome {
        self.run(start, scope, input.clone(), &mut |mut state| {
            self.run(source, scope, input.value.clone().into(), &mut |item| {
                let scope = Scope::Variable(&item.value, scope);
                self.run(update, &scope, std::mem::take(&mut state), &mut |next| {
                    state = next;
                    extract.map_or(Ok(()), |extract| self.run(extract, &scope, state.clone(), emit))
                })
            })?;
            if extract.is_none() { emit(state) } else { Ok(()) }
        })
    }

    fn call(
        &self,
        body: &Filter,
        arguments: &[Filter],
        [caller, inner]: [&Scope; 2],
        input: Item,
        emit: Emit,
    ) -> Outcome {
        match arguments {
            [] => self.run(body, inner, input, emit),
            [first, rest @ ..] => self.call(
                body,
                rest,
                [caller, &Scope::Parameter(first, caller, inner)],
                input,
                emit,
            ),
        }
    }

    /// Gives `then` each combination of the arguments' values.
    fn apply(
        &self,
        arguments: &[Filter],
        scope: &Scope,
        input: Item,
        later: &[Value],
        then: &mut dyn FnMut(Value, &[Value]) -> Outcome,
    ) -> Outcome {
        let [earlier @ .., last] = arguments else { return then(input.value, later) };
        self.each(last, scope, input, &mut |value, input| {
            self.apply(earlier, scope, input, &[&[value], later].concat(), then)
        })
    }

    #[inline(never)]
    fn primitive(
        &self,
        primitive: Primitive,
        arguments: &[Filter],
        scope: &Scope,
        input: Item,
        emit: Emit,
    ) -> Outcome {
        match primitive {
            Primitive::Empty => {}
            Primitive::Path => {
                self.run(&arguments[0], scope, Item::root(input.value), &mut |item| {
                    emit(item.path()?.into())
                })?
            }
            Primitive::GetPath => self.each(&arguments[0], scope, input, &mut |path, input| {
                emit(path.array()?.iter().try_fold(input, |item, key| item.get(key))?)
            })?,
            // A loop, since `until` and `while` go round through it without bound.
            Primitive::Recurse => {
                let mut pending = vec![input];
                while let Some(item) = pending.pop() {
                    emit(item.clone())?;
                    pending.extend(self.collect(&arguments[0], scope, item)?.into_iter().rev());
                }
            }
            Primitive::Range => {
                let [Value::Number(from, _), Value::Number(to, _), Value::Number(by, _)] =
                    input.value.array()?
                else {
                    bail!("Range bounds must be numeric")
                };
                let numbers = std::iter::successors(Some(*from), |number| Some(number + by));
                numbers
                    .take_while(|number| (to - number) * by > 0.0)
                    .try_for_each(|number| emit(number.into()))?;
            }
            Primitive::Inputs => {
                while let Some(value) = self.next_input()? {
                    emit(value.into())?;
                }
            }
            Primitive::InputFilename => {
                let name = self.inputs.borrow().name.clone();
                emit(name.map_or(Value::Null, Value::from).into())?;
            }
        }
        Ok(())
    }

    pub fn next_input(&self) -> utility::Result<Option<Value>> {
        self.inputs.borrow_mut().next()
    }
}

fn address<T>(thing: &T) -> *const () {
    std::ptr::from_ref(thing).cast()
}

fn iterate(input: &Item, optional: bool, emit: Emit) -> Outcome {
    match &input.value {
        Value::Array(items) => (0_usize..)
            .zip(items.iter())
            .try_for_each(|(at, item)| emit(input.part(|| at.into(), item.clone()))),
        Value::Object(map) => map.iter().try_for_each(|(key, value)| {
            emit(input.part(|| Value::String(key.clone()), value.clone()))
        }),
        _ if optional => Ok(()),
        value => bail!("Cannot iterate over {}", value.described()),
    }
}
