from workers.extract.tables import tables
from workers.fetch.pages import document_of
from workers.page import Page


def opened(body, name, content_type="application/octet-stream"):
    return document_of(Page(f"http://127.0.0.1/{name}", body, content_type))


def contents(document):
    """Each table as its header line and its rows."""
    return [
        [
            table.headers,
            *([document.text([cell]) if cell else "" for cell in row.cells] for row in table.rows),
        ]
        for table in tables(document)
    ]


def records(document, nth=-1):
    """The rows of one table, each as its filled cells by header."""
    headers, *rows = contents(document)[nth]
    return [{header: text for header, text in zip(headers, row, strict=True) if text} for row in rows]
