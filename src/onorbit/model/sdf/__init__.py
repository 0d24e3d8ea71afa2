"""Reads SDFormat: includes are expanded, frames are resolved, and nested models are flattened."""
