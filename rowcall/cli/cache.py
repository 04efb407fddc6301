"""`rowcall cache`."""

import click


@click.command(short_help="Show the size of the shared page cache, or clear it.")
@click.argument("action", type=click.Choice(["size", "clear"]), default="size")
def cache(action: str) -> None:
    """Show the size of the pages kept between runs, or clear them. Run folders and skills are left alone."""
    from workboard.io.userfile import default_home
    from workers.fetch.cache import clear, size
    from workers.fetch.settings import MEGABYTE

    home = default_home()
    if action == "clear":
        click.echo(f"Freed {clear(home) / MEGABYTE:,.1f} MB.")
    click.echo(f"{size(home) / MEGABYTE:,.1f} MB in {home / 'cache'}")
