"""From one dialect to the next one down."""
