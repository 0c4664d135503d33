//! The parser's events, with each alias replaced by the events of its anchor.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{self as granit, ErrorKind, Parser, ScalarStyle, StrInput};

use super::scalar::Tag;
use super::{DecodeError, syntax};

/// What aliases may add to a document, unless the document itself is larger.
const MAX_ALIAS_BYTES: usize = 4 << 20;
/// What an event counts towards that limit, besides its text.
const EVENT_BYTES: usize = 16;

/// The events of `text` up to its first fault, each with its line. Boxed, so that a caller's crate
/// doesn't compile the parser again.
pub fn events(text: &str) -> Box<dyn Iterator<Item = (granit::Event<'_>, usize)> + '_> {
    Box::new(parser(text).map_while(Result::ok).map(|(event, span)| (event, span.start.line())))
}

/// An event parser that is set up to read YAML as Kubernetes does.
pub(super) fn parser(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit::options! {
        emit_comments: false,
        emit_unresolved_aliases: true,
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    Parser::new_from_str_with_options(text, options)
}

#[derive(Clone)]
pub(super) enum Event<'a> {
    Scalar(Cow<'a, str>, Tag),
    Sequence,
    Mapping,
    /// The end of a sequence, a mapping or the stream.
    End,
}

/// An event and its line.
pub(super) type Located<'a> = (Event<'a>, usize);

#[derive(Clone)]
enum Recorded<'a> {
    Event(Located<'a>),
    /// The part of the tape that an alias stands for, and the line of the alias.
    Alias(Range<usize>, usize),
}

pub(super) struct Events<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    max_depth: usize,
    depth: usize,
    /// The events of every anchored node.
    tape: Vec<Recorded<'a>>,
    anchors: HashMap<usize, Range<usize>>,
    /// The anchored nodes that have yet to end: their id, depth and start on the tape.
    open_anchors: Vec<(usize, usize, usize)>,
    /// What is left of the aliases being expanded, innermost last.
    replays: Vec<Range<usize>>,
    replayed_bytes: usize,
    /// The line of the alias that the last event took the place of.
    alias_line: Option<usize>,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self {
            text,
            parser: parser(text),
            max_depth,
            depth: 0,
            tape: Vec::new(),
            anchors: HashMap::new(),
            open_anchors: Vec::new(),
            replays: Vec::new(),
            replayed_bytes: 0,
            alias_line: None,
        }
    }

    /// Whether the last event was the first of an alias.
    pub fn began_alias(&self) -> bool {
        self.alias_line.is_some()
    }

    pub fn next(&mut self) -> Result<Located<'a>, DecodeError> {
        self.alias_line = None;
        loop {
            let recorded = match self.replays.last_mut().map(Iterator::next) {
                Some(Some(index)) => self.replay(index)?,
                Some(None) => {
                    self.replays.pop();
                    continue;
                }
                None => self.read()?,
            };
            match recorded {
                Recorded::Event((event, line)) => {
                    return Ok((event, self.alias_line.unwrap_or(line)));
                }
                Recorded::Alias(events, line) => {
                    self.replays.push(events);
                    self.alias_line = Some(line);
                }
            }
        }
    }

    fn replay(&mut self, index: usize) -> Result<Recorded<'a>, DecodeError> {
        let recorded = self.tape[index].clone();
        if let Recorded::Event((event, line)) = &recorded {
            let text = if let Event::Scalar(text, _) = event { text.len() } else { 0 };
            self.replayed_bytes += EVENT_BYTES + text;
            let limit = MAX_ALIAS_BYTES.max(self.text.len());
            if self.replayed_bytes > limit {
                let problem = format!(
                    "document contains excessive aliasing: aliases may add at most {limit} bytes"
                );
                return Err(syntax::error(*line, problem));
            }
        }
        Ok(recorded)
    }

    /// Takes the next event from the parser, and puts it on the tape if an anchor covers it.
    fn read(&mut self) -> Result<Recorded<'a>, DecodeError> {
        let (recorded, anchor) = self.parse()?;
        if let Some(id) = anchor {
            self.open_anchors.push((id, self.depth, self.tape.len()));
        }
        if !self.open_anchors.is_empty() {
            self.tape.push(recorded.clone());
        }
        match recorded {
            Recorded::Event((Event::Sequence | Event::Mapping, _)) => self.depth += 1,
            Recorded::Event((Event::End, _)) => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if let Some((id, _, start)) = self.open_anchors.pop_if(|(_, depth, _)| *depth == self.depth)
        {
            self.anchors.insert(id, start..self.tape.len());
        }
        Ok(recorded)
    }

    /// The next event that matters, and the anchor that it defines.
    fn parse(&mut self) -> Result<(Recorded<'a>, Option<usize>), DecodeError> {
        while let Some(parsed) = self.parser.next_event() {
            let (event, span) = parsed.map_err(|error| match error.kind() {
                ErrorKind::RecursionLimitExceeded => {
                    DecodeError::too_deep(error.marker().line(), self.max_depth)
                }
                _ => syntax::translate(&error, self.text),
            })?;
            let line = span.start.line();
            let source = || span.slice(self.text).unwrap_or_default();
            let anchor = event.anchor_id();
            let event = match event {
                granit::Event::Scalar { value, style, tag, .. } => {
                    if matches!(style, ScalarStyle::DoubleQuoted { .. })
                        && let Some(problem) = syntax::unknown_escape(source())
                    {
                        return Err(syntax::token_error(line, problem));
                    }
                    let omitted = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                    let value = if omitted { "".into() } else { value };
                    let plain = matches!(style, ScalarStyle::Plain { .. });
                    Event::Scalar(value, Tag::of(tag.as_deref(), plain))
                }
                granit::Event::SequenceStart { .. } => Event::Sequence,
                granit::Event::MappingStart { .. } => Event::Mapping,
                granit::Event::SequenceEnd { .. } | granit::Event::MappingEnd { .. } => Event::End,
                granit::Event::Alias { anchor_id, .. } => {
                    let events = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                        let name = source().trim_start_matches('*');
                        syntax::error(line, format!("anchor '{name}' value contains itself"))
                    })?;
                    return Ok((Recorded::Alias(events, line), None));
                }
                granit::Event::UnresolvedAlias { name, .. } => {
                    return Err(syntax::error(line, format!("unknown anchor '{name}' referenced")));
                }
                _ => continue,
            };
            return Ok((Recorded::Event((event, line)), anchor));
        }
        Ok((Recorded::Event((Event::End, 0)), None))
    }
}
