//! `frazil explain`: after the run, shows where the time went, what ran natively, and why the rest did not.

mod advice;
mod history;
mod html;
mod snippets;

use std::cmp::Reverse;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use annotate_snippets::{Level, Renderer};
use frazil_abi::RemarkKind;
use frazil_flow::FunctionKind;
pub use history::{History, note_time};
use pyo3::prelude::*;
use snippets::Message;

use crate::findings::Findings;
use crate::program::{self, Kind, Site, Verdict};
use crate::{diagnostics, launch, settings, stats};

const MOST_HOT_LINES: usize = 12;
/// A line or a site is shown if it took one part in this many of the run.
const LEAST_SHARE: u32 = 50;
const MANY_EXITS: u64 = 10;

pub fn print(py: Python) {
    let stats = stats::current();
    // Here the program waits for the compiler, which it does not under `frazil run`.
    let total = stats::elapsed().saturating_sub(stats.working);
    let mut sites: Vec<_> = program::modules().iter().flat_map(|module| module.sites()).collect();
    sites.sort_by_key(|site| Reverse(site.history.borrow().native + site.heat.total()));

    let line_times = line_times(total);
    let mut messages = vec![where_the_time_went(total, &line_times)];
    messages.extend(sites.iter().filter(|site| ran_natively(site)).map(|site| native_region(site, total)));
    messages.extend(sites.iter().filter_map(|site| hot_spot(site, total)));

    if let Some(path) = &settings::options().html {
        launch::flush_standard_streams(py);
        return match std::fs::write(path, html::page(&messages, &sites, &line_times, total)) {
            Ok(()) => diagnostics::tell(format_args!("wrote {}", path.display())),
            Err(error) => diagnostics::tell(format_args!("cannot write {}: {error}", path.display())),
        };
    }
    let mut output = std::io::stdout();
    let coloured = output.is_terminal() && settings::variable("NO_COLOR").is_none();
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    let mut text: String =
        messages.iter().map(|message| format!("\n{}\n", message.render(&renderer))).collect();
    for site in &sites {
        if let Some(code) = &site.history.borrow().emitted {
            text += &format!("\n// {site}\n{code}\n");
        }
    }
    launch::flush_standard_streams(py);
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}

fn share(time: Duration, total: Duration) -> String {
    format!("{} ({:.0}%)", readable(time), (100.0 * time.as_secs_f64() / total.as_secs_f64()).min(100.0))
}

