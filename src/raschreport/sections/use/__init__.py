"""What the document says about using the scale: anchor, cut-offs, short form, and scoring by hand."""
