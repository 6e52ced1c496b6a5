"""What people write in place of a value."""

NO_VALUE = frozenset(
    {
        *("-", "--", "---", "–", "––", "—", "——", "―", "‒", "‐", "−", "－", "- -", "/", "?", "??", "_"),
        *(".", "..", "...", "…", "……", ". .", ". . .", ":", "·", "*", "**", "***", "†", "‡", "x", "×"),
        *("na", "n/a", "n / a", "n.a.", "n.a", "n. a.", "(na)", "(n/a)", "<na>", "#n/a", "\\n", "(x)"),
        *("nan", "nat", "null", "none", "nil", "(null)", "(blank)", "[empty]", "missing", "unknown"),
        *("nm", "n/m", "n.m.", "nd", "n/d", "n.d.", "s/d", "s.o.", "n.v.", "k.a.", "k. a.", "n.v.t."),
        *("not available", "not applicable", "no data", "tbd", "tba", "tbc"),
        *("无", "暂无", "なし", "不明", "нет данных", "н/д"),
        *(f"{sign}{gap}{dash}" for sign in "$€£" for gap in ("", " ") for dash in "-–—"),
        *(f"{dash}{gap}{sign}" for sign in "%€" for gap in ("", " ") for dash in "-–—"),
    }
)
"""In lower case. They mean "no value" only among numbers or dates: among names, NA is Namibia."""

SUPPRESSED = frozenset({"f", "(d)", "(s)", "[c]", "[x]", "[z]"})
"""How statistics offices mark a figure that they don't publish."""

WITHHELD = SUPPRESSED | frozenset(
    {
        *("s", "d", "(z)", "inf", "-inf"),
        *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
    }
)
"""However many there are, they don't make a column of numbers a mixed one."""

TRUE = frozenset({"true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"})
FALSE = frozenset({"false", "falsch", "faux", "falso", "onwaar"})
