//! Recognises the words of a request that say little or nothing about which skill it needs.
//!
//! Weighting by rarity cannot do this. Words such as "帮我" and "somebody" are common in requests but rare in skills, so
//! they would get the highest weights.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::terms::{Term, hash, is_ideograph, stem};

/// Polite phrases and padding. These are in addition to the stop words, which are not indexed at all.
const ENGLISH_FILLER: &str = "pls plz kindly thanks thank thx hi hey hello dear ok okay yes yeah yep nope sure sorry um hmm oh \
    wanna gonna gotta really actually basically maybe perhaps quite kinda sorta anyway somehow something anything \
    somebody someone anyone anybody stuff im ive dont doesnt didnt cant wont isnt doesn didn isn aren wasn won haven \
    hasn couldn wouldn shouldn let lets us might must shall may btw asap appreciate wondering curious";

/// Everyday words. They are sometimes the point of a request, but usually are not.
const EVERYDAY: &str = "help assist assistance want need like know tell give get got make take put keep go going went \
    come came see look show say said ask try use using find provide think thought mean feel seem happen start stop \
    turn set way thing lot bit kind sort one two three four five six ten first last next new old good bad best better \
    great nice big small little long short much many every everything everyone nothing nobody even still already ever \
    never always often sometimes yet else around back away without within across along however though although since \
    whether either rather instead enough possible able right wrong today tomorrow yesterday tonight day week month year \
    time ago soon later currently recently specific specifically particular detailed comprehensive various different \
    certain regarding related including include information interested people guy quick quickly simple whole half \
    part please done made took gave ahead again";

/// Chinese has no spaces, so these phrases are found as substrings. If several start at one place, the longest is used.
const CHINESE_FILLER: &str = "帮我 帮忙 帮帮我 帮个忙 给我 替我 为我 请问 请你 请帮 麻烦 劳驾 谢谢 多谢 感谢 你好 您好 好的 可以 能不能 可不可以 能否 是否 \
    是不是 有没有 要不要 会不会 行不行 好不好 我想 我要 想要 需要 希望 想知道 告诉我 我们 你们 他们 咱们 自己 大家 什么 为什么 为啥 怎么 怎么样 怎样 \
    怎么办 怎么回事 咋 啥 如何 哪个 哪些 哪里 哪儿 多少 一下 一下子 一点 一些 一个 一份 一遍 有点 有些 看看 看一下 看下 试试 这个 那个 这些 那些 这样 \
    那样 这么 那么 这里 那里 这段 这份 这篇 这条 这次 现在 刚才 已经 然后 还有 还是 或者 但是 不过 因为 所以 如果 而且 并且 以及 就是 其实 到底 \
    真的 非常 特别 比较好 应该 可能 时候 的话 东西 事情 顺便 关于 进行 当然";

/// Characters that are mostly grammatical. They carry meaning only as part of a longer word, as 的 does in 目的.
const PARTICLES: &str =
    "的了吗呢吧啊呀哦嘛么把被我你您他她它这那是在有和与或个就都也还又很太得着请给让对从到不没要能会想一些";

static TERMS: LazyLock<FxHashMap<Term, Significance>> = LazyLock::new(|| {
    let of =
        |words: &'static str, significance| words.split_whitespace().map(move |word| (hash(&stem(word)), significance));
    of(EVERYDAY, Significance::Everyday).chain(of(ENGLISH_FILLER, Significance::Filler)).collect()
});
static PHRASES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| CHINESE_FILLER.split_whitespace().collect());
/// The length of the longest Chinese filler phrase, in characters.
const LONGEST_PHRASE: usize = 4;

/// How much a term says about which skill a request needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Significance {
    /// The term is ignored.
    Filler,
    /// The term gets a reduced weight.
    Everyday,
    /// The term gets its full weight.
    Content,
}

/// Classifies the terms of one request.
pub(crate) struct Filler<'a> {
    folded: &'a str,
    /// Whether each byte is part of a Chinese filler phrase.
    in_phrase: Vec<bool>,
}

impl<'a> Filler<'a> {
    pub fn of(folded: &'a str) -> Self {
        let mut in_phrase = vec![false; folded.len()];
        for (at, _) in folded.char_indices().filter(|(_, character)| is_ideograph(*character)) {
            let ends =
                folded[at..].char_indices().take(LONGEST_PHRASE).map(|(start, last)| at + start + last.len_utf8());
            if let Some(end) = ends.filter(|&end| PHRASES.contains(&folded[at..end])).last() {
                in_phrase[at..end].fill(true);
            }
        }
        Self { folded, in_phrase }
    }

    /// Classifies the term at the byte range `place` of the request.
    pub fn significance(&self, term: Term, place: Range<usize>) -> Significance {
        let text = &self.folded[place.clone()];
        if !text.starts_with(is_ideograph) {
            let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
            return TERMS.get(&term).copied().unwrap_or(if is_number {
                Significance::Everyday
            } else {
                Significance::Content
            });
        }
        let particles = text.chars().filter(|&character| PARTICLES.contains(character)).count();
        match particles {
            _ if self.in_phrase[place].contains(&true) || particles == text.chars().count() => Significance::Filler,
            0 => Significance::Content,
            _ => Significance::Everyday,
        }
    }
}
