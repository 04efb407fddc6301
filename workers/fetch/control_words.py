"""How controls are worded. Each pattern is for a whole label, and reads the same in Python and JavaScript."""

MORE = (
    r"(?:(?:load|show|view|see|display|fetch) (?:\d+ )?(?:more|all|older|next)\b.{0,24}|more(?: [a-z]+s)?"
    r"|(?:mehr|weitere)\b.{0,20}(?:laden|anzeigen)|(?:voir|afficher|charger) plus.{0,20}"
    r"|(?:ver|mostrar|cargar|carregar) m(?:ás|ais).{0,20}|(?:mostra|carica) altr.{0,20}|meer (?:laden|tonen)"
    r"|(?:показать|загрузить) ещ[её].{0,20}"
    r"|(?:加载|查看|显示|載入)更多|もっと見る|さらに表示|더 ?보기)[ .…+›»>→↓]*"
)
NEXT = (
    r"(?:(?:go to )?next(?: page| \d+| results)?|older(?: [a-z]+s)?|(?:page )?suivante?"
    r"|weiter|nächste(?: seite)?"
    r"|siguiente|próxim[ao]|successiv[ao]|volgende|далее|следующая"
    r"|下一?[页頁]|次へ|次のページ|다음)[ ›»>→⟩❯▶]*|[›»>→⟩❯▶]"
)
LOADING = (
    r"(?:loading|fetching|please wait|wird geladen|chargement|cargando|carregando|caricamento|загрузка"
    r"|加载中|正在加载|読み込み中)(?:[ a-z]{0,24}(?:\.\.\.|…))?"
)
# A "next" in one of these turns a picture or a month, and a "view all" leads elsewhere.
NOT_A_LIST = (
    r"carousel|slider|slideshow|swiper|slick|gallery|lightbox|datepicker|wizard|stepper|menu-item|submenu"
)
