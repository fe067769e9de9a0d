//! Scores how much a sentence sounds like a standing instruction.
//!
//! A rule is a directive that is general. So a sentence scores its strongest sign of [`Force`],
//! plus its strongest sign of [`Reach`], less every sign of [`Doubt`]. The weights are set by
//! hand: 4 makes a rule by itself, and 2 needs help.

use std::sync::LazyLock;

use super::phrases::Phrases;
use super::sentences::{is_question, normalise, without_mentions};

/// The least score of a rule.
pub(crate) const THRESHOLD: i8 = 4;

/// A longer run of text with no full stop is a paste.
const MAX_SENTENCE_BYTES: usize = 1200;

/// How much a sentence is like an instruction that is worth keeping: 0 if it directs nothing.
pub(crate) fn directiveness(sentence: &str) -> u8 {
    score(sentence, &normalise(sentence)).max(0).unsigned_abs()
}

/// `normal` is the sentence as [`normalise`] gives it.
pub(crate) fn score(sentence: &str, normal: &str) -> i8 {
    if sentence.len() > MAX_SENTENCE_BYTES {
        return 0;
    }
    let own_words = without_mentions(sentence).map(|words| normalise(&words));
    let found = PHRASES.find(own_words.as_deref().unwrap_or(normal));
    let weights = |sign: Sign| {
        let cues = CUES
            .iter()
            .enumerate()
            .filter(move |(index, cue)| found.has(*index) && cue.sign == sign);
        cues.map(|(_, cue)| cue.weight)
    };
    let leave = weights(Leave).filter(|_| weights(Occasion).next().is_none());
    let Some(force) = weights(Force).chain(leave).max() else { return 0 };
    let is_inquiry = is_question(sentence) && weights(Courtesy).next().is_none();
    force + weights(Reach).max().unwrap_or(0)
        - weights(Doubt).sum::<i8>()
        - if is_inquiry { 6 } else { 0 }
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// It commands, forbids or prefers.
    Force,
    /// It permits, which is force unless there is an occasion.
    Leave,
    /// It is about one act.
    Occasion,
    /// It holds beyond this moment and this object.
    Reach,
    /// It is about one moment or one object, or is no directive at all.
    Doubt,
    /// Its question mark is only politeness.
    Courtesy,
}
use Sign::{Courtesy, Doubt, Force, Leave, Occasion, Reach};

struct Cue {
    sign: Sign,
    weight: i8,
    /// A sentence that shows it.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
    phrases: &'static [&'static str],
}

static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new(CUES.iter().map(|cue| cue.phrases)));

const fn cue(
    sign: Sign,
    weight: i8,
    sample: &'static str,
    phrases: &'static [&'static str],
) -> Cue {
    Cue { sign, weight, sample, phrases }
}

