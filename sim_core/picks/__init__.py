"""Lines of code as picks: the words, fields and lists in which the brain editor shows and changes them."""
