"""One game with hidden means, played by hand and compared with the policies."""
