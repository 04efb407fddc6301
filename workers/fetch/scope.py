"""Where a run may go, and which site gets the user's credentials."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workboard.errors import BadInput
from workboard.redaction.tokens import Tokens
from workers.addresses import file_host, host_of, local_path, origin, source_url
from workers.fetch.credentials import Credentials
from workers.fetch.guard.link_guard import LinkGuard
from workers.fetch.networks import is_private
from workers.fetch.settings import WebSettings

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

    from workers.fetch.login import Login


class Scope:
    def __init__(self, sources: Sequence[str], settings: WebSettings) -> None:
        tokens = Tokens()
        self.sources = [tokens.hide(source_url(source)) for source in sources]
        self._sources_only = settings.sources_only
        self._origins = {origin(url) for url in self.sources if not is_local(url)}
        paths = [local_path(url) for url in self.sources if is_local(url)]
        self.files = {path for path in paths if not path.is_dir()}
        self.folders = set(paths) - self.files
        self._roots = self.folders | {file.parent for file in self.files}
        self._drives = {root.drive.lower() for root in self._roots if root.drive}
        self.named_hosts = {host_of(site) for site in self._origins} | set(map(_host, settings.allow_hosts))
        self.credited_origins = self._credited(settings)
        self.cookie_jars: dict[str, CookieJar] = {}  # what each origin has set
        self.link_guard = LinkGuard(self.sources, self.has_credentials)
        self.login: Login | None = None
        if settings.login:
            from workers.fetch import login

            self.login = login.Login.read(settings.login)
        self.credentials = Credentials(
            settings, self.sources, [*settings.tokens, *tokens.found], self.credited_origins, self.login
        )

    def refusal(self, url: str, found_on: str = "") -> str | None:
        """Why `url` may not be fetched, if it may not."""
        if is_local(url):
            if found_on and not is_local(found_on):
                return "a web page may not lead to a local file"
            roots = self._roots_of(url)
            if not roots or (found_on and not roots & self._roots_of(found_on)):
                return "it is hidden or outside the source folder"
            return None
        site = origin(url)
        if site in self._origins:
            return None
        host = host_of(site)
        if not host:
            return "it is not a web address"
        if self._sources_only:
            return f"--sources-only is set; add {site} as a source to allow it"
        if is_local(found_on):
            return f"a local page may not lead outside its folder; add {site} as a source to allow it"
        if host not in self.named_hosts and is_private(host):
            return private_address(host)
        return None

    def on_sources(self, url: str) -> bool:
        return bool(self._roots_of(url)) if is_local(url) else origin(url) in self._origins

    def script_refusal(self, url: str, page_url: str) -> str | None:
        """Why a page may not make a request. A stranger's page must not act in the user's name."""
        site = origin(url)
        guarded = self.has_credentials(site) or is_private(host_of(site) or "public")
        if guarded and site != origin(page_url) and not self.on_sources(page_url):
            return "only a source's pages may call a private site or one that gets credentials"
        return self.refusal(url, found_on=page_url)

    def has_credentials(self, site: str) -> bool:
        return bool(self.credentials.kinds(site))

    def follow_source(self, final_url: str) -> None:
        """A source that redirects, say to its www name, lives there. That site gains no credentials."""
        if not is_local(final_url) and self.refusal(final_url) is None:
            self._origins.add(origin(final_url))

    def _roots_of(self, url: str) -> set[Path]:
        if not origin(url).startswith("file://"):
            return set()
        try:
            path = local_path(url)
            # Merely looking at a stranger's share would make Windows offer it the user's login.
            if (file_host(url) or path.drive.startswith("\\")) and path.drive.lower() not in self._drives:
                return set()
            path = Path(os.path.realpath(path))
        except ValueError:
            return set()
        if path in self.files:
            return {path.parent} | {root for root in self._roots if path.is_relative_to(root)}
        return {
            root
            for root in self._roots
            if path.is_relative_to(root) and not any(part[0] == "." for part in path.parts[len(root.parts) :])
        }

    def _credited(self, settings: WebSettings) -> set[str]:
        if not (settings.headers or settings.cookies):
            return set()
        sites = {origin(source_url(settings.credentials_for))} if settings.credentials_for else self._origins
        if len(sites) != 1:
            raise BadInput("Headers and cookies go to one site only. Name it with --credentials-for.")
        (site,) = sites
        return {site, site.replace("http://", "https://", 1)}


def is_local(url: str) -> bool:
    return url[:5].lower() == "file:"


def private_address(host: str) -> str:
    return f"{host} is on a private network; name it as a source to allow it"


def _host(text: str) -> str:
    return host_of(origin(text if "://" in text else f"http://{text}"))
