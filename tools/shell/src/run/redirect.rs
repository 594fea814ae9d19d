//! Opens a command's redirections before it runs, and puts the old files back afterwards.

use std::io::{self, ErrorKind};

use bstr::ByteSlice;
use toolcell_command::{Channel, Kind, Mode};

use super::{Flow, Shell, caught};
use crate::state::Switch;
use crate::syntax::{Descriptor, Opening, Redirect, Target, Word};
use crate::text::{self, Bytes, decimal};

/// The lowest descriptor that `{name}>` hands out.
const FIRST_NAMED: u32 = 10;

/// What each descriptor was before.
type Replaced = Vec<(u32, Option<Channel>)>;

impl Shell {
    /// If a redirection fails, `work` does not run.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let mut replaced = Replaced::new();
        let flow = match redirects.iter().try_for_each(|it| self.redirect(it, &mut replaced)) {
            Ok(()) => work(self),
            Err(stop) => caught(Err(stop)),
        };
        for (descriptor, channel) in replaced.into_iter().rev() {
            self.put(descriptor, channel);
        }
        flow
    }

    pub(super) fn redirect_for_good(&mut self, redirects: &[Redirect]) -> Flow {
        let done = redirects.iter().try_for_each(|it| self.redirect(it, &mut Replaced::new()));
        caught(done.map(|()| 0))
    }

    fn put(&mut self, descriptor: u32, channel: Option<Channel>) -> Option<Channel> {
        match channel {
            Some(channel) => self.files.insert(descriptor, channel),
            None => self.files.remove(&descriptor),
        }
    }

    fn redirect(&mut self, redirect: &Redirect, replaced: &mut Replaced) -> Flow<()> {
        let mut descriptor = &redirect.descriptor;
        let channel = match &redirect.target {
            Target::File(opening, word) => {
                let path = self.one_word(word)?;
                Some(self.open(&path, *opening).map_err(|error| self.fail_on(path, &error))?)
            }
            Target::Document(text) => Some(Channel::holding(&self.expand_text(&text.borrow())?)),
            Target::Line(word) => {
                Some(Channel::holding(&[self.expand_text(word)?, b"\n".into()].concat()))
            }
            Target::Copy(word) => {
                let word = self.one_word(word)?;
                let (number, moves) =
                    word.strip_suffix(b"-").map_or((&word[..], false), |it| (it, true));
                match (text::descriptor(number), descriptor) {
                    _ if word == b"-" => None,
                    (Some(source), _) => {
                        let channel = self.channel(source)?;
                        replaced.extend(moves.then(|| (source, self.put(source, None))));
                        Some(channel)
                    }
                    (None, Descriptor::Number(1)) => {
                        descriptor = &Descriptor::Both;
                        Some(
                            self.open(&word, Opening::Write)
                                .map_err(|it| self.fail_on(&word, &it))?,
                        )
                    }
                    _ => {
                        return Err(
                            self.fail(1, format_args!("{}: ambiguous redirect", word.as_bstr()))
                        );
                    }
                }
            }
        };
        match descriptor {
            Descriptor::Number(number) => replaced.push((*number, self.put(*number, channel))),
            Descriptor::Both => {
                replaced.extend([1, 2].map(|it| (it, self.put(it, channel.clone()))))
            }
            Descriptor::Variable(name) => self.redirect_named(name, channel)?,
        }
        Ok(())
    }

    /// It outlasts its command.
    fn redirect_named(&mut self, name: &str, channel: Option<Channel>) -> Flow<()> {
        let descriptor = match channel {
            Some(_) => (FIRST_NAMED..u32::MAX).find(|number| !self.files.contains_key(number)),
            None => self.state.text(name).and_then(|number| text::descriptor(number)),
        };
        let descriptor =
            descriptor.ok_or_else(|| self.fail(1, format_args!("{name}: ambiguous redirect")))?;
        self.put(descriptor, channel);
        self.set(name, decimal(descriptor))
    }

    fn one_word(&mut self, word: &Word) -> Flow<Bytes> {
        let mut fields = Vec::new();
        self.expand_into(word, &mut fields)?;
        let only = <[Bytes; 1]>::try_from(fields);
        only.map(|[field]| field).map_err(|_| self.fail(1, "ambiguous redirect"))
    }

    /// The descriptor that a name such as `/dev/stdin` means. The host would take it for this
    /// cell's, which is not the shell's after a redirection.
    pub fn descriptor_named(path: &str) -> Option<u32> {
        match path.strip_prefix("/dev/")? {
            "stdin" => Some(0),
            "stdout" => Some(1),
            "stderr" => Some(2),
            other => other.strip_prefix("fd/")?.parse().ok(),
        }
    }

    pub fn open(&self, typed: &[u8], opening: Opening) -> io::Result<Channel> {
        let path = self.path(typed)?;
        if let Some(descriptor) = Self::descriptor_named(&path) {
            return self.files.get(&descriptor).cloned().ok_or(ErrorKind::NotFound.into());
        }
        let mode = match opening {
            Opening::Read => Mode::Read,
            Opening::Write if self.state.is_on(Switch::NoClobber) => Mode::CreateNew,
            Opening::Write | Opening::Clobber => Mode::Replace,
            Opening::Append => Mode::Append,
            Opening::ReadWrite => Mode::ReadWrite,
        };
        match Channel::open(&path, mode) {
            // There is nothing to lose in `/dev/null`.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let device = Channel::open(&path, Mode::Read).ok();
                let device = device.filter(|channel| channel.kind() == Kind::Device);
                device.ok_or_else(|| io::Error::other("cannot overwrite existing file"))
            }
            opened => opened,
        }
    }
}
