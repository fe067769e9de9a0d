//! The set forms in which languages other than English lay down a rule.
//!
//! With no parser for them, an adverb such as "always" counts only where a command would have it.

use std::sync::LazyLock;

use super::Strength;
use crate::language::phrases::Phrases;

/// "From now on"
#[rustfmt::skip]
const LASTING: &[&str] = &[
    "ab jetzt|sofort", "künftig|désormais|dorénavant|voortaan|впредь|отныне|відтепер", "partir de ahora|agora|maintenant",
    "ahora en adelante", "daqui pra|para|em frente|diante", "dora in poi", "od teraz", "bundan sonra", "vanaf nu",
    "från och med nu", "từ giờ|nay", "mulai sekarang", "अब से", "~从现在开始|从现在起|从今以后|今后都|今后请|今后不要",
];

/// "In future", which needs a command beside it.
const FUTURE: &[&str] = &["^ 以后*", "~今后|今後は|今後も|これからは|앞으로"];

/// "Always" and "never", at the head of a clause or straight after its verb.
#[rustfmt::skip]
const UNIVERSAL: &[&str] = &[
    "^ niemals|nunca|jamás|siempre|jamais|sempre|mai|nooit|altijd|nigdy|zawsze|asla|aldrig|alltid _",
    "^ никогда|всегда|ніколи|завжди|luôn|selalu|हमेशा|कभी _", "^ ne _ jamais", "^ najoute*|nutilise*|nécri* jamais", "^ her zaman",
    "^^ _ niemals|siempre|sempre|nooit|altijd|aldrig|alltid|всегда _", "^ non _ mai",
    "verwende|benutze|nutze|schreibe|schreib|ändere|mache|mach|führe|lösche|pushe|committe|antworte bitte? immer|nie",
    "immer|nie ..4 verwenden|benutzen|schreiben|ausführen|committen|pushen|ändern",
    "utilise|utilisez|écris|écrivez|lance|lancez|fais|faites|réponds|ajoute toujours", "^ toujours *er|*ire",
    "antes de cada", "vor jedem|jeder", "avant chaque", "перед каждым|каждой",
    "sin|sem|senza preguntar*|perguntar*|chieder*", "sans me? demander", "ohne mich? vorher? zu fragen", "без спроса|разрешения",
    "~永远不|永远别|绝对不要|一律|始终使用|总是使用|每次都要",
];

/// The same in languages that put the verb last, where it needs a command beside it.
const ALWAYS: &[&str] = &["^ 常に*", "~必ず|絶対|毎回|は常に|で常に|절대|반드시|항상"];

const COMMAND: &[&str] =
    &["~ください|下さい|こと。|して|ないで|세요|해줘|해 줘|할 것|하자|请|用|要"];

/// Prohibitions and choices.
#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "verwende|benutze|nutze|ändere|füge ..3 kein*|nicht|nur", "bitte keine|keinen", "nicht anfassen|ändern|verwenden|benutzen",
    "^ no uses|toques|modifiques|cambies|hagas|agregues|añadas|borres", "^ não use|toque|mexa|altere|modifique|adicione|faça",
    "^ non usare|toccare|modificare|aggiungere|fare", "^ ne touche*|modifie*|change*|pousse*|supprime*|fais|faites pas", "^ najoute*|nutilise* pas",
    "^ evita|evite|évite|évitez|đừng|jangan", "^ не использ*|трог*|меняй*|изменяй*|добавляй*|делай*|коммить*|пиши*|удаляй*",
    "запрещено|verboten|prohibido|proibido|interdit", "используй|используем только",
    "usa|use|usamos|utiliza|utilizamos|usiamo|utilise|utilisez|utilisons|используй|используем _ ..3 , não|non|pas|nicht|не",
    "usa|usamos|utiliza|utilizamos _ ..3 , no",
    // "Every X must", "I would rather not", "default to".
    "^ todos|todas|cada|tutti|tutte|ogni _ ..3 debe|deben|deve|devem|devono", "^ tous|toutes|chaque _ ..3 doit|doivent",
    "^ alle|jede|jeder|jedes _ ..2 muss|müssen", "^ все|каждый|каждая|каждое _ ..2 должен|должна|должно|должны",
    "prefiero|prefiro|preferisco que? no|não|non", "^ es|é|è mejor|melhor|meglio no|não|non", "^ лучше не", "^ je préfère ne pas",
    "~都必须|不允许使用|默认使用|优先使用|に統一して|で統一して|로 통일해",
    "~禁止|严禁|务必|切勿|必须使用|必须用|别动|别改|别删|统一用|统一使用|使わないで|触らないで|금지",
];

