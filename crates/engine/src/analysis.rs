//! Runs the compiler proper on a site's live values, and decides what to do with the result.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use frazil_abi::{Manifest, RemarkKind};
use frazil_runtime::{HEADERS, LiveWorld, Misfit};

use crate::activation::Activation;
use crate::cache::objects::Object;
use crate::cache::{Key, records};
use crate::diagnostics::{contain, log};
use crate::findings::{Findings, Location, Remark};
use crate::program::{Kind, Root, Site, Verdict, Want};
use crate::schedule::{self, phases, viability};
use crate::settings::{Emit, environment, options};
use crate::shipping::recording;
use crate::variant::{Description, Variant};
use crate::{compiler, first_sight, jit, large_integers, stats};

const MOST_VARIANTS: usize = 4;
/// A site that has had this many laps or calls can spare some for recording, even if it need not.
const MANY_TICKS: u64 = 16;
/// After this many, a loop that has still not been seen to run is taken to be one that never does.
const EARLY_ANALYSES: u8 = 3;
/// By now, whatever could be recorded has been.
const LONG_BLINDNESS: Duration = Duration::from_millis(120);
/// A refusal that took this long to reach is worth remembering.
const COSTLY_REFUSAL: Duration = Duration::from_millis(3);

/// When the values are looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// At the site's hook: they are those that native code would be entered with.
    AtStart,
    /// At a sample, somewhere within the site.
    Midway,
}

struct Generated {
    c: String,
    manifest: Manifest,
}

enum Conclusion {
    Compile(Box<Generated>),
    RecordFirst,
    /// Some functions that it calls are about to be recorded.
    Wait,
    /// Native code would not reach the places where the time goes.
    NotViable,
    Refuse(Verdict),
}

/// What prompted the analysis of a site that has been compiled before.
struct Prompt {
    teacher: Option<Rc<Variant>>,
    misfit: Option<Misfit>,
}

pub fn analyse(site: &'static Site, activation: &Activation, moment: Moment) {
    site.set_want(Want::Nothing);
    let Some(root) = site.root(activation.py) else { return };
    if site.is_compiling() && !site.eager.get() && site.last_phase.get().is_none() {
        return;
    }
    if !compiler::is_available() || !site.lessons.can_learn() {
        site.lessons.misfits_are_hopeless.set(true);
        site.lessons.teacher.take();
        site.lessons.forget_misfits();
        if !site.has_native_code() {
            let reason =
                if compiler::is_available() { "it was analysed too often" } else { "no C compiler works" };
            site.give_up(Verdict::Failed(reason.into()));
        }
        return;
    }
    site.lessons.analyses.set(site.lessons.analyses.get() + 1);
    let prompt = Prompt { teacher: site.lessons.teacher.take(), misfit: site.lessons.misfit.take() };

    let started = Instant::now();
    let conclusion = contain(|| conclude(site, root, activation, prompt.misfit.as_ref()));
    let taken = started.elapsed();
    log!("{site}: analysed in {taken:.1?}");
    stats::update(|stats| stats.analysis += taken);
    site.heat.add_analysis(taken);

    match conclusion.unwrap_or_else(|cause| Conclusion::Refuse(Verdict::Failed(cause))) {
        Conclusion::Compile(generated) => {
            recording::note_inputs(site, root, activation);
            if add_variant(site, root, *generated, &prompt) {
                return;
            }
            log!("{site}: the code would be the same");
            note_nothing_new(site, &prompt, moment);
        }
        Conclusion::RecordFirst => {
            log!("{site}: recording first");
            site.recording.was_asked.set(true);
            site.heat.start_waiting();
            return site.set_want(Want::Recording);
        }
        Conclusion::Wait => return site.heat.hold(),
        Conclusion::NotViable => site.heat.postpone(),
        Conclusion::Refuse(verdict)
            if site.has_native_code() && !site.unit.strict.get() && site.last_phase.get().is_none() =>
        {
            log!("{site}: no new variant: {}", verdict.reason());
            note_nothing_new(site, &prompt, moment);
        }
        Conclusion::Refuse(verdict) => {
            let lasting = matches!(verdict, Verdict::Refused { .. } | Verdict::HandedBack(_))
                && taken >= COSTLY_REFUSAL
                && !site.eager.get();
            site.give_up(verdict.clone());
            if lasting {
                records::save(site, Some(verdict.reason()));
            }
        }
    }
    site.heat.write_off_analyses();
}

