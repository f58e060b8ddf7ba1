"""The forms that a report takes: its page, its Word tables, its folder and its lines for the terminal."""
