"""What differs between adaptation, zero-shot learning and generation."""
