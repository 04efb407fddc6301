"""How forms are worded. The patterns are for text as `said` gives it: lower case, without accents."""

import re

from workers.fetch.guard.action_words import words_of


def said(*texts: str | None) -> str:
    return " ".join(words_of(" ".join(text[:200] for text in texts if text)))


def _any_word(phrases: str) -> re.Pattern[str]:
    """A phrase that ends in * may go on. Scripts without spaces have no word boundaries."""
    patterns = []
    for phrase in map(str.strip, phrases.split(",")):
        words = said(phrase)
        if words[0] >= "\u2e80":
            patterns.append(words)
        else:
            patterns.append(rf"\b{words}" if phrase.endswith("*") else rf"\b{words}\b")
    return re.compile("|".join(patterns))


PAGE = _any_word("""
    page, pages, paged, pager*, paging, pagin*, pageno, pagenum*, pageindex, currentpage, pg, offset,
    start row, seite, seiten*, blättern, sida, strona, stránka, sayfa, sivu, oldal,
    страниц*, 页, 頁, ページ, 페이지
""")
FINDS = _any_word("""
    search*, find, filter*, look up, lookup, browse, suche*, finden, filtern, recherche*, chercher, filtr*,
    busca*, búsqueda, consulta*, pesquis*, procurar, cerca, ricerca, zoek*, sök*, søg, søk, hae, haku, szukaj,
    wyszukaj, hledat, vyhledat, keresés, caută, ara, cari, поиск, найти, искать, пошук, αναζήτηση, بحث, חיפוש,
    搜索, 搜尋, 查询, 查詢, 筛选, 検索, 絞り込, 검색, 조회
""")
SHOWS = _any_word("""
    go, show, view, list, display, anzeigen, zeigen, los, afficher, voir, ver, mostrar, mostra, ir, vai, toon,
    tonen, visa, vis, näytä, pokaż, zobrazit, показать, 显示, 表示, 보기
""")
# Fields and addresses of forms that take something from a person.
PERSONAL = _any_word("""
    e mail, email*, mail, courriel, correo, passw*, pwd, kennwort, username, login, log in, signin, sign in,
    signup, sign up, anmeld*, connexion, subscri*, newsletter, abonn*, suscri*, contact, kontakt, contacto,
    comment, kommentar, message, nachricht, mensaje, feedback, enquiry, survey, poll, vote, donat*, checkout,
    cart, basket, warenkorb, panier, carrito, qty, quantity, coupon, captcha
""")
# Drop-down lists that show the same rows in another way.
VIEW = _any_word("""
    sort*, order, orderby, ordering, dir, direction, asc, desc, ascending, descending, newest, relevance,
    reihenfolge, tri, trier, orden*, ordina*, sorteer*, сортир*, 排序, 並び, 정렬,
    per page, perpage, pagesize, page size, limit, length, rows, pro seite, par page, por página, per pagina,
    lang, language*, locale, sprache, langue, idioma, lingua, taal, язык, 语言, 言語, english, deutsch,
    français, español, currency, currencies, währung, devise, moneda, valuta, валюта, usd, eur, gbp,
    theme, skin, style, layout, font, units, timezone, time zone, version, format, export, ship to, shipping
""")
EVERYTHING = _any_word("""
    all, any, every*, alle, alla, allt, tous, toutes, tout, todos, todas, tutti, tutte, wszystk*, všechn*,
    kaikki, tümü, все, всі, 全部, 所有, すべて, 全て, 전체
""")
PROMPT = _any_word("""
    select, choose, please, pick, wählen, auswählen, bitte, choisir, choisissez, sélection*, selecci*, elija,
    elige, selecione, selezion*, scegli, kies, välj, wybierz, выберите, 选择, 選択, 선택
""")
