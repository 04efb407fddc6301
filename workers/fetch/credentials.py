"""Which origin gets which of a run's credentials. Off the wire, a placeholder stands for each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote, unquote

from workboard.job.sources import bare_host_url
from workboard.redaction.secrets import Redactor, Secret
from workboard.redaction.tokens import PLACEHOLDER, Token, Tokens, reveal
from workers.addresses import origin
from workers.fetch.secrets import header_secrets, named_secrets, proxy_secrets
from workers.fetch.settings import WebSettings

if TYPE_CHECKING:
    from workers.fetch.login import Login

CredentialKind = Literal["token", "header", "cookie", "login"]


class Credentials:
    """`credited` are the origins that get the settings' headers and cookies."""

    def __init__(
        self,
        settings: WebSettings,
        sources: Sequence[str],
        tokens: Iterable[Token],
        credited: Collection[str],
        login: "Login | None",
    ) -> None:
        self.on_use: Callable[[str, list[CredentialKind]], None] = lambda site, kinds: None
        self._login = login
        self._kinds: defaultdict[str, set[CredentialKind]] = defaultdict(set)
        self._values: defaultdict[str, dict[str, str]] = defaultdict(dict)  # as an address spells them
        self._noted: set[str] = set()
        self._issued = Tokens(prefix="issued ")
        self.redactor = Redactor()
        self._add(tokens)
        given = [*header_secrets(settings.headers), *named_secrets("cookie", settings.cookies.items())]
        for site in credited:
            self._values[site] |= _spelled(given)
            if settings.headers:
                self._kinds[site].add("header")
            if settings.cookies:
                self._kinds[site].add("cookie")
        self._saved = list(login.secrets()) if login else []
        # An account's id may be a cookie and the site's host name too. Links to that host must still work.
        sites = " ".join(set(map(origin, sources)))
        secrets = [*given, *(secret for secret, _ in self._saved), *proxy_secrets(settings.proxy)]
        self.redactor.add(secret for secret in secrets if secret.value not in sites)

    def kinds(self, site: str) -> list[CredentialKind]:
        kinds = set(self._kinds.get(site, ()))
        if self._login and self._login.is_for(site):
            kinds.add("login")
        return sorted(kinds)

    def note_use(self, site: str) -> None:
        if site not in self._noted and (kinds := self.kinds(site)):
            self.on_use(site, kinds)
            self._noted.add(site)

    def in_address(self, url: str) -> str:
        return reveal(url, self._of(origin(url))) if PLACEHOLDER.search(url) else url

    def in_text(self, site: str, text: str) -> str:
        return reveal(text, {name: unquote(value) for name, value in self._of(site).items()})

    def in_body(self, site: str, body: bytes, content_type: str) -> bytes:
        text = body.decode(errors="surrogateescape")
        text = reveal(text, self._of(site)) if "urlencoded" in content_type else self.in_text(site, text)
        return text.encode(errors="surrogateescape")

    def lacks_token_for(self, url: str) -> bool:
        return bool(PLACEHOLDER.search(self.in_address(url)))

    def pass_on(self, url: str, target: str) -> None:
        """A source that redirects, say to its www name, may hand that origin a token. It gets no others."""
        values, site = self._of(origin(url)), origin(target)
        for placeholder in (values.keys() & PLACEHOLDER.findall(target)) - self._of(site).keys():
            self._values[site][placeholder] = values[placeholder]
            self._kinds[site].add("token")

    def learn(self, url: str) -> str:
        """The address with placeholders for the tokens that a site has issued in it."""
        self._issued.found.clear()
        hidden = self._issued.hide(url)
        self._add(self._issued.found)
        self.note_use(origin(url))
        return hidden

    def _add(self, tokens: Iterable[Token]) -> None:
        secrets = []
        for token in tokens:
            site = origin(bare_host_url(token.address) or token.address)
            for each in {site, site.replace("http://", "https://", 1)}:
                self._values[each][token.placeholder] = token.value
                self._kinds[each].add("token")
            secrets.append(Secret.of(token))
        self.redactor.add(secrets)

    def _of(self, site: str) -> Mapping[str, str]:
        saved = _spelled(secret for secret, goes_to in self._saved if goes_to(site))
        return saved | self._values[site] if saved else self._values[site]


def _spelled(secrets: Iterable[Secret]) -> dict[str, str]:
    return {secret.placeholder: quote(secret.value, safe="") for secret in secrets}
