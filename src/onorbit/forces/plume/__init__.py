"""The push of rockets' exhaust on whatever it strikes."""