fn conclude(
    site: &'static Site,
    root: &Root,
    activation: &Activation,
    misfit: Option<&Misfit>,
) -> Conclusion {
    if let Some(verdict) = activation.objection(root) {
        return Conclusion::Refuse(verdict);
    }
    let conclusion = specialize(site, root, activation, misfit);
    match &conclusion {
        Conclusion::Compile(generated)
            if first_sight::add_misfits(site, root, activation.py, &generated.manifest) =>
        {
            specialize(site, root, activation, misfit)
        }
        _ => conclusion,
    }
}

fn specialize(
    site: &'static Site,
    root: &Root,
    activation: &Activation,
    misfit: Option<&Misfit>,
) -> Conclusion {
    let mut world = LiveWorld::new(activation.py);
    recording::watch(&mut world);
    if let Some(misfit) = misfit {
        world.prefer(misfit);
    }
    let code = world.code(&root.source, &activation.frame.globals());
    let values = activation.inputs(root);
    let inputs =
        values.iter().map(|(reg, value)| (*reg, value.as_ref().map(|value| world.live(value)))).collect();
    let start = frazil_abi::Root { code, loop_index: root.loop_index, inputs };
    site.lessons.facts.borrow_mut().large_integers.extend(large_integers::holders());
    let facts = site.lessons.facts.borrow().clone();

    let (mut program, report) = match frazil_infer::specialize(&mut world, &start, &facts) {
        Ok(specialized) => specialized,
        Err(refusal) => {
            let at = refusal.point.map(|point| Location { source: world.source(refusal.code), point });
            return Conclusion::Refuse(Verdict::Refused { reason: refusal.reason, at });
        }
    };
    site.lessons.facts.borrow_mut().results.extend(report.results.iter().copied());
    if let Some(reason) = viability::objection_to_copying(site, world.items_met()) {
        return Conclusion::Refuse(Verdict::HandedBack(reason));
    }
    let is_waiting = !site.eager.get()
        && site.last_phase.get().is_none()
        && crate::recording::ask_witnesses(activation.py, site, &report, &world)
        && !site.has_native_code();
    let findings = Findings::new(report, &world);
    recording::note_findings(site, &findings);
    for remark in &findings.remarks {
        log!("{site}: {:?} at {}: {}", remark.kind, remark.at, remark.reason);
    }
    let early_conclusion = if is_waiting { Some(Conclusion::Wait) } else { judge(site, root, &findings) };
    if options().explain {
        site.history.borrow_mut().findings = Some(findings);
    }
    if let Some(conclusion) = early_conclusion {
        return conclusion;
    }

    program.fastmath = site.unit.fastmath.get();
    program.releases_gil = site.unit.jitted.get();
    // A task runs ahead of its loop, so it could mark a line that the program never reaches.
    program.tasks.are_wanted = crate::threads::limit() > 1 && options().profile.is_none();
    frazil_passes::optimize(&mut program);
    if let Some(findings) = &mut site.history.borrow_mut().findings {
        findings.add_notes(&program.notes, &world);
    }
    dump(site, "ir", || program.to_string());
    let (c, manifest) = frazil_codegen::generate(&program);
    dump(site, "c", || [HEADERS, &c].concat());
    let must_do_work = !site.eager.get() && !site.has_native_code() && site.last_phase.get().is_none();
    if must_do_work && !manifest.does_native_work {
        log!("{site}: it would do nothing but call CPython");
        return Conclusion::NotViable;
    }
    site.history.borrow_mut().emitted = options().emit.map(|emit| match emit {
        Emit::Ir => program.to_string(),
        Emit::C => c.clone(),
    });
    Conclusion::Compile(Box::new(Generated { c, manifest }))
}

