"""Rock's model interface: devices for models and links, exports, and the profiles that name them."""