fn readable(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

fn interpreted_time(total: Duration) -> Duration {
    let stats = stats::current();
    total.saturating_sub(stats.native + stats.boundary)
}

/// The longest first.
fn line_times(total: Duration) -> Vec<(history::Line, Duration)> {
    let interpreted = interpreted_time(total);
    let mut lines: Vec<_> = history::LINE_TIMES.take().into_iter().collect();
    lines.sort_by_key(|&(_, time)| Reverse(time));
    // Samples are coarse, and may add up to more than the clock allows.
    let sampled: Duration = lines.iter().map(|&(_, time)| time).sum();
    if sampled > interpreted {
        lines.iter_mut().for_each(|(_, time)| *time = time.mul_f64(interpreted.div_duration_f64(sampled)));
    }
    lines
}

fn where_the_time_went(total: Duration, lines: &[(history::Line, Duration)]) -> Message {
    let (stats, interpreted) = (stats::current(), interpreted_time(total));
    let title = format!(
        "the program ran for {}: {} in native code, {} copying to and from it, {} in CPython",
        readable(total),
        share(stats.native, total),
        share(stats.boundary, total),
        share(interpreted, total),
    );
    let mut message = Message::new(Level::INFO.with_name("time"), title);
    for ((path, line), time) in
        lines.iter().take(MOST_HOT_LINES).filter(|&&(_, time)| time >= total / LEAST_SHARE).cloned()
    {
        if let Some(module) = program::module_at(&path) {
            message.mark_line(module, line, format!("{} in CPython", share(time, total)));
        }
    }
    if stats.analysis.is_zero() {
        message
            .note("nothing was compiled: a function or a loop must take about 10 ms, and run again".into());
        message.help("give the program more work, or pass --eager to see what would be compiled");
    } else {
        let compiling = readable(stats.analysis + stats.c_compiler);
        message.note(format!(
            "compiling took {compiling} more; `frazil run` does most of that in the background, once"
        ));
    }
    message
}

fn ran_natively(site: &Site) -> bool {
    site.has_native_code() && !site.is_given_up()
}

fn subject(site: &Site) -> String {
    let what = site.noun();
    match (site.kind, site.unit.qualname()) {
        (Kind::Entry, name) => format!("`{name}`"),
        (_, "<module>") => format!("the {what} on line {}", site.line),
        (_, name) => format!("the {what} on line {} of `{name}`", site.line),
    }
}

fn native_region(site: &Site, total: Duration) -> Message {
    let history = site.history.borrow();
    let title = match history.entries {
        0 => format!("{} was compiled, but did not run again with those types", subject(site)),
        _ => format!("{} ran natively for {}", subject(site), share(history.native, total)),
    };
    let mut message = Message::new(Level::INFO.with_name("native"), title);
    let times = if history.entries == 1 { "once".into() } else { format!("{} times", history.entries) };
    message.mark_line(site.unit.module, site.line, format!("entered {times}"));
    if !history.callouts.is_zero() {
        message.note(format!("its calls to CPython took {}", share(history.callouts, total)));
    }
    if !history.spared.is_zero() {
        message.note(format!("other threads did work for it that took {:.2?}", history.spared));
    }
    if let Some(findings) = &history.findings {
        add_types(&mut message, findings);
        findings.notes.iter().for_each(|(at, text)| message.mark(at, text.clone()));
        add_remarks(&mut message, findings);
    }
    add_exits(&mut message, &history);
    message
}

fn add_types(message: &mut Message, findings: &Findings) {
    let users =
        findings.functions.iter().filter(|function| program::module_at(&function.source.path).is_some());
    for function in users.filter(|function| function.source.function.kind != FunctionKind::ModuleLoop) {
        let (source, flow) = (&function.source, &function.source.function);
        let unit =
            program::module_at(&source.path).and_then(|module| module.unit_at(&flow.name, flow.span.line));
        let line = unit.and_then(|unit| unit.entry()).map_or(flow.span.line, |entry| entry.line);
        message.mark_whole_line(
            &source.path,
            || source.text(),
            line,
            format!("native as {}", function.signature),
        );
    }
    for (frozen, heading) in [(true, "frozen attributes"), (false, "attributes that changed type")] {
        let attributes = findings.attributes.iter().filter(|attribute| attribute.frozen == frozen);
        let mut rows: Vec<_> =
            attributes.map(|it| format!("{}.{}: {}", it.class, it.name, it.type_name)).collect();
        rows.sort();
        rows.dedup();
        if !rows.is_empty() {
            message.note(format!("{heading}:\n{}", rows.join("\n")));
            if !frozen {
                message.help(advice::CHANGED_TYPE);
            }
        }
    }
}

fn add_remarks(message: &mut Message, findings: &Findings) {
    for remark in &findings.remarks {
        let what = match remark.kind {
            RemarkKind::CheapCallout | RemarkKind::Callout => "calls CPython",
            RemarkKind::Unseen | RemarkKind::Exit => "exits to CPython",
        };
        message.mark(&remark.at, format!("{what}: {}", remark.reason));
        message.help(advice::for_remark(remark));
    }
}

fn add_exits(message: &mut Message, history: &History) {
    for exit in &history.exits {
        let label =
            format!("{} {}: {}", exit.count, if exit.count == 1 { "exit" } else { "exits" }, exit.cause);
        match &exit.at {
            Some(at) => message.mark(at, label),
            None => message.note(label),
        }
        if exit.count >= MANY_EXITS {
            message.help(advice::EXITS);
        }
    }
    for reason in &history.misfits {
        message.note(format!("inputs that did not fit: {reason}"));
        message.help(advice::MISFIT);
    }
}

fn hot_spot(site: &Site, total: Duration) -> Option<Message> {
    let (history, time) = (site.history.borrow(), site.heat.total());
    let is_notable = site.eager.get() || (site.heat.was_ever_hot() && time >= total / LEAST_SHARE);
    if ran_natively(site) || !is_notable {
        return None;
    }
    let taken = if site.eager.get() { String::new() } else { format!(" for {}", share(time, total)) };
    let mut message = Message::new(Level::WARNING, format!("{} stayed in CPython{taken}", subject(site)));
    let mut mark_header = |label: &str| message.mark_line(site.unit.module, site.line, label.to_owned());
    let help = match site.verdict() {
        Some(verdict @ Verdict::Refused { reason, at: Some(at) }) => {
            mark_header("not compiled");
            message.mark(at, reason.clone());
            advice::for_verdict(verdict)
        }
        Some(verdict) => {
            let prefix =
                if matches!(verdict, Verdict::HandedBack(_)) { "handed back" } else { "not compiled" };
            mark_header(&format!("{prefix}: {}", verdict.reason()));
            advice::for_verdict(verdict)
        }
        None if history.findings.is_some() => {
            mark_header("native code would not reach the place where the time goes");
            advice::OUTSIDE_REACH
        }
        None if site.kind == Kind::Entry && site.unit.left_alone.get() => {
            mark_header("left alone");
            advice::LEFT_ALONE
        }
        None if site.kind == Kind::Entry && site.gate.ticks() == 0 && stats::current().analysis.is_zero() => {
            mark_header("not called again once it was hot");
            advice::RUNS_ONCE
        }
        None => return None,
    };
    if let Some(findings) = &history.findings {
        add_remarks(&mut message, findings);
    }
    add_exits(&mut message, &history);
    message.help(help);
    Some(message)
}