/// Finds a reason not to generate code.
fn judge(site: &Site, root: &Root, findings: &Findings) -> Option<Conclusion> {
    if site.unit.strict.get() && root.loop_index.is_none() {
        return jit::objection(findings).map(Conclusion::Refuse);
    }
    if site.last_phase.get().is_some() {
        return phases::objection(site, root, findings).map(Conclusion::Refuse);
    }
    if site.eager.get() || site.has_native_code() {
        return None;
    }
    // Resume code would take the generators over at such an exit, and run the rest of a long loop slowly.
    let is_blind = |remark: &Remark| remark.kind == RemarkKind::Unseen && !remark.at.source.is_library;
    let viable = viability::is_viable(site, findings)
        && !(site.laps().is_some() && findings.remarks.iter().any(is_blind));
    let has_unseen = findings.remarks.iter().any(|remark| {
        remark.kind == RemarkKind::Unseen && Arc::ptr_eq(&remark.at.source.function, &root.source.function)
    });
    let can_record = site.kind != Kind::Once && !site.recording.was_asked.get();
    if has_unseen && can_record && (!viable || site.gate.ticks() >= MANY_TICKS) {
        return Some(Conclusion::RecordFirst);
    }
    // Closures and decorated functions cannot be recorded on request. An exit in one records it.
    let needs_exit = site.kind != Kind::Once
        && site.heat.total() >= LONG_BLINDNESS
        && schedule::has_short_laps(site)
        && compiler::is_idle()
        && findings.remarks.iter().any(is_blind);
    if !viable && needs_exit {
        log!("{site}: its exits will have to show what has not been seen");
        return None;
    }
    // The sites within it can be compiled while it waits for its next long lap, which is recorded.
    let is_premature = site.gate.ticks() < MANY_TICKS
        && site.lessons.analyses.get() <= EARLY_ANALYSES
        && viability::has_blind_loop(findings);
    (!viable || is_premature).then_some(Conclusion::NotViable)
}

/// Returns false if the site has this code already.
fn add_variant(site: &'static Site, root: &Root, generated: Generated, prompt: &Prompt) -> bool {
    let Generated { c, manifest } = generated;
    let code = Key::of(&[c.as_bytes()]);
    // A library holds its manifest's constants and its root's state, so no two variants can share one.
    let manifest_bytes = postcard::to_stdvec(&manifest).expect("a manifest is plain data");
    let key = Key::of(&[root.key.bytes(), code.bytes(), &manifest_bytes]);
    let teacher = prompt.teacher.as_ref();
    let is_known = |variant: &Rc<Variant>| variant.object.key() == key;
    if site.variants.borrow().iter().any(is_known)
        || (prompt.misfit.is_none()
            && teacher.is_some_and(|teacher| teacher.description.borrow().code == code))
    {
        return false;
    }
    let Some(object) = Object::new(key) else {
        site.give_up(Verdict::Failed("there is no folder to put compiled code in".into()));
        return true;
    };

    let description = Description {
        manifest: Arc::new(manifest),
        object: key,
        code,
        generation: teacher.map_or(0, |teacher| teacher.description.borrow().generation + 1),
        superseded: false,
        settled: Default::default(),
    };
    let variant = Rc::new(Variant::new(description, object));
    if site.last_phase.get().is_some() {
        // This one knows more than any that is still waiting for the compiler.
        compiler::withdraw(site);
        site.variants.borrow_mut().retain(|variant| variant.is_built());
    }
    let mut variants = site.variants.borrow_mut();
    if let Some(teacher) = teacher {
        teacher.description.borrow_mut().superseded = true;
    }
    variants.retain(|old| !(site.eager.get() && old.is_superseded()));
    variants.insert(0, variant.clone());
    variants.sort_by_key(|variant| variant.is_superseded());
    variants.truncate(MOST_VARIANTS);
    drop(variants);

    site.lessons.compiles.set(site.lessons.compiles.get() + 1);
    records::save(site, None);
    compiler::submit(site, variant, c);
    true
}

/// Keeps the same exits and misfits from asking for the same analysis again.
fn note_nothing_new(site: &Site, prompt: &Prompt, moment: Moment) {
    if prompt.misfit.is_some() && moment == Moment::AtStart {
        site.lessons.misfits_are_hopeless.set(true);
    }
    // While resume code is running, it may not have reached the operation that it is to record.
    if let Some(teacher) = prompt.teacher.as_ref().filter(|_| site.resuming.get() == 0) {
        teacher.description.borrow_mut().settled.extend(teacher.exits.borrow().keys());
        records::save(site, None);
    }
}

fn dump(site: &Site, extension: &str, text: impl FnOnce() -> String) {
    let Some(folder) = &environment().dump else { return };
    let stem = std::path::Path::new(&*site.unit.module.path).file_stem().unwrap_or_default().display();
    let name = site.unit.qualname().replace(['<', '>'], "");
    let path =
        folder.join(format!("{stem}-{name}-{}-{}.{extension}", site.line, site.lessons.analyses.get()));
    if let Err(error) = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text())) {
        crate::diagnostics::tell(format_args!("cannot write {}: {error}", path.display()));
    }
}
