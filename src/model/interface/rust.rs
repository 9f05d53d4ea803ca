//! What other crates can see of a Rust file. The compiler checks a function's body only in its own crate.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::model::digest;
use crate::model::import_graph::Names;

const MAX_DEPTH: usize = 200;
/// Any other attribute may be a macro, which can make other items of what it is given.
const BUILT_IN_ATTRIBUTES: [&str; 10] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "inline",
    "must_use",
    "track_caller",
];
/// A body with one of these declares something that counts outside it, or writes code for other crates.
const DECLARING_WORDS: [&str; 4] = ["impl", "macro_export", "quote", "quote_spanned"];
/// serde calls these for a crate that names only their module.
const CALLED_BY_DERIVES: [&str; 2] = ["serialize", "deserialize"];
/// A module that takes all its parent's names would get a new import in place of one of these.
const PRELUDE_TYPES: [&str; 5] = ["Box", "Option", "Result", "String", "Vec"];

#[derive(Default)]
pub(crate) struct RustInterface {
    /// The functions that can be used only by their names.
    functions: BTreeMap<String, Vec<Function>>,
    /// The names that a private `use` brings in unchanged, each with a digest of where from and when.
    imports: BTreeMap<String, BTreeSet<u64>>,
    /// The words of the functions' signatures.
    in_signatures: BTreeSet<String>,
    /// The tokens of all else, which can matter to any crate.
    rest: Vec<String>,
}

#[derive(PartialEq)]
struct Function {
    signature: u64,
    /// Empty unless it counts for callers, as it decides whether a future is `Send`, or what a constant is.
    body: Vec<String>,
}

/// Where an item stands.
#[derive(Clone, Default)]
struct Block {
    /// The tokens that open it and the blocks around it.
    headers: Vec<String>,
    /// Whether a function in it matters without being named, as in a trait or a macro's input.
    needs_no_name: bool,
    depth: usize,
}

