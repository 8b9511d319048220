"""What is kept between commands: runs, sources, events and the journal of paid calls."""
