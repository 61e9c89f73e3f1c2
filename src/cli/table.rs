//! Columns for people. Every cell is put on one line, since most are users' text.

use super::on_one_line;

/// A longer cell pushes the rest of its own row along, and no other row's.
const WIDEST_COLUMN: usize = 64;

fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| on_one_line(&cell))).collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .filter(|it| *it <= WIDEST_COLUMN)
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("  {}\n", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Nothing if there are no rows.
pub fn section<const N: usize>(heading: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let table = table(rows);
    if table.is_empty() { table } else { format!("{}\n{table}\n", on_one_line(heading)) }
}
