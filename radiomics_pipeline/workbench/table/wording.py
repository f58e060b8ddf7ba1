"""The commands' messages in the words of this page, where a remedy is a field and not a flag."""

import re

from radiomics_pipeline.workbench.web import reworded

_CODE = r'--missing "(?P<column>.+?)(?P<real>!?)=(?P<value>[^"=]*)"(?=\.)'
_NOT_A_NUMBER = re.compile(r', column (?P<column>.+?): "(?P<value>[^"=]+)" is not a number')
_AVERAGE = "`tables: {repeated: average}` in a recipe"
_TICK_AVERAGE = "“Average each patient's rows”"
# From the particular to the general.
_PHRASES = {
    r"--predictors names it\.": "It is ticked.",
    r"--predictors does not name it\.": "It is not ticked.",
    r"--ignore names it\.": "You unticked it.",
    r"--predictors keeps it": "tick it",
    r"--predictors names (?=\S)": "you ticked ",
    r"--(site|patient|split) names it\.": r"It is the \1 column, under Further options.",
    r"`extract` measured it": "It was measured on the scans",
    r"Give --outcome to see": "Settle the outcome to see",
    r"Say with --positive which": "Say which",
    r", and with --negative which": ", and which",
    r"or give --ordered to predict": "or choose “Ordered levels” to predict",
    r"leave out --ordered": "choose “Yes or no”",
    r"repeat --positive for the events and --negative for the (others|censored)": r"mark the events and the \1",
    r"For survival, give --outcome STATUS --time COLUMN: .*": "For survival, choose “Time to an event”, with this "
    "column as the time and, as the outcome, the column that says who had the event.",
    r"give --outcome (\".*?\") --time (\".*?\")": r"choose \1 as the outcome and \2 as the time",
    r"Give --time twice: for the": "Choose two columns of dates: for the",
    r"Give --time one column of times, or give it twice,": "Choose one column of times, or two of dates,",
    r"Give --(outcome|time) ": r"As the \1, choose ",
    r"(earlier|later) --horizon": r"\1 horizon",
    r"give --horizon": "give the horizon",
    r"(?i:(l)ist) the levels with `tables: .*?` in a recipe": r"\1ist the levels under “Order of the levels”",
    r", or keep it with `tables: .*?` in a recipe": "",
    r"with --ignore \".*?\"(?=\.)": "by unticking it",
    r"leave it out with --ignore": "untick it",
    r"--ignore (it|one)": r"untick \1",
    r"name it with --predictors": "say so",
    r"name them with --predictors": "leave them ticked",
    r"leave them out with --ignore": "untick them",
    r"Give --(?:ignore|predictors) a column's name or a pattern that fits one": "Save, to forget that column",
    r"Correct the recipe's `types`": "Save, to forget that column",
    r"Correct the name in --missing \".*\"": "Remove that code",
    r"give --missing \".+?=VALUE\"": "mark it so",
    rf"give {_CODE}": "say so",
    r"If (?:so|it means unknown), say so\. If it is a (.*?), say so": r"Say whether it means unknown or is a \1",
    r"with --missing": "under “Codes for unknown”",
    r"put " + re.escape(_AVERAGE): f"tick {_TICK_AVERAGE}",
    re.escape(_AVERAGE): _TICK_AVERAGE,
    r"Give --id the patients' column": "Choose the patients' column",
    r"give --id COLUMN": "choose the ID column",
    r"with --id(?: COLUMN)?": "under “ID column”",
    r"Name that with --encoding \(.*?\)": "Choose it under “Encoding”",
    r"with --encoding": "under “Encoding”",
    r"Correct --encoding": "Choose another encoding",
    r"with --split none": "under Further options",
    r"give it to --split": "choose it as the split column, under Further options",
    r"Give --(site|patient|split) the name of a column": r"Choose another \1 column",
    r"with --patient(?! \")": "as the patient column, under Further options",
    r"--(site|patient|split)(?: column)?": r"the \1 column",
    r"\b([Tt]he) the\b": r"\1",
    r"Choose one, as in .*": "Choose one.",
    r" `radiomics-pipeline inspect` says why each column is left out\.": "",
    r"Add clinical columns, features, or Image and Mask": "Tick a column, or add scans or another table",
    r"Correct or remove that name in the recipe's about\.\w+": "Empty its label and its unit",
    r"^recipe: (.*) docs/study/recipes\.md lists the keys\.": r"\1",
    r"about\.outcome:": "“What it predicts”:",
    r"about\.population:": "“For whom it is meant”:",
    r"about\.scan:": "“The scan that it needs”:",
    r"about\.(label|unit)s\.": r"The \1 of ",
    r"about\.units gives": "You give",
    r"about\.labels gives": "Its label gives",
    r"about\.labels": "The labels",
    r"--missing was not": "The code for unknown was not",
    r', as in --missing "COLUMN=VALUE"': "",
    r"--id\b": "the ID column",
    r"--(time|outcome|horizon|encoding|predictors)\b": r"the \1",
    r"--ordered\b": "“Ordered levels”",
}
_COMPILED = [(re.compile(pattern), words) for pattern, words in _PHRASES.items()]


def plain(message: str) -> str:
    """Return a message of `inspect` with each remedy as this page offers it.

    >>> plain("It is marked as postoperative. If it is known beforehand, --predictors keeps it.")
    'It is marked as postoperative. If it is known beforehand, tick it.'
    """
    if "--" in message or "`" in message or "about." in message or "Choose one, as in" in message:
        for pattern, words in _COMPILED:
            message = pattern.sub(words, message)
    return reworded(message)


def code_in_words(code: str) -> str:
    """Say what one use of --missing declares."""
    from radiomics_pipeline.tables.cells.missing_codes import Declaration

    said = Declaration.parse(code)
    return f"In {said.column or 'any column'}, {said.value} {'is a true value' if said.real else 'means unknown'}"


def suspected_column(message: str) -> str | None:
    """Return the column that a message suspects of giving the outcome away, if it is such a message."""
    found = re.search(r'Leave it out with --ignore "(.+)"\. If it is truly', message)
    return found[1] if found else None


def offered_codes(message: str) -> dict[str, str]:
    """Return the uses of --missing that a message proposes, each with the words for its button."""
    codes = {}
    for found in [*re.finditer(f"give {_CODE}", message), *_NOT_A_NUMBER.finditer(message)]:
        real, value = found.groupdict().get("real", ""), found["value"]
        if value != "VALUE":
            codes[f"{found['column']}{real}={value}"] = f"{value} {'is a true value' if real else 'means unknown'}"
    return codes
