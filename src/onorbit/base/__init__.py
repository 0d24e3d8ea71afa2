"""What every layer needs: errors, notes, poses, reading text and compiling kernels."""
