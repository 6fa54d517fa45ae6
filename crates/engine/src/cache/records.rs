//! What the cache remembers about a root, and about which of a file's roots to look up at once.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use frazil_abi::Facts;
use serde::{Deserialize, Serialize};

use super::objects::Object;
use super::{Key, Shelf};
use crate::compiler;
use crate::diagnostics::log;
use crate::program::{self, Site, Verdict};
use crate::settings::options;
use crate::variant::{Description, Variant};

#[derive(Serialize, Deserialize)]
struct Record {
    facts: Facts,
    last_phase: Option<u32>,
    variants: Vec<Description>,
    verdict: Option<(String, Circumstances)>,
}

/// A root that did not pay may do so on other input, or once a callee has been edited.
#[derive(Serialize, Deserialize)]
struct Circumstances {
    command: Key,
    modules: Vec<(Arc<str>, Key)>,
}

impl Circumstances {
    fn now() -> Self {
        let words: Vec<_> = options().command.iter().map(|word| word.as_encoded_bytes()).collect();
        let modules = program::modules().iter().map(|module| (module.path.clone(), module.content)).collect();
        Self { command: Key::of(&words), modules }
    }

    fn still_hold(&self) -> bool {
        let now = Self::now();
        let edited = |(path, content): &(Arc<str>, Key)| {
            now.modules.iter().any(|(same, current)| same == path && current != content)
        };
        now.command == self.command && !self.modules.iter().any(edited)
    }
}

/// Takes over what earlier runs left for the site, and restarts a compile that one did not finish.
pub fn load(site: &'static Site, key: Key) {
    // These two need the compiler's findings, which are not kept.
    if options().explain || site.unit.strict.get() {
        return;
    }
    if let Some(record) = super::read(Shelf::Roots, key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        restore(site, record);
    }
    update_profile(site);
}

fn restore(site: &'static Site, record: Record) {
    site.lessons.facts.replace(record.facts);
    site.last_phase.set(record.last_phase);
    if let Some((reason, circumstances)) = record.verdict
        && circumstances.still_hold()
    {
        return site.give_up(Verdict::Remembered(reason));
    }
    for description in record.variants {
        let Some(object) = Object::new(description.object) else { continue };
        let variant = Rc::new(Variant::new(description, object));
        if variant.object.is_built() {
            variant.set_built();
        } else if let Some(source) = variant.object.saved_source() {
            compiler::resume(site, variant.clone(), source);
        } else {
            continue;
        }
        variant.untried_from_cache.set(true);
        site.variants.borrow_mut().push(variant);
    }
    log!("{site}: {} variants in the cache", site.variants.borrow().len());
}

/// `verdict` says why the site should stay in CPython in later runs too.
pub fn save(site: &Site, verdict: Option<&str>) {
    let Some(root) = site.known_root() else { return };
    if options().explain {
        return;
    }
    let record = Record {
        facts: site.lessons.facts.borrow().clone(),
        last_phase: site.last_phase.get(),
        variants: site.variants.borrow().iter().map(|variant| variant.description.borrow().clone()).collect(),
        verdict: verdict.map(|reason| (reason.to_owned(), Circumstances::now())),
    };
    if let Ok(bytes) = postcard::to_stdvec(&record) {
        super::write(Shelf::Roots, root.key, &bytes);
    }
    update_profile(site);
}

/// The labels of the file's sites that have variants.
pub fn profile(path: &str) -> BTreeSet<u64> {
    let bytes = super::read(Shelf::Profiles, Key::of(&[path.as_bytes()]));
    bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
}

fn unfinished_key(path: &str) -> Key {
    Key::of(&[path.as_bytes(), b"unfinished"])
}

/// Has the next run start on the site's compile at once, rather than when it gets there.
pub fn note_unfinished(site: &Site) {
    let mut labels = take_unfinished(&site.unit.module.path);
    labels.insert(site.label.get());
    if let Ok(bytes) = postcard::to_stdvec(&labels) {
        super::write(Shelf::Profiles, unfinished_key(&site.unit.module.path), &bytes);
    }
}

/// The labels of the file's sites whose compiles an earlier run did not finish.
pub fn take_unfinished(path: &str) -> BTreeSet<u64> {
    let bytes = super::read(Shelf::Profiles, unfinished_key(path)).filter(|bytes| !bytes.is_empty());
    let Some(bytes) = bytes else { return BTreeSet::new() };
    super::write(Shelf::Profiles, unfinished_key(path), &[]);
    postcard::from_bytes(&bytes).unwrap_or_default()
}

fn update_profile(site: &Site) {
    let has_variants = !site.is_given_up() && !site.variants.borrow().is_empty();
    // An eager site is always looked up.
    if site.eager.get() || site.in_profile.replace(has_variants) == has_variants {
        return;
    }
    // Another process may have added to it since this one started.
    let path = &site.unit.module.path;
    let mut labels = profile(path);
    if has_variants {
        labels.insert(site.label.get());
    } else {
        labels.remove(&site.label.get());
    }
    if let Ok(bytes) = postcard::to_stdvec(&labels) {
        super::write(Shelf::Profiles, Key::of(&[path.as_bytes()]), &bytes);
    }
}
