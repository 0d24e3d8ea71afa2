"""Users' own parts, on the same contract as the built-in ones. `onorbit.extend` is the public face."""
