use super::*;
use crate::model::diagnostic::Severity;
use crate::model::text::lines;

/// Runs `look` on an error that marks what stands between `«` and `»`.
fn at<T>(marked: &str, kind: Kind, look: impl Fn(&Site<'_>) -> T) -> T {
    let position = |mark| {
        let before = marked.split(mark).next().unwrap().replace('«', "");
        let before = lines(&before);
        Position::new(
            one_based(before.len() - 1),
            one_based(before.last().unwrap().chars().count()),
        )
    };
    let error =
        Diagnostic::new("a.py", position('«'), Severity::Error, "").ending_at(position('»'));
    let text = marked.replace(['«', '»'], "");
    look(&Site { lines: &lines(&text), error: &Diagnostic { kind: Some(kind), ..error } })
}

#[test]
fn the_callee_is_found_from_the_call_or_from_an_argument() {
    for (text, kind, expected) in [
        ("run(«é.area(f(1))»)", Kind::MissingArgument, Some("area")),
        ("run(«area»(1))", Kind::MissingArgument, Some("area")),
        ("area(1«)»", Kind::MissingArgument, Some("area")),
        ("run(area(f(1), «g(2)»))", Kind::SurplusArgument, Some("area")),
        ("area(\n  f(1),\n  «z»=2,\n)", Kind::SurplusArgument, Some("area")),
        ("make()(«1»)", Kind::SurplusArgument, None),
        ("«1»", Kind::SurplusArgument, None),
    ] {
        let callee = at(text, kind, |site| site.callee().map(|it| it.text.to_owned()));
        assert_eq!(callee.as_deref(), expected, "{text}");
    }
}

#[test]
fn a_line_is_guarded_where_its_failure_is_expected_or_avoided() {
    for (text, kind, expected) in [
        ("try:\n  import «x»\nexcept Exception:\n  pass", Kind::Import, true),
        ("try:\n  import x\nexcept ImportError:\n  import «y»", Kind::Import, true),
        ("try:\n  import «x»\nfinally:\n  pass", Kind::Import, false),
        ("try:\n  «unicode»\nexcept KeyError:\n  a\nexcept NameError:\n  b", Kind::Name, true),
        (
            "try:\n  «typo»\nexcept KeyError:\n  pass\ntry: a\nexcept NameError: b",
            Kind::Name,
            false,
        ),
        ("try:\n  «get_ipython»()\nexcept Exception:\n  pass", Kind::Name, true),
        ("try:\n  a()\n  «typo»\nexcept:\n  pass", Kind::Name, false),
        ("with suppress(NameError):\n  «unicode»", Kind::Name, true),
        ("with suppress(KeyError):\n  «typo»", Kind::Name, false),
        ("if conversion or version > 1:\n  «typo»", Kind::Name, false),
        ("if os.name == 'nt':\n  a\nelse:\n  if b:\n    «os.x»", Kind::Member, true),
        ("if os.name == 'nt':\n  a\nif b:\n  c\nelse:\n  «os.x»", Kind::Member, false),
        ("def f():\n  with pytest.raises(TypeError):\n\n    «f()»", Kind::MissingArgument, true),
        ("raises(TypeError, lambda: «f()»)", Kind::MissingArgument, true),
        ("with raises(TypeError):\n  g()\n«f()»", Kind::MissingArgument, false),
    ] {
        assert!(at(text, kind, |site| site.is_guarded() == expected), "{text}");
    }
}

#[test]
fn only_a_plain_use_is_no_definition() {
    for text in
        ["def size(", "x.size = 1", "a.size, b = c", "  self.size: int", "f(size=1)", "'size'"]
    {
        assert_eq!(definitions(text, "size"), 1, "{text}");
    }
    for text in
        ["x.size()", "if x.size:", "x.size == 1", "f(x.size, 1)", "# its size is", "sizes = 1"]
    {
        assert_eq!(definitions(text, "size"), 0, "{text}");
    }
}

#[test]
fn bases_and_decorators_are_read_across_lines() {
    let text = "@app.task(\n  a=1,\n)\n@final\nclass A(\n  m.B[T],  # C\n  metaclass=D,\n):\n  @cache\n  def f(): ...";
    let lines = lines(text);
    let names: Vec<_> =
        bases(&lines, 4).unwrap().iter().map(|it| (it.text, it.at.column)).collect();
    assert_eq!(names, [("B", 5), ("D", 13)]);
    assert_eq!(bases(&lines, 9), None);
    assert!(!is_plain(&lines, 4) && is_plain(&lines, 9));
}

#[test]
fn the_class_is_read_from_either_checkers_message() {
    for (message, expected) in [
        ("Object of type `Jar` has no attribute `x`", Some("Jar")),
        ("Class `Jar` has no attribute `x`", Some("Jar")),
        ("Object of type `list[Unknown]` has no attribute `x`", Some("list")),
        ("Cannot access attribute \"x\" for class \"type[Jar]\"\n  more", Some("Jar")),
        ("Object of type `str | None` has no attribute `x`", None),
    ] {
        assert_eq!(class_in(message), expected, "{message}");
    }
}

#[test]
fn a_name_is_known_if_each_part_is_seen_elsewhere() {
    for (name, expected) in [("owner_id", true), ("jar_set", true), ("ownr_id", false)] {
        let mut parts = Parts::of(name);
        parts.read_around_the_name(&format!("class Jar: owner = x.{name}"));
        parts.read("'%s_set' % pk_id");
        assert_eq!(parts.are_all_known(), expected, "{name}");
    }
}