#[rustfmt::skip]
const CUES: &[Cue] = &[
    // Said to be a rule, or said to last.
    cue(Force, 6, "From now on write British English", &[
        "from now|here on", "going|moving forward", "henceforth", "at all times", "under no circumstances",
        "^^ in the? future", "as a rule", "rule of thumb", "when in doubt", "for the rest of this|the",
        "until further notice", "make it a habit|rule|point", "every time after|thereafter $", "never need|have to ask|check",
    ]),
    cue(Force, 6, "House rule: small commits", &[
        "standing _", "ground|house|golden|hard|general rule|rules", "code|coding standard*|style* ,",
        "^^ ..2 rule|rules|policy|convention|constraint|constraints , _", "^^ rule|rules for ..3 , _",
    ]),
    cue(Force, 6, "Never push to main", &["^ never|always _"]),
    cue(Force, 5, "We should never log tokens", &[
        "must|should|shall|can|may|to|you|we never|always _", "i never|always want", "dont|not|cant|cannot ever _",
        "^ only ever _",
    ]),
    // Prohibitions.
    cue(Force, 4, "Do not add dependencies", &["^ dont|avoid _", "^ do not _", "^ refrain from", "^ no more _", "^ stop *ing _"]),
    cue(Force, 4, "No emojis in commit messages", &[
        "^^ no _ ..2 in|on|for|without|outside|except|unless|allowed|ever|anywhere|please", "^ no ..1 *s $",
    ]),
    cue(Force, 4, "The vendor folder is off limits", &[
        "off limits", "not allowed", "off-limits|forbidden|prohibited|mustnt", "must|may not", "must stay|remain",
        "has|have|needs|need to stay|remain", "hands off", "^ leave _ ..3 alone|untouched|be $", "^ leave _ ..3 as is", "is|are ..1 banned|frozen|read-only|mandatory",
    ]),
    cue(Force, 4, "Logs should not contain emails", &[
        "^^ ..1 *s|you|we shouldnt", "^^ ..1 *s|you|we should not", "sure|ensure that? we|you dont|never",
        "sure|ensure that? we|you do not", "sure not to", "sure to not",
    ]),
    cue(Force, 4, "I didn't ask you to push", &[
        "i didnt|did|never not? say|said|ask|asked|tell|told you|to", "i didnt|did not? say _ anything",
    ]),
    // Preferences.
    cue(Force, 4, "I prefer small commits", &[
        "^ prefer|favor|favour", "i|we|id|wed *ly|would|much? prefer|rather", "my preference", "is|are ..1 preferred",
        "not a fan", "i|we hate|dislike", "better|best not to", "better|best to not|avoid",
    ]),
    cue(Force, 4, "I don't want any comments in the code", &[
        "i|we *ly? dont *ly? want|use|do|allow|ship|support !to", "i|we *ly? do not want|use|allow|ship|support !to",
        "i|we would? only want",
    ]),
    cue(Force, 4, "We want plain SQL", &["we *ly? want _"]),
    cue(Force, 2, "I want tests", &["i *ly? want|like|expect"]),
    // Choices of tool, and conventions.
    cue(Force, 4, "Use pnpm, not npm", &[
        "^ only use", "^ use only", "use _ ..7 , not|no|never", "^ lets? use _ ..7 not|no|never|only|everywhere|instead|rather",
        "^ use _ ..7 for all|every*|any*", "^^ use !the|this|that|a|an|it ..2 for !the|this|that|it|now|a|an|my",
    ]),
    cue(Force, 4, "Let's go with SQLite", &[
        "lets not|stick|standardise|standardize", "lets switch to", "lets go with", "default to", "stick to|with", "stay with",
    ]),
    cue(Force, 4, "We use Conventional Commits here", &[
        "^ we only? use|follow|do|write|target|support|squash|deploy|indent|format|name|keep|store|rebase|pin _", "our convention*|policy|standard*|style|rule*",
        "^ this repo|project|team|codebase only? uses|follows|targets|supports",
    ]),
    cue(Force, 4, "Follow the existing conventions", &[
        "follow|following|adhere|adhering|match|keep|respect ..4 convention*|standard*|style|guidelines|patterns",
    ]),
    cue(Force, 4, "Keep each entry on one line", &[
        "^ keep all|each|every|everything", "keep _ ..3 around",
        "^ keep _ ..2 as|in|under|below|short|small|simple|minimal|brief|concise|consistent|out|free",
    ]),
    // Permissions, and limits of the environment.
    cue(Force, 4, "Ask me before deleting files", &[
        "ask|tell|show me? first|before", "wait for my? approval|confirmation|review", "check|confirm with me first|before", "unless i", "until i say|tell|approve",
    ]),
    cue(Leave, 4, "No need to ask before you install packages", &[
        "you dont need|have to ask|check", "no need to ask", "im|am|were fine|ok|okay with? you? *ing", "without asking",
        "without my approval|permission|ok",
    ]),
    cue(Leave, 2, "You are allowed to commit", &["you have my? permission|authority", "you are allowed|authorised|authorized"]),
    cue(Occasion, 0, "Go ahead and merge it", &[
        "go ahead", "go for it", "^ just _", "now $", "it|this|that|them|these|those $", "it|them without|now",
        "merge|push|deploy|delete|drop|release|publish|force-push|commit|run|ship it|this|that|them|these|those|the",
    ]),
    cue(Force, 4, "You have no access to production", &[
        "you have no access|permission|network|internet|sudo", "you dont|do not? have access|permission|network|internet|sudo",
    ]),
    // Statements about a whole class of things, in the timeless present.
    cue(Force, 4, "Every new route needs a test", &[
        "^^ every|each|all|any|anything|everything ..5 needs|need|requires|require|gets|get|goes|go|belongs|belong|lives|live|stays|stay",
        "^^ ..2 *s need|require|belong|go|live|stay !to|down|missing|blank|stale|empty|red", "^^ ..3 goes|go through|via",
        "^^ all ..2 *s are stored|written|kept|named|formatted|expressed|measured|defined in|as|with|under",
        "is|are always stored|written|kept|named|formatted|expressed|measured|defined",
    ]),
    cue(Force, 4, "Branch names should be short", &["^^ !the|this|these|those|that|it|its|my *s should|must", "^^ *s should|must"]),
    cue(Force, 4, "Named exports only", &["^^ _ ..6 only $", "^^ ..3 in|for|on|across all|every _ ..3 $"]),
    cue(Force, 4, "Whenever you change the schema, regenerate", &[
        "^ whenever|anytime you|we", "^ every|each|any time you|we", "^ before|after you commit|push|merge|finish|open",
        "^ before|after every|each|any|committing|pushing|merging",
        "whenever you", "before every|each|any", "are|is ..3 in this repo|project|codebase $",
        "^^ whenever|anytime ..7 , tell|ask|stop|run|use|add|write|update", "^^ every|each|any time ..7 , tell|ask|stop|run|use|add|write|update",
    ]),
    cue(Force, 4, "By default, write plain functions", &[
        "^ by default ,? use|write|put|keep|run|add|make|leave|name", "^ in general ,? use|write|put|keep|run|add|make|leave|name",
        "^^ for !the|this|these|those|that|my ..1 *s ,? use|write|put|keep|follow", "^^ for *s ,? use|write|put|keep|follow",
    ]),
    // Obligations and commands, which are rules only if they are general.
    cue(Force, 3, "Handlers must be idempotent", &["must|shall !have", "must have a|an|no|zero"]),
    cue(Force, 2, "Errors should be typed", &["should|ensure", "need|needs|has|have|ought to", "make|be sure"]),
    cue(Force, 2, "Run the linter", &[
        "^ use|follow|write|answer|reply|respond|speak|run|add|update|include|put|commit|test|document|name|prefix|check|remember|keep",
    ]),
    // Other languages. "Always" and "never" command only near the start; later on they describe.
    cue(Force, 5, "Ändere niemals die Migrationen", &[
        "^ ..1 nie|niemals|nunca|jamás|siempre|jamais|sempre|mai|nooit|altijd|nigdy|zawsze|asla|aldrig|alltid _",
        "^ ..1 никогда|всегда|ніколи|завжди|luôn|selalu|हमेशा|कभी _", "^ ne _ jamais", "^ her zaman",
        "niemals|künftig|grundsätzlich|désormais|dorénavant|voortaan|впредь|отныне|нельзя|запрещено|verboten|prohibido|proibido|interdit|đừng|jangan",
        "ab jetzt|sofort", "partir de ahora|agora|maintenant", "ahora en adelante", "daqui pra|para|em frente|diante", "dora in poi",
        "od teraz", "bundan sonra", "vanaf nu", "från och med nu", "từ giờ|nay", "mulai sekarang", "відтепер", "अब से",
    ]),
    cue(Force, 4, "Verwende immer pnpm", &[
        "^ ..1 immer|toujours !noch|wieder|pas|là|au", "^ keine", "^ verwende|benutze|nutze|ändere|füge ..3 kein*|nicht|nur",
        "nicht anfassen|ändern|verwenden|benutzen", "immer|nie ..4 verwenden|benutzen|schreiben|ausführen|committen|pushen",
        "^^ toda|todo|cada|jede|jeder|jedes|chaque|каждый|каждая ..4 precisa|deve|debe|necesita|muss|braucht|doit|должен|должна",
        "ausschließlich|exclusivement|exclusivamente", "antes de cada", "vor jedem|jeder", "avant chaque", "перед каждым|каждой", "используй|используем только",
    ]),
    cue(Force, 4, "No toques la base de datos", &[
        "^ no uses|toques|modifiques|cambies|hagas|agregues|añadas|borres", "^ não use|toque|mexa|altere|modifique|adicione|faça",
        "^ non usare|toccare|modificare|aggiungere|fare", "^ ne _ pas", "^ najoute*|nutilise*|nécri* pas", "^ evita|evite|évite|évitez",
        "^ не использ*|трог*|меня*|измен*|добавл*|дела*|коммит*|пиш*|удал*",
    ]),
    cue(Force, 4, "En este proyecto usa uv, no pip", &[
        "usa|usamos|utiliza|utilizamos|usiamo|utilise|utilisez|utilisons|verwenden|benutzen|используй|используем _ ..3 , no|não|non|pas|nicht|не",
        "sin|sem|senza preguntar*|perguntar*|chieder*", "sans me? demander", "ohne mich? vorher? zu fragen", "без спроса|разрешения",
    ]),
    cue(Force, 4, "不要修改迁移文件", &[
        "~不要|不准|不许|不得|禁止|严禁|必须|务必|永远|始终|一律|以后|今后|从现在|每次|都用|都要|只用|只能|统一用|统一使用|请勿|切勿|不可以",
    ]),
    cue(Force, 4, "必ずテストを書いてください", &[
        "~必ず|絶対|常に|今後|これからは|毎回|しないで|ないでください|使わないで|触らないで|ないこと|てはいけ|厳守|統一して",
    ]),
    cue(Force, 4, "절대 푸시하지 마세요", &["~절대|반드시|앞으로|금지|지 마|지마"]),
    cue(Force, 2, "실행하세요", &["~세요|해줘|해 줘|할 것"]),

    cue(Reach, 3, "whenever you add a route", &[
        "whenever|anytime|everywhere", "every|each|any|next time", "in the? future", "by default", "across the board",
        "before|after every|each|any|committing|pushing|merging", "before|after you commit|push|merge|finish",
    ]),
    cue(Reach, 2, "every function", &[
        "^ all|every|each|any", "sure|ensure|that all|every|each|any", "for|in|on|with|of|to every|any", "with|after each", "all new|future",
        "anywhere|always|never|generally|consistently|throughout|invariant", "~항상|매번|모든", "in general", "at most|least", "no more than",
    ]),
    cue(Reach, 2, "the minimal setup", &["minimal|simplest", "commit message*", "in this repo|project|codebase"]),
    cue(Reach, 1, "only dependencies", &[
        "instead|rather|only|unless|convention|conventions|dependency|dependencies|zero", "^^ ..1 *s must",
    ]),

    cue(Doubt, 3, "Don't commit yet", &[
        "yet|today|currently", "for|right|just now", "this time|once", "at the moment", "for this one|task|step|fix", "in chat",
        "todavía|ainda|пока", "noch nicht", "pas encore", "por ahora|enquanto", "until ive|weve", "^ show|give|list|print me ..6 only $",
        "~先不|先别|暂时|这次|まだ|今回|とりあえず|一旦|아직|일단",
    ]),
    cue(Doubt, 3, "Don't change that", &[
        "dont|not|avoid|keep|use|want ..1 it|this|that|them|these|those $", "this one", "for this $",
    ]),
    cue(Doubt, 6, "Don't worry about it", &[
        "never mind|happen", "always the same", "dont|not know|think|see|worry|understand|get|mind|remember|recall|bother",
        "no idea|problem*|worries|thanks|luck|change*|error*|result*", "no _ found",
    ]),
    cue(Doubt, 6, "why is it never released", &["^^ why|what|how|where|does", "^^ is|did it|this|that|the|there", "check|see|out why"]),
    cue(Doubt, 4, "You never answered", &[
        "you|it|i|we|that|which never|always *ed|was|did|had|got|ran|saw|gets|fails|shows|returns|happens|works",
    ]),
    cue(Doubt, 6, "It is opened but never closed", &["is|are|was|were *ed but|and never *ed", "^ always on|off"]),
    cue(Doubt, 2, "Maybe we should", &[
        "maybe|perhaps|might|probably|seems", "i wonder|thought", "not sure", "what if", "looks|feel like", "it would", "if|things we want",
    ]),
    cue(Courtesy, 0, "Can you always lint first?", &["can|could you|we", "please"]),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cue_matches_its_sample() {
        for (index, cue) in CUES.iter().enumerate() {
            assert!(PHRASES.find(&normalise(cue.sample)).has(index), "{}", cue.sample);
        }
    }
}
