//! A CSV file as spreadsheets save it.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::marks::Marks;
use crate::autoscaling::simulate::note::Note;
use crate::manifest::{Faults, ReadError, Text};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines may come before the header.
const MOST_TITLE_LINES: usize = 50;
const MOST_FAULTS: usize = 10;
/// The columns that hold no number.
const TEXT_COLUMNS: [&str; 5] = ["name", "namespace", "workload", "nodeSelector", "tolerations"];

pub struct Columns {
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
}

pub struct Row<'a> {
    file: &'a str,
    pub line: usize,
    header: &'a Header,
    marks: Marks,
    cells: &'a StringRecord,
}

impl Row<'_> {
    pub fn fault(&self, column: &str, message: impl std::fmt::Display) -> ReadError {
        ReadError::new(self.file, Some(self.line), format!("{column}: {message}"))
    }

    /// The cell of a column, unless the column is missing or the cell is empty.
    pub fn optional<T>(
        &self,
        column: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, ReadError> {
        let index = self.header.columns.iter().position(|name| *name == Some(column));
        let Some(cell) =
            index.and_then(|index| self.cells.get(index)).filter(|cell| !cell.is_empty())
        else {
            return Ok(None);
        };
        let shown = &cell[..cell.floor_char_boundary(60)];
        if cell.contains('\n') {
            return Err(self.fault(
                column,
                format!("{shown:?} runs over several lines; is a quotation mark left open?"),
            ));
        }
        let settled = match TEXT_COLUMNS.contains(&column) {
            true => Ok(cell.into()),
            false => self.marks.settle(cell, self.header.separator == b';'),
        };
        settled
            .and_then(|cell| parse(&cell))
            .map(Some)
            .map_err(|why| self.fault(column, format!("{shown:?} {why}")))
    }

    pub fn required<T>(
        &self,
        column: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, ReadError> {
        self.optional(column, parse)?.ok_or_else(|| self.fault(column, "the cell is empty"))
    }
}

impl Columns {
    /// The column that a heading stands for, in any case and spacing, singular or plural.
    fn named(&self, heading: &str) -> Option<&'static str> {
        let plain = |name: &str| {
            let letters: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
            letters.to_lowercase().trim_end_matches('s').to_owned()
        };
        let heading = plain(heading);
        self.required.iter().chain(self.optional).copied().find(|name| plain(name) == heading)
    }
}

struct Header {
    line: usize,
    /// Where its line starts in the text.
    offset: usize,
    separator: u8,
    headings: StringRecord,
    columns: Vec<Option<&'static str>>,
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
}

/// The first line that names the most of the required columns, by any separator.
fn find_header(file: &Text, wanted: &Columns) -> Result<Header, ReadError> {
    let (mut best, mut offset) = (None::<(usize, Header)>, 0);
    for (index, line) in file.text.split_inclusive('\n').take(MOST_TITLE_LINES + 1).enumerate() {
        for separator in SEPARATORS {
            let headings = reader(&line[..line.floor_char_boundary(1 << 16)], separator)
                .into_records()
                .flatten()
                .next()
                .unwrap_or_default();
            let columns: Vec<_> = headings.iter().map(|heading| wanted.named(heading)).collect();
            let found = wanted.required.iter().filter(|name| columns.contains(&Some(name))).count();
            if found > best.as_ref().map_or(0, |(most, _)| *most) {
                best =
                    Some((found, Header { line: index + 1, offset, separator, headings, columns }));
            }
        }
        offset += line.len();
    }
    let needed = wanted.required.join(", ");
    let Some((_, header)) = best else {
        return Err(ReadError::new(
            &file.name,
            Some(1),
            format!("no header names the columns {needed}"),
        ));
    };
    let fault = |message| Err(ReadError::new(&file.name, Some(header.line), message));
    let has = |name: &str| header.columns.iter().filter(|column| **column == Some(name)).count();
    if let Some(name) = wanted.required.iter().find(|name| has(name) == 0) {
        return fault(format!("{name}: the header has no such column; it needs {needed}"));
    }
    match header.columns.iter().flatten().find(|name| has(name) > 1) {
        Some(name) => fault(format!("{name}: the header has this column twice")),
        None => Ok(header),
    }
}

fn marks_in(body: &str, header: &Header) -> Marks {
    let (mut reader, mut cells, mut marks) =
        (reader(body, header.separator), StringRecord::new(), Marks::default());
    while reader.read_record(&mut cells).unwrap_or(false) {
        let numbers = cells
            .iter()
            .zip(&header.columns)
            .filter(|(_, column)| column.is_some_and(|name| !TEXT_COLUMNS.contains(&name)));
        numbers.for_each(|(cell, _)| marks.learn(cell));
    }
    marks
}

/// Calls `each` for every row below the header that isn't empty. It stops after a few faults.
pub fn read(
    file: &Text,
    wanted: &Columns,
    notes: &mut Vec<Note>,
    mut each: impl FnMut(&Row) -> Result<(), ReadError>,
) -> Result<(), Faults> {
    let header = find_header(file, wanted)?;
    let unknown = header
        .headings
        .iter()
        .zip(&header.columns)
        .filter(|(heading, column)| column.is_none() && !heading.is_empty());
    let unknown: Vec<_> = unknown.map(|(heading, _)| format!("{heading:?}")).take(20).collect();
    if !unknown.is_empty() {
        let known = [wanted.required, wanted.optional].concat().join(", ");
        let text =
            format!("ignored the columns {}; those that are read are {known}", unknown.join(", "));
        notes.push(Note::warning(text).at(&file.name, header.line));
    }
    let width = header
        .headings
        .iter()
        .enumerate()
        .filter(|(_, heading)| !heading.is_empty())
        .last()
        .map_or(0, |(index, _)| index + 1);
    let body = &file.text[header.offset..];
    let marks = marks_in(body, &header);
    let (mut reader, mut cells) = (reader(body, header.separator), StringRecord::new());
    let mut faults = Vec::new();
    while faults.len() < MOST_FAULTS
        && reader
            .read_record(&mut cells)
            .map_err(|error| ReadError::new(&file.name, None, error))?
    {
        let is_comment = cells.get(0).is_some_and(|first| first.starts_with('#'))
            && cells.iter().skip(1).all(str::is_empty);
        if is_comment || cells.iter().all(str::is_empty) || cells == header.headings {
            continue;
        }
        // A record's position is before the blank lines that precede it.
        let (line, byte) = cells
            .position()
            .map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        let blank = body.as_bytes()[byte..].iter().take_while(|byte| **byte == b'\n').count();
        let row = Row {
            file: &file.name,
            line: header.line + line + blank - 1,
            header: &header,
            marks,
            cells: &cells,
        };
        let read = if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let last = header.headings.get(width - 1).unwrap_or_default();
            Err(row.fault(last, "more cells follow this last column; put a cell that holds the separator in quotation marks"))
        } else {
            each(&row)
        };
        faults.extend(read.err());
    }
    if faults.is_empty() { Ok(()) } else { Err(Faults(faults)) }
}
