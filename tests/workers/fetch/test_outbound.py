"""Pages, search, chat and the encoder's download use the same proxy and trust the same authorities."""

import json
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import rowcall
from tests.chat_server import ChatServer, in_turn
from tests.workers.fetch.conftest import failure
from workboard.errors import BadInput
from workers.search import SearchUnavailable, open_searcher

pytestmark = pytest.mark.filterwarnings("ignore:The table is partial")

SOCKS = "socks5://ann:hunter2@127.0.0.1:{}"
PLAN = {"subtasks": [{"goal": "Teas", "kind": "lookup"}]}
STEPS = (PLAN, {"action": "search", "queries": ["teas"]}, {"action": "finish"}, {})
FOUND = json.dumps({"results": [{"url": "http://shop.test/teas"}]})


def ask(**options):
    return rowcall.arun("Teas", columns=["tea"], **{"model": "openai:m", "search": "searxng"} | options)


@pytest.fixture
def company(tmp_path, monkeypatch):
    """A certificate for loopback that no public authority has signed: (its file, a server's context)."""
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=Company"), timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    public, private, pem = tmp_path / "company.pem", tmp_path / "key.pem", serialization.Encoding.PEM
    public.write_bytes(certificate.public_bytes(pem))
    private.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return str(public), context


def encrypt(site, context):
    """Make the site speak TLS, and give its address."""
    accept = site._server.get_request

    def handshake():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    site._server.get_request = handshake
    return site.url("").replace("http:", "https:")


@pytest.mark.parametrize("kept_in", ["the system's store", "SSL_CERT_FILE"])
async def test_a_companys_authority_is_trusted_everywhere(site, open_web, company, monkeypatch, kept_in):
    file, context = company
    url = encrypt(site, context)
    site.serve("/", "inside")
    site.serve("/search", FOUND)
    async with open_web(url) as web:
        assert "SSL_CERT_FILE" in (await failure(web, url)).reason
    with pytest.raises(SearchUnavailable, match="certificate"):
        await open_searcher("searxng", url).search("teas", 5)

    if kept_in == "SSL_CERT_FILE":
        monkeypatch.setenv(kept_in, file)
    else:
        paths = ssl.get_default_verify_paths()._replace(cafile=file, openssl_cafile=file)
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    async with open_web(url) as web:
        assert (await web.get(url)).text == "inside"
    with ChatServer(in_turn(*STEPS)) as chat:
        await ask(base_url=encrypt(chat._site, context) + "/v1", search_url=url)
    assert "http://shop.test/teas" in chat.requests[2]


async def test_the_keyless_search_trusts_it_too(site, company, monkeypatch):
    from ddgs.engines import ENGINES

    file, context = company
    monkeypatch.setitem(ENGINES, "text", {"mojeek": ENGINES["text"]["mojeek"]})
    monkeypatch.setattr(ENGINES["text"]["mojeek"], "search_url", encrypt(site, context) + "/search")
    monkeypatch.setenv("SSL_CERT_FILE", file)
    with pytest.raises(SearchUnavailable, match="got nothing"):
        await open_searcher("ddgs").search("teas", 5)
    assert site.requests == ["/search?q=teas"]


async def test_a_missing_certificate_file_is_bad_input(site, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(BadInput, match="SSL_CERT_FILE"):
        await rowcall.arun("Teas", sources=[f"https://127.0.0.1:{site.port}/"])


@pytest.mark.parametrize("given", [True, False])
async def test_the_proxy_carries_search_and_chat(site, monkeypatch, given):
    monkeypatch.setenv("all_proxy", SOCKS.format(site.port))
    if not given:
        monkeypatch.setenv("http_proxy", site.url(""))
    site.serve("http://search.test/search", FOUND)
    with ChatServer(in_turn(*STEPS)) as chat:
        site.route("http://chat.test/v1/chat/completions", chat._complete)
        options = {"proxy": site.url("")} if given else {}
        await ask(base_url="http://chat.test/v1", search_url="http://search.test", **options)
    assert "http://shop.test/teas" in chat.requests[2]


async def test_services_on_loopback_or_in_no_proxy_are_reached_directly(site, make_site, names, monkeypatch):
    proxy, names["search.test"] = make_site(), "127.0.0.1"
    monkeypatch.setenv("no_proxy", f"search.test:{site.port}")
    site.serve("/search", FOUND)
    proxy.serve(site.url("/teas"), "<p>Assam</p>")
    with ChatServer(in_turn(*STEPS)) as chat:
        search_url = f"http://search.test:{site.port}"
        await ask(
            sources=[site.url("/teas")], base_url=chat.base_url, search_url=search_url, proxy=proxy.url("")
        )
    assert {path.partition("?")[0] for path in site.requests} == {"/search"}
    assert site.url("/teas") in proxy.requests
    assert all(path.startswith(site.url()) for path in proxy.requests)


@pytest.mark.parametrize("far", ["pages", "search", "keyless search", "chat", "everything"])
async def test_socks_is_refused_and_nothing_goes_around_it(site, names, monkeypatch, far):
    names["far.test"], url = "127.0.0.1", f"http://far.test:{site.port}"
    monkeypatch.setenv("all_proxy", SOCKS.format(site.port))
    with ChatServer(in_turn(*STEPS)) as chat, pytest.raises(BadInput, match="SOCKS") as refusal:
        near = {"base_url": chat.base_url, "search_url": site.url()}
        await {
            "pages": lambda: rowcall.arun("Teas", sources=[url]),
            "search": lambda: ask(**near | {"search_url": url}),
            "keyless search": lambda: ask(base_url=chat.base_url, search="ddgs"),
            "chat": lambda: ask(**near | {"base_url": url}),
            "everything": lambda: ask(**near, proxy=SOCKS.format(site.port)),
        }[far]()
    assert "hunter2" not in str(refusal.value) and site.connections == []


async def test_the_encoder_is_downloaded_through_the_proxy(site, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", "http://hub.test")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.test")
    monkeypatch.setenv("all_proxy", SOCKS.format(site.port))
    monkeypatch.setattr(
        site._server.RequestHandlerClass, "do_HEAD", lambda request: request.do_GET(), raising=False
    )
    (page := tmp_path / "teas.html").write_text("<table><tr><th>Name<th>Cost<tr><td>Assam<td>4</table>")
    with pytest.raises(rowcall.RowcallError, match="Cannot download the sentence encoder"):
        await rowcall.arun("Teas", sources=[str(page)], columns=["tea", "price"], proxy=site.url(""))
    assert any(path.startswith("http://hub.test/") and "tokenizer.json" in path for path in site.requests)
