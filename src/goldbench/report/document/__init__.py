"""What a report shows, in order, apart from whether it is a page, Markdown or LaTeX."""
