//! Whether `1.200` and `1,200` are fractions or thousands, which only the rest of a file can tell.

use std::borrow::Cow;

/// The decimal marks that a file has been seen to use.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    point: bool,
    comma: bool,
}

/// The one mark of a number, and whether it could also part thousands.
fn mark_of(cell: &str) -> Option<(char, bool)> {
    let number = cell.trim_start_matches('-');
    let number = &number[..number
        .find(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ','))
        .unwrap_or(number.len())];
    let (before, after) =
        number.split_once(['.', ',']).filter(|(_, after)| !after.contains(['.', ',']))?;
    let mark = if number.contains('.') { '.' } else { ',' };
    Some((mark, after.len() == 3 && (1..=3).contains(&before.len()) && !before.starts_with('0')))
}

impl Marks {
    pub fn learn(&mut self, cell: &str) {
        match mark_of(cell) {
            Some(('.', false)) => self.point = true,
            Some((_, false)) => self.comma = true,
            _ => {}
        }
    }

    /// `cell`, with a point for a comma that is known to be the decimal mark. Spreadsheets save
    /// semicolons where that is so, and there a point may part thousands.
    pub fn settle(self, cell: &str, has_semicolons: bool) -> Result<Cow<'_, str>, String> {
        match mark_of(cell) {
            Some((',', true)) if self.comma && !self.point => Ok(cell.replace(',', ".").into()),
            Some(('.', true)) if !self.point && (self.comma || has_semicolons) => {
                let end = cell.find('.').unwrap_or(0) + 4;
                let (whole, fraction) =
                    (cell.replacen('.', "", 1), [&cell[..end], "0", &cell[end..]].concat());
                Err(format!(
                    "is ambiguous, as the point may part thousands: write {whole} or {fraction}"
                ))
            }
            _ => Ok(cell.into()),
        }
    }
}
