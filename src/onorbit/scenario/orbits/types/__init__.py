"""The keys of each orbit type, in kilometres and degrees, and how they become an orbit."""
