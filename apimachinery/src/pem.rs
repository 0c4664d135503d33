//! Splits PEM as Go does: whatever is not a well-formed block is skipped.

use base64::prelude::{BASE64_STANDARD, Engine};

/// One block, from its `BEGIN` line to its `END` line.
#[derive(Debug, PartialEq, Eq)]
pub struct Block<'a> {
    /// Such as `CERTIFICATE`.
    pub label: &'a str,
    pub text: &'a str,
}

pub fn blocks(file: &str) -> impl Iterator<Item = Block<'_>> {
    const BEGIN: &str = "-----BEGIN ";
    file.match_indices(BEGIN).filter_map(|(start, _)| {
        let (label, rest) = file[start + BEGIN.len()..].split(BEGIN).next()?.split_once("-----")?;
        let end = format!("-----END {label}-----");
        let (body, _) = rest.split_once(&end)?;
        let data = body.lines().filter(|line| !line.contains(':')).flat_map(str::split_whitespace);
        BASE64_STANDARD.decode(data.collect::<String>()).ok()?;
        let length = BEGIN.len() + label.len() + "-----".len() + body.len() + end.len();
        Some(Block { label, text: &file[start..start + length] })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_whole_blocks_among_other_text() {
        let block =
            |label, body| format!("-----BEGIN {label}-----\r\n{body}\n-----END {label}-----");
        let (plain, with_header) = (block("A", "AAAA\nAA=="), block("B C", "Proc-Type: 4\n\nAAAA"));
        let file = format!("é\n{plain}\n{}\n-----BEGIN E-----\n{with_header}\n", block("D", "!"));
        let expected =
            [Block { label: "A", text: &plain }, Block { label: "B C", text: &with_header }];
        assert_eq!(blocks(&file).collect::<Vec<_>>(), expected);
    }
}
