"""A report as HTML: one offline page, or a short view for a notebook."""
