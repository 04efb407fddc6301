"""The worker that a chat model steers: it points at values, and code copies them."""
