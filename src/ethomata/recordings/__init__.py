"""Every file format in; checked recordings and their labels out."""
