//! The stages of a pipeline, side by side.

use toolcell_command::{Channel, Channels, give_up};
use toolcell_sdk::attributes::Kind;

use super::jobs::{Ending, Way};
use super::{Flow, Shell};
use crate::state::Switch;
use crate::syntax::{Argument, Command, Form, Opening, Operation, Part, Target, Word};

impl Shell {
    /// Gives each stage's status. The last that would need a fork runs in this cell instead.
    pub(super) fn run_stages(&mut self, stages: &[Command]) -> Flow<Vec<u8>> {
        let ways: Vec<Way> = stages.iter().map(|stage| self.way(stage)).collect();
        self.check_inputs_survive(stages, &ways);
        let is_own = self.state.is_on(Switch::LastPipe);
        let here = ways.iter().rposition(|way| is_own || *way == Way::Fork);
        let (mut endings, mut input, mut waiting) = (Vec::new(), None, None);
        for (at, (stage, way)) in stages.iter().zip(ways).enumerate() {
            let mut files = self.files.clone();
            files.extend(input.take().map(|reader| (0, reader)));
            if at + 1 < stages.len() {
                let (reader, writer) =
                    if way == Way::Brief { Channel::buffer() } else { Channel::pipe() };
                files.insert(1, writer);
                input = Some(reader);
            }
            match here == Some(at) {
                true => waiting = Some((at, files)),
                false => endings.push(self.launch(stage, way, files)),
            }
        }
        if let Some((at, files)) = waiting {
            let run = |shell: &mut Self| Ok(shell.run_command(&stages[at])?.0);
            let ending = if is_own {
                let files = std::mem::replace(&mut self.files, files);
                let flow = run(self);
                self.files = files;
                Ending::Status(flow?)
            } else {
                self.subshell(files).run_to_end(run)
            };
            endings.insert(at, ending);
        }
        Ok(endings.into_iter().map(Ending::wait).collect())
    }

    /// In bash `cat f | sort > f` is a race, which nearly always ends with `f` lost.
    fn check_inputs_survive(&self, stages: &[Command], ways: &[Way]) {
        // Only a look: an unset variable is reported when its stage runs.
        let path =
            |word: &Word| self.path(&self.subshell(Channels::new()).expand_text(word).ok()?).ok();
        let has_contents = |path: &String| {
            self.status(path.as_bytes(), true).is_ok_and(|it| it.kind == Kind::File && it.size > 0)
        };
        for (at, stage) in stages.iter().enumerate().skip(1) {
            for emptied in targets(stage, Opening::Write).filter_map(path).filter(has_contents) {
                let readers = stages[..at].iter().zip(ways).filter(|(_, way)| **way != Way::Brief);
                if readers
                    .flat_map(|(stage, _)| inputs(stage))
                    .filter_map(path)
                    .any(|it| it == emptied)
                {
                    let name = emptied.rsplit('/').next().unwrap_or_default();
                    give_up(format_args!(
                        "the pipeline would empty {name} before it has read it; write another file, and mv that"
                    ));
                }
            }
        }
    }
}

fn targets(stage: &Command, wanted: Opening) -> impl Iterator<Item = &Word> {
    stage.redirects.iter().filter_map(move |redirect| match &redirect.target {
        Target::File(opening, word) if *opening == wanted && is_inert(word) => Some(word),
        _ => None,
    })
}

/// The words that may name a file which `stage` reads.
fn inputs(stage: &Command) -> impl Iterator<Item = &Word> {
    let arguments =
        if let Form::Simple(simple) = &stage.form { &simple.arguments[..] } else { &[] };
    let words = arguments.iter().skip(1).filter_map(|argument| match argument {
        Argument::Word(word) if is_inert(word) => Some(word),
        _ => None,
    });
    words.chain(targets(stage, Opening::Read))
}

/// Whether expanding it is sure to run nothing.
fn is_inert(word: &Word) -> bool {
    word.iter().all(|part| match part {
        Part::Plain(_) | Part::Quoted(_) => true,
        Part::Double(inner) => is_inert(inner),
        Part::Parameter(it) => {
            it.subscript.is_none() && !it.indirect && matches!(it.operation, Operation::None)
        }
        _ => false,
    })
}
