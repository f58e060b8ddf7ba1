"""What all figures share: palette, fonts, lettering and saving."""
