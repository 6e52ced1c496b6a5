"""The English that the ranking of SMART's readings knows. In any language it matches words."""

NEGATIONS = frozenset({"no", "not", "without", "never"})
NEGATING_PREFIX = "non"

TOTAL = r"^(?:grand |sub)?totals?\b|\btotals?$|^(?:all|both|overall|combined|consolidated)\b"
# Headers that qualify a figure, and are seldom the figure that is asked for.
ASIDE = (
    r"confidence|standard (?:error|deviation)|margin of error|\b(?:ci|se|cv|p.value|lower|upper)\b"
    r"|^(?:from|to|notes?|ref\w*)$|sample size|coefficient of variation"
)
PERCENT = r"%|\bper ?cent|\bproportions?\b|\bshares? of\b|\b(?:the|what) share\b"
RATE = r"\b(?:rates?|prevalence|likel\w+|probability|ratio)\b"
AMOUNT = r"\bhow (?:many|much)\b|\b(?:number|amount|count|value) of\b"
CHANGE = r"\b(?:chang|increas|decreas|declin|gr[eo]w|r[io]se|f[ae]ll|drop|differen|gap|variance|revis)\w*"
FALL = r"\b(?:decreas|declin|f[ae]ll|drop|down|shr[aiu]nk|contract(?:ed)?\b|reduc)\w*"
RISE = r"\b(?:increas|gr[eo]w|r[io]se)\w*"
DIFFERENCE = (
    r"\bdifference\b|\bgap\b"
    r"|\bhow (?:many|much) (?:[\w-]+ ){0,3}(?:more|less|fewer|\w+er than|higher|lower)\b"
)
POINTS = r"\bpoints?\b"
RATIO = r"\b(?:times|ratio|multiple)\b"
SUM = r"\b(?:combined|together|altogether|sum|in total)\b"
EACH = r"\b(?:respectively|separately)\b"
ASKS_FOR_A_NAME = (
    r"(?:^|[,.;:?] ?)(?:(?:in|at|on|for|to|by|from|of|and) )?(?:which|who|whom|whose|where|when)\b"
    r"|^(?:list|name)\b|\bwhat (?!is|was|are|were|did|do)"
)
NAME_KIND = r"\b(?:which|what)\s+(?:(?:type|kind|group|sort)s? of\s+)?((?:[\w-]+\s*){1,2})"
NAME_KINDS = {"when": "year date season from", "where": "venue location place", "who": "name"}
ASKS_FOR_A_FIGURE = (
    r"\bhow\b|\bwhat(?:'s| is| was| were| are)?(?: the)? (?:[\w-]+ )?"
    r"(?:percent|proportion|share|number|rate|amount|value|total|average|median|ratio|difference"
    r"|probability|prevalence|likelihood)"
)
LARGER = (
    r"\b(?:more|most|mostly|higher|highest|larger|largest|greater|greatest|bigger|biggest|longer|longest|faster"
    r"|fastest|better|best|stronger|strongest|top|leading|main|major\w*|maximum|peak|exceed\w*|above)\b"
)
SMALLER = (
    r"\b(?:less|(?<!\bat )least|lower|lowest|smaller|smallest|fewer|fewest|shorter|shortest|slower|slowest"
    r"|worse|worst|weaker|weakest|bottom|minimum|below)\b"
)
SUPERLATIVE = (
    r"\b(?:(?<!\bat )(?:most|least)|mostly|majority|best|worst|top|leading|main|maximum|minimum"
    r"|(?:high|low|larg|small|great|bigg|long|short|fast|slow|strong|weak|few)est)\b"
)
ORDINALS = {"second": 1, "third": 2, "fourth": 3, "fifth": 4}
CHOICE = r",? or (?!(?:more|less|older|younger|over|under|above|below|higher|lower)\b(?! \w+[?.]?$))"
THAN = r"\bthan\b"
ASKS_FOR_AN_EXTREME = r"\bwhat(?:'s| is| was| were) the (\w{3,}est|maximum|minimum)\b"
DENIAL = r"\b(?:not|never|no)\b|n't\b"
NOT_SUPERLATIVE = "(?:inter|for|harv|cont|requ|prot|arr|inv|ch|gu|qu|sugg|hon|mod|cr|(?:north|south|mid)w)est"
