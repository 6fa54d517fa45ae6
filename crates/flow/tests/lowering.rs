//! The text form of small functions, and what the analyses say about them.

use std::sync::Arc;

use frazil_flow::{BlockId, Function, Reg, lower_module};

fn text(source: &str) -> String {
    lower_module(source).unwrap().functions.iter().map(ToString::to_string).collect()
}

fn first(source: &str) -> Arc<Function> {
    lower_module(source).unwrap().functions.remove(0)
}

fn variables(function: &Function, regs: Vec<Reg>) -> Vec<&str> {
    regs.into_iter().map(|reg| &*function.register(reg).name).filter(|name| !name.contains('%')).collect()
}

fn obstacle(source: &str, loop_index: Option<u32>) -> Option<String> {
    first(source).obstacle(loop_index).map(|(_, reason)| reason.to_string())
}

#[test]
fn conditions_become_branches() {
    insta::assert_snapshot!(text(
        "def f(a, b):\n while 1:\n  if not a or 0 < b < -1.5: break\n  a, b = b, a"
    ));
}

#[test]
fn return_leaves_through_each_pad() {
    insta::assert_snapshot!(text("def f(xs):\n for x in xs:\n  try: return x\n  finally: g()\n else: h()"));
}

#[test]
fn with_is_plain_calls_unless_something_raises() {
    insta::assert_snapshot!(text("def f(m):\n with m as (a, *b): a.g(k=b)"));
}

#[test]
fn only_functions_capture() {
    insta::assert_snapshot!(text(
        "def f(read, captured):\n return [read for x in read], (captured for y in read)"
    ));
}

#[test]
fn methods_mangle_names_and_fill_in_super() {
    insta::assert_snapshot!(text("class C:\n def f(self): self.__x = super().f()"));
}

#[test]
fn module_loops_use_globals() {
    insta::assert_snapshot!(text("if main:\n for i in r: total += i\n else:\n  while more: pass"));
}

#[test]
fn liveness_counts_handlers() {
    let function = first("def f(a, b, c):\n try:\n  b = g(a)\n  c = 1\n except E: return b\n return c");
    assert_eq!(variables(&function, function.live_at(BlockId(0).start())), ["a", "b"]);
}

#[test]
fn a_loop_assigns_what_it_writes_or_deletes() {
    let function = first("def f(xs, a, b):\n a = 0\n for x in xs:\n  del b\n  y = a");
    let assigned = function.assigned_in(0);
    assert!(assigned.contains(&function.loops[0].iterator.unwrap()));
    assert_eq!(variables(&function, assigned), ["b", "x", "y"]);
}

#[test]
fn obstacles_are_local_to_a_loop() {
    let source = "def f():\n class C: pass\n while a: g()\n while b: yield";
    assert_eq!(obstacle(source, None).unwrap(), "a class definition");
    assert_eq!(obstacle(source, Some(0)), None);
    assert_eq!(obstacle(source, Some(1)).unwrap(), "a yield in the loop");
}

#[test]
fn looking_at_the_frame_is_an_obstacle() {
    for expression in
        ["locals()", "vars()", "dir()", "eval(s)", "exec(s, None)", "map(eval, s)", "super", "super()"]
    {
        assert!(obstacle(&format!("def f(s): {expression}"), None).is_some(), "{expression}");
    }
    for expression in ["vars(s)", "dir(s)", "eval(s, {})", "super(C, s)", "lambda dir: dir"] {
        assert_eq!(obstacle(&format!("def f(s): {expression}"), None), None, "{expression}");
    }
}

#[test]
fn deep_nesting_is_an_obstacle() {
    let loops: String = (1..=18).map(|depth| format!("{}while a:\n", " ".repeat(depth))).collect();
    let source = format!("def f():\n{loops}{}g()", " ".repeat(19));
    assert_eq!(obstacle(&source, None).unwrap(), "too many nested blocks");
    assert_eq!(obstacle(&source, Some(5)), None);
}

#[test]
fn fingerprints_ignore_positions_but_not_children() {
    let fingerprint = |source| first(source).fingerprint;
    assert_eq!(fingerprint("def f(): return lambda: 1"), fingerprint("\n\ndef f():\n    return lambda: 1"));
    assert_ne!(fingerprint("def f(): return lambda: 1"), fingerprint("def f(): return lambda: 2"));
}

#[test]
fn syntax_errors_have_a_line() {
    assert_eq!(lower_module("x = 1\ndef f(:").err().unwrap().position.line, 2);
}
