//! A file's permission bits as text.

/// The nine letters that `ls -l` shows.
pub fn letters(mode: u32) -> String {
    let letter = |(index, letter): (usize, char)| {
        let special = index % 3 == 2 && mode & 0o4000 >> (index / 3) != 0;
        let marks = if index == 8 { ['t', 'T'] } else { ['s', 'S'] };
        (if special { marks } else { [letter, '-'] })[usize::from(mode & 0o400 >> index == 0)]
    };
    "rwxrwxrwx".char_indices().map(letter).collect()
}
