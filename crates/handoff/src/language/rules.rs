//! Scores how much a sentence sounds like a standing instruction.
//!
//! A rule is a directive that is general: it has a marker of obligation or preference, and holds
//! beyond the present moment and object. Each [`Cue`] is one way in which languages show one of
//! those, or its opposite.

use std::sync::LazyLock;

use regex::RegexSet;

use super::sentences::{is_question, normalise};

/// The least score of a rule.
pub(crate) const THRESHOLD: i8 = 4;

/// A longer run of text with no full stop is a paste.
const MAX_SENTENCE_BYTES: usize = 1200;

struct Cue {
    weight: i8,
    /// Matched against [`normalise`]d text. `START` is where a clause begins and `WORD` is any word.
    pattern: &'static str,
    /// A sentence that shows it.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
}

const START: &str = " (?:,|and|but|so|then|also|please|pls|just|ok|okay|now|btw) ";
const WORD: &str = "(?:[^ ,]+ )";

const fn cue(weight: i8, sample: &'static str, pattern: &'static str) -> Cue {
    Cue { weight, pattern, sample }
}

const CUES: &[Cue] = &[
    // Said to last.
    cue(
        6,
        "From now on write British English",
        " (?:from now on|from here on|going forward|moving forward|henceforth|at all times|under no circumstances|as a rule|rule of thumb|for the rest of (?:this|the)|(?:standing|ground|house|golden|hard|new|general) (?:rule|order|instruction|polic)[a-z]*) | , (?:rules?|policy|convention|constraints?) , ",
    ),
    cue(6, "Never push to main", "START(?:never|always) WORD"),
    cue(
        5,
        "We should never log tokens",
        " (?:(?:must|should|shall|can|may|to) (?:never|always)|(?:you|we) (?:never|always)|i (?:never|always) want|(?:dont|not) ever) WORD",
    ),
    cue(
        3,
        "Whenever you add a route, document it",
        " (?:(?:whenever|every time|each time|any ?time|when|before|after) (?:you|we) (?:[a-z]*[^d ]|add|need|build)|(?:before|after) (?:every|each|any|committing|pushing|merging)|in (?:the )?future|next time) ",
    ),
    cue(
        3,
        "Default to the standard library",
        " (?:default to|by default|stick (?:to|with)|stay with) ",
    ),
    cue(
        3,
        "Remember that the API is frozen",
        "START(?:remember|keep in mind|bear in mind|important|note to self) ",
    ),
    // Prohibitions.
    cue(
        4,
        "Do not add dependencies",
        "START(?:dont|do not|avoid|refrain from|no more|stop [a-z]+ing) WORD",
    ),
    cue(
        4,
        "No emojis in commit messages",
        "^ , (?:(?:and|also|please|ok|,) )*no WORD{1,3}(?:in|on|for|without|allowed|ever|anywhere|please) | , no (?:new |more )?[a-z-]+s $",
    ),
    cue(
        4,
        "The vendor folder is off limits",
        " (?:off.limits|not allowed|forbidden|prohibited|must not|mustnt|may not|must stay|must remain|hands off) |STARTleave WORD{1,4}(?:alone|untouched|as is) ",
    ),
    cue(
        3,
        "I don't want any comments in the code",
        " (?:i|we) (?:dont|do not) (?:want|like|use|do|allow|care about) | (?:you|we) (?:shouldnt|should not) ",
    ),
    // Ways of working.
    cue(
        4,
        "Ask me before deleting files",
        " (?:ask|check with|tell|show|confirm with) (?:me )?(?:first|before) | without (?:asking|my (?:approval|permission|ok)) | unless i | until i (?:say|tell|approve) ",
    ),
    cue(
        4,
        "Keep each entry on one line",
        "STARTkeep (?:all|each|every|everything|WORD{1,3}(?:as|in|under|below|short|small|simple|minimal|brief|concise|consistent|out of|free)) ",
    ),
    cue(
        4,
        "Use pnpm, not npm",
        "START(?:only use|use only|use WORD{1,5}(?:, )?(?:not|no|never|only|everywhere|for (?:all|every|any)[a-z]*)) ",
    ),
    cue(
        2,
        "Use tabs instead of spaces",
        "START(?:use|follow|write|answer|reply|respond|speak) | adher[a-z]+ to ",
    ),
    cue(
        4,
        "I prefer small commits",
        "START(?:prefer|favou?r) | (?:i|we|id) (?:[a-z]+ly |would )?prefer | my preference ",
    ),
    cue(
        4,
        "We use Conventional Commits here",
        "START(?:we|this (?:repo|project|team|codebase)) (?:only )?(?:uses?|follows?|do|writes?|targets?|supports?|squash|deploy) WORD| our (?:convention|policy|standard|style|rule)s? ",
    ),
    cue(
        4,
        "You may commit without asking",
        " you (?:have (?:my )?(?:permission|authority)|are (?:allowed|authori[sz]ed)|dont (?:need|have) to ask) | no need to ask ",
    ),
    cue(
        4,
        "You have no access to production",
        " you (?:have no|(?:dont|do not) have) (?:access|permission|network|internet|sudo) ",
    ),
    // Obligation, which needs generality to make a rule.
    cue(3, "Handlers must be idempotent", " (?:must|shall) (?:[^h]|have (?:an?|no) )"),
    cue(
        2,
        "Errors should be typed",
        " (?:should|needs? to|has to|have to|ought to|make sure|ensure|be sure to) ",
    ),
    // Generality.
    cue(
        2,
        "every function",
        "START(?:(?:make sure|ensure|that) )*(?:all|every|each|any|everything|anything|nothing) | (?:everywhere|anywhere|always|never|ever|in general|generally|consistently|throughout|across the) | (?:for|in|on|with|after) (?:every|each|any) ",
    ),
    cue(
        1,
        "instead of mocks",
        " (?:instead of|rather than|only|unless|commit messages?|conventions?|dependenc[a-z]+|in this (?:repo|project|codebase)) ",
    ),
    // One moment, or one object.
    cue(
        -3,
        "Don't commit yet",
        " (?:yet|for now|right now|this time|at the moment|today|just now|this once|for this (?:one|task|step|fix)) ",
    ),
    cue(
        -2,
        "Don't change that",
        " (?:dont|do not|avoid|keep|use) WORD?(?:it|this|that|them|these|those|anything) (?:,|$)",
    ),
    // Not a directive.
    cue(
        -6,
        "Don't worry about it",
        " (?:never mind|always the same|(?:dont|do not) (?:know|think|see|worry|understand|get|mind|care $|remember|recall|forget|bother)|no (?:idea|problems?|worries|thanks|luck|changes?|errors?|results?)) ",
    ),
    cue(
        -4,
        "You never answered",
        " (?:never|always) (?:[a-z]+[^e]ed|was|did|had|said|got|ran|saw|seen|heard|been|told|gets|fails|shows|returns|happens|works) ",
    ),
    cue(
        -2,
        "Maybe we should",
        " (?:maybe|perhaps|might|i wonder|not sure|what if|i thought|seems|looks like) ",
    ),
    // Other languages: adverbs of "always" and "never", and forms of prohibition.
    cue(
        5,
        "Ändere niemals die Migrationen",
        " (?:niemals|nie|ab jetzt|ab sofort|künftig|grundsätzlich|nunca|jamás|siempre|a partir de (?:ahora|agora)|de ahora en adelante|jamais|désormais|dorénavant|sempre|dora in poi|nooit|altijd|voortaan|nigdy|zawsze|asla|her zaman|aldrig|alltid|никогда|всегда|впредь|отныне|нельзя|ніколи|завжди|luôn|đừng|selalu|jangan|हमेशा|कभी) ",
    ),
    cue(
        4,
        "Verwende immer pnpm",
        " (?:immer|toujours) (?:[^nw]|n[^o]|w[^i])|START(?:bitte )?(?:keine|(?:verwende|benutze|nutze|ändere|füge) WORD{0,3}(?:keine?|nicht|nur)) | nicht (?:anfassen|ändern|verwenden|benutzen) ",
    ),
    cue(
        4,
        "No toques la base de datos",
        "START(?:no (?:uses|toques|modifiques|cambies|hagas|agregues|añadas|borres)|não (?:use|toque|mexa|altere|modifique|adicione|faça)|non (?:usare|toccare|modificare|aggiungere|fare)|(?:ne WORD|n[aeiouéh][^ ]+ )pas|не (?:используй|трогай|меняй|изменяй|добавляй|делай|коммить|пиши|удаляй)[^ ]*|evita|évite[^ ]*|evite) ",
    ),
    cue(
        4,
        "不要修改迁移文件",
        "不要|不准|不许|不得|禁止|严禁|必须|务必|永远|始终|一律|以后|今后|从现在|每次|统一(?:使?用)|请勿|切勿|不可以",
    ),
    cue(
        4,
        "必ずテストを書いてください",
        "必ず|絶対に?|常に|今後|これからは|毎回|しないで|ないでください|使わないで|触らないで|ないこと|てはいけ|厳守|統一して",
    ),
    cue(4, "항상 테스트를 실행하세요", "항상|절대|반드시|앞으로|금지|지 ?마(?:세요|라| )"),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = CUES.iter().map(|cue| cue.pattern.replace("START", START).replace("WORD", WORD));
    RegexSet::new(patterns).expect("each cue is tested on its sample")
});

pub(crate) fn score(sentence: &str) -> i8 {
    if sentence.len() > MAX_SENTENCE_BYTES {
        return 0;
    }
    let normal = normalise(sentence);
    let is_polite_request = ["can you", "could you", "would you", "please"]
        .iter()
        .any(|opening| normal.contains(opening));
    let doubt = if is_question(sentence) && !is_polite_request { -6 } else { 0 };
    PATTERNS.matches(&normal).iter().map(|index| CUES[index].weight).sum::<i8>() + doubt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cue_matches_its_sample() {
        for (index, cue) in CUES.iter().enumerate() {
            assert!(PATTERNS.matches(&normalise(cue.sample)).matched(index), "{}", cue.sample);
        }
    }
}
