"""Keeping a search to one site."""

import re

from workers.addresses import normalise


def bare_site(site: str) -> str:
    """`host[:port][/path]`, from that or from an address."""
    site = re.sub(r"^(site:)?(https?://)?", "", site.strip(), flags=re.IGNORECASE)
    host, slash, path = re.split(r"[?#\s]", site)[0].partition("/")
    return (host.lower() + slash + path).rstrip("/")


def with_operator(query: str, site: str) -> str:
    # It stands first, so that it is kept where a long query is cut.
    return f"site:{bare_site(site)} {query}" if bare_site(site) else query


def is_on_site(url: str, site: str) -> bool:
    """Subdomains count. Engines may ignore the operator, so their hits are checked too."""
    if not (site := bare_site(site)):
        return True
    wanted_host, _, wanted_path = bare_site(normalise(f"https://{site}")).partition("/")
    host, _, path = bare_site(normalise(url)).partition("/")
    if not re.search(r":\d+$", wanted_host):
        host = re.sub(r":\d+$", "", host)
    return f".{host}".endswith("." + wanted_host.removeprefix("www.")) and path.startswith(wanted_path)
