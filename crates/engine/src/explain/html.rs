//! `frazil explain --html`: the same messages as one self-contained page, above the whole annotated source.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use annotate_snippets::Level;
use frazil_flow::{BlockId, Point};

use super::history::Line;
use super::snippets::Message;
use super::{ran_natively, share};
use crate::program::{self, Site};
use crate::settings::{environment, options};

/// All that is said of one line.
#[derive(Default)]
struct Row {
    is_native: bool,
    /// Of the regions that start here.
    native_time: Duration,
    /// The most time of any region that it is a part of.
    region_time: Duration,
    interpreted_time: Duration,
    /// By variable.
    types: BTreeMap<Arc<str>, BTreeSet<String>>,
    reasons: Vec<String>,
}

pub fn page(
    messages: &[Message],
    sites: &[&Site],
    line_times: &[(Line, Duration)],
    total: Duration,
) -> String {
    let mut rows = BTreeMap::<Line, Row>::new();
    sites.iter().filter(|site| ran_natively(site)).for_each(|site| add_region(&mut rows, site));
    for (line, time) in line_times {
        rows.entry(line.clone()).or_default().interpreted_time = *time;
    }
    // The first message marks the times, which have a column of their own.
    for (line, label) in messages.iter().skip(1).flat_map(Message::labels) {
        let reasons = &mut rows.entry(line).or_default().reasons;
        if !reasons.iter().any(|known| known == label) {
            reasons.push(label.to_owned());
        }
    }
    let mut modules = program::modules();
    modules.retain(|module| rows.keys().any(|(path, _)| *path == module.path));

    let command: Vec<_> = options().command.iter().map(|word| word.to_string_lossy()).collect();
    let title = escape(&format!("frazil explain {}", command.join(" ")));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n",
        include_str!("page.css")
    );
    for (index, message) in messages.iter().enumerate() {
        let anchor = message.labels().find_map(|((path, line), _)| {
            Some((modules.iter().position(|module| module.path == path)?, line))
        });
        page += &summary(message, index == 0, anchor);
    }
    page += "<p><span class=\"key native\">native code</span><span class=\"key cpython\">time in CPython</span>\
             A stronger shade is more time. Native time is measured by region, and shown on its first line.</p>\n";
    for (file, module) in modules.iter().enumerate() {
        let path = Path::new(&*module.path);
        let path = path.strip_prefix(&environment().working_folder).unwrap_or(path);
        let _ = writeln!(page, "<h2>{}</h2>\n<table>", escape(&path.to_string_lossy()));
        for (text, line) in module.text.lines().zip(1..) {
            let row = rows.remove(&(module.path.clone(), line)).unwrap_or_default();
            page += &row.render((file, line), text, total);
        }
        page += "</table>\n";
    }
    page
}

fn add_region(rows: &mut BTreeMap<Line, Row>, site: &Site) {
    let history = site.history.borrow();
    let Some(findings) = history.findings.as_ref().filter(|_| history.entries > 0) else { return };
    let first = rows.entry((site.unit.module.path.clone(), site.line)).or_default();
    first.native_time += history.native;
    first.is_native = true;
    first.region_time = first.region_time.max(history.native);
    for function in findings.functions.iter().filter(|function| !function.source.is_library) {
        let flow = &function.source.function;
        let line = |point| (function.source.path.clone(), flow.span_at(point).line);
        for block in function.reached.iter().copied().map(BlockId) {
            for index in 0..flow.block(block).instrs.len() as u32 {
                let row = rows.entry(line(Point { block, index })).or_default();
                (row.is_native, row.region_time) = (true, row.region_time.max(history.native));
            }
        }
        for assignment in &function.assignments {
            let types = &mut rows.entry(line(assignment.point)).or_default().types;
            types.entry(assignment.name.clone()).or_default().insert(assignment.type_name.clone());
        }
    }
}

fn summary(message: &Message, is_overview: bool, anchor: Option<(usize, u32)>) -> String {
    let attributes = match message.level == Level::WARNING {
        _ if is_overview => "open",
        true => "class=\"cpython\" open",
        false => "class=\"native\"",
    };
    let link = anchor
        .filter(|_| !is_overview)
        .map(|(file, line)| format!(" <a href=\"#f{file}-{line}\">source</a>"));
    let footers: String = message.footers.iter().map(|(_, text)| format!("<p>{}</p>", prose(text))).collect();
    let title = prose(&message.title);
    format!(
        "<details {attributes}><summary>{title}{}</summary>{footers}</details>\n",
        link.unwrap_or_default()
    )
}

impl Row {
    fn render(&self, (file, line): (usize, u32), text: &str, total: Duration) -> String {
        // Every native line ran in CPython too, until it was compiled.
        let (class, weight) = match self.is_native {
            true => ("native", self.region_time),
            false if !self.interpreted_time.is_zero() => ("cpython", self.interpreted_time),
            false => ("", Duration::ZERO),
        };
        let times = [(self.native_time, "native"), (self.interpreted_time, "CPython")].into_iter();
        let times: Vec<_> = times
            .filter(|(time, _)| !time.is_zero())
            .map(|(time, place)| format!("{place} {}", share(time, total)))
            .collect();
        let types: Vec<_> = (self.types.iter())
            .map(|(name, types)| {
                format!("{name}: {}", types.iter().cloned().collect::<Vec<_>>().join(" or "))
            })
            .collect();
        let reasons: String = self
            .reasons
            .iter()
            .map(|reason| format!("<div class=\"reason\">{}</div>", prose(reason)))
            .collect();
        format!(
            "<tr id=\"f{file}-{line}\" class=\"{class}\" style=\"--share:{:.2}\"><td class=\"number\">{line}\
             <td class=\"time\">{}<td class=\"source\">{}<td><div class=\"types\">{}</div>{reasons}\n",
            weight.div_duration_f64(total).min(1.0),
            times.join("<br>"),
            escape(text),
            escape(&types.join(", ")),
        )
    }
}

/// Sets what is between backticks as code.
fn prose(text: &str) -> String {
    let parts = text.split('`').map(escape).enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { part } else { format!("<code>{part}</code>") }).collect()
}

/// For text between tags, which is the only place where the user's goes.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
