"""What a header or a word means, in English and Chinese."""
