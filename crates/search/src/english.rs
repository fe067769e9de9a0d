//! What is known of English: its stems, its filler words and its months.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};

/// Words that say how a question is put, and not what it is about. `s` and `t` follow apostrophes.
const FILLERS: &str = "a about after again all also am an and any are aren as at be because been \
    before being between both but by can could couldn d did didn do does doesn doing don done during \
    each ever for from had hadn has hasn have haven having he her here hers herself him himself his \
    how i if in into is isn it its itself just ll m many me might more most much my myself no nor not \
    of on once only or other our ours ourselves over re s same she should shouldn so some such t than \
    that the their theirs them themselves then there these they this those through to too until us ve \
    very was wasn we were weren what when where which while who whom whose why will with would wouldn \
    you your yours yourself";

/// Words that any request to a coding agent may have, so that sharing them says nothing. They are stems.
const CHORES: &str = "actual add agre ahead alreadi anoth anyth ask back better branch bug build chang check \
    clean code commit continu correct creat current delet differ doc done els error everyth exampl fail \
    file find fine first fix follow get give go good great help idea implement instead issu keep know last \
    let like look main make mayb mean merg move need new next now ok okay one open pass plan pleas point pr \
    problem project pull push put question read realli remov repo review right run say see seem show someth \
    start step still sure take task tell test thank thing think time tri two updat use want way well work \
    write yeah yes";

/// Verbs whose past a stemmer cannot undo, each before its forms. A question has "did it break",
/// and its answer "it broke".
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,\
    build built,buy bought,catch caught,choose chose chosen,come came,deal dealt,draw drew drawn,\
    drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,\
    forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,go went gone,\
    grow grew grown,hang hung,hear heard,hide hid hidden,hold held,keep kept,know knew known,\
    lead led,lose lost,make made,mean meant,meet met,override overrode overridden,\
    overwrite overwrote overwritten,pay paid,rebuild rebuilt,rerun reran,rewrite rewrote rewritten,\
    run ran,say said,see saw seen,sell sold,send sent,show shown,sleep slept,speak spoke spoken,\
    spend spent,stand stood,stick stuck,take took taken,teach taught,tell told,think thought,\
    throw threw thrown,understand understood,win won,write wrote written";

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

static PRESENT: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let verbs = IRREGULAR.split(',').filter_map(|verb| verb.split_once(' '));
    verbs.flat_map(|(present, past)| past.split(' ').map(move |past| (past, present))).collect()
});

/// The stem of a word in lower case.
pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.into();
    }
    Stemmer::new(Algorithm::English).stem(PRESENT.get(word).unwrap_or(&word))
}

pub(crate) fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
}

pub(crate) fn is_chore(word: &str) -> bool {
    let word = word.to_lowercase();
    let stem = stem(&word);
    CHORES.split(' ').any(|chore| chore == stem)
}

/// The number of the month that the word names, from 1.
pub(crate) fn month(word: &str) -> Option<i8> {
    (1..).zip(MONTHS).find(|(_, month)| month.eq_ignore_ascii_case(word)).map(|(number, _)| number)
}
