// The workspace and the calls for compare.mjs. ROOT stands for the workspace's path.

const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");
const names = ["_x", "-x", ".x", "10", "9", "a b", "a-b", "a.b", "a_b", "ab", "B", "c", "Éa", "eb", "Z"];

/** null is an empty folder. */
export const files = {
  "README.md": "# Title\n\n```sh\nrun\n```\n\nGrüße, 世界 😀\n",
  "empty.txt": "",
  "info.txt": "untouched\n",
  "long.txt": numbered(2000),
  "no-end.txt": "one\ntwo\nthree",
  "run.sh": "#!/bin/sh\necho hi\n",
  "src/main.py": "def main():\n    greet()\n    return 0\n",
  "src/util/text.py": "def greet():\n    print('hi')\n",
  "src/util/text.txt": "text\n",
  "src/void": null,
  "media/dot.png": Buffer.from("89504e470d0a1a0a00", "hex"),
  "media/icon.svg": "<svg/>",
  "media/tone.mp3": "ID3",
  "media/a b#[é]~.bin": Buffer.from([0, 255]),
  "odd/bom.txt": "\ufeffmarked\n",
  "odd/cafe\u0301.txt": "decomposed\n",
  "odd/crlf.txt": "a\r\nb\r\n",
  "odd/latin1.txt": Buffer.from("Z\xfcrich\n", "latin1"),
  "odd/twice.txt": "x=1\nx=2\n",
  ...Object.fromEntries(names.map((name, n) => [`sizes/${name}`, "x".repeat([0, 1023, 1024, 1152, 3e6][n % 5])])),
};

const edit = (path, ...pairs) => [
  "edit_file",
  { path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) },
];
const each = (tool, paths, more) => paths.map((path) => [tool, { path, ...more }]);

/** Calls with the same outcome from both servers, in order. */
export const same = [
  ["list_allowed_directories", {}],
  ...each("get_file_info", ["info.txt", "run.sh", "src/void", "missing"]),
  ...["read_text_file", "read_file"].flatMap((tool) => [
    ...each(tool, ["README.md", "ROOT/long.txt", "~/ws/empty.txt", "src/../run.sh", "odd/crlf.txt"]),
    ...each(tool, ["odd/bom.txt", "odd/caf\u00e9.txt", "missing", "src", "../outside"]),
    ...[1, 2, 1500].flatMap((head) => each(tool, ["README.md", "long.txt", "no-end.txt", "empty.txt"], { head })),
    ...[1, 2, 9].flatMap((tail) => each(tool, ["no-end.txt", "empty.txt"], { tail })),
    [tool, { path: "long.txt", head: 1, tail: 1 }],
  ]),
  ...each("read_media_file", [...Object.keys(files).filter((name) => name.startsWith("media/")), "missing"]),
  ["read_multiple_files", { paths: ["README.md", "empty.txt", "ROOT/no-end.txt"] }],
  ...each("list_directory", [".", "ROOT/src", "src/void", "sizes", "run.sh", "missing"]),
  ...each("list_directory_with_sizes", [".", "src/void", "sizes", "media"]),
  ...each("list_directory_with_sizes", ["sizes", "."], { sortBy: "size" }),
  ...each("directory_tree", [".", "ROOT/src", "src/void", "missing"]),
  ["directory_tree", { path: "src", excludePatterns: ["util"] }],
  ["directory_tree", { path: "src", excludePatterns: ["**/*.py"] }],
  ...["**/*.py", "src/*.py", "**/util", "**/text.{py,txt}", "**/*.rs"].map((pattern) => ["search_files", { path: ".", pattern }]),
  ["search_files", { path: "ROOT/src", pattern: "**/*", excludePatterns: ["**/*.txt"] }],

  ...each("write_file", ["new.txt", "ROOT/src/new.py", "info.txt", "src"], { content: "né\r\nw" }),
  ...each("create_directory", ["a/b/c", "a/b", "ROOT/made", "run.sh"]),
  edit("run.sh", ["hi", "$& there"]),
  edit("README.md", ["run", "walk\nrun"], ["世界", "world"]),
  edit("long.txt", ["line 1\n", ""], ["line 100\n", "x\n"], ["line 109\n", "y\n"], ["line 119\n", "z\n"], ["line 2000\n", "end"]),
  edit("no-end.txt", ["two", "2"]),
  edit("no-end.txt", ["three", "three\n"]),
  edit("src/util/text.txt", ["text\n", ""]),
  edit("empty.txt", ["", "first\n"]),
  edit("src/main.py", ["\tgreet()\n\treturn 0", "\twave()\n\treturn 1"]),
  edit("run.sh", ["echo", "printf"], ["absent", "x"]),
  ...[["new.txt", "a/b/moved.txt"], ["a", "ROOT/made/a"], ["run.sh", "README.md"], ["missing", "x"], ["run.sh", "no/x"]].map(
    ([source, destination]) => ["move_file", { source, destination }],
  ),
];

const diff = (path, hunk) =>
  `\`\`\`diff\nIndex: ROOT/${path}\n${"=".repeat(67)}\n--- ROOT/${path}\toriginal\n+++ ROOT/${path}\tmodified\n${hunk}\`\`\`\n\n`;
const dryRun = diff("odd/twice.txt", "@@ -1,2 +1,1 @@\n-x=1\n-x=2\n+y=2\n");

/** Calls where docs/tools.md says that the two differ, with what each must answer. */
export const differences = [
  ["read_text_file", { path: "odd/twice.txt", tail: 1 }, { theirs: "", ours: "x=2" }],
  ["read_text_file", { path: "odd/crlf.txt", head: 1 }, { theirs: "a\r", ours: "a" }],
  [
    "read_text_file",
    { path: "odd/latin1.txt" },
    { theirs: "Z\ufffdrich\n", ours: "Zürich\n[Not UTF-8: other bytes are shown as Windows-1252, a guess.]" },
  ],
  ["write_file", { path: "deep/er/f", content: "" }, { theirs: "error", ours: "Successfully wrote to deep/er/f" }],
  ["search_files", { path: "src", pattern: "text.py" }, { theirs: "No matches found", ours: "ROOT/src/util/text.py" }],
  [
    "edit_file",
    { ...edit("odd/twice.txt", ["x=1\nx", "y"])[1], dryRun: true },
    { theirs: dryRun, ours: `${dryRun}[Dry run: nothing was written.]` },
  ],
  [...edit("odd/twice.txt", ["x", "y"]), { theirs: diff("odd/twice.txt", "@@ -1,2 +1,2 @@\n-x=1\n+y=1\n x=2\n"), ours: "error" }],
  [
    ...edit("odd/crlf.txt", ["b", "c"]),
    {
      theirs: diff("odd/crlf.txt", "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"),
      ours: diff("odd/crlf.txt", "@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n"),
    },
  ],
];
