"""Tables of counts as people save them."""
