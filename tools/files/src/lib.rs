//! The built-in tools that read, write, edit, list, move and delete files.
//!
//! They use plain `std::fs`. The host confines the paths, and commits a call's changes together
//! or, after an error, not at all.

mod change;
mod edit;
mod encoding;
mod info;
mod list;
mod media;
mod names;
mod problem;
mod read;

pub use edit::{Document, Edit};

toolcell_sdk::export!(
    read::read_text_file,
    read::read_file,
    media::read_media_file,
    read::read_multiple_files,
    change::write_file,
    edit::edit_file,
    edit::edit_files,
    change::create_directory,
    list::list_directory,
    list::list_directory_with_sizes,
    change::move_file,
    change::delete_path,
    info::get_file_info,
    info::list_allowed_directories,
);
