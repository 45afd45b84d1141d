"""Spanish."""

from rtslu.domain.language import Cues, Language, Phrases, words
from rtslu.domain.spanish.numbers import DIGIT_STRING, LETTER_STRING, NUMBER, ORDINAL, say_numeral
from rtslu.domain.spanish.scanning import scan
from rtslu.domain.spanish.times import DATE, DURATION, MONTHS, TIME

_ARTICLES = words("el la los las un una unos unas")
_CUES = Cues(
    hesitations=words("eh em ehm mm mmm ah"),
    articles=_ARTICLES,
    definite_articles=words("el la los las"),
    one_letter_words=words("a e o u y"),
    connectives=words("y e luego tambien ademas"),
    disjunctions=words("o u ni"),
    contrasts=words("pero"),
    directions=words("a de"),
    yes_or_no=words("si no vale claro correcto"),
    light_words=_ARTICLES | words("yo me mi nos se le lo que es hay a al de del en con para por y quiero"),
    harmless=Phrases("""hola, buenos dias, buenas tardes, buenas noches, buenas, por favor, gracias,
        muchas gracias, perdone, perdona, disculpe, oiga, oye, mire, pues, bueno, vale, si, a ver, entonces,
        quiero, quisiera, queria, querria, me gustaria, necesito, quiero saber, quisiera saber, queria saber,
        me gustaria saber, me puede decir, me podria decir, puede decirme, podria decirme, digame, dime,
        me da, deme, dame, me pone, si es posible, ahora, y, luego, tambien"""),
    repairs=Phrases("no, perdon, digo, quiero decir, mejor, mejor dicho, o sea, espere, espera"),
    excluders=Phrases("no, sin, excepto, salvo, en vez de, en lugar de"),
    negators=words("no ni sin nunca jamas nada ningun ninguno ninguna tampoco excepto salvo olvide olvida"),
    weak_negators=words("pero menos evitar quitar"),
    plain_negators=words("no sin ni"),
    no="no",
    denied_by_no=words("""mas gracias quiero queria quisiera necesito me te se le lo la voy vamos hay es hace
        puedo tengo"""),
    mentions=words("""que como cuando donde quien cual cuanto porque fue era estaba estuvo fui fuimos dijo
        dice ayer ella ellos su sus compre compro vivo vive"""),
    statements=Phrases("me gusta, me encanta, soy de, tengo un, tengo una"),
    dangling=_ARTICLES | words("y e o con sin a al de del desde hasta para por en pero mi"),
    not_before_a_command=Phrases("no, nunca, el, la, un, una, se, que, es"),
    not_after_a_command=words("que el la los las mi ti"),
)
_CHATTER = (
    "hace muy buen tiempo", "no se donde he dejado las llaves", "mi hermana llega la semana que viene",
    "espera que te llamo luego", "ayer cenamos en casa de mis padres", "que sueno tengo",
    "eso no puede ser verdad", "el partido acabo muy tarde", "ya te lo dije", "hay mucha gente esta tarde",
    "me duelen los pies",
)  # fmt: skip

LANGUAGE = Language(
    code="es",
    scan=scan,
    say_numeral=say_numeral,
    cues=_CUES,
    lists={
        "number": NUMBER,
        "ordinal": ORDINAL,
        "digits": DIGIT_STRING,
        "letters": LETTER_STRING,
        "date": DATE,
        "time": TIME,
        "duration": DURATION,
    },
    calendar_names={
        "days": ("lunes", "martes", "miércoles", "jueves", "viernes", "sábado", "domingo"),
        "months": MONTHS,
    },
    ordinal_mark="ª",
    sample_texts=(
        "ana",
        "maria lopez",
        "un paraguas azul",
        "llegamos tarde",
        "las llaves",
        "la comida esta lista",
    ),
    chatter=_CHATTER,
)
