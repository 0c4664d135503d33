//! What Kubernetes refuses as YAML, and in which words.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use granit_parser::{ErrorKind, Event, ScanError};

use super::DecodeError;

/// An error that Kubernetes reports without a line.
pub(super) fn error(line: usize, problem: impl Into<String>) -> DecodeError {
    let problem = problem.into();
    DecodeError { message: format!("yaml: {problem}"), problem, line }
}

/// An error in a token. Kubernetes names every line but the first.
pub(super) fn token_error(line: usize, problem: &str) -> DecodeError {
    DecodeError { message: Wording::Token(problem).on(line), problem: problem.to_owned(), line }
}

/// The text of a body: UTF-8, or what its byte order mark says.
pub(super) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    if encoding != UTF_8 {
        return encoding
            .decode_without_bom_handling_and_without_replacement(bytes)
            .ok_or_else(|| error(1, "invalid UTF-16 character"));
    }
    std::str::from_utf8(bytes).map(Cow::Borrowed).map_err(|invalid| {
        let problem = match (bytes.get(invalid.valid_up_to()), invalid.error_len()) {
            (_, None) => "incomplete UTF-8 octet sequence",
            (Some(0xc0..=0xf7), _) => "invalid trailing UTF-8 octet",
            _ => "invalid leading UTF-8 octet",
        };
        error(1, problem)
    })
}

/// Refuses the characters that YAML allows only as escapes.
pub(super) fn check_characters(text: &str) -> Result<(), DecodeError> {
    let forbidden = |character| match character {
        ' '..='~' | '\t' | '\n' | '\r' | '\u{85}' => false,
        _ => character < '\u{a0}' || matches!(character, '\u{fffe}' | '\u{ffff}'),
    };
    match text.split_once(forbidden) {
        Some((before, _)) => {
            Err(error(before.split('\n').count(), "control characters are not allowed"))
        }
        None => Ok(()),
    }
}

/// Finds an escape that JSON and YAML 1.2 know and Kubernetes' YAML does not: `\/`, or a surrogate.
pub(super) fn unknown_escape(mut source: &str) -> Option<&'static str> {
    while let Some((_, escape)) = source.split_once('\\') {
        source = match escape.as_bytes() {
            [b'/', ..] => return Some("found unknown escape character"),
            [b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                return Some("found invalid Unicode character escape code");
            }
            _ => escape.strip_prefix('\\').unwrap_or(escape),
        };
    }
    None
}

/// The syntax error in the first document, which Kubernetes reports before any other fault.
pub(super) fn first_error(text: &str) -> Option<DecodeError> {
    super::events::parser(text)
        .take_while(|event| !matches!(event, Ok((Event::DocumentEnd { .. }, _))))
        .find_map(Result::err)
        .filter(|error| *error.kind() != ErrorKind::RecursionLimitExceeded)
        .map(|error| translate(&error, text))
}

/// Words the parser's error as Kubernetes does, where Kubernetes has words for it.
pub(super) fn translate(error: &ScanError, text: &str) -> DecodeError {
    use ErrorKind as Kind;
    use Wording::{Grammar, Token};

    let mut line = error.marker().line();
    let problem = error.kind().to_string();
    let last_line = || text.lines().count() + 1;
    let message = match *error.kind() {
        Kind::UnclosedFlowCollection { open } => {
            let awaits_node = text.trim_end().ends_with(['[', '{', ',', ':']);
            Grammar(if awaits_node { NO_NODE } else { no_separator(open) }).on(last_line())
        }
        Kind::UnclosedQuotedScalar => {
            Token("found unexpected end of stream").on(text.split('\n').count())
        }
        Kind::SimpleKeyExpected | Kind::InvalidSimpleKey => {
            Token("could not find expected ':'").on(line + 1)
        }
        Kind::TabInPlainScalar => {
            // The parser points at the scalar before the tab.
            let has_tab = |text: &str| text.trim_start_matches(' ').starts_with('\t');
            line += text.lines().skip(line).position(has_tab).map_or(0, |index| index + 1);
            Token(TAB_IN_INDENTATION).on(line)
        }
        Kind::InvalidTrailingDoubleQuotedScalar if text.starts_with('{') => {
            Grammar(no_separator('{')).on(line)
        }
        ref kind => wording(kind).unwrap_or(Token(&problem)).on(line),
    };
    DecodeError { message, problem, line }
}

const NO_NODE: &str = "did not find expected node content";
const TAB_IN_INDENTATION: &str = "found a tab character that violates indentation";

fn no_separator(open: char) -> &'static str {
    match open {
        '[' => "did not find expected ',' or ']'",
        _ => "did not find expected ',' or '}'",
    }
}

fn wording(kind: &ErrorKind) -> Option<Wording<'static>> {
    use ErrorKind as Kind;
    use Wording::{Grammar, Token};

    Some(match kind {
        Kind::ExpectedNodeContent
        | Kind::UnexpectedEofImplicitFlowMapping
        | Kind::MisplacedFlowCollectionEnd => Grammar(NO_NODE),
        Kind::ExpectedBlockMappingKey
        | Kind::InvalidTrailingSingleQuotedScalar
        | Kind::InvalidTrailingDoubleQuotedScalar => Grammar("did not find expected key"),
        Kind::ExpectedBlockSequenceEntry => Grammar("did not find expected '-' indicator"),
        Kind::ExpectedFlowSequenceSeparator => Grammar(no_separator('[')),
        Kind::ExpectedFlowMappingSeparator => Grammar(no_separator('{')),
        Kind::MismatchedFlowCollectionEnd { open, .. } => Grammar(no_separator(*open)),
        Kind::UndeclaredTagHandle => Grammar("found undefined tag handle"),
        Kind::UnexpectedCharacter { .. } | Kind::TabNotAllowed | Kind::TabInBlockIndentation => {
            Token("found character that cannot start any token")
        }
        Kind::TabInIndentation => Token(TAB_IN_INDENTATION),
        Kind::TabAtBlockScalarStart => {
            Token("found a tab character where an indentation space is expected")
        }
        Kind::InvalidColonPlacement => Token("mapping values are not allowed in this context"),
        Kind::UnknownQuotedScalarEscape => Token("found unknown escape character"),
        Kind::InvalidQuotedScalarHexEscape => Token("did not find expected hexdecimal number"),
        Kind::InvalidUnicodeEscape
        | Kind::InvalidLowSurrogate
        | Kind::MissingLowSurrogate
        | Kind::UnpairedLowSurrogate => Token("found invalid Unicode character escape code"),
        Kind::DocumentIndicatorInQuotedScalar => Token("found unexpected document indicator"),
        Kind::InvalidBlockScalarHeader => Token("did not find expected comment or line break"),
        Kind::ZeroBlockScalarIndent => Token("found an indentation indicator equal to 0"),
        Kind::MissingAnchorOrAliasName => {
            Token("did not find expected alphabetic or numeric character")
        }
        _ => return None,
    })
}

/// Kubernetes counts lines from 1 for a bad token, and from 0 for a token out of place.
enum Wording<'a> {
    Token(&'a str),
    Grammar(&'a str),
}

impl Wording<'_> {
    fn on(&self, line: usize) -> String {
        match self {
            Self::Token(problem) | Self::Grammar(problem) if line <= 1 => {
                format!("yaml: {problem}")
            }
            Self::Token(problem) => format!("yaml: line {line}: {problem}"),
            Self::Grammar(problem) => format!("yaml: line {}: {problem}", line - 1),
        }
    }
}