impl RustInterface {
    /// `None` if its brackets or quotes do not match.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let mut interface = Self::default();
        interface.read(text.parse().ok()?, &Block::default())?;
        Some(interface)
    }

    /// The functions that are new, gone or declared differently in `later`. `None` if a crate that names
    /// none of them could notice the change.
    pub(crate) fn changes(&self, later: &Self) -> Option<Names> {
        let names = self.functions.keys().chain(later.functions.keys());
        let changed = names.filter(|it| self.functions.get(*it) != later.functions.get(*it));
        (self.rest == later.rest
            && self.can_take_imports_of(later)
            && later.can_take_imports_of(self))
        .then(|| changed.cloned().collect())
    }

    /// Whether its declarations would mean the same with the imports of `other`.
    fn can_take_imports_of(&self, other: &Self) -> bool {
        let bodies = self.functions.values().flatten().flat_map(|it| &it.body);
        let words = self.rest.iter().chain(&self.in_signatures).chain(bodies);
        other.imports.iter().all(|(name, origins)| match self.imports.get(name) {
            Some(own) => own == origins,
            None => !PRELUDE_TYPES.contains(&&**name) && words.clone().all(|it| it != name),
        })
    }

    /// Whether another crate can come to depend on one of `names` without naming it.
    pub(crate) fn passes_on(&self, names: &Names) -> bool {
        let others = self.functions.iter().filter(|(name, _)| !names.contains(*name));
        let bodies = others.flat_map(|(_, all)| all).flat_map(|it| &it.body);
        self.rest.iter().chain(bodies).any(|word| names.contains(word))
    }

    fn read(&mut self, tokens: TokenStream, block: &Block) -> Option<()> {
        let tokens = without_docs(tokens);
        let mut tokens = &tokens[..];
        while let Some((attribute, true, rest)) = split_attribute(tokens) {
            self.add(block, flatten(&Vec::from_iter(attribute.stream()), block.depth)?);
            tokens = rest;
        }
        while !tokens.is_empty() {
            let (attributes, rest) = split_attributes(tokens);
            let is_an_import = rest.first().is_some_and(|it| word(it) == "use");
            let ends_it = |it: &TokenTree| word(it) == ";" || (word(it) == "{" && !is_an_import);
            let item = tokens.split_inclusive(ends_it).next()?;
            tokens = &tokens[item.len()..];
            if is_an_import && attributes.iter().all(|it| is_built_in(&Vec::from_iter(it.stream())))
            {
                self.read_import(item, block)?;
                continue;
            }
            match item.split_last().and_then(|(last, header)| Some((header, braces(last)?))) {
                Some((header, body)) => self.read_item(header, body, block)?,
                None => self.add(block, flatten(item, block.depth)?),
            }
        }
        Some(())
    }

    fn read_import(&mut self, item: &[TokenTree], block: &Block) -> Option<()> {
        let words = flatten(item, block.depth)?;
        let at = words.iter().position(|it| it == "use")?;
        if words[at..].iter().any(|it| ["as", "*"].contains(&&**it)) {
            self.add(block, words);
            return Some(());
        }
        // The path so far, and its length at each open brace.
        let (mut path, mut starts) = (Vec::new(), Vec::new());
        for word in words[at + 1..].iter().filter(|it| *it != ":") {
            match &**word {
                "{" => starts.push(path.len()),
                "," | ")" | ";" => {
                    let start = starts.last().copied().unwrap_or_default();
                    if path.len() > start {
                        let name = path.iter().rfind(|it| **it != "self").copied().unwrap_or(word);
                        let origin = digest(&(&block.headers, &words[..at], &path));
                        self.imports.entry(name.clone()).or_default().insert(origin);
                    }
                    starts.pop_if(|_| word == ")");
                    path.truncate(starts.last().copied().unwrap_or_default());
                }
                _ => path.push(word),
            }
        }
        Some(())
    }

    fn read_item(&mut self, header: &[TokenTree], body: &Group, block: &Block) -> Option<()> {
        let depth = Some(block.depth + 1).filter(|it| *it < MAX_DEPTH)?;
        let (attributes, rest) = split_attributes(header);
        let header_words: Vec<_> = rest.iter().map(word).collect();
        if attributes.iter().any(|it| it.to_string().replace(' ', "") == "[cfg(test)]") {
            return Some(());
        }
        let needs_no_name = block.needs_no_name
            || !attributes.iter().all(|it| is_built_in(&Vec::from_iter(it.stream())));
        let has = |word: &str| header_words.iter().any(|it| it == word);
        let keyword =
            header_words.iter().position(|it| ["fn", "impl", "mod", "trait"].contains(&&**it));
        let is_a_macro_call = header_words.last().is_some_and(|it| it == "!") && !has("=");
        let (header, inside) = (flatten(header, depth)?, Vec::from_iter(body.stream()));
        match keyword.map(|at| header_words.split_at(at)) {
            Some((before, [keyword, name, after @ ..])) if keyword == "fn" && name != "(" => {
                let body = flatten(&inside, depth)?;
                let counts = before.iter().any(|it| it == "async" || it == "const")
                    || after.iter().skip_while(|it| *it != "(").any(|it| it == "impl");
                if body.iter().any(|it| DECLARING_WORDS.contains(&&**it))
                    || (needs_no_name && counts)
                {
                    self.add(block, [header, body].concat());
                } else if needs_no_name || CALLED_BY_DERIVES.contains(&&**name) {
                    self.add(block, header);
                } else {
                    let signature = digest(&(&block.headers, &header));
                    self.in_signatures.extend(block.headers.iter().cloned().chain(header));
                    let function =
                        Function { signature, body: if counts { body } else { Vec::new() } };
                    self.functions.entry(name.clone()).or_default().push(function);
                }
            }
            _ if is_a_macro_call || (keyword.is_some() && !has("fn") && !has("=")) => {
                // A block of methods declares nothing by itself.
                if !has("impl") || has("for") || needs_no_name {
                    self.add(block, header.clone());
                }
                let headers = [block.headers.clone(), header].concat();
                let needs_no_name = needs_no_name || is_a_macro_call || has("trait");
                self.read(body.stream(), &Block { headers, needs_no_name, depth })?;
            }
            _ => self.add(block, [header, flatten(&inside, depth)?].concat()),
        }
        Some(())
    }

    fn add(&mut self, block: &Block, tokens: Vec<String>) {
        self.rest.push(digest(&block.headers).to_string());
        self.rest.extend(tokens);
    }
}

