"""Pages that need their scripts run: Chromium draws them, and they are kept as static HTML."""
