"""What joints, contacts and latches carry, for sensors, requirements and the recorder alike."""
