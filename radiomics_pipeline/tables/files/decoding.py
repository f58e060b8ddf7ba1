"""Bytes to text, and the refusal of text that came out as gibberish."""

import codecs
import locale
import re
import unicodedata
from contextlib import suppress
from itertools import islice, pairwise

from radiomics_pipeline.runtime.errors import InputError

_WORDS_INSPECTED = 2000
_NOT_ASCII = re.compile(r"[^\x00-\x7f\xa0]+")
# Each East Asian standard lists its everyday characters first: its name, and the last lead byte of that part.
_EVERYDAY = {
    **dict.fromkeys(["gb2312", "gbk", "gb18030"], ("gb2312", 0xD7)),
    "cp950": ("big5", 0xC6),
    "cp932": ("shift_jis", 0x98),
    "cp949": ("euc_kr", 0xC8),
}
_WITHIN_A_LATIN_WORD = re.compile(r"(?:[a-z]{2}|[A-Z]{4})[\u4e00-\u9fff](?:[a-z]|O|ES)")
# No typist writes these: signs that are all but unused, and signs in places where they make no sense.
_NEVER_TYPED = re.compile(
    r"[\x80-\x9f¤¦¨¬¯¸¶ƒˆ˜]|[À-ÿ][¡¢£¥§©«¿÷¼½¾]|Ã[\xa0-\xbf]|[¢£¥§©»÷”‰‡™›][^\W\d]|[a-z][а-я]|[а-я][a-z]"
)


def decode(name: str, content: bytes, encoding: str | None) -> str:
    """Return the text of a file. Excel saves in its machine's code page, so that is tried right after UTF-8."""
    # Our own tables carry UTF-8's mark, and are read together with tables that need --encoding.
    if (encoding and not content.startswith(codecs.BOM_UTF8)) or not content:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    # Most files are plain UTF-8, and need not wait for Beautiful Soup to load.
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    from bs4.dammit import UnicodeDammit

    usual = ["utf-8", locale.getencoding(), "gb2312", "cp1252"]
    decoded = UnicodeDammit(content, user_encodings=usual)
    text, used = decoded.unicode_markup or "", codecs.lookup(decoded.original_encoding or "utf-8").name
    foreseen = used.startswith("utf") or used in (codecs.lookup(one).name for one in usual)
    # UTF-16 without its mark passes for UTF-8 in which every other character is a zero.
    if decoded.contains_replacement_characters or not foreseen or re.search("\0[^\0]\0", text[:100]):
        raise _gibberish(name)
    refuse_gibberish(name, text, used)
    return text


def refuse_gibberish(name: str, text: str, encoding: str) -> None:
    """Refuses text that no one would have written, if it came from a code page: nearly any bytes are valid in those."""
    encoding = codecs.lookup(encoding).name
    if encoding.startswith("utf"):
        return
    runs = islice(_NOT_ASCII.finditer(text), _WORDS_INSPECTED)
    words = {run[0]: text[max(run.start() - 4, 0) : run.end() + 2] for run in runs}
    if encoding in _EVERYDAY:
        characters = set("".join(words))
        rare = sum(not _is_everyday(character, *_EVERYDAY[encoding]) for character in characters)
        wedged = sum(bool(_WITHIN_A_LATIN_WORD.search(word)) for word in words.values())
        garbled = 2 * rare > len(characters) or 2 * wedged > len(words)
    else:
        garbled = 4 * sum(_is_misspelt(run, word) for run, word in words.items()) >= len(words)
    if words and garbled:
        raise _gibberish(name)


def _is_everyday(character: str, standard: str, last_lead_byte: int) -> bool:
    code = character.encode(standard, "ignore")
    return len(code) == 2 and code[0] <= last_lead_byte


def _is_misspelt(run: str, surroundings: str) -> bool:
    """Whether a run of characters beyond ASCII breaks the habits of alphabets, as ÄêÁä and Âîçðàñò do."""
    if _NEVER_TYPED.search(surroundings) or any(
        a.islower() and b.isupper() and a not in "ßµ" for a, b in pairwise(run)
    ):
        return True
    accented = sum(character.isalpha() and unicodedata.name(character, "").startswith("LATIN") for character in run)
    # Accented letters come singly or in pairs, and stand among plain ones.
    among_plain = re.search(f"[A-Za-z]{re.escape(run)}|{re.escape(run)}[A-Za-z]", surroundings)
    return accented > 3 or (accented > 0 and len(run) > 1 and not among_plain)


def _gibberish(name: str) -> InputError:
    return InputError(
        f"{name} reads as gibberish: its text is in another encoding. Name that with --encoding (gbk or big5 for "
        'Chinese, shift_jis for Japanese, cp1251 for Cyrillic, cp1252 for Western), or save it as "CSV UTF-8".',
        option="encoding",
    )
