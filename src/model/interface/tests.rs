use super::*;

/// The exports that change when `«OLD¦NEW»` in the text goes from the one to the other, and then the
/// members, each after a dot.
fn changes(text: &str, read: impl Fn(&str) -> Interface) -> String {
    let (start, rest) = text.split_once('«').unwrap();
    let (choice, end) = rest.split_once('»').unwrap();
    let (old, new) = choice.split_once('¦').unwrap();
    let [old, new] = [old, new].map(|it| read(&format!("{start}{it}{end}")));
    assert_eq!(old.changes(&new), new.changes(&old));
    let members = old.changed_members(&new).into_iter().map(|it| format!(".{it}"));
    old.changes(&new).into_iter().chain(members).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_a_python_edit_changes_for_importers() {
    for (text, inferred, stated) in [
        ("def f() -> int:\n    return «1¦2»\n", "", ""),
        ("def f(\n    a,\n) -> int:\n    return «1¦2»\ndef g(): pass", "", ""),
        (
            "def f():\n    return «1¦2»\ndef g():\n    return f()\ndef h() -> int:\n    return f()",
            "f g",
            "",
        ),
        ("def f(«a¦b») -> int:\n    return 1\ndef g():\n    return f()\nx = f", "f g x", "f x"),
        ("«¦@cache\n»def f() -> int:\n    return 1\ny = 1", "f", "f"),
        ("def f():\n    '''\n«One¦Two».\n'''\n    # note", "", ""),
        ("async def f() -> A:\n    «return¦yield» 1", "f", ""),
        ("x = None\ndef f() -> None:\n    global x\n    x = «1¦''»", "f global x", ""),
        ("def f() -> None:\n    «global x¦pass»\n    x = 1", "f global x", "f global x"),
        (
            "class A:\n    def f(self) -> int:\n        return «1¦2» == self.x\nclass B(A): pass",
            "",
            "",
        ),
        (
            "class A:\n    def f(self) -> None:\n        y = «1¦''»\n        self.x = y\nclass B(A): pass",
            "A B",
            "",
        ),
        ("class A:\n    def f(self) -> None:\n        self.x: «int¦str»", "A", ".x"),
        (
            "class A:\n    def f(self«¦, a»): pass\n    def g(self): pass\nclass B(A): pass",
            "A B",
            ".f",
        ),
        ("class A:\n    «¦@staticmethod\n    »async def f(a): pass", "A", ".f"),
        ("class A:\n    x = 1\n«¦    def f(self): self.y = 1»", "A", ".f .y"),
        ("class A:\n    def __init__(self«¦, a»): pass\nclass B(A): pass", "A B", "A B"),
        ("class A:\n    def __init__(self):\n        self.«x¦y», self.z = f(a.b)", "A", ".x .y .z"),
        ("class A:\n    def f(self):\n        with «a¦b» as self.x: pass", "A", ".x"),
        ("class A:\n    def f(self): pass\n    x: «m.B¦m.C» = 1", "A", "A"),
        ("class A:\n    class B:\n        x = 1\n«    ¦»    def f(self): pass", "A", ".f"),
        ("class A«¦(B)»:\n    def f(self): pass", "A", "A"),
        ("class B«¦(C)»: pass\nclass A:\n    def f(self) -> B: pass", "A B", "A B"),
        ("class A:\n    x = [\nfirst,\n]\n    y = «1¦2»", "A", "A"),
        ("class A:\n    x = '''\n'''.strip()\n    y = «1¦2»", "A", "A"),
        ("from m import a, «b¦c»\nx: a\ny: b = 1", "b c y", "b c y"),
        ("from «m¦n» import (\n    a as b,\n)", "b", "b"),
        ("from «.¦..»m import a", "a", "a"),
        ("from m import a«¦ as a»", "a", "a"),
        ("import «a¦a.b»", "a", "a"),
        ("«¦from m import *»", "*", "*"),
        ("if T:\n    from m import a«¦, b»\nx: a", "b", "b"),
        ("if «T¦F»:\n    from m import a", "F T a if", "F T a if"),
        ("(a, b) = c = «1¦2»", "a b c", "a b c"),
        ("__all__ = ['a'«¦, 'b'»]\ndef a(): pass", "b", "b"),
        ("«¦__all__ = ['a']»", "*", "*"),
        ("__all__ = ['a']\ndef a(«¦x»): pass", "a", "a"),
        ("def f() -> None:\n    g('a \\\nb')\ndef h(«a¦b») -> int: ...", "*", "*"),
        ("def f(a):\n    # type: («int¦str») -> str\n    return ''", "f", "f"),
        ("class P(Protocol):\n    def f(self) -> int:\n        «return 1¦...»", "P", ""),
        ("def __getattr__(«a¦b»): pass", "*", "*"),
        ("register(«1¦2», key=1)\nif __name__ == '__main__':\n    x = 1", "", ""),
    ] {
        let found = [true, false].map(|it| changes(text, |text| Interface::of_python(text, it)));
        assert_eq!(found, [inferred, stated], "{text}");
    }
}

#[test]
fn what_a_typescript_edit_changes_for_importers() {
    for (text, expected) in [
        ("export function f(): number {\n  return «1¦2»\n}", ""),
        ("export function f() {\n  return «1¦''»\n}\nexport const g = 1", "f"),
        ("export const f = (\n  a: A,\n): Promise<{ a: A }> => {\n  «a¦b»()\n}", ""),
        ("export class A {\n  f(): void {\n    «a¦b»()\n  }\n}", ""),
        ("export class A {\n  f(): void {\n    a()\n  }\n  x = «1¦''»\n}", "A"),
        ("export class A {\n  x\n  constructor() {\n    this.x = «1¦''»\n  }\n}", "A"),
        ("export class A {\n  y: Y; @a() x\n  constructor() {\n    this.x = «1¦''»\n  }\n}", "A"),
        ("export class A {\n  @a({ b: 1 }) x\n  constructor() {\n    this.x = «1¦''»\n  }\n}", "A"),
        ("export class A { x\n  constructor() {\n    this.x = «1¦''»\n  }\n}", "A"),
        ("export class A {\n  constructor() {\n    this.x = «1¦''»\n  } x\n}", "A"),
        (
            "export class A {\n  x: X\n  constructor() {\n    this.x = «a¦b»(() => {\n      return 1\n    })\n  }\n}",
            "",
        ),
        ("export class A {\n  constructor(\n    readonly x: «X¦Y»,\n  ) {\n    a()\n  }\n}", "A"),
        ("export function f(\n  a,\n) {\n  if (a) return\n  «a¦b»()\n}", ""),
        ("export function f() {\n  «a()¦return a()»\n}", "f"),
        ("export function f() {\n  const a = «1¦''»\n  g(`\ntext\n`)\n  return a\n}", "f"),
        ("export function constructor() {\n  return «1¦''»\n}", "constructor"),
        ("export function* f() {\n  yield «1¦''»\n}", "f"),
        ("export function f() {\n  if (a) {\n    b = «1¦''»\n  }\n  return b\n}", "f"),
        ("export function f(a: {\n  b: «1¦2»\n}) {\n}", "f"),
        ("export class A {\n  private async f() {\n    «a¦b»()\n  }\n}", ""),
        (
            "export class A {\n  private x;\n  constructor(\n    a,\n  ) {\n    this.x = «1¦''»\n  }\n}",
            "A",
        ),
        ("export class A {\n  f = function () {\n    «a()¦throw a»\n  }\n}", "A"),
        ("export const f: F = (a) => {\n  return «1¦2»\n}", ""),
        ("export const a: A<\n  B\n> = {\n  b: «1¦2»\n}\nexport const c = a", "c"),
        ("export const f: <T = A>(\n  a: «T¦A»\n) => T = g", "f"),
        ("type A = «1¦2»\nexport const a: A = {\n}", "a"),
        ("export const a: A = 1,\n  b = «1¦2»", "a b"),
        ("export function f(): {\n  a: «A¦B»\n} {\n  return 1\n}", "f"),
        ("export function f(): Promise<{\n  a: «A¦B»\n}> {}", "f"),
        ("export function f(): () => {\n  a: «A¦B»\n} {}", "f"),
        ("export function f(a): a is {\n  a: «A¦B»\n} {}", "f"),
        ("export type F = (a: A) => {\n  a: «A¦B»\n}", "F"),
        ("/**\n * «One¦Two»\n */\nexport const a = 1\n// note", ""),
        ("const a = «1¦2»\nconst b = a\nexport { b as c }\nexport const d = 1", "c"),
        ("const $a = «1¦2»\nexport const b$ = $a", "b$"),
        ("const a = «1¦2»\ndescribe('a', () => {\n  a\n})\nexport {}", ""),
        ("«export ¦»const a = 1", "a"),
        ("export const a = 1,\n  b = «1¦2»", "a b"),
        ("export const { a } = «f¦g»()", "a const export f g"),
        ("export type A =\n  | «1¦2»\nexport type B = `${A}`\nexport type C = 1", "A B"),
        ("export type A =\nB<«1¦2»>", "A"),
        ("export function f() {}\nf.x = «1¦''»", "f"),
        ("export function f() {}\nf.x = function g(«a¦b») {}", "f"),
        ("const a = «1¦''»\nexport { a };\n(async () => {})()", "*"),
        ("@«a¦b»\nexport class A {}", "A"),
        ("export default function f(«a¦b») {}", "default f"),
        ("const a = «1¦2»\nexport default a", "default"),
        ("import { a«¦, b» } from 'm'\nexport const c = a", ""),
        ("import { a } from '«m¦n»'\nexport const c = a", "c"),
        ("export { a, «¦type »b } from 'm'", "b"),
        ("export * from '«m¦n»'", "*"),
        ("import '«m¦n»'", "*"),
        ("/// <reference types='«a¦b»' />\nexport {}", "*"),
        ("export {}\ndeclare global {\n  var a: «1¦2»\n}", "*"),
        ("export {}\ndeclare global {\n  var a: 1\n}\n{\n  «b¦c»()\n}", ""),
        ("export {}\ndeclare global {\n  var test: 1\n}\ntest('a', () => «1¦2»)", ""),
        ("export class A extends b({})\n{\n  c: «1¦2»\n}", "A"),
        ("const a = <p>(</p>\nexport const b = «1¦2»", "*"),
        ("const a = <p>`</p>\nexport const b = «1¦2»\nconst c = <p>`</p>", "*"),
    ] {
        assert_eq!(changes(text, Interface::of_typescript), expected, "{text}");
    }
}

#[test]
fn anything_may_matter_in_a_text_that_is_not_read() {
    assert_eq!(changes("// «a¦b»", Interface::opaque), "*");
    assert_eq!(changes("// «a¦a»", Interface::opaque), "");
    assert_eq!(Interface::opaque("").spread(&["a".to_owned()].into()), all());
}

#[test]
fn a_package_changes_with_a_submodule_that_it_has_imported_from() {
    let submodule: Names = [crate::model::import_graph::python::SUBMODULE.to_owned()].into();
    assert_eq!(Interface::of_python("from .sub import g", true).spread(&submodule), submodule);
}

#[test]
fn a_declaration_file_passes_on_only_what_is_made_from_a_changed_name() {
    let text = "import { A } from 'm';\ntype B = A;\nexport declare function c(): B;\nexport declare const d: 1;";
    let spread = Interface::of_typescript_declarations(text).spread(&["A".to_owned()].into());
    assert_eq!(Vec::from_iter(spread), ["A", "B", "c"]);
    assert_eq!(changes("type B = 1;\n«¦export {};»", Interface::of_typescript_declarations), "*");
}

#[test]
fn a_global_block_changes_with_a_type_that_it_imports() {
    let interface =
        Interface::of_typescript("export {};\ndeclare global { var a: import('./a').A }");
    assert_eq!(interface.spread(&["A".to_owned()].into()), all());
}
