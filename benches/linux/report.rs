//! The results, as Markdown and as a chart.

use std::fmt::Write as _;
use std::path::Path;
use std::time::Duration;

#[derive(Default)]
pub struct Report {
    races: Vec<(String, Duration, String, Duration)>,
    figures: Vec<String>,
    /// Tables that a group has written by itself.
    pub more: String,
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 1e-3 => format!("{:.0} µs", seconds * 1e6),
        seconds if seconds < 0.1 => format!("{:.1} ms", seconds * 1e3),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{seconds:.1} s"),
    }
}

fn race_row((work, ours, peer, theirs): &(String, Duration, String, Duration)) -> String {
    format!(
        "| {} | {} | {peer} | {} | {:.2}× |",
        work.replace('|', "\\|"),
        time(*ours),
        time(*theirs),
        theirs.div_duration_f64(*ours)
    )
}

impl Report {
    pub fn race(&mut self, work: &str, ours: Duration, peer: &str, theirs: Duration) {
        let race = (work.to_owned(), ours, peer.to_owned(), theirs);
        println!("{}", race_row(&race));
        self.races.push(race);
    }

    pub fn figure(&mut self, what: &str, value: impl std::fmt::Display) {
        let row = format!("| {} | {value} |", what.replace('|', "\\|"));
        println!("{row}");
        self.figures.push(row);
    }

    pub fn write(&self, folder: &Path) {
        let races: Vec<_> = self.races.iter().map(race_row).collect();
        let text = format!(
            "| Work | toolcell | Peer | Its time | Speed-up |\n|---|--:|---|--:|--:|\n{}\n\n| Measure | Result |\n|---|---|\n{}\n\n{}",
            races.join("\n"),
            self.figures.join("\n"),
            self.more
        );
        std::fs::write(folder.join("speed.md"), text).unwrap();
        std::fs::write(folder.join("speed.svg"), self.chart()).unwrap();
        println!("wrote speed.md and speed.svg in {}", folder.display());
    }

    /// A bar for each race, from the line where the two are equal, on a doubling scale.
    fn chart(&self) -> String {
        let (x, height) = (|ratio: f64| 640.0 + 44.0 * ratio.log2(), 60 + 22 * self.races.len());
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1000 {height}' font-family='sans-serif' font-size='12'>\n\
             <rect width='100%' height='100%' fill='white'/>\n<text x='640' y='16' font-weight='bold'>Times as fast as the peer</text>\n"
        );
        for ratio in [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0] {
            let (at, colour) = (x(ratio), if ratio == 1.0 { "#333" } else { "#ddd" });
            let _ = writeln!(
                svg,
                "<path d='M{at} 40V{}' stroke='{colour}'/><text x='{at}' y='34' text-anchor='middle'>{ratio}</text>",
                height - 10
            );
        }
        for (row, (work, ours, peer, theirs)) in self.races.iter().enumerate() {
            let (ratio, y) = (theirs.div_duration_f64(*ours), 46 + 22 * row);
            let label = format!("{work}, against {peer}")
                .replace('`', "")
                .replace('&', "&amp;")
                .replace('<', "&lt;");
            let (left, right, colour) = (
                x(ratio.min(1.0)),
                x(ratio.max(1.0)),
                if ratio < 1.0 { "#c2703d" } else { "#2f6f9f" },
            );
            let _ = writeln!(
                svg,
                "<text x='530' y='{0}' text-anchor='end'>{label}</text><rect x='{left:.0}' y='{y}' width='{1:.0}' height='14' fill='{colour}'/>\
                 <text x='{2:.0}' y='{0}'>{ratio:.1}</text>",
                y + 11,
                right - left,
                right + 5.0
            );
        }
        svg + "</svg>\n"
    }
}