fn braces(token: &TokenTree) -> Option<&Group> {
    group(token).filter(|it| it.delimiter() == Delimiter::Brace)
}

fn group(token: &TokenTree) -> Option<&Group> {
    if let TokenTree::Group(group) = token { Some(group) } else { None }
}

fn is_built_in(attribute: &[TokenTree]) -> bool {
    let is_known = |attribute: &[TokenTree]| {
        attribute.first().is_none_or(|it| BUILT_IN_ATTRIBUTES.contains(&&*word(it)))
    };
    match attribute {
        [name, TokenTree::Group(list)] if word(name) == "cfg_attr" => {
            Vec::from_iter(list.stream()).split(|it| word(it) == ",").skip(1).all(is_known)
        }
        _ => is_known(attribute),
    }
}

/// The attributes with which `header` begins, and what follows.
fn split_attributes(mut header: &[TokenTree]) -> (Vec<&Group>, &[TokenTree]) {
    let mut attributes = Vec::new();
    while let Some((attribute, _, rest)) = split_attribute(header) {
        attributes.push(attribute);
        header = rest;
    }
    (attributes, header)
}

/// The attribute with which `tokens` begin, whether it is written `#![…]`, and what follows.
fn split_attribute(tokens: &[TokenTree]) -> Option<(&Group, bool, &[TokenTree])> {
    let is_inner = word(tokens.get(1)?) == "!";
    let (attribute, rest) = tokens[1 + usize::from(is_inner)..].split_first()?;
    (word(&tokens[0]) == "#").then_some((group(attribute)?, is_inner, rest))
}

