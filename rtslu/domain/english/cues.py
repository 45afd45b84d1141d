"""English words that tell how a sentence is meant, whatever its domain."""

from rtslu.domain.language import Cues, Phrases, words

_ARTICLES = words("a an the")
_REQUESTS = [
    *(
        f"{asking} {please} {verb}"
        for asking in ("can i", "could i", "may i", "can we", "could we", "let me", "let's", "lemme")
        for please in ("", "please", "just", "also")
        for verb in ("get", "have", "grab", "order", "try", "do", "")
    ),
    *(
        f"{who} {verb}"
        for who in ("i'll", "i will", "we'll", "we will", "i'm gonna", "i'm going to", "i'll just")
        for verb in ("have", "take", "get", "do", "try", "go with", "go for")
    ),
    *(
        f"{wish} {more}"
        for wish in (
            *(f"{who} {verb}" for who in ("i'd", "i would", "we'd", "we would") for verb in ("like", "love")),
            *(f"{who} {verb}" for who in ("i", "we", "i just", "i really") for verb in ("want", "need")),
            *("i'd really like", "i'd just like", "i'd also like", "i'd prefer", "i'd rather have"),
        )
        for more in ("", "to", "you to", "to have", "to get", "to order", "to know")
    ),
    *(
        f"{modal} you {verb}"
        for modal in ("can", "could", "would", "will")
        for verb in ("", "make", "get", "tell me", "please tell me", "possibly", "be able to")
    ),
]

CUES = Cues(
    articles=_ARTICLES,
    definite_articles=words("the"),
    one_letter_words=words("a i"),
    disjunctions=words("or nor"),
    contrasts=words("but"),
    directions=words("to from"),
    digit_hesitations=words("oh"),
    filler_verbs=words("like"),
    no="no",
    denied_by_no=words("more need thanks"),
    hesitations=words("uh um er erm ah eh hm hmm mm uhm umm uhh oh"),
    connectives=words("and then also plus"),
    yes_or_no=words("yes yeah yep yup sure correct no nope nah"),
    # "On", "off", "up" and "down" are not among them.
    light_words=_ARTICLES
    | words("""
    i i'd i'll i'm we we'd me us you my your it it's its this that that's there some any more one is are am be
    do does can could may would will like want need have get give make please to for of with at in from by and
"""),
    harmless=Phrases(
        ",".join(_REQUESTS)
        + """, hi, hello, hey, hi there, hello there, hey there, good morning, good afternoon, good evening,
    okay, ok, alright, all right, well, so, yeah, yes, sure, just, now, right now, right away, like, you know,
    please, kindly, thanks, thank you, thank you very much, thank you so much, thanks a lot, thanks so much,
    thanks very much, many thanks, cheers, excuse me, sorry, pardon me, actually, basically, i think, i guess,
    let me see, let's see, let me think, for me, for us, if possible, if you can, if you could, if you would,
    if you please, if you don't mind, if that's okay, if that's ok, when you can, when you get a chance,
    when you have a moment, when you're ready, would be great, would be nice, would be lovely, that's all,
    that's it, that'll be all, as well, too, go ahead and, how about, what about, i wanna, i'm after, gimme,
    give me, get me, make me, give us, get us, make us, tell me, do you know, i was wondering if, i wonder if,
    i could get, i could have, you could, is it possible to, is it possible to get, would it be possible to,
    would it be possible to get, would you mind, mate, buddy, sir, my friend, and, then, also, plus"""
    ),
    repairs=Phrases("""no, nope, wait, sorry, oops, i mean, i meant, actually, rather, or rather, make that,
    make it, scratch that, change that to, hang on, correction"""),
    excluders=Phrases(
        "no, not, without, minus, except, hold the, skip the, leave out, instead of, rather than"
    ),
    negators=words("""
    no not without except instead don't doesn't didn't won't wouldn't can't cannot couldn't shouldn't isn't
    aren't never nevermind none nothing neither nor nope nah forget cancel scratch allergic kidding joking
"""),
    weak_negators=words("but minus hold skip than avoid hate dislike stop quit refuse remove zero"),
    plain_negators=words("no not without don't"),
    mentions=words("""
    what what's how how's why who who's whose which when where where's is are was were does did has had should
    he she they he's she's they're him her his their said says told asked ordered went got thought yesterday
    ago earlier used ever if unless whether or pretend suppose imagine i've we've
"""),
    statements=Phrases("""i like, i love, i have, i make, i get, we like, we love, we have, you have,
    you like, you make, you want, you get, do you, have you, do i, that's a, it's a, thanks for, you for"""),
    dangling=_ARTICLES | words("and with without to from of at for or but my"),
    not_before_a_command=Phrases("""a, an, the, this, that, next, last, first, one, bus, train, tram, pit,
    full, non, my, your, his, her, our, their, every, not, don't, never, can't, cannot, won't, wouldn't,
    couldn't, didn't, doesn't,
    i, he, she, we, they, i'll, we'll, will, would, could, might, did, had to, not to, going to"""),
    not_after_a_command=words("is was sign signs by for at him her them me"),
)
