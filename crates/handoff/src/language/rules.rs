//! Scores how much a sentence sounds like a standing instruction.
//!
//! A rule is a directive that is general. So a sentence scores its strongest sign of [`Force`],
//! plus its strongest sign of [`Reach`], less every sign of [`Doubt`]. The weights are set by
//! hand: 4 makes a rule by itself, and 2 needs help.

use std::sync::LazyLock;

use regex::RegexSet;

use super::sentences::{is_question, normalise};

/// The least score of a rule.
pub(crate) const THRESHOLD: i8 = 4;

/// A longer run of text with no full stop is a paste.
const MAX_SENTENCE_BYTES: usize = 1200;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// It commands, forbids, permits or prefers.
    Force,
    /// It holds beyond this moment and this object.
    Reach,
    /// It is about one moment or one object, or is no directive at all.
    Doubt,
}
use Sign::{Doubt, Force, Reach};

struct Cue {
    sign: Sign,
    weight: i8,
    /// Matched against [`normalise`]d text. `START` is where a clause begins and `WORD` is any word.
    pattern: &'static str,
    /// A sentence that shows it.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
}

const START: &str = " (?:,|and|but|so|then|also|please|pls|just|ok|okay|now|btw) ";
const WORD: &str = "(?:[^ ,]+ )";

const fn cue(sign: Sign, weight: i8, sample: &'static str, pattern: &'static str) -> Cue {
    Cue { sign, weight, pattern, sample }
}

