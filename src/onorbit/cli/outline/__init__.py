"""What `onorbit inspect` prints. These modules are slow to import, so they wait until it runs."""
