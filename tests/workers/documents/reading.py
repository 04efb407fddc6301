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