#[rustfmt::skip]
const CUES: &[Cue] = &[
    // Said to be a rule, or said to last.
    cue(Force, 6, "From now on write British English",
        " (?:from now on|from here on|going forward|moving forward|henceforth|at all times|under no circumstances|as a rule|rule of thumb|for the rest of (?:this|the)) "),
    cue(Force, 6, "House rule: small commits",
        " (?:standing [a-z]+|(?:ground|house|golden|hard|general) rules?) |^ , WORD{0,2}(?:rules?|policy|convention|constraints?) , | cod(?:e|ing) (?:standard|style)s? , "),
    cue(Force, 6, "Never push to main", "START(?:never|always) WORD"),
    cue(Force, 5, "We should never log tokens",
        " (?:(?:must|should|shall|can|may|to) (?:never|always)|(?:you|we) (?:never|always)|i (?:never|always) want|(?:dont|not) ever) WORD"),
    // Prohibitions.
    cue(Force, 4, "Do not add dependencies", "START(?:dont|do not|avoid|refrain from|no more|stop [a-z]+ing) WORD"),
    cue(Force, 4, "No emojis in commit messages",
        "^ , (?:(?:and|also|please|ok|,) )*no WORD{1,3}(?:in|on|for|without|allowed|ever|anywhere|please) | , no WORD?[a-z-]+s (?:,|$)"),
    cue(Force, 4, "The vendor folder is off limits",
        " (?:off.limits|not allowed|forbidden|prohibited|must not|mustnt|may not|must stay|must remain|hands off) |STARTleave WORD{1,4}(?:alone|untouched|as is) "),
    cue(Force, 4, "Logs should not contain emails",
        "^ , (?:(?:and|also|,) )*(?:you|we|WORD?[a-z-]+s) (?:shouldnt|should not) | (?:make sure|ensure) (?:that )?(?:we|you) (?:dont|do not|never) "),
    cue(Force, 4, "I didn't ask you to push", " i (?:didnt|did not|never) (?:say|said|ask|asked|tell|told) (?:you |to |[a-z]+ anything)"),
    // Preferences.
    cue(Force, 4, "I prefer small commits",
        "START(?:prefer|favou?r) | (?:i|we|id|wed) (?:[a-z]+ly |would |much )?(?:prefer|rather) | my preference | (?:is|are) WORD?preferred | (?:better|best) (?:not to|to not|to avoid) "),
    cue(Force, 4, "I don't want any comments in the code",
        " (?:i|we) (?:[a-z]+ly )?(?:dont|do not) (?:want|use|allow|ship|support) (?:[^t]|t[^o]|to[^ ])| (?:i|we) (?:would )?only want "),
    cue(Force, 4, "We want plain SQL", " we (?:[a-z]+ly )?want WORD"),
    cue(Force, 2, "I want tests", " i (?:[a-z]+ly )?(?:want|like|expect) "),
    // Choices of tool, and conventions.
    cue(Force, 4, "Use pnpm, not npm",
        "START(?:lets )?(?:only use|use only|use WORD{1,8}(?:, )?(?:not|no|never|only|everywhere|instead of|rather than|for (?:all|every|any)[a-z]*)) | use WORD{1,8}, (?:not|no) "),
    cue(Force, 4, "Let's go with SQLite", " lets (?:not|switch to|go with|stick|standardi[sz]e) | (?:default to|stick (?:to|with)|stay with) "),
    cue(Force, 4, "We use Conventional Commits here",
        "START(?:we|this (?:repo|project|team|codebase)) (?:only )?(?:uses?|follows?|do|writes?|targets?|supports?|squash|deploy) WORD| our (?:convention|policy|standard|style|rule)s? "),
    cue(Force, 4, "Follow the existing conventions",
        " (?:follow|following|adhere to|adhering to|match|keep|respect) WORD{0,3}(?:conventions?|standards?|style|guidelines|patterns) "),
    cue(Force, 4, "Keep each entry on one line",
        "STARTkeep (?:all|each|every|everything|WORD{1,3}(?:as|in|under|below|short|small|simple|minimal|brief|concise|consistent|out of|free)) | keep WORD{1,4}around "),
    // Permissions, and limits of the environment.
    cue(Force, 4, "Ask me before deleting files",
        " (?:ask|check with|tell|show|confirm with) (?:me )?(?:first|before) | without (?:asking|my (?:approval|permission|ok)) | unless i | until i (?:say|tell|approve) "),
    cue(Force, 4, "You are allowed to commit",
        " you (?:have (?:my )?(?:permission|authority)|are (?:allowed|authori[sz]ed)|dont (?:need|have) to ask) | no need to ask | (?:im|i am|were) (?:fine|ok|okay) (?:with )?(?:you )?[a-z]+ing "),
    cue(Force, 4, "You have no access to production", " you (?:have no|(?:dont|do not) have) (?:access|permission|network|internet|sudo) "),
    // Obligations and commands, which are rules only if they are general.
    cue(Force, 3, "Handlers must be idempotent", " (?:must|shall) (?:[^h]|have (?:an?|no) )"),
    cue(Force, 2, "Errors should be typed", " (?:should|needs? to|has to|have to|ought to|make sure|ensure|be sure to) "),
    cue(Force, 2, "Run the linter",
        "START(?:use|follow|write|answer|reply|respond|speak|run|add|update|include|put|commit|test|document|name|prefix|check|remember|keep) "),
    cue(Reach, 3, "whenever you add a route",
        " (?:whenever|every time|each time|any ?time|in (?:the )?future|next time|by default|everywhere|across the board) | (?:before|after) (?:every|each|any|you (?:commit|push|merge|finish)|committing|pushing|merging) "),
    cue(Reach, 2, "every function",
        "START(?:(?:make sure|ensure|that) )*(?:all|every|each|any) | (?:anywhere|always|never|in general|generally|consistently|throughout|invariant|at most|at least|no more than) | (?:for|in|on|with|of|to) (?:every|any|all (?:new|future)) "),
    cue(Reach, 2, "the minimal setup", " (?:minimal|simplest|commit messages?|in this (?:repo|project|codebase)) "),
    cue(Reach, 1, "only dependencies", " (?:instead of|rather than|only|unless|conventions?|dependenc[a-z]+) |^ , WORD?[a-z]+s must "),
    cue(Doubt, 3, "Don't commit yet",
        " (?:yet|for now|right now|currently|this time|at the moment|today|just now|this once|for this (?:one|task|step|fix)|in chat) "),
    cue(Doubt, 3, "Don't change that",
        " (?:dont|do not|avoid|keep|use|want|lets not) WORD?(?:it|this|that|them|these|those|anything) (?:,|$)"),
    cue(Doubt, 6, "Don't worry about it",
        " (?:never mind|always the same|never happen|(?:dont|do not) (?:know|think|see|worry|understand|get|mind|remember|recall|bother)|no (?:idea|problems?|worries|thanks|luck|changes?|errors?|results?|WORDfound)) "),
    cue(Doubt, 4, "You never answered",
        " (?:you|it|i|we|that|which) (?:never|always) (?:[a-z]+[^e]ed|was|did|had|got|ran|saw|gets|fails|shows|returns|happens|works) "),
    cue(Doubt, 2, "Maybe we should", " (?:maybe|perhaps|might|probably|i wonder|not sure|what if|i thought|seems|looks like|feel like|it would|if we want|things we want) "),
    // Other languages: adverbs of "always" and "never", and forms of prohibition.
    cue(Force, 5, "Ändere niemals die Migrationen",
        " (?:niemals|nie|ab jetzt|ab sofort|künftig|grundsätzlich|nunca|jamás|siempre|a partir de (?:ahora|agora)|de ahora en adelante|jamais|désormais|dorénavant|sempre|dora in poi|nooit|altijd|voortaan|nigdy|zawsze|asla|her zaman|aldrig|alltid|никогда|всегда|впредь|отныне|нельзя|ніколи|завжди|luôn|đừng|selalu|jangan|हमेशा|कभी) "),
    cue(Force, 4, "Verwende immer pnpm",
        " (?:immer|toujours) (?:[^nw]|n[^o]|w[^i])|START(?:bitte )?(?:keine|(?:verwende|benutze|nutze|ändere|füge) WORD{0,3}(?:keine?|nicht|nur)) | nicht (?:anfassen|ändern|verwenden|benutzen) "),
    cue(Force, 4, "No toques la base de datos",
        "START(?:no (?:uses|toques|modifiques|cambies|hagas|agregues|añadas|borres)|não (?:use|toque|mexa|altere|modifique|adicione|faça)|non (?:usare|toccare|modificare|aggiungere|fare)|(?:ne WORD|n[aeiouéh][^ ]+ )pas|не (?:используй|трогай|меняй|изменяй|добавляй|делай|коммить|пиши|удаляй)[^ ]*|evita|évite[^ ]*|evite) "),
    cue(Force, 4, "不要修改迁移文件",
        "不要|不准|不许|不得|禁止|严禁|必须|务必|永远|始终|一律|以后|今后|从现在|每次|统一(?:使?用)|请勿|切勿|不可以"),
    cue(Force, 4, "必ずテストを書いてください",
        "必ず|絶対に?|常に|今後|これからは|毎回|しないで|ないでください|使わないで|触らないで|ないこと|てはいけ|厳守|統一して"),
    cue(Force, 4, "항상 테스트를 실행하세요",
        "항상|절대|반드시|앞으로|금지|지 ?마(?:세요|라| )"),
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
    let polite = ["can you", "could you", "can we", "please"];
    let is_inquiry =
        is_question(sentence) && !polite.iter().any(|opening| normal.contains(opening));
    let found: Vec<&Cue> = PATTERNS.matches(&normal).iter().map(|index| &CUES[index]).collect();
    let weights =
        |sign: Sign| found.iter().filter(move |cue| cue.sign == sign).map(|cue| cue.weight);
    let strongest = |sign| weights(sign).max().unwrap_or(0);
    strongest(Force) + strongest(Reach)
        - weights(Doubt).sum::<i8>()
        - if is_inquiry { 6 } else { 0 }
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