/// A doc comment is read as `#[doc = "…"]`.
fn without_docs(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<TokenTree> {
    let (all, mut kept) = (Vec::from_iter(tokens), Vec::new());
    let is_doc = |it: &Group| it.stream().into_iter().take(2).map(|it| word(&it)).eq(["doc", "="]);
    let mut left = &all[..];
    while let Some((first, rest)) = left.split_first() {
        let after_doc = split_attribute(left).filter(|(it, ..)| is_doc(it)).map(|(.., rest)| rest);
        kept.extend(after_doc.is_none().then(|| first.clone()));
        left = after_doc.unwrap_or(rest);
    }
    kept
}

/// A group is its opening bracket.
fn word(token: &TokenTree) -> String {
    match group(token).map(Group::delimiter) {
        Some(Delimiter::Parenthesis) => "(".to_owned(),
        Some(Delimiter::Bracket) => "[".to_owned(),
        Some(_) => "{".to_owned(),
        None => token.to_string(),
    }
}

fn flatten(tokens: &[TokenTree], depth: usize) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for token in without_docs(tokens.iter().cloned()) {
        words.push(word(&token));
        if let Some(group) = group(&token) {
            let depth = Some(depth + 1).filter(|it| *it < MAX_DEPTH)?;
            words.extend(flatten(&Vec::from_iter(group.stream()), depth)?);
            words.push(")".to_owned());
        }
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `text`, `‹a|b›` is `a` before the change and `b` after it. `*` stands for any crate.
    fn changed(text: &str) -> String {
        let (start, rest) = text.split_once('‹').unwrap();
        let (both, end) = rest.split_once('›').unwrap();
        let [before, after] = <[_; 2]>::from(both.split_once('|').unwrap())
            .map(|it| RustInterface::of(&format!("{start}{it}{end}")));
        let names = before.zip(after).and_then(|(before, after)| before.changes(&after));
        names.map_or("*".to_owned(), |it| Vec::from_iter(it).join(" "))
    }

    #[test]
    fn a_change_reaches_no_crate_or_those_that_name_a_function_or_all() {
        for (text, expected) in [
            ("pub fn a() -> u8 { ‹1|2› }", ""),
            ("pub fn a(x: impl Fn()) { ‹|x()› }", ""),
            ("‹|/// Text.\n›pub struct A;", ""),
            ("struct A { ‹|/** Text. */› a: u8 }", ""),
            ("#[cfg(test)] mod tests { ‹|struct A;› }", ""),
            ("mod m { impl<T> Tr for A<T> { fn a() { ‹1|2› } } }", ""),
            ("trait T { fn a() { ‹1|2› } }", ""),
            ("cfg_rt! { impl A { pub fn a() { ‹1|2› } } }", ""),
            ("pub fn ‹a|b›() {}", "a b"),
            ("impl A { #[inline] pub fn a(‹|x: u8›) {} fn b() {} }", "a"),
            ("‹|impl A { pub async fn a() {} }›", "a"),
            ("impl<T‹|: Send›> A<T> { fn a() {} }", "a"),
            ("pub async fn a() { ‹1|2› }", "a"),
            ("pub const fn a() -> u8 { ‹1|2› }", "a"),
            ("pub fn a() -> Vec<impl Sized> { ‹1|2› }", "a"),
            ("struct A { ‹a|b›: u8 }", "*"),
            ("const A: usize = ‹1|2›;", "*"),
            ("const A: Pair<fn()> = Pair { ‹a|b› };", "*"),
            ("use ‹a|b›::{C, D};", "*"),
            ("use a::{b::{self, C}, ‹D|E›}; fn f(x: C) { D + E }", ""),
            ("use a::‹B; use a::C|{C, B,}›; struct S(B);", ""),
            ("‹|use a::B; pub fn f(x: B) {}›", "f"),
            ("‹|use a::B;› struct S(B);", "*"),
            ("‹use a::B;|› impl B { fn f() {} }", "*"),
            ("‹|use a::{b::{self}};› fn f(x: b::C) {}", "*"),
            ("‹|use a::B;› async fn f() { B }", "*"),
            ("‹|#[cfg(unix)]› use a::B;", "*"),
            ("‹|use std::io::Result;›", "*"),
            ("‹|pub use a::B;›", "*"),
            ("‹|use a::*;›", "*"),
            ("‹|use a::B as C;›", "*"),
            ("‹|#[doc(hidden)]› pub struct A;", "*"),
            ("‹|impl Send for A {}›", "*"),
            ("impl A { const B: u8 = ‹1|2›; }", "*"),
            ("impl ‹A|B› { const C: u8 = 1; }", "*"),
            ("trait T { ‹|fn a() {}› }", "*"),
            ("trait T { async fn a() { ‹1|2› } }", "*"),
            ("fn a() { ‹|impl T for A {}› }", "*"),
            ("fn a() { quote! { ‹1|2› } }", "*"),
            ("macro_rules! m { () => { fn a() { ‹1|2› } } }", "*"),
            ("#[automock] impl A { fn ‹a|b›() {} }", "*"),
            ("cfg_rt! { pub fn ‹a|b›() {} }", "*"),
            ("#![cfg(test)] fn ‹a|b›() {}", "a b"),
            ("‹|#![cfg(unix)]› fn a() {} fn b() {}", "*"),
            ("#[cfg_attr(any(a, b), doc(hidden))] fn ‹a|b›() {}", "a b"),
            ("#[cfg_attr(a, automock)] impl A { fn ‹a|b›() {} }", "*"),
            ("pub fn serialize(x: &‹A|B›) {}", "*"),
            ("fn a() { ‹|(› }", "*"),
        ] {
            assert_eq!(changed(text), expected, "{text}");
        }
        assert!(RustInterface::of(&("{".repeat(100_000) + &"}".repeat(100_000))).is_none());
    }

    #[test]
    fn a_name_is_passed_on_by_all_but_an_ordinary_function() {
        for (text, expected) in [
            ("fn b() { a() }", false),
            ("async fn a() { a() }", false),
            ("async fn b() { a() }", true),
            ("use m::a; fn b() { a() }", false),
            ("use m::a as b;", true),
            ("pub use m::a as b;", true),
            ("macro_rules! m { () => { $crate::a() } }", true),
            ("const B: u8 = a();", true),
        ] {
            let names = Names::from(["a".to_owned()]);
            assert_eq!(RustInterface::of(text).unwrap().passes_on(&names), expected, "{text}");
        }
    }
}
