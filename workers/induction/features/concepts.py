"""Kinds of thing that columns ask for, each by its names in many languages.

The encoder knows English best. Through these, "Preis", "prix" and "cost" count as alike.
Training stores their vectors with the weights, so retrain after a change.
"""

CONCEPTS = {
    "title": "title, headline, name, product, item, heading, Titel, Überschrift, Produkt, Artikel, "
    "Bezeichnung, titre, nom, produit, título, nombre, producto, titular, titolo, nome, produto, naam, "
    "tytuł, nazwa, název, название, заголовок, товар, タイトル, 名前, 商品名, 名称, 标题, 제목, judul, "
    "otsikko, nimi, namn, başlık",
    "person": "author, byline, writer, person, creator, user name, posted by, by, judge, member, Autor, "
    "Verfasser, von, auteur, par, autor, por, autore, автор, 著者, 投稿者, 作者, penulis, kirjoittaja, "
    "författare",
    "organisation": "company, publisher, brand, organization, site name, website, source, seller, "
    "manufacturer, Firma, Hersteller, Marke, Quelle, Verlag, Anbieter, marque, éditeur, empresa, marca, "
    "fuente, medio, merk",
    "price": "price, cost, amount, sale price, current price, fee, rent, Preis, Kaufpreis, Miete, Kosten, "
    "prix, precio, preço, prezzo, prijs, cena, цена, 価格, 价格, 가격, harga, hinta, pris, fiyat",
    "old_price": "old price, regular price, list price, original price, was, compare at, msrp, "
    "previous price, UVP, alter Preis, ancien prix, precio anterior, preço original, oude prijs, "
    "старая цена, 定価",
    "discount": "discount, savings, you save, percent off, installment, shipping, Rabatt, Versand, remise, "
    "desconto",
    "date": "date, published, posted, day, date published, Datum, veröffentlicht, publié, fecha, publicado, "
    "data, дата, 日付, 投稿日, 日期, 날짜, tanggal, päivämäärä, tarih",
    "changed": "updated, modified, last changed, aktualisiert, mis à jour, actualizado, 更新",
    "time": "time, start time, hour, Uhrzeit, heure, hora, время, 時間",
    "duration": "duration, minutes, total time, cook time, prep time, length, Dauer, Minuten, "
    "Zubereitungszeit, durée, temps, tiempo, tempo",
    "description": "description, summary, excerpt, teaser, snippet, abstract, intro, text, explanation, "
    "purpose, meaning, Beschreibung, Zusammenfassung, Anreißer, Zweck, résumé, descripción, resumen, "
    "descrição, descrizione, omschrijving, opis, popis, описание, 説明, 概要, 描述, 설명",
    "category": "category, section, type, kind, topic, genre, tag, group, Kategorie, Rubrik, Art, "
    "catégorie, rubrique, categoría, sección, tipo, categorie, категория, カテゴリ, 类别, 分类",
    "role": "role, position, office, job title, post, Amt, Funktion, fonction, cargo, carica, должность",
    "place": "location, address, city, venue, country, region, place, Ort, Adresse, Stadt, Lage, lieu, "
    "ville, ubicación, dirección, endereço, bairro, luogo, plaats, адрес, город, 住所, 地址",
    "link": "link, url, web address, permalink, page, href, Verweis, lien, enlace, ссылка, リンク, 链接, "
    "tautan",
    "image": "image, picture, photo, thumbnail, Bild, Foto, imagen, imagem, immagine, afbeelding, фото, "
    "画像, 图片",
    "document": "pdf, document, download, agenda, attachment, file, Dokument",
    "code": "id, code, number, sku, reference, isbn, docket, model, Nummer, Artikelnummer, référence, "
    "código, номер",
    "rating": "rating, stars, score, rating value, Bewertung, Sterne, note, valoración, nota, cijfer, "
    "рейтинг, 評価",
    "count": "count, reviews, replies, comments, views, votes, quantity, Anzahl, Antworten, Kommentare, "
    "avis, comentarios, respuestas, количество, отзывы, 件数",
    "servings": "servings, yield, portions, serves, Portionen, personnes, porciones, porções",
    "size": "size, area, Größe, Fläche, Wohnfläche, surface, taille, superficie, área, площадь, размер",
    "weight": "weight, mass, Gewicht, poids, peso, waga, вес, масса, 重量, 体重",
    "height": "height, altitude, elevation, Höhe, hauteur, altura, altezza, hoogte, высота, рост, 高度, 身長",
    "rooms": "rooms, bedrooms, Zimmer, pièces, chambres, habitaciones, quartos",
    "population": "population, inhabitants, residents, Einwohner, habitants, habitantes, abitanti, inwoners, "
    "население, 人口",
    "year": "year, Jahr, année, año, ano, год, 年",
    "status": "status, availability, stock, result, outcome, Verfügbarkeit, estado, disponibilité",
    "identifier": "function, option, parameter, class, module, command, variable, Befehl, fonction, función",
    "action": "button, read more, add to cart, share, view details, menu, icon, badge, close, next, login",
}

# How a query may relate the rows to something that it names: by words before that, and by words after it.
RELATIONS = {
    "<": (
        "under, below, less than, fewer than, cheaper than, shorter than, smaller than, lower than, before, "
        "earlier than, prior to, unter, weniger als, vor, moins de, avant, menos de, antes de, abaixo de, "
        "meno di, prima del, onder, voor, minder dan, меньше, дешевле, до",
        "未満",
    ),
    "<=": (
        "at most, up to, no more than, until, through, maximum, höchstens, bis, au plus, hasta, até, "
        "fino a, tot",
        "or less, or fewer, or earlier, or cheaper, or under, and below, oder weniger, ou moins, o menos, "
        "以下",
    ),
    ">": (
        "over, above, more than, greater than, higher than, longer than, larger than, exceeding, after, "
        "later than, über, mehr als, nach, plus de, après, más de, después de, acima de, mais de, più di, "
        "dopo, boven, meer dan, больше, дороже, выше, после",
        "超",
    ),
    ">=": (
        "at least, since, minimum, starting from, mindestens, ab, seit, au moins, depuis, al menos, desde, "
        "vanaf",
        "or more, or later, or higher, or above, and up, onwards, oder mehr, ou plus, o más, ou mais, 以上",
    ),
    "not": (
        "not, no, without, except, excluding, exclude, skip, ignore, leave out, other than, apart from, "
        "aren, isn, non, ohne, nicht, keine, außer, sans, sauf, pas, hors, sin, excepto, sem, não, senza, "
        "zonder, niet, без, кроме",
        "excluded, left out, 以外",
    ),
    "only": (
        "only, just, limited to, marked, nur, seulement, uniquement, solo, apenas, alleen, только",
        "only, section, sections, group, category, のみ",
    ),
    "opening": (
        "starting with, beginning with, start with, begins with, prefix, named, beginnen mit",
        "prefix",
    ),
    "also": ("including, some, both, whether, such as, like, auch", "too, as well, included, or not"),
    "between": (
        "between, zwischen, entre, tra, tussen, между",
        "to, through, bis",
    ),
}