/// "Don't" with any verb, which needs a word for the work beside it.
const BAN: &[&str] = &["~不要|不准|不许|请勿|只用|ないで|てはいけ|지 마|지마|지 말자|지 말 것"];

/// Verbs of handling, and the things that work is done on.
#[rustfmt::skip]
const WORK: &[&str] = &[
    "~修改|改动|要改|要动|删除|使用|要用|运行|提交|推送|合并|文件|代码|依赖|测试|注释|文档|分支",
    "~変更|編集|削除|使用|実行|コミット|プッシュ|マージ|ファイル|コード|依存|テスト|コメント|ブランチ",
    "~수정|바꾸|건드리|삭제|사용|쓰지|실행|커밋|푸시|머지|파일|코드|의존|테스트|주석|브랜치",
    "~commit|push|merge|git|npm",
];

/// "Yet", "for now", and the ban on all work that opens a discussion.
#[rustfmt::skip]
const MOMENTARY: &[&str] = &[
    "todavía|aún|ainda|ancora|пока|erstmal|vorerst", "noch nicht|kein*|nichts", "pas encore", "por ahora|enquanto", "per ora", "pour linstant",
    "~先不|先别|暂时|这次|不要修改代码|不要改代码|不要写代码|まだ|今回|とりあえず|一旦|아직|일단|이번",
];

/// It reports or asks, in words that a rule has too: "always fails", "whether or not".
#[rustfmt::skip]
const NO_COMMAND: &[&str] = &[
    "^ ..1 siempre|sempre|nunca|всегда|никогда ..1 se|me|es|é|è|está|fica|sale|da|dá|falla|falha|aparece|funciona|había|he|vi",
    "всегда|никогда не? был*|работает|падает|выдает", "не работает", "mai più? visto",
    "~要不要|不要紧|不要了|为什么|吗|지 마지막",
];

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    Phrases::new([
        LASTING, FUTURE, UNIVERSAL, ALWAYS, COMMAND, PLAIN, BAN, WORK, MOMENTARY, NO_COMMAND,
    ])
});

/// How surely a sentence in another language is a rule. `normal` is the sentence as `normalise`
/// gives it, and `words` are its words.
pub(super) fn strength(normal: &str, words: &[&str]) -> Strength {
    let is_english = |word: &&str| {
        matches!(*word, "the" | "and" | "to" | "it" | "you" | "that" | "this" | "with")
    };
    if normal.is_ascii() && words.iter().any(is_english) {
        return Strength::None;
    }
    let found = PHRASES.find_in(words);
    let [lasting, future, universal, always, command, plain, ban, work, momentary, no_command] =
        std::array::from_fn(|group| found.has(group));
    let commands = command || plain || ban || universal;
    let strength = if no_command {
        Strength::None
    } else if lasting || (future && commands) {
        Strength::Lasting
    } else if universal || (always && commands) {
        Strength::Universal
    } else if plain || (ban && work) {
        Strength::Plain
    } else if ban {
        Strength::Doubtful
    } else if command {
        Strength::Step
    } else {
        Strength::None
    };
    if momentary { strength.min(Strength::Doubtful) } else { strength }
}
