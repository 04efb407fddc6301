"""The models that workers consult."""
