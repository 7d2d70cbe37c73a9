"""From the cells of one column, as a file holds them, to numbers, dates or labels."""
