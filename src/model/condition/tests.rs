use super::*;

/// The condition of each line that holds `here`.
fn marked(regions: impl Fn(&str) -> Vec<Region>, text: &str) -> Vec<String> {
    let (regions, lines) = (regions(text), text.lines().enumerate());
    lines
        .filter(|it| it.1.contains("here"))
        .map(|it| Condition::at(&regions, it.0).to_string())
        .collect()
}

#[test]
fn a_cfg_ends_with_its_item() {
    for (text, expected) in [
        ("#[cfg(a)]\nfn f<A, B>(x: &'a u8) {\n '}'; \"}\";\n here\n}\nhere", &["a", ""][..]),
        ("struct S {\n#[cfg(feature = \"x-y\")]\nhere: u8,\nhere: u8 }", &["feature=x-y", ""]),
        ("#[cfg(not(a))]\n#[cfg(any(b, c,))]\nmod here;\nhere", &["!a && (b || c)", ""]),
        ("here\n#![cfg(a)]\nmod m {\n#![cfg(b)]\nhere\n}\nhere", &["a", "a && b", "a"]),
        ("cfg_if! {\nif #[cfg(a)] {\nhere\n} else {\nhere\n}\n}\nhere", &["a", "!a", ""]),
        ("#[cfg_attr(a, derive(B))]\n#[cfg_attr(c, doc(d))]\nstruct here;\nhere", &["a", ""]),
        ("// #[cfg(a)]\nhere\n#[cfg(", &[""]),
    ] {
        assert_eq!(marked(rust::regions, text), expected, "{text}");
    }
}

#[test]
fn a_macro_passes_on_the_condition_under_which_it_writes_its_items() {
    let definitions = [
        "macro_rules! nested { ($($i:item)*) => {\ngiven! {\n#![any(b, c)]\n$($i)*\n}\n} }",
        "macro_rules! given { (#![$m:meta] $($i:item)*) => {\n$( #[cfg($m)] $i )*\n} }",
        "macro_rules! fixed {\n($($item:item)*) => { $(\n#[cfg(a)]\n#[doc = \"\"]\n$item\n)* } }",
        "#[cfg(d)]\nmacro_rules! twice { ($($i:item)*) => { $($i)* } }\n\
         #[cfg(not(d))]\nmacro_rules! twice { ($($i:item)*) => {} }",
        "macro_rules! plain { ($i:item) => {\n#[cfg(e)]\nstruct A;\n$i\n} }",
        "macro_rules! two { ($a:item $b:item) => {\n#[cfg(e)] $a\n$b } }",
    ];
    let macros = rust_macros::Macros::defined_in(definitions.into_iter().map(Into::into));
    for (text, expected) in [
        ("fixed! {\nfn f() { \"}\"; }\nhere\n}\nhere", &["a", ""][..]),
        ("given! {\n#![feature = \"x\"]\n#[cfg(f)]\nmod here;\n}", &["f && feature=x"]),
        ("crate::nested! {\nfixed! {\nhere\n}\n}", &["(b || c) && a"]),
        ("twice! {\nhere\n}", &["d"]),
        ("plain! {\nhere\n}\ntwo! {\nhere\n}\n// fixed! {\nhere\nfixed! {", &["", "", ""]),
    ] {
        assert_eq!(marked(|it| macros.regions(it), text), expected, "{text}");
    }
}

#[test]
fn a_branch_needs_all_earlier_tests_to_fail() {
    let text = "#endif\n#if defined(A) && !B // c\nhere\n# elif V > 3\nhere\n#else\n#ifndef C\nhere\n#endif\n#endif\nhere";
    assert_eq!(
        marked(c::regions, text),
        ["A && !B", "!(A && !B) && V > 3", "!C && !(A && !B) && !(V > 3)", ""]
    );
}

#[test]
fn the_smallest_choices_come_first() {
    let condition = Condition::parse("(a && b || c) && !d");
    let choices = condition.choices(|it| it != "d");
    let fitting: Vec<_> =
        choices.iter().filter(|set| condition.holds(&|it| set.contains(&it))).collect();
    assert_eq!(fitting[..2], [&["c"][..], &["a", "b"]]);
}

#[test]
fn a_choice_with_a_part_that_always_holds_is_left_unsaid() {
    let (always, flag) = (Condition::All(Vec::new()), Condition::parse("a"));
    for other in [always.clone(), Condition::parse("b")] {
        let choice = Condition::Any(vec![always.clone(), other]);
        assert_eq!(Condition::All(vec![choice, flag.clone()]).to_string(), "a");
    }
}
