//! The inputs. Each is made once and kept.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::rig::{Rig, output};

fn kept(rig: &Rig, name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let (folder, done) = (rig.folder.join(name), rig.folder.join(format!("{name}.done")));
    if !done.exists() {
        println!("making {name}");
        make(&rig.fresh(name));
        fs::write(done, "").unwrap();
        rustix::fs::sync();
    }
    folder
}

/// Each file below `folder`, with its size.
pub fn files(folder: &Path) -> Vec<(PathBuf, u64)> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .map(Result::unwrap);
    let files = walk.filter(|entry| entry.file_type().unwrap().is_file());
    files
        .map(|entry| {
            (entry.path().strip_prefix(folder).unwrap().to_owned(), entry.metadata().unwrap().len())
        })
        .collect()
}

/// Real code: the sources of toolcell's own dependencies, up to 15,000 files and 150 MB.
pub fn sources(rig: &Rig) -> PathBuf {
    use toolcell::policy::{File, Layer, Policy};
    kept(rig, "sources", |tree| {
        let vendor = rig.fresh("vendor");
        let mut command = Command::new(env!("CARGO"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).args([
            "vendor",
            "--locked",
            "--sync",
            "tools/Cargo.toml",
        ]);
        output(command.arg(&vendor));
        // Test keys and the like are left out, so that every contender has the same files to find.
        let none = |layer| File::parse(layer, "", "").unwrap();
        let rules =
            Policy::new(none(Layer::User), none(Layer::Administrator)).path_rules().unwrap();
        let mut crates: Vec<_> =
            fs::read_dir(&vendor).unwrap().map(|entry| entry.unwrap().path()).collect();
        crates.sort();
        let (mut count, mut bytes) = (0, 0);
        for folder in crates {
            let (files, target) = (files(&folder), tree.join(folder.file_name().unwrap()));
            // A few generated bindings would be most of the bytes.
            if files.iter().map(|(_, size)| size).sum::<u64>() > 12_000_000
                || (count >= 15_000 && bytes >= 150_000_000)
            {
                continue;
            }
            for (file, size) in files
                .iter()
                .filter(|(file, _)| rules.hidden(file.to_str().unwrap(), false).is_none())
            {
                fs::create_dir_all(target.join(file).parent().unwrap()).unwrap();
                fs::rename(folder.join(file), target.join(file)).unwrap();
                (count, bytes) = (count + 1, bytes + size);
            }
        }
        assert!(count >= 15_000 && bytes >= 150_000_000, "{count} files, {bytes} bytes");
        fs::remove_dir_all(vendor).unwrap();
    })
}

/// `count` files of about 1 KB: a third in one folder, a chain 100 deep, and the rest spread out.
pub fn shaped(rig: &Rig, count: usize) -> PathBuf {
    kept(rig, &format!("shaped-{count}"), |tree| {
        let words = [
            "let value = compute(input);",
            "// значение по умолчанию",
            "return 設定を読み込む(path);",
            "if count > limit { break; }",
        ];
        for number in 0..count {
            let folder = match number {
                _ if number % 3 == 0 => "flat".to_owned(),
                _ if number < 150 => "deep/".repeat(number * 2 / 3 + 1),
                _ => format!("src/{}/{}", number / 2000, number / 40 % 50),
            };
            let lines: String = (0..30)
                .map(|line| format!("{} // {}\n", words[(number + line) % 4], number * 31 + line))
                .collect();
            fs::create_dir_all(tree.join(&folder)).unwrap();
            fs::write(tree.join(folder).join(format!("file{number}.rs")), lines).unwrap();
        }
    })
}

/// `huge.log`, 2 GB of lines; `sortable`, 50 MB of them in no order; and `one-line`, 200 MB with no break.
pub fn large(rig: &Rig) -> PathBuf {
    kept(rig, "large", |tree| {
        let mut random = fastrand::Rng::with_seed(1);
        let lines: String = (0..1_000_000)
            .map(|_| {
                format!(
                    "{:020} request served in {:07} us\n",
                    random.u64(..),
                    random.u32(..10_000_000)
                )
            })
            .collect();
        fs::write(tree.join("sortable"), &lines).unwrap();
        let mut huge = fs::File::create(tree.join("huge.log")).unwrap();
        (0..40).for_each(|_| huge.write_all(lines.as_bytes()).unwrap());
        huge.write_all(b"the last line\n").unwrap();
        fs::write(tree.join("one-line"), lines.replace('\n', " ").repeat(4) + "needle").unwrap();
    })
}

/// A folder with `note.txt`, 4 KiB of source code.
pub fn small(rig: &Rig) -> (PathBuf, String) {
    let (folder, line) =
        (rig.fresh("small"), "    let answer = compute(\"input\", &options)?; // TODO: cache it\n");
    let text = line.repeat(4096 / line.len());
    fs::write(folder.join("note.txt"), &text).unwrap();
    (folder, text)
}
